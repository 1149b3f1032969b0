package cli

import (
	"context"

	"github.com/triptych/triptych/mcpconn"
	"github.com/triptych/triptych/provider"
	"github.com/triptych/triptych/provider/redact"
	"github.com/triptych/triptych/session"
	"github.com/triptych/triptych/ui/internal/app/grants"
)

// grants holds what the user has allowed in advance.
func (a *app) grants(tools func() []mcpconn.Tool) *grants.Book {
	return &grants.Book{File: a.cfg.Dirs.DataFile("approvals.json"), Folder: a.cfg.Dirs.Work, Tools: tools, Notify: a.notify}
}

// approver decides the calls of a chat with no screen, where no scope is offered that depends on the other tools.
func (a *app) approver(ask grants.Ask) func(context.Context, session.Approval) (session.Decision, error) {
	return a.grants(func() []mcpconn.Tool { return nil }).Approver(ask)
}

// agent is the settings as an agent, with nobody yet to approve its calls.
func (a *app) agent(model provider.Provider, hub *mcpconn.Hub) session.Agent {
	cfg := a.cfg
	params, _ := cfg.RequestParams() // checked when the settings were loaded
	// Only our own keys are kept from the model. A server's password may be an ordinary word in its results.
	keys := new(redact.Secrets)
	keys.Add(a.keys().Values...)
	return session.Agent{
		Model: model, Hub: hub, Secrets: keys,
		SystemPrompt: cfg.SystemPrompt, Date: cfg.Date,
		Effort: cfg.ReasoningEffort, ThinkingBudget: cfg.ThinkingBudget, Temperature: cfg.Temperature, MaxTokens: cfg.MaxTokens, Params: params,
		MaxIterations: cfg.MaxIterations, MaxCost: cfg.MaxCost, Sequential: cfg.SequentialTools, NoTextCalls: cfg.NoTextCalls, ServerWait: cfg.ToolTimeout(),
		Tools: cfg.ToolGlobs(), ContextWindow: cfg.ContextWindow, Compaction: session.Compaction(cfg.Compaction),
		Rules: session.Rules{Allow: cfg.Allow, Deny: cfg.Deny, AllowAll: cfg.Yes},
	}
}
