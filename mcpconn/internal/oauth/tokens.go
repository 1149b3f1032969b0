package oauth

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"strings"
	"time"
)

// Token returns the access token, refreshed if it is about to expire, or "". Once ctx has ended it returns the
// token that it already has.
func (a *Account) Token(ctx context.Context) string {
	a.firstLoad.Do(func() { a.load() })
	if g := a.current(); !g.RefreshAt.IsZero() && time.Now().After(g.RefreshAt) {
		a.refresh(ctx, g, "")
	}
	return a.current().AccessToken
}

// Renew returns a token other than the one that the server has refused, or "".
// Challenge is the refusal's WWW-Authenticate header.
func (a *Account) Renew(ctx context.Context, refused, challenge string) string {
	a.load()
	if g := a.current(); g.AccessToken == refused {
		a.refresh(ctx, g, challenge)
	}
	if token := a.current().AccessToken; token != refused {
		return token
	}
	return ""
}

// Fault says why a stored sign-in could not be used, if that is so.
func (a *Account) Fault() error {
	a.mu.Lock()
	defer a.mu.Unlock()
	return a.fault
}

func (a *Account) setFault(err error) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.fault = err
}

// current returns a copy of the grant, which is zero if there is none.
func (a *Account) current() grant {
	a.mu.Lock()
	defer a.mu.Unlock()
	return *cmp.Or(a.grant, new(grant))
}

// load returns the stored grant, which another process may have changed, or nil.
func (a *Account) load() *grant {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.store.dir != "" {
		g, err := a.store.find()
		if a.use(g); err != nil || g != nil {
			a.fault = err
		}
	}
	return a.grant
}

// keep replaces the grant, or with nil removes it. Call it while locked.
func (a *Account) keep(g *grant) error {
	err := a.store.save(g)
	a.mu.Lock()
	defer a.mu.Unlock()
	a.use(g)
	a.fault = nil
	return err
}

func (a *Account) use(g *grant) {
	if a.grant = g; g != nil {
		a.config.Secrets.Add(g.AccessToken, g.RefreshToken, g.Client.Secret)
	}
}

// locked runs work while nobody else, in any process, changes the grant. Those locks
// cannot be given up, so if ctx ends first the work goes on without its caller.
func (a *Account) locked(ctx context.Context, work func() error) error {
	done := make(chan error, 1)
	go func() {
		a.changing.Lock()
		defer a.changing.Unlock()
		done <- a.store.locked(work)
	}()
	select {
	case err := <-done:
		return err
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

// refresh replaces a stale token, once for all who ask meanwhile. A refresh token
// may be good for one use, so the request outlives a caller that stops waiting.
func (a *Account) refresh(ctx context.Context, stale grant, challenge string) {
	if ctx.Err() != nil || stale.RefreshToken == "" && !a.config.ClientCredentials {
		return
	}
	done := a.refreshes.DoChan(stale.AccessToken, func() (any, error) {
		ctx := context.WithoutCancel(ctx)
		if !a.config.ClientCredentials {
			if err := a.locked(ctx, func() error { return a.useRefreshToken(ctx, stale.AccessToken) }); err != nil {
				a.setFault(fmt.Errorf("refreshing the sign-in: %w", err))
			}
		} else if a.current().AccessToken == stale.AccessToken {
			a.setFault(a.SignIn(ctx, challenge, false, nil))
		}
		return nil, nil //nolint:nilnil // The outcome is in the account.
	})
	select {
	case <-done:
	case <-ctx.Done():
	}
}

func (a *Account) useRefreshToken(ctx context.Context, stale string) error {
	old := a.load()
	if old == nil || old.AccessToken != stale {
		return nil
	}
	next := *old
	err := a.requestToken(ctx, &next, url.Values{"grant_type": {"refresh_token"}, "refresh_token": {next.RefreshToken}})
	if refusal, ok := errors.AsType[*statusError](err); ok && refusal.isFinal() {
		return errors.Join(err, a.keep(nil))
	}
	if err != nil {
		return err
	}
	return a.keep(&next)
}

// RememberMissingScope notes missing scopes for the next sign-in, which may be another run's.
func (a *Account) RememberMissingScope(ctx context.Context, scope string) error {
	return a.locked(ctx, func() error {
		old := a.load()
		if old == nil {
			return nil
		}
		next := *old
		next.Wanted = union(next.Wanted, strings.Fields(scope))
		return a.keep(&next)
	})
}

// SignOut forgets the tokens and asks their issuer to revoke them. It reports whether there were any.
func (a *Account) SignOut(ctx context.Context) (bool, error) {
	a.setFault(nil)
	g := a.load()
	if g == nil {
		return false, a.Fault()
	}
	if err := a.locked(ctx, func() error { return a.keep(nil) }); err != nil {
		return false, err
	}
	if g.RevocationEndpoint != "" {
		ctx, cancel := context.WithTimeout(ctx, 5*time.Second)
		defer cancel()
		_ = a.revoke(ctx, g) // a courtesy: they are gone from here
	}
	return true, nil
}
