package provider

import (
	"cmp"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"strings"
	"time"

	"golang.org/x/net/http/httpguts"

	"github.com/triptych/triptych/provider/base/httpclient"
	"github.com/triptych/triptych/provider/base/suggest"
	"github.com/triptych/triptych/provider/profiles"
	"github.com/triptych/triptych/provider/redact"
)

// An API is a wire format.
type API string

// The wire formats.
const (
	APIChat      API = "chat"      // OpenAI's Chat Completions
	APIResponses API = "responses" // OpenAI's Responses
	APIMessages  API = "messages"  // Anthropic's Messages
)

// Config says which model to talk to, and how.
type Config struct {
	// Model is the model's name. With neither Provider nor BaseURL set,
	// "provider/name" picks a known provider; otherwise it is sent as it is.
	// It may be empty for a client that only lists models.
	Model string

	// Provider is the name of a known provider. The default is the one whose
	// address BaseURL is, or OpenAI if there is no BaseURL.
	Provider string

	// BaseURL is the address that "chat/completions" and the like are added to. With Provider, it replaces that
	// provider's address. Without, it names any compatible endpoint.
	BaseURL string

	APIKey  string
	API     API               // overrides the provider's wire format
	Headers map[string]string // sent with every request; they win over ours

	// Getenv, if set, supplies what the fields above leave out: the provider's
	// key, and an address such as OPENAI_BASE_URL or OLLAMA_HOST. Pass os.Getenv
	// to read the process's environment.
	Getenv func(string) string
	KeyVar string // the variable that holds the key, in place of the provider's own

	Window int // the context window in tokens, for an endpoint that does not tell

	// Catalog, if set, gives a model's Price and Window when the endpoint reports none. It gets a known provider's
	// name, or "". It is called only once one of them is wanted.
	Catalog func(provider, model string) ModelInfo

	HTTPClient *http.Client    // nil means one that follows no redirect to another origin
	Secrets    *redact.Secrets // learns the key, and hides it and others in events and errors

	MaxRetries  int           // 0 means 4; a negative number means none
	IdleTimeout time.Duration // how long a reply may stay silent; 0 means 5 minutes

	// Lessons, if set, keeps what the endpoint refused for later clients.
	Lessons LessonStore
}

// An Endpoint is where a [Client]'s requests go.
type Endpoint struct {
	Provider string // a known provider's name, or empty; after Describe, the local server that was recognised
	URL      string // with secrets hidden
	API      API
	KeyVar   string // the environment variable that the key came from, if any
	HasKey   bool
}

// target is a Config with every choice made.
type target struct {
	profile profiles.Profile // for an unknown endpoint, nameless
	model   string
	base    *url.URL
	key     string
	keyVar  string
}

func (c Config) env(name string) string {
	if c.Getenv == nil {
		return ""
	}
	return strings.TrimSpace(c.Getenv(name))
}

// firstSet returns the first of the variables that has a value.
func (c Config) firstSet(vars []string) (value, name string) {
	for _, name := range vars {
		if value := c.env(name); value != "" {
			return value, name
		}
	}
	return "", ""
}

func (c Config) resolve() (target, error) {
	t := target{model: strings.TrimSpace(c.Model)}
	name := c.Provider
	if name == "" && c.BaseURL == "" {
		name, t.model = c.splitModel(t.model)
	}
	var ok bool
	if t.profile, ok = profiles.Lookup(cmp.Or(name, "openai")); !ok {
		names := profiles.Names()
		return t, fmt.Errorf("no provider is called %q%s", name, cmp.Or(suggest.Hint(name, names), "; the known ones are "+strings.Join(names, ", ")))
	}
	if err := c.resolveAddress(&t); err != nil {
		return t, err
	}
	if c.KeyVar != "" {
		t.profile.KeyVars = []string{c.KeyVar}
	} else if c.Getenv == nil {
		t.profile.KeyVars = nil
	}
	if t.key = strings.TrimSpace(c.APIKey); t.key == "" {
		t.key, t.keyVar = c.firstSet(t.profile.KeyVars)
	}
	return t, c.validate(t)
}

// splitModel splits "provider/name". Gateways name their models that way too, so under OPENAI_BASE_URL the prefix
// counts only if that provider is ready for use.
func (c Config) splitModel(model string) (providerName, name string) {
	prefix, name, _ := strings.Cut(model, "/")
	profile, known := profiles.Lookup(prefix)
	if !known || !strings.Contains(model, "/") {
		return "", model
	}
	if gateway, err := parseBaseURL(c.env("OPENAI_BASE_URL")); err == nil {
		owner, owned := profiles.At(gateway)
		key, _ := c.firstSet(profile.KeyVars)
		switch {
		case owner.Name == "openai" || owner.Name == profile.Name:
		case owned && !profile.Local, profile.Name == "openai", key == "" && !profile.Local:
			return "", model
		}
	}
	return profile.Name, name
}

