package session_test

import (
	"context"
	"errors"
	"testing"

	"github.com/triptych/triptych/mcpconn"
	"github.com/triptych/triptych/provider"
	"github.com/triptych/triptych/provider/providertest"
	"github.com/triptych/triptych/session"
)

func TestInterceptorsNestInTheirOrder(t *testing.T) {
	var log []string
	logging := func(name string) session.Interceptor {
		return session.Interceptor{
			BeforeStart: func(_ context.Context, call session.Entry) error {
				if call.Tool != nil {
					log = append(log, name+" before")
				}
				return nil
			},
			Tool: func(ctx context.Context, _ session.Entry, next session.ToolFunc) (*mcpconn.Result, error) {
				log = append(log, name+" in")
				defer func() { log = append(log, name+" out") }()
				return next(ctx)
			},
		}
	}
	agent := agentWith(t, providertest.New(t, calling(`echo {"text":"x"}`), providertest.Text("ok")), echoTool())
	agent.Interceptors = []session.Interceptor{logging("a"), logging("b")}
	send(t, open(t, agent), "go")
	expect(t, "the order", log, []string{"a before", "b before", "a in", "b in", "b out", "a out"})
}

func TestAnInterceptorChangesARequestAndStandsInForATool(t *testing.T) {
	model := providertest.New(t, calling(`fail {}`), providertest.Text("ok"))
	agent := agentWith(t, model, failingTool(), echoTool())
	agent.Interceptors = []session.Interceptor{{
		Model: func(ctx context.Context, request provider.Request, next session.ModelFunc) (provider.Reply, error) {
			request.Tools = request.Tools[:1]
			return next(ctx, request)
		},
		Tool: func(context.Context, session.Entry, session.ToolFunc) (*mcpconn.Result, error) {
			return mcpconn.ParseResult([]byte(`{"content":[{"type":"text","text":"recorded"}]}`))
		},
	}}
	send(t, open(t, agent), "go")
	expect(t, "the results", lastRequest(model).Results(), []string{"recorded"})
	expect(t, "the tools on offer", len(lastRequest(model).ToolNames()), 1)
}

func TestAnInterceptorStopsTheTurn(t *testing.T) {
	model := providertest.New(t)
	agent := agentWith(t, model)
	agent.Interceptors = []session.Interceptor{{BeforeStart: func(context.Context, session.Entry) error { return session.ErrStopped }}}
	conv := open(t, agent)
	if _, err := conv.Send(t.Context(), session.Prompt{Text: "go"}, nil); !errors.Is(err, session.ErrStopped) || errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
	expect(t, "the path", outline(conv.Path()), []string{"prompt:done", "reply:stopped"})
}

func TestApprovalsAreNumberedAndSayWhoDecided(t *testing.T) {
	model := providertest.New(t, calling(`echo {"text":"a"}`, `fail {}`, `echo {"text":"b"}`), providertest.Text("ok"))
	agent := agentWith(t, model, echoTool(), failingTool())
	agent.Rules = session.Rules{Deny: []string{"fail"}}
	var numbers [][2]int
	agent.Approve = func(_ context.Context, call session.Approval) (session.Decision, error) {
		numbers = append(numbers, [2]int{call.Position, call.Total})
		return session.Decision{Allow: true}, nil
	}
	conv := open(t, agent)
	send(t, conv, "go")
	var sources []session.DecisionSource
	for _, e := range ofKind(conv, session.KindResult) {
		sources = append(sources, e.Tool.DecidedBy)
	}
	expect(t, "the numbers", numbers, [][2]int{{1, 2}, {2, 2}})
	expect(t, "the sources", sources, []session.DecisionSource{session.SourceUser, session.SourceRule, session.SourceUser})
}
