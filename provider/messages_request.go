package provider

import (
	"cmp"
	"encoding/base64"
	"encoding/json"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"github.com/triptych/triptych/provider/base/jsontext"
	"github.com/triptych/triptych/provider/base/lazyregexp"
	"github.com/triptych/triptych/provider/internal/jsonobj"
)

const (
	cacheMark      = `{"type":"ephemeral"}`
	continuePrompt = "Continue." // where an endpoint demands a turn of the user's

	// The format demands a token limit. A model that allows less says so.
	anthropicMaxTokens = 32000
	otherMaxTokens     = 8192
	minThinkingBudget  = 1024
)

type messagesRequest struct {
	Model       string          `json:"model"`
	MaxTokens   int             `json:"max_tokens"`
	Temperature *float64        `json:"temperature,omitempty"`
	System      []messagesBlock `json:"system,omitempty"`
	Tools       []messagesTool  `json:"tools,omitempty"`
	Messages    []messagesTurn  `json:"messages"`
}

type messagesTool struct {
	Name         string          `json:"name"`
	Description  string          `json:"description,omitempty"`
	InputSchema  json.RawMessage `json:"input_schema"`
	CacheControl json.RawMessage `json:"cache_control,omitempty"`
}

type messagesTurn struct {
	Role    Role            `json:"role"`
	Content []messagesBlock `json:"content"`
}

type messagesBlock struct {
	Type         string          `json:"type"`
	Text         string          `json:"text,omitempty"`
	Thinking     *string         `json:"thinking,omitempty"`
	Signature    string          `json:"signature,omitempty"`
	Data         string          `json:"data,omitempty"`
	Source       *messagesImage  `json:"source,omitempty"`
	ID           string          `json:"id,omitempty"`
	Name         string          `json:"name,omitempty"`
	Input        json.RawMessage `json:"input,omitempty"`
	ToolUseID    string          `json:"tool_use_id,omitempty"`
	Content      any             `json:"content,omitempty"` // a string or []messagesBlock
	IsError      bool            `json:"is_error,omitempty"`
	CacheControl json.RawMessage `json:"cache_control,omitempty"`
}

type messagesImage struct {
	Type      string `json:"type"`
	MediaType string `json:"media_type"`
	Data      string `json:"data"`
}

func (b messagesBlock) isThinking() bool {
	return b.Type == "thinking" || b.Type == "redacted_thinking"
}

// messagesFormat is Anthropic's Messages.
func messagesFormat() format {
	return format{
		api: APIMessages, route: "messages", encode: encodeMessages, decoder: newMessagesDecoder, learn: learnMessages, header: anthropicHeader,
		maxImage: 5 << 20 / 4 * 3, // Anthropic's 5 MiB counts the base64 text.
	}
}

func anthropicHeader(header http.Header, key string) {
	header.Set("Anthropic-Version", "2023-06-01")
	if key != "" {
		header.Set("X-Api-Key", key)
	}
}

var outputLimit = lazyregexp.New(`max_tokens: \d+ > (\d+)`)

func learnMessages(p *plan, e *Error, text string, req Request) (lesson, notice string) {
	switch limit := outputLimit().FindStringSubmatch(text); {
	case !e.isInvalidRequest():
	case limit != nil && req.MaxTokens == 0:
		return lessonMaxOutput + limit[1], p.model + " writes at most " + limit[1] + " tokens; asked for that many"
	case p.sentEffort && !p.lessons.has(lessonBudget) && req.Effort != "none" && !strings.Contains(text, "display") && containsAny(text, "adaptive", "output_config", "effort", "budget_tokens"):
		return lessonBudget, p.model + " takes no effort level; gave it a thinking budget instead"
	}
	return "", ""
}

func encodeMessages(p *plan, req Request) ([]byte, error) {
	system, turns := p.messagesTurns(req.Messages, len(req.Tools) > 0)
	tools := make([]messagesTool, len(req.Tools))
	for i, tool := range req.Tools {
		tools[i] = messagesTool{Name: tool.Name, Description: tool.Description, InputSchema: tool.Parameters}
	}
	if p.useOptional("cache_control") {
		// One mark keeps the tools and the prompt for other chats, one keeps this chat.
		if len(system) > 0 {
			system[len(system)-1].CacheControl = json.RawMessage(cacheMark)
		} else if len(tools) > 0 {
			tools[len(tools)-1].CacheControl = json.RawMessage(cacheMark)
		}
		last := turns[len(turns)-1].Content
		last[len(last)-1].CacheControl = json.RawMessage(cacheMark)
	}

	maxTokens := otherMaxTokens
	if p.provider == "anthropic" {
		maxTokens = anthropicMaxTokens
	}
	learned, _ := strconv.Atoi(p.lessons.value(lessonMaxOutput)) // zero if there is none
	maxTokens = cmp.Or(req.MaxTokens, learned, maxTokens)

	var extra jsonobj.Object
	if req.Effort != "" {
		p.addThinking(&extra, req.Effort, maxTokens, turns)
	}
	body, err := jsontext.Marshal(messagesRequest{p.model, maxTokens, req.Temperature, system, tools, turns})
	return finishBody(body, err, extra, req, "messages")
}

