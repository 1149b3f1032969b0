package lab

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/triptych/triptych/session"
	"github.com/triptych/triptych/session/eval"
	"github.com/triptych/triptych/ui/internal/widget/dialog"
	"github.com/triptych/triptych/ui/internal/widget/evalview"
	"github.com/triptych/triptych/ui/internal/widget/form"
	"github.com/triptych/triptych/ui/internal/widget/keys"
)

const (
	maxModels    = 3
	versusSchema = `{"type": "object", "required": ["models", "live_tools"], "properties": {
	"models": {"type": "string", "description": "One to three, with commas between, each as --model takes it."},
	"live_tools": {"type": "boolean", "description": "True lets a call that has no recorded result really run, under the usual approvals."}}}`
)

type versusAnswers struct {
	Models string `json:"models,omitempty"`
	Live   bool   `json:"live_tools"`
}

// Versus runs an entry's turn again on other models.
func (l *Lab) Versus(e session.Entry) {
	l.withExperiments(func() {
		l.withTurn(e, func(history []session.Entry, turn eval.Trial) {
			l.askModels(history, turn, versusAnswers{}, "The turn's recorded results answer the calls, and the chat stays as it is.")
		})
	})
}

// askModels opens the form, and opens it again as it was if a model cannot be used.
func (l *Lab) askModels(history []session.Entry, turn eval.Trial, answers versusAnswers, note string) {
	initial, _ := json.Marshal(answers) // Text and booleans always encode.
	form.Open(l.s, form.Spec{
		Title: "Run the turn on other models", Note: note, Schema: json.RawMessage(versusSchema), Verb: "run", Strict: true, Value: initial,
		Submit: func(submitted json.RawMessage) {
			err := json.Unmarshal(submitted, &answers)
			names := strings.Fields(strings.ReplaceAll(answers.Models, ",", " "))
			if len(names) < 1 || len(names) > maxModels {
				err = fmt.Errorf("name 1 to %d models, not %d", maxModels, len(names))
			}
			models, c := make([]eval.Model, len(names)), eval.Case{History: history, Results: turn.Results(), Exact: true, Live: answers.Live}
			for i := 0; i < len(names) && err == nil; i++ {
				models[i], err = l.modelFor(c, names[i])
			}
			if err != nil {
				l.askModels(history, turn, answers, "Not run: "+err.Error())
				return
			}
			l.confirmVersus(models, turn, c)
		},
	})
}

func (l *Lab) confirmVersus(models []eval.Model, turn eval.Trial, c eval.Case) {
	var once eval.Totals
	once.Add(turn)
	conv := l.s.Chat.Conversation()
	l.s.Go(func(ctx context.Context) func() {
		var costs []string
		for _, model := range models {
			costs = append(costs, evalview.Label(model.Name)+" will use "+estimate(1, priced(ctx, model, once.Usage))+".")
		}
		return func() {
			if conv != l.s.Chat.Conversation() {
				return
			}
			dialog.OpenConfirm(l.s, dialog.ConfirmSpec{Title: "Run the turn?", Text: strings.Join(costs, "\n"), Yes: func() {
				prompt := c.History[len(c.History)-1]
				x := l.newExperiment(prompt.ID, prompt, origin{history: c.History})
				x.Turn = true
				for _, model := range models {
					x.Columns = append(x.Columns, &column{Model: model.Name, Variant: eval.Variant{Tools: *l.edits.Load()}})
				}
				l.s.Warn(l.run(x, c, 1, x.Columns...))
				l.show(x)
			}})
		}
	})
}

// Compare shows the branches of an entry's turn in columns, with its runs on other models.
func (l *Lab) Compare(e session.Entry) {
	turn := turnOf(l.s.Chat.Conversation().Outline(), e.ID)
	if turn == nil {
		l.s.Say("Select a turn.")
		return
	}
	l.withExperiments(func() { l.openSides(turn[0].ID, nil) })
}

// A side is one way in which a chat went on. Its trial begins with the prompt.
type side struct {
	name    string
	model   string // of a branch, in brackets
	trial   eval.Trial
	running bool
}

