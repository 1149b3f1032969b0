package approvals

import (
	"context"
	"encoding/json"
	"strings"
	"time"

	"github.com/triptych/triptych/session"
	"github.com/triptych/triptych/ui/internal/app/termtext"
	"github.com/triptych/triptych/ui/internal/widget/dialog"
	"github.com/triptych/triptych/ui/internal/widget/form"
	"github.com/triptych/triptych/ui/internal/widget/keys"
	"github.com/triptych/triptych/ui/internal/widget/shell"
)

// Approve asks whether a call may run, and reports whether the answer was "always".
// Closing the question refuses the call.
func (a *Asker) Approve(ctx context.Context, call session.Approval) (decision session.Decision, always bool, err error) {
	type verdict struct {
		session.Decision
		always bool
	}
	allow := session.Decision{Allow: true, By: "the user"}
	refuse := verdict{Decision: session.Decision{By: "the user"}}
	tool := call.Tool
	name := termtext.OneLine(tool.FullName(), maxLineBytes)
	q := &question{title: "Approve a tool call", lead: "Run " + name + "?", note: termtext.OneLine(tool.Description, maxLineBytes/2), scope: keys.Approval}
	if tool.Location != "" {
		q.warning = "It runs on " + termtext.OneLine(tool.Location, maxLineBytes)
	}
	q.body.SetText(string(call.Arguments), dialog.Arguments)
	answer, err := ask(ctx, a, name+" needs approval", func(reply func(verdict)) shell.Dialog {
		q.closed = func() { reply(refuse) }
		q.answers = map[keys.Action]func(){
			keys.ApprovalOnce:   with(q, reply, verdict{allow, false}),
			keys.ApprovalAlways: with(q, reply, verdict{allow, true}),
			keys.ApprovalRefuse: with(q, reply, refuse),
			keys.ApprovalEdit: func() {
				form.Open(a.s, form.Spec{
					Title: "Edit, then run " + name, Verb: "run", Schema: tool.InputSchema, Value: call.Arguments,
					Submit: func(edited json.RawMessage) {
						allow.Arguments = edited
						with(q, reply, verdict{allow, false})()
					},
				})
			},
		}
		return q.open(a.s)
	})
	return answer.Decision, answer.always, err
}

// Step pauses before an entry runs, and reports whether to pause before the next
// one too. If the user stops the turn, the error is context.Canceled.
func (a *Asker) Step(ctx context.Context, entry session.Entry) (keepStepping bool, err error) {
	q := &question{title: "Step mode", lead: "Next: a model call", scope: keys.Step}
	if call := entry.Tool; call != nil {
		q.lead = "Next: " + termtext.OneLine(strings.TrimPrefix(call.Server+"/"+call.Name, "/"), maxLineBytes)
		q.body.SetText(call.Arguments, dialog.Arguments)
	} else if entry.Model != nil {
		q.body.SetText(entry.Model.Name, dialog.Text)
	}
	answer, err := ask(ctx, a, "", func(reply func(keys.Action)) shell.Dialog {
		q.closed = func() {
			reply(keys.StepStop)
			a.s.Post(func() { a.stepped = time.Now() }) // once the key that answered is in LastKey
		}
		if !a.stepped.Before(a.s.LastKey) && time.Since(a.stepped) < stillFor {
			q.deaf = func() bool { return false } // The user is stepping, not typing.
		}
		q.answers = map[keys.Action]func(){}
		for _, action := range []keys.Action{keys.StepNext, keys.StepRun, keys.StepStop} {
			q.answers[action] = with(q, reply, action)
		}
		return q.open(a.s)
	})
	if answer == keys.StepStop {
		err = context.Canceled
	}
	return answer != keys.StepRun, err
}

// Confirm asks a question with the answers yes and no. Closing it means no.
func (a *Asker) Confirm(ctx context.Context, title, text string) (bool, error) {
	q := &question{title: title}
	q.body.SetText(text, dialog.Text)
	return a.yesOrNo(ctx, q)
}

func (a *Asker) yesOrNo(ctx context.Context, q *question) (bool, error) {
	return ask(ctx, a, q.Title(), func(reply func(bool)) shell.Dialog {
		q.scope, q.closed = keys.Confirm, func() { reply(false) }
		q.answers = map[keys.Action]func(){keys.ConfirmYes: with(q, reply, true), keys.ConfirmNo: with(q, reply, false)}
		return q.open(a.s)
	})
}
