// Package oauth signs in to an MCP server and keeps its tokens fresh. It is no API.
//
// It stands in for mcp-go's handler, which neither chooses scopes, steps up,
// insists on PKCE, nor shares a rotating refresh token between processes.
package oauth

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/triptych/triptych/provider/redact"
)

// Config is what an [Account] is for. All but Server, HTTP and Secrets may be empty.
type Config struct {
	Server  string // the MCP server's URL
	HTTP    *http.Client
	Secrets *redact.Secrets
	Dir     string // keeps the tokens

	ClientID, ClientSecret, ClientMetadataURL, RedirectURL string
	Scopes                                                 []string
}

// Account is the sign-in to one server. It is safe for concurrent use.
type Account struct {
	config Config
	store  store

	mu     sync.Mutex // held through a refresh, so that calls share one
	loaded bool
	grant  *grant
	fault  error // why there is no good token
}

// grant is a sign-in as it is stored.
type grant struct {
	Issuer             string    `json:"-"`
	Client             client    `json:"client"`
	Resource           string    `json:"resource"`
	TokenEndpoint      string    `json:"token_endpoint"`
	RevocationEndpoint string    `json:"revocation_endpoint,omitempty"`
	Scopes             []string  `json:"scopes,omitempty"`        // as asked for
	Wanted             []string  `json:"wanted_scopes,omitempty"` // by the server since
	MetadataURL        string    `json:"resource_metadata,omitempty"`
	AccessToken        string    `json:"access_token"`
	RefreshToken       string    `json:"refresh_token,omitempty"`
	RefreshAt          time.Time `json:"refresh_at,omitzero"`
}

// New returns the account. It reads nothing until a token is needed.
func New(config Config) *Account {
	return &Account{config: config, store: newStore(config.Dir, config.Server)}
}

// Token returns the access token, refreshed if it is about to expire, or "".
func (a *Account) Token(ctx context.Context) string {
	a.mu.Lock()
	defer a.mu.Unlock()
	if !a.loaded {
		a.load()
	}
	if g := a.grant; g != nil && g.RefreshToken != "" && !g.RefreshAt.IsZero() && time.Now().After(g.RefreshAt) {
		a.refresh(ctx, g.AccessToken)
	}
	return a.accessToken()
}

