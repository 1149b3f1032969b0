package provider

import (
	"encoding/json"
	"slices"
	"strconv"
	"strings"

	"github.com/openai/openai-go/v3"
	"github.com/openai/openai-go/v3/shared"

	"github.com/triptych/triptych/provider/internal/jsonobj"
	"github.com/triptych/triptych/provider/lesson"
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
	return format{api: APIChat, route: "chat/completions", encode: encodeChat, decoder: newChatDecoder, cures: chatCures, anyCallID: true}
}

func chatCures(p *plan, r refusal) []cure {
	switch text := r.text; {
	case !r.retryable && containsAny(text, "v1/responses", "responses api", "responses endpoint", "use /responses"):
		return p.switchTo(APIResponses)
	case !r.isInvalidRequest():
	case containsAny(text, "thought_signature", "thought signature") && !p.SignedCalls:
		return r.reword(lesson.SignedCalls)
	case strings.Contains(text, "reasoning_content") && containsAny(text, "passed back", "missing", "required"):
		return r.reword(lesson.AlwaysEcho)
	case p.sentEcho && (strings.Contains(text, "reasoning_content") || strings.Contains(text, "reasoning") && strings.Contains(text, "messages")):
		return r.reword(lesson.NoEcho)
	case r.req.MaxTokens > 0 && r.saysUnsupported() && containsAny(text, "max_tokens", "max_completion_tokens"):
		return []cure{{lesson: lesson.OtherLimit, notice: "the endpoint refused the name of the token limit's field, so its other name is used (max_tokens or max_completion_tokens)"}}
	}
	return nil
}

func encodeChat(p *plan, req Request) ([]byte, error) {
	params := openai.ChatCompletionNewParams{Model: p.model}
	var extra jsonobj.Object
	if !p.NoStreamOptions && p.useOptional("stream_options") {
		params.StreamOptions.IncludeUsage = openai.Bool(true)
	}
	if p.provider == "openrouter" && strings.HasPrefix(strings.TrimPrefix(p.model, "~"), "anthropic/") && p.useOptional("cache_control") {
		extra.SetRaw("cache_control", cacheMark) // Claude caches only when asked.
	}
	if p.Progress && p.useOptional("return_progress") {
		extra.SetRaw("return_progress", "true")
	}
	if req.ThinkingBudget > 0 && p.addChatBudget(&extra, req) {
		req.Effort = ""
	}
	if req.Effort != "" {
		params.ReasoningEffort = p.addChatEffort(&extra, req)
	}
	if limit := openai.Int(int64(req.MaxTokens)); req.MaxTokens > 0 && p.CompletionTokens {
		params.MaxCompletionTokens = limit
	} else if req.MaxTokens > 0 {
		params.MaxTokens = limit
	}
	if req.Temperature != nil {
		params.Temperature = openai.Float(*req.Temperature)
	}
	for _, tool := range req.Tools {
		function := shared.FunctionDefinitionParam{Name: tool.Name, Description: unlessEmpty(tool.Description)}
		function.SetExtraFields(tool.orderedSchema())
		params.Tools = append(params.Tools, openai.ChatCompletionFunctionTool(function))
	}
	messages := liftToolImages(req.Messages)
	if p.StrictTurns {
		messages = alternate(messages)
	}
	items := make([]openai.ChatCompletionMessageParamUnion, len(messages))
	for i, m := range messages {
		items[i] = p.chatMessage(m)
	}
	history, err := encodeHistory(p.history, items)
	if err != nil {
		return nil, err
	}
	extra.SetRaw("messages", history)
	body, err := params.MarshalJSON()
	return p.finishBody(body, err, extra, req, "messages")
}

// addChatBudget limits thinking where the endpoint has a field for that. It reports whether that takes the effort's place.
func (p *plan) addChatBudget(extra *jsonobj.Object, req Request) (replacesEffort bool) {
	if p.Effort == profiles.EffortBudget {
		p.sentBudget = addThinkingBudget(extra, max(req.ThinkingBudget, minThinkingBudget), req.MaxTokens)
		return p.sentBudget
	}
	if p.BudgetField == "" {
		return false
	}
	path, value := strings.Split(p.BudgetField, "."), strconv.Itoa(req.ThinkingBudget)
	for _, name := range slices.Backward(path[1:]) {
		value = `{"` + name + `":` + value + `}`
	}
	extra.SetRaw(path[0], value)
	p.sentBudget = true
	return p.Effort != profiles.EffortTemplate // The hosted providers refuse the two together.
}

