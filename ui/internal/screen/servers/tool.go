package servers

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/triptych/triptych/mcpconn"
	"github.com/triptych/triptych/ui/internal/app/checks"
	"github.com/triptych/triptych/ui/internal/app/termtext"
	"github.com/triptych/triptych/ui/internal/widget/dialog"
	"github.com/triptych/triptych/ui/internal/widget/form"
	"github.com/triptych/triptych/ui/internal/widget/keys"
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
		Title: it.tool.FullName(), Tabs: p.toolTabs(it), Scope: keys.Tool,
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
	page.text(l.Bold, tool.Title)
	page.text(l.Text, tool.Description)
	page.gap()
	if tool.Problem != "" {
		page.marked(l.Error, l.Glyph.Failed, "No model is offered this tool: "+tool.Problem)
	}
	if tool.AppOnly {
		page.text(l.Dim, "No model is offered this tool: it is meant for an app's own page. You can call it.")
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
func (p *Pane) OpenTool(tool mcpconn.Tool) { p.openForm(tool, p.memory.last[tool.FullName()]) }

func (p *Pane) openForm(tool mcpconn.Tool, arguments json.RawMessage) {
	name := tool.FullName()
	if tool.Problem != "" {
		p.s.Warn(fmt.Errorf("%s cannot be called: %s", name, tool.Problem))
		return
	}
	form.Open(p.s, form.Spec{
		Title: "Call " + name, Note: termtext.OneLine(tool.Description, maxNameBytes), Verb: "call", Schema: tool.InputSchema, Value: arguments,
		Cancel: func(draft json.RawMessage) { p.memory.last[name] = draft },
		Submit: func(arguments json.RawMessage) {
			p.memory.keep(name, arguments)
			p.call(tool, arguments)
		},
	})
}
