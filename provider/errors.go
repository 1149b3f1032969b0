package provider

import (
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/triptych/triptych/provider/lesson"
)

// An ErrorKind is a class of failure. Test for one with errors.Is.
type ErrorKind string

// The kinds of [Error].
const (
	ErrAuth        ErrorKind = "the key was refused"
	ErrNotFound    ErrorKind = "no such model or address"
	ErrOverflow    ErrorKind = "the conversation does not fit the context window"
	ErrRateLimit   ErrorKind = "too many requests"
	ErrQuota       ErrorKind = "the account's allowance does not cover the request"
	ErrRefused     ErrorKind = "the request was refused"
	ErrServer      ErrorKind = "the endpoint failed"
	ErrUnreachable ErrorKind = "the endpoint cannot be reached"
	ErrCut         ErrorKind = "the reply was cut off"
)

func (k ErrorKind) Error() string { return string(k) }

// An Error is a failure to get a reply. It holds no secret.
type Error struct {
	Kind       ErrorKind
	Status     int           // the HTTP status, if one told of the failure
	Message    string        // the cause, in the endpoint's words where it had any
	Hint       string        // what the user can try
	Window     int           // the context window, if an overflow named it
	RetryAfter time.Duration // how long the endpoint asked us to wait

	code          string // the endpoint's own name for the failure
	param         string // the request's field that it blamed
	retryable     bool   // a later attempt may succeed
	maybeOverflow bool   // see [lesson.ErrMaybeOverflow]
	cause         error
}

func (e *Error) Error() string {
	text := e.Message
	if text == "" {
		text = string(e.Kind)
	}
	if e.Status != 0 {
		text = strings.TrimSpace("HTTP "+strconv.Itoa(e.Status)+" "+http.StatusText(e.Status)) + ": " + text
	}
	if e.Hint != "" {
		text = strings.TrimRight(text, ". ") + "; " + e.Hint
	}
	return text
}

// Is reports whether target is the error's kind.
func (e *Error) Is(target error) bool {
	return target == error(e.Kind) || e.maybeOverflow && target == lesson.ErrMaybeOverflow
}

// Unwrap returns the network's error, if there was one.
func (e *Error) Unwrap() error { return e.cause }
