package provider

import (
	"encoding/json"
	"slices"
	"strconv"
	"strings"

	"github.com/triptych/triptych/provider/internal/jsonobj"
	"github.com/triptych/triptych/provider/profiles"
)

// unsignedCall stands in for the signature of a call that another model made.
const unsignedCall = `{"google":{"thought_signature":"skip_thought_signature_validator"}}`

// thinkingPart is the "field" of reasoning that came as a part of the content.
const thinkingPart = "content"

// chatReplay is the Replay of a Chat Completions reply.
type chatReplay struct {
	Field          string            `json:"field,omitempty"` // the name that reasoning arrived under
	Signature      string            `json:"signature,omitempty"`
	Details        json.RawMessage   `json:"reasoning_details,omitempty"`
	ThinkingBlocks json.RawMessage   `json:"thinking_blocks,omitempty"`
	Extra          json.RawMessage   `json:"extra_content,omitempty"`
	CallExtras     []json.RawMessage `json:"calls,omitempty"` // each call's extra_content, or null
}

// chatFormat is OpenAI's Chat Completions, which nearly every endpoint speaks.
func chatFormat() format {
	return format{api: APIChat, route: "chat/completions", encode: encodeChat, decoder: newChatDecoder, learn: learnChat, anyCallID: true}
}

func learnChat(p *plan, e *Error, text string, req Request) (lesson, notice string) {
	switch {
	case !e.transient && containsAny(text, "v1/responses", "responses api", "responses endpoint", "use /responses"):
		return p.switchTo(APIResponses)
	case !e.isInvalidRequest():
	case containsAny(text, "thought_signature", "thought signature") && !p.SignedCalls:
		return reworded(lessonSignedCalls, e)
	case strings.Contains(text, "reasoning_content") && containsAny(text, "passed back", "missing", "required"):
		return reworded(lessonAlwaysEcho, e)
	case p.sentEcho && (strings.Contains(text, "reasoning_content") || strings.Contains(text, "reasoning") && strings.Contains(text, "messages")):
		return reworded(lessonNoEcho, e)
	case req.MaxTokens > 0 && saysUnsupported(text) && containsAny(text, "max_tokens", "max_completion_tokens"):
		return lessonOtherLimit, "the endpoint refused the token limit's name; sent it under the other one"
	}
	return "", ""
}

func encodeChat(p *plan, req Request) ([]byte, error) {
	var body jsonobj.Object
	body.SetString("model", p.model)
	body.SetRaw("stream", "true")
	if !p.NoStreamOptions {
		p.offer(&body, "stream_options", `{"include_usage":true}`)
	}
	if p.provider == "openrouter" && strings.HasPrefix(p.model, "anthropic/") {
		p.offer(&body, "cache_control", cacheMark) // Claude caches only when asked
	}
	if req.Effort != "" {
		p.addChatEffort(&body, req)
	}
	if req.MaxTokens > 0 {
		field := "max_tokens"
		if p.CompletionTokens {
			field = "max_completion_tokens"
		}
		body.SetRaw(field, strconv.Itoa(req.MaxTokens))
	}
	tools := make([]chatTool, len(req.Tools))
	for i, tool := range req.Tools {
		tools[i] = chatTool{"function", toolFunction(tool)}
	}
	messages := liftToolImages(req.Messages)
	if p.StrictTurns {
		messages = alternate(messages)
	}
	history := make([]chatMessage, len(messages))
	for i, m := range messages {
		if history[i] = m.chatForm(); m.Role == RoleAssistant {
			p.addChatReplay(&history[i], m)
		}
	}
	return finishBody(body, req, tools, "messages", history)
}

func (p *plan) addChatEffort(body *jsonobj.Object, req Request) {
	level, none := jsonobj.Quote(req.Effort), req.Effort == "none"
	p.sentEffort = true
	switch {
	case p.Effort == profiles.EffortObject:
		body.SetRaw("reasoning", `{"effort":`+level+`}`)
	case none && (p.Effort == profiles.EffortDeepSeek || p.Effort == profiles.EffortBudget):
		body.SetRaw("thinking", `{"type":"disabled"}`)
	case none && p.Effort == profiles.EffortTogether:
		body.SetRaw("reasoning", `{"enabled":false}`)
	case p.Effort == profiles.EffortBudget:
		addThinkingBudget(body, req.Effort, req.MaxTokens)
	case p.Effort == profiles.EffortTemplate && none:
		body.SetRaw("chat_template_kwargs", `{"enable_thinking":false}`)
	case p.Effort == profiles.EffortTemplate:
		body.SetRaw("reasoning_effort", level)
		body.SetRaw("chat_template_kwargs", `{"reasoning_effort":`+level+`}`) // older builds pass on only these
	default:
		body.SetRaw("reasoning_effort", level)
	}
}

