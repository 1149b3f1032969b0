// Package evalview words and draws what an eval has found, for the screen and the plain terminal. It is no API.
package evalview

import (
	"fmt"
	"slices"
	"strings"

	"github.com/triptych/triptych/session/eval"
	"github.com/triptych/triptych/ui/internal/app/termtext"
	"github.com/triptych/triptych/ui/internal/widget/look"
)

const longestLabel = 200

// Label makes outside text fit for one line of a table.
func Label(text string) string { return termtext.OneLine(text, longestLabel) }

// Fraction is a share as "3/20".
func Fraction(s eval.Share) string { return fmt.Sprintf("%d/%d", s.Passed, s.Of) }

// Interval is a share's 95% interval as "5-36%".
func Interval(s eval.Share) string {
	low, high := s.Interval()
	return fmt.Sprintf("%.0f-%.0f%%", 100*low, 100*high)
}

// Verdict says in plain words whether the step from one share to another could be chance.
func Verdict(l *look.Look, from, to eval.Share) string {
	if from.Of == 0 || to.Of == 0 {
		return ""
	}
	const unlikely = 0.05
	p, gain := eval.Chance(from, to), to.Passed*from.Of-from.Passed*to.Of
	figure := fmt.Sprintf("p = %.2g", p)
	if p < 0.001 {
		figure = "p < 0.001"
	}
	switch {
	case gain == 0:
		return "no difference"
	case p >= unlikely:
		return l.Warning.Paint("could be chance") + " (" + figure + ")"
	case gain > 0:
		return l.Success.Paint("better, and unlikely to be chance") + " (" + figure + ")"
	}
	return l.Error.Paint("worse, and unlikely to be chance") + " (" + figure + ")"
}

// Arrow stands between a figure before a change and after it.
func Arrow(l *look.Look) string {
	if l.Options().ASCII {
		return " -> "
	}
	return " → "
}

// Used gives a run's mean tokens and time, and then the cost of all runs if that is known.
func Used(t eval.Totals) []string {
	used := []string{look.Count(t.Tokens()) + " tok", look.Duration(t.Time())}
	if cost := t.Usage.CostText(); cost != "" && t.Runs > 1 {
		used = append(used, cost+" in all")
	} else if cost != "" {
		used = append(used, cost)
	}
	return used
}

// Failure describes the commonest way in which a cell's runs failed, or is "".
func Failure(c *eval.Cell) string {
	failure, runs := c.Commonest()
	if runs == nil {
		return ""
	}
	if len(runs) == 1 {
		return fmt.Sprintf("%s: %s (run %d)", failure.Kind, Label(failure.Detail), runs[0])
	}
	return fmt.Sprintf("%s: %s (%d times, such as run %d)", failure.Kind, Label(failure.Detail), len(runs), runs[0])
}

// Errors describes the runs of a cell that could not be judged, or is "".
func Errors(c *eval.Cell) string {
	if c.Errors == 0 {
		return ""
	}
	return fmt.Sprintf("%s, such as run %d: %s", look.Plural(c.Errors, "error"), c.ErrorRun, Label(c.FirstError))
}

// Table has a row for each case, and a column for each model and variant. The cells are as [eval.Suite.Cells] orders them.
// Columns that would be too narrow to read go on in another table.
func Table(l *look.Look, cells []*eval.Cell, width int) (lines []string) {
	header, rows := []string{"case"}, [][]string{}
	varied := slices.ContainsFunc(cells, func(c *eval.Cell) bool { return c.Variant.Name != eval.Base })
	var base *eval.Cell
	for i, c := range cells {
		if i == 0 || c.Case != cells[i-1].Case {
			rows = append(rows, []string{Label(c.Case.Name)})
		}
		if name := Label(c.Model.Name); len(rows) == 1 && varied {
			header = append(header, name+l.Glyph.Sep+Label(c.Variant.Name))
		} else if len(rows) == 1 {
			header = append(header, name)
		}
		if c.Variant.Name == eval.Base {
			base = c
		}
		rows[len(rows)-1] = append(rows[len(rows)-1], cellText(l, c, base))
	}
	const caseCells, columnCells = 16, 30
	columns := len(header) - 1
	fitting := max((width-caseCells)/columnCells, 1)
	tables := (columns + fitting - 1) / fitting
	for i := range tables {
		from, to := 1+i*columns/tables, 1+(i+1)*columns/tables
		part := make([][]string, len(rows))
		for y, row := range rows {
			part[y] = slices.Concat(row[:1], row[from:to])
		}
		if i > 0 {
			lines = append(lines, "")
		}
		lines = append(lines, l.Table(slices.Concat(header[:1], header[from:to]), part, width)...)
	}
	return lines
}

func cellText(l *look.Look, c, base *eval.Cell) string {
	if c.Runs == 0 {
		return l.Dim.Paint("not run")
	}
	mark := l.Success.Paint(l.Glyph.Done)
	if c.Short() || c.Errors > 0 {
		mark = l.Error.Paint(l.Glyph.Failed)
	}
	if c.Of == 0 { // With no run judged, every figure would be a zero.
		return mark + " " + l.Error.Paint(Errors(c))
	}
	lines := []string{
		mark + " " + l.Bold.Paint(Fraction(c.Share)) + " (" + Interval(c.Share) + ")",
		l.Dim.Paint(strings.Join(Used(c.Totals), l.Glyph.Sep)), Failure(c), l.Error.Paint(Errors(c)),
	}
	if c != base {
		lines = append(lines, Verdict(l, base.Share, c.Share))
	}
	return strings.Join(slices.DeleteFunc(lines, func(line string) bool { return line == "" }), "\n")
}
