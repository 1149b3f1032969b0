package lab

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/triptych/triptych/session/eval"
	"github.com/triptych/triptych/session/eval/match"
	"github.com/triptych/triptych/ui/internal/app/termtext"
	"github.com/triptych/triptych/ui/internal/widget/dialog"
	"github.com/triptych/triptych/ui/internal/widget/evalview"
	"github.com/triptych/triptych/ui/internal/widget/keys"
	"github.com/triptych/triptych/ui/internal/widget/look"
)

const (
	narrowestLabel, usualLabel    = 30, 60
	narrowestColumn, widestColumn = 15, 32
	labelMargins                  = 6 // the pointer, the mark and a gap
	// commonest is how many outcomes the layout is made for.
	commonest = 20
)

// letter names a column.
func letter(index int) string {
	if index < 26 {
		return string(rune('A' + index))
	}
	return fmt.Sprint(index + 1)
}

// A grid lays out rows of a label and the columns that fit.
type grid struct {
	look          *look.Look
	label, column int
	columns       []int
}

// grid shows the selected column, the one that it changes, and as many of the latest as fit.
// The labels get their room before the bars do.
func (v *samplesView) grid(width int) grid {
	count := min(len(v.x.Columns), max((width-narrowestLabel)/narrowestColumn, 1))
	g, needed := grid{look: v.lab.s.Look}, narrowestLabel
	for _, o := range v.x.outcomes[:min(len(v.x.outcomes), commonest)] {
		if o.example.Error == "" {
			needed = max(needed, labelMargins+look.Width(outcomeLabel(g.look, o.example, nil)))
		}
	}
	g.column = min(max((width-needed)/count, narrowestColumn), widestColumn, max(width-narrowestLabel, 1))
	g.label = max(min(width-count*g.column, max(needed, usualLabel)), 0)
	wanted := []int{v.column, v.selected().From}
	for i := range slices.Backward(v.x.Columns) {
		wanted = append(wanted, i)
	}
	for _, i := range wanted {
		if len(g.columns) < count && i >= 0 && i < len(v.x.Columns) && !slices.Contains(g.columns, i) {
			g.columns = append(g.columns, i)
		}
	}
	slices.Sort(g.columns)
	return g
}

func (g grid) row(label string, cell func(index int) string) string {
	line := look.Fit(g.look.Truncate(label, max(g.label-2, 0)), g.label)
	for _, i := range g.columns {
		line += look.Fit(g.look.Truncate(cell(i), g.column-1), g.column)
	}
	return line
}

func (v *samplesView) draw(width, height int) []string {
	l, x, g := v.lab.s.Look, v.x, v.grid(width)
	head := []string{g.row(l.Dim.Paint("    outcome"), func(i int) string {
		name := letter(i) + " " + evalview.Label(x.Columns[i].Variant.Name)
		if i == 0 && v.mismatch != nil && x.Columns[0].Variant.Name == asSent {
			name = letter(i) + " rebuilt"
		}
		if i == v.column {
			return l.Title.Paint(l.Glyph.Open + " " + name)
		}
		return "  " + name
	}), l.Rule(width)}
	foot := slices.Concat([]string{l.Rule(width)}, v.figures(g), []string{""}, v.findings(width))
	from, to := v.cursor.Window(len(x.outcomes), max(min(height-len(head)-len(foot), max(len(x.outcomes), 1), height/2), 1))
	lines := head
	v.listY = len(head)
	for at := from; at < to; at++ {
		lines = append(lines, v.outcomeRow(g, x.outcomes[at], at == v.cursor.Index))
	}
	if hidden := len(x.outcomes) - (to - from); hidden > 0 {
		foot[0] = l.Rule(3) + l.Dim.Paint(fmt.Sprintf(" %d more ", hidden)) + l.Rule(width)
	} else if len(x.outcomes) == 0 && x.job.running() {
		lines = append(lines, l.Dim.Paint("    Waiting for the first sample"+l.Glyph.Ellipsis))
	}
	lines = append(lines, foot...)
	if room := height - len(lines); room > 2 {
		lines = append(lines, v.details(width, room)...)
	}
	return lines
}

