package providertest

import (
	"cmp"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/triptych/triptych/provider"
)

const (
	maxTools     = 128
	maxName      = 64
	maxCacheMark = 4
)

// parse fills in what the body asks for, or says why a real endpoint would refuse it.
func (r *Request) parse() error {
	if !json.Valid(r.Body) {
		return errors.New("the body is not JSON")
	}
	body := gjson.ParseBytes(r.Body)
	if r.Model = body.Get("model").Str; r.Model == "" {
		return errors.New("the model is missing")
	}
	if err := r.parseTools(body.Get("tools")); err != nil {
		return err
	}
	parse := r.parseChat
	switch r.API {
	case provider.APIResponses:
		parse = r.parseResponses
	case provider.APIMessages:
		parse = r.parseMessages
	case provider.APIChat:
	}
	if err := parse(body); err != nil {
		return err
	}
	return r.checkHistory()
}

func (r *Request) parseTools(tools gjson.Result) error {
	if n := len(tools.Array()); tools.Exists() && n == 0 || n > maxTools {
		return fmt.Errorf("there must be 1 to %d tools, not %d", maxTools, n)
	}
	for _, tool := range tools.Array() {
		if r.API == provider.APIChat {
			tool = tool.Get("function")
		}
		name, schema := tool.Get("name").Str, tool.Get("parameters")
		if r.API == provider.APIMessages {
			schema = tool.Get("input_schema")
		}
		switch {
		case !isName(name) || slices.Contains(r.ToolNames(), name):
			return fmt.Errorf("the tool name %q is invalid or used twice", name)
		case schema.Get("type").Str != "object" || !schema.Get("properties").IsObject():
			return fmt.Errorf("the parameters of %s are no object with properties", name)
		case slices.ContainsFunc([]string{"oneOf", "anyOf", "allOf", "enum", "not"}, func(k string) bool { return schema.Get(k).Exists() }):
			return fmt.Errorf("the parameters of %s have a combinator at the top level", name)
		case r.API == provider.APIResponses && !tool.Get("strict").Exists():
			return fmt.Errorf("%s does not say whether it is strict", name)
		}
		r.Tools = append(r.Tools, provider.Tool{Name: name, Description: tool.Get("description").Str, Parameters: json.RawMessage(schema.Raw)})
	}
	return nil
}

func isName(name string) bool {
	const allowed = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-"
	return name != "" && len(name) <= maxName && strings.Trim(name, allowed) == ""
}

func (r *Request) parseChat(body gjson.Result) error {
	if err := json.Unmarshal([]byte(body.Get("messages").Raw), &r.Messages); err != nil {
		return fmt.Errorf("messages: %w", err)
	}
	for _, m := range r.Messages {
		if len(m.Images) > 0 && m.Role != provider.RoleUser {
			return errors.New("only the user may send a picture")
		}
	}
	for _, arguments := range body.Get("messages.#.tool_calls.#.function.arguments|@flatten").Array() {
		if arguments.Str == "" {
			return errors.New("a call's arguments are no JSON text")
		}
	}
	return nil
}

// assistant returns the assistant's message that the history ends in, adding one if need be.
func (r *Request) assistant() *provider.Message {
	if n := len(r.Messages); n == 0 || r.Messages[n-1].Role != provider.RoleAssistant {
		r.Messages = append(r.Messages, provider.Message{Role: provider.RoleAssistant})
	}
	return &r.Messages[len(r.Messages)-1]
}

// readContent reads text and images, in the shape of Responses or of Messages.
func readContent(m provider.Message, content gjson.Result) provider.Message {
	for _, part := range content.Array() {
		m.Content += cmp.Or(part.Str, part.Get("text").Str)
		mime, encoded, _ := strings.Cut(strings.TrimPrefix(part.Get("image_url").Str, "data:"), ";base64,")
		if data, _ := base64.StdEncoding.DecodeString(cmp.Or(encoded, part.Get("source.data").Str)); len(data) > 0 {
			m.Images = append(m.Images, provider.Image{MIME: cmp.Or(mime, part.Get("source.media_type").Str), Data: data})
		}
	}
	return m
}

func (r *Request) parseResponses(body gjson.Result) error {
	items := body.Get("input").Array()
	for i, item := range items {
		switch kind, role := item.Get("type").Str, provider.Role(item.Get("role").Str); {
		case kind == "reasoning":
			if item.Get("encrypted_content").Str != signature(r.Model) {
				return errors.New("a reasoning item was made by another model")
			}
			if i+1 == len(items) || items[i+1].Get("type").Str != "function_call" && items[i+1].Get("role").Str != "assistant" {
				return errors.New("a reasoning item lacks the item that followed it")
			}
			r.assistant().Reasoning += item.Get("summary.0.text").Str
		case kind == "function_call":
			if len(item.Get("call_id").Str) > maxName {
				return errors.New("a call's id is too long")
			}
			m := r.assistant()
			m.ToolCalls = append(m.ToolCalls, provider.ToolCall{ID: item.Get("call_id").Str, Name: item.Get("name").Str, Arguments: item.Get("arguments").Str})
		case kind == "function_call_output" && item.Get("output").Exists():
			r.Messages = append(r.Messages, readContent(provider.Message{Role: provider.RoleTool, ToolCallID: item.Get("call_id").Str}, item.Get("output")))
		case role == provider.RoleAssistant:
			m := r.assistant()
			*m = readContent(*m, item.Get("content"))
		case role != "" && item.Get("content").Exists():
			r.Messages = append(r.Messages, readContent(provider.Message{Role: role}, item.Get("content")))
		default:
			return fmt.Errorf("input %d is incomplete or of an unknown type", i)
		}
	}
	return nil
}

