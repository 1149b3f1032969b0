package session

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/triptych/triptych/mcpconn"
	"github.com/triptych/triptych/provider"
)

// Messages is a conversation as a plain list, whose JSON is OpenAI's chat
// format. The zero value is an empty one.
type Messages []provider.Message

// Add appends a message, such as a [provider.Reply]'s.
func (m *Messages) Add(message provider.Message) { *m = append(*m, message) }

// AddSystem appends instructions.
func (m *Messages) AddSystem(text string) {
	m.Add(provider.Message{Role: provider.RoleSystem, Content: text})
}

// AddSystemAt appends instructions followed by a date and time.
func (m *Messages) AddSystemAt(text string, now time.Time) { m.AddSystem(withDate(text, now)) }

// AddUser appends a prompt.
func (m *Messages) AddUser(text string, images ...provider.Image) {
	m.Add(provider.Message{Role: provider.RoleUser, Content: text, Images: images})
}

// AddAssistant appends a reply.
func (m *Messages) AddAssistant(text string, calls ...provider.ToolCall) {
	m.Add(provider.Message{Role: provider.RoleAssistant, Content: text, ToolCalls: calls})
}

// AddResult answers a tool call.
func (m *Messages) AddResult(callID, text string) {
	m.Add(provider.Message{Role: provider.RoleTool, ToolCallID: callID, Content: text})
}

// AddFailure answers a tool call with {"success":false,"error":"…"}.
func (m *Messages) AddFailure(callID string, err error) {
	m.AddResult(callID, failureJSON(err.Error()))
}

// Pending returns the last reply's tool calls that have no result yet.
func (m Messages) Pending() []provider.ToolCall {
	answered := map[string]bool{}
	for _, message := range slices.Backward(m) {
		if message.Role == provider.RoleAssistant {
			return slices.DeleteFunc(slices.Clone(message.ToolCalls), func(call provider.ToolCall) bool { return answered[call.ID] })
		}
		answered[message.ToolCallID] = true
	}
	return nil
}

// String prints the messages for a person to read.
func (m Messages) String() string {
	var out strings.Builder
	names := map[string]string{}
	for _, message := range m {
		speaker := string(message.Role)
		if name := names[message.ToolCallID]; name != "" {
			speaker += " " + name
		}
		if message.Content != "" || len(message.ToolCalls)+len(message.Images) == 0 {
			fmt.Fprintf(&out, "%s: %s\n", speaker, message.Content)
		}
		for _, image := range message.Images {
			fmt.Fprintf(&out, "%s: [%s, %d bytes]\n", speaker, image.MIME, len(image.Data))
		}
		for _, call := range message.ToolCalls {
			names[call.ID] = call.Name
			fmt.Fprintf(&out, "%s calls %s %s\n", speaker, call.Name, call.Arguments)
		}
	}
	return out.String()
}

func withDate(text string, now time.Time) string {
	return strings.TrimSpace(text + "\n\nCurrent date and time: " + now.Format("Monday 2006-01-02 15:04 MST (-07:00)"))
}

// ToolsFor returns MCP tools as a model is offered them.
func ToolsFor(tools []mcpconn.Tool) []provider.Tool {
	offered := make([]provider.Tool, len(tools))
	for i, tool := range tools {
		offered[i] = provider.Tool{Name: tool.Alias, Description: tool.Description, Parameters: tool.InputSchema}
	}
	return offered
}

// FromMessages turns a list into entries for [ConversationOptions].
func FromMessages(messages Messages) ([]Entry, error) {
	history, _ := newTree(nil, "") // an empty history is always a tree
	var open []provider.ToolCall
	for i, message := range messages {
		e, err := importedEntry(message, open)
		if err != nil {
			return nil, fmt.Errorf("message %d: %w", i+1, err)
		}
		if e.Kind != KindResult {
			open = message.ToolCalls
		}
		e.Created = time.Now()
		history.appendEntry(e)
	}
	return values(history.entries), nil
}

func importedEntry(message provider.Message, open []provider.ToolCall) (Entry, error) {
	e := Entry{Status: StatusDone, Message: message}
	switch message.Role {
	case provider.RoleSystem:
		e.Kind = KindSystem
	case provider.RoleUser:
		e.Kind = KindPrompt
	case provider.RoleAssistant:
		if slices.ContainsFunc(message.ToolCalls, func(call provider.ToolCall) bool { return call.ID == "" || call.Name == "" }) {
			return Entry{}, errors.New("a tool call has no id or no name")
		}
		e.Kind, e.Model, e.Message.Replay = KindReply, &ModelCall{Replay: message.Replay}, nil
	case provider.RoleTool:
		at := slices.IndexFunc(open, func(call provider.ToolCall) bool { return call.ID == message.ToolCallID })
		if at < 0 {
			return Entry{}, fmt.Errorf("its tool_call_id %q answers no call of the reply before it", message.ToolCallID)
		}
		e.Kind, e.Tool = KindResult, &ToolCall{Name: open[at].Name, Called: open[at].Name, Arguments: open[at].Arguments}
	default:
		return Entry{}, fmt.Errorf("its role %q is not system, user, assistant or tool", message.Role)
	}
	return e, nil
}
