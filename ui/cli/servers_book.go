package cli

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/kballard/go-shellquote"

	"github.com/triptych/triptych/mcpconn"
	"github.com/triptych/triptych/mcpconn/serverlist"
	"github.com/triptych/triptych/provider/redact"
)

// serverOrigin is where a server was named, in the words of `mcp list --json`.
type serverOrigin string

const (
	unknownServer serverOrigin = ""
	fromBuiltin   serverOrigin = "builtin"
	fromEndpoint  serverOrigin = "command line"
	fromNamedFile serverOrigin = "mcp-config"
	fromProject   serverOrigin = "project"
	fromStored    serverOrigin = "saved"
)

// serverBook knows this run's servers by name, as they were written down.
type serverBook struct {
	shared serverlist.Entry // what --mcp-config adds to the servers of the command line

	mu      sync.Mutex
	entries map[string]bookEntry
}

type bookEntry struct {
	serverlist.Entry // its Name is the one in its file
	from             serverOrigin
}

func (b *serverBook) reset(shared serverlist.Entry, builtins []mcpconn.Server) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.shared, b.entries = shared, map[string]bookEntry{}
	for _, server := range builtins {
		b.entries[server.Name] = bookEntry{from: fromBuiltin}
	}
}

// claim writes an entry down, unless its name is taken.
func (b *serverBook) claim(name string, entry serverlist.Entry, from serverOrigin) bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	_, taken := b.entries[name]
	if !taken {
		b.entries[name] = bookEntry{entry, from}
	}
	return !taken
}

func (b *serverBook) get(name string) bookEntry {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.entries[name]
}

func (b *serverBook) origin(name string) serverOrigin { return b.get(name).from }

func (b *serverBook) forget(name string) {
	b.mu.Lock()
	defer b.mu.Unlock()
	delete(b.entries, name)
}

func (b *serverBook) names() []string {
	b.mu.Lock()
	defer b.mu.Unlock()
	return slices.Sorted(maps.Keys(b.entries))
}

func entryOf(server mcpconn.Server) serverlist.Entry {
	return serverlist.Entry{Name: server.Name, Command: server.Command, Args: server.Args, URL: server.URL}
}

// addServer starts "[NAME=]ENDPOINT", and saves it for later runs if asked to.
func (a *app) addServer(hub *mcpconn.Hub, endpoint string, save bool) (name string, err error) {
	server, err := a.endpointServer(endpoint, nil)
	if err != nil {
		return "", err
	}
	if server.URL != "" { // the headers of --mcp-config are for the servers that it was given with
		server.Headers, server.Problem = nil, nil
	}
	if save {
		err = a.saveServer(server.Name)
	}
	if err == nil {
		err = hub.Add(server)
	}
	if err != nil {
		a.knownServers.forget(server.Name)
		return "", err
	}
	return server.Name, nil
}

func (a *app) isSavedServer(name string) bool { return a.knownServers.origin(name) == fromStored }

// saveServer adds one of this run's servers to the stored list.
func (a *app) saveServer(name string) error {
	known := a.knownServers.get(name)
	switch {
	case known.from == fromStored:
		return nil
	case known.from == fromBuiltin:
		return fmt.Errorf("%s is built in, and needs no saving", name)
	case known.from == unknownServer:
		return fmt.Errorf("no server is called %q", name)
	case known.Problem != nil:
		return known.Problem
	}
	entry := known.Anchored(a.cfg.Dirs.Work)
	if err := a.storedServers().Add(entry); err != nil {
		return err
	}
	a.knownServers.forget(name)
	a.knownServers.claim(name, entry, fromStored)
	return nil
}

// switchServer switches a server on or off; a saved one stays so.
func (a *app) switchServer(hub *mcpconn.Hub, name string, on bool) error {
	hub.SetEnabled(name, on)
	if known := a.knownServers.get(name); known.from == fromStored {
		return a.storedServers().SetEnabled(known.Name, on)
	}
	return nil
}

// removeServer ends a server, and takes a saved one out of the stored list.
func (a *app) removeServer(hub *mcpconn.Hub, name string) error {
	switch known := a.knownServers.get(name); known.from {
	case fromBuiltin:
		return fmt.Errorf("%s is built in; it can be switched off, but not removed", name)
	case fromStored:
		if err := a.storedServers().Remove(known.Name); err != nil {
			return err
		}
	default:
	}
	a.knownServers.forget(name)
	hub.Remove(name)
	return nil
}

// describeEntry says all that an entry would do, for the user to judge. Its
// command line is whole, since a word that looks like a key may be a program.
func describeEntry(e serverlist.Entry) []string {
	if e.Problem != nil {
		return []string{fmt.Sprintf("skip %s: %v", printable(e.Name), e.Problem)}
	}
	lines := []string{fmt.Sprintf("connect to %s as %s", e.URL, e.Name)}
	if e.URL == "" {
		lines[0] = fmt.Sprintf("start %s: %s", e.Name, shellquote.Join(append([]string{e.Command}, e.Args...)...))
	}
	if e.Disabled {
		lines[0] += " (switched off)"
	}
	detail := func(label, value string) {
		if value != "" {
			lines = append(lines, "  "+label+value)
		}
	}
	table := func(label, separator string, values map[string]string) {
		for _, name := range slices.Sorted(maps.Keys(values)) {
			value := values[name]
			if redact.Sensitive(name) && !strings.Contains(value, "${") {
				value = "(hidden)"
			}
			detail(label, name+separator+value)
		}
	}
	detail("in the folder ", e.Dir)
	detail("with the variables in ", e.EnvFile)
	table("with ", "=", e.Env)
	table("sending ", ": ", e.Headers)
	for _, value := range []string{e.OAuth.ClientID, e.OAuth.ClientSecret, e.OAuth.ClientMetadataURL, e.OAuth.RedirectURI} {
		if strings.Contains(value, "${") {
			detail("signing in with ", value)
		}
	}
	for _, note := range e.Ignored {
		detail("note: ", note)
	}
	for i, line := range lines {
		lines[i] = printable(line)
	}
	return lines
}

// printable spells out line breaks and control characters, behind which text could hide.
func printable(text string) string {
	if strings.ContainsFunc(text, func(r rune) bool { return !strconv.IsPrint(r) }) {
		return strings.Trim(strconv.Quote(text), `"`)
	}
	return text
}