func (v *samplesView) outcomeRow(g grid, o outcome, selected bool) string {
	l := g.look
	mark, bar := " ", l.Accent
	switch {
	case o.example.Error != "":
		mark, bar = l.Error.Paint(l.Glyph.Failed), l.Error
	case o.right:
		mark, bar = l.Success.Paint(l.Glyph.Done), l.Success
	case v.x.Right != nil:
		bar = l.Dim
	}
	label := outcomeLabel(l, o.example, nil)
	if look.Width(label) > g.label-labelMargins {
		label = outcomeLabel(l, o.example, v.x.tellsApart)
	}
	return g.row(dialog.Pointer(l, selected)+mark+" "+label, func(i int) string {
		c := v.x.Columns[i]
		n := len(o.trials[c])
		if n == 0 {
			return l.Dim.Paint("  0")
		}
		eighths := max(8*max(g.column-6, 1)*n/max(c.wanted, len(c.Trials)), 1) - 1
		return fmt.Sprintf("%3d ", n) + bar.Paint(strings.Repeat(l.Glyph.Full, eighths/8)+l.Glyph.Eighths[eighths%8])
	})
}

// tellsApart reports whether some common outcome calls the tool without this argument.
func (x *experiment) tellsApart(tool, key string, value gjson.Result) bool {
	return slices.ContainsFunc(x.outcomes[:min(len(x.outcomes), commonest)], func(o outcome) bool {
		return slices.ContainsFunc(o.example.Calls(), func(call eval.Call) bool {
			return call.Tool.Name == tool && !match.Same(gjson.Get(call.Arguments, gjson.Escape(key)).Raw, value.Raw)
		})
	})
}

// leading picks the arguments that a label starts with, since its end may be cut off. It may be nil.
type leading func(tool, key string, value gjson.Result) bool

func outcomeLabel(l *look.Look, trial eval.Trial, first leading) string {
	if trial.Error != "" {
		return l.Error.Paint("an error") + l.Dim.Paint(", such as "+evalview.Label(trial.Error))
	}
	var calls []string
	for _, call := range trial.Calls() {
		calls = append(calls, callLabel(l, call.Tool.Name, call.Arguments, first))
	}
	if calls == nil {
		return "an answer" + l.Dim.Paint(", with no call")
	}
	return strings.Join(calls, l.Dim.Paint(" + "))
}

// callLabel shows every argument, since any of them may be what tells two outcomes apart.
func callLabel(l *look.Look, name, arguments string, first leading) string {
	label := l.Bold.Paint(evalview.Label(name))
	if !gjson.Valid(arguments) || !gjson.Parse(arguments).IsObject() {
		return label + " " + l.Error.Paint(evalview.Label(arguments))
	}
	rest := ""
	for key, value := range gjson.Parse(arguments).ForEach {
		argument := " " + l.Dim.Paint(cmp.Or(evalview.Label(key.Str), `""`)+":") + " " + evalview.Label(value.String())
		if first != nil && first(name, key.Str, value) {
			label += argument
		} else {
			rest += argument
		}
	}
	return label + rest
}

// figures are the rows under the outcomes.
func (v *samplesView) figures(g grid) (lines []string) {
	l := g.look
	add := func(label string, cell func(*column) string) {
		lines = append(lines, g.row(l.Dim.Paint("    "+label), func(i int) string { return "  " + cell(v.x.Columns[i]) }))
	}
	progress := func(c *column) string {
		if c.wanted > 0 {
			return fmt.Sprintf(" %s %d more", l.Accent.Paint(v.drawn.spinner), c.wanted-len(c.Trials))
		}
		return ""
	}
	if v.x.Right == nil {
		add("samples", func(c *column) string { return fmt.Sprint(len(c.Trials)) + progress(c) })
	} else {
		add("right", func(c *column) string { return l.Bold.Paint(evalview.Fraction(c.tally.Share)) + progress(c) })
		add("95% interval", func(c *column) string { return evalview.Interval(c.tally.Share) })
	}
	add("tokens and time, each", func(c *column) string {
		return look.Count(c.tally.Tokens()) + ", " + look.Duration(c.tally.Time())
	})
	if slices.ContainsFunc(v.x.Columns, func(c *column) bool { return c.tally.Usage.CostText() != "" }) {
		add("cost, in all", func(c *column) string { return c.tally.Usage.CostText() })
	}
	return lines
}

