package roster

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/triptych/triptych/mcpconn"
	"github.com/triptych/triptych/mcpconn/serverlist"
	"github.com/triptych/triptych/provider/base/suggest"
	"github.com/triptych/triptych/provider/redact"
)

// Lists are the servers that come from elsewhere than the flags.
type Lists struct {
	Builtin        []mcpconn.Server
	Project, Saved []serverlist.Entry
	// ProjectPending is set while the folder's list waits to be trusted, so --servers may name one to come.
	ProjectPending bool
}

// Gather fills the roster, and returns the user's own servers. Its errors are faults in the settings.
func (r *Roster) Gather(lists Lists) ([]mcpconn.Server, error) {
	named := new(serverlist.File)
	if r.cfg.MCPConfig != "" {
		var err error
		if named, err = serverlist.Read(r.cfg.MCPConfig, r.cfg.Dirs.Work); err != nil {
			return nil, fmt.Errorf("%s: %w", r.cfg.Source("mcp_config"), err)
		}
	}
	r.shared = named.Shared
	for _, server := range lists.Builtin {
		r.claim(server.Name, serverlist.Entry{}, Builtin)
	}
	servers, err := r.commandLine(slices.Concat(named.Entries, lists.Project, lists.Saved))
	if err != nil {
		return nil, err
	}
	take := func(entries []serverlist.Entry, from Origin) {
		for _, entry := range entries {
			if server, taken := r.listed(entry, from); taken {
				servers = append(servers, server)
			}
		}
	}
	take(named.Entries, NamedFile)
	take(lists.Project, Project)
	take(lists.Saved, Saved)
	for _, name := range r.cfg.Servers {
		if names := r.names(); name != "none" && !slices.Contains(names, name) && !lists.ProjectPending {
			return nil, fmt.Errorf("%s: no server is called %q%s", r.cfg.Source("servers"), name, suggest.Hint(name, names))
		}
	}
	return servers, nil
}

func (r *Roster) commandLine(listed []serverlist.Entry) (servers []mcpconn.Server, _ error) {
	for i, endpoint := range slices.Concat(r.cfg.MCP, r.cfg.MCPURL) {
		flag := "mcp"
		if i >= len(r.cfg.MCP) {
			flag = "mcp_url"
		}
		if flag == "mcp_url" && !strings.Contains(endpoint, "://") {
			return nil, fmt.Errorf("%s takes a URL such as http://localhost:8000/mcp; give a command with --mcp", r.cfg.Source(flag))
		}
		server, err := r.Endpoint(endpoint, listed...)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", r.cfg.Source(flag), err)
		}
		servers = append(servers, server)
	}
	return servers, nil
}

// Endpoint reads "[NAME=]ENDPOINT" into the roster. A name that is made up
// gives way to those in use and to the listed ones.
func (r *Roster) Endpoint(endpoint string, listed ...serverlist.Entry) (mcpconn.Server, error) {
	server, err := mcpconn.ParseEndpoint(endpoint)
	if err != nil {
		return server, err
	}
	if !strings.HasPrefix(strings.TrimSpace(endpoint), server.Name+"=") {
		server.Name = suggest.Free(server.Name, "-", func(name string) bool {
			return r.Origin(name) != Unknown || slices.ContainsFunc(listed, func(e serverlist.Entry) bool { return e.Name == name })
		})
	}
	if !r.claim(server.Name, EntryOf(server), CommandLine) {
		return server, fmt.Errorf("there is already a server called %q; pick another name", server.Name)
	}
	shared := r.shared.Server(r.variables())
	server.ExtraParams = shared.ExtraParams
	if server.URL != "" {
		server.Headers, server.Problem = shared.Headers, shared.Problem
	}
	return r.withFlags(server), nil
}

// listed puts a list's entry into the roster, unless a nearer one has its name.
func (r *Roster) listed(entry serverlist.Entry, from Origin) (_ mcpconn.Server, taken bool) {
	name := r.nameFor(entry)
	if !r.claim(name, entry, from) {
		return mcpconn.Server{}, false
	}
	server := entry.Server(r.variables())
	if server.Name = name; r.cfg.Servers != nil {
		server.Disabled = !slices.Contains(r.cfg.Servers, name) && !slices.Contains(r.cfg.Servers, entry.Name)
	}
	return r.withFlags(server), true
}

// nameFor keeps an entry clear of the built-in servers, since "memory" is a popular name.
func (r *Roster) nameFor(entry serverlist.Entry) string {
	if r.Origin(entry.Name) == Builtin {
		return entry.Name + "-server"
	}
	return entry.Name
}

func (r *Roster) withFlags(server mcpconn.Server) mcpconn.Server {
	if r.cfg.FromFlag("timeout") {
		server.Timeout = 0
	}
	server.Protocol = cmp.Or(r.cfg.Protocol, server.Protocol)
	// With a command on the command line, that is the one being worked on.
	isCommand := func(endpoint string) bool {
		s, err := mcpconn.ParseEndpoint(endpoint)
		return err == nil && s.Command != ""
	}
	if len(r.cfg.Watch) > 0 && server.Command != "" && (r.Origin(server.Name) == CommandLine || !slices.ContainsFunc(r.cfg.MCP, isCommand)) {
		server.Watch = r.cfg.Watch
	}
	return server
}

func (r *Roster) variables() serverlist.Variables {
	return serverlist.Variables{Work: r.cfg.Dirs.Work, Lookup: func(name string) (string, bool) {
		value, set := r.cfg.Env.Lookup(name)
		if redact.Sensitive(name) { // wherever it lands, such as in a URL's path
			r.secrets.Add(value)
		}
		return value, set
	}}
}

// FindRemote finds the server that a name or URL means; with neither, the only one that has a URL.
func (r *Roster) FindRemote(servers []mcpconn.Server, target string) (server mcpconn.Server, err error) {
	var names []string
	for _, s := range servers {
		if s.URL != "" && (target != "" || len(r.cfg.MCP)+len(r.cfg.MCPURL) == 0 || r.Origin(s.Name) == CommandLine) {
			server, names = s, append(names, s.Name)
		}
	}
	switch i := slices.IndexFunc(servers, func(s mcpconn.Server) bool { return s.Name == target || s.URL == target }); {
	case target == "" && len(names) != 1:
		err = fmt.Errorf("say which server: %s", strings.Join(append(names, "give its URL"), ", or "))
	case target == "":
	case i >= 0:
		server = servers[i]
	case !strings.Contains(target, "://"):
		err = fmt.Errorf("no server is called %q%s", target, suggest.Hint(target, names))
	default:
		server, err = r.Endpoint(target)
	}
	if err == nil && server.URL == "" {
		err = fmt.Errorf(`%s is a command, which takes its keys from the "env" of its entry; only a URL is signed in to`, server.Name)
	}
	return server, err
}
