package conversation

import (
	"context"
	"fmt"
	"regexp"
	"slices"

	tea "charm.land/bubbletea/v2"

	"github.com/triptych/triptych/session"
	"github.com/triptych/triptych/ui/internal/app/termtext"
	"github.com/triptych/triptych/ui/internal/widget/dialog"
	"github.com/triptych/triptych/ui/internal/widget/keys"
	"github.com/triptych/triptych/ui/internal/widget/look"
)

const (
	findLabel     = "find: "
	maxMatches    = 10_000
	maxQueryBytes = 1000
)

// A finder looks for text in the sources of all entries, folded or not, from the end up.
type finder struct {
	field   dialog.Field
	typing  bool
	pattern *regexp.Regexp // nil with no query
	cancel  func()         // set while a search runs

	matches []match // the latest first
	current int
	at      place // of the current match
	nth     int   // which of that row's matches it is
}

// A match is at a byte of a part's source. In a call's head, that is its name.
type match struct {
	item   int
	part   part
	offset int
}

func (f *finder) active() bool { return f.typing || f.pattern != nil }

func (f *finder) close() {
	if f.cancel != nil {
		f.cancel()
	}
	*f = finder{}
}

// Find opens the find bar.
func (p *Pane) Find() {
	p.finder.close()
	p.finder.typing = true
	p.changed()
}

// Paste implements shell.Paster.
func (p *Pane) Paste(text string) {
	if p.finder.typing {
		p.finder.field.Paste(termtext.OneLine(text, maxQueryBytes))
		p.search()
	}
}

// Cursor implements shell.Cursored.
func (p *Pane) Cursor() (x, y int, ok bool) {
	return len(findLabel) + p.finder.field.CursorX(), len(p.lines) - 1, p.finder.typing
}

func (p *Pane) findKey(key tea.KeyPressMsg) bool {
	f := &p.finder
	global, query := p.s.Keys.Action(keys.Global, key), f.field.Text()
	switch name := key.Keystroke(); {
	case f.active() && global == keys.Stop:
		f.close()
	case !f.typing:
		return false
	case name == "enter":
		f.typing = false
	case name == "up", global == keys.Find:
		p.stepMatch(1)
	case name == "down":
		p.stepMatch(-1)
	case !f.field.Key(key):
		return false
	case f.field.Text() != query:
		p.search()
	}
	return true
}

// search runs in the background, since a long chat has megabytes of text.
func (p *Pane) search() {
	f := &p.finder
	if f.cancel != nil {
		f.cancel()
	}
	p.changed()
	f.pattern, f.matches, f.cancel = nil, nil, nil
	pattern, err := regexp.Compile("(?i)" + regexp.QuoteMeta(f.field.Text()))
	if f.field.Text() == "" || err != nil {
		return
	}
	entries := make([]*session.Entry, len(p.items))
	for i := range p.items {
		entries[i] = p.items[i].snapshot()
	}
	ctx, cancel := context.WithCancel(p.s.Context())
	f.pattern, f.cancel = pattern, cancel
	withReasoning, load := !p.options.HideReasoning, p.s.Loader()
	p.s.Go(func(context.Context) func() {
		matches := findAll(ctx, pattern, entries, load, withReasoning)
		return func() {
			if ctx.Err() == nil {
				cancel()
				f.matches, f.current, f.cancel = matches, 0, nil
				p.stepMatch(0)
			}
		}
	})
}

// snapshot returns the entry with the text that has streamed into it.
func (it *item) snapshot() *session.Entry {
	if !it.entry.Status.Active() || isCall(it.entry) {
		return it.entry
	}
	e := *it.entry
	e.Message.Content, e.Message.Reasoning = it.text(body).Source(), it.text(lead).Source()
	return &e
}

type loader = func(context.Context, session.Entry) (session.Entry, error)

