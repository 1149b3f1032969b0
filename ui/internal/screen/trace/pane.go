// Package trace is the Trace pane, which is also the debugger: a timeline of
// turns, model calls and tool calls, each of which opens to its whole story and
// can be run again. It is no API.
package trace

import (
	"cmp"
	"slices"
	"time"

	"github.com/triptych/triptych/provider/redact"
	"github.com/triptych/triptych/session"
	"github.com/triptych/triptych/ui/internal/widget/dialog"
	"github.com/triptych/triptych/ui/internal/widget/shell"
	"github.com/triptych/triptych/ui/internal/widget/toolview"
)

// Options are what the pane needs from the settings. All may be left out.
type Options struct {
	// Secrets are kept out of copied commands and saved checks.
	Secrets *redact.Secrets
	// CallCommand returns the flags with which "triptych mcp" reaches a server,
	// with no secret in them.
	CallCommand func(server string) []string
	// KeyVariable names the environment variable that holds the key for a
	// model's URL, for a curl command.
	KeyVariable func(url string) string
	Lab         Lab
}

// A Lab experiments on the turn that an entry belongs to.
type Lab interface {
	Sample(session.Entry)
	Versus(session.Entry)
	Compare(session.Entry)
	Keep(session.Entry)
	// Edited reports whether the user has changed how the model sees a tool.
	Edited(server, tool string) bool
}

// Pane is the Trace pane.
type Pane struct {
	s        *shell.Shell
	options  Options
	now      func() time.Time
	renderer *toolview.Renderer

	rows   []*row
	byID   map[string]*row // a note, which has no row, leads to the one before it
	active int             // rows that are waiting or running
	shown  []*row          // what the filter and the folds leave, in order
	cursor dialog.Cursor

	filter     filter
	stopSearch func() // ends the filter's search of light rows
	query      dialog.Search
	focused    bool
	frame      frame

	story      *story
	mayRerun   map[string]bool // tools that the user has agreed to run again
	checksFile string
}

// New returns an empty pane.
func New(s *shell.Shell, options Options) *Pane {
	return &Pane{
		renderer: toolview.NewRenderer(s.Look),
		s:        s, options: options, now: time.Now,
		byID: map[string]*row{}, mayRerun: map[string]bool{}, checksFile: "checks.yaml",
		query: dialog.Search{Field: dialog.Field{Placeholder: "text, server:NAME, status:failed"}},
	}
}

// SetPath shows a branch. The selection stays on its entry if that is on it.
func (p *Pane) SetPath(path []session.Entry) {
	selected, old := p.selected(), p.byID
	if p.following() {
		selected = nil
	}
	p.rows, p.active, p.byID = make([]*row, 0, len(path)), 0, make(map[string]*row, len(path))
	for _, entry := range path {
		r := p.add(entry)
		if before := old[entry.ID]; r != nil && before != nil && r.heads() && before.heads() {
			r.turn.folded = before.turn.folded
		}
	}
	if selected != nil {
		selected = p.byID[selected.ID]
	}
	p.relist(selected)
}

// Apply follows one event of the conversation.
func (p *Pane) Apply(event session.Event) {
	switch event := event.(type) {
	case session.Branched:
		p.SetPath(event.Path)
	case session.Added:
		if _, known := p.byID[event.Entry.ID]; known {
			p.update(event.Entry)
		} else if r := p.add(event.Entry); r != nil {
			p.list(r)
			p.settle(r)
		}
	case session.Updated:
		p.update(event.Entry)
	case session.TextDelta:
		p.streamed(event.EntryID, event.Text, true)
	case session.ReasoningDelta:
		p.streamed(event.EntryID, event.Text, false)
	case session.CallDelta:
		if r := p.streamed(event.EntryID, event.Arguments, true); r != nil {
			r.live.writing = event.Name
		}
	case session.Retrying:
		if r := p.row(event.EntryID); r != nil {
			r.live = live{retry: &event}
		}
	case session.Progress:
		if r := p.row(event.EntryID); r != nil {
			r.live.progress = &event
		}
	}
}

// row returns an entry's own row, or nil.
func (p *Pane) row(id string) *row {
	if r := p.byID[id]; r != nil && r.ID == id {
		return r
	}
	return nil
}

