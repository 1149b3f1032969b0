package session_test

import (
	"context"
	"testing"

	"github.com/triptych/triptych/provider"
	"github.com/triptych/triptych/provider/providertest"
	"github.com/triptych/triptych/session"
)

var wireFormats = []provider.API{provider.APIChat, provider.APIResponses, provider.APIMessages}

// The fake endpoint refuses a history that a real one would.
func TestAMessageJoinsTheTurnInEveryFormat(t *testing.T) {
	for _, api := range wireFormats {
		t.Run(string(api), func(t *testing.T) {
			model := providertest.New(t, calling(`echo {"text":"x"}`), providertest.Text("first"), providertest.Text("second"))
			agent := agentWith(t, model, echoTool())
			agent.Model = model.ClientFor(api)
			conv := open(t, agent)
			var saved []session.Entry
			result, err := conv.Send(t.Context(), session.Prompt{Text: "go"}, func(event session.Event) {
				switch event := event.(type) {
				case session.Added:
					if event.Entry.Kind == session.KindResult {
						conv.Steer(session.Prompt{Text: "metric"})
					} else if event.Entry.Steered && saved == nil {
						saved = conv.Entries()
					}
				case session.TextDelta:
					if event.Text == "first" {
						conv.Steer(session.Prompt{Text: "and again"})
					}
				}
			})
			if err != nil || result.Text != "second" || result.Unsent != nil {
				t.Fatalf("got %+v, %v", result, err)
			}
			expect(t, "the second request's end", model.Requests()[1].Last(), "metric")
			expect(t, "the third request's end", model.Requests()[2].Last(), "and again")
			if conv.Steer(session.Prompt{Text: "late"}) {
				t.Error("a message was taken with no turn to join")
			}

			// This is the history that a kill would have left right after the message joined.
			model = providertest.New(t, providertest.Text("reopened"))
			agent.Model = model.ClientFor(api)
			expect(t, "the answer", send(t, open(t, agent, session.ConversationOptions{Entries: saved}), "next").Text, "reopened")
		})
	}
}

func TestAMessageThatNoRequestCarriedIsGivenBack(t *testing.T) {
	started := make(chan struct{})
	conv := open(t, agentWith(t, providertest.New(t, calling(`hang {}`)), hangingTool(started)))
	ctx, stop := context.WithCancel(t.Context())
	go func() {
		<-started
		conv.Steer(session.Prompt{Text: "metric"})
		stop()
	}()
	result, _ := conv.Send(ctx, session.Prompt{Text: "go"}, nil)
	expect(t, "what was not sent", result.Unsent, []session.Prompt{{Text: "metric"}})
	expect(t, "the prompts", len(ofKind(conv, session.KindPrompt)), 1)
}

func TestArgumentsStreamInEveryFormat(t *testing.T) {
	const arguments = `{"text":"a long line that comes in several pieces"}`
	for _, api := range wireFormats {
		t.Run(string(api), func(t *testing.T) {
			model := providertest.New(t, calling("echo "+arguments), providertest.Text("ok"))
			agent := agentWith(t, model, echoTool())
			agent.Model = model.ClientFor(api)
			var names []string
			var streamed string
			_, err := open(t, agent).Send(t.Context(), session.Prompt{Text: "go"}, func(event session.Event) {
				if delta, ok := event.(session.CallDelta); ok {
					names, streamed = append(names, delta.Name), streamed+delta.Arguments
				}
			})
			if err != nil || streamed != arguments || len(names) < 2 || names[0] != "echo" {
				t.Errorf("got %q from %q, %v", streamed, names, err)
			}
		})
	}
}
