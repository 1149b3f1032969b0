package serve

import (
	"errors"
	"strings"
	"sync"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/triptych/triptych/mcpconn/builtin/backend"
	"github.com/triptych/triptych/provider"
	"github.com/triptych/triptych/provider/providertest"
)

// serving returns a site whose model gives the replies.
func serving(t *testing.T, replies ...providertest.Reply) (*site, *providertest.Server) {
	upstream := providertest.New(t, replies...)
	model, err := provider.New(provider.Config{Model: providertest.Model, BaseURL: upstream.URL, APIKey: providertest.Key, MaxRetries: -1})
	if err != nil {
		t.Fatal(err)
	}
	return newSite(t, Options{Model: model, Window: 8192}), upstream
}

func (s *site) modelClient() *provider.Client {
	remote, err := backend.New(s.url, keyA, nil)
	if err != nil {
		s.t.Fatal(err)
	}
	baseURL, client := remote.ModelEndpoint()
	model, err := provider.New(provider.Config{Model: ModelName, BaseURL: baseURL, APIKey: keyA, HTTPClient: client, MaxRetries: -1})
	if err != nil {
		s.t.Fatal(err)
	}
	return model
}

var hello = provider.Request{Messages: []provider.Message{{Role: provider.RoleUser, Content: "hi"}}}

func TestCreateMakesOneCallAndRunsNoTool(t *testing.T) {
	s, upstream := serving(t, providertest.Calls(providertest.Call{Name: "memory_add", Arguments: `{"content":"x"}`}).Usage(provider.Usage{Input: 7, Output: 3}))
	s.do("POST llm/create", `{"model":"dearer","client_id":"ada","seed":7,"temperature":0,"messages":[{"role":"user","content":"hi"}],
		"tools":[{"type":"function","function":{"name":"memory_add","parameters":{"type":"object"}}}]}`).
		gives("object", "chat.completion").gives("choices.0.finish_reason", "tool_calls").
		gives("choices.0.message.tool_calls.0.function.name", "memory_add").gives("usage.total_tokens", "10")
	s.do("GET memory/default/items?client_id=ada", "").gives("#", "0")
	requests := upstream.Requests()
	sent := gjson.GetBytes(requests[0].Body, "[model,seed,temperature,client_id,tools.#]").Raw
	if len(requests) != 1 || sent != `["test-model",7,0,1]` || requests[0].Header.Get("Authorization") != "Bearer "+providertest.Key {
		t.Errorf("%d requests, the first with %s", len(requests), sent)
	}
}

func TestAStreamArrivesAsItIsMade(t *testing.T) {
	seen := make(chan struct{})
	s, _ := serving(t, providertest.Reasoning("Hm.").Text("Hel").Until(seen).Text("lo").
		Calls(providertest.Call{Name: "a", Arguments: `{"n":1}`}, providertest.Call{Name: "b", Arguments: `{}`}).Usage(provider.Usage{Input: 7, Output: 3, Cached: 2}))
	release := sync.OnceFunc(func() { close(seen) })
	model := s.modelClient()
	reply, err := model.Chat(t.Context(), hello, func(e provider.Event) {
		if _, ok := e.(provider.TextDelta); ok {
			release()
		}
	})
	if m := reply.Message; err != nil || m.Content != "Hello" || m.Reasoning != "Hm." || len(m.ToolCalls) != 2 || m.ToolCalls[0].Arguments != `{"n":1}` ||
		reply.Usage != (provider.Usage{Input: 7, Output: 3, Cached: 2}) {
		t.Errorf("got %+v, %v", reply, err)
	}
	if info, err := model.Describe(t.Context()); info.Window != 8192 {
		t.Errorf("got %+v, %v", info, err)
	}
}

func TestTheModelsFailuresKeepTheirKind(t *testing.T) {
	for _, c := range []struct {
		reply providertest.Reply
		kind  provider.ErrorKind
		says  string
	}{
		{providertest.Fail(400, "This model's maximum context length is 4096 tokens. However, you requested 5000 tokens."), provider.ErrOverflow, "4096"},
		{providertest.Fail(429, "slow down"), provider.ErrRateLimit, "slow down"},
		{providertest.Fail(401, "bad key "+providertest.Key), provider.ErrServer, "bad key"},
		{providertest.Text("Hel").Cut(), provider.ErrServer, "ended before"},
	} {
		s, _ := serving(t, c.reply)
		_, err := s.modelClient().Chat(t.Context(), hello, nil)
		if !errors.Is(err, c.kind) || !strings.Contains(err.Error(), c.says) || strings.Contains(err.Error(), providertest.Key) {
			t.Errorf("got %v, want %q with %q", err, c.kind, c.says)
		}
	}
}
