package roster

import (
	"maps"
	"slices"

	"github.com/triptych/triptych/mcpconn/serverlist"
	"github.com/triptych/triptych/provider/base/suggest"
	"github.com/triptych/triptych/ui/internal/app/termtext"
)

// Merge returns list with another client's entries, and lines that say what
// became of each. Nothing is saved.
func (r *Roster) Merge(list, entries []serverlist.Entry) (_ []serverlist.Entry, lines []string) {
	for _, entry := range entries {
		entry = entry.Anchored(r.cfg.Dirs.Work)
		twin := slices.IndexFunc(list, func(e serverlist.Entry) bool { return sameServer(e, entry) })
		switch {
		case entry.Problem != nil:
			lines = append(lines, Describe(entry)...)
		case twin >= 0 && list[twin].Name == entry.Name:
			lines = append(lines, "skip "+termtext.Printable(entry.Name)+": you have it already")
		case twin >= 0 && !hasName(entries, list[twin].Name): // a file that lists a server twice means both
			lines = append(lines, "skip "+termtext.Printable(entry.Name)+": you have it as "+termtext.Printable(list[twin].Name))
		default:
			entry.Name = suggest.Free(entry.Name, "-", func(name string) bool { return hasName(list, name) })
			list, lines = append(list, entry), append(lines, Describe(entry)...)
		}
	}
	return list, lines
}

func sameEndpoint(a, b serverlist.Entry) bool {
	return a.URL == b.URL && a.Command == b.Command && slices.Equal(a.Args, b.Args)
}

func sameServer(a, b serverlist.Entry) bool {
	return sameEndpoint(a, b) && a.Dir == b.Dir && a.EnvFile == b.EnvFile && maps.Equal(a.Env, b.Env) && maps.Equal(a.Headers, b.Headers)
}

func hasName(list []serverlist.Entry, name string) bool {
	return slices.ContainsFunc(list, func(e serverlist.Entry) bool { return e.Name == name })
}
