package provider

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/triptych/triptych/provider/internal/jsonobj"
)

// A responsesDecoder reads Responses events, or one whole response.
//
// Text is shown from deltas. Calls and replayed items come from finished items,
// since the copies that announce them may be cut short.
type responsesDecoder struct {
	*assembly
	items []string // finished output items, as JSON

	// Whether deltas have come for the item being read.
	sawText, sawReasoning bool
	newParagraph          bool // the next reasoning opens a summary part

	announced []*callDraft // calls that have begun and not finished
	byItem    map[string]*callDraft
}

func newResponsesDecoder(_ *plan, out *assembly) decoder {
	return &responsesDecoder{assembly: out, byItem: map[string]*callDraft{}}
}

func (d *responsesDecoder) event(name, data string) (done bool, err error) {
	if data == "[DONE]" {
		return false, nil // only a response's own last event says that it is whole
	}
	event, err := parseEvent(name, data)
	if err != nil {
		return false, err
	}
	kind := cmp.Or(event.Get("type").Str, name)
	d.recognised = d.recognised || strings.HasPrefix(kind, "response.")
	switch kind {
	case "response.output_text.delta", "response.refusal.delta":
		d.answer(event.Get("delta").Str)
	case "response.output_text.annotation.added":
		d.cite(event.Get("annotation"))
	case "response.reasoning_summary_text.delta", "response.reasoning_text.delta":
		d.thought(event.Get("delta").Str)
	case "response.reasoning_summary_part.added":
		d.newParagraph = true
	case "response.output_item.added":
		return false, d.announce(event.Get("item"))
	case "response.function_call_arguments.delta":
		if call := d.byItem[event.Get("item_id").Str]; call != nil {
			call.arguments.WriteString(event.Get("delta").Str)
		}
	case "response.output_item.done":
		return false, d.finishItem(event.Get("item"))
	case "response.completed", "response.incomplete", "response.failed":
		return true, d.finishResponse(event.Get("response"), strings.TrimPrefix(kind, "response."))
	default:
		if event.Get("output").IsArray() {
			return true, d.finishResponse(event, event.Get("status").Str)
		}
		if kind == "error" || event.Get("error").String() != "" {
			return false, streamError(event)
		}
	}
	return false, nil
}

func (d *responsesDecoder) answer(text string) {
	if text == "" {
		return
	}
	if !d.sawText && d.text.Len() > 0 {
		text = "\n\n" + text // a further message
	}
	d.sawText = true
	d.addContent(text)
}

func (d *responsesDecoder) thought(text string) {
	if text == "" {
		return
	}
	if (d.newParagraph || !d.sawReasoning) && d.reasoning.Len() > 0 {
		text = "\n\n" + text
	}
	d.sawReasoning, d.newParagraph = true, false
	d.addReasoning(text)
}

func (d *responsesDecoder) announce(item gjson.Result) error {
	if item.Get("type").Str != "function_call" {
		d.reportRemote(item, false)
		return nil
	}
	call, err := d.openCall()
	if err == nil {
		call.id, call.name = item.Get("call_id").Str, item.Get("name").Str
		d.byItem[cmp.Or(item.Get("id").Str, call.id)] = call
		d.announced = append(d.announced, call)
	}
	return err
}

func (d *responsesDecoder) finishItem(item gjson.Result) error {
	switch item.Get("type").Str {
	case "":
		return nil
	case "message":
		if !d.sawText {
			d.answer(itemText(item))
		}
		d.sawText = false
		for _, part := range item.Get("content").Array() {
			d.refusal = cmp.Or(d.refusal, part.Get("refusal").Str)
			for _, annotation := range part.Get("annotations").Array() {
				d.cite(annotation)
			}
		}
	case "reasoning":
		if !d.sawReasoning {
			for _, part := range append(item.Get("summary").Array(), item.Get("content").Array()...) {
				d.newParagraph = true
				d.thought(part.Get("text").Str)
			}
		}
		d.sawReasoning = false
	case "function_call":
		if err := d.finishCall(item); err != nil {
			return err
		}
	default:
		d.reportRemote(item, true)
	}
	d.items = append(d.items, item.Raw)
	return nil
}

