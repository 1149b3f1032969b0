package cli

import (
	"context"
	"errors"
	"net/http"

	"github.com/triptych/triptych/mcpconn"
	"github.com/triptych/triptych/mcpconn/builtin/backend"
	"github.com/triptych/triptych/mcpconn/builtin/errkind"
	"github.com/triptych/triptych/mcpconn/builtin/knowledge"
	"github.com/triptych/triptych/mcpconn/builtin/native"
	"github.com/triptych/triptych/mcpconn/builtin/search"
	"github.com/triptych/triptych/mcpconn/builtin/toolset"
	"github.com/triptych/triptych/provider"
	"github.com/triptych/triptych/provider/base/httpclient"
	"github.com/triptych/triptych/ui/internal/serve"
)

const backendKeyVariable = "TRIPTYCH_API_KEY"

// builtinServers returns the built-in tools and the toolsets that are on.
func (a *app) builtinServers(ctx context.Context) ([]mcpconn.Server, error) {
	cfg := a.cfg
	servers := []mcpconn.Server{native.Server(native.Options{
		ReadBytes: cfg.ReadfileBytes, Timeout: cfg.ToolTimeout(),
		Bash: cfg.BashEnabled, Environ: a.childEnviron(),
		FetchInsecure: cfg.WebfetchInsecure, FetchPrivate: cfg.WebfetchPrivate, Proxy: http.ProxyFromEnvironment,
	})}
	if !cfg.Memory && len(cfg.Knowledge)+len(cfg.Data) == 0 {
		return servers, nil
	}
	toolsets, err := a.toolsets()
	if err != nil {
		return nil, err
	}
	if cfg.Memory {
		servers = append(servers, toolsets.MemoryServer(cfg.User))
	}
	if len(cfg.Knowledge) > 0 {
		servers = append(servers, toolsets.KnowledgeServer(cfg.Knowledge))
	}
	if len(cfg.Data) > 0 {
		servers = append(servers, toolsets.DataServer(cfg.Data))
	}
	err = toolsets.CheckNames(ctx, cfg.Knowledge, cfg.Data)
	if errors.Is(err, errkind.NotFound) || errors.Is(err, errkind.Invalid) {
		err = badUsage(err)
	}
	return servers, err
}

// toolsets returns those of the backend if there is one, else this machine's.
func (a *app) toolsets() (toolsets toolset.Services, err error) {
	if a.cfg.Backend != "" {
		client, err := a.backend()
		if err != nil {
			return toolsets, err
		}
		toolsets = toolset.Remote(client)
		if a.cfg.FromFlag("embedding_model") {
			a.notify("--embedding-model has no effect with a backend; give it to `triptych serve`")
		}
	} else {
		engine, err := a.searchEngine()
		if err != nil {
			return toolsets, err
		}
		stores := toolset.Open(a.cfg.Dirs.Data, toolset.Options{Engine: engine, Warn: func(text string) { a.notify("%s", text) }})
		a.onExit(func() { _ = stores.Close() })
		toolsets = stores.Services()
	}
	toolsets.Model, toolsets.Timeout = a.answerWith(a.answeringModel), a.cfg.ToolTimeout()
	return toolsets, nil
}

func (a *app) searchEngine() (search.Engine, error) {
	embedder, err := a.embedder()
	if embedder == nil || err != nil {
		return search.Engine{}, err
	}
	return search.Engine{Embedder: embedder, Model: embedder.Name()}, nil
}

// answeringModel is the model that the chat has now, or else the one that the settings name.
func (a *app) answeringModel() (provider.Provider, error) {
	if current := a.chatModel.Load(); current != nil {
		return *current, nil
	}
	return a.model()
}

// answerWith makes the model call of knowledge.query.
func (a *app) answerWith(current func() (provider.Provider, error)) knowledge.Model {
	return func(ctx context.Context, instructions, prompt string) (string, error) {
		model, err := current()
		if err != nil {
			return "", err
		}
		if model == nil {
			return "", knowledge.ErrNoModel
		}
		request := a.requestDefaults()
		request.Messages = []provider.Message{{Role: provider.RoleSystem, Content: instructions}, {Role: provider.RoleUser, Content: prompt}}
		delete(request.Params, "tool_choice") // It is meant for the chat; this call has no tools.
		reply, err := a.charged(model, "knowledge").Chat(ctx, request, nil)
		return reply.Message.Content, err
	}
}

func (a *app) requestDefaults() provider.Request {
	params, _ := a.cfg.RequestParams() // checked when the settings were loaded
	return provider.Request{
		Effort: a.cfg.ReasoningEffort, ThinkingBudget: a.cfg.ThinkingBudget, Temperature: a.cfg.Temperature, MaxTokens: a.cfg.MaxTokens, Params: params,
	}
}

func (a *app) backend() (*backend.Client, error) {
	client, err := httpclient.New(a.cfg.MCPCABundle, false)
	if err != nil {
		return nil, badUsage(err)
	}
	remote, err := backend.New(a.cfg.Backend, a.cfg.Env.Get(backendKeyVariable), client)
	if err != nil {
		return nil, badUsagef("%s: %w", a.cfg.Source("backend"), err)
	}
	return remote, nil
}

// backendModel is the model of a client that has none of its own, or nil if there is no backend either.
func (a *app) backendModel() (provider.Provider, error) {
	if a.cfg.Backend == "" {
		return nil, nil
	}
	remote, err := a.backend()
	if err != nil {
		return nil, err
	}
	baseURL, client := remote.ModelEndpoint()
	model, err := provider.New(provider.Config{
		Model: serve.ModelName, BaseURL: baseURL, API: provider.APIChat, APIKey: a.cfg.Env.Get(backendKeyVariable),
		HTTPClient: client, Secrets: a.secrets, IdleTimeout: a.cfg.ReplySilence(),
		MaxRetries: 1, // The backend has made its own tries.
	})
	if err != nil {
		return nil, badUsage(err)
	}
	return a.logModel(model), nil
}
