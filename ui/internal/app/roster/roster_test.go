package roster

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/spf13/pflag"

	"github.com/triptych/triptych/mcpconn"
	"github.com/triptych/triptych/mcpconn/mcptest"
	"github.com/triptych/triptych/mcpconn/serverlist"
	"github.com/triptych/triptych/provider/redact"
	"github.com/triptych/triptych/ui/internal/app/config"
)

// A setup is a run's flags and the members of each list's "mcpServers". The built-in server is "memory".
type setup struct {
	flags                 []string
	named, project, saved string
	shared                string // the whole of --mcp-config, in place of named
	projectPending        bool
}

// A run is a gathered roster. Nothing is started or reached until hub is called.
type run struct {
	*Roster
	t       *testing.T
	servers []mcpconn.Server
}

func list(members string) string { return `{"mcpServers":{` + members + `}}` }

func (s setup) gather(t *testing.T) (*run, error) {
	t.Helper()
	dirs := config.Dirs{Config: t.TempDir(), Data: t.TempDir(), Work: t.TempDir()}
	t.Setenv("MCP_CONFIG", "")
	if s.named != "" {
		s.shared = list(s.named)
	}
	if s.shared != "" {
		t.Setenv("MCP_CONFIG", write(t, filepath.Join(dirs.Work, "named.json"), s.shared))
	}
	write(t, dirs.ServersFile(), list(s.saved))
	set := pflag.NewFlagSet("", pflag.ContinueOnError)
	flags := config.NewFlags(set)
	check(t, set.Parse(s.flags))
	cfg, err := config.Load(dirs, new(config.Env), flags)
	check(t, err)
	project, err := serverlist.Parse(filepath.Join(dirs.Work, ".mcp.json"), list(s.project), dirs.Work)
	check(t, err)
	r := &run{Roster: New(cfg, new(redact.Secrets)), t: t}
	r.servers, err = r.Gather(Lists{Builtin: []mcpconn.Server{{Name: "memory"}}, Project: project.Entries, Saved: r.stored(), ProjectPending: s.projectPending})
	return r, err
}

func (s setup) run(t *testing.T) *run {
	t.Helper()
	r, err := s.gather(t)
	check(t, err)
	return r
}

func (r *run) hub() *mcpconn.Hub { return mcptest.Hub(r.t, mcpconn.Options{}, r.servers...) }

func (r *run) stored() []serverlist.Entry {
	r.t.Helper()
	file, err := r.Stored().Read()
	check(r.t, err)
	return file.Entries
}

// outline gives each server's name, origin and endpoint, and whether it is off.
func (r *run) outline() string {
	var lines []string
	for _, s := range r.servers {
		line := fmt.Sprintf("%s (%s) %s", s.Name, r.Origin(s.Name), s.Command+s.URL)
		if s.Disabled {
			line += " off"
		}
		lines = append(lines, line)
	}
	return strings.Join(lines, "; ")
}

func write(t *testing.T, path, text string) string {
	t.Helper()
	check(t, os.WriteFile(path, []byte(text), 0o600))
	return path
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func equal[T comparable](t *testing.T, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s:\n got %v\nwant %v", what, got, want)
	}
}

func refused(t *testing.T, err error, words string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), words) {
		t.Errorf("got %v, want an error that says %q", err, words)
	}
}