// Renew returns a token other than the one that the server has refused, or "".
func (a *Account) Renew(ctx context.Context, refused string) string {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.load(); a.grant != nil && a.grant.AccessToken == refused && a.grant.RefreshToken != "" {
		a.refresh(ctx, refused)
	}
	if token := a.accessToken(); token != refused {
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

func (a *Account) accessToken() string {
	if a.grant == nil {
		return ""
	}
	return a.grant.AccessToken
}

// load takes the stored grant, which another process may have changed.
func (a *Account) load() {
	a.loaded = true
	if a.config.Dir == "" {
		return
	}
	g, err := a.store.find()
	if a.use(g); err != nil || g != nil {
		a.fault = err
	}
}

func (a *Account) use(g *grant) {
	if a.grant = g; g != nil {
		a.config.Secrets.Add(g.AccessToken, g.RefreshToken, g.Client.Secret)
	}
}

// refresh replaces a stale token. A refresh token may be good for one use, so the
// request outlives a cancelled call, and no other process makes it at the same time.
func (a *Account) refresh(ctx context.Context, stale string) {
	err := a.store.locked(func() error {
		if a.load(); a.grant == nil || a.grant.AccessToken != stale {
			return nil
		}
		next := *a.grant
		err := a.requestToken(context.WithoutCancel(ctx), &next, url.Values{"grant_type": {"refresh_token"}, "refresh_token": {next.RefreshToken}})
		if refusal, ok := errors.AsType[*statusError](err); ok && refusal.isFinal() {
			a.use(nil)
			return errors.Join(err, a.store.save(nil))
		}
		if err != nil {
			return err
		}
		a.use(&next)
		return a.store.save(&next)
	})
	if err != nil {
		a.fault = fmt.Errorf("refreshing the sign-in: %w", err)
	}
}

// Visit sends the user to a page. It may return the address that the browser was
// redirected to, or "". Its context ends when the browser comes back by itself.
type Visit func(ctx context.Context, page string) (redirect string, err error)

// SignIn gets tokens that answer a WWW-Authenticate header, which may be empty.
// Again says that the header refuses the sign-in just made, so that only another
// issuer or scope is worth the user's time.
func (a *Account) SignIn(ctx context.Context, header string, again bool, visit Visit) error {
	a.mu.Lock()
	a.load()
	old := a.grant
	a.mu.Unlock()

	challenge := parseChallenge(header)
	metadataURL := challenge["resource_metadata"]
	if old != nil {
		metadataURL = cmp.Or(metadataURL, old.MetadataURL)
	}
	issuer, err := a.discover(ctx, metadataURL)
	if err != nil {
		return err
	}
	if old != nil && old.Issuer != issuer.Issuer {
		if a.config.ClientSecret != "" {
			return fmt.Errorf("its issuer has changed from %s to %s, which the client secret may not be for; if it is, log out first", old.Issuer, issuer.Issuer)
		}
		old = nil
	}
	if again && old != nil && challenge["error"] != "insufficient_scope" {
		return fmt.Errorf("the server refuses the token that %s has just issued: %s", issuer.Issuer, cmp.Or(challenge["error_description"], challenge["error"], "it gives no reason"))
	}
	g := &grant{Issuer: issuer.Issuer, MetadataURL: metadataURL, Resource: issuer.resource, TokenEndpoint: issuer.TokenEndpoint, RevocationEndpoint: issuer.RevocationEndpoint}
	if g.Scopes, err = a.chooseScopes(challenge, issuer, old); err != nil {
		return err
	}
	back, err := listen(a.config.RedirectURL, old)
	if err != nil {
		return err
	}
	defer back.close()
	if g.Client, err = a.chooseClient(ctx, issuer, back.url, g.Scopes, old); err != nil {
		return err
	}
	if err := a.authorize(ctx, issuer, g, back, visit); err != nil {
		return err
	}

	a.mu.Lock()
	defer a.mu.Unlock()
	a.use(g)
	a.fault = nil
	if err := a.store.locked(func() error { return a.store.save(g) }); err != nil {
		return fmt.Errorf("cannot keep the sign-in: %w", err)
	}
	return nil
}

func (a *Account) chooseScopes(challenge map[string]string, issuer *issuer, old *grant) ([]string, error) {
	asked := strings.Fields(challenge["scope"])
	scopes := issuer.resourceScopes
	switch stepUp := challenge["error"] == "insufficient_scope"; {
	case stepUp && old != nil:
		if len(asked) == 0 {
			asked = issuer.resourceScopes
		}
		if scopes = union(old.Scopes, asked); len(scopes) == len(old.Scopes) {
			return nil, fmt.Errorf("the server refuses this although the sign-in asked for all that it names (%s); your account may lack the right", cmp.Or(strings.Join(asked, " "), "no scope"))
		}
	case stepUp:
		scopes = union(a.config.Scopes, asked)
	case old != nil && len(old.Wanted) > 0:
		scopes = union(old.Scopes, old.Wanted)
	case len(a.config.Scopes) > 0:
		return a.config.Scopes, nil
	case old != nil:
		scopes = union(old.Scopes, asked)
	case len(asked) > 0:
		scopes = asked
	}
	// Some issuers give a refresh token only when asked for this.
	if len(scopes) > 0 && slices.Contains(issuer.Scopes, "offline_access") {
		scopes = union(scopes, []string{"offline_access"})
	}
	return scopes, nil
}

// WantedScope returns the scopes that a WWW-Authenticate header finds missing, if any.
func WantedScope(header string) string {
	if challenge := parseChallenge(header); challenge["error"] == "insufficient_scope" {
		return challenge["scope"]
	}
	return ""
}

// RememberMissingScope notes missing scopes for the next sign-in, which may be another run's.
func (a *Account) RememberMissingScope(scope string) error {
	a.mu.Lock()
	defer a.mu.Unlock()
	return a.store.locked(func() error {
		if a.load(); a.grant == nil {
			return nil
		}
		next := *a.grant
		next.Wanted = union(next.Wanted, strings.Fields(scope))
		a.use(&next)
		return a.store.save(&next)
	})
}

func union(list, more []string) []string {
	list = slices.Clone(list)
	for _, item := range more {
		if !slices.Contains(list, item) {
			list = append(list, item)
		}
	}
	return list
}

// SignOut forgets the tokens and asks their issuer to revoke them. It reports whether there were any.
func (a *Account) SignOut(ctx context.Context) (bool, error) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.fault = nil
	a.load()
	g := a.grant
	if g == nil {
		return false, a.fault
	}
	if err := a.store.locked(func() error { return a.store.save(nil) }); err != nil {
		return false, err
	}
	a.use(nil)
	if g.RevocationEndpoint != "" {
		ctx, cancel := context.WithTimeout(ctx, 5*time.Second)
		defer cancel()
		_ = a.revoke(ctx, g) // a courtesy: they are gone from here
	}
	return true, nil
}
