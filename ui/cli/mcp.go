package cli

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/triptych/triptych/mcpconn"
	"github.com/triptych/triptych/ui/internal/app/config"
	"github.com/triptych/triptych/ui/internal/plain/console"
)

// shortestStart is the time that a server has to start in, however short the time limit of a call.
const shortestStart = 4 * time.Second

func mcpCommands(a *app) []*cobra.Command {
	cmd := &cobra.Command{
		Use:   "mcp",
		Short: "Use MCP servers with no model, and keep the server list",
		Example: `  triptych mcp add plant http://127.0.0.1:3000/mcp
  triptych mcp import                # from Claude, Cursor, VS Code and others
  triptych mcp list --json
  triptych mcp tools --mcp ./server.py --tools 'dp-*'
  triptych mcp call --mcp ./server.py dp-get '{"point":"P2.FLOW"}'
  triptych mcp resources --mcp ./server.py
  triptych mcp prompts --mcp ./server.py
  triptych mcp logout tickets
  triptych mcp remove tickets`,
	}
	cmd.AddCommand(
		mcpListCommand(a), mcpToolsCommand(a), mcpCallCommand(a), mcpResourcesCommand(a), mcpReadCommand(a), mcpPromptsCommand(a), mcpPromptCommand(a),
		checkCommand(a),
		showFlags(mcpAddCommand(a)), showFlags(mcpRemoveCommand(a)), showFlags(mcpImportCommand(a)), mcpLoginCommand(a), mcpLogoutCommand(a),
	)
	return []*cobra.Command{showFlags(cmd, config.GroupServers)}
}

// connected is the servers of one mcp command, after their first attempt.
type connected struct {
	*mcpconn.Hub
	statuses []mcpconn.Status // those that were late count as failed
}

// connectServers starts the servers and waits for them. If target is "SERVER/…", only that one is started.
func (a *app) connectServers(ctx context.Context, target string, allLists bool) (*connected, error) {
	servers, err := a.allServers(ctx)
	if err != nil {
		return nil, err
	}
	if i := slices.IndexFunc(servers, func(s mcpconn.Server) bool { return strings.HasPrefix(target, s.Name+"/") }); i >= 0 {
		servers = servers[i : i+1]
	}
	model, err := a.model(ctx)
	if err != nil { // it is only for servers that ask for one
		model = nil
	}
	hub, err := a.startServers(a.terminalHooks(model), servers)
	if err != nil {
		return nil, err
	}
	limit := max(a.cfg.ToolTimeout(), shortestStart)
	waiting, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	late := hub.Wait(waiting)
	isListing := func(s mcpconn.Status) bool { return s.State == mcpconn.StateReady && s.Listing }
	for changed := hub.Changed(); allLists && waiting.Err() == nil && slices.ContainsFunc(hub.Servers(), isListing); changed = hub.Changed() {
		select {
		case <-changed:
		case <-waiting.Done():
		}
	}
	c := &connected{hub, slices.Clone(hub.Servers())}
	for i, s := range c.statuses {
		if slices.Contains(late, s.Name) || allLists && isListing(s) {
			c.statuses[i].State, c.statuses[i].Err = mcpconn.StateFailed, fmt.Errorf("timed out after %s with no answer; a longer --timeout gives it more%s", limit, lastWords(hub, s.Name))
		}
	}
	return c, ctx.Err()
}

// lastWords returns a server's last lines of stderr and junk, which often say what it waits for.
func lastWords(hub *mcpconn.Hub, server string) string {
	var lines []string
	for _, f := range hub.Frames(0) {
		if f.Server == server && (f.Kind == mcpconn.FrameStderr || f.Kind == mcpconn.FrameJunk) {
			lines = append(lines, fmt.Sprintf("\n  %.1000s", f.Data))
		}
	}
	return strings.Join(lines[max(len(lines)-5, 0):], "")
}

// ready returns the servers that can be used.
func (c *connected) ready() []mcpconn.Status {
	return slices.DeleteFunc(slices.Clone(c.statuses), func(s mcpconn.Status) bool { return s.State != mcpconn.StateReady })
}

// reportServers tells of every server's faults, and returns errReported if one failed.
func (a *app) reportServers(c *connected) (err error) {
	for _, s := range c.statuses {
		for _, warning := range s.Warnings {
			a.notify("%s: %s", s.Name, warning)
		}
		if s.Err != nil {
			for _, note := range a.roster.Ignored(s.Name) {
				a.notify("%s: %s", s.Name, note)
			}
			a.notify("%s: %v", s.Name, s.Err)
			err = errReported
		}
	}
	return err
}

// summary returns the start of a description, for a listing.
func summary(description string) string {
	const longest = 100
	line, _, _ := strings.Cut(strings.TrimSpace(description), "\n")
	if letters := []rune(line); len(letters) > longest {
		return string(letters[:longest-1]) + "…"
	}
	return line
}

// jsonArgument returns the JSON object that follows a name, or {}. "-" reads it from standard input.
func jsonArgument(ctx context.Context, args []string) (json.RawMessage, error) {
	if len(args) < 2 {
		return json.RawMessage("{}"), nil
	}
	text := args[1]
	if text == "-" {
		var err error
		if text, err = console.ReadStdin(ctx, maxPipedBytes); err != nil {
			return nil, badUsage(err)
		}
	}
	const example = `write them like '{"name":"value"}'`
	if syntax, ok := errors.AsType[*json.SyntaxError](json.Unmarshal([]byte(text), new(json.RawMessage))); ok {
		return nil, badUsagef("the arguments are not JSON: %w, at byte %d; %s", syntax, syntax.Offset, example)
	}
	if !strings.HasPrefix(strings.TrimSpace(text), "{") {
		return nil, badUsagef("the arguments are not a JSON object; %s", example)
	}
	return json.RawMessage(text), nil
}

func jsonFlag(cmd *cobra.Command, help string) *bool { return cmd.Flags().Bool("json", false, help) }
