package langgraph

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"

	"github.com/tidwall/gjson"

	"github.com/triptych/triptych/provider"
	"github.com/triptych/triptych/provider/internal/hosted"
)

// A Reply is a graph's final state, as JSON.
type Reply []byte

func (r Reply) messages() []gjson.Result { return gjson.GetBytes(r, "messages").Array() }

// Text returns the assistant's last message, and whether there is one.
func (r Reply) Text() (string, bool) {
	for _, message := range slices.Backward(r.messages()) {
		if hosted.Role(message) == provider.RoleAssistant {
			return hosted.Text(message.Get("content")), true
		}
	}
	return "", false
}

// ToolTrace returns the tool calls and their results as a JSON array, or nil if
// there are none. An item has the type "tool_use", with "tool_calls", or
// "tool_result", with "name", "content" and "tool_call_id".
func (r Reply) ToolTrace() json.RawMessage {
	var trace []json.RawMessage
	for _, message := range r.messages() {
		switch role := hosted.Role(message); {
		case role == provider.RoleAssistant && message.Get("tool_calls.0").Exists():
			trace = append(trace, fmt.Appendf(nil, `{"type":"tool_use","tool_calls":%s}`, message.Get("tool_calls").Raw))
		case role == provider.RoleTool:
			item := fmt.Appendf(nil, `{"type":"tool_result","name":%s,"content":%s`,
				cmp.Or(message.Get("name").Raw, `""`), cmp.Or(message.Get("content").Raw, `""`))
			if id := message.Get("tool_call_id"); id.Str != "" {
				item = fmt.Appendf(item, `,"tool_call_id":%s`, id.Raw)
			}
			trace = append(trace, append(item, '}'))
		}
	}
	return hosted.Array(trace)
}

// Usage returns the tokens that the state's messages say were spent.
func (r Reply) Usage() provider.Usage {
	var usage provider.Usage
	for _, message := range r.messages() {
		usage = usage.Add(hosted.Usage(message.Get("usage_metadata")))
	}
	return usage
}
