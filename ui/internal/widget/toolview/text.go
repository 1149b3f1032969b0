package toolview

import (
	"fmt"
	"sort"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/triptych/triptych/provider/base/runes"
	"github.com/triptych/triptych/ui/internal/app/termtext"
	"github.com/triptych/triptych/ui/internal/widget/look"
	"github.com/triptych/triptych/ui/internal/widget/markdown"
)

// A block holds at most this much, which bounds the work of a frame.
const (
	blockBytes = 2 << 10
	blockLines = 40
)

// A kind is how a block is drawn.
type kind int8

const (
	plainLines kind = iota
	codeLines       // highlighted by the block's path
	jsonLines
	errorLines
	fieldLine // a label and a value
	noteLine  // our own words, or a diff's headings
	addedLine
	removedLine
	contextLine
	tableRows
)

type block struct {
	kind   kind
	text   string // clean
	label  string
	path   string
	other  string     // in a diff, the line that this one replaces or is replaced by
	cells  [][]string // of a table, the heading first
	indent int
	joined bool // it goes on with the last line of the block before
	start  int  // in the source

	rows           []markdown.Row
	width, version int
}

// A Text is arguments or a result in blocks, each of which is drawn only when it shows.
type Text struct {
	blocks []block
	source strings.Builder
	prose  *markdown.Document // stands in for the blocks if the text is Markdown
	// exact spells out what a terminal would hide, since the user is to judge this text.
	exact bool
}

// Source is the text as it shows, unpainted and unwrapped.
func (t *Text) Source() string {
	if t.prose != nil {
		return t.prose.Source()
	}
	return t.source.String()
}

// Len returns the number of blocks.
func (t *Text) Len() int {
	if t.prose != nil {
		return t.prose.Len()
	}
	return len(t.blocks)
}

// Locate returns the block that holds a byte of the source, and where that block starts.
func (t *Text) Locate(offset int) (index, start int) {
	if t.prose != nil {
		return t.prose.Locate(offset)
	}
	if index = sort.Search(len(t.blocks), func(i int) bool { return t.blocks[i].start > offset }) - 1; index < 0 {
		return 0, 0
	}
	return index, t.blocks[index].start
}

// add appends text in as many blocks like b as it needs.
func (t *Text) add(b block, text string) {
	if t.exact {
		text, b.label = spellOut(text), strings.ReplaceAll(spellOut(b.label), "\n", `\n`)
	} else {
		text, b.label = termtext.Clean(strings.TrimSuffix(text, "\r")), termtext.OneLine(b.label, lineBytes)
	}
	for {
		end, next := blockEnd(text)
		b.text, b.start = expandTabs(text[:end]), t.source.Len()
		if b.label != "" {
			t.source.WriteString(b.label + ": ")
		}
		t.source.WriteString(text[:next])
		t.blocks = append(t.blocks, b)
		if end == len(text) {
			t.source.WriteByte('\n')
			return
		}
		text, b.label, b.joined = text[next:], "", end == next
	}
}

// blockEnd finds where the first block of a text ends, and where the second starts.
func blockEnd(text string) (end, next int) {
	for lines := 0; lines < blockLines; lines++ {
		i := strings.IndexByte(text[next:min(len(text), blockBytes)], '\n')
		if i < 0 && len(text) <= blockBytes {
			return len(text), len(text)
		} else if i < 0 {
			break
		}
		end, next = next+i, next+i+1
	}
	if next > 0 {
		return end, next
	}
	end = runes.Start(text, blockBytes)
	return end, end
}

func expandTabs(text string) string {
	if !strings.Contains(text, "\t") {
		return text
	}
	lines := strings.Split(text, "\n")
	for i, line := range lines {
		lines[i] = look.ExpandTabs(line)
	}
	return strings.Join(lines, "\n")
}

