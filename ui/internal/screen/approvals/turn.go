package approvals

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/tidwall/gjson"

	"github.com/triptych/triptych/mcpconn"
	"github.com/triptych/triptych/provider/base/jsontext"
	"github.com/triptych/triptych/provider/base/userpath"
	"github.com/triptych/triptych/session"
	"github.com/triptych/triptych/ui/internal/app/grants"
	"github.com/triptych/triptych/ui/internal/app/termtext"
	"github.com/triptych/triptych/ui/internal/widget/dialog"
	"github.com/triptych/triptych/ui/internal/widget/form"
	"github.com/triptych/triptych/ui/internal/widget/keys"
	"github.com/triptych/triptych/ui/internal/widget/toolview"
)

// maxComparedFile is the largest file that a write is compared with.
const maxComparedFile = 4 << 20

// Approver returns what asks whether a call of one of hub's tools may run.
func (d *Dock) Approver(hub *mcpconn.Hub) grants.Ask {
	return func(ctx context.Context, call grants.Question) (grants.Answer, error) {
		q := approvalQuestion(call, sharesOurFiles(hub, call.Tool))
		return ask(ctx, d, q, termtext.OneLine(call.Tool.FullName(), maxLineBytes)+" needs approval", func(reply func(grants.Answer)) {
			d.bindApproval(q, call, reply)
		})
	}
}

func approvalQuestion(call grants.Question, local bool) *question {
	q := &question{title: "Run " + termtext.OneLine(call.Tool.FullName(), maxLineBytes) + "?", entryID: call.EntryID}
	if call.Total > 1 {
		q.title += fmt.Sprintf(" · %d of %d", call.Position, call.Total)
	}
	var warnings []string
	if call.Tool.Location != "" {
		warnings = append(warnings, "It runs on "+termtext.OneLine(call.Tool.Location, maxLineBytes)+".")
	}
	if call.AskReason != "" {
		warnings = append(warnings, "A hook wants you asked, whatever you have allowed: "+termtext.OneLine(call.AskReason, maxLineBytes))
	}
	if arguments := gjson.ParseBytes(call.Arguments); arguments.IsObject() && len(arguments.Map()) == 0 {
		q.note = "It has no arguments."
	}
	var current func(string) (string, bool)
	if local {
		current = readTextFile
	}
	q.body = []*toolview.Text{toolview.Arguments(string(call.Arguments), current)}
	switch lapse := call.Lapse; {
	case lapse == nil:
	case lapse.Before == nil:
		warnings = append(warnings, "You had allowed this tool, but its server's command or address has changed.")
	default:
		warnings = append(warnings, "You had allowed this tool, but its definition has changed.")
		before, _ := jsontext.Indent(string(lapse.Before))
		after, _ := jsontext.Indent(string(lapse.After))
		q.body = slices.Insert(q.body, 0, toolview.Diff(before, after))
	}
	q.warning = strings.Join(warnings, " ")
	return q
}

