package oauth

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync"
	"time"

	"golang.org/x/oauth2"

	"github.com/triptych/triptych/provider/base/httpclient"
)

// visitLimit is how long the user has to sign in.
const visitLimit = 10 * time.Minute

// callback is the loopback address to which the browser comes back.
type callback struct {
	url     string
	state   string
	queries chan url.Values
	server  http.Server
	serving sync.WaitGroup
}

// listen takes the given address; else that of last time, which saves a registration; else any.
func listen(given string, old *grant) (*callback, error) {
	if given != "" {
		return listenAt(given)
	}
	if old != nil {
		if c, err := listenAt(old.Client.RedirectURL); err == nil {
			return c, nil
		}
	}
	return listenAt("http://127.0.0.1/callback")
}

func listenAt(text string) (*callback, error) {
	address, err := url.Parse(text)
	if err != nil || address.Scheme != "http" || !httpclient.IsLoopback(address.Hostname()) {
		return nil, fmt.Errorf("the redirect address %s is not on this machine; one looks like http://127.0.0.1:8976/callback", text)
	}
	listener, err := net.Listen("tcp", net.JoinHostPort(address.Hostname(), cmp.Or(address.Port(), "0")))
	if err != nil {
		return nil, fmt.Errorf("cannot wait for the browser: %w", err)
	}
	address.Host = net.JoinHostPort(address.Hostname(), fmt.Sprint(listener.Addr().(*net.TCPAddr).Port))
	c := &callback{url: address.String(), state: rand.Text(), queries: make(chan url.Values, 1)}
	c.server.Handler, c.server.ReadHeaderTimeout = c, 10*time.Second
	c.serving.Go(func() { _ = c.server.Serve(listener) }) // until close
	return c, nil
}

func (c *callback) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	query := r.URL.Query()
	// Any page can make a browser ask, so a stray request must not end the wait.
	if query.Get("state") != c.state {
		http.Error(w, "This is not the sign-in that triptych is waiting for.", http.StatusBadRequest)
		return
	}
	page := "triptych has the answer. You can close this page and go back to the terminal.\n"
	w.Header().Set("Content-Type", "text/plain; charset=utf-8")
	w.Header().Set("Content-Length", fmt.Sprint(len(page)))
	fmt.Fprint(w, page)
	_ = http.NewResponseController(w).Flush() // before the server is closed
	select {
	case c.queries <- query:
	default:
	}
}

func (c *callback) close() {
	_ = c.server.Close()
	c.serving.Wait()
}

// await returns the query of the redirect, from the browser or from the user.
func (c *callback) await(ctx context.Context, page string, visit Visit) (url.Values, error) {
	var visiting sync.WaitGroup
	defer visiting.Wait()
	ctx, stop := context.WithTimeoutCause(ctx, visitLimit, fmt.Errorf("nobody finished the sign-in within %s", visitLimit))
	defer stop()
	pasted, failed := make(chan string, 1), make(chan error, 1)
	visiting.Go(func() {
		if redirect, err := visit(ctx, page); err != nil {
			failed <- err
		} else if redirect != "" {
			pasted <- redirect
		}
	})
	select {
	case query := <-c.queries:
		return query, nil
	case redirect := <-pasted:
		return c.readPasted(redirect)
	case err := <-failed:
		return nil, cmp.Or(context.Cause(ctx), err)
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
}

func (c *callback) readPasted(text string) (url.Values, error) {
	text, _, _ = strings.Cut(strings.Trim(text, " \t\r\n'\"<>"), "#")
	query, _ := url.ParseQuery(text[strings.Index(text, "?")+1:]) // what is sound in it will do
	switch {
	case !query.Has("code") && !query.Has("error"):
		return nil, fmt.Errorf("that is not the browser's final address, which should start with %s?", c.url)
	case query.Get("state") != c.state:
		return nil, errors.New("that address is from another sign-in (its state differs); try again")
	}
	return query, nil
}

// authorizeUser runs the authorization code flow with PKCE, and puts its tokens into g.
func (a *Account) authorizeUser(ctx context.Context, issuer *issuer, g, old *grant, visit Visit) error {
	back, err := listen(a.config.RedirectURL, old)
	if err != nil {
		return err
	}
	defer back.close()
	if g.Client, err = a.chooseClient(ctx, issuer, back.url, g.Scopes, old); err != nil {
		return err
	}
	config := oauth2.Config{ClientID: g.Client.ID, RedirectURL: back.url, Scopes: g.Scopes, Endpoint: oauth2.Endpoint{AuthURL: issuer.AuthorizationEndpoint}}
	verifier := oauth2.GenerateVerifier()
	page := config.AuthCodeURL(back.state, append(offlineOptions(issuer, g.Scopes), oauth2.S256ChallengeOption(verifier), oauth2.SetAuthURLParam("resource", g.Resource))...)
	answer, err := back.await(ctx, page, visit)
	outcome := "came back with a code"
	if !answer.Has("code") {
		outcome = "gave no code"
	}
	a.noteStep(ctx, "browser", issuer.AuthorizationEndpoint, outcome)
	switch {
	case err != nil:
		return err
	case (answer.Has("iss") || issuer.SendsIss) && !issuer.isNamed(answer.Get("iss")):
		return fmt.Errorf("the answer came from the issuer %q, not from %s", answer.Get("iss"), issuer.Issuer)
	case answer.Has("error"):
		return fmt.Errorf("the sign-in was refused: %.300s", strings.TrimSpace(answer.Get("error")+" "+answer.Get("error_description")))
	}
	form := url.Values{"grant_type": {"authorization_code"}, "code": {answer.Get("code")}, "redirect_uri": {back.url}, "code_verifier": {verifier}}
	if err := a.requestToken(ctx, g, form); err != nil {
		return fmt.Errorf("getting a token from %s: %w", issuer.Issuer, err)
	}
	return nil
}

// offlineOptions asks for a refresh token in each way that issuers want. They ignore the others' parameters.
func offlineOptions(issuer *issuer, scopes []string) []oauth2.AuthCodeOption {
	options := []oauth2.AuthCodeOption{oauth2.AccessTypeOffline, oauth2.SetAuthURLParam("token_access_type", "offline")} // Google's; Dropbox's
	// OpenID Connect grants the scope only with this, as does Google after the first time. Entra,
	// which departs from the rules, would instead turn away users whose administrator consents for them.
	if slices.Contains(scopes, offlineScope) && !issuer.departs() || issuer.Issuer == "https://accounts.google.com" {
		options = append(options, oauth2.ApprovalForce)
	}
	return options
}
