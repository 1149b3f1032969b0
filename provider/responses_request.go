package provider

import (
	"encoding/json"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/triptych/triptych/provider/internal/jsonobj"
)

type responsesTool struct {
	Type string `json:"type"`
	toolFunction
	Strict bool `json:"strict"` // left out, the endpoint would make the schema strict
}

// A responsesItem is one element of a request's input.
type responsesItem struct {
	Type      string `json:"type"`
	Role      Role   `json:"role,omitempty"`
	Content   any    `json:"content,omitempty"` // a string or []responsesPart
	CallID    string `json:"call_id,omitempty"`
	Name      string `json:"name,omitempty"`
	Arguments string `json:"arguments,omitempty"`
	Output    any    `json:"output,omitempty"` // a string or []responsesPart

	raw json.RawMessage // an item as the endpoint sent it, in place of the above
}

type responsesPart struct {
	Type     string `json:"type"`
	Text     string `json:"text,omitempty"`
	ImageURL string `json:"image_url,omitempty"`
	Detail   string `json:"detail,omitempty"` // the format demands it of an image
}

// responsesFormat is OpenAI's Responses.
func responsesFormat() format {
	return format{api: APIResponses, route: "responses", encode: encodeResponses, decoder: newResponsesDecoder, learn: learnResponses}
}

func learnResponses(p *plan, e *Error, text string, _ Request) (lesson, notice string) {
	noRoute := e.Status == http.StatusNotFound && !p.chosen && p.lessons.value(lessonAPI) == "" && !containsAny(text+e.code, "model", "deployment", "item")
	if noRoute || !e.transient && containsAny(text, "chat/completions", "chat completions", "not supported with the responses api", "not support the responses api") {
		return p.switchTo(APIChat)
	}
	return "", ""
}

func encodeResponses(p *plan, req Request) ([]byte, error) {
	var body jsonobj.Object
	body.SetString("model", p.model)
	body.SetRaw("stream", "true")
	p.offer(&body, "store", "false")
	p.offer(&body, "include", `["reasoning.encrypted_content"]`)
	if req.Effort != "" {
		var reasoning jsonobj.Object
		reasoning.SetString("effort", req.Effort)
		if req.Effort != "none" && p.may("reasoning.summary") {
			reasoning.SetString("summary", "auto")
		}
		body.SetRaw("reasoning", reasoning.String())
		p.sentEffort = true
	}
	if req.MaxTokens > 0 {
		body.SetRaw("max_output_tokens", strconv.Itoa(max(req.MaxTokens, p.MinOutput)))
	}
	tools := make([]responsesTool, len(req.Tools))
	for i, tool := range req.Tools {
		tools[i] = responsesTool{Type: "function", toolFunction: toolFunction(tool)}
	}
	input := []any{}
	for _, m := range req.Messages {
		for _, item := range p.responsesItems(m) {
			if item.raw != nil {
				input = append(input, item.raw)
			} else {
				input = append(input, item)
			}
		}
	}
	return finishBody(body, req, tools, "input", input)
}

func (p *plan) responsesItems(m Message) (items []responsesItem) {
	if m.Role == RoleTool {
		return []responsesItem{{Type: "function_call_output", CallID: m.ToolCallID, Output: responsesContent(m)}}
	}
	if m.Role != RoleAssistant {
		return []responsesItem{{Type: "message", Role: m.Role, Content: responsesContent(m)}}
	}
	if items = replayedItems(m); items != nil {
		p.sentReplay = true
		return items
	}
	if strings.TrimSpace(m.Content) != "" {
		// Parts of output_text would need the id and status of an item of the endpoint's own.
		items = append(items, responsesItem{Type: "message", Role: m.Role, Content: m.Content})
	}
	for _, call := range m.ToolCalls {
		items = append(items, responsesItem{Type: "function_call", CallID: call.ID, Name: call.Name, Arguments: call.Arguments})
	}
	return items
}

func responsesContent(m Message) any {
	if len(m.Images) == 0 {
		return m.Content
	}
	var parts []responsesPart
	if m.Content != "" {
		parts = append(parts, responsesPart{Type: "input_text", Text: m.Content})
	}
	for _, image := range m.Images {
		parts = append(parts, responsesPart{Type: "input_image", ImageURL: image.dataURL(), Detail: "auto"})
	}
	return parts
}

// replayedItems returns a reply's own output items, in order, or nil if the
// message has changed since and they no longer tell the same story.
func replayedItems(m Message) []responsesItem {
	if m.Replay == nil || !json.Valid(m.Replay.Data) {
		return nil
	}
	stored := gjson.ParseBytes(m.Replay.Data).Array()
	for len(stored) > 0 && stored[len(stored)-1].Get("type").Str == "reasoning" {
		stored = stored[:len(stored)-1] // refused without the item that followed it
	}
	// Nothing is stored at the endpoint, so reasoning that is only an id cannot
	// go back, nor can the ids of the items that belong to it.
	bare := func(item gjson.Result) bool {
		return item.Get("type").Str == "reasoning" && item.Get("encrypted_content").Str == "" && len(item.Get("content").Array()) == 0
	}
	keepIDs := !slices.ContainsFunc(stored, bare)

	var items []responsesItem
	var texts []string
	calls := m.ToolCalls
	for _, item := range slices.DeleteFunc(stored, bare) {
		object := jsonobj.Parse(item.Raw)
		switch kind := item.Get("type").Str; {
		case kind == "function_call" && len(calls) == 0:
			return nil
		case kind == "function_call":
			object.SetString("call_id", calls[0].ID)
			object.SetString("name", calls[0].Name)
			object.SetString("arguments", calls[0].Arguments)
			calls = calls[1:]
		case kind == "message":
			texts = append(texts, itemText(item))
		}
		if !keepIDs && item.Get("type").Str != "reasoning" {
			object.Delete("id")
		}
		items = append(items, responsesItem{raw: object.Bytes()})
	}
	if len(calls) > 0 || !sameWords(strings.Join(texts, " "), m.Content) {
		return nil
	}
	return items
}

// sameWords reports whether a and b differ in white space at most.
func sameWords(a, b string) bool {
	return a == b || strings.Join(strings.Fields(a), "") == strings.Join(strings.Fields(b), "")
}
