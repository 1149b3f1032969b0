// Package oauth signs in to an MCP server and keeps its tokens fresh. It is no API.
//
// It stands in for mcp-go's handler, which neither chooses scopes, steps up,
// insists on PKCE, nor shares a rotating refresh token between processes.
package oauth

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"

	"golang.org/x/sync/singleflight"

	"github.com/triptych/triptych/provider/redact"
)

const offlineScope = "offline_access"

// Config is what an [Account] is for. All but Server, HTTP and Secrets may be empty.
type Config struct {
	Server  string // the MCP server's URL
	HTTP    *http.Client
	Secrets *redact.Secrets
	Dir     string // keeps the tokens

	ClientID, ClientSecret, ClientMetadataURL, RedirectURL string
	Scopes                                                 []string
	PrivateKey, KeyID                                      string
	// ClientCredentials signs in as the client itself, with no user. Its tokens are not stored.
	ClientCredentials bool
	// Lenient accepts the departures that [issuer] lists. A sign-in that needed it is remembered.
	Lenient bool
}

// Account is the sign-in to one server. It is safe for concurrent use.
type Account struct {
	config Config
	store  store

	firstLoad sync.Once
	refreshes singleflight.Group
	changing  sync.Mutex // held through a refresh, and only in the background

	mu    sync.Mutex // never held while waiting
	grant *grant
	fault error // why there is no good token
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
	a := &Account{config: config, store: newStore(config.Dir, config.Server)}
	if config.ClientCredentials {
		a.store.dir = ""
	}
	return a
}

// Visit sends the user to a page. It may return the address that the browser was
// redirected to, or "". Its context ends when the browser comes back by itself.
type Visit func(ctx context.Context, page string) (redirect string, err error)

// SignIn gets tokens that answer a WWW-Authenticate header, which may be empty.
// Again says that the header refuses the sign-in just made, so that only another
// issuer or scope is worth the user's time.
func (a *Account) SignIn(ctx context.Context, header string, again bool, visit Visit) error {
	ctx, tried := withSteps(ctx)
	err := a.signIn(ctx, header, again, visit)
	if err == nil || ctx.Err() != nil {
		return err
	}
	return &stepsError{err, *tried}
}

func (a *Account) signIn(ctx context.Context, header string, again bool, visit Visit) error {
	old := a.load()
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
			return fmt.Errorf("its issuer has changed from %s to %s, so the client secret was not sent; if you trust the new issuer, log out first", old.Issuer, issuer.Issuer)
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
	if a.config.ClientCredentials {
		err = a.authorizeClient(ctx, issuer, g)
	} else {
		err = a.authorizeUser(ctx, issuer, g, old, visit)
	}
	if err != nil {
		return err
	}
	err = a.locked(ctx, func() error { return a.keep(g) })
	if err == nil && a.config.Lenient && issuer.departs() {
		err = a.rememberLenient()
	}
	if err != nil {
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
			return nil, fmt.Errorf("the server refuses this although the sign-in asked for every scope that it needs (%s); your account may lack permission", cmp.Or(strings.Join(asked, " "), "no scope"))
		}
	case stepUp:
		scopes = union(a.config.Scopes, asked)
	case old != nil && len(old.Wanted) > 0:
		scopes = union(old.Scopes, old.Wanted)
	case len(a.config.Scopes) > 0:
		scopes = a.config.Scopes
	case old != nil:
		scopes = union(old.Scopes, asked)
	case len(asked) > 0:
		scopes = asked
	}
	// Some issuers give a refresh token only when asked for this. Alone, it would displace their default scopes.
	if len(scopes) > 0 && slices.Contains(issuer.Scopes, offlineScope) && !a.config.ClientCredentials {
		scopes = union(scopes, []string{offlineScope})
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

func union(list, more []string) []string {
	list = slices.Clone(list)
	for _, item := range more {
		if !slices.Contains(list, item) {
			list = append(list, item)
		}
	}
	return list
}
