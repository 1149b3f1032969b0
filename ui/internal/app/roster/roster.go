// Package roster knows a run's MCP servers by name: which there are, where each
// was written down, and how to add, save and remove one. It is no API.
package roster

import (
	"maps"
	"slices"
	"sync"

	"github.com/triptych/triptych/mcpconn"
	"github.com/triptych/triptych/mcpconn/serverlist"
	"github.com/triptych/triptych/provider/base/suggest"
	"github.com/triptych/triptych/provider/redact"
	"github.com/triptych/triptych/ui/internal/app/config"
)

// Origin is where a server was named, in the words of `mcp list --json`.
type Origin string

// Of two servers with one name, the earlier origin counts.
const (
	Unknown     Origin = ""
	Builtin     Origin = "builtin"
	CommandLine Origin = "command line"
	NamedFile   Origin = "mcp-config"
	Project     Origin = "project"
	Saved       Origin = "saved"
)

// A Roster is safe for concurrent use once its servers are gathered.
type Roster struct {
	cfg     *config.Config
	secrets *redact.Secrets
	shared  serverlist.Entry // what --mcp-config adds to the servers of the command line

	mu      sync.Mutex
	entries map[string]known
}

type known struct {
	serverlist.Entry // its Name is the one in its file
	from             Origin
}

// New returns a roster with no server in it. Secrets learns the keys that entries take from the environment.
func New(cfg *config.Config, secrets *redact.Secrets) *Roster {
	return &Roster{cfg: cfg, secrets: secrets, entries: map[string]known{}}
}

// Stored is the user's own server list.
func (r *Roster) Stored() serverlist.Stored { return serverlist.Stored(r.cfg.Dirs.ServersFile()) }

// Origin says where a server was named.
func (r *Roster) Origin(name string) Origin { return r.get(name).from }

// NamedForThisRun reports whether a flag named the server, by its endpoint or by its file.
func (r *Roster) NamedForThisRun(name string) bool {
	origin := r.Origin(name)
	return origin == CommandLine || origin == NamedFile
}

// Ignored lists what a server's entry says that has no effect here.
func (r *Roster) Ignored(name string) []string { return r.get(name).Ignored }

// claim writes an entry down, unless its name is taken.
func (r *Roster) claim(name string, entry serverlist.Entry, from Origin) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	_, taken := r.entries[name]
	if !taken {
		r.entries[name] = known{entry, from}
	}
	return !taken
}

// ClaimBuiltin names a built-in server that gives way to the user's own.
func (r *Roster) ClaimBuiltin(name string) string {
	return suggest.Free(name, "-", func(name string) bool { return !r.claim(name, serverlist.Entry{}, Builtin) })
}

func (r *Roster) get(name string) known {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.entries[name]
}

func (r *Roster) forget(name string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	delete(r.entries, name)
}

func (r *Roster) names() []string {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.Sorted(maps.Keys(r.entries))
}

// EntryOf writes down a server that was given as an endpoint.
func EntryOf(server mcpconn.Server) serverlist.Entry {
	return serverlist.Entry{Name: server.Name, Command: server.Command, Args: server.Args, URL: server.URL}
}