func (d *Dock) bindApproval(q *question, call grants.Question, reply func(grants.Answer)) {
	allow := session.Decision{Allow: true}
	q.scope, q.yes, q.dismiss = keys.Approval, keys.ApprovalOnce, with(reply, grants.Answer{})
	q.replyHint = "refuses the call with this reason"
	q.reply = func(reason string) bool {
		reply(grants.Answer{Decision: session.Decision{Reason: "the user refused this call and said: " + reason}})
		return true
	}
	q.answers = map[keys.Action]func(){
		keys.ApprovalOnce:   with(reply, grants.Answer{Decision: allow}),
		keys.ApprovalRefuse: q.dismiss,
		keys.ApprovalAlways: func() {
			q.menu = new(menu)
			for _, scope := range call.Scopes {
				q.menu.choices = append(q.menu.choices, choice{scope.Label, scope.Covers, with(reply, grants.Answer{Decision: allow, Scope: &scope})})
			}
		},
		keys.ApprovalEdit: func() {
			q.dialog = form.Open(d.s, form.Spec{
				Title: "Edit, then run " + call.Tool.FullName(), Verb: "run", Schema: call.Tool.InputSchema, Value: call.Arguments,
				Submit: func(edited json.RawMessage) {
					reply(grants.Answer{Decision: session.Decision{Allow: true, Arguments: edited}})
				},
			})
		},
		keys.ApprovalRaw: func() {
			q.dialog = dialog.OpenViewer(d.s, dialog.ViewerSpec{Title: call.Tool.FullName(), Tabs: []dialog.Tab{
				{Name: "Arguments", Text: string(call.Arguments), Format: dialog.JSON},
				{Name: "Description", Text: call.Tool.Description},
				{Name: "Definition", Text: string(call.Tool.Raw), Format: dialog.JSON},
			}})
		},
	}
	if call.Position < call.Total {
		q.answers[keys.ApprovalAllowRest] = with(reply, grants.Answer{Decision: allow, Rest: true})
		q.answers[keys.ApprovalRefuseRest] = with(reply, grants.Answer{Rest: true})
	}
}

// sharesOurFiles reports whether a tool runs in a process on this machine, where a path means the file that we see.
func sharesOurFiles(hub *mcpconn.Hub, tool mcpconn.Tool) bool {
	return tool.Location == "" && slices.ContainsFunc(hub.Servers(), func(s mcpconn.Status) bool {
		return s.Name == tool.Server && (s.Transport == mcpconn.TransportStdio || s.Transport == mcpconn.TransportInProcess)
	})
}

// readTextFile reads a file's exact text. It never opens a pipe or a device, which could block.
func readTextFile(path string) (text string, found bool) {
	path = userpath.ExpandHome(path)
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() || info.Size() > maxComparedFile {
		return "", false
	}
	data, err := os.ReadFile(path)
	return string(data), err == nil && utf8.Valid(data)
}

// Step pauses before an entry runs, and reports whether to pause before the next
// one too. If the user stops the turn, the error is [session.ErrStopped].
func (d *Dock) Step(ctx context.Context, entry session.Entry) (keepStepping bool, err error) {
	q := &question{title: "Step mode", lead: "Next: a model call", scope: keys.Step, entryID: entry.ID}
	if call := entry.Tool; call != nil {
		q.lead = "Next: " + termtext.OneLine(strings.TrimPrefix(call.Server+"/"+call.Name, "/"), maxLineBytes)
		q.body = []*toolview.Text{toolview.Arguments(call.Arguments, nil)}
	} else if entry.Model != nil {
		q.lead += " to " + termtext.OneLine(entry.Model.Name, maxLineBytes)
	}
	answer, err := ask(ctx, d, q, "", func(reply func(keys.Action)) {
		q.dismiss, q.answers = with(reply, keys.StepStop), map[keys.Action]func(){}
		for _, action := range []keys.Action{keys.StepNext, keys.StepRun, keys.StepStop} {
			q.answers[action] = with(reply, action)
		}
	})
	if answer == keys.StepStop {
		err = session.ErrStopped
	}
	return answer != keys.StepRun, err
}

// Confirm asks a question with the answers yes and no.
func (d *Dock) Confirm(ctx context.Context, title, text string) (bool, error) {
	return d.yesOrNo(ctx, &question{title: title, body: []*toolview.Text{toolview.Exact(text)}})
}

func (d *Dock) yesOrNo(ctx context.Context, q *question) (bool, error) {
	return ask(ctx, d, q, q.title, func(reply func(bool)) {
		q.scope, q.yes, q.dismiss = keys.Confirm, keys.ConfirmYes, with(reply, false)
		q.answers = map[keys.Action]func(){keys.ConfirmYes: with(reply, true), keys.ConfirmNo: q.dismiss}
	})
}
