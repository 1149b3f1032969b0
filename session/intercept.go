package session

import (
	"context"
	"slices"

	"github.com/triptych/triptych/mcpconn"
	"github.com/triptych/triptych/provider"
)

// An Interceptor takes part in each model call and tool call of an [Agent].
// Any of its functions may be nil. Of several interceptors the first is outermost.
type Interceptor struct {
	// BeforeStart is called while a call still waits, after any approval and one
	// call at a time. An error stops the turn. A call by hand skips it.
	BeforeStart func(ctx context.Context, call Entry) error
	// Model runs in place of a model call. It may change the request that it
	// gives to next, change the reply, or answer without calling next.
	Model func(ctx context.Context, request provider.Request, next ModelFunc) (provider.Reply, error)
	// Tool runs in place of an approved tool call, and may be called concurrently. It may change the result, or
	// answer without calling next. An error is the call's failure.
	Tool func(ctx context.Context, call Entry, next ToolFunc) (*mcpconn.Result, error)
	// Review is called at each [Phase] of a turn. After tool calls, it may be called for several of them
	// concurrently. A call by hand skips it.
	Review func(ctx context.Context, moment Moment) Verdict
}

// A ModelFunc makes a model call, through any further interceptors.
type ModelFunc func(context.Context, provider.Request) (provider.Reply, error)

// A ToolFunc runs a tool call, through any further interceptors.
type ToolFunc func(context.Context) (*mcpconn.Result, error)

func (t *turn) beforeStart(ctx context.Context, call Entry) error {
	for _, interceptor := range slices.Concat(t.agent.Interceptors, []Interceptor{{BeforeStart: t.agent.Pause}}) {
		if interceptor.BeforeStart != nil && ctx.Err() == nil {
			if call.Tool != nil {
				t.save() // The call may wait for long, and another window should see that it does.
			}
			if err := interceptor.BeforeStart(ctx, call.clone()); err != nil {
				return err
			}
		}
	}
	return ctx.Err()
}

func (t *turn) interceptModel(ctx context.Context, request provider.Request, observe func(provider.Event)) (provider.Reply, error) {
	run := ModelFunc(func(ctx context.Context, request provider.Request) (provider.Reply, error) {
		return t.agent.Model.Chat(ctx, request, observe)
	})
	for _, interceptor := range slices.Backward(t.agent.Interceptors) {
		if next := run; interceptor.Model != nil {
			run = func(ctx context.Context, request provider.Request) (provider.Reply, error) {
				return interceptor.Model(ctx, request, next)
			}
		}
	}
	return run(ctx, request)
}

func (t *turn) interceptTool(ctx context.Context, call *pendingCall) (*mcpconn.Result, error) {
	run := ToolFunc(func(ctx context.Context) (*mcpconn.Result, error) { return t.invoke(ctx, call) })
	for _, interceptor := range slices.Backward(t.agent.Interceptors) {
		if next := run; interceptor.Tool != nil {
			run = func(ctx context.Context) (*mcpconn.Result, error) {
				return interceptor.Tool(ctx, call.entry.clone(), next)
			}
		}
	}
	return run(ctx)
}
