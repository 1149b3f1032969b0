package mcpconn_test

import (
	"context"
	"encoding/json"
	"errors"
	"slices"
	"testing"

	"github.com/triptych/triptych/mcpconn"
	"github.com/triptych/triptych/mcpconn/mcptest"
)

func onEveryTransport(t *testing.T, test func(t *testing.T, s *mcptest.Server, entry mcpconn.Server)) {
	for _, transport := range []mcpconn.Transport{mcpconn.TransportHTTP, mcpconn.TransportSSE, mcpconn.TransportInProcess, mcpconn.TransportStdio} {
		t.Run(string(transport), func(t *testing.T) {
			t.Parallel()
			s := mcptest.New(t)
			test(t, s, map[mcpconn.Transport]mcpconn.Server{
				mcpconn.TransportHTTP: s.Server(), mcpconn.TransportSSE: {Name: "test", URL: s.SSEURL},
				mcpconn.TransportInProcess: s.InProcess(), mcpconn.TransportStdio: mcptest.Stdio(t),
			}[transport])
		})
	}
}

func TestEveryFeatureOnEveryTransport(t *testing.T) {
	t.Parallel()
	onEveryTransport(t, func(t *testing.T, _ *mcptest.Server, entry mcpconn.Server) {
		hub := mcptest.Hub(t, mcpconn.Options{
			Elicit: func(context.Context, mcpconn.Elicitation) (mcpconn.ElicitAnswer, error) {
				return mcpconn.ElicitAnswer{Action: mcpconn.ElicitAccept, Content: []byte(`{"name":"Ada"}`)}, nil
			},
			Sample: func(_ context.Context, s mcpconn.Sampling) (mcpconn.SampleAnswer, error) {
				return mcpconn.SampleAnswer{Model: "m", Text: s.Messages[0].Content.Text + "!"}, nil
			},
		}, entry)
		status := awaitStatus(t, hub, func(s mcpconn.Status) bool { return !s.Listing })
		if status.State != mcpconn.StateReady || status.Version != "1.0" || len(status.Resources) != 1 || len(status.Templates) != 1 || !status.Prompts[0].Arguments[0].Required {
			t.Fatalf("status is %+v", status)
		}

		const arguments = `{"z":9007199254740993,"message":"x","a":1.0}`
		wantText(t, mustCall(t, hub, "echo", arguments), "ran echo with "+arguments)
		wantText(t, mustCall(t, hub, "structured", ""), `{"celsius":21.5}`)
		wantText(t, mustCall(t, hub, "image", ""), "[image, image/png, 70 B]")
		wantText(t, mustCall(t, hub, "elicit", ""), `accept {"name":"Ada"}`)
		wantText(t, mustCall(t, hub, "sample", `{"prompt":"hi"}`), "the model said hi!")
		if result, err := call(t, hub, "fail", ""); err != nil || !result.IsError {
			t.Errorf("fail gave %+v, %v", result, err)
		}

		contents, readErr := hub.ReadResource(t.Context(), "test", "test://points/P2")
		messages, promptErr := hub.GetPrompt(t.Context(), "test", "greet", map[string]string{"name": "Ada"})
		values, completeErr := hub.Complete(t.Context(), "test", mcpconn.Completion{Prompt: "greet", Argument: "name", Value: "Al"})
		if err := errors.Join(readErr, promptErr, completeErr); err != nil {
			t.Fatal(err)
		}
		wantText(t, contents[0].Text, "contents of test://points/P2")
		wantText(t, messages[0].Content.Text, "hello to Ada")
		if !slices.Equal(values, []string{"Alan"}) {
			t.Errorf("completions are %q", values)
		}
	})
}

func TestACallSeesItsOwnProgressAndFrames(t *testing.T) {
	t.Parallel()
	onEveryTransport(t, func(t *testing.T, _ *mcptest.Server, entry mcpconn.Server) {
		hub := mcptest.Hub(t, mcpconn.Options{}, entry)
		ctx, cancel := context.WithCancel(t.Context())
		progressed, done := make(chan mcpconn.Progress, 1000), make(chan error)
		var frames []mcpconn.Frame
		go func() {
			_, err := hub.Call(ctx, mcpconn.Call{
				Server: "test", Tool: "nap", Arguments: []byte(`{"seconds":50,"steps":1000}`),
				OnProgress: func(p mcpconn.Progress) { progressed <- p },
				OnFrame:    func(f mcpconn.Frame) { frames = append(frames, f) },
			})
			done <- err
		}()
		if p := <-progressed; p != (mcpconn.Progress{Done: 1, Total: 1000, Message: "napping"}) {
			t.Errorf("progress is %+v", p)
		}
		mustCall(t, hub, "echo", `{"message":"another call"}`)
		cancel()
		if err := <-done; !errors.Is(err, context.Canceled) {
			t.Errorf("the call ended with %v", err)
		}
		wantText(t, frames[0].Data, `"nap"`)
		for _, f := range frames[1:] {
			if f.Method == "tools/call" && f.ID != frames[0].ID {
				t.Errorf("saw another call's frame %+v", f)
			}
		}
	})
}

func TestChangesArrive(t *testing.T) {
	t.Parallel()
	onEveryTransport(t, func(t *testing.T, s *mcptest.Server, entry mcpconn.Server) {
		if entry.Command != "" {
			return // the test cannot reach into that server
		}
		hub := mcptest.Hub(t, mcpconn.Options{}, entry)
		if hub.Servers()[0].Protocol == "2026-07-28" {
			awaitFrame(t, hub, mcpconn.FrameReceived, "subscriptions/acknowledged")
		}
		s.AddTool("new", "Is new.", "", func(context.Context, json.RawMessage) (string, error) { return "ok", nil })
		awaitStatus(t, hub, func(s mcpconn.Status) bool { return slices.Equal(s.Change.Added, []string{"new"}) })
		if _, err := hub.Resolve("new"); err != nil {
			t.Error(err)
		}
	})
}

func TestASubscriptionOutlivesARestart(t *testing.T) {
	overEach(t, func(t *testing.T, transport mcpconn.Transport) {
		for _, revision := range revisions[3:] {
			hub := mcptest.Hub(t, mcpconn.Options{}, script{Revision: revision}.over(t, transport))
			tools := hub.Tools()
			if err := hub.Subscribe(t.Context(), "test", "a://b", true); err != nil {
				t.Fatal(err)
			}
			first := awaitStatus(t, hub, func(s mcpconn.Status) bool { return !s.Subscribed["a://b"].IsZero() }).Subscribed["a://b"]
			if &tools[0] != &hub.Tools()[0] {
				t.Error("Tools is a new slice, though no tool changed")
			}
			hub.Restart("test")
			awaitStatus(t, hub, func(s mcpconn.Status) bool { return s.Subscribed["a://b"].After(first) })
		}
	})
}
