package langgraph_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/tidwall/gjson"

	"github.com/triptych/triptych/provider"
	"github.com/triptych/triptych/provider/langgraph"
	"github.com/triptych/triptych/provider/remote"
)

const key = "lsv2-test-0123456789"

// recorded returns a reply of the real server, running .ci/peers/graph.py.
func recorded(t testing.TB, name string) string {
	t.Helper()
	data, err := os.ReadFile("testdata/" + name)
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

type request struct {
	path string
	body gjson.Result
}

type server struct {
	*langgraph.Client
	mu       sync.Mutex
	requests []request
}

// serve opens threads, and has run answer everything else.
func serve(t testing.TB, run http.HandlerFunc) *server {
	t.Helper()
	s := new(server)
	web := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		s.mu.Lock()
		s.requests = append(s.requests, request{r.URL.Path, gjson.ParseBytes(body)})
		s.mu.Unlock()
		switch {
		case r.Header.Get("X-Api-Key") != key:
			t.Errorf("%s came without the key", r.URL.Path)
		case r.URL.Path == "/threads":
			fmt.Fprint(w, `{"thread_id":"T"}`)
		default:
			run(w, r)
		}
	}))
	t.Cleanup(web.Close)
	var err error
	if s.Client, err = langgraph.New(langgraph.Config{URL: web.URL + "/", APIKey: key}); err != nil {
		t.Fatal(err)
	}
	return s
}

func (s *server) paths() (paths []string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, r := range s.requests {
		paths = append(paths, r.path)
	}
	return paths
}

func (s *server) last(path string) string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.requests[len(s.requests)-1].body.Get(path).Raw
}

func saying(body string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, body) }
}

func user(text string) provider.Message {
	return provider.Message{Role: provider.RoleUser, Content: text}
}

func chat(messages ...provider.Message) provider.Request {
	return provider.Request{Messages: messages, ConversationID: "chat"}
}

func TestRecordedStreams(t *testing.T) {
	for _, c := range []struct {
		file, streamed, answer string
		calls                  []string
		tokens                 int
	}{
		{"tools.sse", "Let me add.\n\nThe tool says 5", "The tool says 5", []string{`add {"a":"2","b":"3"}`, "done 5"}, 11},
		{"subgraph-second-turn.sse", "Let me add.\n\nThe tool says Error", "The tool says Error", []string{`add {"a":"2","b":"x"}`, "failed"}, 11},
		{"no-model.sse", "Hello", "Hello", nil, 0},
		{"pause.sse", "Shall I go on?", "Shall I go on?", nil, 0},
	} {
		t.Run(c.file, func(t *testing.T) {
			var streamed string
			var calls []string
			reply, err := serve(t, saying(recorded(t, c.file))).Chat(t.Context(), chat(user("hi")), func(event provider.Event) {
				switch e := event.(type) {
				case provider.TextDelta:
					streamed += e.Text
				case provider.RemoteCall:
					calls = append(calls, describe(e))
				case provider.Sent:
					if strings.Contains(fmt.Sprint(e.Header), key) {
						t.Error("an event shows the key")
					}
				}
			})
			if err != nil || !strings.HasPrefix(reply.Message.Content, c.answer) || reply.Usage.Input != c.tokens || reply.Finish != provider.FinishStop {
				t.Errorf("got %+v, %v", reply, err)
			}
			if !strings.HasPrefix(streamed, c.streamed) || strings.Count(streamed, c.answer) != 1 {
				t.Errorf("streamed %q", streamed)
			}
			if diff := cmp.Diff(c.calls, calls); diff != "" {
				t.Error(diff)
			}
		})
	}
}

func describe(call provider.RemoteCall) string {
	switch {
	case call.Failed:
		return "failed"
	case call.Done:
		return "done " + call.Result
	}
	return call.Name + " " + call.Arguments
}

func TestOneChatKeepsOneThreadAndSendsOnlyWhatIsNew(t *testing.T) {
	s := serve(t, saying(recorded(t, "no-model.sse")))
	first, _ := s.Chat(t.Context(), chat(user("one")), nil)
	if _, err := s.Chat(t.Context(), chat(user("one"), first.Message, user("two")), nil); err != nil {
		t.Fatal(err)
	}
	if diff := cmp.Diff([]string{"/threads", "/threads/T/runs/stream", "/threads/T/runs/stream"}, s.paths()); diff != "" {
		t.Error(diff)
	}
	if got := s.last("[input.messages.#.content,assistant_id,on_disconnect]"); got != `[["two"],"agent","cancel"]` {
		t.Errorf("sent %s", got)
	}
}

