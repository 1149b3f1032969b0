package hosted

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/triptych/triptych/provider"
	"github.com/triptych/triptych/provider/base/backoff"
	"github.com/triptych/triptych/provider/base/httpclient"
	"github.com/triptych/triptych/provider/internal/errtext"
	"github.com/triptych/triptych/provider/internal/livebody"
)

const maxErrorBody = 1 << 20

// Failed is the error of a run that the agent itself gave up on.
func Failed(cause string) error {
	return &provider.Error{Kind: provider.ErrServer, Message: "the agent failed: " + errtext.Summarise(cause)}
}

// Unexpected is the error for a reply that is not what the framework sends.
func (e *Endpoint) Unexpected(reply []byte) error {
	message := "the reply is not in this framework's format"
	if len(reply) > 0 {
		message += ": " + errtext.Summarise(e.secrets.String(string(reply)))
	}
	return &provider.Error{Kind: provider.ErrRefused, Message: message, Hint: e.NotFound}
}

// transportError describes a failure of the network, unless it comes of ctx ending.
func (e *Endpoint) transportError(ctx context.Context, kind provider.ErrorKind, err error) error {
	if ctx.Err() != nil {
		return ctx.Err()
	}
	err = httpclient.WithoutURL(err)
	failure := &provider.Error{Kind: kind, Message: e.secrets.String(err.Error())}
	switch {
	case errors.Is(err, livebody.ErrSilent):
		failure.Kind, failure.Message = provider.ErrCut, fmt.Sprintf("%s sent nothing for %s, so the run was stopped", e.URL.Host, e.idle)
		failure.Hint = "raise --idle-timeout if the agent is that slow"
	case errors.Is(err, httpclient.ErrRedirect):
		failure.Kind = provider.ErrRefused
	case kind == provider.ErrUnreachable:
		failure.Message = "cannot reach " + e.URL.Host + ": " + failure.Message
		failure.Hint = "check that the agent's server is running there"
	default:
		failure.Message = "the reply was cut off: " + failure.Message
	}
	return failure
}

func (e *Endpoint) refusal(r *livebody.Reader) error {
	body, _ := io.ReadAll(io.LimitReader(r, maxErrorBody)) // the status is reason enough
	failure := &provider.Error{
		Kind: provider.ErrRefused, Status: r.Status,
		Message: errtext.Summarise(Cause(e.secrets.String(string(body)))), RetryAfter: backoff.RetryAfter(r.Header),
	}
	switch status := r.Status; {
	case status == http.StatusUnauthorized || status == http.StatusForbidden:
		failure.Kind, failure.Hint = provider.ErrAuth, "check the agent's API key"
		if e.key == "" {
			failure.Hint = "give the agent's API key"
		}
	case status == http.StatusNotFound || status == http.StatusMethodNotAllowed:
		failure.Kind, failure.Hint = provider.ErrNotFound, e.NotFound
	case status == http.StatusTooManyRequests:
		failure.Kind = provider.ErrRateLimit
	case status >= 500 || status == http.StatusRequestTimeout:
		failure.Kind = provider.ErrServer
	}
	return failure
}

// Cause digs the message out of an error's body. Langflow wraps it in JSON up
// to twice, the inner one after a status: `500: {"message":…}`.
func Cause(body string) string {
	for range 3 {
		object := strings.TrimLeft(body, "0123456789: \r\n")
		if !strings.HasPrefix(object, "{") || !gjson.Valid(object) {
			break
		}
		var inner string
		for _, path := range []string{"detail.0.msg", "detail", "message", "error", "text"} {
			if found := gjson.Get(object, path); found.Type == gjson.String || found.IsObject() {
				inner = found.String()
				break
			}
		}
		if inner == "" {
			break
		}
		body = inner
	}
	return body
}