// add returns nil for an entry that gets no row.
func (p *Pane) add(entry session.Entry) *row {
	var last *row
	if len(p.rows) > 0 {
		last = p.rows[len(p.rows)-1]
	}
	if entry.Kind == session.KindNote || entry.Kind == session.KindSystem {
		p.byID[entry.ID] = last
		return nil
	}
	r := &row{Entry: complete(entry), place: len(p.rows), turn: &turn{}}
	if last != nil {
		r.turn = last.turn
	}
	if r.heads() {
		r.turn = &turn{number: r.turn.number + 1, head: r}
	}
	r.turn.add(r)
	p.rows, p.byID[entry.ID] = append(p.rows, r), r
	if entry.Status.Active() {
		p.active++
	}
	return r
}

func (p *Pane) update(entry session.Entry) {
	r := p.row(entry.ID)
	if r == nil {
		return
	}
	if r.Status.Active() {
		p.active--
	}
	if entry.Status.Active() {
		p.active++
	}
	matched := p.filter.matches(r)
	r.Entry, r.preview, r.summary, r.turn.laidOut, p.frame.valid = complete(entry), "", nil, false, false
	defer p.settle(r)
	if matched != p.filter.matches(r) {
		p.relist(p.kept())
	}
	if p.story != nil && p.story.id == r.ID {
		p.story.update(r)
	}
}

// streamed leaves the frame alone: the next tick of the spinner draws it.
func (p *Pane) streamed(id, text string, written bool) *row {
	r := p.row(id)
	if r == nil {
		return nil
	}
	if r.live.firstToken.IsZero() {
		r.live = live{firstToken: p.now()}
	}
	if written && r.live.firstText.IsZero() {
		r.live.firstText = p.now()
	}
	r.live.bytes += len(text)
	return r
}

// following reports whether the selection is on the last row, and so moves on to each new one.
func (p *Pane) following() bool { return p.cursor.Index >= len(p.shown)-1 }

// kept returns the selected row, or nil if the selection follows the end.
func (p *Pane) kept() *row {
	if p.following() {
		return nil
	}
	return p.selected()
}

func (p *Pane) selected() *row {
	if p.cursor.Index < 0 || p.cursor.Index >= len(p.shown) {
		return nil
	}
	return p.shown[p.cursor.Index]
}

// list appends r to what is shown if it belongs there, under its turn's row.
func (p *Pane) list(r *row) {
	p.frame.valid = false
	if !p.filter.matches(r) || p.filter.empty() && r.turn.folded && !r.heads() {
		return
	}
	following := p.following()
	if head := r.turn.head; head != nil && head != r && (len(p.shown) == 0 || p.shown[len(p.shown)-1].turn != r.turn) {
		p.shown = append(p.shown, head)
	}
	p.shown = append(p.shown, r)
	if following {
		p.cursor.Index = len(p.shown) - 1
	}
}

// relist works out anew what is shown, and selects keep or else the last row.
func (p *Pane) relist(keep *row) {
	before := p.cursor.Index
	p.shown, p.frame.valid = p.shown[:0], false
	for _, r := range p.rows {
		p.list(r)
	}
	p.cursor.Index = max(len(p.shown)-1, 0)
	if keep != nil {
		p.cursor.Index = before
		p.cursor.Shift(p.nearest(keep) - before)
	}
}

// nearest returns where r is shown or, if it is not, the row before it.
func (p *Pane) nearest(r *row) int {
	at, found := slices.BinarySearchFunc(p.shown, r.place, func(r *row, place int) int { return cmp.Compare(r.place, place) })
	if found {
		return at
	}
	return max(at-1, 0)
}

// Reveal selects an entry's row, or the nearest one that is shown.
func (p *Pane) Reveal(entryID string) {
	if r := p.byID[entryID]; r != nil {
		p.cursor.Index, p.frame.valid = p.nearest(r), false
	}
}

// Inspect opens an entry's story.
func (p *Pane) Inspect(entryID string) {
	if r := p.row(entryID); r != nil {
		p.Reveal(entryID)
		p.open(r, "")
	}
}

// SetFocus tells the pane whether it has the keyboard, which is when it marks its selection.
func (p *Pane) SetFocus(focused bool) {
	if focused != p.focused {
		p.focused, p.query.Typing, p.frame.valid = focused, false, false
	}
}

// ChecksFile names the file in which a check was saved last.
func (p *Pane) ChecksFile() string { return p.checksFile }

// Animating implements shell.Animated.
func (p *Pane) Animating() bool { return p.active > 0 }
