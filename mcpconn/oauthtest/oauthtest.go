// Package oauthtest puts an OAuth issuer in front of an MCP server, on loopback.
// It is no API.
package oauthtest

import (
	"bytes"
	"crypto"
	"crypto/rand"
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/golang-jwt/jwt/v5"
	"github.com/tidwall/gjson"
)

// Options change how the issuer behaves.
type Options struct {
	// Lifetime is a token's stated life in seconds; 0 states none.
	Lifetime int
	// Secret, if set, is that of the only client, "known"; none can register.
	Secret string
	// Metadata replaces members of the issuer's metadata; nil removes one.
	Metadata map[string]any
	// Deny makes the user refuse.
	Deny bool
	// Key, if set, checks the assertion by which a client must prove itself.
	Key crypto.PublicKey
	// Tenant is added to the name that the issuer gives itself.
	Tenant string
	// Sloppy labels a token text/plain, and gives it a life with a fraction.
	Sloppy bool
	// BeforeRefresh is called, and may block, before a refresh is served.
	BeforeRefresh func()
}

// Server wants the scope "read" for everything, and "write" for the tool dp-set.
// Its refresh tokens are good for one use.
type Server struct {
	// URL is the origin; the MCP server's own paths follow it.
	URL string

	options Options
	mu      sync.Mutex
	clients map[string]string     // redirect address by id
	codes   map[string]url.Values // the request that each was given for
	tokens  map[string]string     // scopes by token
	events  []string
}

// New guards the MCP server at an address.
func New(tb testing.TB, target string, options Options) *Server {
	tb.Helper()
	address, err := url.Parse(target)
	if err != nil {
		tb.Fatal(err)
	}
	proxy := httputil.NewSingleHostReverseProxy(&url.URL{Scheme: address.Scheme, Host: address.Host})
	proxy.ErrorHandler = func(w http.ResponseWriter, _ *http.Request, _ error) { w.WriteHeader(http.StatusBadGateway) }
	s := &Server{options: options, clients: map[string]string{}, codes: map[string]url.Values{}, tokens: map[string]string{}}
	mux := http.NewServeMux()
	for pattern, handle := range map[string]http.HandlerFunc{
		"/.well-known/oauth-protected-resource": s.describeResource, "/.well-known/oauth-authorization-server/id": s.describeIssuer,
		"/id/register": s.register, "/id/authorize": s.authorize, "/id/token": s.token, "/id/revoke": s.revoke,
	} {
		mux.HandleFunc(pattern, func(w http.ResponseWriter, r *http.Request) {
			if options.BeforeRefresh != nil && r.PostFormValue("grant_type") == "refresh_token" {
				options.BeforeRefresh()
			}
			s.mu.Lock()
			defer s.mu.Unlock()
			handle(w, r)
		})
	}
	mux.HandleFunc("/", func(w http.ResponseWriter, r *http.Request) {
		if s.admit(w, r) {
			proxy.ServeHTTP(w, r)
		}
	})
	web := httptest.NewUnstartedServer(mux)
	s.URL = "http://" + web.Listener.Addr().String()
	web.Start()
	tb.Cleanup(func() { _ = web.Config.Close(); web.Close() })
	return s
}

// Events lists what has happened: "register", "authorize SCOPES", "client SCOPES", "refresh" and "revoke".
func (s *Server) Events() string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return strings.Join(s.events, ", ")
}

// Expire ends the tokens that start with prefix: "access-", "refresh-", or "" for all.
func (s *Server) Expire(prefix string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for token := range s.tokens {
		if strings.HasPrefix(token, prefix) {
			delete(s.tokens, token)
		}
	}
}

// Redirect is a browser on another machine: it returns the address at which it would end.
func Redirect(page string) (string, error) {
	browser := http.Client{CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}
	resp, err := browser.Get(page)
	if err != nil {
		return "", err
	}
	defer resp.Body.Close()
	if resp.StatusCode != http.StatusFound {
		return "", fmt.Errorf("the sign-in page answered %s", resp.Status)
	}
	return resp.Header.Get("Location"), nil
}

func (s *Server) admit(w http.ResponseWriter, r *http.Request) bool {
	body, _ := io.ReadAll(r.Body)
	r.Body = io.NopCloser(bytes.NewReader(body))
	s.mu.Lock()
	defer s.mu.Unlock()
	token := strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer ")
	switch scopes := strings.Fields(s.tokens[token]); {
	case !strings.HasPrefix(token, "access-") || !slices.Contains(scopes, "read"):
		w.Header().Set("WWW-Authenticate", `Bearer scope="read", resource_metadata="`+s.URL+`/.well-known/oauth-protected-resource"`)
		w.WriteHeader(http.StatusUnauthorized)
	case gjson.GetBytes(body, "params.name").Str == "dp-set" && !slices.Contains(scopes, "write"):
		w.Header().Set("WWW-Authenticate", `Bearer error="insufficient_scope", scope="write"`)
		w.WriteHeader(http.StatusForbidden)
	default:
		return true
	}
	return false
}

