package provider

import (
	"encoding/json"
	"net/http"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/triptych/triptych/provider/base/sse"
	"github.com/triptych/triptych/provider/internal/errtext"
	"github.com/triptych/triptych/provider/lesson"
)

// assemble reads a stream as a client does, with no network between.
func assemble(api API, stream string, observe func(Event)) (reply Reply, replay []byte, err error) {
	out := &assembly{observe: observe}
	decoder, events := formatOf(api).decoder(new(plan), out), sse.NewReader(strings.NewReader(stream))
	for done := false; !done; {
		event, end := events.Next()
		if end != nil {
			break
		}
		if done, err = decoder.event(event.Name, string(event.Data)); err != nil {
			return out.partial(), nil, err
		}
	}
	return out.complete(nil, new(plan).ownCall), decoder.replay(), nil
}

// FuzzAssembly holds that any stream gives a reply that can be sent back in every format.
func FuzzAssembly(f *testing.F) {
	f.Add(uint8(0), `{"choices":[{"delta":{"content":"<think>a</think>b","reasoning_details":[{"type":"t","index":0,"text":"x"}],"tool_calls":[{"index":-1,"id":"a","function":{"name":"f","arguments":"{"}}]}}]}
{"choices":[{"delta":{"tool_calls":[{"extra_content":{"g":1},"function":{"arguments":"}"}}]},"finish_reason":"stop"}],"usage":{"prompt_tokens":3}}`)
	f.Add(uint8(1), `{"type":"response.output_item.added","item":{"type":"function_call","id":"i","call_id":"c","name":"f"}}
{"type":"response.function_call_arguments.delta","item_id":"i","delta":"{}"}
{"type":"response.output_item.done","item":{"type":"reasoning","encrypted_content":"e","summary":[{"text":"x"}]}}
{"type":"response.completed","response":{"output":[{"type":"message","content":[{"text":"a"}]}]}}`)
	f.Add(uint8(2), `{"type":"content_block_start","index":0,"content_block":{"type":"thinking","thinking":"a","signature":"s"}}
{"type":"content_block_start","index":1,"content_block":{"type":"tool_use","id":"t","name":"f","input":{}}}
{"type":"content_block_delta","index":1,"delta":{"partial_json":"{\"a\":1}"}}
{"type":"message_delta","delta":{"stop_reason":"tool_use"}}`)
	client, err := New(Config{Model: "m", BaseURL: "http://endpoint.test"})
	if err != nil {
		f.Fatal(err)
	}
	f.Fuzz(func(t *testing.T, pick uint8, stream string) {
		from, shown := formats()[int(pick)%len(formats())].api, ""
		reply, replay, err := assemble(from, stream, func(event Event) {
			if delta, ok := event.(TextDelta); ok {
				shown += delta.Text
			}
		})
		if !strings.HasSuffix(shown, reply.Message.Content) {
			t.Fatalf("showed %q and kept %q", shown, reply.Message.Content)
		}
		if calls := len(reply.Message.ToolCalls) > 0; calls != (reply.Finish == FinishToolCalls) || calls && err != nil {
			t.Fatalf("got %+v, %v", reply, err)
		}
		ids := map[string]bool{"": true}
		for _, call := range reply.Message.ToolCalls {
			if ids[call.ID] {
				t.Fatalf("a call has no id of its own: %+v", reply)
			}
			ids[call.ID] = true
		}
		if replay != nil {
			reply.Message.Replay = &Replay{Origin: client.plan(lesson.Set{lesson.API + string(from)}).origin, Data: replay}
		}
		for _, to := range formats() {
			p := client.plan(lesson.Set{lesson.API + string(to.api)})
			req := Request{Messages: []Message{{Role: RoleUser, Content: "hi"}, reply.Message}, Tools: []Tool{{Name: "f"}}}
			if body, err := to.encode(p, p.prepare(req)); err != nil || !json.Valid(body) {
				t.Fatalf("as %s: %v\n%s", to.api, err, body)
			}
		}
	})
}

// FuzzErrorBody holds that any body gives a short, printable message of some kind.
func FuzzErrorBody(f *testing.F) {
	f.Add(`[{"error":{"message":{"detail":[{"loc":["a",1],"msg":"b"}]},"metadata":{"raw":"{\"error\":\"maximum context length is 4,096\"}"}}}]`)
	f.Add("<html><script>x</script>&#27;[2J")
	f.Fuzz(func(t *testing.T, body string) {
		e := responseError(http.StatusBadRequest, nil, body)
		if e.Kind == "" || e.Window < 0 || utf8.RuneCountInString(e.Message) > errtext.MaxRunes+1 || strings.ContainsAny(e.Message, "\x1b\n\u009b") {
			t.Fatalf("got %#v", e)
		}
	})
}

func BenchmarkAssembly(b *testing.B) {
	stream := strings.Repeat(`data: {"id":"c","object":"chat.completion.chunk","model":"m","choices":[{"index":0,"delta":{"content":"word "},"finish_reason":null}]}`+"\n\n", 1000)
	b.SetBytes(int64(len(stream)))
	for b.Loop() {
		if _, _, err := assemble(APIChat, stream, func(Event) {}); err != nil {
			b.Fatal(err)
		}
	}
}
