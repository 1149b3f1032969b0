package langflow_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/tidwall/gjson"

	"github.com/triptych/triptych/provider"
	"github.com/triptych/triptych/provider/internal/flowreply"
	"github.com/triptych/triptych/provider/langflow"
)

// recorded returns a reply of the real server, running the flows of .ci/peers/flow.py.
func recorded(t *testing.T, name string) string {
	t.Helper()
	data, err := os.ReadFile("testdata/" + name)
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

func serve(t *testing.T, handler http.HandlerFunc) *langflow.Client {
	t.Helper()
	web := httptest.NewServer(handler)
	t.Cleanup(web.Close)
	client, err := langflow.New(langflow.Config{URL: web.URL + "/api/v1/run/agent?stream=false", APIKey: "sk-flow-0123456789"})
	if err != nil {
		t.Fatal(err)
	}
	return client
}

// answering checks the request, and gives body.
func answering(t *testing.T, query, body string) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		sent, _ := io.ReadAll(r.Body)
		const want = `{"input_type":"chat","input_value":"add 2 3","output_type":"chat","session_id":"s1"}`
		if string(sent) != want || r.URL.RawQuery != query || r.Header.Get("X-Api-Key") != "sk-flow-0123456789" {
			t.Errorf("sent %s to %s with %v", sent, r.URL, r.Header)
		}
		_, _ = io.WriteString(w, body)
	}
}

func secondTurn() provider.Request {
	return provider.Request{ConversationID: "s1", Messages: []provider.Message{
		{Role: provider.RoleUser, Content: "hello"}, {Role: provider.RoleAssistant, Content: "Hi"}, {Role: provider.RoleUser, Content: "add 2 3"},
	}}
}

func TestRecordedStreams(t *testing.T) {
	calls := []string{`add {"a":"2","b":"3"} false `, `add {"a":"2","b":"3"} true 5`}
	for _, c := range []struct {
		file, streamed, answer string
		calls                  []string
		tokens                 int
	}{
		{"tools.stream", "Let me add.\n\nThe tool says 5", "The tool says 5", calls, 11},
		{"no-model.stream", "hello", "hello", nil, 0},
	} {
		t.Run(c.file, func(t *testing.T) {
			var streamed string
			var calls []string
			reply, err := serve(t, answering(t, "stream=true", recorded(t, c.file))).Chat(t.Context(), secondTurn(), func(event provider.Event) {
				switch e := event.(type) {
				case provider.TextDelta:
					streamed += e.Text
				case provider.RemoteCall:
					calls = append(calls, fmt.Sprintf("%s %s %t %s", e.Name, e.Arguments, e.Done, e.Result))
				}
			})
			if err != nil || reply.Message.Content != c.answer || reply.Usage.Input != c.tokens || streamed != c.streamed {
				t.Errorf("streamed %q, then %+v, %v", streamed, reply, err)
			}
			if diff := cmp.Diff(c.calls, calls); diff != "" {
				t.Error(diff)
			}
		})
	}
}

func TestStreamsThatGoWrong(t *testing.T) {
	cut, _, _ := strings.Cut(recorded(t, "tools.stream"), `{"event": "end"`)
	for _, c := range []struct {
		body, want string
		kind       error
	}{
		{recorded(t, "failure.stream"), "Component Agent: the model broke", provider.ErrServer},
		{cut, "before the flow did", provider.ErrCut},
		{"<!doctype html>", "/api/v1/run/FLOW", provider.ErrRefused},
	} {
		_, err := serve(t, answering(t, "stream=true", c.body)).Chat(t.Context(), secondTurn(), nil)
		if !errors.Is(err, c.kind) || !strings.Contains(err.Error(), c.want) {
			t.Errorf("got %v, want %q", err, c.want)
		}
	}
}

func TestCancellingHangsUp(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	client := serve(t, func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body)
		fmt.Fprint(w, `{"event":"token","data":{"chunk":"so far"}}`+"\n\n")
		_ = http.NewResponseController(w).Flush()
		<-r.Context().Done()
	})
	reply, err := client.Chat(ctx, secondTurn(), func(event provider.Event) {
		if _, ok := event.(provider.TextDelta); ok {
			cancel()
		}
	})
	if !errors.Is(err, context.Canceled) || reply.Message.Content != "so far" {
		t.Errorf("got %+v, %v", reply, err)
	}
}

func TestRunSendsTheLastUserMessage(t *testing.T) {
	raw, err := serve(t, answering(t, "", recorded(t, "reply.json"))).Run(t.Context(), "s1", []json.RawMessage{
		[]byte(`{"role":"user","content":"hello"}`),
		[]byte(`{"role":"user","content":[{"type":"text","text":"add 2 3"}]}`),
		[]byte(`{"role":"assistant","content":"Sure"}`),
	})
	reply := flowreply.Reply(raw)
	text, _ := reply.Text()
	session, _ := reply.SessionID()
	if err != nil || text != "Let me add.The tool says 5" || session != "s1" {
		t.Fatalf("got %q in %q: %v", text, session, err)
	}
	if got := gjson.GetBytes(reply.ToolTrace(), `#(type=="tool_use").[name,tool_input.b]`).Raw; got != `["add","3"]` {
		t.Errorf("the trace is %s", reply.ToolTrace())
	}
}

func TestReplyOfAnOlderServer(t *testing.T) {
	reply := flowreply.Reply(`{"outputs":[{"outputs":[{"results":{"message":{"text":null,
		"content_blocks":[{"title":"Agent Steps","contents":[{"type":"tool_use","name":"add"}]}]}}}]}]}`)
	if text, ok := reply.Text(); text != "" || !ok || string(reply.ToolTrace()) != `[{"type":"tool_use","name":"add"}]` {
		t.Errorf("got %q, %t, %s", text, ok, reply.ToolTrace())
	}
}