func (r *Request) parseMessages(body gjson.Result) error {
	turns, limit := body.Get("messages").Array(), body.Get("max_tokens").Int()
	switch budget := body.Get("thinking.budget_tokens"); {
	case r.Header.Get("Anthropic-Version") == "" || limit <= 0:
		return errors.New("anthropic-version and max_tokens are required")
	case budget.Exists() && (budget.Int() < 1024 || budget.Int() >= limit):
		return errors.New("the budget must be at least 1024 and below the limit")
	case strings.Count(body.Raw, `"cache_control":{`) > maxCacheMark:
		return errors.New("too many cache marks")
	case len(turns)%2 == 0:
		return errors.New("the user must speak first and last")
	}
	if system := body.Get("system"); system.Exists() {
		r.Messages = append(r.Messages, readContent(provider.Message{Role: provider.RoleSystem}, system))
	}
	for i, turn := range turns {
		role, blocks := []provider.Role{provider.RoleUser, provider.RoleAssistant}[i%2], turn.Get("content").Array()
		if turn.Get("role").Str != string(role) || len(blocks) == 0 {
			return fmt.Errorf("turn %d is empty or not the %s's", i, role)
		}
		for _, block := range blocks {
			if err := r.parseBlock(role, block); err != nil {
				return fmt.Errorf("turn %d: %w", i, err)
			}
		}
	}
	return nil
}

func (r *Request) parseBlock(role provider.Role, block gjson.Result) error {
	switch kind := block.Get("type").Str; {
	case kind == "text" && strings.TrimSpace(block.Get("text").Str) == "":
		return errors.New("a text block is blank")
	case strings.HasPrefix(kind, "tool_") && len(r.Tools) == 0:
		return errors.New("calls and results need tools to be defined")
	case kind == "thinking":
		if block.Get("signature").Str != signature(r.Model) {
			return errors.New("a block was signed by another model")
		}
		r.assistant().Reasoning += block.Get("thinking").Str
	case kind == "tool_use":
		if !isName(block.Get("id").Str) {
			return errors.New("a call's id is invalid")
		}
		m := r.assistant()
		m.ToolCalls = append(m.ToolCalls, provider.ToolCall{ID: block.Get("id").Str, Name: block.Get("name").Str, Arguments: block.Get("input").Raw})
	case kind == "tool_result":
		r.Messages = append(r.Messages, readContent(provider.Message{Role: provider.RoleTool, ToolCallID: block.Get("tool_use_id").Str}, block.Get("content")))
	case role == provider.RoleAssistant:
		r.assistant().Content += block.Get("text").Str
	case kind == "image" && len(r.Messages) > 0 && r.Messages[len(r.Messages)-1].Role == role:
		last := &r.Messages[len(r.Messages)-1]
		*last = readContent(*last, block)
	default:
		r.Messages = append(r.Messages, readContent(provider.Message{Role: role}, block))
	}
	return nil
}

// checkHistory holds the rules that all formats share.
func (r *Request) checkHistory() error {
	if len(r.Messages) == 0 {
		return errors.New("there are no messages")
	}
	waiting, used := map[string]bool{}, map[string]bool{"": true}
	for i, m := range r.Messages {
		switch {
		case m.Role == provider.RoleTool && !waiting[m.ToolCallID]:
			return fmt.Errorf("message %d answers no call", i)
		case m.Role == provider.RoleTool:
			delete(waiting, m.ToolCallID)
		case len(waiting) > 0:
			return fmt.Errorf("message %d comes before a call has its result", i)
		case m.Content == "" && len(m.ToolCalls) == 0 && len(m.Images) == 0:
			return fmt.Errorf("message %d is empty", i)
		}
		for _, call := range m.ToolCalls {
			if used[call.ID] || !isName(call.Name) {
				return fmt.Errorf("message %d has a call with no id of its own, or an invalid name", i)
			}
			if !json.Valid([]byte(call.Arguments)) || !gjson.Parse(call.Arguments).IsObject() {
				return fmt.Errorf("message %d has arguments that are no JSON object", i)
			}
			waiting[call.ID], used[call.ID] = true, true
		}
	}
	if len(waiting) > 0 {
		return errors.New("the last call has no result")
	}
	return nil
}
