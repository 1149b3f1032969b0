package catalog

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/triptych/triptych/provider"
	"github.com/triptych/triptych/provider/remote"
)

// StartAgent returns the hosted agent that the settings name, or nil if they name none.
func (c *Catalog) StartAgent() (provider.Provider, error) {
	cfg := c.cfg
	name := cfg.Model
	if name == cfg.Saved.Model && !cfg.FromFlag("model") && !strings.EqualFold(cfg.Saved.ModelProvider, cfg.ModelProvider) {
		name = "" // the file's model belongs to the file's provider
	}
	return c.Agent(name)
}

// Agent returns an agent on the settings' server, or nil if that is no
// framework's. It makes no request.
func (c *Catalog) Agent(name string) (provider.Provider, error) {
	cfg := c.cfg
	framework, err := remote.Find(cfg.ModelProvider)
	if err != nil {
		return nil, nil //nolint:nilerr // any other name is a model's provider
	}
	// The file's address and key belong to the file's provider.
	saved := strings.EqualFold(cfg.Saved.ModelProvider, cfg.ModelProvider)
	own := func(key, value string) string {
		if cfg.FromFlag(key) || saved && (!cfg.FromFlag("api_base") || cfg.APIBase == cfg.Saved.APIBase) {
			return value
		}
		return ""
	}
	if cfg.FromFlag("api_base") && !cfg.FromFlag("model_provider") && cfg.APIBase != cfg.Saved.APIBase {
		return nil, nil // an address by itself means an OpenAI-compatible endpoint
	}
	address := own("api_base", cfg.APIBase)
	if address == "" {
		return nil, fmt.Errorf("%s needs the agent's address: --api-base %s", framework.Name, framework.URLForm)
	}
	key := cmp.Or(cfg.Env.Get(framework.KeyVar), own("api_key", cfg.APIKey))
	if cfg.FromFlag("api_key") {
		key = cfg.APIKey
	}
	agent, err := framework.Connect(remote.Config{
		URL: address, APIKey: key, Model: name, Secrets: c.secrets, MaxRetries: cfg.Retries(), IdleTimeout: cfg.ChosenSilence(),
	})
	return agent.Provider, err
}
