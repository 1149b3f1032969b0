package servers

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"
	"time"

	"github.com/triptych/triptych/mcpconn"
	"github.com/triptych/triptych/session"
	"github.com/triptych/triptych/ui/internal/widget/dialog"
	"github.com/triptych/triptych/ui/internal/widget/keys"
	"github.com/triptych/triptych/ui/internal/widget/look"
	"github.com/triptych/triptych/ui/internal/widget/shell"
)

// An outcome is a finished call, with its result taken apart.
type outcome struct {
	session.Entry
	text, structured, raw string
	contents              []mcpconn.Content
}

// withOutcome reads the result in the background, since it may be many megabytes.
func (p *Pane) withOutcome(entry session.Entry, then func(outcome)) {
	p.s.Go(func(context.Context) func() {
		o := outcome{Entry: entry, text: entry.Error, raw: string(entry.Tool.Result)}
		if result, err := mcpconn.ParseResult(entry.Tool.Result); err == nil {
			o.text, o.structured, o.contents = result.Text(), string(result.Structured), result.Content
		}
		return func() { then(o) }
	})
}

// call runs a tool by hand. Its result opens by itself only if the user is still waiting for it here.
func (p *Pane) call(tool mcpconn.Tool, arguments json.RawMessage) {
	p.s.Say("Calling " + tool.Name + p.s.Look.Glyph.Ellipsis)
	p.s.Chat.CallTool(tool, arguments, func(entry session.Entry) {
		p.withOutcome(entry, func(o outcome) {
			if p.focused && !p.query.Typing && p.s.Top() == nil && entry.Status != session.StatusStopped {
				p.s.Say("")
				p.openResult(o)
			} else {
				p.s.Say(tool.Name + ": " + string(entry.Status) + ". /result opens it")
			}
		})
	})
}

func (p *Pane) resultTabs(o outcome) []dialog.Tab {
	tabs := p.contentTabs("Result", o.Tool.Name, o.text, o.contents)
	output := transcript(o.Tool.Frames, "", mcpconn.FrameStderr, mcpconn.FrameLog, mcpconn.FrameJunk)
	for _, tab := range []dialog.Tab{
		{Name: "Warnings", Text: strings.Join(o.Tool.Warnings, "\n")},
		{Name: "Structured", Text: o.structured, Format: dialog.JSON},
		{Name: "Stderr and logs", Text: output, Follow: o.Status == session.StatusFailed}, // A traceback ends with its cause.
		{Name: "Arguments", Text: o.Tool.Arguments, Format: dialog.JSON},
		{Name: "Raw", Text: o.raw, Format: dialog.JSON},
	} {
		if tab.Text != "" {
			tabs = append(tabs, tab)
		}
	}
	return tabs
}

// openResult shows a finished call, to save, to send to the chat, or to call again.
func (p *Pane) openResult(o outcome) {
	call := o.Tool
	name := call.Server + "/" + call.Name
	title := []string{name, string(o.Status), look.Duration(o.Duration(time.Now()))}
	if len(call.Warnings) > 0 {
		title = append(title, look.Plural(len(call.Warnings), "warning"))
	}
	var viewer *dialog.Viewer
	again := func(do func(mcpconn.Tool, json.RawMessage)) func(int) {
		return func(int) {
			if it := p.current(call.Server, call.Name); it == nil {
				p.s.Warn(fmt.Errorf("%s is not offered now", name))
			} else {
				p.s.Close(viewer)
				do(*it.tool, json.RawMessage(call.Arguments))
			}
		}
	}
	actions := map[keys.Action]func(int){
		keys.ResultEdit:  again(p.openForm),
		keys.ResultAgain: again(p.call),
		keys.ResultAttach: func(int) {
			p.s.Close(viewer)
			text := "The tool " + name + ", called with " + call.Arguments + ", gave:\n" + o.text
			p.attach(shell.Attachment{Label: call.Name + " result"}, text, o.contents)
		},
	}
	if inTrace := p.options.InTrace; inTrace != nil {
		actions[keys.ResultCheck] = func(int) { inTrace(keys.TraceCheck, o.Entry) }
		actions[keys.ResultCommand] = func(int) { inTrace(keys.TraceCommand, o.Entry) }
	}
	viewer = dialog.OpenViewer(p.s, dialog.ViewerSpec{
		Title: strings.Join(title, p.s.Look.Glyph.Sep), Tabs: p.resultTabs(o), Scope: keys.Result, Actions: actions,
	})
}
