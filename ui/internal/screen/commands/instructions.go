package commands

import (
	"slices"

	"github.com/triptych/triptych/session"
	"github.com/triptych/triptych/ui/internal/app/termtext"
	"github.com/triptych/triptych/ui/internal/widget/dialog"
	"github.com/triptych/triptych/ui/internal/widget/keys"
	"github.com/triptych/triptych/ui/internal/widget/look"
)

// instructions lists what may join the system message. Choosing one switches it, and the list stays open.
func (c *Set) instructions(string) {
	agent := c.Runner.Agent()
	all := slices.Clone(agent.Instructions)
	for _, server := range agent.Hub.Servers() {
		if i := session.ServerInstruction(server); i.Text != "" && agent.ServerInstructions {
			all = append(all, i)
		}
	}
	spec := dialog.PickerSpec{
		Title: "Instructions", Verb: "on/off", Items: c.instructionItems(all),
		Empty: "There are none. They come from AGENTS.md and from MCP servers; /trust shows this folder's.",
	}
	var picker *dialog.Picker
	if len(all) > 0 {
		spec.Preview = func(item dialog.Item, width, height int) []string {
			text := all[slices.IndexFunc(all, func(i session.Instruction) bool { return i.Source == item.ID })].Text
			return look.Wrap(termtext.Clean(text[:min(len(text), 4*width*height)]), width)
		}
		spec.Actions = map[keys.Action]func(dialog.Item){keys.PickerChoose: func(item dialog.Item) {
			if item.ID != "" {
				c.switchInstruction(item)
				picker.SetItems(c.instructionItems(all))
			}
		}}
	}
	picker = dialog.OpenPicker(c.Shell, spec)
}

func (c *Set) instructionItems(all []session.Instruction) (items []dialog.Item) {
	for _, i := range all {
		state := "on, ~" + look.Count(i.Tokens()) + " tokens"
		if slices.Contains(c.Runner.Agent().MutedSources, i.Source) {
			state = "off"
		}
		items = append(items, dialog.Item{ID: i.Source, Label: termtext.OneLine(i.Source, maxDetailBytes), Right: state})
	}
	return items
}

func (c *Set) switchInstruction(item dialog.Item) {
	agent, state := c.Runner.Agent(), "on"
	others := slices.DeleteFunc(slices.Clone(agent.MutedSources), func(source string) bool { return source == item.ID })
	if len(others) == len(agent.MutedSources) {
		others, state = append(others, item.ID), "off"
	}
	agent.MutedSources = others
	c.Runner.SetAgent(agent)
	c.Shell.Say("The instructions from " + item.Label + " are " + state)
}
