package provider

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/triptych/triptych/provider/base/jsontext"
	"github.com/triptych/triptych/provider/base/lazyregexp"
	"github.com/triptych/triptych/provider/internal/errtext"
)

const maxBlocks = 4 * maxCalls

// A messagesDecoder reads Messages events, or one whole message.
type messagesDecoder struct {
	*assembly
	plan    *plan
	blocks  []*blockDraft
	byIndex map[int64]*blockDraft

	// The endpoint counts cached tokens apart from the other input.
	fresh, cacheRead, cacheWritten int
}

type blockDraft struct {
	messagesBlock                 // as it started
	text          strings.Builder // of an answer or of thinking
	call          *callDraft
	streamed      bool // the call's input has come in deltas
	reported      bool // the observer knows of this call of the endpoint's own
}

func newMessagesDecoder(p *plan, out *assembly) decoder {
	return &messagesDecoder{assembly: out, plan: p, byIndex: map[int64]*blockDraft{}}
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
	case "content_block_stop":
		d.reportRemote()
	case "message_start":
		d.fresh, d.cacheRead, d.cacheWritten = 0, 0, 0 // A paused reply goes on in a new message.
		d.readUsage(event.Get("message.usage"))
	case "message_delta":
		d.readUsage(event.Get("usage"))
		err = d.readStop(event.Get("delta"))
	case "message_stop":
		done = true
	case "message":
		d.fresh, d.cacheRead, d.cacheWritten = 0, 0, 0
		for i, block := range event.Get("content").Array() {
			err = cmp.Or(err, d.startBlock(int64(i), block))
		}
		d.readUsage(event.Get("usage"))
		err = cmp.Or(err, d.readStop(event))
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
	d.reportRemote()
	block := &blockDraft{messagesBlock: messagesBlock{Type: start.Get("type").Str, Data: start.Get("data").Str}}
	d.blocks, d.byIndex[index] = append(d.blocks, block), block
	switch {
	case block.Type == "thinking" && d.reasoning.Len() > 0:
		d.addReasoning("\n\n")
	case block.Type == "tool_use":
		if block.call, err = d.openCall(); err != nil {
			return err
		}
	case block.isRemote():
		if json.Unmarshal([]byte(start.Raw), &block.messagesBlock) != nil {
			block.Type = "" // The endpoint would not take it back.
			return nil
		}
		if content := start.Get("content"); block.ToolUseID != "" {
			failed := block.IsError || strings.HasSuffix(content.Get("type").Str, "_error")
			result := RemoteCall{ID: block.ToolUseID, Result: withoutSealed(content), Done: true, Failed: failed}
			if !slices.ContainsFunc(d.blocks, func(b *blockDraft) bool { return b.ID == result.ID }) { // The call was in the reply before.
				result.Name = strings.TrimSuffix(block.Type, "_tool_result")
			}
			d.remoteCall(result)
			return nil
		}
		block.call = &callDraft{}
	}
	if block.call != nil {
		block.call.id, block.call.name = start.Get("id").Str, start.Get("name").Str
		block.call.arguments.WriteString(start.Get("input").Raw)
	}
	d.readDelta(block, start) // A block may start with content, under the same names.
	return nil
}

// reportRemote reports the last block if it is a call that the endpoint runs itself. Its input is whole by now.
func (d *messagesDecoder) reportRemote() {
	if len(d.blocks) == 0 {
		return
	}
	if block := d.blocks[len(d.blocks)-1]; block.isRemote() && block.call != nil && !block.reported {
		block.reported = true
		d.remoteCall(RemoteCall{ID: block.ID, Name: block.Name, Arguments: block.call.arguments.String()})
	}
}

var sealed = lazyregexp.New(`("encrypted_\w+":\s*)"[^"]*"`)

// withoutSealed returns a result without the encrypted texts that only the endpoint can read.
func withoutSealed(content gjson.Result) string {
	return sealed().ReplaceAllString(content.String(), `$1"…"`)
}

func (d *messagesDecoder) readDelta(block *blockDraft, delta gjson.Result) {
	if block == nil {
		block = &blockDraft{}
	}
	for key, value := range delta.ForEach {
		switch key.Str {
		case "text":
			block.text.WriteString(value.Str)
			d.addContent(value.Str)
		case "thinking":
			block.text.WriteString(value.Str)
			d.addReasoning(value.Str)
		case "signature":
			block.Signature += value.Str
		case "citation", "citations":
			for _, citation := range value.Array() {
				block.Citations = append(block.Citations, json.RawMessage(citation.Raw))
				d.cite(citation)
			}
		case "partial_json":
			if block.call != nil && value.Str != "" {
				if !block.streamed {
					block.streamed = true
					block.call.arguments.Reset()
				}
				block.call.arguments.WriteString(value.Str)
			}
		}
	}
}

func (d *messagesDecoder) readUsage(usage gjson.Result) {
	d.fresh = cmp.Or(count(usage, "input_tokens"), d.fresh)
	d.cacheRead = cmp.Or(count(usage, "cache_read_input_tokens"), d.cacheRead)
	d.cacheWritten = cmp.Or(count(usage, "cache_creation_input_tokens"), d.cacheWritten)
	d.usage = Usage{
		Input:      d.fresh + d.cacheRead + d.cacheWritten,
		Output:     cmp.Or(count(usage, "output_tokens"), d.usage.Output),
		Cached:     d.cacheRead,
		Reasoning:  cmp.Or(count(usage, "output_tokens_details.thinking_tokens"), d.usage.Reasoning),
		CacheWrite: d.cacheWritten,
		Cost:       cmp.Or(reportedCost(usage), d.usage.Cost),
	}
}

func (d *messagesDecoder) readStop(message gjson.Result) error {
	d.reportRemote()
	switch reason := message.Get("stop_reason").Str; reason {
	case "":
	case "max_tokens", "model_context_window_exceeded":
		d.finish = FinishLength
	case "refusal":
		details := message.Get("stop_details")
		d.finish, d.refusal = FinishFiltered, errtext.OneLine(cmp.Or(details.Get("explanation").Str, details.Get("category").Str))
	case "pause_turn":
		d.finish = finishPaused
	case "schema_enforcement_failed": // its calls must not be run
		return abortedReply(reason)
	default:
		d.finish = FinishStop
	}
	return nil
}

// replay keeps a reply's text only where its places matter: between the calls of the endpoint's own tools, and in
// a paused reply that will be resumed.
func (d *messagesDecoder) replay() []byte {
	whole := d.finish == finishPaused || slices.ContainsFunc(d.blocks, func(b *blockDraft) bool { return b.isRemote() })
	var blocks []messagesBlock
	for _, draft := range d.blocks {
		block := draft.messagesBlock
		switch {
		case block.Type == "thinking" && block.Signature != "": // It is refused without one.
			block.Thinking = new(draft.text.String())
		case block.Type == "text" && whole && strings.TrimSpace(draft.text.String()) != "":
			block.Text = draft.text.String()
		case block.Type == "text" && !whole:
			block.Citations = nil
		case block.isRemote() && draft.call != nil:
			block.Input = json.RawMessage(objectOrEmpty(draft.call.arguments.String()))
		case block.Type != "tool_use" && block.Type != "redacted_thinking" && !block.isRemote():
			continue
		}
		blocks = append(blocks, block)
	}
	if !whole && !slices.ContainsFunc(blocks, messagesBlock.isThinking) {
		return nil
	}
	data, err := jsontext.Marshal(append(blocks, messagesBlock{Type: digestBlock, Data: d.plan.digest}))
	if err != nil {
		return nil
	}
	return data
}
