package oauth

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strings"

	"github.com/triptych/triptych/provider/base/httpclient"
)

// ErrNotOffered is matched by the error for a server that describes no sign-in.
var ErrNotOffered = errors.New("the server describes no OAuth sign-in")

// issuer is an authorization server's metadata, and what the MCP server said in naming it.
type issuer struct {
	Issuer                string   `json:"issuer"`
	AuthorizationEndpoint string   `json:"authorization_endpoint"`
	TokenEndpoint         string   `json:"token_endpoint"`
	RegistrationEndpoint  string   `json:"registration_endpoint"`
	RevocationEndpoint    string   `json:"revocation_endpoint"`
	Scopes                []string `json:"scopes_supported"`
	ChallengeMethods      []string `json:"code_challenge_methods_supported"`
	AuthMethods           []string `json:"token_endpoint_auth_methods_supported"`
	TakesMetadataURL      bool     `json:"client_id_metadata_document_supported"`
	SendsIss              bool     `json:"authorization_response_iss_parameter_supported"`

	guessed bool // nothing describes it
	// Large issuers depart from the rules in these two ways, which only a lenient account accepts.
	omitsPKCE      bool
	askedAs        string // the name that the server gave it, if it calls itself another on the same origin
	resource       string
	resourceScopes []string
}

func (i *issuer) departs() bool { return i.omitsPKCE || i.askedAs != "" }

// isNamed reports whether the iss parameter of an answer means this issuer. One
// that serves many tenants under a pattern answers with the name of the user's own.
func (i *issuer) isNamed(iss string) bool {
	return iss == i.Issuer || i.askedAs != "" && httpclient.ShareOrigin(iss, i.Issuer)
}

// protectedResource is a server's metadata (RFC 9728).
type protectedResource struct {
	Resource string   `json:"resource"`
	Issuers  []string `json:"authorization_servers"`
	Scopes   []string `json:"scopes_supported"`
}

func (a *Account) discover(ctx context.Context, metadataURL string) (*issuer, error) {
	server, err := url.Parse(a.config.Server)
	if err != nil {
		return nil, errors.New("the server's URL is malformed")
	}
	origin, path := server.Scheme+"://"+server.Host, strings.TrimSuffix(server.EscapedPath(), "/")
	const wellKnown = "/.well-known/oauth-protected-resource"
	described, err := fetchFirst(ctx, a, func(r protectedResource) bool { return len(r.Issuers) > 0 }, metadataURL, origin+wellKnown+path, origin+wellKnown)
	if err != nil {
		return nil, err
	}
	if described == nil { // in revision 2025-03-26 a server is its own issuer
		found, err := a.issuerMetadata(ctx, origin)
		if found == nil && err == nil {
			found = &issuer{Issuer: origin, AuthorizationEndpoint: origin + "/authorize", TokenEndpoint: origin + "/token", RegistrationEndpoint: origin + "/register", guessed: true}
		}
		if err == nil {
			found.resource = origin + path
			err = a.checkDepartures(found)
		}
		return found, err
	}
	if described.Resource != "" && !covers(described.Resource, server) {
		return nil, fmt.Errorf("the server's metadata is for %s, not for %s, so a token would be another server's", described.Resource, origin+path)
	}
	name := described.Issuers[0]
	found, err := a.issuerMetadata(ctx, name)
	switch {
	case err != nil:
		return nil, err
	case found == nil:
		return nil, fmt.Errorf("the issuer %s publishes no OAuth or OpenID metadata", name)
	case strings.TrimSuffix(found.Issuer, "/") != strings.TrimSuffix(name, "/"):
		if !httpclient.ShareOrigin(found.Issuer, name) {
			return nil, fmt.Errorf("the metadata of the issuer %s names another issuer, %s", name, found.Issuer)
		}
		found.askedAs = name
	}
	found.resource, found.resourceScopes = cmp.Or(described.Resource, origin+path), described.Scopes
	return found, a.checkDepartures(found)
}

func (a *Account) checkDepartures(found *issuer) error {
	if !found.departs() {
		return nil
	}
	if lenient, err := a.isLenient(); lenient || err != nil {
		return err
	}
	const advice = "if you trust it, sign in with `triptych mcp login --lenient`"
	if found.askedAs != "" {
		return fmt.Errorf("the metadata of the issuer %s names another issuer, %s; %s", found.askedAs, found.Issuer, advice)
	}
	return fmt.Errorf("the issuer %s does not declare PKCE, without which a sign-in is not safe; %s", found.Issuer, advice)
}

