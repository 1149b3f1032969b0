package look

import (
	"strings"

	"charm.land/lipgloss/v2"
	"github.com/charmbracelet/x/ansi"

	"github.com/triptych/triptych/ui/internal/app/termtext"
)

// A Style is a lipgloss style with the escape sequence that it renders, which is
// kept so that painting a line only joins strings. The zero Style is plain text.
type Style struct {
	spec *lipgloss.Style
	open string
}

const esc = 0x1b

// Reset ends every style.
const Reset = ansi.ResetStyle

// NewStyle has lipgloss render spec once. Only its colours and attributes count.
func NewStyle(spec lipgloss.Style) Style {
	const sample = "x"
	open, _, _ := strings.Cut(spec.Render(sample), sample)
	return Style{&spec, open}
}

// Lipgloss returns the style for bubbles, and for lipgloss's borders and tables.
func (s Style) Lipgloss() lipgloss.Style {
	if s.spec == nil {
		return lipgloss.NewStyle()
	}
	return *s.spec
}

// Paint styles one line of plain text.
func (s Style) Paint(plain string) string {
	if s.open == "" || plain == "" {
		return plain
	}
	return s.open + plain + Reset
}

// Over styles a line that has styles of its own, such as a selected row.
func (s Style) Over(styled string) string {
	if s.spec != nil && s.spec.GetReverse() {
		// Each colour would become a patch of background.
		return s.Paint(Strip(styled))
	}
	return s.Paint(strings.ReplaceAll(styled, Reset, Reset+s.open))
}

// Span repaints the cells of a line from one column up to another.
func (s Style) Span(styled string, from, to int) string {
	return Cut(styled, 0, from) + s.Paint(Strip(Cut(styled, from, to))) + Cut(styled, to, len(styled))
}

// Strip returns a styled line's text.
func Strip(styled string) string {
	i := strings.IndexByte(styled, esc)
	if i < 0 {
		return styled
	}
	var b strings.Builder
	b.Grow(len(styled))
	for ; i >= 0; i = strings.IndexByte(styled, esc) {
		b.WriteString(styled[:i])
		styled = styled[i+termtext.SequenceLen(styled[i:]):]
	}
	b.WriteString(styled)
	return b.String()
}

// A pen is the styles and the link in force at some point of a line.
type pen struct{ style, link string }

const (
	linkPrefix = "\x1b]8;"
	linkEnd    = linkPrefix + ";\a"
)

func (p *pen) take(sequence string) {
	switch {
	case sequence == Reset || sequence == "\x1b[0m":
		p.style = ""
	case sequence == linkEnd || sequence == linkPrefix+";\x1b\\":
		p.link = ""
	case strings.HasPrefix(sequence, linkPrefix):
		p.link = sequence
	case strings.HasSuffix(sequence, "m"):
		p.style += sequence
	}
}

// pass takes in every sequence of styled.
func (p *pen) pass(styled string) {
	for i := strings.IndexByte(styled, esc); i >= 0; i = strings.IndexByte(styled, esc) {
		end := i + termtext.SequenceLen(styled[i:])
		p.take(styled[i:end])
		styled = styled[end:]
	}
}

// draw returns part of a line as a line of its own, which starts with the pen
// as it is and leaves nothing in force. The pen moves to the part's end.
func (p *pen) draw(part string) string {
	before := *p
	p.pass(part)
	var end string
	if p.style != "" {
		end = Reset
	}
	if p.link != "" {
		end += linkEnd
	}
	return before.link + before.style + part + end
}
