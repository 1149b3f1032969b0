package provider

import (
	"encoding/json"
)

// Role is who a message is from.
type Role string

// The roles of a conversation.
const (
	RoleSystem    Role = "system"
	RoleUser      Role = "user"
	RoleAssistant Role = "assistant"
	RoleTool      Role = "tool"
)

// A Message is one step of a conversation. Its JSON is OpenAI's chat format,
// with reasoning as "reasoning_content" and images as content parts.
type Message struct {
	Role       Role
	Content    string
	Images     []Image    // of a user or a tool
	Reasoning  string     // of the assistant
	ToolCalls  []ToolCall // of the assistant
	ToolCallID string     // the call that a tool's message answers
	Replay     *Replay    // of the assistant; not part of the JSON
}

// An Image is a picture for the model to look at.
type Image struct {
	MIME string
	Data []byte
}

// A ToolCall is the model's request to run a tool.
type ToolCall struct {
	ID   string // always set, and unique in its conversation
	Name string

	// Arguments is what the model wrote, which may be broken JSON. A request carries "{}" in place of anything
	// that is not a JSON object.
	Arguments string
}

// Replay is what an endpoint needs back with an assistant's message, such as
// signed reasoning. It is sent only to the endpoint and model that made it.
type Replay struct {
	Origin string          `json:"origin"`
	Data   json.RawMessage `json:"data"`
}
