package cli

import (
	"context"
	"encoding/json"
	"errors"
	"strings"

	"github.com/spf13/cobra"

	"github.com/triptych/triptych/ui/internal/app/roster"
	"github.com/triptych/triptych/ui/internal/plain/console"
)

func mcpCommand(a *app) *cobra.Command {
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
		checkCommand(a), mcpDiffCommand(a),
		mcpAddCommand(a), mcpRemoveCommand(a), mcpImportCommand(a), mcpLoginCommand(a), mcpLogoutCommand(a),
	)
	return cmd
}

// connectServers starts the servers and waits for them. If target is "SERVER/…", only that one is started.
func (a *app) connectServers(ctx context.Context, target string, allLists bool) (*roster.Connected, error) {
	servers, err := a.allServers(ctx)
	if err != nil {
		return nil, err
	}
	model, err := a.model()
	if err != nil { // it is only for servers that ask for one
		model = nil
	}
	hub, err := a.startServers(a.terminalHooks(model), roster.NamedIn(target, servers))
	if err != nil {
		return nil, err
	}
	return a.roster.Await(ctx, hub, allLists), ctx.Err()
}

// reportServers tells of every server's faults, and returns errReported if one failed.
func (a *app) reportServers(c *roster.Connected) (err error) {
	for _, s := range c.Statuses {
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
