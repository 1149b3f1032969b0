package lab

import (
	"context"
	"slices"

	"github.com/triptych/triptych/session"
	"github.com/triptych/triptych/session/eval"
)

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
