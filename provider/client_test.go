package provider_test

import (
	"context"
	"encoding/json"
	"errors"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/triptych/triptych/provider"
	"github.com/triptych/triptych/provider/providertest"
)

var echoTool = provider.Tool{Name: "echo", Description: "Says it back.", Parameters: json.RawMessage(`{"type":"object","properties":{"m":{"type":"string"}}}`)}

func user(text string) provider.Message {
	return provider.Message{Role: provider.RoleUser, Content: text}
}

func result(id, text string) provider.Message {
	return provider.Message{Role: provider.RoleTool, ToolCallID: id, Content: text}
}

func hello() provider.Request {
	return provider.Request{Messages: []provider.Message{user("hi")}, Tools: []provider.Tool{echoTool}, Effort: "medium"}
}

// answered returns req grown by a reply and a result for each of its calls.
func answered(req provider.Request, reply provider.Reply) provider.Request {
	req.Messages = append(req.Messages[:len(req.Messages):len(req.Messages)], reply.Message)
	for _, call := range reply.Message.ToolCalls {
		req.Messages = append(req.Messages, result(call.ID, "done"))
	}
	return req
}

// A record is everything that one call of Chat gave.
type record struct {
	provider.Reply
	err                       error
	text, reasoning, received string
	notices                   []string
	retries                   []provider.Retry
	sent                      []provider.Sent
}

func try(ctx context.Context, client *provider.Client, req provider.Request) (r record) {
	r.Reply, r.err = client.Chat(ctx, req, func(event provider.Event) {
		switch e := event.(type) {
		case provider.TextDelta:
			r.text += e.Text
		case provider.ReasoningDelta:
			r.reasoning += e.Text
		case provider.Received:
			r.received += string(e.Data)
		case provider.Notice:
			r.notices = append(r.notices, e.Text)
		case provider.Retry:
			r.retries = append(r.retries, e)
		case provider.Sent:
			r.sent = append(r.sent, e)
		}
	})
	return r
}

func chat(t *testing.T, client *provider.Client, req provider.Request) record {
	t.Helper()
	r := try(t.Context(), client, req)
	if r.err != nil {
		t.Fatal(r.err)
	}
	return r
}

func newClient(t testing.TB, config provider.Config) *provider.Client {
	t.Helper()
	if config.Model == "" {
		config.Model = providertest.Model
	}
	client, err := provider.New(config)
	if err != nil {
		t.Fatal(err)
	}
	return client
}

func equal[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

func contains(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%q is not in %q", part, text)
		}
	}
}

func eachFormat(t *testing.T, test func(*testing.T, provider.API)) {
	t.Helper()
	t.Parallel()
	for _, api := range []provider.API{provider.APIChat, provider.APIResponses, provider.APIMessages} {
		t.Run(string(api), func(t *testing.T) { t.Parallel(); test(t, api) })
	}
}

func TestToolTurn(t *testing.T) {
	eachFormat(t, func(t *testing.T, api provider.API) {
		usage := provider.Usage{Input: 50, Output: 9, Cached: 30}
		server := providertest.New(t,
			providertest.Reasoning("Let me ", "see.").Text("Call", "ing.").Usage(usage).
				Calls(providertest.Call{Name: "echo", Arguments: `{"m":"é"}`}, providertest.Call{Name: "echo"}),
			providertest.Text("Done."))
		client := server.ClientFor(api)

		first := chat(t, client, hello())
		equal(t, "deltas", []string{first.reasoning, first.text}, []string{"Let me see.", "Calling."})
		equal(t, "calls", first.Message.ToolCalls, []provider.ToolCall{{"call_1", "echo", `{"m":"é"}`}, {"call_2", "echo", "{}"}})
		equal(t, "finish", first.Finish, provider.FinishToolCalls)
		equal(t, "usage", first.Usage, usage)

		next := answered(hello(), first.Reply)
		second := chat(t, client, next)
		equal(t, "answer", second.Message.Content, "Done.")
		next.Messages[1].Replay = nil
		equal(t, "history at the endpoint", server.Requests()[1].Messages, next.Messages)
		equal(t, "the request as traced", string(second.sent[0].Body), string(server.Requests()[1].Body))
	})
}

func TestCutStreamKeepsItsTextAndRunsNoTool(t *testing.T) {
	eachFormat(t, func(t *testing.T, api provider.API) {
		server := providertest.New(t, providertest.Text("So far").Calls(providertest.Call{Name: "echo", Arguments: "{}"}).Cut())
		r := try(t.Context(), server.ClientFor(api), hello())
		if !errors.Is(r.err, provider.ErrCut) {
			t.Fatalf("error = %v", r.err)
		}
		equal(t, "reply", r.Message, provider.Message{Role: provider.RoleAssistant, Content: "So far"})
		equal(t, "requests", len(server.Requests()), 1)
	})
}

func TestLimitAndFilterRunNoTool(t *testing.T) {
	eachFormat(t, func(t *testing.T, api provider.API) {
		for _, finish := range []provider.Finish{provider.FinishLength, provider.FinishFiltered} {
			server := providertest.New(t, providertest.Reasoning("Hm").Text("So far").Calls(providertest.Call{Name: "echo", Arguments: "{}"}).Finish(finish))
			r := chat(t, server.ClientFor(api), hello())
			equal(t, "finish", r.Finish, finish)
			equal(t, "reply", r.Message, provider.Message{Role: provider.RoleAssistant, Content: "So far", Reasoning: "Hm"})
		}
	})
}

func TestCancelKeepsTheText(t *testing.T) {
	eachFormat(t, func(t *testing.T, api provider.API) {
		server := providertest.New(t, providertest.Text("So far").Hang())
		ctx, cancel := context.WithCancel(t.Context())
		defer cancel()
		reply, err := server.ClientFor(api).Chat(ctx, hello(), func(e provider.Event) {
			if _, ok := e.(provider.TextDelta); ok {
				cancel()
			}
		})
		if !errors.Is(err, context.Canceled) || reply.Message.Content != "So far" {
			t.Errorf("got %+v, %v", reply, err)
		}
	})
}
