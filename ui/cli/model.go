package cli

import (
	"context"
	"fmt"
	"slices"
	"sync"

	"github.com/triptych/triptych/provider"
	"github.com/triptych/triptych/ui/internal/app/catalog"
	"github.com/triptych/triptych/ui/internal/app/traffic"
)

// modelState is the app's share of the models.
type modelState struct {
	once    sync.Once
	catalog *catalog.Catalog
	warned  sync.Map // of messages
	local   localHooks
}

func (a *app) catalog() *catalog.Catalog {
	a.models.once.Do(func() {
		a.models.catalog = catalog.New(a.cfg, a.secrets, func(err error) {
			if _, said := a.models.warned.LoadOrStore(err.Error(), true); !said {
				a.notify("%v", err)
			}
		})
	})
	return a.models.catalog
}

// model builds the model that the settings name, or returns nil if they name none. It makes no request.
func (a *app) model() (provider.Provider, error) {
	if agent, err := a.catalog().StartAgent(); err != nil {
		return nil, err
	} else if agent != nil {
		if slices.ContainsFunc([]string{"mcp", "mcp_url", "mcp_config", "system_prompt", "memory", "knowledge", "data"}, a.cfg.FromFlag) {
			a.notify("%s has its own tools and prompt, and is not sent yours", agent.Name())
		}
		return a.logModel(agent), nil
	}
	choice, ok := a.catalog().Start()
	if !ok {
		return a.backendModel()
	}
	return a.openModel(choice)
}

func (a *app) openModel(choice catalog.Choice) (provider.Provider, error) {
	if choice.Source == "" {
		if agent, err := a.catalog().Agent(choice.Model); err != nil {
			return nil, err
		} else if agent != nil {
			return a.logModel(agent), nil
		}
	}
	model, err := a.connect(choice, false)
	if err != nil {
		return nil, err
	}
	logged := a.logModel(model)
	a.memory.choices.Store(logged, choice)
	return logged, nil
}

// logModel makes model write its traffic to the debug log, if --debug-llm is on.
func (a *app) logModel(model provider.Provider) provider.Provider {
	if !a.cfg.DebugLLM {
		return model
	}
	return traffic.Logged(model, a.debugLog())
}

// A connection is a model at an endpoint or in a server of our own.
type connection interface {
	provider.Provider
	provider.Describer
	embeddingModel
}

// An embeddingModel turns texts into vectors.
type embeddingModel interface {
	Name() string
	Embed(ctx context.Context, texts []string) ([][]float32, error)
}

func (a *app) connect(choice catalog.Choice, embeddings bool) (model connection, err error) {
	switch {
	case choice.Model == "":
		return nil, fmt.Errorf("%q lacks the model's name; write %sNAME", choice, choice)
	case choice.Source == catalog.Local:
		model, err = a.localModel(choice.Model, embeddings)
	default:
		model, err = a.catalog().Client(choice)
	}
	if err != nil {
		return nil, err
	}
	return model, nil
}

// embedder builds --embedding-model, or returns nil if there is none. A name
// with no provider is looked for where the chat model is. It makes no request.
func (a *app) embedder() (embeddingModel, error) {
	if a.cfg.EmbeddingModel == "" {
		return nil, nil
	}
	chat, _ := a.catalog().Start()
	model, err := a.connect(a.catalog().Parse(a.cfg.EmbeddingModel, chat.Source), true)
	if err != nil {
		return nil, badUsagef("%s: %w", a.cfg.Source("embedding_model"), err)
	}
	return model, nil
}
