// Package mcpconn connects to MCP servers: a [Conn] to one, a [Hub] to many.
//
// Every protocol revision from 2024-11-05 to 2026-07-28 is spoken, over standard streams, streamable HTTP,
// HTTP+SSE or in process. A lost connection is restored in the background, and a call that may have run is never
// sent again. Schemas, arguments and results pass through as raw JSON.
package mcpconn

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/kballard/go-shellquote"
	"github.com/mark3labs/mcp-go/server"

	"github.com/triptych/triptych/mcpconn/internal/wire"
	"github.com/triptych/triptych/provider/redact"
)

// Transport is a way to reach a server.
type Transport string

// The transports. TransportAuto picks by the other fields of a [Server]; for a
// URL it tries both HTTP transports, SSE first if the path has "/sse" in it.
const (
	TransportAuto      Transport = ""
	TransportStdio     Transport = "stdio"
	TransportHTTP      Transport = "http"
	TransportSSE       Transport = "sse"
	TransportInProcess Transport = "in-process"
)

// Server says how to reach one server: by Command, URL or InProcess.
type Server struct {
	Name string

	Command string
	Args    []string
	Env     map[string]string // added to [Options.Environ]
	Dir     string

	URL       string
	Transport Transport
	Headers   map[string]string // these win over the protocol's own
	OAuth     OAuth

	InProcess *server.MCPServer

	// ExtraParams is added to the params of every request, which win over it.
	ExtraParams map[string]json.RawMessage
	// Protocol, if set, is the only revision to speak, such as "2025-06-18".
	Protocol string
	// Timeout replaces [Options.Timeout].
	Timeout time.Duration
	// Disabled lists the server in a [Hub] without starting it.
	Disabled bool
	// IncludeTools, if not nil, names the only tools taken; ExcludeTools names those left out.
	IncludeTools, ExcludeTools []string
	// Watch names files and folders whose change restarts the server.
	Watch []string
	// Problem, if set, is why the server cannot be started. It is listed as failed.
	Problem error
	// Warnings are doubts about these settings. They stay in [Status.Warnings].
	Warnings []string

	// Builtin marks a server of the program's own, whose tools keep their names in a clash.
	Builtin bool
	// Location tells the user where the tools really run, if that is not evident.
	Location string
	// NeedsApproval reports whether a call must be approved. If nil, all must.
	NeedsApproval func(tool string, arguments json.RawMessage) bool
}

// OAuth holds what a server's sign-in may need beyond discovery. Most need none of it.
type OAuth struct {
	// ClientID is a client registered beforehand, with ClientSecret if it has one.
	ClientID, ClientSecret string
	// ClientMetadataURL is a client ID metadata document, for servers that take one.
	ClientMetadataURL string
	// RedirectURL is the loopback address that a registered client is bound to.
	RedirectURL string
	// Scopes replaces those that the server asks for.
	Scopes []string
	// PrivateKey, in PEM form, authenticates the client in place of a secret. KeyID is its "kid", if the issuer
	// wants one.
	PrivateKey, KeyID string
	// ClientCredentials signs in as the client itself, with no user and no browser.
	ClientCredentials bool
	// Lenient accepts an issuer whose metadata omits PKCE, or names another issuer on its own
	// origin. After a sign-in that needed it, [Options.TokenDir] remembers it for this server.
	Lenient bool
}

// fingerprint changes when the server's command line or URL does.
func (s Server) fingerprint() string {
	sum := sha256.Sum256(wire.JSON(append([]string{s.URL, s.Command}, s.Args...)))
	return hex.EncodeToString(sum[:8])
}

// Endpoint returns the URL or the command line, less what looks like a credential.
func (s Server) Endpoint() string {
	secrets := new(redact.Secrets)
	secrets.Add(s.credentials()...)
	if s.URL != "" {
		return secrets.URL(s.URL)
	}
	if s.Command == "" {
		return ""
	}
	words := append([]string{s.Command}, s.Args...)
	for i, word := range words {
		words[i] = secrets.String(word)
	}
	return shellquote.Join(words...)
}

