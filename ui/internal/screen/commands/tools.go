package commands

import (
	"fmt"
	"slices"
	"strings"

	"github.com/triptych/triptych/mcpconn"
	"github.com/triptych/triptych/provider/base/suggest"
	"github.com/triptych/triptych/session"
	"github.com/triptych/triptych/ui/internal/app/termtext"
	"github.com/triptych/triptych/ui/internal/widget/dialog"
	"github.com/triptych/triptych/ui/internal/widget/keys"
	"github.com/triptych/triptych/ui/internal/widget/look"
)

func (c *Set) tools(args string) {
	word, rest := firstWord(args)
	nextOnly, list := word == "next", args
	if nextOnly {
		list = rest
	}
	if list == "" {
		c.pickTools(nextOnly)
		return
	}
	globs, err := c.parseGlobs(list)
	if err != nil {
		c.refuse("/tools "+args, err)
		return
	}
	agent := c.Runner.Agent()
	agent.Tools = globs
	if nextOnly {
		c.Runner.NextTools = globs
	} else {
		if list == "all" {
			agent.Tools, agent.Hidden = nil, nil
		}
		c.Runner.SetAgent(agent)
	}
	c.Shell.Say(c.describeChoice(agent, nextOnly))
}

func (c *Set) parseGlobs(list string) ([]string, error) {
	switch list {
	case "none":
		return []string{}, nil
	case "all":
		return []string{"*"}, nil
	}
	globs := strings.Fields(strings.ReplaceAll(list, ",", " "))
	for _, glob := range globs {
		if !slices.ContainsFunc(c.catalog(), session.Agent{Tools: []string{glob}}.Offers) {
			return nil, fmt.Errorf("no tool matches %q%s", glob, suggest.Hint(glob, c.completeTool("")))
		}
	}
	return globs, nil
}

func (c *Set) describeChoice(agent session.Agent, nextOnly bool) string {
	all := c.catalog()
	offered := slices.DeleteFunc(slices.Clone(all), func(tool mcpconn.Tool) bool { return !agent.Offers(tool) })
	span := "this chat"
	if nextOnly {
		span = "the next message"
	}
	return fmt.Sprintf("%d of %s on for %s", len(offered), look.Plural(len(all), "tool"), span)
}

func (c *Set) completeTools(args string) []string {
	candidates := []string{"none", "all", "next"}
	for _, server := range c.Runner.Agent().Hub.Servers() {
		candidates = append(candidates, server.Name+"/*")
	}
	return containing(args, append(candidates, c.completeTool("")...))
}

// A toolChoice is the state of the /tools dialog. Each change takes effect at once.
type toolChoice struct {
	*Set
	picker   *dialog.Picker
	nextOnly bool
}

func (c *Set) pickTools(nextOnly bool) {
	choice := &toolChoice{Set: c, nextOnly: nextOnly}
	choice.picker = dialog.OpenPicker(c.Shell, dialog.PickerSpec{
		Scope: keys.Tools, Empty: "No server offers a tool yet. Add one in the Servers pane.",
		Choose: func(dialog.Item) {},
		Actions: map[keys.Action]func(dialog.Item){
			keys.ToolsToggle: func(item dialog.Item) {
				choice.change(func(tool mcpconn.Tool, on bool) bool { return on != (tool.FullName() == item.ID) })
			},
			keys.ToolsAll: func(dialog.Item) {
				anyOn := slices.ContainsFunc(c.catalog(), choice.agent().Offers)
				choice.change(func(mcpconn.Tool, bool) bool { return !anyOn })
			},
			keys.ToolsSpan: func(dialog.Item) {
				choice.nextOnly, c.Runner.NextTools = !choice.nextOnly, nil
				choice.refresh()
			},
		},
	})
	choice.refresh()
}

// agent has the tools that the dialog is choosing.
func (t *toolChoice) agent() session.Agent {
	agent := t.Runner.Agent()
	if t.nextOnly && t.Runner.NextTools != nil {
		agent.Tools = t.Runner.NextTools
	}
	return agent
}

func (t *toolChoice) change(wanted func(tool mcpconn.Tool, on bool) bool) {
	agent := t.agent()
	on, off := []string{}, []string{}
	for _, tool := range t.catalog() {
		if wanted(tool, agent.Offers(tool)) {
			on = append(on, tool.FullName())
		} else {
			off = append(off, tool.FullName())
		}
	}
	if t.nextOnly {
		t.Runner.NextTools = on
	} else {
		agent.Tools, agent.Hidden = nil, off
		t.Runner.SetAgent(agent)
	}
	t.refresh()
}

func (t *toolChoice) refresh() {
	agent := t.agent()
	var items []dialog.Item
	for _, tool := range t.catalog() {
		state := "off"
		if agent.Offers(tool) {
			state = t.Shell.Look.Glyph.Done + " on"
		}
		items = append(items, dialog.Item{
			ID: tool.FullName(), Label: tool.FullName(), Detail: termtext.OneLine(tool.Description, maxDetailBytes),
			Right: fmt.Sprintf("~%s tok %5s", look.Count(session.ToolTokens(tool)), state),
		})
	}
	t.picker.SetItems(items)
	t.picker.SetTitle("Tools: " + t.describeChoice(agent, t.nextOnly))
}
