package trace

import (
	"errors"
	"slices"

	tea "charm.land/bubbletea/v2"

	"github.com/triptych/triptych/session"
	"github.com/triptych/triptych/ui/internal/widget/keys"
	"github.com/triptych/triptych/ui/internal/widget/shell"
)

// Scope implements shell.View.
func (p *Pane) Scope() keys.Scope { return p.query.Scope(keys.Trace) }

// Hints implements shell.Hinter, with only what the selected row allows.
func (p *Pane) Hints() []shell.Hint {
	r := p.selected()
	if p.query.Typing {
		return p.s.ScopeHints(keys.Line)
	}
	if r == nil {
		return nil
	}
	hints := []shell.Hint{p.s.Hint(keys.TraceOpen, "")}
	branched := slices.ContainsFunc(r.turn.rows, func(r *row) bool {
		_, of := p.branch(r)
		return of > 1
	})
	if branched {
		hints = append(hints, shell.Hint{Key: p.s.Keys.Label(keys.TracePreviousBranch) + p.s.Keys.Label(keys.TraceNextBranch), Text: "branch"})
	}
	for _, action := range p.rowActions() {
		switch hint := p.s.Hint(action.inPane, ""); {
		case hint.Text == "" || action.refusal(r.Entry) != "":
		case action.inPane != keys.TraceCompare:
			hints = append(hints, hint)
		case branched: // It goes beside the keys that switch branches.
			hints = slices.Insert(hints, 2, hint)
		}
	}
	return append(hints, p.s.Hint(keys.TraceFilter, ""))
}

// Key implements shell.View.
func (p *Pane) Key(key tea.KeyPressMsg) bool {
	p.SetFocus(true)
	p.frame.valid = false
	switch action := p.s.Keys.Action(keys.Trace, key); {
	case p.query.Key(p.s, key, p.refilter):
		return true
	case p.query.Typing:
		return p.move(action)
	default:
		return p.Do(action)
	}
}

// Paste implements shell.Paster.
func (p *Pane) Paste(text string) { p.query.Paste(text, p.refilter) }

// Cursor implements shell.Cursored.
func (p *Pane) Cursor() (x, y int, ok bool) { return p.query.Cursor(0) }

// Mouse implements shell.Pointer. A click selects a row, and a second one opens it.
func (p *Pane) Mouse(m shell.Mouse) {
	m.Y -= p.frame.listY
	before := p.cursor.Index
	if p.cursor.Mouse(m, len(p.shown)) {
		p.open(p.selected(), "")
	} else if p.cursor.Index != before {
		p.moved()
	}
}

// Do implements shell.Doer.
func (p *Pane) Do(action keys.Action) bool {
	switch action {
	case keys.TraceFilter:
		p.query.Typing, p.frame.valid = true, false
		return true
	case keys.TraceFilterBy:
		p.narrow()
		return true
	}
	r := p.selected()
	if r == nil {
		onRow := p.s.Keys.Binding(action).Scope == keys.Trace
		if onRow { // The palette offers it all the same.
			p.s.Say("The trace has no row for that yet.")
		}
		return onRow
	}
	switch action {
	case keys.TraceOpen:
		p.open(r, "")
	case keys.Left, keys.Right:
		p.fold(r, action == keys.Left)
	case keys.TraceCopy:
		p.withText(r.Entry, p.s.Copy)
	case keys.TracePreviousBranch:
		p.switchBranch(r, -1)
	case keys.TraceNextBranch:
		p.switchBranch(r, 1)
	default:
		return p.move(action) || p.Act(action, r.Entry)
	}
	return true
}

func (p *Pane) move(action keys.Action) bool {
	if !p.cursor.Move(action, len(p.shown)) {
		return false
	}
	p.moved()
	return true
}

// moved takes the conversation to the selected row.
func (p *Pane) moved() {
	p.frame.valid = false
	if r := p.selected(); r != nil {
		p.s.Chat.Reveal(r.ID, p)
	}
}

func (p *Pane) fold(r *row, folded bool) {
	if r.turn.head != nil && r.turn.folded != folded && p.filter.empty() {
		r.turn.folded = folded
		p.relist(r.turn.head)
	}
}

// switchBranch steps at the nearest fork in r's turn, looking up first, or else above that turn.
func (p *Pane) switchBranch(r *row, step int) {
	at := slices.Index(r.turn.rows, r)
	above := slices.Clone(r.turn.rows[:at+1])
	slices.Reverse(above)
	for _, near := range append(above, r.turn.rows[at+1:]...) {
		if _, of := p.branch(near); of > 1 {
			r = near
			break
		}
	}
	p.s.Chat.SwitchBranch(r.ID, step)
}

// A rowAction is something to do with one entry, from the pane or from its story.
type rowAction struct {
	inPane, inStory keys.Action
	// refusal says why the entry does not allow the action, or is empty.
	refusal func(session.Entry) string
	run     func(session.Entry)
}

func (p *Pane) rowActions() []rowAction {
	actions := []rowAction{
		{keys.TraceRerun, keys.StoryRerun, cannotRerun, p.rerun},
		{keys.TraceEdit, keys.StoryEdit, cannotEdit, p.edit},
		{keys.TraceWhatIf, keys.StoryWhatIf, p.cannotWhatIf, p.whatIf},
		{keys.TraceCommand, keys.StoryCommand, cannotCopyCommand, p.copyCommand},
		{keys.TraceCheck, keys.StoryCheck, cannotCheck, p.saveCheck},
		{keys.TraceAttach, keys.StoryAttach, cannotAttach, p.attach},
	}
	lab := p.options.Lab
	if lab == nil {
		return actions
	}
	// The lab may change the branch, which would leave a story open on a row that is gone.
	leaving := func(run func(session.Entry)) func(session.Entry) {
		return func(e session.Entry) {
			p.closeStory()
			run(e)
		}
	}
	return slices.Concat([]rowAction{{keys.TraceSample, keys.StorySample, cannotExperiment, leaving(lab.Sample)}}, actions[:3], []rowAction{
		{keys.TraceVersus, keys.StoryVersus, cannotExperiment, leaving(lab.Versus)},
		{keys.TraceCompare, keys.StoryCompare, cannotExperiment, leaving(lab.Compare)},
		{keys.TraceKeep, keys.StoryKeep, cannotExperiment, leaving(lab.Keep)},
	}, actions[3:])
}

// Act does one of the pane's actions to an entry, and reports whether it is such an action.
func (p *Pane) Act(action keys.Action, e session.Entry) bool {
	for _, a := range p.rowActions() {
		if action != a.inPane {
			continue
		}
		p.s.Load(e, func(e session.Entry) {
			if why := a.refusal(complete(e)); why != "" {
				p.s.Warn(errors.New(why))
			} else {
				a.run(complete(e))
			}
		})
		return true
	}
	return false
}
