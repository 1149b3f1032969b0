package oauth

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/tidwall/gjson"
	"github.com/tidwall/sjson"
	"golang.org/x/oauth2"
	"golang.org/x/oauth2/clientcredentials"
)

const (
	maxAnswer    = 1 << 20
	requestLimit = 20 * time.Second
)

// The ways in which a client proves itself to a token endpoint.
const (
	authNone  = "none"
	authBasic = "client_secret_basic"
	authPost  = "client_secret_post"
	authKey   = "private_key_jwt"
)

// client is how an issuer knows us.
type client struct {
	ID          string `json:"id"`
	Secret      string `json:"secret,omitempty"`
	AuthMethod  string `json:"auth_method"`
	RedirectURL string `json:"redirect_url"`
}

// chooseClient takes the client of the entry, else its metadata document, else the
// one that we registered last time, else a new one.
func (a *Account) chooseClient(ctx context.Context, issuer *issuer, redirectURL string, scopes []string, old *grant) (client, error) {
	c := a.givenClient(issuer)
	c.RedirectURL = redirectURL
	switch {
	case c.ID != "":
	case issuer.TakesMetadataURL && a.config.ClientMetadataURL != "":
		c.ID = a.config.ClientMetadataURL
	// A client may be held to the scopes that it was registered with.
	case old != nil && old.Client.RedirectURL == redirectURL && len(union(old.Scopes, scopes)) == len(old.Scopes):
		return old.Client, nil
	case issuer.RegistrationEndpoint != "":
		return a.register(ctx, issuer, redirectURL, scopes)
	default:
		return c, fmt.Errorf(`the issuer %s registers no clients by itself; register one there, and give the server's entry "oauth": {"clientId": "…"}`, issuer.Issuer)
	}
	return c, nil
}

// givenClient returns the client of the server's entry.
func (a *Account) givenClient(issuer *issuer) client {
	if a.config.PrivateKey != "" {
		return client{ID: a.config.ClientID, AuthMethod: authKey}
	}
	return client{ID: a.config.ClientID, Secret: a.config.ClientSecret, AuthMethod: issuer.authMethod(a.config.ClientSecret)}
}

func (i *issuer) authMethod(secret string) string {
	switch {
	case secret == "":
		return authNone
	case len(i.AuthMethods) == 0 || slices.Contains(i.AuthMethods, authBasic):
		return authBasic
	case slices.Contains(i.AuthMethods, authPost):
		return authPost
	}
	return authNone
}

func (a *Account) register(ctx context.Context, issuer *issuer, redirectURL string, scopes []string) (client, error) {
	method := authNone
	if len(issuer.AuthMethods) > 0 && !slices.Contains(issuer.AuthMethods, authNone) {
		method = issuer.authMethod("one that it will give us")
	}
	request, err := json.Marshal(struct {
		Name          string   `json:"client_name"`
		Type          string   `json:"application_type"`
		RedirectURLs  []string `json:"redirect_uris"`
		GrantTypes    []string `json:"grant_types"`
		ResponseTypes []string `json:"response_types"`
		AuthMethod    string   `json:"token_endpoint_auth_method"`
		Scope         string   `json:"scope,omitempty"`
	}{"triptych", "native", []string{redirectURL}, []string{"authorization_code", "refresh_token"}, []string{"code"}, method, strings.Join(scopes, " ")})
	if err != nil {
		return client{}, err
	}
	body, err := a.exchange(ctx, http.MethodPost, issuer.RegistrationEndpoint, http.Header{"Content-Type": {"application/json"}}, bytes.NewReader(request))
	answer := gjson.ParseBytes(body)
	c := client{ID: answer.Get("client_id").Str, Secret: answer.Get("client_secret").Str, RedirectURL: redirectURL}
	if _, refused := errors.AsType[*statusError](err); issuer.guessed && (refused || err == nil && c.ID == "") {
		return c, ErrNotOffered
	}
	if err == nil && c.ID == "" {
		err = errors.New("the answer has no client_id")
	}
	if err != nil {
		return c, fmt.Errorf("registering with %s: %w", issuer.Issuer, err)
	}
	a.config.Secrets.Add(c.Secret)
	c.AuthMethod = cmp.Or(answer.Get("token_endpoint_auth_method").Str, issuer.authMethod(c.Secret))
	return c, nil
}

