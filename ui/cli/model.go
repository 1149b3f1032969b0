package cli

import (
	"cmp"
	"context"

	"github.com/triptych/triptych/provider"
)

// model builds the model that the settings name, or returns nil if they name none. It makes no request.
func (a *app) model(context.Context) (provider.Provider, error) {
	if a.cfg.Model == "" {
		return nil, nil
	}
	return provider.New(provider.Config{
		Model: a.cfg.Model, Secrets: a.secrets,
		BaseURL: cmp.Or(a.cfg.APIBase, a.cfg.Env.Get("OPENAI_BASE_URL")),
		APIKey:  cmp.Or(a.cfg.APIKey, a.cfg.Env.Get("OPENAI_API_KEY")),
	})
}

// modelKeyVariables names every variable that may hold a model's key.
func (a *app) modelKeyVariables() []string { return []string{"OPENAI_API_KEY"} }

// savedKeys returns the keys that were pasted in the first run.
func (a *app) savedKeys() []string { return nil }
