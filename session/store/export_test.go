package store

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/triptych/triptych/provider"
	"github.com/triptych/triptych/session"
)

// branched has a tool call, a what-if beside it, and a reply that a kill cut short.
func branched() Chat {
	reply := func(id, parent, text string, status session.Status) session.Entry {
		return session.Entry{
			ID: id, Parent: parent, Kind: session.KindReply, Status: status,
			Message: provider.Message{Role: provider.RoleAssistant, Content: text}, Model: &session.ModelCall{Name: "m"},
		}
	}
	result := func(id, text string) session.Entry {
		return session.Entry{
			ID: id, Parent: "asks", Kind: session.KindResult, Status: session.StatusDone,
			Message: provider.Message{Role: provider.RoleTool, ToolCallID: "c1", Content: text},
			Tool:    &session.ToolCall{Server: "plant", Name: "dp-get", Arguments: `{"point":"P2"}`, Result: json.RawMessage(`{"b":12345678901234567890,"a":"<&>"}`)},
		}
	}
	asks, whatIf := reply("asks", "why", "", session.StatusDone), result("whatif", "15")
	asks.Message.Reasoning, asks.Message.ToolCalls = "I need\nthe flow", []provider.ToolCall{{ID: "c1", Name: "dp-get", Arguments: `{"point":"P2"}`}}
	asks.Model.Wire = &session.Wire{Method: "POST", URL: "http://127.0.0.1/v1", Middle: `{"é":1}`, Response: []byte{0, 0xff}}
	whatIf.Edited = true
	return Chat{Info: Info{ID: "abcdef", Title: "Pump"}, Leaf: "cut", Entries: []session.Entry{
		prompt("why", "", "Why?"), asks, result("real", "has ``` in it"), reply("cut", "real", "```go\nhalf", session.StatusRunning), whatIf,
	}}
}

func asJSON(t testing.TB, chat Chat) []byte {
	var out bytes.Buffer
	check(t, chat.WriteJSON(&out))
	return out.Bytes()
}

func TestJSONImportsAgainWhole(t *testing.T) {
	s, want := newStore(t), branched()
	first := must(s.Add(t.Context(), must(Parse(asJSON(t, want)))))
	second := must(s.Add(t.Context(), must(Parse(asJSON(t, must(s.Load(t.Context(), "", first.ID)))))))
	if first.ID != want.ID || second.ID == want.ID {
		t.Errorf("the IDs are %s and %s", first.ID, second.ID)
	}
	got := must(s.Load(t.Context(), "", second.ID))
	if diff := cmp.Diff(want.Entries, got.Entries); diff != "" || got.Leaf != want.Leaf || got.Title != want.Title {
		t.Errorf("leaf %s, title %s, entries:\n%s", got.Leaf, got.Title, diff)
	}
}

const openAIMessages = `[{"role":"developer","content":"Be brief"},{"role":"user","content":[{"type":"text","text":"Flow?"}]},
{"role":"assistant","content":null,"tool_calls":[{"id":"c","type":"function","function":{"name":"get","arguments":"{}"}}]},
{"role":"tool","tool_call_id":"c","content":"3"}]`

func TestParseTakesOpenAIMessages(t *testing.T) {
	for _, text := range []string{openAIMessages, "\ufeff" + openAIMessages, `{"iterations":1,"version":"x","messages":` + openAIMessages + `}`} {
		chat := must(Parse([]byte(text)))
		wantTexts(t, chat.Path(), "Be brief", "Flow?", "", "3")
		if chat.Title != "Flow?" {
			t.Errorf("the title is %q", chat.Title)
		}
	}
}

func TestParseSaysWhatIsWrong(t *testing.T) {
	good := string(asJSON(t, branched()))
	edit := func(old, with string) string { return strings.Replace(good, old, with, 1) }
	for text, want := range map[string]string{
		" \n":                "empty",
		"# A chat":           "not JSON",
		"[]":                 "no messages",
		"[1]":                "message 1",
		`{"a":1}`:            "neither",
		"[\n{},\n{]":         "line 3",
		`[{"role":"robot"}]`: "robot",
		`[{"role":"tool","tool_call_id":"x","content":""}]`: "answers no call",
		good[:len(good)/2]:                           "unexpected end",
		edit(`"parent":"why"`, `"parent":"cut"`):     "entry 2: its parent",
		edit(`"id":"whatif"`, `"id":"real"`):         "entry 5: an earlier entry",
		edit(`"leaf": "cut"`, `"leaf": "gone"`):      "leaf",
		edit(`"kind":"prompt"`, `"kind":"poem"`):     "poem",
		edit(`"title": "Pump"`, `"title": 4`):        `"title" cannot be a JSON number`,
		edit(`"id": "abcdef"`, `"id": "../x"`):       "id is not",
		edit(`"middle":`, `"base":"asks","middle":`): "builds on",
	} {
		if _, err := Parse([]byte(text)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.40q: got %v, want %q", text, err, want)
		}
	}
	if _, err := Parse([]byte(edit(`"version": 1`, `"version": 2`))); !errors.Is(err, ErrNewer) {
		t.Errorf("got %v", err)
	}
}

func TestMarkdown(t *testing.T) {
	var out strings.Builder
	check(t, branched().WriteMarkdown(&out))
	want := strings.ReplaceAll(`# Pump

Chat abcdef

## You

Why?

## Assistant (m)

> Thinking: I need
> the flow

### Tool: plant/dp-get

'''json
{"point":"P2"}
'''

Result:

''''text
has ''' in it
''''

## Assistant (m, interrupted, partial)

'''go
half
'''

---

# Branch 2, after the model asked for dp-get

### Tool: plant/dp-get (edited)

'''json
{"point":"P2"}
'''

Result:

'''json
15
'''
`, "'", "`")
	if diff := cmp.Diff(want, out.String()); diff != "" {
		t.Error(diff)
	}
}

// Whatever Parse accepts must open, print and export.
func FuzzParse(f *testing.F) {
	f.Add(asJSON(f, branched()))
	f.Add([]byte(openAIMessages))
	f.Fuzz(func(t *testing.T, data []byte) {
		chat, err := Parse(data)
		if err != nil {
			return
		}
		conversation, err := session.Agent{}.Open(session.ConversationOptions{Entries: chat.Entries, Leaf: chat.Leaf})
		check(t, err)
		conversation.Messages()
		_, _ = conversation.Exchange(chat.Leaf)
		check(t, chat.WriteMarkdown(io.Discard))
		_, err = Parse(asJSON(t, chat))
		check(t, err)
	})
}
