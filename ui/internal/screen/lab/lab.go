// Package lab is where the user experiments on a chat: it sends a request many times, changes one
// thing and sends it again, runs a turn on other models, and keeps what was found. It is no API.
package lab

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/triptych/triptych/mcpconn"
	"github.com/triptych/triptych/provider"
	"github.com/triptych/triptych/provider/redact"
	"github.com/triptych/triptych/session"
	"github.com/triptych/triptych/session/eval"
	"github.com/triptych/triptych/session/store"
	"github.com/triptych/triptych/ui/internal/app/catalog"
	"github.com/triptych/triptych/ui/internal/widget/dialog"
	"github.com/triptych/triptych/ui/internal/widget/evalview"
	"github.com/triptych/triptych/ui/internal/widget/keys"
	"github.com/triptych/triptych/ui/internal/widget/look"
	"github.com/triptych/triptych/ui/internal/widget/shell"
)

// Options are what the lab needs from the settings. All may be left out.
type Options struct {
	Secrets *redact.Secrets
	// Store keeps experiments with the chats of User, and AddChat keeps a run as a chat. Both are nil if nothing is saved.
	Store   *store.Store
	User    string
	AddChat func(ctx context.Context, title string, entries []session.Entry) (id string, err error)
	// OpenModel takes a name as --model does.
	OpenModel func(name string) (provider.Provider, error)
	// NameOf is the reverse of OpenModel. Opened finds a model of this run by its own name, or returns nil.
	NameOf func(provider.Provider) string
	Opened func(name string) provider.Provider
	// StandIns are as [checks.Check.Run] takes them, and ServerFlags are those with which a command reaches the same servers.
	StandIns, ServerFlags func() []string
	// OpensRun says that the first chat is a run of an eval, which is read in the trace.
	OpensRun bool
}

// A Lab holds the experiments of the open chat. Its methods are for Update, except Wait.
type Lab struct {
	// ChecksFile names the file in which a check was saved last.
	ChecksFile func() string
	// FocusTrace gives the Trace pane the keyboard.
	FocusTrace func()

	s       *shell.Shell
	options Options
	hub     *mcpconn.Hub
	// interceptors are the agent's own, without step mode and the lab's.
	interceptors []session.Interceptor

	experiments []*experiment
	loaded      bool // the stored ones are among them
	samples     int  // how many the user asked for last
	casesFile   string
	saved       *savedRun
	jobs        map[*job]bool
	models      map[string]provider.Provider // by the names that columns have for them
	expenses    []session.Expense

	// The chat's turns read these two.
	edits   atomic.Pointer[eval.Edits]
	adopted atomic.Pointer[adoption]

	unsaved sync.WaitGroup
	saves   chan struct{} // closed when the last save has ended
}

// New returns a lab, and the agent that the chat must use for the lab's edits to apply.
func New(s *shell.Shell, agent session.Agent, options Options) (*Lab, session.Agent) {
	l := &Lab{
		s: s, options: options, hub: agent.Hub, interceptors: agent.Interceptors,
		samples: 20, casesFile: "evals.yaml", jobs: map[*job]bool{}, models: map[string]provider.Provider{},
	}
	l.edits.Store(&eval.Edits{})
	if options.StandIns == nil {
		none := func() []string { return nil }
		l.options.StandIns, l.options.ServerFlags = none, none
	}
	if options.NameOf == nil {
		l.options.NameOf, l.options.Opened = provider.Provider.Name, func(string) provider.Provider { return nil }
	}
	agent.Interceptors = append(slices.Clip(agent.Interceptors), l.interceptor())
	return l, agent
}

// Commands are the lab's slash commands, which work on the end of the chat.
func (l *Lab) Commands() []shell.Command {
	atEnd := func(do func(session.Entry)) func(string) {
		return func(string) {
			for _, e := range slices.Backward(l.s.Chat.Conversation().Outline()) {
				if e.Kind == session.KindPrompt && !e.Steered {
					do(e)
					return
				}
			}
			l.s.Warn(errors.New("there is no turn to experiment on yet; send a message first"))
		}
	}
	return []shell.Command{
		{Name: "sample", Help: "Lab: send the last turn's first request many times; test a new tool description or prompt", Run: atEnd(l.Sample)},
		{Name: "compare", Help: "Lab: show the last turn's branches side by side", Run: atEnd(l.Compare)},
		{Name: "versus", Help: "Lab: run the last turn on other models, side by side", Run: atEnd(l.Versus)},
		{Name: "lab", Help: "Lab: list this chat's experiments and edited tools", Run: func(string) { l.withExperiments(l.list) }},
		{Name: "eval", Usage: "[FILE]", Help: "Lab: run saved checks and cases", Run: l.RunSaved},
	}
}

