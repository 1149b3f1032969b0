package servers

import (
	"bytes"
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"github.com/triptych/triptych/mcpconn"
	"github.com/triptych/triptych/provider/schema"
	"github.com/triptych/triptych/session"
	"github.com/triptych/triptych/ui/internal/app/termtext"
)

// How much of a server's text a row shows, and a search reads.
const (
	maxNameBytes   = 200
	maxDetailBytes = 1000
)

// A server is a status made ready to list and search. It never changes.
type server struct {
	mcpconn.Status
	label                     string
	settled                   bool      // its first attempt has ended
	toldChange                time.Time // of the last change that it had while ready
	tools, resources, prompts []item    // templates count as resources
}

// An item is one of a tool, a resource, a template and a prompt.
type item struct {
	tool     *mcpconn.Tool
	resource *mcpconn.Resource
	template *mcpconn.Template
	prompt   *mcpconn.Prompt

	id            string // its name or URI, exactly
	label, detail string // clean
	searched      string
	tokens        int
	warnings      []string
	before        []byte // a tool's definition until it last changed
}

func newItem(it item, id, label, detail string) item {
	it.id, it.label, it.detail = id, termtext.OneLine(label, maxNameBytes), termtext.OneLine(detail, maxDetailBytes)
	it.searched = searchable(it.label + " " + it.detail)
	return it
}

// searchable drops what people do not remember of a name: its case, and how its words are joined.
func searchable(text string) string { return strings.ReplaceAll(strings.ToLower(text), "_", "-") }

func toolItem(tool *mcpconn.Tool) item {
	it := item{tool: tool, tokens: session.ToolTokens(*tool)}
	if tool.Problem == "" {
		it.warnings = slices.Concat(tool.Warnings, schema.Warnings(tool.InputSchema))
	}
	return newItem(it, tool.Name, cmp.Or(tool.Name, "(no name)"), cmp.Or(tool.Problem, tool.Description, tool.Title))
}

// catalog prepares statuses, reusing from known each list that is still the same.
func catalog(statuses []mcpconn.Status, known []*server) []*server {
	servers := make([]*server, len(statuses))
	for i, status := range statuses {
		old := cmp.Or(find(known, status.Name), &server{})
		s := &server{Status: status, label: termtext.OneLine(status.Name, maxNameBytes)}
		s.settled = old.settled || s.State != mcpconn.StateConnecting || s.Err != nil
		if s.toldChange = old.toldChange; s.State == mcpconn.StateReady {
			s.toldChange = s.Change.Time
		}
		servers[i] = s
		if same(old.Tools, s.Tools) {
			s.tools = old.tools
		} else {
			s.tools = toolItems(s.Tools, old.tools)
		}
		if same(old.Resources, s.Resources) && same(old.Templates, s.Templates) {
			s.resources = old.resources
		} else {
			s.resources = resourceItems(status)
		}
		for j, p := range s.Prompts {
			s.prompts = append(s.prompts, newItem(item{prompt: &s.Prompts[j]}, p.Name, p.Name, cmp.Or(p.Description, p.Title)))
		}
	}
	return servers
}

func toolItems(tools []mcpconn.Tool, old []item) []item {
	known := make(map[string]item, len(old))
	for _, it := range old {
		known[it.id] = it
	}
	items := make([]item, len(tools))
	for i := range tools {
		items[i] = toolItem(&tools[i])
		if was, ok := known[tools[i].Name]; ok && bytes.Equal(was.tool.Raw, tools[i].Raw) {
			items[i].before = was.before
		} else if ok {
			items[i].before = was.tool.Raw
		}
	}
	return items
}

func resourceItems(s mcpconn.Status) (items []item) {
	for i, t := range s.Templates {
		items = append(items, newItem(item{template: &s.Templates[i]}, t.URITemplate, t.URITemplate, cmp.Or(t.Description, t.Title, t.Name)))
	}
	for i, r := range s.Resources {
		items = append(items, newItem(item{resource: &s.Resources[i]}, r.URI, cmp.Or(r.Name, r.URI), r.URI+" "+r.Description))
	}
	return items
}

// same reports whether a and b are one slice. The hub never changes one that it has handed out.
func same[T any](a, b []T) bool { return len(a) == len(b) && (len(a) == 0 || &a[0] == &b[0]) }

func find(servers []*server, name string) *server {
	if i := slices.IndexFunc(servers, func(s *server) bool { return s.Name == name }); i >= 0 {
		return servers[i]
	}
	return nil
}

// follow runs read now and after each change, but no more often than the eye can tell, until ctx ends.
func follow(ctx context.Context, changed func() <-chan struct{}, read func()) {
	const pause = 40 * time.Millisecond
	for {
		next := changed()
		read()
		time.Sleep(pause)
		select {
		case <-next:
		case <-ctx.Done():
			return
		}
	}
}

// describeChange says how a server's tools differ from those before, or "".
func describeChange(change mcpconn.ToolChange) string {
	var parts []string
	for i, names := range [][]string{change.Added, change.Changed, change.Removed} {
		if len(names) > 0 {
			parts = append(parts, [...]string{"added ", "changed ", "removed "}[i]+strings.Join(names, ", "))
		}
	}
	return strings.Join(parts, "; ")
}
