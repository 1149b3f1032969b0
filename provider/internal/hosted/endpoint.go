// Package hosted is what the connectors to hosted agents share: requests that
// hide their key, errors with a kind, and a reply made of steps. It is no API.
package hosted

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/triptych/triptych/provider"
	"github.com/triptych/triptych/provider/base/backoff"
	"github.com/triptych/triptych/provider/base/httpclient"
	"github.com/triptych/triptych/provider/base/jsontext"
	"github.com/triptych/triptych/provider/base/sse"
	"github.com/triptych/triptych/provider/internal/livebody"
	"github.com/triptych/triptych/provider/internal/retry"
	"github.com/triptych/triptych/provider/redact"
)

const (
	maxReply  = 32 << 20
	maxStream = 512 << 20
)

// An Endpoint is one server, reached with one key.
type Endpoint struct {
	URL      *url.URL
	NotFound string // what to try after a 404

	key     string
	client  *http.Client
	secrets *redact.Secrets
	retries int
	idle    time.Duration // 0: no limit
}

// NewEndpoint checks address. The client and secrets may be nil.
func NewEndpoint(address, key string, client *http.Client, secrets *redact.Secrets) (*Endpoint, error) {
	secrets = cmp.Or(secrets, new(redact.Secrets))
	key = strings.TrimSpace(key)
	secrets.Add(key)
	parsed, err := url.Parse(strings.TrimSpace(address))
	if err != nil || parsed.Host == "" || (parsed.Scheme != "http" && parsed.Scheme != "https") {
		return nil, fmt.Errorf("%q is not a URL that starts with http:// or https://", secrets.URL(address))
	}
	parsed.Path, parsed.RawPath = strings.TrimRight(parsed.Path, "/"), ""
	secrets.Add(parsed.Query().Get("x-api-key"))
	return &Endpoint{URL: parsed, key: key, client: cmp.Or(client, httpclient.Default()), secrets: secrets}, nil
}

// ForChat returns e with retries and a limit on silence, both given as in [provider.Config].
func (e *Endpoint) ForChat(maxRetries int, idle time.Duration) *Endpoint {
	chat := *e
	chat.retries, chat.idle = cmp.Or(maxRetries, retry.DefaultCount), cmp.Or(idle, retry.DefaultIdle)
	return &chat
}

// Origin names the server in what is stored with a chat.
func (e *Endpoint) Origin() string { return e.URL.Scheme + "://" + e.URL.Host + e.URL.Path }

// Post sends body as JSON and returns the JSON object that comes back.
// observe may be nil.
func (e *Endpoint) Post(ctx context.Context, to *url.URL, body any, observe func(provider.Event)) (json.RawMessage, error) {
	response, err := e.sendWithRetries(ctx, to, body, observe)
	if err != nil {
		return nil, err
	}
	defer response.Close()
	reply, err := io.ReadAll(io.LimitReader(response, maxReply+1))
	reply = bytes.TrimSpace(reply) // LangGraph keeps a long wait alive with newlines
	switch {
	case err != nil:
		return nil, e.transportError(ctx, provider.ErrCut, err)
	case response.Size > maxReply:
		return nil, &provider.Error{Kind: provider.ErrRefused, Message: "the agent's reply is larger than the limit of 32 MiB"}
	case len(reply) == 0:
		return nil, &provider.Error{Kind: provider.ErrCut, Message: "the agent's reply is empty"}
	case reply[0] != '{' || !json.Valid(reply):
		return nil, e.Unexpected(reply)
	}
	return e.secrets.Bytes(reply), nil
}

// Stream sends body as JSON and hands each event of the reply to handle, until
// the stream ends or handle returns an error. io.EOF from handle is a clean end.
func (e *Endpoint) Stream(ctx context.Context, to *url.URL, body any, observe func(provider.Event), handle func(sse.Event) error) error {
	response, err := e.sendWithRetries(ctx, to, body, observe)
	if err != nil {
		return err
	}
	defer response.Close()
	for events := sse.NewReader(response); response.Size <= maxStream; {
		event, err := events.Next()
		if err == nil {
			event.Data = e.secrets.Bytes(event.Data)
			err = handle(event)
		} else if !errors.Is(err, io.EOF) {
			err = e.transportError(ctx, provider.ErrCut, err)
		}
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
	}
	return &provider.Error{Kind: provider.ErrRefused, Message: "the agent's stream is larger than the limit of 512 MiB"}
}

// sendWithRetries retries only where the agent cannot have started: a run may
// have effects, and its message stays in the remote conversation.
func (e *Endpoint) sendWithRetries(ctx context.Context, to *url.URL, body any, observe func(provider.Event)) (*livebody.Reader, error) {
	if observe == nil {
		observe = func(provider.Event) {}
	}
	for attempt := 1; ; attempt++ {
		response, err := e.send(ctx, to, body, observe)
		failure, _ := errors.AsType[*provider.Error](err)
		if failure == nil || attempt > e.retries || failure.RetryAfter > retry.LongestWait || !rejectedBeforeStart(failure) {
			return response, err
		}
		wait := backoff.Delay(attempt, failure.RetryAfter)
		observe(provider.Retry{Attempt: attempt, Wait: wait, Err: err})
		if err := backoff.Sleep(ctx, wait); err != nil {
			return nil, err
		}
	}
}

func rejectedBeforeStart(failure *provider.Error) bool {
	// A proxy also says 503 when it loses a server that had the request.
	lost := strings.Contains(failure.Message, "reset")
	return failure.Status == http.StatusTooManyRequests || failure.Status == http.StatusServiceUnavailable && !lost
}

func (e *Endpoint) send(ctx context.Context, to *url.URL, body any, observe func(provider.Event)) (*livebody.Reader, error) {
	data, err := jsontext.Marshal(body)
	if err != nil {
		return nil, err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, to.String(), bytes.NewReader(data))
	if err != nil {
		return nil, err
	}
	request.Header.Set("Content-Type", "application/json")
	if e.key != "" {
		request.Header.Set("X-Api-Key", e.key)
	}
	observe(provider.Sent{
		Method: request.Method, URL: e.secrets.URL(to.String()),
		Header: e.secrets.Header(request.Header), Body: e.secrets.Bytes(data),
	})
	r := &livebody.Reader{Idle: cmp.Or(e.idle, math.MaxInt64), OnLines: func(status int, lines []byte) {
		if len(lines) > 0 {
			observe(provider.Received{Status: status, Data: e.secrets.Bytes(lines)})
		}
	}}
	err = r.Open(ctx, func(ctx context.Context) (*http.Response, error) { return e.client.Do(request.WithContext(ctx)) })
	if err != nil {
		return nil, e.transportError(ctx, provider.ErrUnreachable, err)
	}
	if r.Status/100 != 2 {
		defer r.Close()
		return nil, e.refusal(r)
	}
	return r, nil
}
