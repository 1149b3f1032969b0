package markdown

import (
	"slices"
	"strings"

	"charm.land/lipgloss/v2"

	"github.com/triptych/triptych/ui/internal/widget/look"
)

// measuredRows is how many rows set a table's columns. A wider cell further down wraps.
const measuredRows = 100

// A layout is a table's columns, for one width and one revision of its document.
type layout struct {
	revision, width int
	columns         []look.Column
	fits            bool // or else rows are drawn as records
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

func (r *Renderer) tableRows(d *Document, index, width int) []Row {
	b, head := &d.blocks[index], index
	if b.kind == tableRow {
		head = b.head
	}
	table, c := r.layOut(d, head, width), b.drawn
	if c.rows != nil && c.width == width && c.fits == table.fits && slices.Equal(c.columns, table.columns) {
		return c.rows
	}
	c.width, c.columns, c.fits = width, table.columns, table.fits
	c.rows = r.contain(b, width, func(room int) []Row {
		cells := fold(c.styled, len(table.columns))
		switch {
		case table.fits && b.kind == tableHead:
			return asRows(r.look.TableHead(table.columns, cells))
		case table.fits:
			return asRows(r.look.TableRows(table.columns, cells))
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
	table := &layout{revision: d.revision, width: width}
	var columns []look.Column
	for _, delimiter := range splitCells(delimiters) {
		columns = append(columns, look.Column{Align: alignment(delimiter)})
	}
	for i := head; i < len(d.blocks) && i <= head+measuredRows && (i == head || d.blocks[i].kind == tableRow); i++ {
		var last int // the width of the last column, with the cells folded into it
		for column, w := range r.style(&d.blocks[i]).widths {
			if column >= len(columns) {
				column, w = len(columns)-1, last+look.ColumnGap+w
			}
			columns[column].Width, last = max(columns[column].Width, w, 2), w
		}
	}
	_, indent, _ := r.prefixes(d.blocks[head].within)
	table.columns, table.fits = columns, look.Squeeze(columns, width-look.Width(indent))
	header.layout = table
	return table
}

func alignment(delimiter string) lipgloss.Position {
	switch {
	case !strings.HasSuffix(delimiter, ":"):
		return lipgloss.Left
	case strings.HasPrefix(delimiter, ":"):
		return lipgloss.Center
	}
	return lipgloss.Right
}

func asRows(lines []string) []Row {
	rows := make([]Row, len(lines))
	for i, line := range lines {
		rows[i].Text = line
	}
	return rows
}

// recordRows draws a row of a table that is too wide, one cell a line.
func (r *Renderer) recordRows(names, cells []string, width int) []Row {
	rows := []Row{{Text: r.look.Rule(width)}}
	for i, cell := range cells {
		rows = append(rows, wrap(r.look.Dim.Over(names[i]+":")+" "+cell, width, false)...)
	}
	return rows
}
