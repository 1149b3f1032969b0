// Package rules points out settings for tools that would not do what the user expects. It is no API.
package rules

import (
	"slices"
	"strings"

	"github.com/triptych/triptych/mcpconn"
	"github.com/triptych/triptych/mcpconn/builtin/manifest"
	"github.com/triptych/triptych/provider/base/suggest"
	"github.com/triptych/triptych/session"
	"github.com/triptych/triptych/ui/internal/app/config"
)

// Lint points out the globs of tools, allow and deny that match no tool.
// One in config.toml may be meant for another folder's servers, so it is noted only if it looks like a typing error.
func Lint(cfg *config.Config, hub *mcpconn.Hub, notify func(format string, args ...any)) {
	tools := hub.Tools()
	var names, notReady []string
	for _, tool := range tools {
		names = append(names, tool.Name, tool.FullName())
	}
	for _, server := range hub.Servers() {
		if server.State != mcpconn.StateReady {
			notReady = append(notReady, server.Name)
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
			case hasServer && slices.Contains(notReady, server):
			case slices.Contains(rule.saved, glob):
				if at := slices.IndexFunc(names, func(name string) bool { return suggest.OneSlip(glob, name) }); at >= 0 && !ours {
					notify("%s %q in config.toml matches no tool; did you mean %q?", rule.key, glob, names[at])
				}
			case ours:
				if builtin.Flag != "" && rule.key != "deny" {
					notify("--%s %s matches no tool: it is off without %s", rule.key, glob, builtin.Flag)
				}
			default:
				notify("--%s %s matches no tool%s", rule.key, glob, hint(glob, tools, names, notReady))
			}
		}
	}
}

func hint(glob string, tools []mcpconn.Tool, names, notReady []string) string {
	for _, tool := range tools {
		names = append(names, tool.Server+"/*")
	}
	if nearest := suggest.Hint(glob, names); nearest != "" {
		return nearest
	}
	if len(notReady) > 0 {
		return " so far; not connected: " + strings.Join(notReady, ", ")
	}
	return "; `triptych mcp tools` lists them"
}

// LintForBatch keeps anyone from relying on a rule that a pipeline ignores.
func LintForBatch(cfg *config.Config, notify func(format string, args ...any)) {
	if cfg.IsSet("tools") {
		notify("%s has no effect on batch: a block may call every tool of its server that is not denied", cfg.Source("tools"))
	}
	for _, rule := range cfg.Deny {
		if server, tool, named := strings.Cut(rule, "/"); named && server != "*" && server != "mcp" {
			notify("%s %s has no effect on batch, where every server is named mcp; %s would", cfg.Source("deny"), rule, tool)
		}
	}
}
