package markdown

import (
	"strings"

	"charm.land/lipgloss/v2"
	"github.com/alecthomas/chroma/v2"

	"github.com/triptych/triptych/ui/internal/app/termtext"
	"github.com/triptych/triptych/ui/internal/widget/look"
)

// A Row is one line of the screen.
type Row struct {
	Text   string // painted, and no wider than was asked if that is at least two cells
	Margin int    // cells of decoration at its start, which a copy leaves out
	// Wrapped says that the row goes on with the line of the row above, after Separator.
	Wrapped   bool
	Separator string
}

// A Renderer draws the blocks of any number of documents, on one goroutine.
type Renderer struct {
	look      *look.Look
	lexers    map[string]chroma.Lexer
	languages map[string]string // by a file's name

	prose        *prose
	proseVersion int

	dim          bool       // this is the renderer of reasoning, whose look has no colours
	tone         look.Style // and this is what it paints every row with
	forReasoning *Renderer
}

// NewRenderer returns a renderer that follows l as it changes.
func NewRenderer(l *look.Look) *Renderer {
	return &Renderer{look: l, lexers: map[string]chroma.Lexer{}, languages: map[string]string{}}
}

// drawn is a block's last drawing, and what that was made from.
type drawn struct {
	kind    kind
	text    string
	version int
	// styled is the costly half, which outlives a change of width: a paragraph,
	// the whole lines of code, or a row's cells.
	styled []string
	widths []int // of the cells

	rows    []Row
	width   int
	tail    string        // code that is still arriving, and is drawn plain
	columns []look.Column // of the table when rows were made
	fits    bool
	layout  *layout
}

// Rows draws one of the d.Len() blocks. The caller must not change the result.
func (r *Renderer) Rows(d *Document, index, width int) []Row {
	if d.format == Reasoning {
		r = r.dimmed()
	}
	b := &d.blocks[index]
	c := r.style(b)
	if b.kind == tableHead || b.kind == tableRow {
		return r.tableRows(d, index, width)
	}
	if _, tail := b.settled(); c.rows == nil || c.width != width || c.tail != tail {
		c.width, c.tail = width, tail
		c.rows = r.contain(b, width, func(room int) []Row { return r.content(b, room) })
	}
	return c.rows
}

// Draw draws a whole text at once. It is for one that is short, since nothing is kept.
func (r *Renderer) Draw(format Format, text string, width int) (lines []string) {
	d := Parse(format, text)
	for index := range d.Trimmed() {
		for _, row := range r.Rows(d, index, width) {
			lines = append(lines, row.Text)
		}
	}
	return lines
}

func (r *Renderer) dimmed() *Renderer {
	if l := r.look; r.forReasoning == nil || r.forReasoning.look.Version != l.Version {
		italic := look.NewStyle(lipgloss.NewStyle().Italic(true))
		r.forReasoning = &Renderer{dim: true, tone: l.Reasoning, look: &look.Look{Version: l.Version, Glyph: l.Glyph, Bold: italic, Title: italic}}
	}
	return r.forReasoning
}

// settled parts a block's text from a line of code that is still arriving, with its line break.
func (b *block) settled() (text, tail string) {
	if !b.unfinished {
		return b.text, ""
	}
	i := max(strings.LastIndexByte(b.text, '\n'), 0)
	return b.text[:i], b.text[i:]
}

func (r *Renderer) style(b *block) *drawn {
	text, _ := b.settled()
	if c := b.drawn; c != nil && c.version == r.look.Version && c.kind == b.kind && c.text == text {
		return c
	}
	c := &drawn{kind: b.kind, text: text, version: r.look.Version}
	switch b.kind {
	case paragraph, heading:
		c.styled = []string{r.inline(text)}
	case code:
		c.styled = r.highlight(b.language, text)
	case tableHead, tableRow:
		row, _, _ := strings.Cut(text, "\n")
		for _, cell := range splitCells(row) {
			cell = r.inline(cell)
			c.styled, c.widths = append(c.styled, cell), append(c.widths, look.Widest(cell))
		}
	}
	b.drawn = c
	return c
}

func (r *Renderer) inline(markdown string) string {
	if r.prose == nil || r.proseVersion != r.look.Version {
		r.prose, r.proseVersion = newProse(r.look, r.dim), r.look.Version
	}
	return r.prose.render(markdown)
}

