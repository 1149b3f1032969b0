package hosted

import (
	"encoding/json"
	"errors"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/triptych/triptych/provider"
)

// ErrNoPrompt reports a request with nothing for the agent to answer.
var ErrNoPrompt = errors.New("there is no user message to send to the agent")

// Prompt returns the index of the last user's message. A hosted agent keeps the
// history itself, so that is all it is sent.
func Prompt(messages []provider.Message) (int, error) {
	for i, message := range slices.Backward(messages) {
		if message.Role == provider.RoleUser {
			return i, nil
		}
	}
	return 0, ErrNoPrompt
}

// BranchKey names the chat and the branch of it that req belongs to, or is empty if req names no chat.
func BranchKey(req provider.Request) string {
	if req.ConversationID == "" || req.Branch == "" {
		return req.ConversationID
	}
	return req.ConversationID + "-" + req.Branch
}

// Text returns the text of a message's content, which is a string or a list of parts.
func Text(content gjson.Result) string {
	if !content.IsArray() {
		return content.String()
	}
	var text strings.Builder
	for _, part := range content.Array() {
		if part.Type == gjson.String {
			text.WriteString(part.Str)
		} else if kind := part.Get("type").Str; kind != "reasoning" && kind != "thinking" {
			text.WriteString(part.Get("text").Str)
		}
	}
	return text.String()
}

// Role returns who a message is from, whether it is in OpenAI's form or LangChain's.
func Role(message gjson.Result) provider.Role {
	for _, field := range []string{"type", "role"} {
		switch strings.TrimSuffix(strings.TrimSuffix(strings.ToLower(message.Get(field).Str), "chunk"), "message") {
		case "ai", "assistant":
			return provider.RoleAssistant
		case "human", "user":
			return provider.RoleUser
		case "tool":
			return provider.RoleTool
		}
	}
	return provider.RoleSystem
}

// Usage reads LangChain's count of tokens.
func Usage(counts gjson.Result) provider.Usage {
	return provider.Usage{
		Input:     int(counts.Get("input_tokens").Int()),
		Output:    int(counts.Get("output_tokens").Int()),
		Cached:    int(counts.Get("input_token_details.cache_read").Int()),
		Reasoning: int(counts.Get("output_token_details.reasoning").Int()),
	}
}

// Result returns a tool's result as text: its text if that is all it holds, else its JSON.
func Result(content gjson.Result) string {
	for _, part := range content.Array() {
		if part.Type != gjson.String && (!content.IsArray() || part.Get("type").Str != "text") {
			return content.String()
		}
	}
	return Text(content)
}

// Array returns items as a JSON array, or nil if there are none.
func Array(items []json.RawMessage) json.RawMessage {
	if len(items) == 0 {
		return nil
	}
	array := []byte{'['}
	for _, item := range items {
		array = append(append(array, item...), ',')
	}
	array[len(array)-1] = ']'
	return array
}