// requestToken puts new tokens into g. Every grant goes through the library's client
// credentials request, which alone lets a refresh carry the resource parameter.
func (a *Account) requestToken(ctx context.Context, g *grant, form url.Values) error {
	form.Set("resource", g.Resource)
	form.Set("client_id", g.Client.ID)
	if g.Client.AuthMethod == authKey {
		assertion, err := a.assertion(g)
		if err != nil {
			return err
		}
		form.Set("client_assertion_type", "urn:ietf:params:oauth:client-assertion-type:jwt-bearer")
		form.Set("client_assertion", assertion)
	}
	config := clientcredentials.Config{TokenURL: g.TokenEndpoint, ClientID: g.Client.ID, AuthStyle: oauth2.AuthStyleInParams, EndpointParams: form}
	if g.Client.AuthMethod != authNone {
		config.ClientSecret = g.Client.Secret
	}
	if g.Client.AuthMethod == authBasic {
		config.AuthStyle = oauth2.AuthStyleInHeader
	}
	token, err := config.Token(context.WithValue(ctx, oauth2.HTTPClient, &http.Client{Transport: a}))
	if refusal, ok := errors.AsType[*oauth2.RetrieveError](err); ok { // some issuers refuse with status 200
		return &statusError{http.StatusBadRequest, refusal.Body}
	}
	if err != nil {
		return cmp.Or(errors.Unwrap(err), err) // without the URL, which the caller gives
	}
	g.AccessToken, g.RefreshToken, g.RefreshAt = token.AccessToken, token.RefreshToken, time.Time{}
	if life := time.Until(token.Expiry); life > 0 {
		g.RefreshAt = token.Expiry.Add(-min(life/10, time.Minute))
	}
	return nil
}

// revoke asks the issuer to end a grant's tokens.
func (a *Account) revoke(ctx context.Context, g *grant) error {
	form := url.Values{"token": {cmp.Or(g.RefreshToken, g.AccessToken)}, "client_id": {g.Client.ID}}
	header := http.Header{"Content-Type": {"application/x-www-form-urlencoded"}}
	switch g.Client.AuthMethod {
	case authBasic:
		(&http.Request{Header: header}).SetBasicAuth(url.QueryEscape(g.Client.ID), url.QueryEscape(g.Client.Secret))
	case authPost:
		form.Set("client_secret", g.Client.Secret)
	}
	_, err := a.exchange(ctx, http.MethodPost, g.RevocationEndpoint, header, strings.NewReader(form.Encode()))
	return err
}

// RoundTrip gives the library's requests the checks and limits of our own. The answer has
// no content type, since the library would misread JSON that is labelled text/plain.
func (a *Account) RoundTrip(req *http.Request) (*http.Response, error) {
	defer req.Body.Close()
	form, _ := io.ReadAll(req.Body) // It is in memory.
	body, err := a.exchange(req.Context(), req.Method, req.URL.String(), req.Header.Clone(), bytes.NewReader(form))
	if err != nil {
		return nil, err
	}
	if life := gjson.GetBytes(body, "expires_in"); life.Exists() { // The library refuses 3599.9.
		body, _ = sjson.SetBytes(body, "expires_in", life.Int())
	}
	return &http.Response{StatusCode: http.StatusOK, Body: io.NopCloser(bytes.NewReader(body))}, nil
}

// exchange returns the body of a success. A failing status is a *statusError.
func (a *Account) exchange(ctx context.Context, method, address string, header http.Header, body io.Reader) ([]byte, error) {
	if err := a.checkAddress(address); err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, requestLimit)
	defer cancel()
	req, err := http.NewRequestWithContext(ctx, method, address, body)
	if err != nil {
		return nil, err
	}
	req.Header = header
	req.Header.Set("Accept", "application/json")
	req.Header.Set("User-Agent", "triptych")
	resp, err := a.config.HTTP.Do(req)
	if err != nil {
		err = errors.Unwrap(err) // without the URL, which the caller gives
		a.noteStep(ctx, method, address, err.Error())
		return nil, err
	}
	defer resp.Body.Close()
	a.noteStep(ctx, method, address, resp.Status)
	answer, err := io.ReadAll(io.LimitReader(resp.Body, maxAnswer+1))
	switch {
	case resp.StatusCode >= http.StatusMultipleChoices:
		return nil, &statusError{resp.StatusCode, answer}
	case len(answer) > maxAnswer:
		return nil, fmt.Errorf("the answer is larger than the limit of %d MiB", maxAnswer>>20)
	}
	return answer, err
}

type statusError struct {
	status int
	body   []byte
}

func (e *statusError) Error() string {
	text := fmt.Sprintf("HTTP %d %s", e.status, http.StatusText(e.status))
	for _, detail := range gjson.GetManyBytes(e.body, "error", "error_description") {
		if detail.Str != "" {
			text += fmt.Sprintf(": %.300s", detail.Str)
		}
	}
	return text
}

// isFinal reports whether the issuer will never take this refresh token.
func (e *statusError) isFinal() bool {
	return e.status == http.StatusUnauthorized || slices.Contains([]string{"invalid_grant", "invalid_client", "unauthorized_client"}, gjson.GetBytes(e.body, "error").Str)
}
