package conversation

import (
	"strings"

	"github.com/triptych/triptych/ui/internal/widget/look"
	"github.com/triptych/triptych/ui/internal/widget/shell"
)

// A sweep is text selected with the mouse.
type sweep struct {
	from, to     cell
	held, moved  bool
	wasFollowing bool
}

type cell struct {
	place
	column int
}

func (s sweep) ordered() (first, last cell) {
	if order := s.from.compare(s.to.place); order > 0 || order == 0 && s.from.column > s.to.column {
		return s.to, s.from
	}
	return s.from, s.to
}

// columns returns the cells of a row that are selected, which its decoration never is.
func (s sweep) columns(r row) (from, to int, swept bool) {
	first, last := s.ordered()
	if !s.moved || r.compare(first.place) < 0 || r.compare(last.place) > 0 {
		return 0, 0, false
	}
	from, to = r.Margin, look.Width(r.Text)
	if r.place == first.place {
		from = max(from, first.column)
	}
	if r.place == last.place {
		to = min(to, last.column+1)
	}
	return from, max(from, to), true
}

// Mouse implements shell.Pointer. A click selects an entry, or on its heading
// folds it; a drag selects text, which is copied on release.
func (p *Pane) Mouse(m shell.Mouse) {
	p.changed()
	if m.Wheel() != 0 {
		p.scroll(m.Wheel())
		return
	}
	if m.Kind == shell.Drag && p.sweep.held && (m.Y < 0 || m.Y >= p.height) {
		p.scroll(min(max(m.Y, -1), 1))
	}
	if len(p.shown) == 0 {
		return
	}
	at := cell{p.shown[min(max(m.Y, 0), len(p.shown)-1)].place, m.X}
	if m.Y >= len(p.shown) {
		at.column = p.width
	}
	switch {
	case m.Kind == shell.Press && m.Y == len(p.shown) && !p.following:
		p.following = true
	case m.Kind == shell.Press:
		// Text that streams would slide from under the pointer.
		p.sweep, p.following = sweep{from: at, to: at, held: true, wasFollowing: p.following}, false
	case !p.sweep.held:
	case m.Kind == shell.Drag:
		p.sweep.to, p.sweep.moved = at, p.sweep.moved || at != p.sweep.from
	case p.sweep.moved:
		p.sweep.held = false
		p.s.Copy(p.sweptText())
	default:
		p.sweep, p.following = sweep{}, p.sweep.wasFollowing
		p.click(at.place, m.Y < len(p.shown))
	}
}

func (p *Pane) click(at place, onRow bool) {
	if !onRow || at.item == greeting || at.item >= len(p.items) || at.part == gap {
		return
	}
	if p.choose(at.item); at.part == head {
		p.toggleFold()
	}
}

// sweptText joins wrapped rows again, and leaves out gutters and borders.
func (p *Pane) sweptText() string {
	var lines []string
	first, _ := p.sweep.ordered()
	for r := range p.down(first.place) {
		from, to, swept := p.sweep.columns(r)
		if !swept {
			break
		}
		text := look.Strip(look.Cut(r.Text, from, to))
		switch {
		case r.Margin >= p.width: // a code block's label
		case r.Wrapped && len(lines) > 0:
			lines[len(lines)-1] += r.Separator + text
		default:
			lines = append(lines, text)
		}
	}
	for i, line := range lines {
		lines[i] = strings.TrimRight(line, " ")
	}
	return strings.Join(lines, "\n")
}
