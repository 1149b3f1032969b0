package lab

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/triptych/triptych/provider"
	"github.com/triptych/triptych/session"
	"github.com/triptych/triptych/session/eval"
	"github.com/triptych/triptych/ui/internal/widget/evalview"
	"github.com/triptych/triptych/ui/internal/widget/keys"
)

// An adoption is a sample that is to be the chat's next reply after an entry.
type adoption struct {
	conv  *session.Conversation
	after string
	reply provider.Reply
}

// fits reports whether a call is the one that the sample is for. The turn may have put a note or a summary first.
func (a *adoption) fits(call session.Entry) bool {
	parent, found := a.conv.Peek(call.Parent)
	for found && parent.ID != a.after && (parent.Kind == session.KindNote || parent.Kind == session.KindSummary) {
		parent, found = a.conv.Peek(parent.Parent)
	}
	return found && parent.ID == a.after
}

// interceptor gives the chat its edited tools, and a sample that it is to go on from.
func (l *Lab) interceptor() session.Interceptor {
	var next *adoption // One turn runs at a time.
	return session.Interceptor{
		BeforeStart: func(_ context.Context, call session.Entry) error {
			switch call.Kind {
			case session.KindReply:
				if next = l.adopted.Swap(nil); next != nil && !next.fits(call) {
					next = nil
				}
			case session.KindSummary:
				next = nil
			default:
			}
			return nil
		},
		Model: func(ctx context.Context, request provider.Request, send session.ModelFunc) (provider.Reply, error) {
			if adopted := next; adopted != nil {
				next = nil
				return adopted.reply, nil
			}
			return l.edits.Load().Interceptor(l.hub).Model(ctx, request, send)
		},
	}
}

// goOn retries the sampled reply with a sample for its answer. Its calls then run, under the usual rules.
func (l *Lab) goOn(x *experiment, c *column, trial eval.Trial) (started bool) {
	old, _ := x.conv.Peek(x.Entry)
	at := slices.IndexFunc(trial.Entries, func(e session.Entry) bool { return e.Kind == session.KindReply && e.Status == session.StatusDone })
	model, err := l.model(c.Model)
	switch {
	case at < 0:
		err = errors.New("this sample has no reply to continue from")
	case l.s.Chat.Busy():
		err = fmt.Errorf("a turn is running; %s in the chat stops it", l.s.Keys.Label(keys.Stop))
	}
	if l.s.Warn(err); err != nil {
		return false
	}
	if agent := l.s.Chat.Agent(); agent.Model != model.Provider {
		agent.Model = model.Provider
		l.s.Chat.SetAgent(agent)
		l.s.Say("The chat's model is now " + evalview.Label(c.Model) + ", which wrote this sample.")
	}
	e := trial.Entries[at]
	reply := provider.Reply{Message: e.Message, Finish: e.Model.Finish, Usage: e.Model.Usage}
	reply.Message.Replay = e.Model.Replay
	reply.Usage.Cost.Dollars = 0 // It is among the experiments' expenses.
	l.adopted.Store(&adoption{x.conv, old.Parent, reply})
	l.background(x)
	l.s.Chat.Retry(x.Entry)
	return true
}