// reportRemote reports an item that is a call of one of the endpoint's own tools, such as web_search_call.
// Each kind has members of its own, so those that hold no outcome count as its arguments.
func (d *responsesDecoder) reportRemote(item gjson.Result, done bool) {
	name, isCall := strings.CutSuffix(item.Get("type").Str, "_call")
	if !isCall {
		return
	}
	call := RemoteCall{ID: item.Get("id").Str, Name: cmp.Or(item.Get("name").Str, name), Done: done}
	call.Failed = done && (item.Get("status").Str == "failed" || item.Get("error").String() != "")
	arguments := jsonobj.Parse(item.Raw)
	for _, outcome := range [...]string{"error", "output", "outputs", "results", "result"} {
		call.Result = cmp.Or(call.Result, item.Get(outcome).String())
		arguments.Delete(outcome)
	}
	if name == "image_generation" && !call.Failed && call.Result != "" {
		call.Result = "an image of " + strconv.Itoa(len(call.Result)/4*3) + " bytes"
	}
	arguments.Delete("id", "call_id", "type", "status", "name")
	call.Arguments = cmp.Or(item.Get("arguments").String(), item.Get("action").Raw, arguments.String())
	d.remoteCall(call)
}

func (d *responsesDecoder) finishCall(item gjson.Result) error {
	id := item.Get("call_id").Str
	at := slices.IndexFunc(d.announced, func(call *callDraft) bool { return call.id == id || call.id == "" })
	if at < 0 {
		if err := d.announce(item); err != nil {
			return err
		}
		at = len(d.announced) - 1
	}
	call := d.announced[at]
	d.announced = slices.Delete(d.announced, at, at+1)
	call.id, call.name = id, cmp.Or(item.Get("name").Str, call.name)
	if arguments := item.Get("arguments").String(); arguments != "" {
		call.arguments.Reset()
		call.arguments.WriteString(arguments)
	}
	return nil
}

func (d *responsesDecoder) finishResponse(response gjson.Result, status string) error {
	usage := response.Get("usage")
	d.usage = Usage{
		Input:      count(usage, "input_tokens"),
		Output:     count(usage, "output_tokens"),
		Cached:     count(usage, "input_tokens_details.cached_tokens"),
		Reasoning:  count(usage, "output_tokens_details.reasoning_tokens"),
		CacheWrite: count(usage, "input_tokens_details.cache_write_tokens"),
		Cost:       reportedCost(usage),
	}
	if status == "failed" {
		if !response.Get("error").IsObject() {
			return &Error{Kind: ErrServer, Message: "the endpoint failed the response, and gave no reason"}
		}
		return streamError(response)
	}
	if len(d.items) == 0 { // the endpoint told of no finished item as it went
		for _, item := range response.Get("output").Array() {
			if err := d.finishItem(item); err != nil {
				return err
			}
		}
	}
	switch {
	case response.Get("incomplete_details.reason").Str == "content_filter":
		d.finish = FinishFiltered
	case status == "incomplete", response.Get("status").Str == "incomplete":
		d.finish = FinishLength
	default:
		d.finish = FinishStop
	}
	return nil
}

// itemText returns the text of a message item.
func itemText(item gjson.Result) string {
	var text strings.Builder
	for _, part := range item.Get("content").Array() {
		text.WriteString(cmp.Or(part.Str, part.Get("text").Str, part.Get("refusal").Str))
	}
	return text.String()
}

func (d *responsesDecoder) replay() []byte {
	if len(d.items) == 0 {
		return nil
	}
	return []byte("[" + strings.Join(d.items, ",") + "]")
}
