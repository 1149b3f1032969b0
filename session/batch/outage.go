package batch

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/triptych/triptych/mcpconn"
	"github.com/triptych/triptych/provider"
	"github.com/triptych/triptych/provider/base/backoff"
	"github.com/triptych/triptych/session"
	"github.com/triptych/triptych/session/internal/pace"
)

// How often a call that was not run is tried again. The back-off alone adds up to about 15 s.
const (
	outageRetries = 5
	askedRetries  = 10 // where the server says how long to wait
)

// An outageGuard keeps one row's model from taking a server's absence for a
// tool's result. It waits where that is safe, and otherwise fails the row.
type outageGuard struct {
	*mcpAgent
	offered []string // the names of the tools that the model was given
	failure atomic.Pointer[error]
}

func (g *outageGuard) interceptor() session.Interceptor {
	return session.Interceptor{Model: g.callModel, Tool: g.callTool}
}

func (g *outageGuard) callModel(ctx context.Context, request provider.Request, next session.ModelFunc) (provider.Reply, error) {
	if failure := g.failure.Load(); failure != nil {
		return provider.Reply{}, *failure
	}
	if status := g.agent.Hub.Servers()[0]; len(request.Tools) == 0 && status.State != mcpconn.StateReady {
		return provider.Reply{}, serverError(status)
	}
	for _, tool := range request.Tools {
		if !slices.Contains(g.offered, tool.Name) {
			g.offered = append(g.offered, tool.Name)
		}
	}
	reply, err := next(ctx, request)
	if err == nil && len(reply.Message.ToolCalls) > 0 {
		err = g.awaitServer(ctx) // The tools of a server that is away cannot be looked up.
	}
	return reply, err
}

func (g *outageGuard) callTool(ctx context.Context, call session.Entry, next session.ToolFunc) (*mcpconn.Result, error) {
	for retry := 1; ; retry++ {
		result, err := next(ctx)
		away, notRun := errors.AsType[*mcpconn.UnavailableError](err)
		if notRun && (retry <= outageRetries || away.RetryAfter > 0 && retry <= askedRetries) {
			if err := backoff.Sleep(ctx, backoff.Delay(retry, min(away.RetryAfter, pace.LongestPause))); err != nil {
				return nil, err
			}
			_ = g.reach(ctx) // It reconnects if need be, and the next try tells how that went.
			continue
		}
		if notRun || errors.Is(err, mcpconn.ErrMayHaveRun) || errors.Is(err, mcpconn.ErrUnauthorized) {
			cause, _, _ := strings.Cut(err.Error(), "\n")
			failure := &provider.Error{Kind: provider.ErrUnreachable, Message: fmt.Sprintf("the tool %s gave no result: %s", call.Tool.Name, cause)}
			switch {
			case errors.Is(err, mcpconn.ErrUnauthorized):
				failure.Kind, failure.Hint = provider.ErrAuth, "check mcp_headers"
			case !notRun:
				failure.Kind = provider.ErrCut
			}
			g.failure.CompareAndSwap(nil, new(error(failure)))
		}
		return result, err
	}
}

// verdict returns why a row that came to its end has failed all the same, or nil.
func (g *outageGuard) verdict(path []session.Entry) error {
	if failure := g.failure.Load(); failure != nil {
		return *failure
	}
	for _, entry := range path {
		// The server went away just before the tool was looked up, so the call never reached callTool.
		if call := entry.Tool; call != nil && call.Server == "" && slices.Contains(g.offered, call.Called) {
			return &provider.Error{Kind: provider.ErrUnreachable, Message: entry.Error}
		}
	}
	return nil
}
