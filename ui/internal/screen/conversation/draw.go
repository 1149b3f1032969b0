package conversation

import (
	"strings"

	"charm.land/lipgloss/v2"

	"github.com/triptych/triptych/ui/internal/widget/keys"
	"github.com/triptych/triptych/ui/internal/widget/look"
)

// Lines implements shell.View.
func (p *Pane) Lines(width, height int) []string {
	l := p.s.Look
	height = max(height, 0)
	if p.drawnFor == l.Version && width == p.width && height == len(p.lines) && !p.Animating() {
		return p.lines
	}
	if p.tallest = max(p.tallest, height); width != p.width {
		p.tallest = height
	}
	p.width, p.height, p.drawnFor = width, height, l.Version
	if p.finder.active() && height > 1 {
		p.height--
	}
	p.layOut()
	p.fetch()
	p.lines = make([]string, height)
	for y := range p.lines {
		var line string
		switch {
		case y == height-1 && p.finder.active():
			line = p.findBar()
		case y < len(p.shown):
			line = p.decorate(y)
		case y == p.height-1 && !p.following && !p.sweep.held:
			line = p.moreBelow()
		}
		p.lines[y] = look.Fit(line, width)
	}
	return p.lines
}

// decorate adds what the user has selected or is looking for to a row in view.
func (p *Pane) decorate(y int) string {
	l, r := p.s.Look, p.shown[y]
	line := p.finder.highlight(l, r)
	if from, to, swept := p.sweep.columns(r); swept {
		return l.Selected.Span(line, from, to)
	}
	if !p.marked || r.item != p.selected || r.item == greeting || r.part == gap || p.sweep.moved {
		return line
	}
	if isCall(p.items[r.item].entry) && r.part == head { // its glyph says how it stands
		return l.Selected.Over(look.Cut(line, 0, 1) + l.Glyph.Pointer + look.Fit(look.Cut(line, gutter, p.width), p.width-gutter))
	}
	return l.Accent.Paint(l.Glyph.Thumb) + look.Cut(line, 1, p.width)
}

func (p *Pane) moreBelow() string {
	l, key := p.s.Look, keys.ScrollDown
	if p.focused {
		key = keys.Bottom
	}
	sign := " " + l.Accent.Paint(l.Glyph.Down+" more below") + l.Dim.Paint(strings.TrimSuffix(l.Glyph.Sep+p.s.Keys.Label(key), l.Glyph.Sep)) + " "
	return lipgloss.PlaceHorizontal(p.width, lipgloss.Center, sign)
}