func findAll(ctx context.Context, pattern *regexp.Regexp, entries []*session.Entry, load loader, withReasoning bool) (matches []match) {
	for i := len(entries) - 1; i >= 0 && len(matches) < maxMatches && ctx.Err() == nil; i-- {
		e, _ := load(ctx, *entries[i]) // What cannot be read is searched as far as it is held.
		in := func(of part, text string) {
			for _, found := range slices.Backward(pattern.FindAllStringIndex(text, maxMatches)) {
				matches = append(matches, match{i, of, found[0]})
			}
		}
		if !isCall(&e) {
			in(foot, e.Error)
			text, _ := source(&e, body)
			if in(body, text); withReasoning {
				text, _ = source(&e, lead)
				in(lead, text)
			}
			continue
		}
		text := resultText(&e)
		if text == "" {
			in(foot, e.Error)
		}
		in(body, callText(&e, body, text, false).Source())
		in(lead, callText(&e, lead, e.Tool.Arguments, false).Source())
		in(head, e.Tool.Name)
	}
	return matches[:min(len(matches), maxMatches)]
}

// stepMatch goes to an earlier (1) or a later (-1) match, and unfolds what hides it.
func (p *Pane) stepMatch(step int) {
	f := &p.finder
	p.changed()
	if len(f.matches) == 0 {
		return
	}
	f.current = (f.current + step + len(f.matches)) % len(f.matches)
	m := f.matches[f.current]
	it := &p.items[m.item]
	if m.part == lead || m.part != head && it.entry.Kind != session.KindReply {
		it.fold = unfolded
	}
	it.uncut, it.raw = it.uncut || m.part == lead || m.part == body, false
	p.whole(m.item, func() {
		if f.current < len(f.matches) && f.matches[f.current] == m {
			p.showMatch(m)
		}
	})
}

func (p *Pane) showMatch(m match) {
	f := &p.finder
	f.at, f.nth = p.locate(m)
	if p.layOut(); !p.inView(f.at) {
		p.scrollTo(f.at)
		if !p.following {
			p.scroll(-p.height / 2)
		}
	}
	p.choose(m.item)
}

// locate finds a match's row, by counting the matches before it in its block.
func (p *Pane) locate(m match) (at place, nth int) {
	at = place{item: m.item, part: m.part}
	if m.part == lead || m.part == body {
		d := p.items[m.item].text(m.part)
		if d.Len() == 0 || m.offset > len(d.Source()) { // a retry has voided the text
			return at, 0
		}
		var start int
		at.block, start = d.Locate(m.offset)
		nth = len(p.finder.pattern.FindAllStringIndex(d.Source()[min(start, m.offset):m.offset], -1))
	}
	rows, _ := p.block(at)
	for i, r := range rows {
		n := len(p.finder.pattern.FindAllStringIndex(look.Strip(r.Text), -1))
		if nth < n {
			at.row = i
			return at, nth
		}
		nth -= n
	}
	return at, 0
}

func (f *finder) highlight(l *look.Look, r row) string {
	if f.pattern == nil {
		return r.Text
	}
	line, plain := r.Text, look.Strip(r.Text)
	for i, found := range f.pattern.FindAllStringIndex(plain, -1) {
		style := l.Match
		if len(f.matches) > 0 && r.place == f.at && i == f.nth {
			style = l.CurrentMatch
		}
		line = style.Span(line, look.Width(plain[:found[0]]), look.Width(plain[:found[1]]))
	}
	return line
}

func (p *Pane) findBar() string {
	l, f := p.s.Look, &p.finder
	var count string
	switch n := len(f.matches); {
	case n > 0:
		count = l.Dim.Paint(fmt.Sprintf("%d of %d", n-f.current, n))
	case f.pattern != nil && f.cancel == nil:
		count = l.Warning.Paint("no match")
	}
	return l.Accent.Paint(findLabel) + f.field.Line(l, max(p.width-len(findLabel)-look.Width(count)-1, 0)) + " " + count
}
