package provider

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/http"
	"strings"
	"time"

	"github.com/triptych/triptych/provider/base/httpclient"
	"github.com/triptych/triptych/provider/internal/retry"
)

// networkError explains a request that got no response.
func networkError(err error, host string) *Error {
	err = httpclient.WithoutURL(err)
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
		e.retryable = true // a connection that was made and then lost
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
	case e.RetryAfter > retry.LongestWait:
		return fmt.Sprintf("the endpoint asks for a wait of %s", e.RetryAfter.Round(time.Second))
	case e.Kind == ErrAuth && c.key == "":
		return "no key was sent: " + c.keyAdvice()
	case e.Kind == ErrAuth && c.keyVar != "":
		return "check the key in " + c.keyVar + ", or give --api-key"
	case e.Kind == ErrAuth:
		return "check the API key"
	case e.Kind == ErrNotFound && (e.Status != 0 && containsAny(text, "model", "deployment") || e.isUnknownModel()):
		if server, _ := c.server(); server.Name == "ollama" {
			return "fetch it with `ollama pull " + c.model + "`, or pick another with --model"
		}
		return "check --model; `triptych doctor` lists the endpoint's models"
	case e.Kind == ErrNotFound && !strings.Contains(c.base.Path, "/v1"):
		return "check the address: most end in /v1, as in " + c.secrets.URL(c.route("v1").String())
	case e.Kind == ErrNotFound:
		return "check the model's name and the address " + c.secrets.URL(c.base.String())
	case e.exceedsAllowance():
		return "waiting will not help: send less, with fewer --tools or a smaller --max-tokens"
	case e.Kind == ErrQuota && strings.Contains(e.code, "perday"):
		return "this model's daily quota is used up: pick another, or check the account's plan"
	case e.Kind == ErrQuota:
		return "waiting will not help: check the account's plan and billing"
	case e.Kind == ErrOverflow && strings.Contains(text, "max_tokens"):
		return "the reply's limit counts towards the window, so try a smaller --max-tokens"
	case e.Kind == ErrRateLimit, e.retryable:
		return "try again in a while"
	case strings.Contains(e.code, "array_above_max_length"):
		return "offer fewer tools with --tools"
	}
	return ""
}
