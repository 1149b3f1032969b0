package provider

import (
	"cmp"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/triptych/triptych/provider/base/jsontext"
)

const maxBlocks = 4 * maxCalls

// A messagesDecoder reads Messages events, or one whole message.
type messagesDecoder struct {
	*assembly
	blocks  []*blockDraft
	byIndex map[int64]*blockDraft

	// The endpoint counts cached tokens apart from the other input.
	fresh, cacheRead, cacheWritten int
}

type blockDraft struct {
	kind, signature, data string
	thinking              strings.Builder
	call                  *callDraft
	streamed              bool // the call's input has come in deltas
}

func newMessagesDecoder(_ *plan, out *assembly) decoder {
	return &messagesDecoder{assembly: out, byIndex: map[int64]*blockDraft{}}
}

func (d *messagesDecoder) event(name, data string) (done bool, err error) {
	event, err := parseEvent(name, data)
	if err != nil {
		return false, err
	}
	switch kind := cmp.Or(event.Get("type").Str, name); kind {
	case "content_block_delta":
		d.readDelta(d.byIndex[event.Get("index").Int()], event.Get("delta"))
	case "content_block_start":
		err = d.startBlock(event.Get("index").Int(), event.Get("content_block"))
	case "message_start":
		d.readUsage(event.Get("message.usage"))
	case "message_delta":
		d.readUsage(event.Get("usage"))
		err = d.readStop(event.Get("delta.stop_reason").Str)
	case "message_stop":
		done = true
	case "message":
		for i, block := range event.Get("content").Array() {
			err = cmp.Or(err, d.startBlock(int64(i), block))
		}
		d.readUsage(event.Get("usage"))
		err = cmp.Or(err, d.readStop(event.Get("stop_reason").Str))
		done = event.Get("content").IsArray()
	default:
		if kind == "error" || event.Get("error").String() != "" {
			return false, streamError(event)
		}
		return false, nil
	}
	d.recognised = true
	return done, err
}

func (d *messagesDecoder) startBlock(index int64, start gjson.Result) (err error) {
	if len(d.blocks) >= maxBlocks {
		return &Error{Kind: ErrCut, Message: "the reply has more than 4096 blocks"}
	}
	block := &blockDraft{kind: start.Get("type").Str, data: start.Get("data").Str}
	d.blocks, d.byIndex[index] = append(d.blocks, block), block
	if block.kind == "thinking" && d.reasoning.Len() > 0 {
		d.addReasoning("\n\n")
	}
	if block.kind == "tool_use" {
		if block.call, err = d.openCall(); err != nil {
			return err
		}
		block.call.id, block.call.name = start.Get("id").Str, start.Get("name").Str
		block.call.arguments.WriteString(start.Get("input").Raw)
	}
	d.readDelta(block, start) // a block may start with content, under the same names
	return nil
}

func (d *messagesDecoder) readDelta(block *blockDraft, delta gjson.Result) {
	if block == nil {
		block = &blockDraft{}
	}
	delta.ForEach(func(key, value gjson.Result) bool {
		switch key.Str {
		case "text":
			d.addContent(value.Str)
		case "thinking":
			block.thinking.WriteString(value.Str)
			d.addReasoning(value.Str)
		case "signature":
			block.signature += value.Str
		case "partial_json":
			if block.call != nil && value.Str != "" {
				if !block.streamed {
					block.streamed = true
					block.call.arguments.Reset()
				}
				block.call.arguments.WriteString(value.Str)
			}
		}
		return true
	})
}

func (d *messagesDecoder) readUsage(usage gjson.Result) {
	d.fresh = cmp.Or(count(usage, "input_tokens"), d.fresh)
	d.cacheRead = cmp.Or(count(usage, "cache_read_input_tokens"), d.cacheRead)
	d.cacheWritten = cmp.Or(count(usage, "cache_creation_input_tokens"), d.cacheWritten)
	d.usage = Usage{
		Input:     d.fresh + d.cacheRead + d.cacheWritten,
		Output:    cmp.Or(count(usage, "output_tokens"), d.usage.Output),
		Cached:    d.cacheRead,
		Reasoning: cmp.Or(count(usage, "output_tokens_details.thinking_tokens"), d.usage.Reasoning),
	}
}

func (d *messagesDecoder) readStop(reason string) error {
	switch reason {
	case "":
	case "max_tokens", "model_context_window_exceeded":
		d.finish = FinishLength
	case "refusal":
		d.finish = FinishFiltered
	case "schema_enforcement_failed": // its calls must not be run
		return abortedReply(reason)
	default:
		d.finish = FinishStop
	}
	return nil
}

func (d *messagesDecoder) replay() []byte {
	var blocks []messagesBlock
	for _, draft := range d.blocks {
		block := messagesBlock{Type: draft.kind, Signature: draft.signature, Data: draft.data}
		if draft.kind == "thinking" {
			if draft.signature == "" {
				continue // refused without one
			}
			block.Thinking = new(draft.thinking.String())
		}
		blocks = append(blocks, block)
	}
	data, err := jsontext.Marshal(blocks)
	if err != nil || !slices.ContainsFunc(blocks, messagesBlock.isThinking) {
		return nil
	}
	return data
}
