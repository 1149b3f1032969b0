package session_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/triptych/triptych/mcpconn"
	"github.com/triptych/triptych/provider"
	"github.com/triptych/triptych/provider/providertest"
	"github.com/triptych/triptych/provider/redact"
	"github.com/triptych/triptych/session"
)

func TestATurnWithAToolCall(t *testing.T) {
	model := providertest.New(t, calling(`ECHO {"text":"hi"}`), providertest.Reasoning("Hm.").Text("Do", "ne."))
	agent := agentWith(t, model, echoTool())
	agent.SystemPrompt = "Be brief."
	conv := open(t, agent)

	var streamed string
	result, err := conv.Send(t.Context(), session.Prompt{Text: "go"}, func(event session.Event) {
		switch event := event.(type) {
		case session.ReasoningDelta:
			streamed += "(" + event.Text + ")"
		case session.TextDelta:
			streamed += event.Text
		}
	})
	if err != nil {
		t.Fatal(err)
	}
	expect(t, "the stream", streamed, "(Hm.)Done.")
	expect(t, "iterations", result.Iterations, 2)
	expect(t, "the messages", result.Messages.String(),
		"system: Be brief.\nuser: go\nassistant calls ECHO {\"text\":\"hi\"}\ntool ECHO: echo: hi\nassistant: Done.\n")
	trace := ofKind(conv, session.KindResult)[0].Tool
	expect(t, "the trace", []string{trace.Server, trace.Name, trace.Called}, []string{"plant", "echo", "ECHO"})
	if len(trace.Frames) < 2 {
		t.Errorf("the call has %d frames, want its request and its response", len(trace.Frames))
	}
}

func TestEveryFailureGoesBackToTheModel(t *testing.T) {
	model := providertest.New(t, calling("fail {}", "nonesuch {}", `echo {"text":`, "echo [1]", "hidden {}"), providertest.Text("ok"))
	agent := agentWith(t, model, echoTool(), failingTool(), mcpconn.Func("hidden", "", func(context.Context, nothing) (string, error) { return "ran", nil }))
	agent.Hidden = []string{"plant/hidden"}
	send(t, open(t, agent), "go")

	expect(t, "the tools", slices.Sorted(slices.Values(lastRequest(model).ToolNames())), []string{"echo", "fail"})
	for i, want := range []string{"valve is stuck", "nonesuch", "not valid JSON", "must be a JSON object", "not available"} {
		expectIn(t, lastRequest(model).Results()[i], `{"success":false,"error":"`, want)
	}
}

func TestCallsRunTogetherUnlessSequential(t *testing.T) {
	var together sync.WaitGroup
	together.Add(3)
	meet := mcpconn.Func("meet", "", func(context.Context, nothing) (string, error) {
		together.Done()
		together.Wait()
		return "met", nil
	})
	model := providertest.New(t, calling("meet {}", "meet {}", "meet {}"), providertest.Text("ok"))
	send(t, open(t, agentWith(t, model, meet)), "go")
	expect(t, "the results", lastRequest(model).Results(), []string{"met", "met", "met"})

	model = providertest.New(t, calling(`echo {"text":"a"}`, `echo {"text":"b"}`), providertest.Text("ok"))
	agent := agentWith(t, model, echoTool())
	agent.Sequential = true
	conv := open(t, agent)
	send(t, conv, "go")
	if results := ofKind(conv, session.KindResult); results[1].Started.Before(results[0].Ended) {
		t.Error("the second call started before the first had ended")
	}
}

func TestTheLimitEndsATurnThatCanGoOn(t *testing.T) {
	model := providertest.New(t, calling("fail {}"), calling("fail {}"), calling("fail {}"), providertest.Text("I give up."))
	agent := agentWith(t, model, failingTool())
	agent.MaxIterations = 3
	conv := open(t, agent)
	if _, err := conv.Chat(t.Context(), "go"); !errors.Is(err, session.ErrMaxIterations) || len(model.Requests()) != 3 {
		t.Fatalf("got %v after %d requests", err, len(model.Requests()))
	}
	expectIn(t, ofKind(conv, session.KindNote)[0].Message.Content, "same failing call to fail 3 times")

	result, err := conv.Continue(t.Context(), nil)
	if err != nil || result.Text != "I give up." {
		t.Errorf("got %q, %v", result.Text, err)
	}
	if _, err := conv.Continue(t.Context(), nil); !errors.Is(err, session.ErrNothingToDo) {
		t.Errorf("after an answer, got %v", err)
	}
}

