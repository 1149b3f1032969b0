package session_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/triptych/triptych/provider"
	"github.com/triptych/triptych/provider/providertest"
	"github.com/triptych/triptych/session"
)

func repeating() providertest.Reply {
	return providertest.Func(func(r providertest.Request) providertest.Reply { return providertest.Text("re ", r.Last()) })
}

func TestEditAndRetryBranchAndDeleteNothing(t *testing.T) {
	saved := &disk{}
	agent := agentWith(t, providertest.New(t, repeating()), echoTool())
	conv := open(t, agent, session.ConversationOptions{Recorder: saved})
	send(t, conv, "one")
	send(t, conv, "two")
	second := conv.Path()[2]

	if _, err := conv.Edit(t.Context(), second.ID, session.Prompt{Text: "deux"}, nil); err != nil {
		t.Fatal(err)
	}
	if _, err := conv.Retry(t.Context(), conv.Path()[3].ID, nil); err != nil {
		t.Fatal(err)
	}
	expect(t, "the new branch", conv.Messages().String(), "user: one\nassistant: re one\nuser: deux\nassistant: re deux\n")
	expect(t, "forks and entries", []int{len(conv.Branches(second.ID)), len(conv.Branches(conv.Path()[3].ID)), len(conv.Entries())}, []int{2, 2, 7})

	if err := conv.Switch(second.ID); err != nil {
		t.Fatal(err)
	}
	expect(t, "the old branch, reopened", open(t, agent, saved.contents()).Messages().String(), "user: one\nassistant: re one\nuser: two\nassistant: re two\n")
}

func TestWhatIfReplacesOneResultAndRunsNoTool(t *testing.T) {
	model := providertest.New(t, calling(`echo {"text":"a"}`, `echo {"text":"b"}`), providertest.Text("ok"))
	conv := open(t, agentWith(t, model, echoTool()))
	send(t, conv, "go")
	before := ofKind(conv, session.KindResult)
	if _, err := conv.WhatIf(t.Context(), before[0].ID, "something else", nil); err != nil {
		t.Fatal(err)
	}
	after := ofKind(conv, session.KindResult)
	expect(t, "the results", lastRequest(model).Results(), []string{"something else", "echo: b"})
	if !after[0].Edited || after[1].Edited || !after[1].Started.Equal(before[1].Started) {
		t.Errorf("got %+v", after)
	}
}

func TestAKillDuringAToolCallReopensAsUnknown(t *testing.T) {
	started, saved := make(chan struct{}), &disk{}
	model := providertest.New(t, calling("hang {}", "hang {}"), providertest.Text("ok"))
	agent := agentWith(t, model, hangingTool(started))
	agent.Sequential = true
	ctx, stop := context.WithCancel(t.Context())
	atKill := make(chan session.ConversationOptions, 1)
	go func() {
		<-started
		atKill <- saved.contents()
		stop()
	}()
	if _, err := open(t, agent, session.ConversationOptions{Recorder: saved}).Send(ctx, session.Prompt{Text: "go"}, nil); !errors.Is(err, context.Canceled) {
		t.Fatal(err)
	}

	reopened := open(t, agent, <-atKill)
	expect(t, "the path", outline(reopened.Path()), []string{"prompt:done", "reply:done", "result:unknown", "result:stopped"})
	send(t, reopened, "and?")
	expectIn(t, lastRequest(model).Results()[0], "outcome unknown")
}

// A stallingModel writes a word, and ends its reply only once stall has returned.
type stallingModel struct{ before, stall func() }

func (stallingModel) Name() string { return "stalling" }

func (m stallingModel) Chat(_ context.Context, _ provider.Request, observe func(provider.Event)) (provider.Reply, error) {
	m.before()
	observe(provider.TextDelta{Text: "partial"})
	m.stall()
	return provider.Reply{Message: provider.Message{Content: "partial, and the rest"}, Finish: provider.FinishStop}, nil
}

func TestThePromptAndAStalledReplyAreSaved(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		saved := &disk{}
		var atRequest, inStall []session.Entry
		model := stallingModel{
			before: func() { atRequest = saved.contents().Entries },
			stall: func() {
				time.Sleep(2 * time.Second)
				inStall = saved.contents().Entries
			},
		}
		send(t, open(t, session.Agent{Model: model}, session.ConversationOptions{Recorder: saved}), "go")
		expect(t, "on disk when the request arrived", outline(atRequest), []string{"prompt:done"})
		expect(t, "on disk during the stall", inStall[len(inStall)-1].Message.Content, "partial")
	})
}

