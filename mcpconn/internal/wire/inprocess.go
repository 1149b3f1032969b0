package wire

import (
	"context"
	"fmt"

	"github.com/mark3labs/mcp-go/client/transport"
	"github.com/mark3labs/mcp-go/mcp"
	"github.com/mark3labs/mcp-go/server"
)

// InProcess speaks to a server in this program.
func InProcess(s *server.MCPServer, peer Peer) (*Link, error) {
	l := newLink(peer)
	t := inProcess{Interface: transport.NewInProcessTransport(s), link: l}
	t.SetNotificationHandler(func(n mcp.JSONRPCNotification) { l.receive(JSON(n), "", func([]byte) {}) })
	return l, l.start(t)
}

// inProcess taps mcp-go's in-process transport, and gives it what distance gives
// the others: a handler that hangs or panics fails its request and no more.
type inProcess struct {
	transport.Interface
	link *Link
}

func (t inProcess) SendRequest(ctx context.Context, request transport.JSONRPCRequest) (*transport.JSONRPCResponse, error) {
	t.link.sent(JSON(request))
	type outcome struct {
		response *transport.JSONRPCResponse
		err      error
	}
	done := make(chan outcome, 1)
	go func() {
		defer func() {
			if cause := recover(); cause != nil {
				done <- outcome{err: fmt.Errorf("the handler panicked: %v", cause)}
			}
		}()
		response, err := t.Interface.SendRequest(ctx, request)
		done <- outcome{response, err}
	}()

	select {
	case o := <-done:
		if o.err == nil && ctx.Err() == nil {
			t.link.receive(JSON(o.response), "", func([]byte) {})
		}
		if ctx.Err() == nil {
			return o.response, o.err
		}
	case <-ctx.Done():
	case <-t.link.Done():
		return nil, t.link.Err()
	}
	return nil, ctx.Err()
}

func (t inProcess) SendNotification(ctx context.Context, notification mcp.JSONRPCNotification) error {
	t.link.sent(JSON(notification))
	return t.Interface.SendNotification(ctx, notification)
}
