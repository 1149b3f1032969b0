package commands

import (
	"cmp"
	"strconv"

	"github.com/triptych/triptych/session"
	"github.com/triptych/triptych/ui/internal/app/termtext"
	"github.com/triptych/triptych/ui/internal/widget/dialog"
	"github.com/triptych/triptych/ui/internal/widget/look"
)

func (c *Set) cost(string) {
	expenses := c.Expenses()
	if len(expenses) == 0 {
		c.Shell.Say("This chat has made no model call yet")
		return
	}
	openPage(c.Shell, "Cost", func(width int) []string { return drawExpenses(c.Shell.Look, expenses, width) })
}

func drawExpenses(l *look.Look, expenses []session.Expense, width int) []string {
	cells := func(x session.Expense) []string {
		u := x.Usage
		return []string{
			termtext.OneLine(x.Model, maxDetailBytes), termtext.OneLine(x.Purpose, maxDetailBytes), strconv.Itoa(x.Calls),
			look.Count(max(u.Input-u.Cached-u.CacheWrite, 0)), look.Count(u.Cached), look.Count(u.CacheWrite), look.Count(u.Output), cmp.Or(u.CostText(), "unknown"),
		}
	}
	var rows [][]string
	total := session.Expense{Model: "Total"}
	for _, x := range expenses {
		rows, total.Calls, total.Usage = append(rows, cells(x)), total.Calls+x.Calls, total.Usage.Add(x.Usage)
	}
	if len(rows) > 1 {
		rows = append(rows, cells(total))
	}
	footnote := "The counts are tokens, on all branches of this chat."
	if total.Usage.CostEstimated {
		footnote += " ~ marks an estimate from a listed price."
	}
	if total.Usage.CostPartial {
		footnote += " + marks a sum that lacks the calls whose cost is unknown."
	}
	if total.Usage.CostPartial || !total.Usage.Cost.Known {
		footnote += " A model's price can be set under [prices] in config.toml."
	}
	lines := l.Table([]string{"Model", "For", "Calls", "Fresh", "Cached", "Cache write", "Output", "Cost"}, rows, width)
	return append(append(lines, ""), dialog.Paragraph(l.Dim, footnote, width)...)
}
