package lab

import (
	"slices"
	"time"

	tea "charm.land/bubbletea/v2"

	"github.com/triptych/triptych/ui/internal/widget/dialog"
	"github.com/triptych/triptych/ui/internal/widget/evalview"
	"github.com/triptych/triptych/ui/internal/widget/keys"
	"github.com/triptych/triptych/ui/internal/widget/look"
	"github.com/triptych/triptych/ui/internal/widget/shell"
)

// A samplesView has a row for each outcome, and a column for each set-up.
type samplesView struct {
	lab *Lab
	x   *experiment

	cursor dialog.Cursor
	// chosen is the key of the outcome that the user has moved to, which keeps the selection as rows change places.
	chosen *string
	column int
	listY  int
	// newTools says that the servers' tools are no longer those of the selected column.
	newTools  bool
	stopWatch func()

	// mismatch is where the first column's request is not the recorded one, once they have been compared.
	mismatch []string
	compared bool
	checked  int // trials

	frame []string // the last one, or nil after a change
	drawn frameKey
}

type frameKey struct {
	width, height, look int
	spinner             string
}

func (l *Lab) openSamples(x *experiment) {
	v := &samplesView{lab: l, x: x, column: len(x.Columns) - 1}
	if v.column < 0 {
		return
	}
	x.view, x.changed = v, v.refresh
	v.stopWatch = l.onRestart(v.refresh)
	v.refresh()
	l.s.Open(v)
}

func (v *samplesView) refresh() {
	v.frame, v.newTools = nil, v.x.outdated(v.selected(), digest(v.lab.tools()))
	if trials := len(v.x.Columns[0].Trials); trials != v.checked {
		v.checked = trials
		v.mismatch, v.compared = v.x.mismatch()
	}
	if v.chosen != nil {
		v.cursor.Index = slices.IndexFunc(v.x.outcomes, func(o outcome) bool { return o.key == *v.chosen })
	}
}

func (v *samplesView) selected() *column { return v.x.Columns[v.column] }

func (v *samplesView) outcome() (outcome, bool) {
	if at := v.cursor.Index; at >= 0 && at < len(v.x.outcomes) {
		return v.x.outcomes[at], true
	}
	return outcome{}, false
}

// choose keeps the selection on its outcome from now on.
func (v *samplesView) choose() {
	if o, ok := v.outcome(); ok {
		v.chosen = &o.key
	}
}

func (v *samplesView) Title() string {
	return "Samples" + v.lab.s.Look.Glyph.Sep + evalview.Label(v.x.Title)
}

func (v *samplesView) Scope() keys.Scope { return keys.Samples }

func (v *samplesView) Animating() bool { return v.x.job.running() }

func (v *samplesView) Closed() {
	v.x.job.cancel()
	v.x.changed = nil
	v.stopWatch()
}

func (v *samplesView) Size(maxWidth, maxHeight int) (width, height int) {
	const widest, besideOutcomes, fewestRows = 136, 23, 5
	return min(maxWidth, widest), min(maxHeight, besideOutcomes+max(len(v.x.outcomes), fewestRows))
}

func (v *samplesView) Lines(width, height int) []string {
	l := v.lab.s.Look
	key := frameKey{width: width, height: height, look: l.Version}
	if v.x.job.running() {
		key.spinner = l.Spinner(time.Now())
	}
	if v.frame == nil || key != v.drawn {
		v.drawn = key
		v.frame = look.Block(v.draw(max(width, 1), height), width, height)
	}
	return v.frame
}

func (v *samplesView) Hints() []shell.Hint {
	s := v.lab.s
	hints := []shell.Hint{s.Hint(keys.SamplesOpen, ""), s.Hint(keys.SamplesMark, "")}
	if v.x.job.running() {
		return append(hints, s.Hint(keys.SamplesBackground, ""), s.Hint(keys.Stop, "stop"))
	}
	hints = append(hints, s.Hint(keys.SamplesChange, ""), s.Hint(keys.SamplesAgain, ""), s.Hint(keys.SamplesKeep, ""))
	if len(v.selected().Variant.Tools) > 0 && v.column > 0 {
		hints = append(hints, s.Hint(keys.SamplesUse, ""), s.Hint(keys.SamplesCopy, ""))
	}
	if len(v.x.Columns) > 1 {
		hints = append(hints, shell.Hint{Key: s.Look.Glyph.Left + s.Look.Glyph.Right, Text: "column"})
	}
	return hints
}

func (v *samplesView) Mouse(m shell.Mouse) {
	m.Y -= v.listY
	again := v.cursor.Mouse(m, len(v.x.outcomes))
	if v.choose(); again {
		v.open()
	}
	v.frame = nil
}

func (v *samplesView) Key(key tea.KeyPressMsg) bool {
	l, x := v.lab, v.x
	defer v.refresh()
	if x.job.running() && l.s.Keys.Action(keys.Global, key) == keys.Stop {
		x.job.cancel()
		return true
	}
	switch action := l.s.Keys.Action(keys.Samples, key); action {
	case keys.Left:
		v.column = max(v.column-1, 0)
	case keys.Right:
		v.column = min(v.column+1, len(x.Columns)-1)
	case keys.SamplesOpen:
		v.open()
	case keys.SamplesMark:
		if o, ok := v.outcome(); ok && o.example.Error == "" {
			v.choose()
			x.mark(o)
			l.store(x)
		}
	case keys.SamplesChange:
		v.whenIdle(func() { l.pickChange(x, v.column) })
	case keys.SamplesAgain:
		v.whenIdle(func() { l.again(x, v.column) })
	case keys.SamplesKeep:
		v.whenIdle(func() { l.keepExperiment(x) })
	case keys.SamplesUse, keys.SamplesCopy:
		v.useEdits(action == keys.SamplesCopy)
	case keys.SamplesBackground:
		l.background(x)
	default:
		if !v.cursor.Move(action, len(x.outcomes)) {
			return false
		}
		v.choose()
	}
	return true
}

func (v *samplesView) whenIdle(do func()) {
	if s := v.lab.s; v.x.job.running() {
		s.Say("Samples are still coming; " + s.Keys.Label(keys.Stop) + " stops them.")
	} else {
		do()
	}
}

func (v *samplesView) useEdits(copyOnly bool) {
	l := v.lab
	switch edits := l.pending(v.selected().Variant.Tools); {
	case len(edits) == 0:
		l.s.Say("This column's tools are as their servers define them; " + l.s.Keys.Label(keys.SamplesChange) + " changes one.")
	case copyOnly:
		l.s.Copy(l.diff(edits))
	default:
		l.toggleEdits(edits)
	}
}

// open shows the samples of the selected outcome, from the selected column if that has any.
func (v *samplesView) open() {
	o, ok := v.outcome()
	if !ok {
		return
	}
	l, x := v.lab, v.x
	var runs []run
	first := 0
	for i, c := range x.Columns {
		if i == v.column && len(o.trials[c]) > 0 {
			first = len(runs)
		}
		for _, trial := range o.trials[c] {
			runs = append(runs, run{
				name: letter(i) + " " + c.Variant.Name, history: x.history, trial: c.whole(trial),
				recorded: x.recorded.Request, goOn: func() bool { return l.goOn(x, c, trial) },
			})
		}
	}
	l.openRun(runs, first)
}