// spellOut writes control characters and invisible ones as escapes.
func spellOut(text string) string {
	hidden := func(r rune) bool {
		const joiner = '\u200d' // It is part of many emoji.
		return r != '\n' && r != '\t' && r != joiner && (unicode.IsControl(r) || r > unicode.MaxASCII && unicode.In(r, unicode.Cf, unicode.Zl, unicode.Zp))
	}
	if text = strings.ToValidUTF8(text, string(utf8.RuneError)); !strings.ContainsFunc(text, hidden) {
		return text
	}
	var spelled strings.Builder
	for _, r := range text {
		if hidden(r) {
			spelled.WriteString(strings.Trim(fmt.Sprintf("%+q", r), "'"))
		} else {
			spelled.WriteRune(r)
		}
	}
	return spelled.String()
}

// A Renderer draws the blocks of any number of texts, on the screen's goroutine.
type Renderer struct {
	*markdown.Renderer
	look *look.Look
}

// NewRenderer returns a renderer that follows l as it changes.
func NewRenderer(l *look.Look) *Renderer { return &Renderer{markdown.NewRenderer(l), l} }

// Block draws one of the t.Len() blocks. The caller must not change the result.
func (r *Renderer) Block(t *Text, index, width int) []markdown.Row {
	if t.prose != nil {
		return r.Rows(t.prose, index, width)
	}
	b := &t.blocks[index]
	if b.rows == nil || b.width != width || b.version != r.look.Version {
		b.rows, b.width, b.version = r.draw(b, width), width, r.look.Version
	}
	return b.rows
}

// Lines draws the start of a text, up to limit lines, and reports whether there is more.
func (r *Renderer) Lines(t *Text, width, limit int) (lines []string, more bool) {
	for i := range t.Len() {
		for _, row := range r.Block(t, i, width) {
			if len(lines) == limit {
				return lines, true
			}
			lines = append(lines, row.Text)
		}
	}
	return lines, false
}

func (r *Renderer) draw(b *block, width int) (rows []markdown.Row) {
	first, lines := r.paint(b, width)
	if indent := look.Spaces(b.indent); b.indent < width/2 {
		first = indent + first
	}
	margin := look.Width(first)
	for i, line := range lines {
		rest := look.Strip(line)
		for j, part := range wrap(line, b.kind, width-margin) {
			row := markdown.Row{Text: first + part, Margin: margin, Wrapped: j > 0 || i == 0 && b.joined}
			before, after, _ := strings.Cut(rest, look.Strip(part))
			if row.Separator, rest = before, after; j > 0 {
				row.Text = look.Spaces(margin) + part
			}
			rows = append(rows, row)
		}
	}
	return rows
}

// wrap breaks between words, except where that would hide a run of spaces that may matter.
func wrap(line string, of kind, width int) []string {
	if of == fieldLine && strings.Contains(line, "   ") {
		return look.Chop(line, width)
	}
	return look.Wrap(line, width)
}

// paint returns a block's lines, and the sign that goes before each.
func (r *Renderer) paint(b *block, width int) (sign string, lines []string) {
	l := r.look
	paint := l.Text.Paint
	switch b.kind {
	case tableRows:
		return "", l.Table(b.cells[0], b.cells[1:], width)
	case codeLines:
		return "", r.Highlight(b.path, b.text)
	case addedLine:
		return l.Added.Paint("+") + " ", []string{paintChange(l, b)}
	case removedLine:
		return l.Removed.Paint("-") + " ", []string{paintChange(l, b)}
	case contextLine:
		sign, paint = "  ", l.Dim.Paint
	case noteLine:
		paint = l.Dim.Paint
	case errorLines:
		paint = l.Warning.Paint
	case jsonLines:
		paint = l.JSON
	default:
	}
	lines = strings.Split(b.text, "\n")
	for i, line := range lines {
		lines[i] = paint(line)
	}
	if b.label != "" {
		lines[0] = strings.TrimSuffix(l.Accent.Paint(b.label+":")+" "+lines[0], " ")
	}
	return sign, lines
}
