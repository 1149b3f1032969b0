// Package flowreply picks apart what a Langflow run ends with. It is no API.
package flowreply

import (
	"encoding/json"

	"github.com/tidwall/gjson"

	"github.com/triptych/triptych/provider"
	"github.com/triptych/triptych/provider/internal/hosted"
)

// A Reply is the JSON that a run ends with.
type Reply []byte

// Message returns the chat message that the flow put out.
func (r Reply) Message() gjson.Result {
	return gjson.GetBytes(r, "outputs.0.outputs.0.results.message")
}

// Text returns the flow's answer, and whether the reply has a place for one.
func (r Reply) Text() (string, bool) {
	text := Field(r.Message(), "text")
	return text.String(), text.Exists()
}

// SessionID returns the id of the conversation, and whether the reply names it.
func (r Reply) SessionID() (string, bool) {
	id := gjson.GetBytes(r, "session_id")
	return id.String(), id.Exists()
}

// ToolTrace returns the agent's steps as a JSON array, or nil if there are none.
// A tool call among them has the type "tool_use", with "name", "tool_input" and "output".
func (r Reply) ToolTrace() json.RawMessage {
	var trace []json.RawMessage
	for _, step := range Steps(r.Message()) {
		trace = append(trace, json.RawMessage(step.Raw))
	}
	return hosted.Array(trace)
}

// Usage returns the tokens that the flow says it spent.
func (r Reply) Usage() provider.Usage { return hosted.Usage(Field(r.Message(), "properties.usage")) }

// Field looks in both places where Langflow puts a message's fields.
func Field(message gjson.Result, path string) gjson.Result {
	if value := message.Get(path); value.Exists() {
		return value
	}
	return message.Get("data." + path)
}

// Steps returns what a message's content blocks hold, in order.
func Steps(message gjson.Result) []gjson.Result {
	for _, path := range []string{"data.content_blocks", "content_blocks"} {
		var found []gjson.Result
		for _, block := range message.Get(path).Array() {
			if block.Get("type").Str == "tool_use" {
				found = append(found, block)
			} else if contents := block.Get("contents"); contents.IsArray() {
				found = append(found, contents.Array()...)
			}
		}
		if len(found) > 0 {
			return found
		}
	}
	return nil
}