func answer(w http.ResponseWriter, status int, body map[string]any) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(body)
}

func (s *Server) describeResource(w http.ResponseWriter, _ *http.Request) {
	answer(w, http.StatusOK, map[string]any{"resource": s.URL, "authorization_servers": []string{s.URL + "/id"}})
}

func (s *Server) describeIssuer(w http.ResponseWriter, _ *http.Request) {
	id := s.URL + "/id"
	metadata := map[string]any{
		"issuer": id + s.options.Tenant, "authorization_endpoint": id + "/authorize", "token_endpoint": id + "/token", "revocation_endpoint": id + "/revoke",
		"code_challenge_methods_supported": []string{"S256"},
	}
	if s.options.Secret == "" {
		metadata["registration_endpoint"] = id + "/register"
	}
	for name, value := range s.options.Metadata {
		metadata[name] = value
	}
	answer(w, http.StatusOK, metadata)
}

func (s *Server) register(w http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body)
	id := rand.Text()
	s.clients[id], s.events = gjson.GetBytes(body, "redirect_uris.0").Str, append(s.events, "register")
	answer(w, http.StatusCreated, map[string]any{"client_id": id})
}

func (s *Server) authorize(w http.ResponseWriter, r *http.Request) {
	q := r.URL.Query()
	if id := q.Get("client_id"); id != "known" && s.clients[id] != q.Get("redirect_uri") || q.Get("resource") != s.URL {
		http.Error(w, "wrong client, redirect address or resource", http.StatusBadRequest)
		return
	}
	code := rand.Text()
	s.codes[code], s.events = q, append(s.events, "authorize "+q.Get("scope"))
	back := url.Values{"state": {q.Get("state")}, "code": {code}}
	if s.options.Deny {
		back = url.Values{"state": {q.Get("state")}, "error": {"access_denied"}}
	}
	http.Redirect(w, r, q.Get("redirect_uri")+"?"+back.Encode(), http.StatusFound)
}

func (s *Server) token(w http.ResponseWriter, r *http.Request) {
	if _, secret, _ := r.BasicAuth(); secret != s.options.Secret || !s.hasKey(r) {
		answer(w, http.StatusUnauthorized, map[string]any{"error": "invalid_client"})
		return
	}
	scopes, digest := "", sha256.Sum256([]byte(r.FormValue("code_verifier")))
	if r.FormValue("grant_type") == "refresh_token" {
		scopes, s.events = s.tokens[r.FormValue("refresh_token")], append(s.events, "refresh")
		delete(s.tokens, r.FormValue("refresh_token"))
	} else if r.FormValue("grant_type") == "client_credentials" {
		scopes, s.events = r.FormValue("scope"), append(s.events, "client "+r.FormValue("scope"))
	} else if asked := s.codes[r.FormValue("code")]; asked.Get("code_challenge") == base64.RawURLEncoding.EncodeToString(digest[:]) {
		scopes = asked.Get("scope")
		delete(s.codes, r.FormValue("code"))
	}
	if scopes == "" || r.FormValue("resource") != s.URL {
		answer(w, http.StatusBadRequest, map[string]any{"error": "invalid_grant"})
		return
	}
	access, refresh := "access-"+rand.Text(), "refresh-"+rand.Text()
	s.tokens[access], s.tokens[refresh] = scopes, scopes
	if s.options.Sloppy {
		fmt.Fprintf(w, `{"access_token":%q,"expires_in":3599.9}`, access)
		return
	}
	answer(w, http.StatusOK, map[string]any{"access_token": access, "refresh_token": refresh, "token_type": "Bearer", "expires_in": s.options.Lifetime})
}

func (s *Server) hasKey(r *http.Request) bool {
	_, err := jwt.Parse(r.FormValue("client_assertion"), func(*jwt.Token) (any, error) { return s.options.Key, nil },
		jwt.WithAudience(s.URL+"/id"), jwt.WithIssuer("known"), jwt.WithSubject("known"), jwt.WithExpirationRequired())
	return s.options.Key == nil || err == nil
}

func (s *Server) revoke(_ http.ResponseWriter, r *http.Request) {
	if _, known := s.tokens[r.FormValue("token")]; known {
		delete(s.tokens, r.FormValue("token"))
		s.events = append(s.events, "revoke")
	}
}
