package lab

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/triptych/triptych/session/eval"
	"github.com/triptych/triptych/ui/internal/widget/dialog"
	"github.com/triptych/triptych/ui/internal/widget/evalview"
	"github.com/triptych/triptych/ui/internal/widget/look"
)

// lineUp returns the steps of two sides in lists of one length.
func lineUp(left, right side) (a, b []step) {
	a, b = steps(left.trial.Entries), steps(right.trial.Entries)
	count := max(len(a), len(b))
	return append(a, make([]step, count-len(a))...), append(b, make([]step, count-len(b))...)
}

// firstDifference returns the first step in which two sides differ and how, or -1.
func firstDifference(left, right side) (at int, what string) {
	a, b := lineUp(left, right)
	for i := range a {
		if what := a[i].differs(b[i]); what != "" && !left.running && !right.running {
			return i, what
		}
	}
	return -1, ""
}

func stepName(index int) string {
	if index == 0 {
		return "prompt"
	}
	return fmt.Sprint("step ", index)
}

// trouble says why a side has no whole result, or is "".
func (s side) trouble(l *look.Look) string {
	switch {
	case s.running:
		return l.Accent.Paint("running" + l.Glyph.Ellipsis)
	case s.trial.Error != "":
		return l.Error.Paint(evalview.Label(s.trial.Error))
	case len(steps(s.trial.Entries)) < 2:
		return l.Warning.Paint("stopped")
	}
	return ""
}

// drawSides lines two sides up by step, and marks the first in which they differ.
// The steps before that one take a line each, so that a long run does not push it out of sight.
func drawSides(l *look.Look, left, right side, width int) (lines []string) {
	const mostLines = 4
	half := max((width-3)/2, 1)
	pair := func(a, b []string) {
		height := max(len(a), len(b))
		a, b = look.Block(a, half, height), look.Block(b, half, height)
		for y := range height {
			lines = append(lines, a[y]+" "+l.Border.Paint(l.Glyph.V)+" "+b[y])
		}
	}
	head := func(s side) []string {
		if trouble := s.trouble(l); trouble != "" {
			return append([]string{l.Title.Paint(s.name)}, look.Wrap(trouble, half)...)
		}
		return append([]string{l.Title.Paint(s.name)}, used(l, s.trial, half)...)
	}
	pair(head(left), head(right))
	a, b := lineUp(left, right)
	first, what := firstDifference(left, right)
	rule := func(title string) { lines = append(lines, look.Fit(l.Rule(2)+" "+title+" "+l.Rule(width), width)) }
	if first < 0 && !left.running && !right.running {
		lines = append(lines, l.Success.Paint("The two do the same."))
	}
	for i := range a {
		title := l.Dim.Paint(stepName(i))
		if i > 0 && i < first {
			if i == 1 {
				rule(l.Dim.Paint("the same in both"))
			}
			lines = append(lines, l.Truncate(title+" "+a[i].gist(l), width))
			continue
		}
		if i == first {
			title += l.Dim.Paint(l.Glyph.Sep) + l.Warning.Paint("first difference: "+what)
		}
		rule(title)
		pair(a[i].lines(l, half, mostLines), b[i].lines(l, half, mostLines))
	}
	return lines
}

// drawTotals gives each side a row, which also says where it leaves the left one.
func drawTotals(l *look.Look, sides []side, left, width int) []string {
	var rows [][]string
	for i, s := range sides {
		var t eval.Totals
		t.Add(s.trial)
		difference := "none"
		if at, what := firstDifference(sides[left], s); i == left {
			difference = ""
		} else if at >= 0 {
			difference = stepName(at) + ": " + what
		}
		rows = append(rows, []string{
			s.name, fmt.Sprint(t.Calls), look.Count(t.Tokens()), look.Duration(t.Took), t.Usage.CostText(), cmp.Or(s.trouble(l), difference),
		})
	}
	header := []string{"side", "calls", "tokens", "time", "cost", "first difference"}
	if cost := slices.Index(header, "cost"); !slices.ContainsFunc(rows, func(row []string) bool { return row[cost] != "" }) {
		header = slices.Delete(header, cost, cost+1)
		for i := range rows {
			rows[i] = slices.Delete(rows[i], cost, cost+1)
		}
	}
	note := "Differences are from " + sides[left].name + ". Calls are tool calls, and tokens are in and out."
	return slices.Concat(l.Table(header, rows, width), []string{""}, dialog.Paragraph(l.Dim, note, width))
}
