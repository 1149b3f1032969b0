package session_test

import (
	"context"
	"fmt"
	"math/rand/v2"
	"strings"
	"sync"
	"testing"

	"github.com/triptych/triptych/provider"
	"github.com/triptych/triptych/provider/providertest"
	"github.com/triptych/triptych/session"
)

// TestAnyHistoryInterruptedAnywhereIsValidInEveryFormat lets a wayward model and
// an impatient user make histories. The scripted server fails the test at any
// request that a real endpoint would refuse. Rerun one with -run '/seed_7$'.
func TestAnyHistoryInterruptedAnywhereIsValidInEveryFormat(t *testing.T) {
	const seeds, steps = 40, 10
	for seed := range uint64(seeds) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			t.Parallel()
			w := newWander(t, seed)
			for range steps {
				w.step()
			}
			for _, model := range w.models {
				w.check(model)
			}
		})
	}
}

// dice are shared by the test and its server.
type dice struct {
	mu  sync.Mutex
	rng *rand.Rand
}

func (d *dice) roll(sides int) int {
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.rng.IntN(sides)
}

func oneOf[T any](d *dice, choices ...T) T { return choices[d.roll(len(choices))] }

type wander struct {
	t      *testing.T
	dice   *dice
	server *providertest.Server
	models []provider.Provider
	chat   *session.Conversation
}

const lastWord = "the last word"

func newWander(t *testing.T, seed uint64) *wander {
	t.Helper()
	w := &wander{t: t, dice: &dice{rng: rand.New(rand.NewPCG(seed, 0))}}
	replies := &dice{rng: rand.New(rand.NewPCG(seed, 1))}
	w.server = providertest.New(t, providertest.Func(func(r providertest.Request) providertest.Reply {
		if strings.HasSuffix(r.Last(), lastWord) {
			return providertest.Text("fine")
		}
		return waywardReply(replies)
	}))
	for _, config := range []provider.Config{
		{Model: "a", API: provider.APIChat}, {Model: "a", Provider: "mistral"}, {Model: "a", Provider: "gemini"},
		{Model: "a", API: provider.APIResponses}, {Model: "b", Provider: "azure"},
		{Model: "a", API: provider.APIMessages}, {Model: "b", Provider: "anthropic"},
	} {
		config.BaseURL, config.MaxRetries = w.server.URL, -1
		model, err := provider.New(config)
		if err != nil {
			t.Fatal(err)
		}
		w.models = append(w.models, model)
	}
	agent := agentWith(t, w.server, echoTool(), failingTool())
	agent.Rules, agent.MaxIterations, agent.Effort = session.Rules{}, 3, "medium"
	agent.Approve = func(context.Context, session.Approval) (session.Decision, error) {
		return session.Decision{Allow: replies.roll(4) > 0}, nil
	}
	w.chat = open(t, agent)
	return w
}

func waywardReply(d *dice) providertest.Reply {
	if d.roll(12) == 0 {
		return providertest.Fail(500, "boom")
	}
	var reply providertest.Reply
	if d.roll(2) == 0 {
		reply = reply.Reasoning("Let me ", "see.")
	}
	if d.roll(2) == 0 {
		reply = reply.Text(oneOf(d, "Some ", " ", "\n", "<think>"), oneOf(d, "words.", " "))
	}
	for range d.roll(4) {
		reply = reply.Calls(providertest.Call{
			ID:        oneOf(d, "", "", "same", "functions.echo:0", strings.Repeat("long", 30)),
			Name:      oneOf(d, "echo", "echo", "ECHO", "fail", "no such.tool"),
			Arguments: oneOf(d, `{"text":"x"}`, `{"text":"x"}`, "", `{"text":"x`, "[1]"),
		})
	}
	return oneOf(d, reply, reply, reply, reply, reply.Cut(), reply.Finish(provider.FinishLength))
}

// step does one thing that a user can, with some model, and may interrupt it at some event.
func (w *wander) step() {
	d, agent := w.dice, w.chat.Agent()
	agent.Model, agent.Tools = oneOf(d, w.models...), oneOf(d, nil, nil, nil, []string{})
	w.chat.SetAgent(agent)

	ctx, stop := context.WithCancel(w.t.Context())
	defer stop()
	var atKill []session.Entry
	left, kill := d.roll(30), d.roll(3) == 0
	observe := func(session.Event) {
		if left--; left == 0 {
			atKill = w.chat.Entries()
			stop()
		}
	}
	prompt := session.Prompt{Text: "go on", Images: oneOf(d, nil, nil, []provider.Image{{MIME: "image/png", Data: []byte("png")}})}
	var some string
	if entries := w.chat.Entries(); len(entries) > 0 {
		some = oneOf(d, entries...).ID
	}
	// Most of these fail, by the model's doing or as the entry is of the wrong kind. That is their purpose.
	switch d.roll(11) {
	case 0:
		_, _ = w.chat.Edit(ctx, some, prompt, observe)
	case 1:
		_, _ = w.chat.Retry(ctx, some, observe)
	case 2:
		_, _ = w.chat.WhatIf(ctx, some, oneOf(d, "other", ""), observe)
	case 3:
		_ = w.chat.Switch(some)
	case 4:
		_ = w.chat.Compact(ctx, observe)
	case 5:
		_, _ = w.chat.Continue(ctx, observe)
	case 6:
		_, _ = w.chat.Call(ctx, "echo", []byte(`{"text":"by hand"}`), observe)
	default:
		_, _ = w.chat.Send(ctx, prompt, observe)
	}
	if kill && atKill != nil { // the program died at that event, and the chat is reopened
		w.chat = open(w.t, agent, session.ConversationOptions{Entries: atKill})
	}
}

// check sends the history, as it stands, to one model.
func (w *wander) check(model provider.Provider) {
	agent, path := w.chat.Agent(), w.chat.Path()
	agent.Model, agent.Tools = model, nil
	answer, err := open(w.t, agent, session.ConversationOptions{Entries: path}).Chat(w.t.Context(), lastWord)
	if err != nil || answer != "fine" {
		w.t.Fatalf("got %q, %v", answer, err)
	}
}
