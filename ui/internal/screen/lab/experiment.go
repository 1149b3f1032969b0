package lab

import (
	"cmp"
	"context"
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

// historyTo reads the branch that ends at an entry, whole but for the traces, which no request needs.
func historyTo(ctx context.Context, conv *session.Conversation, id string) (history []session.Entry, err error) {
	for id != "" {
		e, err := conv.Load(ctx, id)
		if err != nil {
			return nil, err
		}
		if e.Model != nil {
			e.Model = new(*e.Model)
			e.Model.Wire = nil
		}
		if e.Tool != nil {
			e.Tool = new(*e.Tool)
			e.Tool.Frames, e.Tool.Result = nil, nil
		}
		history, id = append(history, e), e.Parent
	}
	slices.Reverse(history)
	return history, nil
}

// withHistory calls use with the open chat's branch that ends at an entry.
func (l *Lab) withHistory(id string, use func([]session.Entry)) {
	conv := l.s.Chat.Conversation()
	l.s.Go(func(ctx context.Context) func() {
		history, err := historyTo(ctx, conv, id)
		return func() {
			if l.s.Warn(err); err == nil && conv == l.s.Chat.Conversation() {
				use(history)
			}
		}
	})
}

// ready calls then once the experiment has the history that its runs go on from.
func (l *Lab) ready(x *experiment, then func()) {
	if x.history != nil {
		then()
		return
	}
	l.withHistory(x.Entry, func(history []session.Entry) {
		if x.history = history; !x.Turn {
			x.history = history[:len(history)-1]
		}
		then()
	})
}

// turnOf returns the entries of the turn on path that has the entry id, from its prompt on.
func turnOf(path []session.Entry, id string) []session.Entry {
	starts := func(e session.Entry) bool { return e.Kind == session.KindPrompt && !e.Steered }
	from := slices.IndexFunc(path, func(e session.Entry) bool { return e.ID == id })
	for from >= 0 && !starts(path[from]) {
		from--
	}
	if from < 0 {
		return nil
	}
	if next := slices.IndexFunc(path[from+1:], starts); next >= 0 {
		return path[from : from+1+next]
	}
	return path[from:]
}

// withTurn calls use with the history up to and with the prompt of an entry's turn, and with what came of it.
func (l *Lab) withTurn(e session.Entry, use func(history []session.Entry, turn eval.Trial)) {
	turn := turnOf(l.s.Chat.Conversation().Outline(), e.ID)
	if len(turn) < 2 || turn[len(turn)-1].Status.Active() {
		l.s.Say("Select a turn that has ended.")
		return
	}
	l.withHistory(turn[len(turn)-1].ID, func(history []session.Entry) {
		split := len(history) - len(turn) + 1
		use(history[:split], eval.Trial{Entries: history[split:]})
	})
}
