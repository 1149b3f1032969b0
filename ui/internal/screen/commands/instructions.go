package commands

import (
	"slices"

	"github.com/triptych/triptych/session"
	"github.com/triptych/triptych/ui/internal/app/termtext"
	"github.com/triptych/triptych/ui/internal/widget/dialog"
	"github.com/triptych/triptych/ui/internal/widget/look"
)

// instructions lists what may join the system message. Choosing one switches it.
func (c *Set) instructions(string) {
	agent := c.Runner.Agent()
	all := slices.Clone(agent.Instructions)
	for _, server := range agent.Hub.Servers() {
		if i := session.ServerInstruction(server); i.Text != "" && agent.ServerInstructions {
			all = append(all, i)
		}
	}
	items, texts := make([]dialog.Item, len(all)), map[string]string{}
	for n, i := range all {
		state := "on, ~" + look.Count(i.Tokens()) + " tokens"
		if slices.Contains(agent.MutedSources, i.Source) {
			state = "off"
		}
		items[n], texts[i.Source] = dialog.Item{ID: i.Source, Label: termtext.OneLine(i.Source, maxDetailBytes), Right: state}, i.Text
	}
	dialog.OpenPicker(c.Shell, dialog.PickerSpec{
		Title: "Instructions", Placeholder: "enter switches one on or off", Items: items, Choose: c.switchInstruction,
		Empty: "There are none. They come from AGENTS.md and from MCP servers; /trust shows this folder's.",
		Preview: func(item dialog.Item, width, height int) []string {
			text := texts[item.ID]
			return look.Wrap(termtext.Clean(text[:min(len(text), 4*width*height)]), width)
		},
	})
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
