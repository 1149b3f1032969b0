package provider

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"html"
	"net"
	"net/http"
	"net/url"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/tidwall/gjson"

	"github.com/triptych/triptych/provider/httpclient"
)

const maxMessage = 1000 // runes of an endpoint's words in an error

// responseError reads a response with a failing status.
func responseError(status int, header http.Header, body string) *Error {
	e := &Error{Status: status, RetryAfter: retryAfter(header, time.Now())}
	if gjson.Valid(body) {
		e.read(gjson.Parse(body))
	}
	e.Message = summarise(cmp.Or(e.Message, body))
	e.classify(status)
	return e
}

// streamError reads a failure that came after a status of 200.
func streamError(body gjson.Result) *Error {
	e := &Error{}
	e.read(body)
	e.Message = summarise(cmp.Or(e.Message, body.Raw))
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

var markup = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?is)<(?:script|style)\b.*?(?:</(?:script|style)>|$)|<[^>]*>?`)
})

// summarise makes one short, printable line of text or of a proxy's HTML page.
func summarise(text string) string {
	if text = strings.TrimSpace(text); strings.HasPrefix(text, "<") {
		text = html.UnescapeString(markup().ReplaceAllString(text, " "))
	}
	words := strings.FieldsFunc(text, func(r rune) bool { return r <= ' ' || r >= 0x7f && r <= 0xa0 })
	if runes := []rune(strings.Join(words, " ")); len(runes) > maxMessage {
		return string(runes[:maxMessage]) + "…"
	}
	return strings.Join(words, " ")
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
	if e.RetryAfter > maxRetryAfter {
		e.transient = false
	}
}

func isOverflow(code, text string) bool {
	return containsAny(code, "context_length_exceeded", "exceed_context_size", "context_window_exceeded") || containsAny(text,
		"exceeds the context window", "maximum context length", "prompt is too long", "exceeds the maximum number of tokens",
		"reduce the length of the messages", "greater than the context length", "exceeds the available context size",
		"context length exceeded", "exceeds the context length", "exceed context limit", "maximum prompt length",
		"context size has been exceeded", "longer than the maximum model length", "is too large to process",
	) || strings.Contains(text, "input token count") && strings.Contains(text, "exceeds the maximum")
}

var windowPattern = sync.OnceValue(func() *regexp.Regexp {
	const n = `(\d[\d,]{2,10})`
	return regexp.MustCompile(strings.Join([]string{
		`(?:context|prompt|model) (?:length|window|size)(?: is| of)?(?: only)? \(?` + n,
		`> ` + n + ` maximum`,
		`context limit: [\d +]+> ` + n,
		`exceeds the maximum[a-z ]*\(?` + n,
		n + ` maximum context length`,
		`n_ctx: ` + n,
	}, "|"))
})

// namedWindow finds the size of the context window in an overflow's message.
func namedWindow(text string) int {
	match := windowPattern().FindStringSubmatch(text)
	if match == nil {
		return 0
	}
	window, _ := strconv.Atoi(strings.ReplaceAll(cmp.Or(match[1:]...), ",", "")) // the pattern allows only digits
	return window
}

func retryAfter(header http.Header, now time.Time) time.Duration {
	const year = 365 * 24 * 3600
	if ms, err := strconv.ParseFloat(header.Get("Retry-After-Ms"), 64); err == nil && ms > 0 {
		return time.Duration(min(ms, year*1000) * float64(time.Millisecond))
	}
	value := header.Get("Retry-After")
	if seconds, err := strconv.ParseFloat(value, 64); err == nil && seconds > 0 {
		return time.Duration(min(seconds, year) * float64(time.Second))
	}
	if date, err := http.ParseTime(value); err == nil {
		return max(date.Sub(now), 0)
	}
	return 0
}

// networkError explains a request that got no response.
func networkError(err error, host string) *Error {
	if wrapped, ok := errors.AsType[*url.Error](err); ok {
		err = wrapped.Err // the rest is the URL, which may hold a secret
	}
	e := &Error{Kind: ErrUnreachable, cause: err}
	reason := err.Error()
	dns, isDNS := errors.AsType[*net.DNSError](err)
	op, isOp := errors.AsType[*net.OpError](err)
	_, isCertificate := errors.AsType[*tls.CertificateVerificationError](err)
	switch {
	case isDNS:
		reason, e.Hint = dns.Err, "check the address and your network"
	case isCertificate:
		e.Hint = "if its certificate is from a private authority, name that as the provider's ca_bundle in config.toml"
	case errors.Is(err, http.ErrSchemeMismatch):
		e.Hint = "write the address with http://"
	case errors.Is(err, context.DeadlineExceeded) && !isOp:
		reason = "no answer in time"
	case isOp && (op.Op == "dial" || op.Op == "proxyconnect"):
		reason, e.Hint = strings.TrimPrefix(op.Err.Error(), "connect: "), "check that the server is running and that the address is right"
	case errors.Is(err, httpclient.ErrRedirect), strings.Contains(reason, "origin"):
	default:
		e.transient = true // a connection that was made and then lost
	}
	e.Message = "cannot reach " + host + ": " + reason
	return e
}

// explain hides secrets in e and adds what the user can try.
func (c *Client) explain(e *Error) {
	e.Message = c.secrets.String(e.Message)
	if e.Kind == ErrOverflow {
		c.description.overflowed(e.Window)
	}
	if e.Hint == "" {
		e.Hint = c.hint(e)
	}
}

func (c *Client) hint(e *Error) string {
	text := strings.ToLower(e.Message + " " + e.code)
	switch {
	case e.RetryAfter > maxRetryAfter:
		return fmt.Sprintf("the endpoint asks for a wait of %s", e.RetryAfter.Round(time.Second))
	case e.Kind == ErrAuth && c.key == "":
		return "no key was sent: " + c.keyAdvice()
	case e.Kind == ErrAuth && c.keyVar != "":
		return "check the key in " + c.keyVar + ", or give --api-key"
	case e.Kind == ErrAuth:
		return "check the API key"
	case e.Kind == ErrNotFound && e.Status != 0 && containsAny(text, "model", "deployment"):
		if c.profile.Name == "ollama" {
			return "fetch it with `ollama pull " + c.model + "`, or pick another with --model"
		}
		return "check --model; `triptych doctor` lists the endpoint's models"
	case e.Kind == ErrNotFound && !strings.Contains(c.base.Path, "/v1"):
		return "check the address: most end in /v1, as in " + c.secrets.URL(c.route("v1").String())
	case e.Kind == ErrNotFound:
		return "check the model's name and the address " + c.secrets.URL(c.base.String())
	case e.Kind == ErrQuota && e.Status == http.StatusRequestEntityTooLarge:
		return "waiting will not help: send less, with fewer --tools or a smaller --max-tokens"
	case e.Kind == ErrQuota:
		return "waiting will not help: check the account's plan and billing"
	case e.Kind == ErrRateLimit, e.transient:
		return "try again in a while"
	case strings.Contains(e.code, "array_above_max_length"):
		return "offer fewer tools with --tools"
	}
	return ""
}

func containsAny(text string, parts ...string) bool {
	for _, part := range parts {
		if strings.Contains(text, part) {
			return true
		}
	}
	return false
}