func TestAForgottenThreadIsToldTheEarlierMessages(t *testing.T) {
	runs := 0
	s := serve(t, func(w http.ResponseWriter, r *http.Request) {
		if runs++; runs == 2 {
			http.NotFound(w, r)
			return
		}
		saying(recorded(t, "no-model.sse"))(w, r)
	})
	first, _ := s.Chat(t.Context(), chat(user("one")), nil)
	_, err := s.Chat(t.Context(), chat(user("one"), first.Message, user("two")), nil)
	if got := s.last("input.messages.#.content"); err != nil || got != `["one","Hello","two"]` {
		t.Errorf("sent %s: %v", got, err)
	}
}

func TestTheNextMessageResumesAPausedGraph(t *testing.T) {
	s := serve(t, saying(recorded(t, "pause.sse")))
	paused, _ := s.Chat(t.Context(), chat(user("go")), nil)
	for text, want := range map[string]string{"yes": `"yes"`, `{"ok":true}`: `{"ok":true}`, "42": `"42"`} {
		_, err := s.Chat(t.Context(), chat(user("go"), paused.Message, user(text)), nil)
		if got := s.last("command.resume"); err != nil || got != want || s.last("input") != "" {
			t.Errorf("%s resumed with %s: %v", text, got, err)
		}
	}
}

func TestCancellingEndsTheRunOnTheServer(t *testing.T) {
	s := serve(t, func(w http.ResponseWriter, r *http.Request) {
		if strings.HasSuffix(r.URL.Path, "/stream") {
			fmt.Fprint(w, "event: metadata\ndata: {\"run_id\":\"R\"}\n\nevent: messages\ndata: [{\"type\":\"ai\",\"content\":\"so far\"},{}]\n\n")
			_ = http.NewResponseController(w).Flush()
			<-r.Context().Done()
		}
	})
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	reply, err := s.Chat(ctx, chat(user("go")), func(event provider.Event) {
		if _, ok := event.(provider.TextDelta); ok {
			cancel()
		}
	})
	if !errors.Is(err, context.Canceled) || reply.Message.Content != "so far" || !slices.Contains(s.paths(), "/threads/T/runs/R/cancel") {
		t.Errorf("got %+v, %v after %v", reply, err, s.paths())
	}
}

func TestRunGivesTheFinalState(t *testing.T) {
	s := serve(t, saying("\n\n"+recorded(t, "state.json")))
	state, err := s.Run(t.Context(), "row-1", []json.RawMessage{[]byte(`{"role":"user","content":"add 2 3"}`)})
	framework, _ := remote.Find("langgraph")
	fields := framework.Read(state)
	if err != nil || *fields.Text != "The tool says 5" || fields.Usage.Output != 5 {
		t.Fatalf("got %s, %v", state, err)
	}
	if got := gjson.GetBytes(fields.ToolTrace, "[#.type,0.tool_calls.0.name,1.content]").Raw; got != `[["tool_use","tool_result"],"add","5"]` {
		t.Errorf("the trace has %s", got)
	}
	if s.requests[0].body.Raw != `{"metadata":{"session_id":"row-1"}}` || s.paths()[1] != "/threads/T/runs/wait" {
		t.Errorf("sent %v", s.requests)
	}
}

func TestFailuresHaveAKindAndACause(t *testing.T) {
	for _, c := range []struct {
		status     int
		body, want string
		kind       error
	}{
		{200, `{"__error__":{"error":"ValueError","message":"the model broke"}}`, "ValueError: the model broke", provider.ErrServer},
		{200, "<html>", "not in this framework's format", provider.ErrRefused},
		{200, "", "empty", provider.ErrCut},
		{403, `{"detail":"bad key ` + key + `"}`, "HTTP 403", provider.ErrAuth},
		{404, `{"detail":"no graph"}`, "assistant's name", provider.ErrNotFound},
		{429, "", "HTTP 429", provider.ErrRateLimit},
	} {
		s := serve(t, func(w http.ResponseWriter, r *http.Request) {
			w.WriteHeader(c.status)
			saying(c.body)(w, r)
		})
		_, err := s.Run(t.Context(), "s", []json.RawMessage{[]byte(`{}`)})
		if !errors.Is(err, c.kind) || !strings.Contains(err.Error(), c.want) || strings.Contains(err.Error(), key) {
			t.Errorf("%d %s gave %v", c.status, c.body, err)
		}
	}
	_, err := serve(t, saying(recorded(t, "failure.sse"))).Chat(t.Context(), chat(user("fail")), nil)
	if !errors.Is(err, provider.ErrServer) || !strings.Contains(err.Error(), "the model broke") {
		t.Errorf("a failed stream gave %v", err)
	}
}
