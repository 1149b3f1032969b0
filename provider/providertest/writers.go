package providertest

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/triptych/triptych/provider"
)

func newWriter(request Request, out events) writer {
	switch request.API {
	case provider.APIResponses:
		out.send("response.created", object{"response": object{"status": "in_progress"}})
		return &responsesWriter{events: out, model: request.Model}
	case provider.APIMessages:
		out.send("message_start", object{"message": object{"role": "assistant", "content": []object{}}})
		return &messagesWriter{events: out, model: request.Model}
	default:
		return &chatWriter{events: out}
	}
}

// signature is how a model signs its thinking. No other model accepts it.
func signature(model string) string { return "signed by " + model }

// halves splits arguments, as real endpoints stream them in pieces.
func halves(text string) []string {
	runes := []rune(text)
	return []string{string(runes[:len(runes)/2]), string(runes[len(runes)/2:])}
}

type chatWriter struct {
	events
	calls int
}

func (c *chatWriter) chunk(delta object, finish any) {
	c.send("", object{"object": "chat.completion.chunk", "choices": []object{{"index": 0, "delta": delta, "finish_reason": finish}}})
}

func (c *chatWriter) text(text string)      { c.chunk(object{"content": text}, nil) }
func (c *chatWriter) reasoning(text string) { c.chunk(object{"reasoning_content": text}, nil) }

func (c *chatWriter) call(call Call) {
	c.chunk(object{"tool_calls": []object{{"index": c.calls, "id": call.ID, "type": "function", "function": object{"name": call.Name, "arguments": ""}}}}, nil)
	for _, half := range halves(call.Arguments) {
		c.chunk(object{"tool_calls": []object{{"index": c.calls, "function": object{"arguments": half}}}}, nil)
	}
	c.calls++
}

func (c *chatWriter) end(finish provider.Finish, usage provider.Usage) {
	c.chunk(object{}, finish)
	c.send("", object{"choices": []object{}, "usage": object{
		"prompt_tokens": usage.Input, "prompt_tokens_details": object{"cached_tokens": usage.Cached},
		"completion_tokens": usage.Output, "completion_tokens_details": object{"reasoning_tokens": usage.Reasoning},
	}})
	fmt.Fprint(c.w, "data: [DONE]\n\n")
}

type responsesWriter struct {
	events
	model  string
	open   string // the type of the item being streamed
	soFar  strings.Builder
	output []object
}

func (r *responsesWriter) id() string { return "item_" + strconv.Itoa(len(r.output)) }

func (r *responsesWriter) delta(kind, event, text string) {
	if r.open != kind {
		r.closeItem()
		r.open = kind
		r.send("response.output_item.added", object{"item": object{"type": kind, "id": r.id()}})
	}
	r.soFar.WriteString(text)
	r.send(event, object{"item_id": r.id(), "delta": text})
}

func (r *responsesWriter) closeItem() {
	switch text := r.soFar.String(); r.open {
	case "message":
		r.finishItem(object{"type": "message", "role": "assistant", "content": []object{{"type": "output_text", "text": text}}})
	case "reasoning":
		r.finishItem(object{"type": "reasoning", "summary": []object{{"type": "summary_text", "text": text}}, "encrypted_content": signature(r.model)})
	}
	r.open = ""
	r.soFar.Reset()
}

func (r *responsesWriter) finishItem(item object) {
	item["id"] = r.id()
	r.output = append(r.output, item)
	r.send("response.output_item.done", object{"item": item})
}

func (r *responsesWriter) text(text string) { r.delta("message", "response.output_text.delta", text) }

func (r *responsesWriter) reasoning(text string) {
	r.delta("reasoning", "response.reasoning_summary_text.delta", text)
}

func (r *responsesWriter) call(call Call) {
	r.closeItem()
	item := object{"type": "function_call", "id": r.id(), "call_id": call.ID, "name": call.Name, "arguments": ""}
	r.send("response.output_item.added", object{"item": item})
	for _, half := range halves(call.Arguments) {
		r.send("response.function_call_arguments.delta", object{"item_id": r.id(), "delta": half})
	}
	item["arguments"] = call.Arguments
	r.finishItem(item)
}

func (r *responsesWriter) end(finish provider.Finish, usage provider.Usage) {
	r.closeItem()
	status, response := "completed", object{"output": r.output, "usage": object{
		"input_tokens": usage.Input, "input_tokens_details": object{"cached_tokens": usage.Cached},
		"output_tokens": usage.Output, "output_tokens_details": object{"reasoning_tokens": usage.Reasoning},
	}}
	if reason, ok := map[provider.Finish]string{provider.FinishLength: "max_output_tokens", provider.FinishFiltered: "content_filter"}[finish]; ok {
		status, response["incomplete_details"] = "incomplete", object{"reason": reason}
	}
	response["status"] = status
	r.send("response."+status, object{"response": response})
}

type messagesWriter struct {
	events
	model string
	open  string // the type of the block being streamed
	index int
}

func (m *messagesWriter) start(block object) {
	m.closeBlock()
	m.open = fmt.Sprint(block["type"])
	m.send("content_block_start", object{"index": m.index, "content_block": block})
}

func (m *messagesWriter) delta(kind, field, text string) {
	m.send("content_block_delta", object{"index": m.index, "delta": object{"type": kind, field: text}})
}

func (m *messagesWriter) closeBlock() {
	if m.open == "thinking" {
		m.delta("signature_delta", "signature", signature(m.model))
	}
	if m.open != "" {
		m.send("content_block_stop", object{"index": m.index})
		m.index++
	}
}

func (m *messagesWriter) text(text string) {
	if m.open != "text" {
		m.start(object{"type": "text", "text": ""})
	}
	m.delta("text_delta", "text", text)
}

func (m *messagesWriter) reasoning(text string) {
	if m.open != "thinking" {
		m.start(object{"type": "thinking", "thinking": ""})
	}
	m.delta("thinking_delta", "thinking", text)
}

func (m *messagesWriter) call(call Call) {
	m.start(object{"type": "tool_use", "id": call.ID, "name": call.Name, "input": object{}})
	for _, half := range halves(call.Arguments) {
		m.delta("input_json_delta", "partial_json", half)
	}
}

func (m *messagesWriter) end(finish provider.Finish, usage provider.Usage) {
	m.closeBlock()
	reason := map[provider.Finish]string{
		provider.FinishStop: "end_turn", provider.FinishToolCalls: "tool_use", provider.FinishLength: "max_tokens", provider.FinishFiltered: "refusal",
	}[finish]
	m.send("message_delta", object{"delta": object{"stop_reason": reason}, "usage": object{
		"input_tokens": usage.Input - usage.Cached, "cache_read_input_tokens": usage.Cached, "output_tokens": usage.Output,
	}})
	m.send("message_stop", object{})
}
