package cli

import (
	"context"
	"slices"
	"strings"
	"sync"

	"github.com/triptych/triptych/mcpconn"
	"github.com/triptych/triptych/mcpconn/builtin/manifest"
	"github.com/triptych/triptych/provider/base/suggest"
	"github.com/triptych/triptych/session"
)

// noteIdleRules points out the globs of tools, allow and deny that match no tool.
// One in config.toml may be meant for another folder's servers, so it is noted only if it is one slip from a name.
func (a *app) noteIdleRules(hub *mcpconn.Hub) {
	cfg, tools := a.cfg, hub.Tools()
	var names, away []string
	for _, tool := range tools {
		names = append(names, tool.Name, tool.FullName())
	}
	for _, server := range hub.Servers() {
		if server.State != mcpconn.StateReady {
			away = append(away, server.Name)
		}
	}
	for _, rule := range []struct {
		key          string
		globs, saved []string
	}{{"deny", cfg.Deny, cfg.Saved.Deny}, {"allow", cfg.Allow, cfg.Saved.Allow}, {"tools", cfg.ToolGlobs(), cfg.Saved.Tools}} {
		for _, glob := range rule.globs {
			server, _, hasServer := strings.Cut(glob, "/")
			builtin, ours := manifest.Find(glob)
			switch {
			case slices.ContainsFunc(tools, session.Agent{Tools: []string{glob}}.Offers):
			case hasServer && slices.Contains(away, server):
			case slices.Contains(rule.saved, glob):
				if at := slices.IndexFunc(names, func(name string) bool { return suggest.OneSlip(glob, name) }); at >= 0 && !ours {
					a.notify("%s %q in config.toml matches no tool; did you mean %q?", rule.key, glob, names[at])
				}
			case ours:
				if builtin.Flag != "" && rule.key != "deny" {
					a.notify("--%s %s matches no tool: it is off without %s", rule.key, glob, builtin.Flag)
				}
			default:
				a.notify("--%s %s matches no tool%s", rule.key, glob, idleRuleHint(glob, tools, names, away))
			}
		}
	}
}

func idleRuleHint(glob string, tools []mcpconn.Tool, names, away []string) string {
	for _, tool := range tools {
		names = append(names, tool.Server+"/*")
	}
	if hint := suggest.Hint(glob, names); hint != "" {
		return hint
	}
	if len(away) > 0 {
		return " so far; not connected: " + strings.Join(away, ", ")
	}
	return "; `triptych mcp tools` lists them"
}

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

// noteRulesInBatch keeps anyone from relying on a rule that a pipeline does not heed.
func (a *app) noteRulesInBatch() {
	const runsAll = "a block may call every tool of its server that is not denied"
	if a.cfg.IsSet("tools") {
		a.notify("%s has no effect on batch: %s", a.cfg.Source("tools"), runsAll)
	}
	if a.cfg.FromFlag("allow") {
		a.notify("--allow has no effect on batch: %s", runsAll)
	}
	for _, rule := range a.cfg.Deny {
		if server, tool, named := strings.Cut(rule, "/"); named && server != "*" && server != "mcp" {
			a.notify("%s %s has no effect on batch, where every server is named mcp; %s would", a.cfg.Source("deny"), rule, tool)
		}
	}
}
