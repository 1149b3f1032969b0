package trace

import (
	"context"
	"slices"

	"github.com/triptych/triptych/session"
	"github.com/triptych/triptych/ui/internal/widget/toolview"
)

// settle makes a row light once it has ended, so that the pane's memory does not follow
// the size of the chat's texts. What opens or acts on a row reads the whole entry again.
func (p *Pane) settle(r *row) {
	if r.Status.Active() {
		return
	}
	if isCall(r.Entry) && r.WholeSize == nil {
		r.summary, r.summarizing = new(toolview.Summarize(&r.Entry)), true
	}
	if p.filter.holdsWords(r) && len(p.filter.words) > 0 {
		p.filter.found[r.ID] = true
	}
	r.Entry = complete(p.s.Lighten(r.Entry))
}

// summarize returns a call's summary, and has that of a light row made anew from the whole entry.
func (p *Pane) summarize(r *row) *toolview.Summary {
	if r.summary == nil {
		r.summary = new(toolview.Summarize(&r.Entry))
	}
	if r.WholeSize != nil && !r.summarizing {
		r.summarizing = true
		p.s.Post(func() { // A frame is being drawn, and can start no work itself.
			p.s.Load(r.Entry, func(e session.Entry) {
				r.summary, r.turn.laidOut, p.frame.valid = new(toolview.Summarize(new(complete(e)))), false, false
			})
		})
	}
	return r.summary
}

// searchLight adds the light rows whose whole entries hold the filter's words.
func (p *Pane) searchLight() {
	if p.stopSearch != nil {
		p.stopSearch()
	}
	var light []session.Entry
	for _, r := range slices.Backward(p.rows) {
		if len(p.filter.words) > 0 && r.WholeSize != nil && !p.filter.holdsWords(r) {
			light = append(light, r.Entry)
		}
	}
	if len(light) == 0 {
		return
	}
	ctx, stop := context.WithCancel(p.s.Context())
	load, words := p.s.Loader(), filter{words: p.filter.words}
	p.stopSearch = stop
	p.s.Go(func(context.Context) func() {
		var found []string
		for i := 0; i < len(light) && ctx.Err() == nil; i++ {
			if e, err := load(ctx, light[i]); err == nil && words.holdsWords(&row{Entry: e}) {
				found = append(found, e.ID)
			}
		}
		return func() {
			defer stop()
			if ctx.Err() == nil {
				for _, id := range found {
					p.filter.found[id] = true
				}
				p.relist(p.kept())
			}
		}
	})
}

// A wholeRow is a row with its whole entry, and those that its story draws on.
type wholeRow struct {
	row
	cause        session.Entry  // the model call that asked for it
	compared     *session.Entry // the call that it is a rerun or a what-if of
	comparedWord string
}

// withRelated returns a row and the entries that its story draws on, as far as they are held.
func (p *Pane) withRelated(r *row) *wholeRow {
	w := &wholeRow{row: *r}
	if isCall(r.Entry) {
		w.cause, _ = p.cause(r)
		if earlier, word := p.compared(r); earlier != nil {
			w.compared, w.comparedWord = new(*earlier), word
		}
	}
	return w
}

// load runs use once a row and all that its story needs have been read.
func (p *Pane) load(r *row, use func(*wholeRow)) {
	w := p.withRelated(r)
	entries := []*session.Entry{&w.Entry, &w.cause}
	if w.compared != nil {
		entries = append(entries, w.compared)
	}
	var next func()
	next = func() {
		if len(entries) == 0 {
			use(w)
			return
		}
		p.s.Load(*entries[0], func(e session.Entry) {
			*entries[0], entries = complete(e), entries[1:]
			next()
		})
	}
	next()
}
