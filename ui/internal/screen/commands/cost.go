package commands

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"

	"github.com/triptych/triptych/provider"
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

// tokenKinds are the columns of counts. One that no call used is left out, since many endpoints tell of no cache.
var tokenKinds = []struct {
	name  string
	count func(provider.Usage) int
}{
	{"Fresh", func(u provider.Usage) int { return max(u.Input-u.Cached-u.CacheWrite, 0) }},
	{"Cached", func(u provider.Usage) int { return u.Cached }},
	{"Cache write", func(u provider.Usage) int { return u.CacheWrite }},
	{"Output", func(u provider.Usage) int { return u.Output }},
}

func drawExpenses(l *look.Look, expenses []session.Expense, width int) []string {
	total, unpriced := session.Expense{Model: "Total"}, ""
	for _, x := range expenses {
		if total.Calls, total.Usage = total.Calls+x.Calls, total.Usage.Add(x.Usage); !x.Usage.Cost.Known || x.Usage.CostPartial {
			unpriced = termtext.OneLine(x.Model, maxDetailBytes)
		}
	}
	if len(expenses) > 1 {
		expenses = append(slices.Clip(expenses), total)
	}
	header, rows := []string{"Model"}, make([][]string, len(expenses))
	for i, x := range expenses {
		rows[i] = []string{termtext.OneLine(x.Model, maxDetailBytes) + " " + l.Dim.Paint(termtext.OneLine(x.Purpose, maxDetailBytes))}
	}
	column := func(name string, cell func(session.Expense) string) {
		header = append(header, name)
		for i, x := range expenses {
			rows[i] = append(rows[i], cell(x))
		}
	}
	column("Calls", func(x session.Expense) string { return strconv.Itoa(x.Calls) })
	for _, kind := range tokenKinds {
		if kind.count(total.Usage) > 0 {
			column(kind.name, func(x session.Expense) string { return look.Count(kind.count(x.Usage)) })
		}
	}
	column("Cost", func(x session.Expense) string { return cmp.Or(x.Usage.CostText(), "unknown") })

	footnote := "The counts are tokens, on all branches of this chat."
	if total.Usage.CostEstimated {
		footnote += " ~ marks an estimate from a listed price."
	}
	if total.Usage.CostPartial {
		footnote += " + marks a sum that lacks the calls whose cost is unknown."
	}
	if unpriced != "" {
		footnote += fmt.Sprintf("\n\nTo price later runs, put the dollars for a million tokens in config.toml:\n  [prices.%q]\n  input = 3\n  output = 15", unpriced)
	}
	return slices.Concat(l.Table(header, rows, width), []string{""}, dialog.Paragraph(l.Dim, footnote, width))
}