// findings say what the selected column shows, and what to do next.
func (v *samplesView) findings(width int) (lines []string) {
	s, x, c := v.lab.s, v.x, v.selected()
	l := s.Look
	say := func(text string) {
		for _, line := range look.Wrap(text, max(width-2, 1)) {
			lines = append(lines, "  "+line)
		}
	}
	key := func(action keys.Action) string { return l.Key.Paint(s.Keys.Label(action)) }
	if c.From >= 0 && c.From < v.column && x.Right != nil && c.tally.Of > 0 {
		from := x.Columns[c.From].tally.Share
		step := l.Bold.Paint(evalview.Fraction(from) + evalview.Arrow(l) + evalview.Fraction(c.tally.Share))
		say(packed([]string{letter(v.column) + " against " + letter(c.From), step, evalview.Verdict(l, from, c.tally.Share)}, "   ", width-2))
	}
	switch {
	case v.mismatch != nil:
		say(l.Warning.Paint("A differs from the chat's request in "+evalview.Label(strings.Join(v.mismatch, ", "))+".") + " A sample's Changes tab shows how.")
	case x.setup == nil:
		say(l.Warning.Paint("A is rebuilt,") + " since the chat has no record of its request.")
	case v.compared && v.column == 0:
		say(l.Dim.Paint("A is the chat's own request, byte for byte."))
	}
	if edits := v.lab.pending(c.Variant.Tools); len(edits) > 0 {
		use := " uses the edit in this chat, and "
		if v.lab.usesEdits(edits) {
			use = " stops using the edit in this chat, and "
		}
		say(key(keys.SamplesUse) + use + key(keys.SamplesCopy) + " copies it as a diff.")
	}
	switch {
	case x.job.running():
		return lines
	case v.newTools:
		say(l.Warning.Paint("The servers' tools have changed.") + " " + key(keys.SamplesAgain) + " samples the new ones.")
	case x.Right == nil && len(x.outcomes) > 0:
		say(key(keys.SamplesMark) + " marks the right outcome, and " + key(keys.SamplesChange) + " changes one thing.")
	default:
		say(key(keys.SamplesChange) + " changes one thing, and " + key(keys.SamplesAgain) + " samples again.")
	}
	say(l.Dim.Paint(fmt.Sprintf("%d samples use %s.", v.lab.samples, estimate(v.lab.samples, c.one()))))
	return lines
}

// packed joins parts, and breaks the line only between them.
func packed(parts []string, separator string, width int) string {
	var lines []string
	for _, part := range parts {
		if last := len(lines) - 1; last >= 0 && look.Width(lines[last]+separator+part) <= width {
			lines[last] += separator + part
		} else {
			lines = append(lines, part)
		}
	}
	return strings.Join(lines, "\n")
}

// details fill the room that is left with the column's change and a sample of the selected outcome.
func (v *samplesView) details(width, room int) (lines []string) {
	l, c := v.lab.s.Look, v.selected()
	heading := func(text string) { lines = append(lines, "", l.Rule(2)+" "+l.Dim.Paint(text)+" "+l.Rule(width)) }
	if c.Diff != "" {
		heading(letter(v.column) + " changes " + letter(c.From) + ": " + evalview.Label(c.Variant.Name))
		const header = 3 // two labels and the first hunk's place
		for _, line := range strings.SplitN(c.Diff, "\n", header+room)[min(header, strings.Count(c.Diff, "\n")):] {
			if style, changed := map[string]look.Style{"+": l.Added, "-": l.Removed}[line[:min(len(line), 1)]]; changed && len(line) > 1 {
				for _, part := range look.Wrap(line[:1]+" "+termtext.OneLine(line[1:], room*width), max(width-2, 1)) {
					lines = append(lines, "  "+style.Paint(part))
				}
			}
		}
		lines = lines[:min(len(lines), max(room/2, 5))]
	}
	if o, ok := v.outcome(); ok && room-len(lines) > 2 {
		example := o.example
		if own := o.trials[c]; len(own) > 0 {
			example = own[0]
		}
		heading("a sample with this outcome")
		for _, step := range steps(example.Entries) {
			for _, line := range step.lines(l, max(width-2, 1), 3) {
				lines = append(lines, "  "+line)
			}
		}
	}
	return lines
}