// credentials returns the values in the entry whose names give them away.
func (s Server) credentials() []string {
	values := []string{s.OAuth.ClientSecret, s.OAuth.PrivateKey}
	add := func(name, value string) {
		if redact.Sensitive(strings.TrimLeft(name, "-")) {
			values = append(values, strings.TrimSpace(value))
		}
	}
	for name, value := range s.Headers {
		add(name, value)
	}
	for name, value := range s.Env {
		add(name, value)
	}
	for name, value := range s.ExtraParams {
		if len(value) > 0 && value[0] == '"' {
			add(name, strings.Trim(string(value), `"`))
		}
	}
	for i, word := range append([]string{s.URL}, s.Args...) {
		if address, err := url.Parse(word); err == nil && address.Host != "" {
			password, _ := address.User.Password()
			values = append(values, password)
			for name, given := range address.Query() {
				add(name, given[0])
			}
		} else if at := strings.IndexAny(word, "=:"); at > 0 {
			add(word[:at], word[at+1:])
		} else if strings.HasPrefix(word, "--") && i < len(s.Args) && !strings.HasPrefix(s.Args[i], "-") {
			add(word, s.Args[i])
		}
	}
	return values
}

func (s Server) validate() error {
	switch {
	case s.Name == "":
		return errors.New("a server needs a name")
	case s.Problem != nil:
		return nil
	case s.InProcess == nil && s.Command == "" && s.URL == "":
		return fmt.Errorf("server %q needs a command or a URL", s.Name)
	}
	return nil
}

func (s Server) transport() Transport {
	switch {
	case s.InProcess != nil:
		return TransportInProcess
	case s.URL == "":
		return TransportStdio
	case s.Transport == TransportSSE || s.Transport == TransportHTTP:
		return s.Transport
	}
	if address, err := url.Parse(s.URL); err == nil && strings.Contains(address.Path+"/", "/sse/") {
		return TransportSSE
	}
	return TransportHTTP
}

// DefaultTimeout is a request's time limit unless another is set.
const DefaultTimeout = 30 * time.Second

// Options apply to every server of a [Hub], or to one [Conn]. The zero value works.
// The functions may be called from several goroutines at once.
type Options struct {
	// Timeout is a request's time limit. Progress renews it, up to 60 times its length in all. It is paused while
	// the user is being asked, and while a call is queued.
	Timeout time.Duration
	// MaxCalls is how many calls a server is sent at once; the rest wait. The default is 32.
	MaxCalls int
	// HTTPClient makes the HTTP requests. Its redirects are kept to one origin.
	HTTPClient *http.Client
	// Environ is a child's environment before [Server.Env]. If nil, it is this program's.
	Environ []string
	// Secrets is kept out of frames and errors. The servers' credentials are added to it.
	Secrets *redact.Secrets
	// Roots are the folders that servers are told to work in.
	Roots []string
	// Version is this program's, as told to servers.
	Version string

	// Elicit asks the user for input. If nil, every request is declined.
	Elicit func(context.Context, Elicitation) (ElicitAnswer, error)
	// Sample asks a model on a server's behalf. If nil, every request is declined.
	Sample func(context.Context, Sampling) (SampleAnswer, error)
	// Authorize sends the user to a sign-in page. Its context ends when the browser
	// comes back by itself; before that it may return the address that the browser
	// was redirected to, or "" to leave it to the browser. If nil, only stored
	// tokens are used.
	Authorize func(context.Context, Authorization) (redirect string, err error)
	// TokenDir is the folder that keeps sign-ins. If empty, they last for this run.
	TokenDir string

	// OnFrame sees every frame. It must not block.
	OnFrame func(Frame)
}

// Authorization is a sign-in that waits for the user to visit URL.
type Authorization struct {
	Server, URL string
}
