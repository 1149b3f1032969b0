package look

import (
	"strings"

	"github.com/triptych/triptych/ui/internal/app/termtext"
)

// A Style is the escape sequences that turn it on. Styles add up with +, and
// the empty one is the terminal's plain text.
type Style string

const esc = 0x1b

// Reset ends every style.
const Reset = "\x1b[m"

const (
	bold      Style = "\x1b[1m"
	faint     Style = "\x1b[2m"
	underline Style = "\x1b[4m"
	reverse   Style = "\x1b[7m"
)

// Paint styles one line of plain text.
func (s Style) Paint(plain string) string {
	if s == "" || plain == "" {
		return plain
	}
	return string(s) + plain + Reset
}

// Over styles a line that has styles of its own, such as a selected row.
func (s Style) Over(styled string) string {
	if s == reverse {
		// Each colour would become a patch of background.
		return s.Paint(Strip(styled))
	}
	return s.Paint(strings.ReplaceAll(styled, Reset, Reset+string(s)))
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
