package wire

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"mime"
	"net"
	"net/http"
	"net/url"
	"strings"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/mark3labs/mcp-go/client/transport"
	"github.com/mark3labs/mcp-go/mcp"

	"github.com/triptych/triptych/provider/base/backoff"
	"github.com/triptych/triptych/provider/redact"
)

// Remote says how to reach a server over HTTP.
type Remote struct {
	URL    string
	Client *http.Client
	// Headers win over the protocol's own.
	Headers map[string]string
	Tokens  Tokens // may be nil
	Secrets *redact.Secrets
}

// Tokens gives the bearer token, or "" if there is none. Once ctx has ended it does not wait.
type Tokens interface {
	Token(ctx context.Context) string
	// Renew gives another than the one that the server has just refused.
	Renew(ctx context.Context, refused, challenge string) string
}

// Streamable speaks streamable HTTP.
func Streamable(remote Remote, peer Peer) (*Link, error) {
	l := newLink(peer)
	l.streams, l.isStarting = true, l.hasOpenPosts
	t, err := transport.NewStreamableHTTP(remote.URL,
		transport.WithHTTPBasicClient(&http.Client{Transport: &streamable{exchanger: exchanger{l, remote}}}),
		transport.WithContinuousListening(),                                   //nolint:staticcheck // the older revisions need this stream
		transport.WithContinuousListeningBackoff(time.Second, 30*time.Second), //nolint:staticcheck // likewise
		transport.WithHTTPMaxMessageBytes(2*MaxMessage),
		transport.WithHTTPLogger(quietLogger()))
	if err != nil {
		return nil, err
	}
	return l, l.start(t)
}

// exchanger makes the HTTP exchanges of both HTTP transports.
type exchanger struct {
	link   *Link
	remote Remote
}

// do sends a request with our credentials. A failing status is an *HTTPError.
func (x exchanger) do(req *http.Request, body []byte, about envelope) (*http.Response, error) {
	if x.remote.Tokens == nil {
		return x.attempt(req, body, about, "")
	}
	ctx, cancel := context.WithCancel(req.Context())
	defer cancel()
	if req.Method == http.MethodDelete || about.method == string(mcp.MethodNotificationCancelled) {
		cancel() // Stopping and quitting wait for no refresh.
	}
	token := x.remote.Tokens.Token(ctx)
	resp, err := x.attempt(req, body, about, token)
	if refusal, ok := errors.AsType[*HTTPError](err); ok && refusal.Status == http.StatusUnauthorized {
		if fresh := x.remote.Tokens.Renew(ctx, token, refusal.Challenge); fresh != "" {
			return x.attempt(req, body, about, fresh)
		}
	}
	return resp, err
}

