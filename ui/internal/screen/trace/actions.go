package trace

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"github.com/tidwall/gjson"

	"github.com/triptych/triptych/mcpconn"
	"github.com/triptych/triptych/session"
	"github.com/triptych/triptych/ui/internal/widget/dialog"
	"github.com/triptych/triptych/ui/internal/widget/form"
	"github.com/triptych/triptych/ui/internal/widget/keys"
	"github.com/triptych/triptych/ui/internal/widget/look"
	"github.com/triptych/triptych/ui/internal/widget/shell"
	"github.com/triptych/triptych/ui/internal/widget/toolview"
)

const stillActive = "This call has not ended yet."

func cannotRerun(e session.Entry) string {
	switch {
	case e.Status.Active():
		return stillActive
	case e.Kind == session.KindHook:
		return "A hook cannot be rerun by hand. It runs only when its event occurs."
	case e.Kind == session.KindRemote:
		return "A remote agent made this call, so only that agent can make it again."
	case e.Kind == session.KindSummary:
		return "/compact makes a new summary."
	}
	return ""
}

func cannotExperiment(e session.Entry) string {
	switch {
	case e.Kind == session.KindManual || e.Kind == session.KindSummary:
		return "Select a turn, a model call, or a tool call that the model made."
	case e.Status.Active():
		return stillActive
	}
	return ""
}

func cannotEdit(e session.Entry) string {
	if isModel(e) {
		return "Select a tool call to edit its arguments, or a turn to edit its prompt."
	}
	return cannotRerun(e)
}

func (p *Pane) cannotWhatIf(e session.Entry) string {
	switch {
	case e.Status.Active() && isCall(e):
		return stillActive
	case p.modelsCall(e).Kind != session.KindResult:
		return "Select a tool call that the model made, or a rerun of one: what-if changes the result that it received."
	}
	return ""
}

// modelsCall follows a rerun back to the call that it began with.
func (p *Pane) modelsCall(e session.Entry) session.Entry {
	for r := p.row(e.ID); r != nil && r.Kind == session.KindManual; r = p.row(e.ID) {
		earlier, _ := p.compared(r)
		if earlier == nil {
			break
		}
		e = *earlier
	}
	return e
}

func cannotAttach(e session.Entry) string {
	switch {
	case !isCall(e):
		return "Select a tool call to attach its result."
	case e.Status.Active():
		return stillActive
	}
	return ""
}

func (p *Pane) withText(e session.Entry, use func(text string)) {
	p.s.Load(e, func(e session.Entry) {
		p.s.Go(func(context.Context) func() {
			text := toolview.ResultText(&e)
			return func() { use(text) }
		})
	})
}

// tool finds the tool of an earlier call among those that are connected now.
func (p *Pane) tool(call *session.ToolCall) (mcpconn.Tool, error) {
	hub := p.s.Chat.Agent().Hub
	if hub == nil {
		return mcpconn.Tool{}, errors.New("no server is connected; add one in the Servers pane")
	}
	if call.Server == "" {
		return hub.Resolve(call.Name)
	}
	tools := hub.Tools()
	if at := slices.IndexFunc(tools, func(t mcpconn.Tool) bool { return t.Server == call.Server && t.Name == call.Name }); at >= 0 {
		return tools[at], nil
	}
	return mcpconn.Tool{}, fmt.Errorf("%s/%s is not among the tools now; connect its server in the Servers pane", call.Server, call.Name)
}

