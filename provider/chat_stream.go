package provider

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/triptych/triptych/provider/base/jsontext"
)

// A chatDecoder reads Chat Completions chunks, or one whole completion.
//
// Servers disagree on the type of nearly every field, and this runs for each
// token, so it walks the JSON once rather than decoding into structs.
type chatDecoder struct {
	*assembly
	byIndex   map[int64]*callDraft
	field     string // the name that reasoning arrives under
	extra     string
	signature string            // of Mistral's thinking parts
	details   fragments         // OpenRouter's reasoning_details
	blocks    fragments         // LiteLLM's thinking_blocks
	cited     map[string]string // the last list of sources under each name, which Perplexity repeats in every chunk
}

func newChatDecoder(_ *plan, out *assembly) decoder {
	return &chatDecoder{assembly: out, byIndex: map[int64]*callDraft{}, cited: map[string]string{}}
}

func (d *chatDecoder) event(name, data string) (done bool, err error) {
	if strings.TrimSpace(data) == "[DONE]" {
		return true, nil
	}
	chunk, err := parseEvent(name, data)
	if err != nil {
		return false, err
	}
	var choice gjson.Result
	failed, stopped := false, ""
	for key, value := range chunk.ForEach {
		switch key.Str {
		case "choices":
			d.recognised = true
			value.ForEach(func(_, first gjson.Result) bool { choice = first; return false })
		case "usage":
			d.readUsage(value)
		case "prompt_progress":
			d.observe(PromptProgress{Done: count(value, "processed"), Total: count(value, "total")})
		case "timings":
			d.speed = Speed{Input: perSecond(value.Get("prompt_per_second").Num, 1), Output: perSecond(value.Get("predicted_per_second").Num, 1)}
		case "time_info":
			d.speed.Output = perSecond(chunk.Get("usage.completion_tokens").Num, value.Get("completion_time").Num)
		case "citations", "search_results":
			if d.cited[key.Str] != value.Raw {
				d.cited[key.Str] = value.Raw
				d.citeAll(value)
			}
		case "x_groq":
			d.readUsage(value.Get("usage"))
			stopped = value.Get("error").Str
		case "error":
			failed = failed || value.Str != "" || len(value.Map()) > 0
		case "object":
			failed = failed || value.Str == "error"
		}
	}
	if err = d.readChoice(choice); failed {
		return false, streamError(chunk)
	} else if stopped != "" {
		return false, abortedReply(stopped)
	}
	return false, err
}

func (d *chatDecoder) readChoice(choice gjson.Result) error {
	var delta, message, filters gjson.Result
	reason, other := "", false
	for key, value := range choice.ForEach {
		switch key.Str {
		case "index":
			other = value.Num > 0 // a second answer, asked for with n
		case "delta":
			delta = value
		case "message":
			message = value
		case "finish_reason":
			reason = value.Str
		case "content_filter_results":
			filters = value
		}
	}
	if other {
		return nil
	}
	if !delta.Exists() && message.IsObject() {
		delta, reason = message, cmp.Or(reason, "stop")
	}
	if err := d.readDelta(delta); err != nil {
		return err
	}
	switch kind, _, _ := strings.Cut(strings.ToLower(reason), ":"); kind { // Gemini adds the cause
	case "":
	case "error":
		if choice.Get("error").Exists() {
			return streamError(choice)
		}
		return &Error{Kind: ErrServer, Message: "the endpoint ended the reply with an error, and gave no reason"}
	case "length", "max_tokens", "model_length":
		d.finish = FinishLength
	case "function_call_filter", "malformed_function_call", "insufficient_system_resource", "abort", "aborted", "network_error":
		return abortedReply(reason)
	case "content_filter", "sensitive":
		d.finish, d.refusal = FinishFiltered, cmp.Or(d.refusal, filteredFor(filters))
	default:
		d.finish = cmp.Or(d.finish, FinishStop)
	}
	return nil
}

func (d *chatDecoder) readDelta(delta gjson.Result) error {
	var content, calls gjson.Result
	var reasoning, mirrored, refusal string
	isThought := false
	for key, value := range delta.ForEach {
		switch key.Str {
		case "content":
			content = value
		case "refusal":
			refusal = value.Str
		case "reasoning_content", "reasoning":
			if value.Str != "" && reasoning == "" { // some servers send both
				reasoning, d.field = value.Str, cmp.Or(d.field, key.Str)
			}
		case "reasoning_details":
			mirrored += d.details.add(value)
		case "thinking_blocks":
			mirrored += d.blocks.add(value)
		case "annotations":
			d.citeAll(value)
		case "executed_tools":
			d.readExecuted(value)
		case "tool_calls":
			calls = value
		case "extra_content":
			// With a signature, the flag says only that the model has thought.
			if isThought = value.Get("google.thought").Bool(); value.IsObject() && (!isThought || value.Get("google.thought_signature").Exists()) {
				d.extra, isThought = value.Raw, isThought && strings.HasPrefix(delta.Get("content").Str, "<thought>")
			}
		}
	}
	d.addReasoning(cmp.Or(reasoning, mirrored))
	d.addRefusal(refusal)
	switch {
	case isThought:
		d.addReasoning(strings.TrimSuffix(strings.TrimPrefix(content.Str, "<thought>"), "</thought>"))
	case content.IsArray():
		for _, part := range content.Array() {
			if part.Get("type").Str == "thinking" {
				d.addReasoning(thinkingText(part))
				d.field, d.signature = cmp.Or(d.field, thinkingPart), cmp.Or(part.Get("signature").Str, d.signature)
			}
			d.addContent(cmp.Or(part.Str, part.Get("text").Str))
		}
	default:
		d.addContent(content.Str)
	}
	for _, call := range calls.Array() {
		if err := d.readCall(call); err != nil {
			return err
		}
	}
	return nil
}

