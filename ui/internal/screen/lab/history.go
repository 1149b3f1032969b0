package lab

import (
	"context"
	"errors"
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

// An origin is what an experiment's runs go on from.
type origin struct {
	history []session.Entry
	// recorded is the request that is sampled, and setup is read from it. An imported chat may have neither.
	recorded session.Exchange
	setup    *eval.Setup
}

// readOrigin reads the history before a reply, and the request that it answered.
func readOrigin(ctx context.Context, conv *session.Conversation, replyID string) (o origin, err error) {
	reply, _ := conv.Peek(replyID)
	if reply.Kind != session.KindReply || reply.Parent == "" {
		return o, errors.New("the sampled model call is not in this chat")
	}
	if exchange, err := conv.Exchange(replyID); err == nil {
		o.recorded = session.Exchange{URL: exchange.URL, Request: exchange.Request}
		o.setup = eval.ReadSetup(exchange.Request, conv.Agent())
	}
	o.history, err = historyTo(ctx, conv, reply.Parent)
	return o, err
}

// setupOf returns what a column takes from the recorded request.
func (o origin) setupOf(c *column, agent session.Agent) *eval.Setup {
	if c.PresentTools {
		return o.setup.WithoutTools(agent)
	}
	return o.setup
}

// ready calls then once a stored experiment of samples has its origin.
func (l *Lab) ready(x *experiment, then func()) {
	if x.history != nil {
		then()
		return
	}
	l.s.Go(func(ctx context.Context) func() {
		from, err := readOrigin(ctx, x.conv, x.Entry)
		return func() {
			if l.s.Warn(err); err == nil && x.conv == l.s.Chat.Conversation() {
				x.origin = from
				then()
			}
		}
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
	conv := l.s.Chat.Conversation()
	l.s.Go(func(ctx context.Context) func() {
		history, err := historyTo(ctx, conv, turn[len(turn)-1].ID)
		return func() {
			if l.s.Warn(err); err == nil && conv == l.s.Chat.Conversation() {
				split := len(history) - len(turn) + 1
				use(history[:split], eval.Trial{Entries: history[split:]})
			}
		}
	})
}
