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
	"github.com/triptych/triptych/provider/httpclient"
	"github.com/triptych/triptych/provider/redact"
	"github.com/triptych/triptych/provider/suggest"
	"github.com/triptych/triptych/ui/internal/config"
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
	fmt.Fprintf(log, "[mcp] %s %s %s: %s\n", f.Time.Format("15:04:05.000"), f.Server, f.Kind, text)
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
	return append(servers, builtins...), nil
}

// userServers gathers the user's own servers. Of two with one name, the first counts.
func (a *app) userServers(ctx context.Context, builtins []mcpconn.Server) ([]mcpconn.Server, error) {
	named := new(serverlist.File)
	if a.cfg.MCPConfig != "" {
		var err error
		if named, err = serverlist.Read(a.cfg.MCPConfig, a.cfg.Dirs.Work); err != nil {
			return nil, badUsagef("%s: %w", a.cfg.Source("mcp_config"), err)
		}
	}
	project, err := a.projectEntries(ctx)
	if err != nil {
		return nil, err
	}
	stored, err := a.storedServers().Read()
	if err != nil && a.screen != nil {
		a.notify("Your saved servers were not started: %v", err)
		stored = new(serverlist.File)
	} else if err != nil {
		return nil, badUsage(err)
	}
	book := &a.knownServers
	book.reset(named.Shared, builtins)
	endpoints := slices.Concat(a.cfg.MCP, a.cfg.MCPURL)
	servers := make([]mcpconn.Server, len(endpoints))
	for i, endpoint := range endpoints {
		flag := "mcp"
		if i >= len(a.cfg.MCP) {
			flag = "mcp_url"
		}
		if flag == "mcp_url" && !strings.Contains(endpoint, "://") {
			return nil, badUsagef("%s takes a URL such as http://localhost:8000/mcp; give a command with --mcp", a.cfg.Source(flag))
		}
		if servers[i], err = a.endpointServer(endpoint, slices.Concat(named.Entries, project, stored.Entries)); err != nil {
			return nil, badUsagef("%s: %w", a.cfg.Source(flag), err)
		}
	}
	for _, list := range []struct {
		from    serverOrigin
		entries []serverlist.Entry
	}{{fromNamedFile, named.Entries}, {fromProject, project}, {fromStored, stored.Entries}} {
		for _, entry := range list.entries {
			if server, taken := a.listedServer(entry, list.from); taken {
				servers = append(servers, server)
			}
		}
	}
	for _, name := range a.cfg.Servers {
		if names := book.names(); name != "none" && !slices.Contains(names, name) && (a.screen == nil || a.screen.untrusted == nil) {
			return nil, badUsagef("%s: no server is called %q%s", a.cfg.Source("servers"), name, suggest.Hint(name, names))
		}
	}
	return servers, nil
}

// endpointServer reads "[NAME=]ENDPOINT" into the book. A name that is made up
// gives way to those in use and to the listed ones.
func (a *app) endpointServer(endpoint string, listed []serverlist.Entry) (mcpconn.Server, error) {
	server, err := mcpconn.ParseEndpoint(endpoint)
	if err != nil {
		return server, err
	}
	book := &a.knownServers
	if !strings.HasPrefix(strings.TrimSpace(endpoint), server.Name+"=") {
		server.Name = freeName(server.Name, func(name string) bool {
			return book.origin(name) != unknownServer || slices.ContainsFunc(listed, func(e serverlist.Entry) bool { return e.Name == name })
		})
	}
	if !book.claim(server.Name, entryOf(server), fromEndpoint) {
		return server, fmt.Errorf("there is already a server called %q; pick another name", server.Name)
	}
	shared := book.shared.Server(a.serverVariables())
	server.ExtraParams = shared.ExtraParams
	if server.URL != "" {
		server.Headers, server.Problem = shared.Headers, shared.Problem
	}
	return a.withServerFlags(server), nil
}

func freeName(name string, taken func(string) bool) string {
	free := name
	for n := 2; taken(free); n++ {
		free = fmt.Sprintf("%s-%d", name, n)
	}
	return free
}

// listedServer puts a list's entry into the book, unless a nearer one has its name.
func (a *app) listedServer(entry serverlist.Entry, from serverOrigin) (_ mcpconn.Server, taken bool) {
	book, name := &a.knownServers, entry.Name
	if book.origin(name) == fromBuiltin { // "memory" is a popular name
		name += "-server"
	}
	if !book.claim(name, entry, from) {
		return mcpconn.Server{}, false
	}
	server := entry.Server(a.serverVariables())
	if server.Name = name; a.cfg.Servers != nil {
		server.Disabled = !slices.Contains(a.cfg.Servers, entry.Name)
	}
	return a.withServerFlags(server), true
}

func (a *app) withServerFlags(server mcpconn.Server) mcpconn.Server {
	if a.cfg.FromFlag("timeout") {
		server.Timeout = 0
	}
	// With a command on the command line, that is the one being worked on.
	isCommand := func(endpoint string) bool {
		s, err := mcpconn.ParseEndpoint(endpoint)
		return err == nil && s.Command != ""
	}
	if len(a.cfg.Watch) > 0 && server.Command != "" && (a.knownServers.origin(server.Name) == fromEndpoint || !slices.ContainsFunc(a.cfg.MCP, isCommand)) {
		server.Watch = a.cfg.Watch
	}
	return server
}

func (a *app) serverVariables() serverlist.Variables {
	return serverlist.Variables{Work: a.cfg.Dirs.Work, Lookup: func(name string) (string, bool) {
		value, set := a.cfg.Env.Lookup(name)
		if redact.Sensitive(name) { // wherever it lands, such as in a URL's path
			a.secrets.Add(value)
		}
		return value, set
	}}
}

func (a *app) storedServers() serverlist.Stored { return serverlist.Stored(a.cfg.Dirs.ServersFile()) }

// projectEntries returns the servers of the folder's .mcp.json, if it may be used now.
func (a *app) projectEntries(ctx context.Context) ([]serverlist.Entry, error) {
	named, _ := os.Stat(a.cfg.MCPConfig)
	if here, err := os.Stat(projectServersFile); err == nil && named != nil && os.SameFile(here, named) {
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

// describeProjectServers says what each server of the folder's .mcp.json would start or reach.
func (a *app) describeProjectServers(file *config.ProjectFile) (lines []string, err error) {
	list, err := serverlist.Parse(file.Path, file.Text, a.cfg.Dirs.Work)
	if err != nil {
		return nil, err
	}
	for _, entry := range list.Entries {
		lines = append(lines, describeEntry(entry)...)
	}
	return lines, nil
}

// addProjectServers starts the servers of a .mcp.json that has just been trusted.
func (a *app) addProjectServers(hub *mcpconn.Hub, file *config.ProjectFile) error {
	list, err := serverlist.Parse(file.Path, file.Text, a.cfg.Dirs.Work)
	if err != nil {
		return err
	}
	for _, entry := range list.Entries {
		if a.knownServers.origin(entry.Name) == fromStored {
			a.knownServers.forget(entry.Name)
			hub.Remove(entry.Name)
		}
		if server, taken := a.listedServer(entry, fromProject); taken {
			if err := hub.Add(server); err != nil {
				return err
			}
		}
	}
	return nil
}