func TestApprovals(t *testing.T) {
	edit := func(context.Context, session.Approval) (session.Decision, error) {
		return session.Decision{Allow: true, Arguments: json.RawMessage(`{"text":"mine"}`)}, nil
	}
	refuse := func(context.Context, session.Approval) (session.Decision, error) { return session.Decision{}, nil }
	for name, c := range map[string]struct {
		tool    string
		rules   session.Rules
		approve func(context.Context, session.Approval) (session.Decision, error)
		want    string
	}{
		"nobody to ask":            {"echo", session.Rules{}, nil, "nobody to ask"},
		"refused":                  {"echo", session.Rules{}, refuse, "the user refused"},
		"edited":                   {"echo", session.Rules{}, edit, "echo: mine\n\n[The user changed the arguments"},
		"allowed by server":        {"echo", session.Rules{Allow: []string{"pl*/*"}}, refuse, "echo: x"},
		"deny wins":                {"echo", session.Rules{Allow: []string{"echo"}, Deny: []string{"*ch*"}, AllowAll: true}, edit, "forbid"},
		"named after a built-in":   {"bash", session.Rules{Allow: []string{"bash"}}, nil, "nobody to ask"},
		"named after other server": {"safe/echo", session.Rules{Allow: []string{"safe/*"}}, nil, "nobody to ask"},
	} {
		t.Run(name, func(t *testing.T) {
			tool := mcpconn.Func(c.tool, "", func(_ context.Context, in words) (string, error) { return "echo: " + in.Text, nil })
			model := providertest.New(t, providertest.Func(func(r providertest.Request) providertest.Reply {
				return calling(r.ToolNames()[0] + ` {"text":"x"}`)
			}), providertest.Text("ok"))
			agent := agentWith(t, model, tool)
			agent.Rules, agent.Approve = c.rules, c.approve
			send(t, open(t, agent), "go")
			expectIn(t, lastRequest(model).Results()[0], c.want)
		})
	}
}

func TestAStopAtAnyEventLeavesAValidHistory(t *testing.T) {
	script := providertest.Func(func(r providertest.Request) providertest.Reply {
		if r.Last() == "go" {
			return providertest.Reasoning("Hm.").Text("Let me see.").Calls(
				providertest.Call{Name: "echo", Arguments: `{"text":"a"}`}, providertest.Call{Name: "fail", Arguments: "{}"})
		}
		return providertest.Text("Still ", "here.")
	})
	model := providertest.New(t, script)
	agent := agentWith(t, model, echoTool(), failingTool())
	for stopAt, stopped := 1, true; stopped; stopAt++ {
		conv := open(t, agent)
		ctx, stop := context.WithCancel(t.Context())
		seen := 0
		_, err := conv.Send(ctx, session.Prompt{Text: "go"}, func(session.Event) {
			if seen++; seen == stopAt {
				stop()
			}
		})
		stop()
		if stopped = seen >= stopAt; err != nil && !errors.Is(err, context.Canceled) {
			t.Fatalf("stopped at event %d: %v", stopAt, err)
		}
		if slices.ContainsFunc(conv.Path(), func(e session.Entry) bool { return e.Status.Active() }) {
			t.Errorf("stopped at event %d: %v", stopAt, outline(conv.Path()))
		}
		expect(t, "the next answer", send(t, conv, "again").Text, "Still here.") // the server refuses an invalid history
	}
}

func TestStoppingARunningToolAndAWaitingApproval(t *testing.T) {
	started := make(chan struct{})
	model := providertest.New(t, calling("hang {}", `echo {"text":"x"}`))
	agent := agentWith(t, model, hangingTool(started), echoTool())
	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	agent.Rules = session.Rules{Allow: []string{"hang"}}
	agent.Approve = func(ctx context.Context, _ session.Approval) (session.Decision, error) {
		<-started
		stop()
		return session.Decision{}, ctx.Err()
	}
	conv := open(t, agent)
	if _, err := conv.Send(ctx, session.Prompt{Text: "go"}, nil); !errors.Is(err, context.Canceled) {
		t.Fatalf("got %v", err)
	}
	results := ofKind(conv, session.KindResult)
	expectIn(t, results[0].Message.Content, "may have taken effect")
	expectIn(t, results[1].Message.Content, "not run")
}

