package mcpconn

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"

	"github.com/triptych/triptych/mcpconn/internal/oauth"
	"github.com/triptych/triptych/mcpconn/internal/wire"
)

// maxLogins bounds the sign-ins for one request, should no scope ever be enough.
const maxLogins = 2

func (s Server) isWeb() bool { return strings.HasPrefix(strings.ToLower(s.URL), "http") }

// newAccount returns nil for a server that is not signed in to: one with no URL,
// or whose entry authorizes requests itself.
func (c *Conn) newAccount() *oauth.Account {
	for name := range c.server.Headers {
		if strings.EqualFold(name, "Authorization") {
			return nil
		}
	}
	if !c.server.isWeb() {
		return nil
	}
	given := c.server.OAuth
	return oauth.New(oauth.Config{
		Server: c.server.URL, HTTP: c.httpClient(), Secrets: c.options.Secrets, Dir: c.options.TokenDir,
		ClientID: given.ClientID, ClientSecret: given.ClientSecret, ClientMetadataURL: given.ClientMetadataURL,
		RedirectURL: given.RedirectURL, Scopes: given.Scopes,
		PrivateKey: given.PrivateKey, KeyID: given.KeyID, ClientCredentials: given.ClientCredentials, Lenient: given.Lenient,
	})
}

// needsLogin reports whether the server wants other credentials.
func needsLogin(err error) bool {
	refusal := refusalOf(err)
	return refusal.Status == http.StatusUnauthorized || refusal.Status == http.StatusForbidden && strings.Contains(refusal.Challenge, "insufficient_scope")
}

func (c *Conn) canLogin() bool {
	return c.account != nil && (c.options.Authorize != nil || c.server.OAuth.ClientCredentials)
}

// authorize signs in for a refused call. Calls that were refused together share one sign-in.
func (c *Conn) authorize(ctx context.Context, refusal error, again bool) error {
	return c.withSignInLock(ctx, func() error {
		if token := c.account.Token(ctx); token != "" && !refusalOf(refusal).WasSentWith(token) {
			return nil
		}
		return c.signIn(ctx, refusal, again)
	})
}

func (c *Conn) withSignInLock(ctx context.Context, work func() error) error {
	select {
	case c.signingIn <- struct{}{}:
		defer func() { <-c.signingIn }()
		return work()
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

// signIn answers a refusal, which may be nil. Again says that it refuses the sign-in just made.
func (c *Conn) signIn(ctx context.Context, refusal error, again bool) error {
	err := c.account.SignIn(ctx, refusalOf(refusal).Challenge, again, func(ctx context.Context, page string) (string, error) {
		return c.options.Authorize(ctx, Authorization{Server: c.server.Name, URL: page})
	})
	switch {
	case err == nil:
		c.note("signed in")
		return nil
	case errors.Is(err, oauth.ErrNotOffered) && refusal == nil:
		err = fmt.Errorf("%w, and connects without one", oauth.ErrNotOffered)
	case errors.Is(err, oauth.ErrNotOffered):
		err = fmt.Errorf(`HTTP %d; if it takes a key, give that under "headers" in its entry, since %w`, wire.StatusOf(refusal), err)
	case refusal != nil && ctx.Err() == nil:
		err = fmt.Errorf("signing in after HTTP %d: %w", wire.StatusOf(refusal), err)
	}
	c.note(err.Error())
	return c.explain(err)
}

// Login signs in through [Options.Authorize] and connects again.
func (c *Conn) Login(ctx context.Context) error {
	switch {
	case !c.server.isWeb():
		return errors.New("you can sign in only to a server with an http or https URL")
	case c.account == nil:
		return errors.New("its entry has an Authorization header, which is used in place of a sign-in")
	case !c.canLogin():
		return errors.New("there is nobody to sign in")
	}
	for logins := 0; ; logins++ {
		status, err := c.await(ctx, func() bool { return c.settled })
		switch {
		case err != nil:
			return err
		case logins == maxLogins, logins > 0 && status.Err == nil, status.Err != nil && !needsLogin(status.Err):
			return status.Err
		}
		if err := c.withSignInLock(ctx, func() error { return c.signIn(ctx, status.Err, logins > 0) }); err != nil {
			return err
		}
		c.restart(true)
	}
}

// Logout forgets the server's tokens, asks their issuer to revoke them, and
// connects again without. It reports whether there were any.
func (c *Conn) Logout(ctx context.Context) (bool, error) {
	if c.account == nil {
		return false, nil
	}
	was, err := c.account.SignOut(ctx)
	if was {
		c.restart(c.Status().State != StateOff)
	}
	return was, err
}

// missingScope returns the scopes for want of which a request was refused.
func missingScope(err error) string { return oauth.WantedScope(refusalOf(err).Challenge) }

// explainRefusal says how to get past a server that wants credentials.
func (c *Conn) explainRefusal(err error) string {
	if c.account == nil {
		return "check the Authorization header of its entry"
	}
	if c.server.OAuth.ClientCredentials {
		return cmp.Or(c.account.Fault(), errors.New("it refuses the token that its issuer gave for these client credentials")).Error()
	}
	// A name means nothing to another run unless it is listed, while a URL always does.
	target := c.server.URL
	if c.server.Endpoint() != target || strings.ContainsAny(target, "?& ") || len(c.server.Headers) > 0 || c.server.OAuth.ClientID != "" {
		target = c.server.Name
	}
	if scope := missingScope(err); scope != "" {
		return fmt.Sprintf("it wants the scope %q, which `triptych mcp login %s` will now ask for", scope, target)
	}
	advice := fmt.Sprintf("sign in with `triptych mcp login %s`, or give its key under \"headers\" in --mcp-config", target)
	if fault := c.account.Fault(); fault != nil {
		return fmt.Sprintf("%v; %s", fault, advice)
	}
	return advice
}
