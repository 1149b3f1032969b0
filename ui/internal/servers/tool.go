package servers

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"github.com/triptych/triptych/mcpconn"
	"github.com/triptych/triptych/session"
	"github.com/triptych/triptych/ui/internal/checks"
	"github.com/triptych/triptych/ui/internal/dialog"
	"github.com/triptych/triptych/ui/internal/form"
	"github.com/triptych/triptych/ui/internal/keys"
	"github.com/triptych/triptych/ui/internal/look"
	"github.com/triptych/triptych/ui/internal/shell"
)

// current returns the tool as its server now defines it, or nil.
func (p *Pane) current(serverName, name string) *item {
	if s := find(p.servers, serverName); s != nil {
		if i := slices.IndexFunc(s.tools, func(it item) bool { return it.id == name }); i >= 0 {
			return &s.tools[i]
		}
	}
	return nil
}

func (p *Pane) openToolPage(it *item) {
	var viewer *dialog.Viewer
	viewer = dialog.OpenViewer(p.s, dialog.ViewerSpec{
		Title: fullName(it.tool), Tabs: p.toolTabs(it), Scope: keys.Tool,
		Actions: map[keys.Action]func(int){keys.ToolCall: func(int) {
			p.s.Close(viewer)
			p.OpenTool(*it.tool)
		}},
	})
	p.watchers[viewer] = func() {
		if now := p.current(it.tool.Server, it.id); now != nil && now != it {
			it = now
			viewer.SetTabs(p.toolTabs(it))
		}
	}
}

func (p *Pane) toolTabs(it *item) []dialog.Tab {
	tabs := []dialog.Tab{
		{Name: "About", Draw: func(width int) []string { return p.aboutTool(it, width) }},
	}
	if it.before != nil {
		tabs = append(tabs, dialog.Tab{Name: "Changes", Format: dialog.Diff, Load: func(context.Context) (string, error) {
			return checks.Diff("before", "now", string(it.before), string(it.tool.Raw)), nil
		}})
	}
	tabs = append(tabs, dialog.Tab{Name: "Input schema", Text: string(it.tool.InputSchema), Format: dialog.JSON})
	if len(it.tool.OutputSchema) > 0 {
		tabs = append(tabs, dialog.Tab{Name: "Output schema", Text: string(it.tool.OutputSchema), Format: dialog.JSON})
	}
	return append(tabs, dialog.Tab{Name: "Definition", Text: string(it.tool.Raw), Format: dialog.JSON})
}

func (p *Pane) aboutTool(it *item, width int) []string {
	l, tool := p.s.Look, it.tool
	page := page{l: l, width: width}
	page.text(l.Text+l.Bold, tool.Title)
	page.text(l.Text, tool.Description)
	page.gap()
	if tool.Problem != "" {
		page.marked(l.Error, l.Glyph.Failed, "No model is offered this tool: "+tool.Problem)
	}
	for _, warning := range it.warnings {
		page.marked(l.Warning, l.Glyph.Warning, warning)
	}
	page.heading("Arguments")
	fields := form.Describe(tool.InputSchema)
	if len(fields) == 0 {
		page.text(l.Dim, "none")
	}
	for _, field := range fields {
		page.entry(field.Name, strings.Join(field.Facts, l.Glyph.Sep), field.Description)
	}
	page.heading("For the model")
	page.fact("Name", tool.Alias)
	cost := fmt.Sprintf("about %d tokens in each request", it.tokens)
	if tool.Problem != "" || !p.s.Chat.Agent().Offers(*tool) {
		cost = "none, since it is off"
	}
	page.fact("Cost", cost)
	page.fact("Runs on", tool.Location)
	var claims []string
	for name, value := range gjson.GetBytes(tool.Raw, "annotations").ForEach {
		if claim, isHint := strings.CutSuffix(name.Str, "Hint"); isHint && value.Bool() {
			claims = append(claims, claim)
		}
	}
	page.fact("Claims to be", strings.Join(claims, ", "))
	return page.lines
}