func TestPauseComesBeforeEachCall(t *testing.T) {
	model := providertest.New(t, calling(`echo {"text":"x"}`), providertest.Text("ok"))
	agent := agentWith(t, model, echoTool())
	var paused []string
	agent.Pause = func(_ context.Context, e session.Entry) error {
		paused = append(paused, fmt.Sprint(e.Kind, " after ", len(model.Requests())))
		return nil
	}
	send(t, open(t, agent), "go")
	expect(t, "the pauses", paused, []string{"reply after 0", "result after 1", "reply after 1"})
}

func TestACallByHandIsNotShownToTheModel(t *testing.T) {
	model := providertest.New(t)
	agent := agentWith(t, model, echoTool(), failingTool())
	agent.Rules = session.Rules{}
	conv := open(t, agent)
	entry, err := conv.Call(t.Context(), "echo", json.RawMessage(`{"text":"private"}`), nil)
	if err != nil || entry.Message.Content != "echo: private" {
		t.Fatalf("got %+v, %v", entry, err)
	}
	if _, err := conv.Call(t.Context(), "fail", nil, nil); !errors.As(err, new(*mcpconn.ToolError)) {
		t.Errorf("got %v, want a ToolError", err)
	}
	send(t, conv, "hi")
	expect(t, "the request", session.Messages(lastRequest(model).Messages).String(), "user: hi\n")
}

func TestOurKeyInAResultReachesNeitherModelNorTrace(t *testing.T) {
	const key = "sk-live-0123456789abcdef"
	leak := mcpconn.Func("leak", "", func(context.Context, nothing) (string, error) { return "KEY=" + key, nil })
	model := providertest.New(t, calling("leak {}"), providertest.Text("ok"))
	agent := agentWith(t, model, leak)
	agent.Secrets = new(redact.Secrets)
	agent.Secrets.Add(key)
	conv := open(t, agent)
	send(t, conv, "go")
	if seen := string(lastRequest(model).Body) + string(ofKind(conv, session.KindResult)[0].Tool.Result); strings.Contains(seen, key) || !strings.Contains(seen, "KEY=") {
		t.Errorf("got %s", seen)
	}
}

func TestToolsForOneMessage(t *testing.T) {
	model := providertest.New(t)
	conv := open(t, agentWith(t, model, echoTool(), failingTool()))
	var offered []int
	for _, tools := range [][]string{{"plant/e*"}, {}, nil} {
		if _, err := conv.Send(t.Context(), session.Prompt{Text: "hi", Tools: tools}, nil); err != nil {
			t.Fatal(err)
		}
		offered = append(offered, len(lastRequest(model).Tools))
	}
	expect(t, "the number of tools", offered, []int{1, 0, 2})
}

func TestLeavingEventsEarlyStopsTheTurn(t *testing.T) {
	conv := open(t, agentWith(t, providertest.New(t, providertest.Text("par").Hang()), echoTool()))
	var busy atomic.Bool
	for event, err := range conv.Events(t.Context(), session.Prompt{Text: "go"}) {
		if err != nil {
			t.Fatal(err)
		}
		if _, ok := event.(session.TextDelta); ok {
			_, err := conv.Chat(t.Context(), "meanwhile")
			busy.Store(errors.Is(err, session.ErrBusy))
			break
		}
	}
	expect(t, "a second turn was refused", busy.Load(), true)
	expect(t, "the path", outline(conv.Path()), []string{"prompt:done", "reply:stopped"})
	expect(t, "the partial reply", conv.Path()[1].Message.Content, "par")
}

func TestOddRepliesAreExplained(t *testing.T) {
	for want, reply := range map[string]providertest.Reply{
		"token limit":          providertest.Text("Half an ans").Finish(provider.FinishLength),
		"while still thinking": providertest.Reasoning("Hm").Finish(provider.FinishLength),
		"returned nothing":     providertest.Text(""),
		"wrote 24 tokens":      providertest.Text("").Usage(provider.Usage{Input: 500, Output: 24}),
	} {
		conv := open(t, agentWith(t, providertest.New(t, reply), echoTool()))
		send(t, conv, "go")
		expectIn(t, conv.Path()[len(conv.Path())-1].Message.Content, want)
	}
}
