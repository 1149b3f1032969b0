package markdown

import (
	"slices"
	"strings"

	"github.com/triptych/triptych/ui/internal/widget/look"
)

const (
	// measuredRows is how many rows set a table's columns. A wider cell further down wraps.
	measuredRows = 100
	// narrowestColumn is the least that a column is squeezed to. Past that, rows are drawn as records.
	narrowestColumn = 8
	columnGap       = 3
)

// A layout is a table's columns, for one width and one revision of its document.
type layout struct {
	revision, width int
	columns         []int // nil if they cannot fit
	delimiters      []string
}

func splitCells(row string) []string {
	row = strings.TrimPrefix(strings.TrimSpace(row), "|")
	var cells []string
	for start, i := 0, 0; start < len(row); i++ {
		if i == len(row) || row[i] == '|' && (i == 0 || row[i-1] != '\\') {
			cells = append(cells, strings.ReplaceAll(strings.TrimSpace(row[start:i]), `\|`, "|"))
			start = i + 1
		}
	}
	return cells
}

func isDelimiterRow(line string) bool {
	return strings.Trim(line, "|:- \t") == "" && strings.Contains(line, "|") && strings.Contains(line, "-")
}

func widest(styled string) (width int) {
	for line := range strings.SplitSeq(styled, "\n") {
		width = max(width, look.Width(look.ExpandTabs(line)))
	}
	return width
}

func (r *Renderer) tableRows(d *Document, index, width int) []Row {
	b, head := &d.blocks[index], index
	if b.kind == tableRow {
		head = b.head
	}
	table, c := r.layOut(d, head, width), b.drawn
	if c.rows != nil && c.width == width && slices.Equal(c.columns, table.columns) {
		return c.rows
	}
	c.width, c.columns = width, table.columns
	c.rows = r.contain(b, width, func(room int) []Row {
		cells := fold(c.styled, len(table.delimiters))
		switch {
		case table.columns != nil:
			return r.gridRows(cells, table, b.kind == tableHead)
		case b.kind == tableHead:
			return wrap(r.look.Bold.Over(strings.Join(cells, r.look.Glyph.Sep)), room, false)
		default:
			return r.recordRows(d.blocks[head].drawn.styled, cells, room)
		}
	})
	return c.rows
}

// fold returns exactly n cells. Any beyond that join the last, so that no text is lost.
func fold(cells []string, n int) []string {
	folded := make([]string, n)
	if copy(folded, cells); len(cells) > n {
		folded[n-1] = strings.Join(cells[n-1:], " | ")
	}
	return folded
}

func (r *Renderer) layOut(d *Document, head, width int) *layout {
	header := r.style(&d.blocks[head])
	if known := header.layout; known != nil && known.revision == d.revision && known.width == width {
		return known
	}
	_, delimiters, _ := strings.Cut(header.text, "\n")
	table := &layout{revision: d.revision, width: width, delimiters: splitCells(delimiters)}
	wanted := make([]int, len(table.delimiters))
	for i := head; i < len(d.blocks) && i <= head+measuredRows && (i == head || d.blocks[i].kind == tableRow); i++ {
		var last int // the width of the last column, with the cells folded into it
		for column, w := range r.style(&d.blocks[i]).widths {
			if column >= len(wanted) {
				column, w = len(wanted)-1, last+columnGap+w
			}
			wanted[column], last = max(wanted[column], w, 2), w
		}
	}
	_, indent, _ := r.prefixes(d.blocks[head].within)
	table.columns = squeeze(wanted, width-look.Width(indent)-columnGap*(len(wanted)-1))
	header.layout = table
	return table
}

// squeeze narrows the widest columns until all fit in room, or returns nil.
func squeeze(wanted []int, room int) []int {
	for limit := min(slices.Max(wanted), room); limit > 0; limit-- {
		total := 0
		for _, w := range wanted {
			total += min(w, limit)
		}
		if total <= room && limit >= min(narrowestColumn, slices.Max(wanted)) {
			for i, w := range wanted {
				wanted[i] = min(w, limit)
			}
			return wanted
		}
	}
	return nil
}

func (r *Renderer) gridRows(cells []string, table *layout, isHeader bool) []Row {
	l := r.look
	wrapped, height := make([][]string, len(cells)), 0
	for i, cell := range cells {
		if isHeader {
			cell = l.Bold.Over(cell)
		}
		wrapped[i] = look.Wrap(cell, table.columns[i])
		height = max(height, len(wrapped[i]))
	}
	rows, parts := make([]Row, height), make([]string, len(cells))
	for y := range rows {
		for i, lines := range wrapped {
			var text string
			if y < len(lines) {
				text = lines[y]
			}
			parts[i] = align(text, table.columns[i], table.delimiters[i])
		}
		rows[y].Text = strings.Join(parts, " "+l.Border.Paint(l.Glyph.V)+" ")
	}
	if isHeader {
		for i, width := range table.columns {
			parts[i] = strings.Repeat(l.Glyph.H, width)
		}
		rows = append(rows, Row{Text: l.Border.Paint(strings.Join(parts, l.Glyph.H+l.Glyph.Cross+l.Glyph.H))})
	}
	return rows
}

func align(styled string, width int, delimiter string) string {
	if strings.HasSuffix(delimiter, ":") {
		spare := width - look.Width(styled)
		if strings.HasPrefix(delimiter, ":") {
			spare /= 2
		}
		styled = look.Spaces(spare) + styled
	}
	return look.Fit(styled, width)
}

// recordRows draws a row of a table that is too wide, one cell a line.
func (r *Renderer) recordRows(names, cells []string, width int) []Row {
	rows := []Row{{Text: r.look.Border.Paint(strings.Repeat(r.look.Glyph.H, max(width, 0)))}}
	for i, cell := range cells {
		rows = append(rows, wrap(r.look.Dim.Over(names[i]+":")+" "+cell, width, false)...)
	}
	return rows
}
