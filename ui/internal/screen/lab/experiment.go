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
	"github.com/triptych/triptych/session/store"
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
	origin   // empty until it is needed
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
	Tools string `json:"tools"`
	// PresentTools says that the column offers those tools, and not the recorded request's.
	PresentTools bool `json:"present_tools,omitempty"`
	// Request is the first body that the column sent. A trial that sent the same has none of its own.
	Request string       `json:"request,omitempty"`
	Trials  []eval.Trial `json:"trials"`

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

func (l *Lab) newExperiment(entry string, prompt session.Entry, from origin) *experiment {
	x := &experiment{
		ID: rand.Text(), Created: time.Now(), Title: evalview.Label(prompt.Message.Content), Entry: entry,
		conv: l.s.Chat.Conversation(), origin: from,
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
	withArguments := o.right && slices.ContainsFunc(x.Right.Calls, func(p eval.Pattern) bool { return p.Arguments != "" })
	switch {
	case !o.right, withArguments && !slices.Equal(patterns, x.Right.Calls): // It may be right only because it adds to the marked one's arguments.
		x.Right = &eval.Expect{Calls: patterns, MaxCalls: new(len(patterns))}
	case withArguments:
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
	save(l, x.conv, store.AttachedExperiment, x.ID, copied)
}

func (l *Lab) show(x *experiment) {
	if x.Turn {
		l.openSides(x.Entry, x)
	} else {
		l.ready(x, func() { l.openSamples(x) })
	}
}

// run adds so many trials of a case to each of the columns.
func (l *Lab) run(x *experiment, c eval.Case, runs int, columns ...*column) error {
	var cells []*eval.Cell
	for _, column := range columns {
		model, err := l.modelFor(c, column.Model)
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
			column.add(trial)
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

// add keeps a trial, but not a request that the column has already.
func (c *column) add(trial eval.Trial) {
	c.Trials = append(c.Trials, trial)
	if wire := firstWire(trial); wire != nil {
		if c.Request = cmp.Or(c.Request, wire.Middle); wire.Middle == c.Request {
			wire.Middle = ""
		}
	}
}

// whole returns one of the column's trials with its request.
func (c *column) whole(trial eval.Trial) eval.Trial {
	wire := firstWire(trial)
	if wire == nil || wire.Middle != "" {
		return trial
	}
	trial.Entries = slices.Clone(trial.Entries)
	for i, e := range trial.Entries {
		if e.Model != nil && e.Model.Wire == wire {
			call := *e.Model
			call.Wire = new(*wire)
			call.Wire.Middle, trial.Entries[i].Model = c.Request, &call
		}
	}
	return trial
}

// firstWire returns a trial's first exchange, whose Middle is the whole request.
func firstWire(trial eval.Trial) *session.Wire {
	for _, e := range trial.Entries {
		if e.Model != nil && e.Model.Wire != nil {
			return e.Model.Wire
		}
	}
	return nil
}

// digest changes whenever a model would be offered something else.
func digest(tools []mcpconn.Tool) string {
	sum := sha256.New()
	for _, tool := range tools {
		fmt.Fprintf(sum, "%q %q %q\n", tool.Alias, tool.Description, tool.InputSchema)
	}
	return fmt.Sprintf("%x", sum.Sum(nil)[:8])
}