// covers reports whether a resource identifier is the server's URL, or one above it.
func covers(resource string, server *url.URL) bool {
	named, err := url.Parse(resource)
	return err == nil && httpclient.SameOrigin(named, server) && strings.HasPrefix(server.Path+"/", strings.TrimSuffix(named.Path, "/")+"/")
}

// issuerMetadata returns an issuer's metadata, or nil if it has none.
func (a *Account) issuerMetadata(ctx context.Context, name string) (*issuer, error) {
	address, err := url.Parse(name)
	if err != nil || address.Host == "" {
		return nil, fmt.Errorf("the server names the issuer %q, which is not a URL", name)
	}
	origin, path := address.Scheme+"://"+address.Host, strings.TrimSuffix(address.EscapedPath(), "/")
	const oauth, openID = "/.well-known/oauth-authorization-server", "/.well-known/openid-configuration"
	found, err := fetchFirst(ctx, a, func(i issuer) bool { return i.TokenEndpoint != "" }, origin+oauth+path, origin+openID+path, origin+path+openID, origin+oauth)
	if found == nil {
		return nil, err
	}
	found.Issuer = cmp.Or(found.Issuer, name)
	if a.config.ClientCredentials { // No browser takes part.
		return found, nil
	}
	if found.omitsPKCE = len(found.ChallengeMethods) == 0; !found.omitsPKCE && !slices.Contains(found.ChallengeMethods, "S256") {
		return nil, fmt.Errorf("the issuer %s does not declare PKCE with S256, without which a sign-in is not safe", name)
	}
	return found, a.checkAddress(found.AuthorizationEndpoint)
}

// fetchFirst returns the first sound document at the addresses, or nil if there is none.
func fetchFirst[T any](ctx context.Context, a *Account, valid func(T) bool, addresses ...string) (*T, error) {
	for _, address := range union(nil, addresses) {
		if address == "" {
			continue
		}
		body, err := a.exchange(ctx, http.MethodGet, address, http.Header{}, nil)
		if refusal, ok := errors.AsType[*statusError](err); err != nil && (!ok || refusal.status > http.StatusNotImplemented || refusal.status == http.StatusInternalServerError) {
			return nil, fmt.Errorf("reading %s: %w", address, err)
		}
		if document := new(T); err == nil && json.Unmarshal(body, document) == nil && valid(*document) {
			return document, nil
		}
	}
	return nil, nil
}

// checkAddress keeps a server from sending us, or the browser, anywhere but to
// the web, and from having credentials travel in the clear to another machine.
func (a *Account) checkAddress(text string) error {
	address, err := url.Parse(text)
	server, serverErr := url.Parse(a.config.Server)
	if err != nil || serverErr != nil || address.Host == "" {
		return fmt.Errorf("the sign-in address %q is not a URL", text)
	}
	host := address.Hostname()
	ip, _ := netip.ParseAddr(host) // the zero address is in no range
	switch local := httpclient.IsLoopback(host) || ip.Unmap().IsUnspecified(); {
	case host != server.Hostname() && ip.Unmap().IsLinkLocalUnicast():
		return fmt.Errorf("the sign-in address %s is link-local", text)
	case local && !httpclient.IsLoopback(server.Hostname()) && host != server.Hostname():
		return fmt.Errorf("the sign-in address %s is on this machine, while the server is not", text)
	case address.Scheme == "https", address.Scheme == "http" && (local || server.Scheme == "http" && host == server.Hostname()):
		return nil
	}
	return fmt.Errorf("the sign-in address %s is not https", text)
}

// parseChallenge returns the parameters of a WWW-Authenticate header. Those of its Bearer challenge win.
func parseChallenge(header string) map[string]string {
	params, bearer := map[string]string{}, false
	for {
		header = strings.TrimLeft(header, " \t,")
		end := strings.IndexAny(header, " \t,=")
		if end < 0 {
			return params
		}
		name := strings.ToLower(header[:end])
		rest, isParam := strings.CutPrefix(strings.TrimLeft(header[end:], " \t"), "=")
		if !isParam {
			bearer, header = name == "bearer", rest
			continue
		}
		var value string
		value, header = cutValue(strings.TrimLeft(rest, " \t"))
		if bearer || params[name] == "" {
			params[name] = value
		}
	}
}

func cutValue(text string) (value, rest string) {
	if !strings.HasPrefix(text, `"`) {
		end := strings.IndexAny(text, " \t,")
		if end < 0 {
			return text, ""
		}
		return text[:end], text[end:]
	}
	var unquoted []byte
	for i := 1; i < len(text); i++ {
		if text[i] == '"' {
			return string(unquoted), text[i+1:]
		}
		if text[i] == '\\' && i+1 < len(text) {
			i++
		}
		unquoted = append(unquoted, text[i])
	}
	return string(unquoted), ""
}
