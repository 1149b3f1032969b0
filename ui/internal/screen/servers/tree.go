package servers

import (
	"slices"
	"strings"
	"time"

	"github.com/triptych/triptych/mcpconn"
	"github.com/triptych/triptych/ui/internal/app/termtext"
	"github.com/triptych/triptych/ui/internal/widget/look"
)

const maxNoteRows = 4 // of each kind, under a server

type rowKind int

const (
	serverRow rowKind = iota
	groupRow          // the heading of a server's resources or prompts
	itemRow
	noteRow
	warningRow
	errorRow
)

// A row is one line of the tree.
type row struct {
	kind   rowKind
	server *server
	group  string // "resource" or "prompt", for a heading and what is under it
	item   *item
	text   string // of a heading or a note
	open   bool
}

// A place identifies a row across changes of the tree.
type place struct {
	kind              rowKind
	server, group, id string
}

func (r row) place() place {
	at := place{kind: r.kind, server: r.server.Name, group: r.group}
	if r.item != nil {
		at.id = r.item.id
	}
	return at
}

func (r row) folds() bool { return r.kind == serverRow || r.kind == groupRow }

// ownServers are those that are not built in.
func (p *Pane) ownServers() []*server {
	return slices.DeleteFunc(slices.Clone(p.servers), func(s *server) bool { return s.Builtin })
}

// list makes the rows again, and keeps the selection where it was.
func (p *Pane) list() {
	selected, had := p.selected()
	p.rows, p.frame = p.rows[:0], nil
	words := strings.Fields(searchable(p.query.Text()))
	own := p.ownServers()
	for _, s := range p.servers {
		if len(words) > 0 {
			p.listMatches(s, words)
		} else {
			p.listServer(s, len(own) == 0 || len(own) == 1 && !s.Builtin)
		}
	}
	if had && !p.selectPlace(selected.place()) && selected.kind != itemRow {
		p.selectPlace(place{server: selected.server.Name})
	}
}

func (p *Pane) selectPlace(at place) bool {
	if r, ok := p.selected(); ok && r.place() == at {
		return true
	}
	i := slices.IndexFunc(p.rows, func(r row) bool { return r.place() == at })
	if i >= 0 {
		p.cursor.Index = i
	}
	return i >= 0
}

// addFolding adds r, open if the user has left it so, and reports whether it is.
func (p *Pane) addFolding(r row, atFirst bool) bool {
	var chosen bool
	if r.open, chosen = p.unfolded[r.place()]; !chosen {
		r.open = atFirst
	}
	p.rows = append(p.rows, r)
	return r.open
}

func (p *Pane) listServer(s *server, openAtFirst bool) {
	if !p.addFolding(row{server: s}, openAtFirst) {
		return
	}
	note := func(kind rowKind, texts ...string) {
		for _, text := range texts[max(len(texts)-maxNoteRows, 0):] {
			// A traceback is read by its indentation. The error has indented each line by two.
			indent := strings.Repeat(" ", max(len(text)-len(strings.TrimLeft(text, " "))-2, 0))
			if text = termtext.OneLine(text, maxDetailBytes); text != "" {
				p.rows = append(p.rows, row{kind: kind, server: s, text: indent + text})
			}
		}
	}
	if s.Err != nil && s.State != mcpconn.StateOff {
		_, stderr, _ := strings.Cut(strings.TrimSpace(s.Err.Error()), "\n")
		note(errorRow, strings.Split(stderr, "\n")...)
	}
	note(warningRow, s.Warnings...)
	if change := describeChange(s.Change); change != "" {
		note(noteRow, s.Change.Time.Format(time.TimeOnly)+" "+change)
	}
	p.listItems(s, "", s.tools, nil)
	for i, items := range [][]item{s.resources, s.prompts} {
		group := groups[i+1]
		if len(items) > 0 && p.addFolding(row{kind: groupRow, server: s, group: group, text: look.Plural(len(items), group)}, len(items) <= 5) {
			p.listItems(s, group, items, nil)
		}
	}
	if s.Listing {
		note(noteRow, "listing resources and prompts")
	}
}

// groups name a server's tools, which have no heading, its resources and its prompts.
var groups = [...]string{"", "resource", "prompt"}

func (p *Pane) listItems(s *server, group string, items []item, words []string) {
	for i := range items {
		if !slices.ContainsFunc(words, func(word string) bool { return !strings.Contains(items[i].searched, word) }) {
			p.rows = append(p.rows, row{kind: itemRow, server: s, group: group, item: &items[i]})
		}
	}
}

// listMatches lists what has each word in its name, its description or its server's name.
func (p *Pane) listMatches(s *server, words []string) {
	name := searchable(s.label)
	words = slices.DeleteFunc(slices.Clone(words), func(word string) bool { return strings.Contains(name, word) })
	start := len(p.rows)
	p.rows = append(p.rows, row{server: s, open: true})
	for i, items := range [][]item{s.tools, s.resources, s.prompts} {
		p.listItems(s, groups[i], items, words)
	}
	if len(p.rows) == start+1 && len(words) > 0 {
		p.rows = p.rows[:start]
	}
}

// search lists the matches, and selects the first one whose name matches, else the first.
func (p *Pane) search() {
	if !p.query.Active() {
		p.endSearch()
		return
	}
	p.list()
	if query := searchable(strings.TrimSpace(p.query.Text())); query != "" {
		best := slices.IndexFunc(p.rows, func(r row) bool { return r.item != nil && strings.Contains(searchable(r.item.label), query) })
		if best < 0 {
			best = min(1, len(p.rows)-1)
		}
		p.cursor.Index = max(best, 0)
	}
}

// endSearch shows the whole tree again, with the selected row in view.
func (p *Pane) endSearch() {
	if r, ok := p.selected(); ok && r.item != nil {
		p.unfolded[place{server: r.server.Name}] = true
		p.unfolded[place{kind: groupRow, server: r.server.Name, group: r.group}] = true
	}
	p.query.End()
	p.list()
}

func (p *Pane) fold(r row, open bool) {
	p.unfolded[r.place()] = open
	p.list()
}

// goLeft folds the row, or else goes to the one that it is under.
func (p *Pane) goLeft(r row) {
	if r.folds() && r.open {
		p.fold(r, false)
	} else if r.kind == groupRow || !p.selectPlace(place{kind: groupRow, server: r.server.Name, group: r.group}) {
		p.selectPlace(place{server: r.server.Name})
	}
}
