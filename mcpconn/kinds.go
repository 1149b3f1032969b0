package mcpconn

import (
	"context"
	"errors"
	"net/http"
	"strings"
	"time"

	"github.com/triptych/triptych/mcpconn/internal/wire"
)

// Kinds of failure to connect or call, for [errors.Is].
var (
	ErrUnauthorized = errors.New("the server refused the credentials")
	ErrUnreachable  = errors.New("the server cannot be reached")
	// ErrMayHaveRun is a request that was sent but whose outcome is unknown: it timed out, its connection was
	// lost, or a gateway failed. To send it again may repeat its effect.
	ErrMayHaveRun = errors.New("the request may have run")
)

func (e *userError) Is(target error) bool {
	status := wire.StatusOf(e.cause)
	return target == ErrUnreachable && wire.Unreachable(e.cause) ||
		target == ErrUnauthorized && (needsLogin(e.cause) || status == http.StatusUnauthorized || status == http.StatusForbidden)
}

// An UnavailableError is a request that surely did not run, since its server
// was down or busy. It is safe to send again, and may then succeed.
type UnavailableError struct {
	// RetryAfter is the wait that the server asked for, or 0.
	RetryAfter time.Duration
	Err        error
}

func (e *UnavailableError) Error() string { return e.Err.Error() }
func (e *UnavailableError) Unwrap() error { return e.Err }

// mayHaveRunError adds a note to the first line of its cause.
type mayHaveRunError struct {
	cause error
	note  string
}

func (e *mayHaveRunError) Error() string {
	summary, rest, _ := strings.Cut(e.cause.Error(), "\n")
	return strings.TrimSpace(summary + " (" + e.note + ")\n" + rest)
}

func (e *mayHaveRunError) Unwrap() []error { return []error{e.cause, ErrMayHaveRun} }

// refusalOf returns the HTTP answer that err is about, or else one with no status.
func refusalOf(err error) *wire.HTTPError {
	if refusal, ok := errors.AsType[*wire.HTTPError](err); ok {
		return refusal
	}
	return new(wire.HTTPError)
}

// classify explains a request's failure on a session, which is nil if there was none, and says whether it ran.
func (c *Conn) classify(err error, s *session) error {
	refusal := refusalOf(err)
	// A bare 404 is a proxy's, whose server is away.
	turnedAway := refusal.Status == http.StatusTooManyRequests || refusal.Status == http.StatusServiceUnavailable ||
		refusal.Status == http.StatusNotFound && wire.CodeOf(err) == 0
	switch explained := c.failure(err); {
	case errors.Is(err, context.Canceled), errors.Is(explained, ErrUnauthorized), errors.Is(err, errSwitchedOff):
		return explained
	case s == nil, !mayHaveStarted(err) && (wire.IsNotRun(err) || turnedAway):
		return &UnavailableError{RetryAfter: refusal.RetryAfter, Err: explained}
	case errors.Is(err, ErrTimeout), s.link.Err() != nil, wire.IsCutOff(err), turnedAway, wire.IsNotRun(err), refusal.Status >= http.StatusInternalServerError:
		return &mayHaveRunError{explained, "the request may have run, so it was not sent again"}
	default:
		return explained
	}
}