func TestAFullDiskWarnsOnceAndCatchesUp(t *testing.T) {
	saved := &disk{full: true}
	conv := open(t, agentWith(t, providertest.New(t), echoTool()), session.ConversationOptions{Recorder: saved})
	warnings := 0
	for event, err := range conv.Events(t.Context(), session.Prompt{Text: "one"}) {
		if err != nil {
			t.Fatal(err)
		}
		if _, ok := event.(session.Warning); ok {
			warnings++
		}
	}
	saved.full = false
	send(t, conv, "two")
	expect(t, "warnings", warnings, 1)
	expect(t, "what is saved", outline(saved.contents().Entries), outline(conv.Path()))
}

func TestAFailedTurnLeavesRolesAlternating(t *testing.T) {
	model := providertest.New(t, providertest.Fail(401, "bad key"), providertest.Text("ok"))
	conv := open(t, agentWith(t, model, echoTool()))
	if _, err := conv.Chat(t.Context(), "one"); !errors.Is(err, provider.ErrAuth) {
		t.Fatalf("got %v", err)
	}
	send(t, conv, "two")
	expect(t, "the request", session.Messages(lastRequest(model).Messages).String(), "user: one\nassistant: [no reply]\nuser: two\n")
}

func TestExchangesAreExactAndStoredInLinearSpace(t *testing.T) {
	saved := &disk{}
	model := providertest.New(t, repeating())
	agent := agentWith(t, model, echoTool())
	agent.Date = true
	for range 3 { // each reopening must find the request before it again
		opts := saved.contents()
		opts.Recorder = saved
		conv := open(t, agent, opts)
		for i := range 10 {
			send(t, conv, strings.Repeat("é", 100)+fmt.Sprint(i))
		}
	}
	conv := open(t, agent, saved.contents())
	replies := ofKind(conv, session.KindReply)
	for i, reply := range replies {
		exchange, err := conv.Exchange(reply.ID)
		if err != nil {
			t.Fatal(err)
		}
		expect(t, "the request", string(exchange.Request), string(model.Requests()[i].Body))
		expectIn(t, string(exchange.Response), "[DONE]")
		if i > 0 {
			expect(t, "the request before", string(exchange.Previous), string(model.Requests()[i-1].Body))
			expect(t, "the bytes stored for it", len(reply.Model.Wire.Middle), len(replies[1].Model.Wire.Middle))
		}
	}
}

func TestOpenRefusesWhatIsNoTree(t *testing.T) {
	for want, entries := range map[string][]session.Entry{
		"used twice":         {{ID: "a"}, {ID: "a"}},
		"does not come befo": {{ID: "a", Parent: "b"}, {ID: "b", Parent: "a"}},
	} {
		if _, err := (session.Agent{}).Open(session.ConversationOptions{Entries: entries}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestMessages(t *testing.T) {
	var m session.Messages
	m.AddSystemAt("Be brief.", time.Date(2026, 12, 25, 9, 30, 0, 0, time.UTC))
	m.AddUser("go")
	m.AddAssistant("", provider.ToolCall{ID: "1", Name: "a", Arguments: "{}"}, provider.ToolCall{ID: "2", Name: "b", Arguments: "{}"})
	m.AddFailure("1", errors.New("<no>"))
	expect(t, "the pending calls", m.Pending(), []provider.ToolCall{{ID: "2", Name: "b", Arguments: "{}"}})
	expectIn(t, m.String(), "Friday 2026-12-25 09:30 UTC", `tool a: {"success":false,"error":"<no>"}`)

	encoded, _ := json.Marshal(m)
	var decoded session.Messages
	if err := json.Unmarshal(encoded, &decoded); err != nil {
		t.Fatal(err)
	}
	entries, err := session.FromMessages(decoded)
	if err != nil {
		t.Fatal(err)
	}
	imported := open(t, session.Agent{SystemPrompt: "replaced"}, session.ConversationOptions{Entries: entries}).Messages()
	expect(t, "the import", imported[:4], m)
	expect(t, "pending calls after the repair", len(imported.Pending()), 0)

	m.AddResult("3", "stray")
	if _, err := session.FromMessages(m); err == nil || !strings.Contains(err.Error(), "message 5") {
		t.Errorf("got %v", err)
	}
}

func TestAReplyOfCallsAloneHasAFirstToken(t *testing.T) {
	for _, api := range []provider.API{provider.APIChat, provider.APIResponses, provider.APIMessages} {
		model := providertest.New(t, providertest.Calls(providertest.Call{Name: "absent", Arguments: "{}"}), providertest.Text("ok"))
		conversation, err := session.Agent{Model: model.ClientFor(api)}.Open(session.ConversationOptions{})
		if err == nil {
			_, err = conversation.Chat(t.Context(), "hi")
		}
		if err != nil {
			t.Fatal(err)
		}
		if e := conversation.Path()[1]; e.Model.FirstToken.Before(e.Started) || e.Model.FirstToken.After(e.Ended) {
			t.Errorf("%s: the first token came at %v", api, e.Model.FirstToken)
		}
	}
}
