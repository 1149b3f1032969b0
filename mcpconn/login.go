package mcpconn

import (
	"context"
	"errors"
	"net/http"
	"strings"

	"github.com/triptych/triptych/mcpconn/internal/wire"
)

// maxLogins bounds the sign-ins for one request, should no scope ever be enough.
const maxLogins = 2

type signIn struct{}

// needsLogin reports whether a sign-in could mend err.
func needsLogin(err error) bool {
	refusal, ok := errors.AsType[*wire.HTTPError](err)
	return ok && (refusal.Status == http.StatusUnauthorized ||
		refusal.Status == http.StatusForbidden && strings.Contains(refusal.Challenge, "insufficient_scope"))
}

// hasOwnCredentials reports whether the entry authorizes requests itself.
func (c *Conn) hasOwnCredentials() bool {
	for name := range c.server.Headers {
		if strings.EqualFold(name, "Authorization") {
			return true
		}
	}
	return false
}

func (c *Conn) canLogin() bool { return false }

func (c *Conn) token(context.Context, string) string { return "" }

func (c *Conn) authorize(_ context.Context, refusal error) error { return refusal }

// Login signs in through [Options.Authorize] and connects again.
func (c *Conn) Login(context.Context) error { return errors.ErrUnsupported }
