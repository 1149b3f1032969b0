package ui

import (
	"fmt"

	"github.com/triptych/triptych/ui/internal/widget/keys"
)

const greeting = "**Type a message and press %s.**\n\n" +
	"- `/` opens the commands, `@` attaches a file, and `!` runs a shell command\n" +
	"- `/add` connects an MCP server, and `/call` runs a tool by hand\n" +
	"- `%s` moves between the panes, and `%s` lists the keys"

// greet sets what the empty conversation says.
func (m *Model) greet() {
	if m.runner.Agent().Model == nil {
		m.chat.SetEmpty(m.welcome)
		return
	}
	label := m.s.Keys.Label
	m.chat.SetEmpty(fmt.Sprintf(greeting, label(keys.InputSend), label(keys.NextPane), label(keys.Help)))
}