// addChatEffort spells the effort as the endpoint does. It returns the value of OpenAI's own field, if any.
func (p *plan) addChatEffort(extra *jsonobj.Object, req Request) shared.ReasoningEffort {
	level, none := jsonobj.Quote(req.Effort), req.Effort == "none"
	p.sentEffort = true
	switch {
	case p.Effort == profiles.EffortObject:
		extra.SetRaw("reasoning", `{"effort":`+level+`}`)
	case none && (p.Effort == profiles.EffortDeepSeek || p.Effort == profiles.EffortBudget):
		extra.SetRaw("thinking", `{"type":"disabled"}`)
	case none && p.Effort == profiles.EffortTogether:
		extra.SetRaw("reasoning", `{"enabled":false}`)
	case p.Effort == profiles.EffortBudget:
		addThinkingBudget(extra, effortBudget(req.Effort), req.MaxTokens)
	case p.Effort == profiles.EffortTemplate && none:
		extra.SetRaw("chat_template_kwargs", `{"enable_thinking":false}`)
	case p.Effort == profiles.EffortTemplate:
		extra.SetRaw("chat_template_kwargs", `{"reasoning_effort":`+level+`}`) // Older builds pass on only these.
		fallthrough
	default:
		return shared.ReasoningEffort(req.Effort)
	}
	return ""
}

func (p *plan) chatMessage(m Message) openai.ChatCompletionMessageParamUnion {
	switch {
	case m.Role == RoleAssistant:
		return openai.ChatCompletionMessageParamUnion{OfAssistant: p.chatReply(m)}
	case m.Role == RoleSystem:
		return openai.SystemMessage(m.Content)
	case m.Role == RoleTool:
		return openai.ToolMessage(m.Content, m.ToolCallID)
	case len(m.Images) == 0:
		return openai.UserMessage(m.Content)
	}
	var parts []openai.ChatCompletionContentPartUnionParam
	if m.Content != "" {
		parts = append(parts, openai.TextContentPart(m.Content))
	}
	for _, image := range m.Images {
		parts = append(parts, openai.ImageContentPart(openai.ChatCompletionContentPartImageImageURLParam{URL: image.dataURL()}))
	}
	return openai.UserMessage(parts)
}

// chatReply returns an assistant's message with the reasoning and signatures that it came with.
func (p *plan) chatReply(m Message) *openai.ChatCompletionAssistantMessageParam {
	var replay chatReplay
	if m.Replay != nil && json.Unmarshal(m.Replay.Data, &replay) != nil {
		replay = chatReplay{}
	}
	extra := map[string]any{}
	for name, raw := range map[string]json.RawMessage{"reasoning_details": replay.Details, "thinking_blocks": replay.ThinkingBlocks, "extra_content": replay.Extra} {
		if raw != nil {
			extra[name], p.sentReplay = raw, true
		}
	}
	switch {
	case p.Echo == profiles.EchoAlways, p.Echo == profiles.EchoAsReceived && replay.Field == "reasoning_content":
		extra["reasoning_content"], p.sentEcho = m.Reasoning, true
	case p.Echo == profiles.EchoAsReceived && replay.Field == "reasoning" && m.Reasoning != "":
		extra["reasoning"], p.sentEcho = m.Reasoning, true
	case p.Echo == profiles.EchoParts && replay.Field == thinkingPart && m.Reasoning != "":
		parts := []chatPart{{Type: "thinking", Thinking: []chatPart{{Type: "text", Text: m.Reasoning}}, Signature: replay.Signature}}
		if m.Content != "" {
			parts = append(parts, chatPart{Type: "text", Text: m.Content})
		}
		extra["content"], p.sentReplay = parts, true
	}
	out := openai.AssistantMessage(m.Content).OfAssistant
	out.SetExtraFields(extra)

	signed := len(replay.CallExtras) == len(m.ToolCalls) // A replay has them only if some call is signed.
	for i, call := range m.ToolCalls {
		sent := &openai.ChatCompletionMessageFunctionToolCallParam{ID: call.ID}
		sent.Function.Name, sent.Function.Arguments = call.Name, call.Arguments
		if signed && string(replay.CallExtras[i]) != "null" {
			sent.SetExtraFields(map[string]any{"extra_content": replay.CallExtras[i]})
			p.sentReplay = true
		} else if !signed && p.SignedCalls {
			sent.SetExtraFields(map[string]any{"extra_content": json.RawMessage(unsignedCall)})
		}
		out.ToolCalls = append(out.ToolCalls, openai.ChatCompletionMessageToolCallUnionParam{OfFunction: sent})
	}
	return out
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

// alternate rewords a history for endpoints and templates that need strictly alternating roles. The user must
// speak first and last, never twice in a row, and never straight after a tool.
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
			out = append(out, Message{Role: RoleUser, Content: continuePrompt})
		}
		out, last = append(out, m), m.Role
	}
	if last == RoleAssistant || last == RoleSystem {
		out = append(out, Message{Role: RoleUser, Content: continuePrompt})
	}
	return out
}
