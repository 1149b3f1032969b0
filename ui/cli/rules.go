package cli

import (
	"context"
	"sync"

	"github.com/triptych/triptych/mcpconn"
	"github.com/triptych/triptych/session"
	"github.com/triptych/triptych/ui/internal/app/rules"
)

func (a *app) noteIdleRules(hub *mcpconn.Hub) { rules.Lint(a.cfg, hub, a.notify) }

// checkingRules notes idle rules before a turn's first model call, by when the turn has waited for the servers.
func (a *app) checkingRules(hub *mcpconn.Hub, observe func(session.Event)) func(session.Event) {
	check := sync.OnceFunc(func() { a.noteIdleRules(hub) })
	return func(event session.Event) {
		if added, ok := event.(session.Added); ok && added.Entry.Kind == session.KindReply {
			check()
		}
		observe(event)
	}
}

// checkRulesOnceConnected notes idle rules after as long a wait for the servers as a prompt's.
func (a *app) checkRulesOnceConnected(ctx context.Context, hub *mcpconn.Hub) {
	waiting, cancel := context.WithTimeout(ctx, a.cfg.ToolTimeout())
	defer cancel()
	if hub.Wait(waiting); ctx.Err() == nil {
		a.noteIdleRules(hub)
	}
}
