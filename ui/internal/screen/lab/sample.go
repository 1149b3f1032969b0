package lab

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/triptych/triptych/mcpconn"
	"github.com/triptych/triptych/provider"
	"github.com/triptych/triptych/session"
	"github.com/triptych/triptych/session/eval"
	"github.com/triptych/triptych/ui/internal/widget/dialog"
	"github.com/triptych/triptych/ui/internal/widget/evalview"
	"github.com/triptych/triptych/ui/internal/widget/keys"
)

const maxSamples = 1000

// Sample sends a model call's request many times. For a tool call that is the
// call that asked for it, and for a prompt its first. One that has samples shows them.
func (l *Lab) Sample(e session.Entry) {
	conv := l.s.Chat.Conversation()
	turn := turnOf(conv.Outline(), e.ID)
	var reply session.Entry
	passed := false
	for _, other := range turn {
		if other.Kind == session.KindReply && (!passed || reply.ID == "") {
			reply = other
		}
		passed = passed || other.ID == e.ID
	}
	model := l.s.Chat.Agent().Model
	switch {
	case reply.ID == "" || reply.Status.Active():
		l.s.Say("Select a model call that has ended.")
		return
	case model == nil:
		l.s.Warn(errors.New("no model is set; pick one with /model"))
		return
	}
	l.withExperiments(func() {
		if at := slices.IndexFunc(l.experiments, func(x *experiment) bool { return x.Entry == reply.ID }); at >= 0 {
			l.show(l.experiments[at])
			return
		}
		first := &column{Model: model.Name(), Variant: eval.Variant{Name: "as sent", Tools: *l.edits.Load()}, Tools: digest(l.tools())}
		l.s.Go(func(ctx context.Context) func() {
			history, err := historyTo(ctx, conv, reply.Parent)
			if exchange, err := conv.Exchange(reply.ID); err == nil { // An imported chat has no requests.
				first.asSent(exchange.Request, l.tools())
			}
			used := reply.Model.Usage
			if used.Input == 0 { // The call failed.
				used.Input = reply.Model.Counted
			}
			if reply.Model.Name != model.Name() {
				used, first.Variant.Name = priced(ctx, eval.Model{Provider: model}, used), model.Name()
			}
			return func() {
				if l.s.Warn(err); err == nil && conv == l.s.Chat.Conversation() {
					l.askSamples(first.Model, used, func() {
						x := l.newExperiment(reply.ID, turn[0], history)
						l.addColumn(x, first)
						l.show(x)
					})
				}
			}
		})
	})
}

// asSent makes the column offer the tools that a recorded request did, with the descriptions that they had then.
func (c *column) asSent(request []byte, tools []mcpconn.Tool) {
	edits, offer, searching := eval.Edits{}, []string{}, false
	maps.Copy(edits, c.Variant.Tools)
	for _, sent := range gjson.GetBytes(request, "tools").Array() {
		if function := sent.Get("function"); function.Exists() {
			sent = function
		}
		name, description := sent.Get("name").Str, sent.Get("description").Str
		at := slices.IndexFunc(tools, func(t mcpconn.Tool) bool { return t.Alias == name })
		if at < 0 {
			searching = true // It was the loop's own tool, or is gone, so the list cannot be made again.
			continue
		}
		full := tools[at].FullName()
		offer = append(offer, full)
		if edit := edits[full]; description != "" && description != edits.Apply(tools[at]).Description {
			edit.Description = &description
			edits[full], c.Tools = edit, "" // These are not the tools of now.
		}
	}
	if c.Variant.Tools = edits; !searching && len(offer) > 0 {
		c.Variant.Offer = offer
	}
}

func (l *Lab) askSamples(model string, one provider.Usage, start func()) {
	count := func(text string) (int, error) {
		n, err := strconv.Atoi(strings.TrimSpace(cmp.Or(text, strconv.Itoa(l.samples))))
		if err != nil || n < 1 || n > maxSamples {
			return 0, fmt.Errorf("give a number from 1 to %d", maxSamples)
		}
		return n, nil
	}
	dialog.OpenInput(l.s, dialog.InputSpec{
		Title: "How many samples?", Placeholder: strconv.Itoa(l.samples),
		Note: fmt.Sprintf("This request goes to %s again and again. No tool runs, and the chat stays as it is.\n\n%d will use %s. %s stops them.",
			evalview.Label(model), l.samples, estimate(l.samples, one), l.s.Keys.Label(keys.Stop)),
		Check: func(_ context.Context, text string) error {
			_, err := count(text)
			return err
		},
		Submit: func(text string) {
			l.samples, _ = count(text)
			start()
		},
	})
}

// addColumn samples a new set-up.
func (l *Lab) addColumn(x *experiment, c *column) {
	if l.sampleMore(x, c) {
		x.Columns = append(x.Columns, c)
		if view, ok := x.view.(*samplesView); ok {
			view.column = len(x.Columns) - 1
			view.refresh()
		}
	}
}

func (l *Lab) sampleMore(x *experiment, c *column) (started bool) {
	err := l.run(x, eval.Case{History: x.history, FirstReply: true}, l.samples, c)
	l.s.Warn(err)
	return err == nil
}

// again adds samples to a column, or starts one for the servers' new tools.
func (l *Lab) again(x *experiment, from int) {
	old, now := x.Columns[from], digest(l.tools())
	if old.Tools == now {
		l.sampleMore(x, old)
		return
	}
	c := old.derive(from, "new tools", now)
	c.Variant.Tools, c.Variant.Offer = nil, nil
	l.addColumn(x, c)
}

// derive returns an empty column with the same set-up, to be changed.
func (c *column) derive(index int, name, tools string) *column {
	derived := &column{Model: c.Model, Variant: c.Variant, From: index, Tools: tools}
	derived.Variant.Name, derived.Variant.Tools = name, eval.Edits{}
	maps.Copy(derived.Variant.Tools, c.Variant.Tools)
	return derived
}

// one is what a sample of the column uses.
func (c *column) one() provider.Usage {
	var one eval.Totals
	if at := slices.IndexFunc(c.Trials, func(t eval.Trial) bool { return t.Error == "" }); at >= 0 {
		one.Add(c.Trials[at])
	}
	return one.Usage
}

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
		err = errors.New("this sample has no reply to go on from")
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