func (p *Pane) rerun(e session.Entry) {
	if !isCall(e) {
		p.closeStory()
		p.s.Chat.Retry(e.ID)
		return
	}
	tool, err := p.tool(e.Tool)
	if err != nil {
		p.s.Warn(err)
		return
	}
	arguments := json.RawMessage(e.Tool.Arguments)
	if !isObject(e.Tool.Arguments) {
		p.edit(e)
		return
	}
	// One stray key must not repeat a write, so the first rerun of such a tool asks.
	key := tool.FullName()
	harmless := gjson.GetBytes(tool.Raw, "annotations.readOnlyHint").Bool() || !p.s.Chat.Agent().Hub.NeedsApproval(tool, arguments)
	if harmless || p.mayRerun[key] && e.Status == session.StatusDone {
		p.callAgain(e, tool, arguments)
		return
	}
	dialog.OpenConfirm(p.s, dialog.ConfirmSpec{
		Title: "Run " + name(e) + " again?",
		Text:  "It really runs, and may change things.\n\n" + indented(head(e.Tool.Arguments, sectionBytes)),
		Yes: func() {
			p.mayRerun[key] = true
			p.callAgain(e, tool, arguments)
		},
	})
}

func isObject(text string) bool { return gjson.Valid(text) && gjson.Parse(text).IsObject() }

func (p *Pane) edit(e session.Entry) {
	if !isCall(e) {
		p.closeStory()
		p.s.Chat.Edit(e.ID)
		return
	}
	tool, err := p.tool(e.Tool)
	if err != nil {
		p.s.Warn(err)
		return
	}
	title := "Run " + name(e) + " again"
	if isObject(e.Tool.Arguments) {
		form.Open(p.s, form.Spec{
			Title: title, Note: tool.Description, Schema: tool.InputSchema, Verb: "run", Value: json.RawMessage(e.Tool.Arguments),
			Submit: func(arguments json.RawMessage) { p.callAgain(e, tool, arguments) },
		})
		return
	}
	dialog.OpenEditor(p.s, dialog.EditorSpec{
		Title: title, Note: "The model's arguments are not a JSON object. Fix them first.", Text: e.Tool.Arguments, Format: dialog.JSON,
		Check: func(text string) error {
			if !isObject(text) {
				return errors.New("this is not a JSON object yet")
			}
			return nil
		},
		Submit: func(text string) { p.callAgain(e, tool, json.RawMessage(text)) },
	})
}

// callAgain makes the call by hand, and then shows how its result differs.
func (p *Pane) callAgain(earlier session.Entry, tool mcpconn.Tool, arguments json.RawMessage) {
	p.closeStory()
	p.s.Chat.CallTool(tool, arguments, func(again session.Entry) {
		r := p.row(again.ID)
		if r == nil {
			return
		}
		r.earlier = new(p.s.Lighten(earlier))
		if p.focused && p.s.Top() == nil {
			p.Reveal(earlier.ID) // so that closing the diff leaves the user where they were
			p.open(r, diffTab)
		} else { // the user has moved on, and may be typing
			p.s.Say(name(again) + " has run again; open its row in the trace for the diff.")
		}
	})
}

func (p *Pane) whatIf(e session.Entry) {
	if p.s.Chat.Busy() {
		p.s.Warn(errors.New("a turn is running; " + p.s.Keys.Label(keys.Stop) + " stops it"))
		return
	}
	text, format := e.Message.Content, dialog.Text // of a rerun, its result is what the model's call is to return
	if isObject(text) {
		text, format = indented(text), dialog.JSON
	}
	dialog.OpenEditor(p.s, dialog.EditorSpec{
		Title: "What if " + name(e) + " had returned this",
		Note:  "The model continues from this result on a new branch, marked as edited. This tool is not run again, and the first branch is kept.",
		Text:  text, Format: format,
		Submit: func(edited string) {
			if text != e.Message.Content { // it was laid out only for editing
				edited = compacted(edited)
			}
			p.closeStory()
			p.cursor.Move(keys.Bottom, len(p.shown))
			p.s.Chat.WhatIf(p.modelsCall(e).ID, edited)
		},
	})
}

func (p *Pane) attach(e session.Entry) {
	p.withText(e, func(text string) {
		p.closeStory()
		p.s.Chat.Attach(shell.Attachment{
			Label:  name(e) + " result",
			Text:   fmt.Sprintf("The tool %s, called with %s, returned:\n\n%s", e.Tool.Name, e.Tool.Arguments, text),
			Images: e.Message.Images,
		})
		p.s.Say("The result (" + look.Bytes(len(text)) + ") goes with your next message.")
	})
}
