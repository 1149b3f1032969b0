package conversation

import (
	"slices"
	"time"

	"github.com/triptych/triptych/session"
)

// Text that scrolls faster than anyone reads is jump-scrolled, as terminals do:
// the view moves a part of a page at a time and the stream fills the gap. It
// holds still for longer, and most frames change three rows instead of all.
const (
	quickRow       = 80 * time.Millisecond
	quickBeforeHop = 4 // scrolls in a row
	hopsPerPage    = 3
)

// A follower is how the view has been keeping up with a stream.
type follower struct {
	scrolled time.Time
	quick    int
	slack    int // the blank rows that the last scroll left
}

func (p *Pane) streaming() bool {
	for i := range p.active {
		if e := p.items[i].entry; !isCall(e) && e.Status == session.StatusRunning {
			return true
		}
	}
	return false
}

// follow finds the rows that show the chat's end.
func (p *Pane) follow() {
	f, streaming := &p.follower, p.streaming()
	if streaming && f.slack > 0 {
		p.shown = take(p.shown[:0], p.down(p.top), p.height+1)
		// A row's kind may change as it arrives, and take back a row or two.
		if blank := p.height - len(p.shown); blank >= 0 && blank <= f.slack+2 && len(p.shown) > 0 {
			return
		}
	}
	p.shown = take(p.shown[:0], p.up(p.end()), p.height)
	switch {
	case len(p.shown) == 0:
		return
	case !streaming, len(p.shown) < p.height:
		*f = follower{}
	case p.shown[len(p.shown)-1].compare(p.top) > 0:
		f.scroll(p.height)
		p.shown = p.shown[:p.height-f.slack]
	default:
		f.slack = 0
	}
	slices.Reverse(p.shown)
	p.top = p.shown[0].place
}

func (f *follower) scroll(height int) {
	now := time.Now()
	if f.quick++; now.Sub(f.scrolled) > time.Duration(1+f.slack)*quickRow {
		f.quick = 0
	}
	if f.scrolled, f.slack = now, 0; f.quick >= quickBeforeHop {
		f.slack = height / hopsPerPage
	}
}
