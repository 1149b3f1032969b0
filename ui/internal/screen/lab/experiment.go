package lab

import (
	"cmp"
	"crypto/rand"
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/triptych/triptych/mcpconn"
	"github.com/triptych/triptych/session"
	"github.com/triptych/triptych/session/eval"
	"github.com/triptych/triptych/ui/internal/widget/evalview"
	"github.com/triptych/triptych/ui/internal/widget/look"
	"github.com/triptych/triptych/ui/internal/widget/shell"
)

// An experiment is runs that go on from one point of a chat. Its JSON is stored, so only add to it.
type experiment struct {
	ID      string    `json:"id"`
	Created time.Time `json:"created"`
	Title   string    `json:"title"`
	// Entry is the reply whose request is sampled, or the prompt whose Turn is run.
	Entry   string    `json:"entry"`
	Turn    bool      `json:"turn,omitempty"`
	Columns []*column `json:"columns"`
	// Right is what the user has marked as the right outcome.
	Right *eval.Expect `json:"right,omitempty"`

	conv     *session.Conversation
	history  []session.Entry // nil until it is needed
	outcomes []outcome
	job      *job
	view     shell.Dialog
	changed  func() // tells the view
}

// A column is the runs of one set-up.
type column struct {
	Model   string       `json:"model"`
	Variant eval.Variant `json:"variant"`
	// From is the column of which this one changes one thing, and Diff shows the change.
	From int    `json:"from"`
	Diff string `json:"diff,omitempty"`
	// Tools is a digest of the servers' tools at the time.
	Tools  string       `json:"tools"`
	Trials []eval.Trial `json:"trials"`

	wanted int
	tally  eval.Tally
}

// An outcome is the trials that did the same.
type outcome struct {
	key     string
	example eval.Trial
	trials  map[*column][]eval.Trial
	count   int
	right   bool
}

func (l *Lab) newExperiment(entry string, prompt session.Entry, history []session.Entry) *experiment {
	x := &experiment{
		ID: rand.Text(), Created: time.Now(), Title: evalview.Label(prompt.Message.Content), Entry: entry,
		conv: l.s.Chat.Conversation(), history: history,
	}
	l.experiments = append(l.experiments, x)
	return x
}

func (x *experiment) recount() {
	x.outcomes = nil
	for _, c := range x.Columns {
		c.tally = eval.Tally{}
		for _, trial := range c.Trials {
			x.count(c, trial)
		}
	}
}

func (x *experiment) count(c *column, trial eval.Trial) {
	right := cmp.Or(x.Right, &eval.Expect{})
	c.tally.Count(c.tally.Runs+1, trial, *right)
	key := trial.Outcome()
	if trial.Error != "" {
		key = "error"
	}
	at := slices.IndexFunc(x.outcomes, func(o outcome) bool { return o.key == key })
	if at < 0 {
		isRight := x.Right != nil && trial.Error == "" && right.Judge(trial).Kind == ""
		at, x.outcomes = len(x.outcomes), append(x.outcomes, outcome{key: key, example: trial, trials: map[*column][]eval.Trial{}, right: isRight})
	}
	o := &x.outcomes[at]
	o.trials[c], o.count = append(o.trials[c], trial), o.count+1
	slices.SortStableFunc(x.outcomes, func(a, b outcome) int { return b.count - a.count })
}

// mark makes an outcome the right one. Marked again, its tools are right with any arguments, and then nothing is.
func (x *experiment) mark(o outcome) {
	patterns := o.example.Patterns()
	switch {
	case !o.right:
		x.Right = &eval.Expect{Calls: patterns, MaxCalls: new(len(patterns))}
	case slices.ContainsFunc(x.Right.Calls, func(p eval.Pattern) bool { return p.Arguments != "" }):
		for i := range patterns {
			patterns[i].Arguments = ""
		}
		x.Right = &eval.Expect{Calls: patterns, MaxCalls: new(len(patterns))}
	default:
		x.Right = nil
	}
	x.recount()
}

func (x *experiment) summary(l *look.Look) string {
	var parts []string
	runs := 0
	for _, c := range x.Columns {
		if runs += len(c.Trials); x.Turn {
			parts = append(parts, evalview.Label(c.Model))
		} else {
			parts = append(parts, evalview.Fraction(c.tally.Share))
		}
	}
	switch {
	case x.Turn:
		return "The turn on " + strings.Join(parts, ", ")
	case x.Right == nil:
		return look.Plural(runs, "sample") + ", " + look.Plural(len(x.outcomes), "outcome")
	}
	return strings.Join(parts, evalview.Arrow(l)) + " right"
}

func (l *Lab) store(x *experiment) {
	copied := *x
	copied.Columns = nil
	for _, c := range x.Columns {
		copied.Columns = append(copied.Columns, new(*c))
	}
	save(l, x.conv, kindExperiment, x.ID, copied)
}

func (l *Lab) show(x *experiment) {
	if x.Turn {
		l.openSides(x.Entry, x)
	} else {
		l.openSamples(x)
	}
}

// run adds so many trials of a case to each of the columns.
func (l *Lab) run(x *experiment, c eval.Case, runs int, columns ...*column) error {
	var cells []*eval.Cell
	for _, column := range columns {
		model, err := l.model(column.Model)
		if err != nil {
			return err
		}
		column.wanted = len(column.Trials) + runs
		cells = append(cells, &eval.Cell{Case: &c, Model: model, Variant: column.Variant, Wanted: runs})
	}
	changed := func() {
		if x.changed != nil {
			x.changed()
		}
	}
	x.job = l.start(work{
		cells: cells,
		trial: func(cell *eval.Cell, trial eval.Trial) {
			column := columns[slices.Index(cells, cell)]
			if len(column.Trials) > 0 {
				dropLargeRequest(trial)
			}
			column.Trials = append(column.Trials, trial)
			x.count(column, trial)
			changed()
		},
		hide: func() { l.background(x) },
		ended: func(bool) {
			for _, column := range columns {
				column.wanted = 0
			}
			l.store(x)
			if changed(); !l.s.IsOpen(x.view) && x.conv == l.s.Chat.Conversation() {
				l.finished(x.summary(l.s.Look))
			}
		},
	})
	return nil
}

// background closes an experiment's dialog without stopping its runs.
func (l *Lab) background(x *experiment) {
	j := x.job
	x.job = nil
	l.s.Close(x.view)
	x.job = j
}

// dropLargeRequest saves the room of a long request, which the column's first sample has too.
func dropLargeRequest(trial eval.Trial) {
	const large = 32 << 10
	for _, e := range trial.Entries {
		if e.Model != nil && e.Model.Wire != nil && len(e.Model.Wire.Middle) > large {
			e.Model.Wire = nil
		}
	}
}

// digest changes whenever a model would be offered something else.
func digest(tools []mcpconn.Tool) string {
	sum := sha256.New()
	for _, tool := range tools {
		fmt.Fprintf(sum, "%q %q %q\n", tool.Alias, tool.Description, tool.InputSchema)
	}
	return fmt.Sprintf("%x", sum.Sum(nil)[:8])
}
