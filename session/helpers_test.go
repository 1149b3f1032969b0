package session_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"sync"
	"testing"

	"github.com/google/go-cmp/cmp"
	"go.uber.org/goleak"

	"github.com/triptych/triptych/mcpconn"
	"github.com/triptych/triptych/provider/providertest"
	"github.com/triptych/triptych/session"
)

func TestMain(m *testing.M) {
	goleak.VerifyTestMain(m,
		goleak.IgnoreAnyFunction("net/http.(*persistConn).readLoop"), goleak.IgnoreAnyFunction("net/http.(*persistConn).writeLoop"))
}

type words struct {
	Text string `json:"text"`
}

type nothing struct{}

func echoTool() mcpconn.FuncTool {
	return mcpconn.Func("echo", "Repeats text.", func(_ context.Context, in words) (string, error) { return "echo: " + in.Text, nil })
}

func failingTool() mcpconn.FuncTool {
	return mcpconn.Func("fail", "Fails.", func(context.Context, nothing) (string, error) { return "", errors.New("valve is stuck") })
}

// hangingTool says when it has started, then runs until it is cancelled.
func hangingTool(started chan<- struct{}) mcpconn.FuncTool {
	return mcpconn.Func("hang", "Never ends.", func(ctx context.Context, _ nothing) (string, error) {
		started <- struct{}{}
		<-ctx.Done()
		return "", ctx.Err()
	})
}

// agentWith returns an agent whose tools are on a server "plant" and all need approval, which a rule gives.
func agentWith(t testing.TB, model *providertest.Server, tools ...mcpconn.FuncTool) session.Agent {
	t.Helper()
	hub := mcpconn.NewHub(mcpconn.Options{})
	t.Cleanup(func() { _ = hub.Close() })
	server := mcpconn.FuncServer("plant", tools...)
	server.NeedsApproval = nil
	if err := hub.Add(server); err != nil {
		t.Fatal(err)
	}
	hub.Wait(t.Context())
	return session.Agent{Model: model.Client(), Hub: hub, Rules: session.Rules{AllowAll: true}}
}

func open(t testing.TB, agent session.Agent, opts ...session.ConversationOptions) *session.Conversation {
	t.Helper()
	conv, err := agent.Open(append(opts, session.ConversationOptions{})[0])
	if err != nil {
		t.Fatal(err)
	}
	return conv
}

func send(t testing.TB, conv *session.Conversation, text string) session.Result {
	t.Helper()
	result, err := conv.Send(t.Context(), session.Prompt{Text: text}, nil)
	if err != nil {
		t.Fatal(err)
	}
	return result
}

// calling is a reply that makes each call, written as `name arguments`.
func calling(calls ...string) providertest.Reply {
	var script []providertest.Call
	for _, call := range calls {
		name, arguments, _ := strings.Cut(call, " ")
		script = append(script, providertest.Call{Name: name, Arguments: arguments})
	}
	return providertest.Calls(script...)
}

func lastRequest(model *providertest.Server) providertest.Request {
	requests := model.Requests()
	return requests[len(requests)-1]
}

// outline writes entries as "kind:status".
func outline(entries []session.Entry) (parts []string) {
	for _, e := range entries {
		parts = append(parts, fmt.Sprint(e.Kind, ":", e.Status))
	}
	return parts
}

func ofKind(conv *session.Conversation, kind session.Kind) (entries []session.Entry) {
	for _, e := range conv.Path() {
		if e.Kind == kind {
			entries = append(entries, e)
		}
	}
	return entries
}

func expect[T any](t testing.TB, what string, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

func expectIn(t testing.TB, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%q is not in %.600q", part, text)
		}
	}
}

// A disk is a recorder that keeps JSON, as a store would, and can fill up.
type disk struct {
	mu      sync.Mutex
	order   []string
	entries map[string][]byte
	leaf    string
	full    bool
}

func (d *disk) Record(e session.Entry) error {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.full {
		return errors.New("no space left")
	}
	if d.entries == nil {
		d.entries = map[string][]byte{}
	}
	if d.entries[e.ID] == nil {
		d.order, d.leaf = append(d.order, e.ID), e.ID
	}
	var err error
	d.entries[e.ID], err = json.Marshal(e)
	return err
}

func (d *disk) MoveLeaf(id string) error {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.leaf = id
	return nil
}

// contents is what a process that started now would find.
func (d *disk) contents() session.ConversationOptions {
	d.mu.Lock()
	defer d.mu.Unlock()
	opts := session.ConversationOptions{Leaf: d.leaf, Entries: make([]session.Entry, len(d.order))}
	for i, id := range d.order {
		if err := json.Unmarshal(d.entries[id], &opts.Entries[i]); err != nil {
			panic(err)
		}
	}
	return opts
}
