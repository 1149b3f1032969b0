// Package wire is one live connection to an MCP server: an mcp-go transport,
// with a tap on its bytes and its JSON left raw. It is no API.
package wire

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"net/http"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/mark3labs/mcp-go/client/transport"
	"github.com/mark3labs/mcp-go/mcp"
	"github.com/tidwall/gjson"

	"github.com/triptych/triptych/provider/base/sse"
)

// MaxMessage is the size limit of one message from a server.
const MaxMessage = 64 << 20

// Params are the members of a request's params, each left as JSON.
type Params map[string]json.RawMessage

// JSON encodes a value that cannot fail to encode.
func JSON(value any) json.RawMessage {
	data, _ := json.Marshal(value)
	return data
}

// Peer is our side of a link. Observe and Notify run on the reading goroutine
// and must not block.
type Peer struct {
	Observe func(Event)
	Notify  func(method string, params []byte)
	// Answer serves a request of the server's. An *RPCError is sent as it is.
	Answer func(ctx context.Context, method string, params []byte) (json.RawMessage, error)
	// Extra is added to the params of every request, which win over it.
	Extra Params
}

// Link is a connection that is never mended: once Done, make another.
type Link struct {
	peer      Peer
	transport transport.Interface
	release   func() // frees what lies under the transport
	// isStarting reports whether the server has yet to read what it was sent.
	isStarting func() bool
	streams    bool // each request has an HTTP exchange of its own

	ctx    context.Context
	cancel context.CancelCauseFunc
	closer sync.Once

	lastID   atomic.Int64
	received atomic.Uint64
	hello    atomic.Pointer[Hello]
	asked    serverRequests
	posts    posts
	orphans  orphans
	senders  sync.Map // a *sender by request id
}

// sender is the caller of a request in progress.
type sender struct {
	fail     context.CancelCauseFunc
	id       int64
	endless  bool // it stays open for notices
	sent     atomic.Bool
	result   atomic.Pointer[[]byte] // if it went round the transport
	answered bool                   // guarded by orphans.mu
}

func newLink(peer Peer) *Link {
	l := &Link{peer: peer, release: func() {}, isStarting: func() bool { return false }}
	l.ctx, l.cancel = context.WithCancelCause(context.Background())
	return l
}

func quietLogger() *slog.Logger { return slog.New(slog.DiscardHandler) }

func (l *Link) start(t transport.Interface) error {
	l.transport = t
	if both, ok := t.(transport.BidirectionalInterface); ok {
		both.SetRequestHandler(l.answer)
	}
	if err := t.Start(l.ctx); err != nil {
		l.Close()
		return err
	}
	return nil
}

// Done is closed when the link is lost or closed.
func (l *Link) Done() <-chan struct{} { return l.ctx.Done() }

// Err says why the link is done, and is nil before.
func (l *Link) Err() error { return context.Cause(l.ctx) }

// Fail gives the link up. Its owner still closes it.
func (l *Link) Fail(cause error) { l.cancel(cause) }

// Close ends the link, and returns when whatever it started has ended.
func (l *Link) Close() {
	l.closer.Do(func() {
		l.cancel(ErrClosed)
		_ = l.transport.Close() // nothing can be done about a failed goodbye
		l.release()
	})
}

// Received counts the messages from the server so far.
func (l *Link) Received() uint64 { return l.received.Load() }

// Request is one request to the server.
type Request struct {
	Method string
	Params Params
	Meta   Params
	// Tool is the tool being called, where its schema mirrors arguments in headers.
	Tool *mcp.Tool
	// OnID is told the request's id before it is sent.
	OnID func(id string)
}

// Do sends a request and returns its raw result. If ctx ends first, the server
// is told, and the error is the context's cause.
func (l *Link) Do(ctx context.Context, r Request) (json.RawMessage, error) {
	if err := l.Err(); err != nil {
		return nil, NotRun(err)
	}
	if ctx.Err() != nil {
		return nil, context.Cause(ctx)
	}
	hello := l.hello.Load()
	params := r.params(hello, l.peer.Extra)
	id := l.lastID.Add(1)
	if r.OnID != nil {
		r.OnID(strconv.FormatInt(id, 10))
	}
	request := transport.JSONRPCRequest{JSONRPC: mcp.JSONRPC_VERSION, ID: mcp.NewRequestId(id), Method: r.Method, Params: params}
	if l.streams && hello.Modern() {
		request.Header = r.header(hello.Protocol, JSON(params))
	}

	response, err := l.send(ctx, request)
	switch {
	case err == nil && response.Error != nil:
		return nil, rpcError(response.Error)
	case err == nil:
		return response.Result, nil
	case ctx.Err() == nil:
		return nil, err
	}
	// On modern HTTP, hanging up is the cancellation; a task has tasks/cancel.
	if (!l.streams || !hello.Modern()) && params["task"] == nil {
		l.notifyCancelled(id, context.Cause(ctx))
	}
	return nil, context.Cause(ctx)
}

