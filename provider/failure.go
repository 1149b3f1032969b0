package provider

import (
	"cmp"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"github.com/triptych/triptych/provider/base/backoff"
	"github.com/triptych/triptych/provider/base/lazyregexp"
	"github.com/triptych/triptych/provider/internal/errtext"
	"github.com/triptych/triptych/provider/internal/retry"
)

// responseError reads a response with a failing status.
func responseError(status int, header http.Header, body string) *Error {
	e := &Error{Status: status, RetryAfter: backoff.RetryAfter(header)}
	if gjson.Valid(body) {
		e.read(gjson.Parse(body))
	}
	e.Message = errtext.Summarise(cmp.Or(e.Message, body))
	e.classify(status)
	switch header.Get("X-Should-Retry") { // OpenAI's and Anthropic's own clients obey it
	case "true":
		e.retryable = e.Kind != ErrOverflow && e.RetryAfter <= retry.LongestWait
	case "false":
		e.retryable = false
	}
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
	// OpenRouter, Anthropic and Gemini each have a finer name in a place of their own.
	for _, name := range inner.Get("[metadata.error_type,details.error_code,details.#.violations.#.quotaId]|@flatten:{\"deep\":true}").Array() {
		e.code += " " + strings.ToLower(name.Str)
	}
	e.param = inner.Get("param").Str
	e.Window = int(inner.Get("n_ctx").Int())
	e.Message = cmp.Or(detailText(inner.Get("message")), detailText(inner.Get("detail")), inner.Get("error").Str, inner.Str)

	delay, _ := time.ParseDuration(inner.Get("details.#.retryDelay|0").Str) // zero if there is none
	e.RetryAfter = cmp.Or(e.RetryAfter, max(delay, 0), retry.InWords(e.Message))

	// OpenRouter keeps the real cause here.
	if raw := inner.Get("metadata.raw"); raw.Exists() {
		cause := Error{Message: raw.String()}
		if text := raw.String(); gjson.Valid(text) {
			cause.read(gjson.Parse(text))
		}
		e.Message = strings.TrimPrefix(e.Message+": "+cmp.Or(cause.Message, raw.String()), ": ")
		e.code, e.param = e.code+" "+cause.code, cmp.Or(e.param, cause.param)
		e.RetryAfter = cmp.Or(e.RetryAfter, cause.RetryAfter)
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
	case e.isBadCall(): // the model may do better next time; the text may be its own, so it comes first
		e.Kind, e.retryable = ErrServer, true
	case status == http.StatusPaymentRequired, e.exceedsAllowance(),
		containsAny(e.code, "insufficient_quota", "billing_error", "spend_limit", "perday"),
		containsAny(text, "credit balance is too low", "insufficient balance", "api usage limits", "key limit exceeded"):
		e.Kind = ErrQuota
	case status == http.StatusTooManyRequests:
		e.Kind, e.retryable = ErrRateLimit, true
	case e.isOverflow(status, text):
		e.Kind, e.Window = ErrOverflow, cmp.Or(e.Window, namedWindow(text))
	case status == http.StatusForbidden && containsAny(text+e.code, "requires moderation", "content_policy_violation"):
		e.Kind = ErrRefused
	case status == http.StatusUnauthorized, status == http.StatusForbidden, containsAny(text, "api key not valid", "pass a valid api key", "incorrect api key"):
		e.Kind = ErrAuth
	case status == http.StatusNotFound, status == http.StatusMethodNotAllowed, e.isUnknownModel(), strings.Contains(text, "unexpected endpoint"):
		e.Kind = ErrNotFound
	case status == http.StatusRequestTimeout, status == http.StatusConflict, status >= http.StatusInternalServerError:
		e.Kind, e.retryable = ErrServer, status != http.StatusNotImplemented
	case status == 0:
		e.Kind = ErrServer
	default:
		e.Kind = ErrRefused
	}
	if e.RetryAfter > retry.LongestWait {
		e.retryable = false
	}
}

var unknownModel = lazyregexp.New(`(?i)\b(?:unknown|invalid|unsupported|no such|not a valid) model\b(?:$|[^ ]| (?:id|name|provided|specified|['"\x60]))|supported (?:api )?model names` +
	`|\bmodel\b:?(?: \S+){0,2} (?:is |was |has been )?(?:not found|(?:does ?n.t |does not |not )exist|decommissioned|no longer (?:available|supported))`)

// isUnknownModel reports whether the endpoint has no model of the name that it was given.
func (e *Error) isUnknownModel() bool {
	return containsAny(e.code, "model_not_found", "invalid_model", "unknown_model", "model_decommissioned", "deploymentnotfound") || unknownModel().MatchString(e.Message)
}

// isBadCall reports whether the endpoint could not read a tool call that the model wrote.
func (e *Error) isBadCall() bool {
	return strings.Contains(e.code, "tool_use_failed") || strings.HasPrefix(e.Message, "error parsing tool call")
}

// exceedsAllowance reports whether one request is more than the account may send in a minute.
func (e *Error) exceedsAllowance() bool {
	return strings.HasPrefix(e.Message, "Request too large for") ||
		e.Status == http.StatusRequestEntityTooLarge && strings.Contains(e.code, "rate_limit")
}

// abortedReply is the error for a finish reason that reports a failure. It is worth retrying.
func abortedReply(reason string) *Error {
	return &Error{Kind: ErrServer, Message: "the endpoint gave up on the reply: " + errtext.Summarise(reason), retryable: true}
}

func containsAny(text string, parts ...string) bool {
	for _, part := range parts {
		if strings.Contains(text, part) {
			return true
		}
	}
	return false
}
