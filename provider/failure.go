package provider

import (
	"cmp"
	"net/http"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/triptych/triptych/provider/internal/errtext"
	"github.com/triptych/triptych/provider/internal/retry"
)

// responseError reads a response with a failing status.
func responseError(status int, header http.Header, body string) *Error {
	e := &Error{Status: status, RetryAfter: retry.After(header)}
	if gjson.Valid(body) {
		e.read(gjson.Parse(body))
	}
	e.Message = errtext.Summarise(cmp.Or(e.Message, body))
	e.classify(status)
	return e
}

// streamError reads a failure that came after a status of 200.
func streamError(body gjson.Result) *Error {
	e := &Error{}
	e.read(body)
	e.Message = errtext.Summarise(cmp.Or(e.Message, body.Raw))
	status := 0
	for word := range strings.FieldsSeq(e.code) {
		if number, err := strconv.Atoi(word); err == nil && number >= 400 && number < 600 {
			status = number
		}
	}
	if status == 0 && containsAny(e.code, "overloaded", "server_error", "api_error", "unavailable", "timeout") {
		status = http.StatusServiceUnavailable
	} else if status == 0 && strings.Contains(e.code, "rate_limit") {
		status = http.StatusTooManyRequests
	}
	e.classify(status)
	return e
}

// read finds the message, code and blamed field in any shape of error body.
func (e *Error) read(body gjson.Result) {
	if body.IsArray() {
		body = body.Get("0")
	}
	inner := body.Get("error")
	if !inner.IsObject() {
		inner = body
	}
	e.code = strings.ToLower(strings.TrimSpace(inner.Get("code").String() + " " + inner.Get("type").Str + " " + inner.Get("status").String()))
	e.param = inner.Get("param").Str
	e.Window = int(inner.Get("n_ctx").Int())
	e.Message = cmp.Or(detailText(inner.Get("message")), detailText(inner.Get("detail")), inner.Get("error").Str, inner.Str)

	// OpenRouter keeps the real cause here.
	if raw := inner.Get("metadata.raw"); raw.Exists() {
		cause := Error{Message: raw.String()}
		if text := raw.String(); gjson.Valid(text) {
			cause.read(gjson.Parse(text))
		}
		e.Message = strings.TrimPrefix(e.Message+": "+cmp.Or(cause.Message, raw.String()), ": ")
		e.code, e.param = e.code+" "+cause.code, cmp.Or(e.param, cause.param)
	}
}

// detailText flattens a message that may be a list of validation failures.
func detailText(value gjson.Result) string {
	if detail := value.Get("detail"); value.IsObject() && detail.Exists() {
		value = detail
	}
	if !value.IsArray() {
		return cmp.Or(value.Get("message").Str, value.String())
	}
	var failures []string
	for _, item := range value.Array() {
		var place []string
		for _, step := range item.Get("loc").Array() {
			place = append(place, step.String())
		}
		failures = append(failures, strings.TrimPrefix(strings.Join(place, ".")+": "+cmp.Or(item.Get("msg").Str, item.String()), ": "))
	}
	return strings.Join(failures, "; ")
}

func (e *Error) classify(status int) {
	text := strings.ToLower(e.Message)
	switch {
	case status == http.StatusPaymentRequired, strings.Contains(e.code, "insufficient_quota"),
		containsAny(text, "credit balance is too low", "insufficient balance"),
		status == http.StatusRequestEntityTooLarge && strings.Contains(e.code, "rate_limit"):
		e.Kind = ErrQuota
	case status == http.StatusTooManyRequests:
		e.Kind, e.transient = ErrRateLimit, true
	case isOverflow(e.code, text):
		e.Kind, e.Window = ErrOverflow, cmp.Or(e.Window, namedWindow(text))
	case status == http.StatusUnauthorized, status == http.StatusForbidden, containsAny(text, "api key not valid", "pass a valid api key"):
		e.Kind = ErrAuth
	case status == http.StatusNotFound, status == http.StatusMethodNotAllowed, strings.Contains(e.code, "model_not_found"),
		containsAny(text, "unexpected endpoint", "invalid model", "not a valid model", "model not exist"):
		e.Kind = ErrNotFound
	case strings.Contains(e.code, "tool_use_failed"): // the model wrote a bad call, and may do better
		e.Kind, e.transient = ErrServer, true
	case status == http.StatusRequestTimeout, status == http.StatusConflict, status >= http.StatusInternalServerError:
		e.Kind, e.transient = ErrServer, status != http.StatusNotImplemented
	case status == 0:
		e.Kind = ErrServer
	default:
		e.Kind = ErrRefused
	}
	if e.RetryAfter > retry.LongestWait {
		e.transient = false
	}
}

func containsAny(text string, parts ...string) bool {
	for _, part := range parts {
		if strings.Contains(text, part) {
			return true
		}
	}
	return false
}
