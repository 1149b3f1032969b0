package wire

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"mime"
	"net/http"
	"time"

	"github.com/triptych/triptych/provider/base/httpclient"
	"github.com/triptych/triptych/provider/base/sse"
)

// eventBody is an event stream whose messages have passed the tap before the
// transport reads them.
type eventBody struct {
	io.Closer
	link   *Link
	owner  string // the id of the request that it answers, if any
	events *sse.Reader
	held   bytes.Buffer
	err    error
}

func newEventBody(l *Link, body io.ReadCloser, about envelope) *eventBody {
	return &eventBody{Closer: body, link: l, owner: about.id, events: sse.NewReader(body)}
}

func (b *eventBody) Read(p []byte) (int, error) {
	for b.held.Len() == 0 {
		if b.err != nil {
			return 0, b.err
		}
		event, err := b.events.Next()
		if err != nil {
			b.end(err)
			continue
		}
		b.link.receive(event.Data, b.owner, func(message []byte) {
			b.held.WriteString("data: ")
			b.held.Write(oneLine(message))
			b.held.WriteString("\n\n")
		})
	}
	return b.held.Read(p)
}

// end tells the transport where to resume from. A stream that can be resumed
// ends cleanly even if it broke, since the transport resumes no other.
func (b *eventBody) end(err error) {
	b.err = err
	if retry := b.events.Retry(); retry > 0 {
		fmt.Fprintf(&b.held, "retry: %d\n\n", retry.Milliseconds())
	}
	if id := b.events.LastID(); id != "" && !errors.Is(err, sse.ErrTooLarge) {
		fmt.Fprintf(&b.held, "id: %s\n\n", id)
		b.err = io.EOF
	}
}

// SSE speaks the HTTP+SSE transport of 2024. It runs on the line transport, since
// mcp-go's own cannot answer a server's requests.
func SSE(ctx context.Context, remote Remote, peer Peer) (*Link, error) {
	l := newLink(peer)
	defer context.AfterFunc(ctx, func() { l.Fail(context.Cause(ctx)) })()
	b := &ssePipe{exchanger: exchanger{l, remote}}
	if err := b.connect(); err != nil {
		l.Fail(err)
		return nil, l.Err()
	}
	return l, l.startPipe(b.next, b)
}

const endpointWait = 4 * time.Second

// ssePipe joins the event stream and the POSTs of HTTP+SSE into a pipe.
type ssePipe struct {
	exchanger
	stream   io.Closer
	events   *sse.Reader
	endpoint string
}

func (b *ssePipe) connect() error {
	req, err := http.NewRequestWithContext(b.link.ctx, http.MethodGet, b.remote.URL, nil)
	if err != nil {
		return err
	}
	req.Header.Set("Accept", "text/event-stream")
	resp, err := b.do(req, nil, envelope{}) //nolint:bodyclose // Close does
	if err != nil {
		return err
	}
	b.stream, b.events = resp.Body, sse.NewReader(resp.Body)
	if err := b.awaitEndpoint(resp); err != nil {
		_ = resp.Body.Close()
		return err
	}
	return nil
}

func (b *ssePipe) awaitEndpoint(resp *http.Response) error {
	if kind, _, _ := mime.ParseMediaType(resp.Header.Get("Content-Type")); kind != "text/event-stream" {
		return notMCP(resp, "")
	}
	// A streamable server opens a stream too, and says nothing on it.
	defer time.AfterFunc(endpointWait, func() { _ = resp.Body.Close() }).Stop()
	for {
		event, err := b.events.Next()
		if errors.Is(err, sse.ErrTooLarge) {
			return err
		} else if err != nil {
			return fmt.Errorf("the event stream named no endpoint; %w", ErrNotMCP)
		}
		if event.Name != "endpoint" {
			continue
		}
		endpoint, err := resp.Request.URL.Parse(string(bytes.TrimSpace(event.Data)))
		if err != nil {
			return fmt.Errorf("the event stream named a bad endpoint: %w", err)
		}
		if KeepTLS(endpoint, resp.Request.URL); !httpclient.SameOrigin(endpoint, resp.Request.URL) {
			return fmt.Errorf("the event stream named an endpoint on another origin, %s://%s, which is not followed", endpoint.Scheme, endpoint.Host)
		}
		b.endpoint = endpoint.String()
		return nil
	}
}

func (b *ssePipe) next() ([]byte, error) {
	for {
		event, err := b.events.Next()
		if errors.Is(err, io.EOF) {
			return nil, errors.New("the server ended its event stream")
		}
		if err != nil {
			return nil, fmt.Errorf("the event stream broke: %w", err)
		}
		if event.Name == "" || event.Name == "message" {
			return event.Data, nil
		}
	}
}

// Write posts a message. A request is posted in the background, since some
// servers hold the POST until they have answered, and its failure goes to its
// sender alone. Anything else is posted in order.
func (b *ssePipe) Write(message []byte) (int, error) {
	about := b.link.sent(message)
	if about.isRequest() {
		if err := b.link.beginPost(); err != nil {
			b.link.failRequest(about.id, err)
			return 0, err
		}
		body := bytes.Clone(message)
		go func() {
			defer b.link.endPost()
			if err := b.post(b.link.ctx, body, about); err != nil {
				b.failPost(about.id, err)
			}
		}()
		return len(message), nil
	}
	ctx, cancel := context.WithTimeout(b.link.ctx, 5*time.Second)
	defer cancel()
	return len(message), b.post(ctx, message, about)
}

func (b *ssePipe) failPost(id string, err error) {
	if b.link.hello.Load() != nil && (Unreachable(err) || forgotSession(err)) {
		b.link.failRequest(id, NotRun(err))
		go b.link.failAfterOpenPosts(err)
		return
	}
	b.link.failRequest(id, err)
}

func (b *ssePipe) post(ctx context.Context, message []byte, about envelope) error {
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, b.endpoint, nil)
	if err != nil {
		return err
	}
	req.Header.Set("Content-Type", "application/json")
	resp, err := b.do(req, message, about)
	if err != nil {
		return err
	}
	_, _ = io.Copy(io.Discard, io.LimitReader(resp.Body, 4<<10)) // frees the connection for the next
	return resp.Body.Close()
}

func (b *ssePipe) Close() error { return b.stream.Close() }