func (r *Renderer) content(b *block, width int) []Row {
	l := r.look
	switch b.kind {
	case plainLine:
		return wrap(b.text, width, b.joined)
	case jsonLine:
		return wrap(l.JSON(look.ExpandTabs(b.text)), width, b.joined)
	case heading:
		style := l.Bold
		if b.level <= 2 {
			style = l.Title
		}
		text := b.drawn.styled[0]
		if l.AccentColor == nil && !r.dim { // bold alone would not tell it from prose
			text = strings.Repeat("#", int(b.level)) + " " + text
		}
		return wrap(style.Over(text), width, false)
	case rule:
		return []Row{{Text: l.Rule(width)}}
	case codeStart:
		label := l.Border.Paint(l.Glyph.Box.TopLeft+l.Glyph.H) + " " + l.Dim.Paint(termtext.OneLine(b.language, maxBlock))
		return []Row{{Text: l.Truncate(label, width), Margin: max(width, 0)}}
	case code:
		return r.codeRows(b, width)
	default:
		return wrap(r.checkbox(b, b.drawn.styled[0]), width, b.joined)
	}
}

func (r *Renderer) checkbox(b *block, styled string) string {
	if n := len(b.within); n > 0 && !b.within[n-1].shown && (strings.HasPrefix(styled, "[x] ") || strings.HasPrefix(styled, "[X] ")) {
		return "[" + r.look.Success.Paint(r.look.Glyph.Done) + styled[2:]
	}
	return styled
}

func (r *Renderer) codeRows(b *block, width int) []Row {
	lines := b.drawn.styled
	if tail := b.drawn.tail; tail != "" {
		if tail[0] != '\n' {
			lines = nil
		}
		lines = append(lines[:len(lines):len(lines)], look.ExpandTabs(strings.TrimPrefix(tail, "\n")))
	}
	bar, margin := r.look.Border.Paint(r.look.Glyph.V)+" ", 2
	if width < 2*margin {
		bar, margin = "", 0
	}
	var rows []Row
	for i, line := range lines {
		rows = append(rows, chop(line, width-margin, i == 0 && b.joined)...)
	}
	for i := range rows {
		rows[i].Text, rows[i].Margin = bar+rows[i].Text, margin
	}
	return rows
}

// contain puts a block's content behind the bars and bullets of its containers, below its gap.
func (r *Renderer) contain(b *block, width int, content func(room int) []Row) []Row {
	first, later, gap := r.prefixes(b.within)
	indent := look.Width(later)
	if indent > 0 && indent > width-4 {
		first, later, gap, indent = "", "", "", 0
	}
	rows := content(width - indent)
	for i := 0; i < len(rows) && indent > 0; i++ {
		if i == 0 && first != later {
			rows[i].Text = first + rows[i].Text
		} else {
			rows[i].Text, rows[i].Margin = later+rows[i].Text, rows[i].Margin+indent
		}
	}
	if b.gap {
		rows = append([]Row{{Text: gap, Margin: indent}}, rows...)
	}
	for i := 0; i < len(rows) && r.dim; i++ {
		rows[i].Text = r.tone.Over(rows[i].Text)
	}
	return rows
}

// prefixes returns what starts a block's first row, its later rows and the gap above it.
func (r *Renderer) prefixes(within []container) (first, later, gap string) {
	l := r.look
	for _, c := range within {
		mark := l.Dim.Paint(l.Glyph.Bar) + " "
		blank := mark
		if !c.quote {
			if mark = c.marker; len(mark) == 1 {
				mark = l.Glyph.Bullet
			}
			blank = look.Spaces(look.Width(mark) + 1)
			mark = l.Accent.Paint(mark) + " "
		}
		later += blank
		if c.shown {
			mark, gap = blank, later
		}
		first += mark
	}
	return first, later, gap
}

func wrap(styled string, width int, joined bool) []Row {
	lines := look.Wrap(styled, width)
	rows := make([]Row, len(lines))
	rows[0] = Row{Text: lines[0], Wrapped: joined}
	if len(lines) == 1 {
		return rows
	}
	// What lies between two rows in the unwrapped text is their separator.
	var rest string
	for line := range strings.Lines(styled) {
		rest += look.Strip(look.ExpandTabs(line))
	}
	for i := 1; i < len(lines); i++ {
		rest = strings.TrimPrefix(rest, look.Strip(lines[i-1]))
		after := strings.TrimLeft(rest, " ")
		rows[i] = Row{Text: lines[i], Wrapped: !strings.HasPrefix(after, "\n"), Separator: rest[:len(rest)-len(after)]}
		rest = strings.TrimPrefix(after, "\n")
	}
	return rows
}

func chop(styled string, width int, joined bool) []Row {
	lines := look.Chop(styled, width)
	rows := make([]Row, len(lines))
	for i, line := range lines {
		rows[i] = Row{Text: line, Wrapped: i > 0 || joined}
	}
	return rows
}