// branchesFrom returns each branch that has a prompt or another in its place, from there to its end. The one that ends at leaf is first.
func branchesFrom(entries []session.Entry, prompt session.Entry, leaf string) (sides []side) {
	byID, inner := map[string]session.Entry{}, map[string]bool{}
	for _, e := range entries {
		if _, below := byID[e.Parent]; below || e.Kind == session.KindPrompt && e.Parent == prompt.Parent {
			byID[e.ID], inner[e.Parent] = e, true
		}
	}
	for _, last := range entries {
		if _, below := byID[last.ID]; !below || inner[last.ID] {
			continue
		}
		var path []session.Entry
		model := ""
		for e, found := last, true; found; e, found = byID[e.Parent] {
			if path = append(path, e); e.Kind == session.KindReply {
				model = cmp.Or(model, " ("+evalview.Label(e.Model.Name)+")")
			}
		}
		slices.Reverse(path)
		at := len(sides)
		if last.ID == leaf {
			at = 0
		}
		sides = slices.Insert(sides, at, side{name: fmt.Sprint("branch ", len(sides)+1, model), model: model, trial: eval.Trial{Entries: path}})
	}
	return sides
}

// A sidesView has one side on the left, and a tab for each of the others.
type sidesView struct {
	lab      *Lab
	history  []session.Entry // up to and with the prompt
	branches []side
	x        *experiment // nil unless it was opened on one
	left     int
	viewer   *dialog.Viewer
}

func (l *Lab) openSides(promptID string, x *experiment) {
	conv := l.s.Chat.Conversation()
	outline := conv.Outline()
	l.s.Go(func(ctx context.Context) func() {
		history, err := historyTo(ctx, conv, promptID)
		if err == nil && (len(history) == 0 || history[len(history)-1].Kind != session.KindPrompt) {
			err = errors.New("this experiment's prompt is not in the chat")
		}
		if err != nil {
			return func() { l.s.Warn(err) }
		}
		v := &sidesView{lab: l, history: history, x: x, branches: branchesFrom(conv.Entries(), history[len(history)-1], outline[len(outline)-1].ID)}
		if turn := turnOf(outline, promptID); x != nil && turn != nil { // The runs are of one turn, so the chat's side ends with it.
			own := &v.branches[0].trial
			own.Entries = own.Entries[:min(len(turn), len(own.Entries))]
			v.branches = []side{{name: "this chat" + v.branches[0].model, trial: *own}}
		}
		return v.open
	})
}

func (v *sidesView) sides() []side {
	prompt := v.history[len(v.history)-1]
	sides := slices.Clone(v.branches)
	for _, x := range v.lab.experiments {
		if !x.Turn || x.Entry != prompt.ID || v.x != nil && x != v.x {
			continue
		}
		for _, c := range x.Columns {
			s := side{name: evalview.Label(c.Model), trial: eval.Trial{Entries: []session.Entry{prompt}}, running: len(c.Trials) < c.wanted}
			for _, trial := range c.Trials {
				s.trial = eval.Trial{Entries: append(s.trial.Entries, c.whole(trial).Entries...), Error: trial.Error}
			}
			sides = append(sides, s)
		}
	}
	return sides
}

func (v *sidesView) open() {
	l := v.lab
	if len(v.sides()) < 2 {
		l.s.Say("This turn has one branch. Rerun or edit it to make another, or try /versus.")
		return
	}
	// right finds a tab's side. The last tab, of totals, stands for the last side.
	right := func(tab int) int {
		if tab = min(tab, len(v.sides())-2); tab >= v.left {
			tab++
		}
		return tab
	}
	spec := dialog.ViewerSpec{Title: "Side by side", Scope: keys.Sides, Tabs: v.tabs(), Actions: map[keys.Action]func(int){
		keys.SidesPin: func(tab int) {
			v.left = right(tab)
			v.viewer.SetTabs(v.tabs())
		},
		keys.SidesOpen: func(tab int) {
			s := v.sides()[right(tab)]
			l.openRun([]run{{name: s.name, history: v.history[:len(v.history)-1], trial: s.trial}}, 0)
		},
	}}
	x := v.x
	if x != nil && x.job.running() {
		spec.Actions[keys.SidesBackground] = func(int) { l.background(x) }
		spec.Closed = func() {
			x.job.cancel()
			x.changed = nil
		}
	}
	if v.viewer = dialog.OpenViewer(l.s, spec); spec.Closed != nil {
		x.view, x.changed = v.viewer, func() {
			if v.viewer.SetTabs(v.tabs()); !x.job.running() {
				delete(spec.Actions, keys.SidesBackground)
			}
		}
	}
}

func (v *sidesView) tabs() (tabs []dialog.Tab) {
	l, sides := v.lab.s.Look, v.sides()
	left := sides[v.left]
	for i, s := range sides {
		if i != v.left {
			tabs = append(tabs, dialog.Tab{Name: s.name, Draw: func(width int) []string { return drawSides(l, left, s, width) }})
		}
	}
	pinned := v.left
	return append(tabs, dialog.Tab{Name: "Totals", Draw: func(width int) []string { return drawTotals(l, sides, pinned, width) }})
}