func (c Config) resolveAddress(t *target) (err error) {
	address := c.BaseURL
	if address == "" {
		var from string
		if address, from = c.firstSet(t.profile.AddressVars); from == "OLLAMA_HOST" && !strings.Contains(address, "://") {
			if _, _, err := net.SplitHostPort(address); err != nil {
				address += ":11434"
			}
			address = "http://" + address // as Ollama itself reads it
		}
	}
	if address == "" && t.profile.BaseURL == "" {
		return errors.New("azure needs the address of your resource: give --azure-endpoint https://NAME.openai.azure.com or set AZURE_OPENAI_ENDPOINT")
	}
	if t.base, err = parseBaseURL(cmp.Or(address, t.profile.BaseURL)); err != nil {
		return err
	}
	if t.profile.Name == "openai" {
		// The address stands in for OpenAI's, so OpenAI's variable may hold its key.
		openAIVars := t.profile.KeyVars
		t.profile, _ = profiles.At(t.base)
		if t.profile.Name != "openai" {
			t.profile.KeyVars = append(t.profile.KeyVars, openAIVars...)
		}
	}
	switch own, _ := url.Parse(t.profile.BaseURL); {
	case t.profile.Name == "azure" && !strings.HasSuffix(t.base.Path, "/v1"):
		root, _, _ := strings.Cut(t.base.Path+"/", "/openai/")
		t.base.Path = strings.TrimSuffix(root, "/") + "/openai/v1"
		query := t.base.Query()
		query.Del("api-version") // the portal's addresses have one; the v1 API takes none
		t.base.RawQuery = query.Encode()
	case t.base.Path == "" && (t.profile.Local || t.profile.Name == "anthropic" || own.Host == t.base.Host):
		t.base.Path = own.Path
	}
	return nil
}

// parseBaseURL reads an address as people type or paste it.
func parseBaseURL(address string) (*url.URL, error) {
	address = strings.TrimSpace(address)
	base, err := url.Parse(address)
	if !strings.Contains(address, "://") {
		// Only on this machine is it safe to assume plain HTTP.
		if local, localErr := url.Parse("http://" + address); localErr == nil && httpclient.IsLoopback(local.Hostname()) {
			base, err = local, nil
		}
	}
	if err != nil || base.Hostname() == "" || base.Scheme != "http" && base.Scheme != "https" {
		return nil, fmt.Errorf("the endpoint %.200q is not an http:// or https:// address; it should look like http://localhost:11434/v1", (*redact.Secrets)(nil).URL(address))
	}
	base.Path, base.RawPath, base.Fragment = strings.TrimRight(base.Path, "/"), "", ""
	for _, f := range formats() {
		base.Path = strings.TrimSuffix(base.Path, "/"+f.route)
	}
	return base, nil
}

func (c Config) validate(t target) error {
	if _, known := findFormat(c.API); !known && c.API != "" {
		var names []string
		for _, f := range formats() {
			names = append(names, string(f.api))
		}
		return fmt.Errorf("the wire format must be %s or %s, not %q", strings.Join(names[:len(names)-1], ", "), names[len(names)-1], c.API)
	}
	if strings.ContainsFunc(t.key, func(r rune) bool { return r < ' ' || r > '~' }) {
		return fmt.Errorf("%s holds a line break or another character that no key has; copy it again", cmp.Or(t.keyVar, "the API key"))
	}
	for name, value := range c.Headers {
		if !httpguts.ValidHeaderFieldName(name) || !httpguts.ValidHeaderFieldValue(value) {
			return fmt.Errorf("the header %q has a character in its name or value that HTTP forbids", name)
		}
	}
	own, _ := url.Parse(t.profile.BaseURL)
	if t.key == "" && len(c.Headers) == 0 && !t.profile.Local && httpclient.SameOrigin(own, t.base) {
		hint := t.keyAdvice()
		if t.profile.Name == "openai" {
			hint += "; for another provider write --model PROVIDER/NAME or give --api-base"
		}
		return &Error{Kind: ErrAuth, Message: t.profile.Title + " needs a key", Hint: hint}
	}
	return nil
}

func (t target) keyAdvice() string {
	if len(t.profile.KeyVars) == 0 {
		return "give --api-key"
	}
	return "set " + t.profile.KeyVars[0] + " or give --api-key"
}
