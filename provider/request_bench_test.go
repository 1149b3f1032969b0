package provider

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/triptych/triptych/provider/lesson"
)

// BenchmarkEncode builds the request of an agent that has 30 tools and has made 100 calls.
func BenchmarkEncode(b *testing.B) {
	client, err := New(Config{Model: "m", BaseURL: "http://endpoint.test"})
	if err != nil {
		b.Fatal(err)
	}
	req := Request{Effort: "medium", Messages: []Message{{Role: RoleUser, Content: "Read it all."}}}
	for i := range 30 {
		schema := `{"type":"object","properties":{"path":{"type":"string","description":"The file to read"},"lines":{"type":"integer"}},"required":["path"]}`
		req.Tools = append(req.Tools, Tool{fmt.Sprint("tool", i), strings.Repeat("Reads a file. ", 10), json.RawMessage(schema)})
	}
	origin := client.plan(nil).origin
	for i := range 100 {
		call := ToolCall{fmt.Sprint("call", i), "tool1", `{"path":"a.txt"}`}
		req.Messages = append(req.Messages,
			Message{Role: RoleAssistant, Reasoning: strings.Repeat("Hm. ", 50), ToolCalls: []ToolCall{call}, Replay: &Replay{origin, []byte(`{"field":"reasoning_content"}`)}},
			Message{Role: RoleTool, ToolCallID: call.ID, Content: strings.Repeat("a line of a \"file\"\n", 100)})
	}
	for _, f := range formats() {
		b.Run(string(f.api), func(b *testing.B) {
			for b.Loop() {
				p := client.plan(lesson.Set{lesson.API + string(f.api)})
				body, err := f.encode(p, p.prepare(req))
				if err != nil {
					b.Fatal(err)
				}
				b.SetBytes(int64(len(body)))
			}
		})
	}
}
