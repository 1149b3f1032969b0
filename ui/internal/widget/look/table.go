package look

import (
	"slices"
	"strings"

	"charm.land/lipgloss/v2"
	"charm.land/lipgloss/v2/table"
)

const (
	// ColumnGap is the cells between two columns of a table.
	ColumnGap = 3
	// narrowestColumn is the least that a column is squeezed to.
	narrowestColumn = 8
)

// A Column is the shape of one column of a table.
type Column struct {
	Width int
	Align lipgloss.Position
}

// Table draws clean cells, painted or not, in at most width cells, and wraps those
// that are too wide. If the columns cannot fit, each cell gets a line with its name.
// Cells past the header's are left out. The cost grows with the rows, so keep the result.
func (l *Look) Table(header []string, rows [][]string, width int) (lines []string) {
	columns := make([]Column, len(header))
	for _, row := range append([][]string{header}, rows...) {
		for i, cell := range row[:min(len(row), len(columns))] {
			columns[i].Width = max(columns[i].Width, Widest(cell), 1)
		}
	}
	if Squeeze(columns, width) {
		return append(l.TableHead(columns, header), l.TableRows(columns, rows...)...)
	}
	for _, row := range rows {
		lines = append(lines, l.Rule(width))
		for i, cell := range row[:min(len(row), len(header))] {
			lines = append(lines, Wrap(l.Dim.Over(header[i]+":")+" "+cell, width)...)
		}
	}
	return lines
}

// Widest is the width of the widest line of text.
func Widest(styled string) (width int) {
	for line := range strings.SplitSeq(styled, "\n") {
		width = max(width, Width(ExpandTabs(line)))
	}
	return width
}

// Squeeze narrows the widest columns until the table fits in width, and reports whether it can.
// The widths are fixed here so that a long table can be drawn a row at a time.
func Squeeze(columns []Column, width int) bool {
	room, widest := width-ColumnGap*(len(columns)-1), 0
	for _, c := range columns {
		widest = max(widest, c.Width)
	}
	for limit := min(widest, room); limit >= max(min(narrowestColumn, widest), 1); limit-- {
		total := 0
		for _, c := range columns {
			total += min(c.Width, limit)
		}
		if total <= room {
			for i := range columns {
				columns[i].Width = min(columns[i].Width, limit)
			}
			return true
		}
	}
	return false
}

// TableHead draws a header and the rule below it. To lipgloss it is a last row,
// since lipgloss cuts a header short where it wraps a row.
func (l *Look) TableHead(columns []Column, header []string) []string {
	header = slices.Clone(header)
	for i, name := range header {
		header[i] = l.Bold.Over(name)
	}
	border := l.Glyph.Box
	border.MiddleBottom = border.Middle
	return strings.Split(l.grid(columns, [][]string{header}).Border(border).BorderBottom(true).Render(), "\n")
}

// TableRows draws rows of a table's body.
func (l *Look) TableRows(columns []Column, rows ...[]string) []string {
	if len(rows) == 0 {
		return nil
	}
	return strings.Split(l.grid(columns, rows).Render(), "\n")
}

func (l *Look) grid(columns []Column, rows [][]string) *table.Table {
	styles := make([]lipgloss.Style, len(columns))
	for i, c := range columns {
		left, right := min(i, 1), min(len(columns)-1-i, 1)
		styles[i] = lipgloss.NewStyle().Padding(0, right, 0, left).Width(left + c.Width + right).Align(c.Align)
	}
	t := table.New().Border(l.Glyph.Box).BorderStyle(l.Border.Lipgloss()).
		BorderTop(false).BorderBottom(false).BorderLeft(false).BorderRight(false).
		StyleFunc(func(_, column int) lipgloss.Style { return styles[column] })
	for _, row := range rows {
		cells := make([]string, len(columns))
		for i := range min(len(row), len(cells)) {
			cells[i] = strings.Join(Wrap(AsDrawn(row[i]), columns[i].Width), "\n")
		}
		t.Row(cells...)
	}
	return t
}

// Rule returns a horizontal line.
func (l *Look) Rule(width int) string {
	return l.Border.Paint(strings.Repeat(l.Glyph.Box.Top, max(width, 0)))
}
