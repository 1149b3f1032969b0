package trace

import (
	"strings"
	"time"

	"github.com/triptych/triptych/provider/base/jsontext"
	"github.com/triptych/triptych/provider/base/runes"
	"github.com/triptych/triptych/ui/internal/app/termtext"
	"github.com/triptych/triptych/ui/internal/widget/dialog"
	"github.com/triptych/triptych/ui/internal/widget/look"
	"github.com/triptych/triptych/ui/internal/widget/markdown"
	"github.com/triptych/triptych/ui/internal/widget/toolview"
)

// How much of each text a sheet shows. The rest is in that text's own tab.
const (
	sectionBytes = 6 << 10
	sectionLines = 40
	labelCells   = 12
	// laidOutBytes is the most of arguments or a result that is parsed while the screen waits.
	laidOutBytes = 256 << 10
)

// A sheet is the first tab of a story: facts, then the start of each text.
type sheet struct {
	facts    [][2]string
	sections []section
}

type section struct {
	title, text string
	style       textStyle
	laidOut     *toolview.Text // drawn in place of text
	more        string         // where the rest is, if the text was cut
}

type textStyle int

const (
	plainText textStyle = iota
	reasoningText
	errorsText
	logText // one line a line, cut rather than wrapped
)

func (s *sheet) fact(label string, values ...string) {
	if values = present(values...); len(values) > 0 {
		s.facts = append(s.facts, [2]string{label, termtext.OneLine(strings.Join(values, ", "), 2000)})
	}
}

// section adds the start of a text, unless it is empty. tab names where all of it is.
func (s *sheet) section(title, text string, style textStyle, tab string) {
	start := head(text, sectionBytes)
	cut := len(start) < len(text)
	lines := strings.SplitN(strings.Trim(termtext.Clean(start), "\n"), "\n", sectionLines+1)
	if len(lines) > sectionLines {
		lines, cut = lines[:sectionLines], true
	}
	next := section{title: title, text: strings.Join(lines, "\n"), style: style}
	if cut && tab != "" {
		next.more = "The rest is in the " + tab + " tab."
	}
	if strings.TrimSpace(next.text) != "" {
		s.sections = append(s.sections, next)
	}
}

// laidOut adds arguments or a result, shown as what they are.
func (s *sheet) laidOut(title string, text *toolview.Text, tab string) {
	if text.Len() > 0 {
		s.sections = append(s.sections, section{title: title, text: head(text.Source(), sectionBytes), laidOut: text, more: "The rest is in the " + tab + " tab."})
	}
}

func (s *sheet) tab(p *Pane) dialog.Tab {
	return dialog.Tab{Name: "Story", Text: s.String(), Draw: func(width int) []string { return s.draw(p, width) }}
}

// String is the sheet as it is copied and saved.
func (s *sheet) String() string {
	var text strings.Builder
	for _, fact := range s.facts {
		text.WriteString(fact[0] + ": " + fact[1] + "\n")
	}
	for _, section := range s.sections {
		if section.laidOut != nil && len(section.text) == len(section.laidOut.Source()) {
			section.more = ""
		}
		text.WriteString("\n" + strings.Join(present(section.title+":", section.text, section.more), "\n") + "\n")
	}
	return text.String()
}

func (s *sheet) draw(p *Pane, width int) []string {
	l := p.s.Look
	var lines []string
	for _, fact := range s.facts {
		label := fact[0]
		for _, line := range look.Wrap(fact[1], max(width-labelCells, 1)) {
			lines, label = append(lines, l.Dim.Paint(look.Fit(label, labelCells))+l.Text.Paint(line)), ""
		}
	}
	for _, section := range s.sections {
		lines = append(lines, "", l.Title.Paint(section.title))
		for _, line := range section.draw(p, max(width-2, 1)) {
			lines = append(lines, "  "+line)
		}
	}
	return lines
}

func (s section) draw(p *Pane, width int) (lines []string) {
	l := p.s.Look
	if s.laidOut != nil {
		const laidOutLines = 5 * sectionLines // No other tab shows a table or a diff.
		var more bool
		if lines, more = p.renderer.Lines(s.laidOut, width, laidOutLines); !more {
			return lines
		}
		return append(lines, l.Dim.Paint(l.Glyph.Ellipsis+" "+s.more))
	}
	if lines = s.drawText(p, width); s.more != "" {
		lines = append(lines, l.Dim.Paint(l.Glyph.Ellipsis+" "+s.more))
	}
	return lines
}

func (s section) drawText(p *Pane, width int) (lines []string) {
	if s.style == reasoningText {
		return p.renderer.Draw(markdown.Reasoning, s.text, width)
	}
	l := p.s.Look
	for line := range strings.SplitSeq(s.text, "\n") {
		switch line = look.ExpandTabs(line); s.style {
		case errorsText:
			lines = append(lines, look.Wrap(l.Error.Paint(line), width)...)
		case logText:
			lines = append(lines, l.Truncate(l.Text.Paint(line), width))
		default:
			lines = append(lines, look.Wrap(l.Text.Paint(line), width)...)
		}
	}
	return lines
}

// head returns at most limit bytes from the start of text, and no part of a character.
func head(text string, limit int) string { return runes.Head(text, limit) }

// indented lays JSON out on many lines, and returns anything else as it is.
func indented(text string) string {
	text, _ = jsontext.Indent(text)
	return text
}

func clock(moment time.Time) string {
	if moment.IsZero() {
		return ""
	}
	return moment.Local().Format("2006-01-02 15:04:05.000")
}
