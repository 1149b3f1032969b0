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
	"github.com/triptych/triptych/provider/lesson"
)

const (
	cacheMark      = `{"type":"ephemeral"}`
	continuePrompt = "Continue." // where an endpoint demands a turn of the user's

	// The format demands a token limit. These serve where the model's own is not known.
	anthropicMaxTokens = 32000
	otherMaxTokens     = 8192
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
	Type         string            `json:"type"`
	Text         string            `json:"text,omitempty"`
	Thinking     *string           `json:"thinking,omitempty"`
	Signature    string            `json:"signature,omitempty"`
	Data         string            `json:"data,omitempty"`
	Source       *messagesImage    `json:"source,omitempty"`
	ID           string            `json:"id,omitempty"`
	Name         string            `json:"name,omitempty"`
	Input        json.RawMessage   `json:"input,omitempty"`
	ToolUseID    string            `json:"tool_use_id,omitempty"`
	ServerName   string            `json:"server_name,omitempty"`
	Caller       json.RawMessage   `json:"caller,omitempty"`
	Citations    []json.RawMessage `json:"citations,omitempty"`
	Content      any               `json:"content,omitempty"` // a string, []messagesBlock, or what a tool of the endpoint's own returned
	IsError      bool              `json:"is_error,omitempty"`
	CacheControl json.RawMessage   `json:"cache_control,omitempty"`
}

type messagesImage struct {
	Type      string `json:"type"`
	MediaType string `json:"media_type"`
	Data      string `json:"data"`
}

// isRemote reports whether the block is a call or a result of a tool that the endpoint runs itself.
func (b messagesBlock) isRemote() bool {
	return strings.HasSuffix(b.Type, "_tool_use") || strings.HasSuffix(b.Type, "_tool_result")
}

func (b messagesBlock) isThinking() bool {
	return b.Type == "thinking" || b.Type == "redacted_thinking"
}

// messagesFormat is Anthropic's Messages.
func messagesFormat() format {
	return format{
		api: APIMessages, route: "messages", encode: encodeMessages, decoder: newMessagesDecoder, cures: messagesCures, header: anthropicHeader,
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

func messagesCures(p *plan, r refusal) []cure {
	switch limit := outputLimit().FindStringSubmatch(r.text); {
	case !r.isInvalidRequest():
	case limit != nil && r.req.MaxTokens == 0:
		return []cure{{lesson: lesson.MaxOutput + limit[1], notice: p.model + " writes at most " + limit[1] + " tokens; asked for that many"}}
	case p.sentReplay && containsAny(r.text, "block_binding", "different conversation"):
		return r.reword(lesson.BoundThinking)
	case p.sentEffort && !p.sentBudget && p.effort != "none" && r.mayConcern("thinking", "output_config") && len(namedLevels(r.text)) == 0 && containsAny(r.text, "adaptive", "output_config", "effort", "budget_tokens"):
		if fieldIndex(r.text, "display") < 0 {
			return []cure{{lesson: lesson.BudgetOnly, notice: p.model + " takes no effort level; gave it a thinking budget instead"}}
		}
	}
	return nil
}

func encodeMessages(p *plan, req Request) ([]byte, error) {
	system, turns := p.messagesTurns(req)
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
	limit, _ := p.lessons.Value(lesson.MaxOutput)
	known, _ := strconv.Atoi(limit) // It is zero if there is none.
	maxTokens = cmp.Or(req.MaxTokens, known, maxTokens)

	var extra jsonobj.Object
	p.addThinking(&extra, req, maxTokens, turns)
	if paused := storedBlocks(p.resume); len(paused) > 0 {
		turns = append(turns, messagesTurn{RoleAssistant, slices.DeleteFunc(paused, messagesBlock.isDigest)})
	}
	body, err := jsontext.Marshal(messagesRequest{p.model, maxTokens, req.Temperature, system, tools, turns})
	return p.finishBody(body, err, extra, req, "messages")
}

// messagesTurns returns the system prompt, and alternating turns that start and end with the user's. With no tools
// on offer, calls and results become text, since the endpoint refuses their blocks then.
func (p *plan) messagesTurns(req Request) (system []messagesBlock, turns []messagesTurn) {
	hasTools, history := len(req.Tools) > 0, newHistoryDigest(req)
	add := func(role Role, blocks ...messagesBlock) {
		if last := len(turns) - 1; last >= 0 && turns[last].Role == role {
			turns[last].Content = append(turns[last].Content, blocks...)
		} else {
			turns = append(turns, messagesTurn{role, blocks})
		}
	}
	for _, m := range req.Messages {
		var stored []messagesBlock
		if m.Role == RoleAssistant && m.Replay != nil {
			stored = p.usableBlocks(storedBlocks(m.Replay.Data), req, history.String())
		}
		history.add(m, stored)
		switch {
		case m.Role == RoleSystem && len(turns) == 0:
			system = append(system, contentBlocks(m)...)
		case m.Role == RoleAssistant:
			if len(turns) == 0 {
				add(RoleUser, textBlock(continuePrompt))
			}
			add(RoleAssistant, p.assistantBlocks(m, stored, hasTools)...)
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
	p.digest = history.String()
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

// assistantBlocks returns a reply's blocks in the order they were made, which signed
// thinking depends on. A stored tool_use block, and a text block with no text, only mark places.
func (p *plan) assistantBlocks(m Message, stored []messagesBlock, hasTools bool) (blocks []messagesBlock) {
	text, calls := contentBlocks(m), m.ToolCalls
	var storedText strings.Builder
	for _, block := range stored {
		storedText.WriteString(block.Text)
	}
	verbatim := storedText.Len() > 0 && sameWords(storedText.String(), m.Content)
	if verbatim {
		text = nil
	}
	addCall := func() {
		block := messagesBlock{Type: "tool_use", ID: calls[0].ID, Name: calls[0].Name, Input: json.RawMessage(calls[0].Arguments)}
		if !hasTools {
			block = textBlock("I called " + calls[0].Name + " with " + calls[0].Arguments)
		}
		blocks, calls = append(blocks, block), calls[1:]
	}
	for _, block := range stored {
		switch {
		case block.isThinking(), block.isRemote(), verbatim && block.Text != "":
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
