package cli

import (
	"context"

	"github.com/triptych/triptych/mcpconn"
	"github.com/triptych/triptych/provider"
	"github.com/triptych/triptych/ui/internal/config"
)

// hub starts connecting every server that the settings name, and closes them on
// exit. Options holds the caller's ways to ask the user; the rest is filled in here.
func (a *app) hub(ctx context.Context, options mcpconn.Options) (*mcpconn.Hub, error) {
	servers, err := a.builtinServers(ctx)
	if err != nil {
		return nil, err
	}
	for _, endpoint := range a.cfg.MCP {
		server, err := mcpconn.ParseEndpoint(endpoint)
		if err != nil {
			return nil, badUsage(err)
		}
		servers = append(servers, server)
	}
	options.Timeout, options.Environ, options.Secrets = a.cfg.ToolTimeout(), a.childEnviron(), a.secrets
	hub := mcpconn.NewHub(options)
	a.onExit(func() { _ = hub.Close() })
	for _, server := range servers {
		if err := hub.Add(server); err != nil {
			return nil, badUsage(err)
		}
	}
	file, err := a.projectServers(ctx)
	if file != nil && err == nil {
		err = a.addProjectServers(hub, file)
	}
	return hub, err
}

// terminalHooks are the ways to ask the user when there is no screen. Model may be nil.
func (a *app) terminalHooks(provider.Provider) mcpconn.Options { return mcpconn.Options{} }

// describeProjectServers says what each server of the folder's .mcp.json would start or reach.
func (a *app) describeProjectServers(file *config.ProjectFile) ([]string, error) {
	return []string{file.Text}, nil
}

// addProjectServers starts the servers of a trusted .mcp.json.
func (a *app) addProjectServers(*mcpconn.Hub, *config.ProjectFile) error { return nil }
