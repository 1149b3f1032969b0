package provider

import (
	"encoding/json"
	"net/http"
	"slices"
	"strings"

	"github.com/openai/openai-go/v3"
	"github.com/openai/openai-go/v3/packages/param"
	"github.com/openai/openai-go/v3/responses"
	"github.com/openai/openai-go/v3/shared"
	"github.com/tidwall/gjson"

	"github.com/triptych/triptych/provider/internal/jsonobj"
	"github.com/triptych/triptych/provider/lesson"
)

// responsesFormat is OpenAI's Responses.
func responsesFormat() format {
	return format{api: APIResponses, route: "responses", encode: encodeResponses, decoder: newResponsesDecoder, cures: responsesCures}
}

func responsesCures(p *plan, r refusal) []cure {
	_, switched := p.lessons.Value(lesson.API)
	noRoute := r.Status == http.StatusNotFound && !p.apiChosen && !switched && !containsAny(r.text+r.code, "model", "deployment", "item")
	if noRoute || !r.retryable && containsAny(r.text, "chat/completions", "chat completions", "not supported with the responses api", "not support the responses api") {
		return p.switchTo(APIChat)
	}
	return nil
}

func encodeResponses(p *plan, req Request) ([]byte, error) {
	params := responses.ResponseNewParams{Model: p.model}
	if p.useOptional("store") {
		params.Store = openai.Bool(false)
	}
	if p.useOptional("include") {
		params.Include = []responses.ResponseIncludable{responses.ResponseIncludableReasoningEncryptedContent}
	}
	if req.Effort != "" {
		params.Reasoning.Effort, p.sentEffort = shared.ReasoningEffort(req.Effort), true
		if req.Effort != "none" && p.useOptional("reasoning.summary") {
			params.Reasoning.Summary = shared.ReasoningSummaryAuto
		}
	}
	if req.MaxTokens > 0 {
		params.MaxOutputTokens = openai.Int(int64(max(req.MaxTokens, p.MinOutput)))
	}
	if req.Temperature != nil {
		params.Temperature = openai.Float(*req.Temperature)
	}
	for _, tool := range req.Tools {
		// Unless strict is false, the endpoint makes the schema strict.
		function := &responses.FunctionToolParam{Name: tool.Name, Description: unlessEmpty(tool.Description), Strict: openai.Bool(false)}
		function.SetExtraFields(tool.orderedSchema())
		params.Tools = append(params.Tools, responses.ToolUnionParam{OfFunction: function})
	}
	input := make(responses.ResponseInputParam, 0, len(req.Messages))
	for _, m := range req.Messages {
		input = append(input, p.responsesItems(m)...)
	}
	history, err := encodeHistory(p.history, input)
	if err != nil {
		return nil, err
	}
	body, err := params.MarshalJSON()
	return p.finishBody(body, err, jsonobj.Object{{Name: "input", Raw: history}}, req, "input")
}

func (p *plan) responsesItems(m Message) (items responses.ResponseInputParam) {
	if m.Role == RoleTool {
		return append(items, responsesResult(m))
	}
	if items = replayedItems(m); items != nil {
		p.sentReplay = true
		return items
	}
	// An assistant's text goes as an input message too, since an output message needs an id of the endpoint's own.
	if m.Role != RoleAssistant || strings.TrimSpace(m.Content) != "" {
		items = append(items, responsesMessage(m))
	}
	for _, call := range m.ToolCalls {
		items = append(items, responses.ResponseInputItemParamOfFunctionCall(call.Arguments, call.ID, call.Name))
	}
	return items
}

func responsesMessage(m Message) responses.ResponseInputItemUnionParam {
	message := &responses.EasyInputMessageParam{Type: responses.EasyInputMessageTypeMessage, Role: responses.EasyInputMessageRole(m.Role)}
	parts := &message.Content.OfInputItemContentList
	if len(m.Images) == 0 {
		message.Content.OfString = openai.String(m.Content)
	} else if m.Content != "" {
		*parts = append(*parts, responses.ResponseInputContentParamOfInputText(m.Content))
	}
	for _, image := range m.Images {
		*parts = append(*parts, responses.ResponseInputContentUnionParam{
			OfInputImage: &responses.ResponseInputImageParam{ImageURL: openai.String(image.dataURL()), Detail: "auto"},
		})
	}
	return responses.ResponseInputItemUnionParam{OfMessage: message}
}

func responsesResult(m Message) responses.ResponseInputItemUnionParam {
	result := &responses.ResponseInputItemFunctionCallOutputParam{CallID: openai.String(m.ToolCallID)}
	parts := &result.Output.OfResponseFunctionCallOutputItemArray
	if len(m.Images) == 0 {
		result.Output.OfString = openai.String(m.Content)
	} else if m.Content != "" {
		*parts = append(*parts, responses.ResponseFunctionCallOutputItemParamOfInputText(m.Content))
	}
	for _, image := range m.Images {
		*parts = append(*parts, responses.ResponseFunctionCallOutputItemUnionParam{
			OfInputImage: &responses.ResponseInputImageContentParam{ImageURL: openai.String(image.dataURL()), Detail: "auto"},
		})
	}
	return responses.ResponseInputItemUnionParam{OfFunctionCallOutput: result}
}

// replayedItems returns a reply's own output items, in order, or nil if the message has been edited and they no
// longer match it.
func replayedItems(m Message) (items responses.ResponseInputParam) {
	if m.Role != RoleAssistant || m.Replay == nil || !json.Valid(m.Replay.Data) {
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
		items = append(items, param.Override[responses.ResponseInputItemUnionParam](json.RawMessage(object.Bytes())))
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