// addChatReplay gives an assistant's message back its reasoning and signatures.
func (p *plan) addChatReplay(out *chatMessage, m Message) {
	var replay chatReplay
	if m.Replay != nil && json.Unmarshal(m.Replay.Data, &replay) != nil {
		replay = chatReplay{}
	}
	out.ReasoningDetails, out.ThinkingBlocks, out.ExtraContent = replay.Details, replay.ThinkingBlocks, replay.Extra
	switch {
	case p.Echo == profiles.EchoAlways, p.Echo == profiles.EchoAsReceived && replay.Field == "reasoning_content":
		out.ReasoningContent, p.sentEcho = &m.Reasoning, true
	case p.Echo == profiles.EchoAsReceived && replay.Field == "reasoning":
		out.Reasoning, p.sentEcho = m.Reasoning, true
	case p.Echo == profiles.EchoParts && replay.Field == thinkingPart && m.Reasoning != "":
		parts := []chatPart{{Type: "thinking", Thinking: []chatPart{{Type: "text", Text: m.Reasoning}}, Signature: replay.Signature}}
		if m.Content != "" {
			parts = append(parts, chatPart{Type: "text", Text: m.Content})
		}
		out.Content, p.sentReplay = parts, true
	}
	signed := false
	for i, extra := range replay.CallExtras {
		if len(replay.CallExtras) == len(out.ToolCalls) && string(extra) != "null" {
			out.ToolCalls[i].ExtraContent, signed = extra, true
		}
	}
	if p.SignedCalls && !signed {
		for i := range out.ToolCalls {
			out.ToolCalls[i].ExtraContent = json.RawMessage(unsignedCall)
		}
	}
	p.sentReplay = p.sentReplay || signed || replay.Details != nil || replay.ThinkingBlocks != nil || replay.Extra != nil
}

// liftToolImages moves tools' images into a user's message after the results,
// since Chat Completions takes only text from a tool.
func liftToolImages(messages []Message) []Message {
	if !hasImages(messages) {
		return messages
	}
	var (
		out    []Message
		images []Image
	)
	for i, m := range messages {
		if m.Role == RoleTool && len(m.Images) > 0 {
			images = append(images, m.Images...)
			if m.Images = nil; m.Content == "" {
				m.Content = "The image follows."
			}
		}
		out = append(out, m)
		if len(images) > 0 && (i+1 == len(messages) || messages[i+1].Role != RoleTool) {
			out, images = append(out, Message{Role: RoleUser, Content: "Images from the tool results above:", Images: images}), nil
		}
	}
	return out
}

// alternate rewords a history for endpoints and templates that insist on turns:
// the user first and last, never twice in a row, and never straight after a tool.
func alternate(messages []Message) []Message {
	var out []Message
	last := RoleSystem
	for _, m := range messages {
		if m.Role == RoleSystem && last != RoleSystem {
			m.Role = RoleUser
		}
		switch {
		case m.Role == last && m.Role != RoleTool && len(out) > 0:
			previous := out[len(out)-1]
			m.Content = strings.TrimSpace(previous.Content + "\n\n" + m.Content)
			m.Images = slices.Concat(previous.Images, m.Images)
			out = out[:len(out)-1]
		case m.Role == RoleUser && last == RoleTool:
			out = append(out, Message{Role: RoleAssistant, Content: "I have the results."})
		case m.Role == RoleAssistant && last == RoleSystem:
			out = append(out, Message{Role: RoleUser, Content: goOn})
		}
		out, last = append(out, m), m.Role
	}
	if last == RoleAssistant || last == RoleSystem {
		out = append(out, Message{Role: RoleUser, Content: goOn})
	}
	return out
}
