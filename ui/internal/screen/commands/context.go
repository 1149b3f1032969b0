package commands

import (
	"context"
	"fmt"
	"slices"

	"github.com/triptych/triptych/mcpconn"
	"github.com/triptych/triptych/session"
	"github.com/triptych/triptych/ui/internal/app/termtext"
	"github.com/triptych/triptych/ui/internal/widget/dialog"
	"github.com/triptych/triptych/ui/internal/widget/look"
)

func (c *Set) context(string) {
	conv, busy := c.Runner.Conversation(), c.Runner.Busy()
	c.Shell.Go(func(ctx context.Context) func() {
		budget := conv.Budget(ctx)
		if c.Skills != nil && !busy { // A turn fits the list of skills to the window, so the next request has it fitted.
			c.Skills.Offer(ctx, conv.Agent().Hub, "", func() int { return budget.Window })
			budget = conv.Budget(ctx)
		}
		return func() {
			openPage(c.Shell, "Context", func(width int) []string { return drawBudget(c.Shell.Look, budget, width) })
		}
	})
}

func drawBudget(l *look.Look, b session.Budget, width int) []string {
	const gaugeCells, figureCells = 10, 8
	width = min(width, 80)
	whole := max(b.System+b.History+b.Summary+toolTokens(b.Tools), 1)
	row := func(style look.Style, label string, tokens int) string {
		figure := fmt.Sprintf("%*s ", figureCells, "~"+look.Count(tokens))
		return l.Spread(style.Paint(label), figure+l.Accent.Paint(l.Gauge(float64(tokens)/float64(whole), gaugeCells)), width)
	}
	headline := fmt.Sprintf("The next request holds about %s tokens. The window is unknown; --context-window sets it.", look.Count(b.Total))
	if b.Window > 0 {
		headline = fmt.Sprintf("The next request holds about %s of %s tokens (%d%%).", look.Count(b.Total), look.Window(b.Window), b.Total*100/b.Window)
	}
	lines := append(look.Wrap(headline, width), "", row(l.Bold, "System prompt", b.System))
	for _, i := range b.Instructions {
		label := "  from " + termtext.OneLine(i.Source, maxDetailBytes)
		if i.Clipped {
			label += ", cut to fit"
		}
		lines = append(lines, row(l.Text, label, i.Tokens()))
	}
	lines = append(lines, row(l.Bold, "History", b.History))
	if b.Summary > 0 {
		lines = append(lines, row(l.Bold, "Summary of older turns", b.Summary))
	}
	lines = append(lines, row(l.Bold, "Tools", toolTokens(b.Tools)))
	if b.Searchable > 0 {
		lines = append(lines, dialog.Paragraph(l.Warning, "  "+look.Plural(b.Searchable, "more tool")+" did not fit; the model finds those with tool_search", width)...)
	}
	for _, tools := range byServer(b.Tools) {
		lines = append(lines, row(l.Text, "  "+termtext.OneLine(tools[0].Server, maxDetailBytes)+", "+look.Plural(len(tools), "tool"), toolTokens(tools)))
		for _, tool := range tools {
			lines = append(lines, row(l.Dim, "    "+termtext.OneLine(tool.Name, maxDetailBytes), session.ToolTokens(tool)))
		}
	}
	footnote := "Bars are shares of the request. ~ marks an estimate; the total is corrected by the usage that the endpoint last reported. " +
		"/tools, /instructions and /compact make room."
	return append(append(lines, ""), dialog.Paragraph(l.Dim, footnote, width)...)
}

func toolTokens(tools []mcpconn.Tool) (tokens int) {
	for _, tool := range tools {
		tokens += session.ToolTokens(tool)
	}
	return tokens
}

// byServer groups tools, with the costliest server and tool first.
func byServer(tools []mcpconn.Tool) (groups [][]mcpconn.Tool) {
	index := map[string]int{}
	for _, tool := range slices.SortedStableFunc(slices.Values(tools), func(a, b mcpconn.Tool) int { return session.ToolTokens(b) - session.ToolTokens(a) }) {
		at, known := index[tool.Server]
		if !known {
			at, groups = len(groups), append(groups, nil)
			index[tool.Server] = at
		}
		groups[at] = append(groups[at], tool)
	}
	slices.SortStableFunc(groups, func(a, b []mcpconn.Tool) int { return toolTokens(b) - toolTokens(a) })
	return groups
}