// OpenTool opens a tool's form, filled in with its last arguments.
func (p *Pane) OpenTool(tool mcpconn.Tool) { p.openForm(tool, p.memory.last[fullName(&tool)]) }

func (p *Pane) openForm(tool mcpconn.Tool, arguments json.RawMessage) {
	name := fullName(&tool)
	if tool.Problem != "" {
		p.s.Warn(fmt.Errorf("%s cannot be called: %s", name, tool.Problem))
		return
	}
	form.Open(p.s, form.Spec{
		Title: "Call " + name, Note: look.OneLine(tool.Description, maxNameBytes), Verb: "call", Schema: tool.InputSchema, Value: arguments,
		Cancel: func(draft json.RawMessage) { p.memory.last[name] = draft },
		Submit: func(arguments json.RawMessage) {
			p.memory.keep(name, arguments)
			p.call(tool, arguments)
		},
	})
}

// call runs a tool by hand. Its result opens by itself only if the user is still waiting for it here.
func (p *Pane) call(tool mcpconn.Tool, arguments json.RawMessage) {
	p.s.Say("Calling " + tool.Name + p.s.Look.Glyph.Ellipsis)
	p.s.Chat.CallTool(tool, arguments, func(entry session.Entry) {
		if p.focused && !p.searching && p.s.Top() == nil && entry.Status != session.StatusStopped {
			p.s.Say("")
			p.openResult(entry)
		} else {
			p.s.Say(tool.Name + ": " + string(entry.Status) + ". /result opens it")
		}
	})
}

// openResult shows a finished call, to save, to send to the chat, or to call again.
func (p *Pane) openResult(entry session.Entry) {
	call := entry.Tool
	name := call.Server + "/" + call.Name
	contents, text := []mcpconn.Content(nil), entry.Error
	var structured json.RawMessage
	if result, err := mcpconn.ParseResult(call.Result); err == nil {
		contents, text, structured = result.Content, result.Text(), result.Structured
	}
	tabs := p.contentTabs("Result", call.Name, text, contents)
	add := func(name, text string, format dialog.Format) {
		if text != "" {
			tabs = append(tabs, dialog.Tab{Name: name, Text: text, Format: format})
		}
	}
	add("Warnings", strings.Join(call.Warnings, "\n"), dialog.Text)
	add("Structured", string(structured), dialog.JSON)
	add("Stderr and logs", transcript(call.Frames, mcpconn.FrameStderr, mcpconn.FrameLog, mcpconn.FrameJunk), dialog.Text)
	add("Arguments", call.Arguments, dialog.JSON)
	add("Raw", string(call.Result), dialog.JSON)

	title := []string{name, string(entry.Status), look.Duration(entry.Duration(time.Now()))}
	if len(call.Warnings) > 0 {
		title = append(title, look.Plural(len(call.Warnings), "warning"))
	}
	var viewer *dialog.Viewer
	again := func(do func(mcpconn.Tool, json.RawMessage)) func(int) {
		return func(int) {
			if it := p.current(call.Server, call.Name); it == nil {
				p.s.Warn(fmt.Errorf("%s is no longer offered", name))
			} else {
				p.s.Close(viewer)
				do(*it.tool, json.RawMessage(call.Arguments))
			}
		}
	}
	viewer = dialog.OpenViewer(p.s, dialog.ViewerSpec{
		Title: strings.Join(title, p.s.Look.Glyph.Sep), Tabs: tabs, Scope: keys.Result,
		Actions: map[keys.Action]func(int){
			keys.ResultEdit:  again(p.openForm),
			keys.ResultAgain: again(p.call),
			keys.ResultSend: func(int) {
				p.s.Close(viewer)
				p.attach(shell.Attachment{Label: call.Name + " result"}, "The tool "+name+", called with "+call.Arguments+", gave:\n"+cmp.Or(text, "nothing"), contents)
			},
		},
	})
}
