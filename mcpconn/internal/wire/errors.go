package wire

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"time"

	"github.com/mark3labs/mcp-go/mcp"
	"github.com/tidwall/gjson"
)

// ErrClosed is the cause of a link that we ended ourselves.
var ErrClosed = errors.New("the connection was closed")

var errTooLarge = fmt.Errorf("the server sent a message of more than %d MiB", MaxMessage>>20)

// RPCError is a JSON-RPC error.
type RPCError struct {
	Code    int
	Message string
	Data    json.RawMessage
}

func (e *RPCError) Error() string {
	text := fmt.Sprintf("%s (error %d)", e.Message, e.Code)
	if len(e.Data) > 0 && string(e.Data) != `""` {
		text += ": " + excerpt(string(e.Data), 2000)
	}
	return text
}

// CodeOf returns the code of the JSON-RPC error that err is about, or 0.
func CodeOf(err error) int {
	if failure, ok := errors.AsType[*RPCError](err); ok {
		return failure.Code
	}
	return 0
}

func rpcError(details *mcp.JSONRPCErrorDetails) *RPCError {
	e := &RPCError{Code: details.Code, Message: details.Message}
	if details.Data != nil {
		e.Data = JSON(details.Data)
	}
	return e
}

// HTTPError is an answer with a failing status.
type HTTPError struct {
	Status     int
	Challenge  string // WWW-Authenticate
	RetryAfter time.Duration
	Body       []byte
	token      string
}

// WasSentWith reports whether the refused request carried this bearer token.
func (e *HTTPError) WasSentWith(token string) bool { return e.token == token }

func (e *HTTPError) Error() string {
	text := strings.TrimSpace(fmt.Sprintf("HTTP %d %s", e.Status, http.StatusText(e.Status)))
	detail := strings.TrimSpace(string(e.Body))
	if gjson.Valid(detail) {
		for _, found := range gjson.GetMany(detail, "error.message", "error_description", "message", "detail", "error") {
			if found.Type == gjson.String {
				detail = found.Str
				break
			}
		}
	}
	if detail == "" || detail[0] == '<' || strings.EqualFold(detail, http.StatusText(e.Status)) {
		return text
	}
	return text + ": " + excerpt(strings.Join(strings.Fields(detail), " "), 300)
}

// Unwrap returns the JSON-RPC error in the body, if there is one.
func (e *HTTPError) Unwrap() error {
	found := gjson.GetBytes(e.Body, "error")
	if code := found.Get("code"); code.Type == gjson.Number {
		return &RPCError{Code: int(code.Int()), Message: found.Get("message").Str, Data: json.RawMessage(found.Get("data").Raw)}
	}
	return nil
}

// ExitError is the end of a server's process.
type ExitError struct {
	State  string // "exited 3", "was killed by SIGSEGV"
	Stderr []string
	Unread bool // it had not read what it was sent
}

func (e *ExitError) Error() string {
	switch len(e.Stderr) {
	case 0:
		return e.State
	case 1:
		return e.State + ": " + e.Stderr[0]
	}
	return e.State + ": " + e.headline() + "\n  " + strings.Join(e.Stderr, "\n  ")
}

// headline picks the line most likely to name the cause: Python ends with it,
// while Node follows it with a stack and its own version.
func (e *ExitError) headline() string {
	for i := len(e.Stderr) - 1; i >= 0; i-- {
		if line := e.Stderr[i]; line[0] != ' ' && line[0] != '\t' && strings.Contains(strings.ToLower(line), "error") {
			return line
		}
	}
	return strings.TrimSpace(e.Stderr[len(e.Stderr)-1])
}

type notRunError struct{ error }

func (e notRunError) Unwrap() error { return e.error }

// NotRun marks the failure of a request that the server cannot have acted on.
func NotRun(err error) error { return notRunError{err} }

// IsNotRun reports whether it is safe to send the failed request again.
func IsNotRun(err error) bool {
	_, ok := errors.AsType[notRunError](err)
	return ok
}

// cutOffError is an HTTP exchange that ended before its answer.
type cutOffError struct{ error }

func (e cutOffError) Error() string { return "the stream ended before the answer: " + e.error.Error() }
func (e cutOffError) Unwrap() error { return e.error }

// IsCutOff reports whether a request's own connection was lost while the link lives.
func IsCutOff(err error) bool {
	_, ok := errors.AsType[cutOffError](err)
	return ok
}

// exchangeError carries our error out through mcp-go's and net/http's wrapping.
type exchangeError struct{ err error }

func (e *exchangeError) Error() string { return e.err.Error() }
func (e *exchangeError) Unwrap() error { return e.err }

func excerpt(text string, limit int) string {
	if len(text) <= limit {
		return text
	}
	return strings.ToValidUTF8(text[:limit], "") + "…"
}