// send is the transport's SendRequest, failing with the real cause.
func (l *Link) send(ctx context.Context, request transport.JSONRPCRequest) (*transport.JSONRPCResponse, error) {
	caller := ctx
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	id := fmt.Sprint(request.ID.Value())
	waiting := &sender{fail: cancel, endless: request.Method == "subscriptions/listen"}
	waiting.id, _ = request.ID.Value().(int64)
	l.senders.Store(id, waiting)
	defer l.senders.Delete(id)

	response, err := l.transport.SendRequest(ctx, request)
	if err == nil {
		if result := waiting.result.Load(); result != nil {
			response.Result = *result
		}
		return response, nil
	}
	if caller.Err() != nil {
		l.abandoned()
	}
	// The transport gives up on a body from which the tap has taken the answer, but the cause is set by then.
	if failure, ok := errors.AsType[*exchangeError](errors.Join(context.Cause(ctx), err)); ok && !errors.Is(failure, context.Canceled) {
		if IsNotRun(failure.err) && l.hello.Load() != nil {
			select { // so that it is sent again on the next link
			case <-l.Done():
			case <-caller.Done():
			}
		}
		return nil, failure.err
	}
	if lost := l.Err(); lost != nil {
		if !waiting.sent.Load() && l.hello.Load() != nil {
			return nil, NotRun(lost)
		}
		return nil, lost
	}
	if l.streams && ctx.Err() == nil && !errors.Is(err, sse.ErrTooLarge) {
		return nil, cutOffError{err}
	}
	return nil, err
}

func (r Request) params(hello *Hello, extra Params) Params {
	params := make(Params, len(extra)+len(r.Params)+1)
	maps.Copy(params, extra)
	maps.Copy(params, r.Params)
	if len(r.Meta) > 0 || len(hello.meta) > 0 {
		meta := Params{}
		if given := extra["_meta"]; len(given) > 0 && given[0] == '{' {
			_ = json.Unmarshal(given, &meta) // it was parsed when it was read
		}
		maps.Copy(meta, hello.meta)
		maps.Copy(meta, r.Meta)
		params["_meta"] = JSON(meta)
	}
	return params
}

func (r Request) header(protocol string, params json.RawMessage) http.Header {
	header := http.Header{}
	for name, value := range mcp.StandardHeaders(protocol, mcp.MCPMethod(r.Method), params) {
		header.Set(name, value)
	}
	if id := r.Params["taskId"]; strings.HasPrefix(r.Method, "tasks/") { // It routes the request to the node that has the task.
		name, _ := mcp.EncodeHeaderValue(gjson.ParseBytes(id).Str)
		header.Set(mcp.HeaderName, name)
	}
	if r.Tool != nil {
		for name, value := range mcp.GenerateParamHeaders(r.Tool, params) {
			header.Set(name, value)
		}
	}
	return header
}

// notifyCancelled waits briefly for its notice to go out, since the program may
// exit right after.
func (l *Link) notifyCancelled(id int64, reason error) {
	ctx, cancel := context.WithTimeout(l.ctx, 500*time.Millisecond)
	defer cancel()
	_ = l.transport.SendNotification(ctx, mcp.JSONRPCNotification{ // a courtesy: the request is over either way
		JSONRPC: mcp.JSONRPC_VERSION,
		Notification: mcp.Notification{
			Method: string(mcp.MethodNotificationCancelled),
			Params: mcp.NotificationParams{AdditionalFields: map[string]any{"requestId": id, "reason": reason.Error()}},
		},
	})
}

// serverRequests holds the server's requests from the tap, which sees their raw
// params, until they are answered.
type serverRequests struct {
	mu   sync.Mutex
	byID map[string]*serverRequest
}

type serverRequest struct {
	params []byte
	ctx    context.Context
	cancel context.CancelFunc
}

const maxServerRequests = 256

func (s *serverRequests) add(ctx context.Context, id string, params []byte) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.byID == nil {
		s.byID = map[string]*serverRequest{}
	}
	if len(s.byID) < maxServerRequests && s.byID[id] == nil {
		r := &serverRequest{params: params}
		r.ctx, r.cancel = context.WithCancel(ctx)
		s.byID[id] = r
	}
}

func (s *serverRequests) get(id string) *serverRequest {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.byID[id]
}

func (s *serverRequests) remove(id string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	delete(s.byID, id)
}

func (l *Link) answer(ctx context.Context, request transport.JSONRPCRequest) (*transport.JSONRPCResponse, error) {
	id := fmt.Sprint(request.ID.Value())
	asked := l.asked.get(id)
	if asked == nil {
		return transport.NewJSONRPCErrorResponse(request.ID, mcp.INTERNAL_ERROR, "too many open requests", nil), nil
	}
	defer asked.cancel()
	defer context.AfterFunc(ctx, asked.cancel)()

	result, err := l.peer.Answer(asked.ctx, request.Method, asked.params)
	l.asked.remove(id)
	if asked.ctx.Err() != nil {
		return nil, nil //nolint:nilerr,nilnil // a withdrawn request gets no answer
	}
	if refusal, ok := errors.AsType[*RPCError](err); ok {
		return transport.NewJSONRPCErrorResponse(request.ID, refusal.Code, refusal.Message, nil), nil
	}
	if err != nil {
		return nil, err
	}
	return transport.NewJSONRPCResultResponse(request.ID, result), nil
}
