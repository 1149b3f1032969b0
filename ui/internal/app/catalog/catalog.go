// Package catalog knows where models come from: the settings' endpoint, known
// and user-defined providers, endpoints that were pasted and servers on this
// machine. It decides which key may go to which of them. It is no API.
package catalog

import (
	"cmp"
	"net/url"
	"slices"
	"strings"

	"github.com/triptych/triptych/provider"
	"github.com/triptych/triptych/provider/profiles"
	"github.com/triptych/triptych/provider/redact"
	"github.com/triptych/triptych/provider/remote"
	"github.com/triptych/triptych/ui/internal/app/config"
	"github.com/triptych/triptych/ui/internal/app/prices"
)

// Local is the source of the models that we run ourselves.
const Local = "local"

const defaultModel = "gpt-4o-mini"

// A Choice is a model at a source.
type Choice struct {
	// Source is a provider's name, a pasted or found endpoint's host, or Local.
	// It is empty for the endpoint that the settings give by address.
	Source string `json:"source"`
	Model  string `json:"model"`
}

// String is the choice as the user would type it.
func (c Choice) String() string {
	if c.Source == "" {
		return c.Model
	}
	return c.Source + "/" + c.Model
}

// A Catalog is safe for concurrent use. Only its probes make requests.
type Catalog struct {
	cfg     *config.Config
	secrets *redact.Secrets
	warn    func(error)

	// endpoint is the settings' own, and named is the model that they name.
	endpoint endpoint
	named    Choice
}

// An endpoint is a provider's name, an address, both or neither.
type endpoint struct{ provider, address string }

// New reads cfg. Trouble with what we keep on disk goes to warn, and stops nothing.
func New(cfg *config.Config, secrets *redact.Secrets, warn func(error)) *Catalog {
	c := &Catalog{cfg: cfg, secrets: secrets, warn: warn}
	c.endpoint, _ = c.settingsEndpoint()
	c.named = c.Named(cfg.Model)
	return c
}

// Named reads a model's name as --model does.
func (c *Catalog) Named(name string) Choice {
	switch _, byFlag := c.settingsEndpoint(); {
	case c.endpoint == endpoint{}:
		return c.split(name)
	case !byFlag && name != c.cfg.Saved.Model:
		return c.Parse(name, "")
	}
	return Choice{Model: name}
}

// settingsEndpoint takes provider and address from one layer, since a provider
// from a flag at an address from the file would send its key to a stranger.
func (c *Catalog) settingsEndpoint() (e endpoint, byFlag bool) {
	cfg := c.cfg
	if cfg.FromFlag("model_provider") {
		e.provider = cfg.ModelProvider
	}
	if cfg.FromFlag("api_base") {
		e.address = cfg.APIBase
	}
	if e == (endpoint{}) && cfg.FromFlag("azure_endpoint") && !strings.HasPrefix(cfg.Model, "azure/") {
		e.provider = "azure"
	}
	byFlag = e != endpoint{}
	if !byFlag || e.address == "" && canonical(e.provider) == canonical(cfg.Saved.ModelProvider) {
		e = endpoint{cfg.Saved.ModelProvider, cfg.Saved.APIBase}
		if canonical(e.provider) == "openai" && cfg.Env.Get("OPENAI_BASE_URL") != "" {
			e.address = ""
		}
	}
	return e, byFlag
}

// canonical is a known provider's own spelling of its name. No name means OpenAI.
func canonical(name string) string {
	if profile, known := profiles.Lookup(cmp.Or(name, "openai")); known {
		return profile.Name
	}
	return name
}

// split reads "source/model" where the settings give no endpoint.
func (c *Catalog) split(name string) Choice {
	prefix, model, found := strings.Cut(name, "/")
	if found && c.isOwn(prefix) {
		return Choice{canonical(prefix), model}
	}
	// Under OPENAI_BASE_URL a known provider's name may be part of the model's, as the client decides.
	client, err := provider.New(provider.Config{Model: name, APIKey: anyKey, Getenv: c.cfg.Env.Get})
	if _, known := profiles.Lookup(prefix); found && known && (err != nil || client.Name() != strings.TrimSpace(name)) {
		return Choice{canonical(prefix), model}
	}
	return Choice{Model: name}
}

// isOwn reports whether a source is one that the user set up, or on this machine.
func (c *Catalog) isOwn(name string) bool {
	_, defined := c.table(name)
	_, pasted := c.read().Endpoints[canonical(name)]
	return name != "" && (name == Local || defined || pasted || isLoopbackPort(name))
}

// Parse reads a name that is typed while the source current is in use. Gateways
// put slashes in their models' names, so there a prefix counts only if it is a
// source that is ready for use.
func (c *Catalog) Parse(name, current string) Choice {
	prefix, model, found := strings.Cut(name, "/")
	_, known := profiles.Lookup(prefix)
	if found && (c.isOwn(prefix) || known && (c.ready(canonical(prefix)) || !c.mayBeGateway(current))) {
		return Choice{canonical(prefix), model}
	}
	return Choice{current, name}
}

func (c *Catalog) mayBeGateway(source string) bool {
	settings, err := c.locate(source)
	return err == nil && slices.Contains([]string{"", "openrouter", "together", "groq", "vllm", "lmstudio"}, resolve(settings).Provider)
}

// Start returns the model to start with: the one in the settings, else the one
// last picked, else OpenAI's small one if there is a key for it.
func (c *Catalog) Start() (choice Choice, ok bool) {
	if c.cfg.Model != "" {
		return c.named, true
	}
	if last := c.read().Last; last != nil {
		if last.Source == "" && last.Address == c.address("") || last.Source != "" && c.endpoint == (endpoint{}) {
			return last.Choice, true
		}
	}
	if client, err := c.Client(Choice{}); err == nil && canonical(c.endpoint.provider) == "openai" {
		if at := client.Endpoint(); at.HasKey && (at.KeyVar == "" || at.KeyVar == openAIKey) {
			return Choice{Model: defaultModel}, true
		}
	}
	return Choice{}, false
}

// Known returns a model's price and window, as far as they are known without a request.
func (c *Catalog) Known(choice Choice) provider.ModelInfo {
	return prices.Catalog(c.cfg, choice.Source)(choice.Source, choice.Model)
}

// OwnAddress is where a choice with no source leads, without its secrets.
func (c *Catalog) OwnAddress() string { return c.address("") }

// Relocate returns what stands in this run for a choice that was made when OwnAddress was address.
// It finds nothing for a stranger's address, to which only the user may send a key.
func (c *Catalog) Relocate(choice Choice, address string) (_ Choice, found bool) {
	if choice.Source != "" || address == c.OwnAddress() {
		return choice, true
	}
	at, err := url.Parse(address)
	if err != nil {
		return choice, false
	}
	profile, _ := profiles.At(at)
	for _, source := range []string{profile.Name, at.Host} {
		if source != "" && c.address(source) == address {
			return Choice{source, choice.Model}, true
		}
	}
	return choice, false
}

// KeyVariables names every variable that may hold the key of a model or a hosted agent.
func KeyVariables(cfg *config.Config) (names []string) {
	for _, profile := range profiles.Known() {
		names = append(names, profile.KeyVars...)
	}
	for _, framework := range remote.All() {
		names = append(names, framework.KeyVar)
	}
	for _, table := range cfg.Providers {
		if table.APIKeyEnv != "" {
			names = append(names, table.APIKeyEnv)
		}
	}
	return names
}
