package ui

import (
	"cmp"
	"fmt"

	"github.com/triptych/triptych/ui/internal/keys"
)

const noModelGreeting = "**No model is set yet.** Type `/model` to pick one, or start with\n\n" +
	"- `--model provider/name`, such as `ollama/qwen3`\n" +
	"- `--api-base URL --model NAME` for any OpenAI-compatible endpoint\n" +
	"- `OPENAI_API_KEY` in the environment\n\n" +
	"Tools work without a model: try `/call`."

const greeting = "**Type a message and press %s.**\n\n" +
	"- `/` opens the commands, and `@` attaches a file\n" +
	"- `/add` connects an MCP server, and `/call` runs a tool by hand\n" +
	"- `%s` moves between the panes, and `%s` lists the keys"

// greet sets what the empty conversation says.
func (m *Model) greet() {
	if m.runner.Agent().Model == nil {
		m.chat.SetEmpty(cmp.Or(m.welcome, noModelGreeting))
		return
	}
	label := m.s.Keys.Label
	m.chat.SetEmpty(fmt.Sprintf(greeting, label(keys.InputSend), label(keys.NextPane), label(keys.Help)))
}