// Edited reports whether the chat's model sees a tool otherwise than its server defines it.
func (l *Lab) Edited(server, tool string) bool {
	_, edited := (*l.edits.Load())[server+"/"+tool]
	return edited
}

// ChatChanged stops what runs, and takes up the edited tools and the expenses of the chat that is open now.
func (l *Lab) ChatChanged() {
	for j := range l.jobs {
		j.stop()
	}
	l.experiments, l.loaded, l.expenses = nil, false, nil
	if l.options.OpensRun {
		l.options.OpensRun = false
		l.FocusTrace()
	}
	l.setEdits(eval.Edits{})
	load(l, store.AttachedEdits, func(stored []eval.Edits) {
		if len(stored) > 0 {
			l.setEdits(stored[0])
		}
	})
	load(l, store.AttachedExpense, func(stored []session.ModelCall) {
		for _, spent := range stored {
			l.expenses = addExpense(l.expenses, spent.Name, spent.Calls, spent.Usage)
		}
	})
}

func (l *Lab) setEdits(edits eval.Edits) {
	if len(*l.edits.Swap(&edits))+len(edits) > 0 {
		l.s.Look.Version++ // The panes mark edited tools in lines that they keep.
	}
}

// list offers all that the lab holds for this chat.
func (l *Lab) list() {
	var items []dialog.Item
	opens := map[string]func(){}
	add := func(label, detail, right string, open func()) {
		id := fmt.Sprint(len(items))
		items, opens[id] = append(items, dialog.Item{ID: id, Label: label, Detail: detail, Right: right}), open
	}
	for _, x := range slices.Backward(l.experiments) {
		when := x.Created.Local().Format("2 Jan 15:04")
		if x.job.running() {
			when = "running"
		}
		add(evalview.Label(x.Title), x.summary(l.s.Look), when, func() { l.show(x) })
	}
	if l.saved != nil {
		add("Saved checks and cases", l.saved.summary(), "", l.saved.show)
	}
	if edits := *l.edits.Load(); len(edits) > 0 {
		add("Stop using edited tools", strings.Join(edited(edits), ", "), "", func() { l.useEdits(eval.Edits{}) })
	}
	dialog.OpenPicker(l.s, dialog.PickerSpec{
		Title: "Lab", Items: items, Choose: func(item dialog.Item) { opens[item.ID]() },
		Empty: fmt.Sprintf("No experiments yet. Try /sample, or press %s on a model call in the trace.", l.s.Keys.Label(keys.TraceSample)),
	})
}

// estimate says what some runs will use, if each uses as much as one did.
func estimate(runs int, one provider.Usage) string {
	var all provider.Usage
	for range runs {
		all = all.Add(one)
	}
	text := "about " + look.Count(all.Input+all.Output) + " tokens"
	if cost := all.CostText(); cost != "" {
		text += " and " + strings.TrimPrefix(cost, "~")
	}
	return text
}

// nameOf returns the name under which a column finds a model again, in this run or a later one.
func (l *Lab) nameOf(model provider.Provider) string {
	name := l.options.NameOf(model)
	l.models[name] = model
	return name
}

// model opens a model by the name that a column has for it.
func (l *Lab) model(name string) (eval.Model, error) {
	if known := l.models[name]; known != nil {
		return catalog.EvalModel(name, known), nil
	}
	if own := l.s.Chat.Agent().Model; own != nil && (own.Name() == name || l.options.NameOf(own) == name) {
		return catalog.EvalModel(name, own), nil
	}
	if l.options.OpenModel == nil {
		return eval.Model{}, session.ErrNoModel
	}
	model, err := l.options.OpenModel(name)
	if err != nil {
		return eval.Model{}, fmt.Errorf("%s: %w", evalview.Label(name), err)
	}
	return catalog.EvalModel(name, model), nil
}

// modelFor opens a model that can run a case.
func (l *Lab) modelFor(c eval.Case, name string) (eval.Model, error) {
	model, err := l.model(name)
	if err != nil {
		return model, err
	}
	return model, model.Admits(c)
}

func (l *Lab) tools() []mcpconn.Tool {
	if l.hub == nil {
		return nil
	}
	return l.hub.Tools()
}
