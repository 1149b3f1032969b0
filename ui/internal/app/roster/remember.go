package roster

import (
	"cmp"
	"slices"
	"strings"

	"github.com/triptych/triptych/mcpconn"
	"github.com/triptych/triptych/mcpconn/serverlist"
	"github.com/triptych/triptych/provider/base/lazyregexp"
	"github.com/triptych/triptych/provider/redact"
)

// A Remembered is a server as a chat keeps it. One that needs a secret or more than its endpoint has only its name and origin.
type Remembered struct {
	Name    string   `json:"name"`
	From    Origin   `json:"from"`
	Command string   `json:"command,omitempty"`
	Args    []string `json:"args,omitempty"`
	Dir     string   `json:"cwd,omitempty"`
	URL     string   `json:"url,omitempty"`
}

// Startable reports whether the chat kept enough to start the server.
func (m Remembered) Startable() bool { return m.Command != "" || m.URL != "" }

func (m Remembered) entry() serverlist.Entry {
	return serverlist.Entry{Name: m.Name, Command: m.Command, Args: m.Args, Dir: m.Dir, URL: m.URL}
}

// Describe says all that starting it would do.
func (m Remembered) Describe() []string { return Describe(m.entry()) }

// Remember returns the user's servers that are switched on.
func (r *Roster) Remember(hub *mcpconn.Hub) (servers []Remembered) {
	for _, status := range hub.Servers() {
		known := r.get(status.Name)
		if status.Builtin || status.State == mcpconn.StateOff || known.Problem != nil {
			continue
		}
		m := Remembered{Name: status.Name, From: known.from}
		// A saved server that has gone was removed on purpose, and a folder's needs that folder's trust.
		if (known.from == CommandLine || known.from == NamedFile) && !r.needsMore(known.Entry) && !slices.ContainsFunc(append([]string{known.URL, known.Command}, known.Args...), r.mayBeSecret) {
			if m.Command, m.Args, m.URL = known.Command, known.Args, known.URL; m.Command != "" {
				m.Dir = cmp.Or(known.Dir, r.cfg.Dirs.Work)
			}
		}
		servers = append(servers, m)
	}
	return servers
}

// needsMore reports whether a server would work otherwise, or offer more, if it were started from its endpoint alone.
func (r *Roster) needsMore(e serverlist.Entry) bool {
	return len(e.Env)+len(e.Headers)+len(e.ExtraParams)+len(e.ExcludeTools) > 0 || e.EnvFile != "" || e.IncludeTools != nil || e.OAuth.ClientID != "" ||
		len(r.shared.ExtraParams) > 0 || e.URL != "" && len(r.shared.Headers) > 0
}

// tokenLike is a long run of letters and digits, as keys have and words and paths seldom do.
var tokenLike = lazyregexp.New(`[A-Za-z0-9]{24,}|[0-9a-f]{8}(-[0-9a-f]{4}){3}-`)

// mayBeSecret reports whether a word of an endpoint holds a secret, names one, or takes one from a variable.
func (r *Roster) mayBeSecret(word string) bool {
	name, _, assigns := strings.Cut(word, "=")
	header, _, labelled := strings.Cut(word, ":")
	return r.secrets.URL(word) != word || tokenLike().MatchString(word) || strings.Contains(word, "${") ||
		(assigns || strings.HasPrefix(word, "-")) && redact.Sensitive(name) || labelled && redact.Sensitive(header)
}

// Lacking returns those of a chat's servers that this run does not have, under any name.
func (r *Roster) Lacking(hub *mcpconn.Hub, remembered []Remembered) []Remembered {
	running := r.Remember(hub)
	return slices.DeleteFunc(slices.Clone(remembered), func(m Remembered) bool {
		return r.Origin(m.Name) != Unknown || m.Startable() && slices.ContainsFunc(running, func(other Remembered) bool { return sameEndpoint(other.entry(), m.entry()) })
	})
}

// Start starts a remembered server, to which the user has agreed.
func (r *Roster) Start(hub *mcpconn.Hub, m Remembered) error {
	if !r.claim(m.Name, m.entry(), CommandLine) {
		return nil // It has been started meanwhile.
	}
	return hub.Add(r.withFlags(mcpconn.Server{Name: m.Name, Command: m.Command, Args: m.Args, Dir: m.Dir, URL: m.URL}))
}