// addThinking asks for adaptive thinking, or for a budget where that was refused.
func (p *plan) addThinking(body *jsonobj.Object, effort string, maxTokens int, turns []messagesTurn) {
	p.sentEffort = true
	switch {
	case effort == "none":
		body.SetRaw("thinking", `{"type":"disabled"}`)
	case !p.lessons.has(lessonBudget):
		thinking := jsonobj.Object{{Name: "type", Raw: `"adaptive"`}}
		if p.useOptional("thinking.display") {
			thinking.SetString("display", "summarized") // newer models hide their thinking otherwise
		}
		if effort == "minimal" {
			effort = "low"
		}
		body.SetRaw("thinking", thinking.String())
		body.SetRaw("output_config", `{"effort":`+jsonobj.Quote(effort)+`}`)
	case !inUnsignedLoop(turns):
		addThinkingBudget(body, effort, maxTokens)
	}
}

// addThinkingBudget turns an effort into tokens, leaving room for the answer.
func addThinkingBudget(body *jsonobj.Object, effort string, maxTokens int) {
	budget := 24000
	switch effort {
	case "minimal":
		budget = minThinkingBudget
	case "low":
		budget = 2048
	case "medium":
		budget = 8192
	case "high":
		budget = 16384
	}
	if maxTokens > 0 {
		budget = min(budget, maxTokens*3/4)
	}
	if budget >= minThinkingBudget {
		body.SetRaw("thinking", `{"type":"enabled","budget_tokens":`+strconv.Itoa(budget)+`}`)
	}
}

// inUnsignedLoop reports whether the history ends inside a tool loop that began
// without signed thinking, where a budget cannot be switched on.
func inUnsignedLoop(turns []messagesTurn) bool {
	unsigned := false
	for _, turn := range slices.Backward(turns) {
		if turn.Role == RoleAssistant {
			unsigned = !turn.Content[0].isThinking()
		} else if turn.Content[0].Type != "tool_result" {
			break
		}
	}
	return unsigned
}

// messagesTurns returns the system prompt, and turns that alternate, from the
// user's to the user's. With no tools on offer, calls and results become text,
// since the endpoint refuses their blocks then.
func (p *plan) messagesTurns(messages []Message, hasTools bool) (system []messagesBlock, turns []messagesTurn) {
	add := func(role Role, blocks ...messagesBlock) {
		if last := len(turns) - 1; last >= 0 && turns[last].Role == role {
			turns[last].Content = append(turns[last].Content, blocks...)
		} else {
			turns = append(turns, messagesTurn{role, blocks})
		}
	}
	for _, m := range messages {
		switch {
		case m.Role == RoleSystem && len(turns) == 0:
			system = append(system, contentBlocks(m)...)
		case m.Role == RoleAssistant:
			if len(turns) == 0 {
				add(RoleUser, textBlock(continuePrompt))
			}
			add(RoleAssistant, p.assistantBlocks(m, hasTools)...)
		case m.Role == RoleTool && hasTools:
			result := messagesBlock{Type: "tool_result", ToolUseID: m.ToolCallID, Content: m.Content, IsError: strings.HasPrefix(m.Content, `{"success":false`)}
			if len(m.Images) > 0 {
				result.Content = contentBlocks(m)
			}
			add(RoleUser, result)
		case m.Role == RoleTool:
			m.Content = "The tool returned:\n" + m.Content
			fallthrough
		default:
			add(RoleUser, contentBlocks(m)...)
		}
	}
	if len(turns) == 0 || turns[len(turns)-1].Role != RoleUser {
		add(RoleUser, textBlock(continuePrompt))
	}
	return system, turns
}

func textBlock(text string) messagesBlock { return messagesBlock{Type: "text", Text: text} }

func contentBlocks(m Message) (blocks []messagesBlock) {
	if strings.TrimSpace(m.Content) != "" {
		blocks = append(blocks, textBlock(m.Content))
	}
	for _, image := range m.Images {
		blocks = append(blocks, messagesBlock{Type: "image", Source: &messagesImage{"base64", image.MIME, base64.StdEncoding.EncodeToString(image.Data)}})
	}
	return blocks
}

// assistantBlocks returns a reply's blocks in the order they were made, which
// signed thinking depends on. The stored text and tool_use blocks only mark places.
func (p *plan) assistantBlocks(m Message, hasTools bool) (blocks []messagesBlock) {
	var stored []messagesBlock
	if m.Replay != nil && json.Unmarshal(m.Replay.Data, &stored) != nil {
		stored = nil
	}
	text, calls := contentBlocks(m), m.ToolCalls
	addCall := func() {
		block := messagesBlock{Type: "tool_use", ID: calls[0].ID, Name: calls[0].Name, Input: json.RawMessage(calls[0].Arguments)}
		if !hasTools {
			block = textBlock("I called " + calls[0].Name + " with " + calls[0].Arguments)
		}
		blocks, calls = append(blocks, block), calls[1:]
	}
	for _, block := range stored {
		switch {
		case block.isThinking():
			blocks, p.sentReplay = append(blocks, block), true
		case block.Type == "text":
			blocks, text = append(blocks, text...), nil
		case block.Type == "tool_use" && len(calls) > 0:
			addCall()
		}
	}
	blocks = append(blocks, text...)
	for len(calls) > 0 {
		addCall()
	}
	for blocks[len(blocks)-1].isThinking() {
		blocks = blocks[:len(blocks)-1] // a turn may not end in thinking
	}
	return blocks
}