func (x exchanger) attempt(template *http.Request, body []byte, about envelope, token string) (*http.Response, error) {
	req, err := http.NewRequestWithContext(template.Context(), template.Method, template.URL.String(), bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	req.Header = template.Header.Clone()
	req.Header.Set("User-Agent", "triptych")
	if token != "" {
		req.Header.Set("Authorization", "Bearer "+token)
	}
	for name, value := range x.remote.Headers {
		req.Header.Set(name, value)
	}
	if host := req.Header.Get("Host"); host != "" {
		req.Host = host
	}

	resp, err := x.remote.Client.Do(req)
	if err != nil {
		if failure, ok := errors.AsType[*url.Error](err); ok {
			err = failure.Err
		}
		if req.Context().Err() == nil {
			x.observe(req, about, nil, err.Error())
		}
		return nil, err
	}
	if resp.StatusCode < http.StatusMultipleChoices {
		x.observe(req, about, resp, "")
		return resp, nil
	}
	defer resp.Body.Close()
	detail, _ := io.ReadAll(io.LimitReader(resp.Body, 64<<10)) // the status alone will do
	x.observe(req, about, resp, string(detail))
	return nil, &HTTPError{Status: resp.StatusCode, Challenge: strings.Join(resp.Header.Values("WWW-Authenticate"), ", "), RetryAfter: backoff.RetryAfter(resp.Header), Body: detail, token: token}
}

// observe shows an exchange: a line that sums it up, then the headers both ways.
func (x exchanger) observe(req *http.Request, about envelope, resp *http.Response, detail string) {
	event := Event{Kind: HTTP, Method: about.method, ID: about.id}
	var text bytes.Buffer
	fmt.Fprintf(&text, "%s %s", req.Method, x.remote.Secrets.URL(req.URL.String()))
	if resp == nil {
		fmt.Fprintf(&text, " failed: %s", detail)
	} else {
		event.Status = resp.StatusCode
		fmt.Fprintf(&text, " %s\n", resp.Status)
		_ = x.remote.Secrets.Header(req.Header).Write(&text)
		text.WriteString("\nanswered with\n")
		_ = x.remote.Secrets.Header(resp.Header).Write(&text)
		text.WriteString("\n" + detail)
	}
	event.Data = bytes.TrimSpace(bytes.ReplaceAll(text.Bytes(), []byte("\r\n"), []byte("\n")))
	x.link.peer.Observe(event)
}

// KeepTLS mends an address that a server gave for itself. Behind a proxy that ends
// TLS it believes that it is on plain http, and perhaps on another port.
func KeepTLS(given, reached *url.URL) {
	if reached.Scheme == "https" && given.Scheme == "http" && strings.EqualFold(given.Hostname(), reached.Hostname()) {
		given.Scheme, given.Host = reached.Scheme, reached.Host
	}
}

// Unreachable reports whether err means that no connection was made.
func Unreachable(err error) bool {
	failure, ok := errors.AsType[*net.OpError](err)
	return ok && failure.Op == "dial"
}

// forgotSession reports whether the server refused a request for its session id.
// The protocol says 404, but many servers answer 400.
func forgotSession(err error) bool {
	failure, ok := errors.AsType[*HTTPError](err)
	return ok && (failure.Status == http.StatusNotFound ||
		failure.Status == http.StatusBadRequest && bytes.Contains(bytes.ToLower(failure.Body), []byte("session")))
}

// streamable is the round tripper under mcp-go's streamable HTTP transport.
type streamable struct {
	exchanger
	listened atomic.Bool // the server's own stream has been open
}

func (s *streamable) RoundTrip(req *http.Request) (*http.Response, error) {
	var body []byte
	var about envelope
	if req.Body != nil {
		body, _ = io.ReadAll(req.Body) // it is in memory
		_ = req.Body.Close()
	}
	if len(body) > 0 {
		about = s.link.sent(body)
	}
	if req.Method == http.MethodDelete {
		// A goodbye must not hold up quitting.
		ctx, cancel := context.WithTimeout(req.Context(), time.Second)
		defer cancel()
		req = req.WithContext(ctx)
	}
	listens := req.Method == http.MethodGet && req.Header.Get("Last-Event-ID") == ""

	if about.isRequest() {
		if err := s.link.beginPost(); err != nil {
			s.link.failRequest(about.id, err)
			return nil, &exchangeError{err}
		}
		defer s.link.endPost()
	}
	resp, err := s.do(req, body, about)
	switch status := StatusOf(err); {
	case err == nil:
		return s.tap(resp, about, listens)
	case listens && !s.listened.Load():
		if status != 0 && status != http.StatusTooManyRequests { // it offers no stream: stop asking
			return &http.Response{StatusCode: http.StatusMethodNotAllowed, Body: http.NoBody, Request: req}, nil
		}
	case Unreachable(err), req.Header.Get(transport.HeaderKeySessionID) != "" && forgotSession(err):
		if s.link.hello.Load() != nil {
			go s.link.failAfterOpenPosts(err)
		}
		if about.isRequest() {
			err = NotRun(err)
			s.link.failRequest(about.id, err) // whatever the transport makes of the link's end
		}
	case errors.Is(err, io.EOF), errors.Is(err, syscall.ECONNRESET):
		err = cutOffError{err}
	}
	if req.Method == http.MethodGet && !listens && !IsCutOff(err) { // What is refused is the rest of an answer, and its request has run.
		err = cutOffError{err}
	}
	return nil, &exchangeError{err}
}

// tap passes a response's messages through the link, whatever the server calls
// their type, and leaves the transport only what it can read.
func (s *streamable) tap(resp *http.Response, about envelope, listens bool) (*http.Response, error) {
	if kind, _, _ := mime.ParseMediaType(resp.Header.Get("Content-Type")); kind == "text/event-stream" {
		if listens {
			s.listened.Store(true)
		}
		resp.Body = newEventBody(s.link, resp.Body, about)
		return resp, nil
	}
	defer resp.Body.Close()
	if listens {
		return &http.Response{StatusCode: http.StatusMethodNotAllowed, Body: http.NoBody, Request: resp.Request}, nil
	}
	data, err := io.ReadAll(io.LimitReader(resp.Body, MaxMessage+1))
	if len(data) > MaxMessage {
		err = errTooLarge
	}
	if err != nil {
		return nil, &exchangeError{err}
	}
	isRequest := about.isRequest()
	var answer []byte
	if isRequest {
		s.link.receive(data, about.id, func(message []byte) { answer = message })
	}
	if isRequest && answer == nil {
		return nil, &exchangeError{notMCP(resp, about.method)}
	}
	resp.Header.Set("Content-Type", "application/json")
	resp.Body, resp.ContentLength = io.NopCloser(bytes.NewReader(answer)), int64(len(answer))
	return resp, nil
}

// ErrNotMCP is an HTTP success that holds no answer.
var ErrNotMCP = errors.New("is that the address of an MCP endpoint?")

func notMCP(resp *http.Response, method string) error {
	err := fmt.Errorf("HTTP %s (%s) holds no JSON-RPC answer", resp.Status, resp.Header.Get("Content-Type"))
	if method == "" || method == string(mcp.MethodInitialize) {
		return fmt.Errorf("%w; %w", err, ErrNotMCP)
	}
	return err
}
