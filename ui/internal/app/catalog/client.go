package catalog

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"net"
	"slices"
	"strings"

	"github.com/triptych/triptych/provider"
	"github.com/triptych/triptych/provider/base/httpclient"
	"github.com/triptych/triptych/provider/base/suggest"
	"github.com/triptych/triptych/provider/base/userpath"
	"github.com/triptych/triptych/provider/profiles"
	"github.com/triptych/triptych/provider/remote"
	"github.com/triptych/triptych/ui/internal/app/config"
	"github.com/triptych/triptych/ui/internal/app/prices"
)

const (
	openAIKey = "OPENAI_API_KEY" //nolint:gosec // a variable's name
	anyKey    = "-"              // stands in where a client is built only to learn its address
)

// Client returns a client for a choice whose source is not Local. With no
// model, it is good for listing them.
func (c *Catalog) Client(choice Choice) (*provider.Client, error) {
	settings, err := c.settings(choice)
	if err != nil {
		return nil, err
	}
	return c.newClient(settings)
}

func (c *Catalog) settings(choice Choice) (provider.Config, error) {
	settings, err := c.locate(choice.Source)
	if err != nil {
		return settings, err
	}
	if choice.Source == "openai" && c.lendsOpenAIKey(settings) {
		settings.BaseURL, settings.Getenv = cmp.Or(settings.BaseURL, c.cfg.Env.Get("OPENAI_BASE_URL")), nil
	}
	c.addKey(&settings, choice.Source)
	// The wire format was set for the settings' model, and another source may not speak it.
	if choice.Source == c.named.Source && (c.cfg.FromFlag("api") || c.isFileEndpoint(settings, choice.Source)) {
		settings.API = cmp.Or(provider.API(c.cfg.API), settings.API)
	}
	settings.Model, settings.Catalog = choice.Model, prices.Catalog(c.cfg, choice.Source)
	return settings, nil
}

func (c *Catalog) newClient(settings provider.Config) (*provider.Client, error) {
	settings.Secrets, settings.Lessons = c.secrets, lessons{c}
	settings.MaxRetries, settings.IdleTimeout = c.cfg.Retries(), c.cfg.ReplySilence()
	return provider.New(settings)
}

// locate returns a source's settings. Of keys, they hold only one that its own table gives.
func (c *Catalog) locate(source string) (provider.Config, error) {
	if source != "" {
		return c.locateEndpoint(endpoint{provider: source})
	}
	return c.locateEndpoint(c.endpoint)
}

func (c *Catalog) locateEndpoint(e endpoint) (provider.Config, error) {
	name := canonical(e.provider)
	settings := provider.Config{BaseURL: e.address}
	_, known := profiles.Lookup(name)
	if known { // the others get no key from the environment unless they name its variable
		settings.Provider, settings.Getenv = name, c.cfg.Env.Get
	}
	if name == "azure" && (c.cfg.FromFlag("azure_endpoint") || c.cfg.Env.Get("AZURE_OPENAI_ENDPOINT") == "") {
		settings.BaseURL = cmp.Or(e.address, c.cfg.AzureEndpoint)
	}
	table, defined := c.table(name)
	pasted, wasPasted := c.read().Endpoints[name]
	switch {
	case defined && (e.provider != "" || e.address == ""):
		if err := c.applyTable(&settings, table); err != nil {
			return settings, fmt.Errorf("%s: [providers.%s]: %w", c.cfg.Dirs.SettingsFile(), name, err)
		}
	case known:
	case wasPasted:
		settings.BaseURL = cmp.Or(e.address, pasted.Address)
	case isLoopbackPort(name):
		settings.BaseURL = cmp.Or(e.address, "http://"+name+"/v1")
	case slices.Contains(remote.Names(), strings.ToLower(name)):
		return settings, fmt.Errorf("%s hosts agents, not models; name a model as provider/name", name)
	default:
		names := append(c.providerNames(), remote.Names()...)
		return settings, fmt.Errorf("no provider is called %q%s", name, cmp.Or(suggest.Hint(name, names), "; there are "+strings.Join(names, ", ")))
	}
	return settings, nil
}

func (c *Catalog) providerNames() []string {
	names := profiles.Names()
	for _, name := range slices.Sorted(maps.Keys(c.cfg.Providers)) {
		if !slices.Contains(names, canonical(name)) {
			names = append(names, name)
		}
	}
	return names
}

// table finds a provider in config.toml, under any spelling of its name.
func (c *Catalog) table(name string) (config.Provider, bool) {
	for written, table := range c.cfg.Providers {
		if canonical(written) == canonical(name) {
			return table, true
		}
	}
	return config.Provider{}, false
}

