package servers

import (
	"github.com/triptych/triptych/ui/internal/app/termtext"
	"github.com/triptych/triptych/ui/internal/widget/dialog"
	"github.com/triptych/triptych/ui/internal/widget/look"
)

const (
	factColumn   = 14
	maxPageBytes = 64 << 10 // of one paragraph; the JSON tabs have it whole
)

// A page lays out headings, paragraphs and facts for a viewer's tab. It cleans what it is given.
type page struct {
	l     *look.Look
	width int
	lines []string
}

// hanging adds text after a painted lead, and its further lines indented as far.
func (p *page) hanging(lead string, style look.Style, text string) {
	indent := look.Width(lead)
	for _, line := range dialog.Paragraph(style, text[:min(len(text), maxPageBytes)], max(p.width-indent, 1)) {
		p.lines = append(p.lines, lead+line)
		lead = look.Spaces(indent)
	}
}

func (p *page) text(style look.Style, text string) { p.hanging("", style, text) }

func (p *page) marked(style look.Style, glyph, text string) {
	p.hanging(style.Paint(glyph)+" ", style, text)
}

// fact adds a named value, unless it is empty.
func (p *page) fact(name, value string) {
	p.hanging(p.l.Dim.Paint(look.Fit(name, factColumn)), p.l.Text, value)
}

func (p *page) entry(name, facts, description string) {
	p.hanging(p.l.Accent.Paint(termtext.OneLine(name, max(p.width/2, 1)))+"  ", p.l.Dim, facts)
	p.hanging("  ", p.l.Text, description)
}

func (p *page) gap() {
	if len(p.lines) > 0 && p.lines[len(p.lines)-1] != "" {
		p.lines = append(p.lines, "")
	}
}

func (p *page) heading(text string) {
	p.gap()
	p.text(p.l.Title, text)
}
