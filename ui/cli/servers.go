package cli

import (
	"context"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"github.com/triptych/triptych/mcpconn"
	"github.com/triptych/triptych/mcpconn/serverlist"
	"github.com/triptych/triptych/provider"
	"github.com/triptych/triptych/provider/base/httpclient"
	"github.com/triptych/triptych/ui/internal/app/roster"
	"github.com/triptych/triptych/ui/internal/app/sampling"
	"github.com/triptych/triptych/ui/internal/app/trust"
)

// hub starts connecting every server that the settings name, and closes them on
// exit. Options holds the caller's ways to ask the user; the rest is filled in here.
func (a *app) hub(ctx context.Context, options mcpconn.Options) (*mcpconn.Hub, error) {
	servers, err := a.allServers(ctx)
	if err != nil {
		return nil, err
	}
	return a.startServers(options, servers)
}

// mcpOptions fills in what the settings say of every connection.
func (a *app) mcpOptions(options mcpconn.Options) (mcpconn.Options, error) {
	client, err := httpclient.New(a.cfg.MCPCABundle, a.cfg.MCPInsecure)
	if err != nil {
		return options, badUsagef("%s: %w", a.cfg.Source("mcp_ca_bundle"), err)
	}
	options.HTTPClient, options.Timeout, options.Environ, options.Secrets = client, a.cfg.ToolTimeout(), a.childEnviron(), a.secrets
	options.Roots, options.Version, options.TokenDir = []string{a.cfg.Dirs.Work}, version(), a.cfg.Dirs.DataFile("tokens")
	if a.cfg.DebugTools {
		log := a.debugLog()
		options.OnFrame = func(f mcpconn.Frame) { logFrame(log, f) }
	}
	return options, nil
}

// startServers is hub for the given servers alone.
func (a *app) startServers(options mcpconn.Options, servers []mcpconn.Server) (*mcpconn.Hub, error) {
	options, err := a.mcpOptions(options)
	if err != nil {
		return nil, err
	}
	hub := mcpconn.NewHub(options)
	a.onExit(func() { _ = hub.Close() })
	for _, server := range servers {
		if err := hub.Add(server); err != nil {
			return nil, badUsage(err)
		}
	}
	return hub, nil
}

func logFrame(log io.Writer, f mcpconn.Frame) {
	text := strings.ReplaceAll(f.Data, "\n", "\n    ")
	if f.Size > len(f.Data)+1024 {
		text += fmt.Sprintf("… (%d bytes in all)", f.Size)
	}
	what := f.Server + " " + string(f.Kind)
	if way, ok := map[mcpconn.FrameKind]string{mcpconn.FrameSent: "sent to ", mcpconn.FrameReceived: "received from "}[f.Kind]; ok {
		what = way + f.Server
	}
	fmt.Fprintf(log, "[mcp] %s %s: %s\n", f.Time.Format("15:04:05.000"), what, text)
}

// allServers gathers the servers of the command line, of the lists and of our own.
func (a *app) allServers(ctx context.Context) ([]mcpconn.Server, error) {
	for _, path := range a.cfg.Watch {
		if _, err := os.Stat(path); err != nil {
			return nil, badUsagef("--watch: %w", err)
		}
	}
	builtins, err := a.builtinServers(ctx)
	if err != nil {
		return nil, err
	}
	servers, err := a.userServers(ctx, builtins)
	if err != nil {
		return nil, err
	}
	if len(a.cfg.Watch) > 0 && !slices.ContainsFunc(servers, func(s mcpconn.Server) bool { return s.Watch != nil }) {
		a.notify("--watch has nothing to restart: no server runs as a command")
	}
	skills, err := a.skillServers()
	return slices.Concat(servers, builtins, skills), err
}

// userServers gathers the user's own servers.
func (a *app) userServers(ctx context.Context, builtins []mcpconn.Server) ([]mcpconn.Server, error) {
	project, err := a.projectEntries(ctx)
	if err != nil {
		return nil, err
	}
	stored, err := a.roster.Stored().Read()
	if err != nil && a.screen != nil {
		a.notify("Your saved servers were not started: %v", err)
		stored = new(serverlist.File)
	} else if err != nil {
		return nil, badUsage(err)
	}
	servers, err := a.roster.Gather(roster.Lists{
		Builtin: builtins, Project: project, Saved: stored.Entries,
		ProjectPending: a.screen != nil && a.screen.untrusted != nil,
	})
	return servers, badUsage(err)
}

// projectEntries returns the servers of the folder's .mcp.json, if it may be used now.
func (a *app) projectEntries(ctx context.Context) ([]serverlist.Entry, error) {
	named, _ := os.Stat(a.cfg.MCPConfig)
	if here, err := os.Stat(trust.ServersFile); err == nil && named != nil && os.SameFile(here, named) {
		return nil, nil
	}
	file, err := a.projectServers(ctx)
	if file == nil || err != nil {
		return nil, err
	}
	list, err := serverlist.Parse(file.Path, file.Text, a.cfg.Dirs.Work)
	if err != nil {
		return nil, badUsage(err)
	}
	return list.Entries, nil
}

// terminalHooks are the ways for a server to ask the user when there is no screen. Model may be nil.
func (a *app) terminalHooks(model provider.Provider) mcpconn.Options {
	options := mcpconn.Options{Elicit: a.console.Elicit}
	if model != nil {
		options.Sample = func(ctx context.Context, asked mcpconn.Sampling) (mcpconn.SampleAnswer, error) {
			return sampling.Answer(ctx, a.charged(model, "sampling"), asked, a.console.Sample)
		}
	}
	if a.console.Interactive() {
		options.Authorize = a.console.Authorize
	}
	return options
}