func (c *Catalog) applyTable(settings *provider.Config, table config.Provider) (err error) {
	settings.BaseURL = cmp.Or(settings.BaseURL, table.BaseURL)
	if settings.BaseURL == "" && settings.Provider == "" {
		return errors.New(`it needs an address, as in base_url = "https://example.com/v1"`)
	}
	settings.API, settings.Window = provider.API(table.API), table.ContextWindow
	if table.APIKeyEnv != "" {
		settings.KeyVar, settings.Getenv = table.APIKeyEnv, c.cfg.Env.Get
	}
	profile, _ := profiles.Lookup(settings.Provider)
	variables := profile.KeyVars
	if table.APIKeyEnv != "" {
		variables = []string{table.APIKeyEnv}
	}
	// Where the table moves a provider, its key is for the new address and the usual variable may not be.
	movedWithKey := table.BaseURL != "" && table.APIKeyEnv == ""
	if movedWithKey || !slices.ContainsFunc(variables, func(name string) bool { return c.cfg.Env.Get(name) != "" }) {
		settings.APIKey = table.APIKey
	}
	settings.Headers = make(map[string]string, len(table.Headers))
	for name, value := range table.Headers {
		if settings.Headers[name], err = c.expand(value); err != nil {
			return fmt.Errorf("the header %s: %w", name, err)
		}
	}
	if table.CABundle != "" {
		settings.HTTPClient, err = httpclient.New(userpath.Within(c.cfg.Dirs.Config, table.CABundle), false)
	}
	return err
}

// expand replaces each ${NAME} with that variable, which is then kept secret.
func (c *Catalog) expand(text string) (string, error) {
	before, rest, _ := strings.Cut(text, "${")
	name, after, closed := strings.Cut(rest, "}")
	if !closed {
		return text, nil
	}
	value := c.cfg.Env.Get(name)
	if value == "" {
		return "", fmt.Errorf("%s is not set", name)
	}
	c.secrets.Add(value)
	after, err := c.expand(after)
	return before + value + after, err
}

// addKey picks the key: the flag's, the provider's own variable, one that was
// written or pasted for this very endpoint, and only then OPENAI_API_KEY, which
// stands in for any compatible endpoint's.
func (c *Catalog) addKey(settings *provider.Config, source string) {
	if c.cfg.FromFlag("api_key") && c.sameAsNamed(source) {
		settings.APIKey = c.cfg.APIKey
		return
	}
	if client, err := provider.New(*settings); err == nil {
		at := client.Endpoint()
		if borrowed := at.KeyVar == openAIKey && at.Provider != "openai"; at.HasKey && !borrowed {
			return
		}
	}
	if c.cfg.Saved.APIKey != "" && c.isFileEndpoint(*settings, source) {
		settings.APIKey = c.cfg.Saved.APIKey
		return
	}
	address := resolve(*settings).URL
	for _, pasted := range c.read().Endpoints {
		if pasted.Key != "" && resolve(provider.Config{BaseURL: pasted.Address}).URL == address {
			settings.APIKey = pasted.Key
		}
	}
}

func (c *Catalog) sameAsNamed(source string) bool {
	return source == c.named.Source || httpclient.ShareOrigin(c.address(source), c.address(c.named.Source))
}

// isFileEndpoint reports whether settings lead where the top of config.toml
// does, so that the key and the wire format written there apply.
func (c *Catalog) isFileEndpoint(settings provider.Config, source string) bool {
	saved := c.cfg.Saved
	e := endpoint{saved.ModelProvider, saved.APIBase}
	if e == (endpoint{}) {
		e.provider = c.split(saved.Model).Source
	}
	if e == (endpoint{}) { // the file names none, so they stand as OPENAI_API_KEY would
		return canonical(cmp.Or(source, c.endpoint.provider)) == "openai"
	}
	inFile, err := c.locateEndpoint(e)
	if canonical(e.provider) == "azure" {
		inFile.BaseURL = cmp.Or(e.address, saved.AzureEndpoint, inFile.BaseURL)
	}
	return err == nil && httpclient.ShareOrigin(resolve(inFile).URL, resolve(settings).URL)
}

// address returns a source's base URL without its secrets, or "" if it has none.
func (c *Catalog) address(source string) string {
	settings, err := c.locate(source)
	if err != nil {
		return ""
	}
	return resolve(settings).URL
}

// resolve returns where settings lead, whether or not there is a key for it.
func resolve(settings provider.Config) provider.Endpoint {
	settings.APIKey = anyKey
	client, err := provider.New(settings)
	if err != nil {
		return provider.Endpoint{}
	}
	return client.Endpoint()
}

func isLoopbackPort(name string) bool {
	host, port, err := net.SplitHostPort(name)
	return err == nil && port != "" && httpclient.IsLoopback(host)
}

// ready reports whether a source has all that it needs to be asked.
func (c *Catalog) ready(source string) bool {
	_, err := c.Client(Choice{Source: source})
	return err == nil
}

// lendsOpenAIKey reports whether OPENAI_API_KEY serves an endpoint other than
// the one that settings lead to. It may then be that endpoint's own key.
func (c *Catalog) lendsOpenAIKey(settings provider.Config) bool {
	own, err := c.Client(Choice{})
	return err == nil && own.Endpoint().KeyVar == openAIKey && !httpclient.ShareOrigin(own.Endpoint().URL, resolve(settings).URL)
}