// readCall adds a fragment to the call that it continues, or opens a new call.
func (d *chatDecoder) readCall(fragment gjson.Result) (err error) {
	id, index := fragment.Get("id").String(), fragment.Get("index")
	name, arguments := fragment.Get("function.name").Str, fragment.Get("function.arguments").String()
	extra := fragment.Get("extra_content")

	var call *callDraft
	if index.Type == gjson.Number {
		call = d.byIndex[index.Int()]
	}
	if call == nil && len(d.calls) > 0 && (index.Type != gjson.Number || id == "" && name == "") {
		call = d.calls[len(d.calls)-1]
	}
	if call != nil && id != "" && call.id != "" && id != call.id {
		if i := slices.IndexFunc(d.calls, func(c *callDraft) bool { return c.id == id }); i >= 0 {
			call = d.calls[i]
		} else if name != "" || call.name == "" || call.isWhole() {
			call = nil
		} // otherwise the server makes up an id for each fragment
	}
	// With no id or index to tell calls apart, a whole call is followed by a new one.
	if call != nil && name != "" && call.name != "" && (id == "" || name != call.name) &&
		(name != call.name || strings.HasPrefix(arguments, "{")) && call.isWhole() {
		call = nil
	}
	if call == nil {
		if id == "" && name == "" && arguments == "" && !extra.IsObject() {
			return nil
		}
		if call, err = d.openCall(); err != nil {
			return err
		}
	}
	if index.Type == gjson.Number && (id != "" || name != "") {
		d.byIndex[index.Int()] = call
	}
	call.id = cmp.Or(call.id, id)
	if strings.HasPrefix(name, call.name) {
		call.name = name // repeated, or grown
	} else {
		call.name += name
	}
	if soFar := call.arguments.String(); soFar == "{}" && strings.HasPrefix(arguments, "{") || arguments == soFar && call.isWhole() {
		call.arguments.Reset() // a placeholder, or the whole call once more
	}
	call.arguments.WriteString(arguments)
	if extra.IsObject() {
		call.extra = extra.Raw
	}
	return nil
}

// isWhole reports whether the call's arguments are a finished JSON object.
func (c *callDraft) isWhole() bool {
	arguments := strings.TrimSpace(c.arguments.String())
	return strings.HasSuffix(arguments, "}") && gjson.Valid(arguments)
}

// readUsage keeps the last report, since some servers send a running total.
func (d *chatDecoder) readUsage(usage gjson.Result) {
	if !usage.IsObject() {
		return
	}
	report := Usage{
		Input:      count(usage, "prompt_tokens"),
		Output:     count(usage, "completion_tokens"),
		Cached:     cmp.Or(count(usage, "prompt_tokens_details.cached_tokens"), count(usage, "prompt_cache_hit_tokens")),
		Reasoning:  cmp.Or(count(usage, "completion_tokens_details.reasoning_tokens"), count(usage, "reasoning_tokens")),
		CacheWrite: count(usage, "prompt_tokens_details.cache_write_tokens"),
		Cost:       reportedCost(usage),
	}
	// Gemini and xAI count thinking in the total alone.
	if rest := count(usage, "total_tokens") - report.Input - report.Output; rest > 0 && report.Input > 0 {
		report.Output, report.Reasoning = report.Output+rest, cmp.Or(report.Reasoning, rest)
	}
	d.usage = cmp.Or(report, d.usage)
	d.speed.Output = cmp.Or(perSecond(float64(report.Output), usage.Get("completion_time").Num), d.speed.Output) // Groq times itself.
}

func (d *chatDecoder) replay() []byte {
	replay := chatReplay{Field: d.field, Signature: d.signature, Details: d.details.json(), ThinkingBlocks: d.blocks.json(), Extra: json.RawMessage(d.extra)}
	if slices.ContainsFunc(d.calls, func(c *callDraft) bool { return c.extra != "" }) {
		for _, call := range d.calls {
			replay.CallExtras = append(replay.CallExtras, json.RawMessage(cmp.Or(call.extra, "null")))
		}
	}
	data, err := jsontext.Marshal(replay)
	if err != nil || string(data) == "{}" {
		return nil
	}
	return data
}
