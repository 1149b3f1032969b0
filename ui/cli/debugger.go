package cli

import (
	"net/url"
	"strings"

	"github.com/triptych/triptych/mcpconn"
	"github.com/triptych/triptych/provider/profiles"
	"github.com/triptych/triptych/ui/internal/screen/sessions"
	"github.com/triptych/triptych/ui/internal/screen/trace"
	"github.com/triptych/triptych/ui/internal/widget/shell"
)

// chatCommands returns /sessions and /export. Renamed is told the open chat's new title.
func (a *app) chatCommands(s *shell.Shell, renamed func(title string)) []shell.Command {
	options := a.sessionsOptions()
	options.Renamed = renamed
	return sessions.Commands(s, options)
}

func (a *app) traceOptions(hub *mcpconn.Hub) trace.Options {
	return trace.Options{
		Secrets:     a.secrets,
		CallCommand: func(server string) []string { return a.roster.FlagsToReach(hub, server) },
		KeyVariable: a.keyVariableFor,
	}
}

// keyVariableFor names the variable that holds the key for a model's URL. For an
// endpoint whose key is in none, it is one that no other provider's key is in.
func (a *app) keyVariableFor(address string) string {
	if parsed, err := url.Parse(address); err == nil {
		// Any server may be on a local provider's port.
		if profile, known := profiles.At(parsed); known && (!profile.Local || strings.HasPrefix(address, profile.BaseURL+"/")) {
			return profile.KeyVars[0]
		}
	}
	if base := a.cfg.Env.Get("OPENAI_BASE_URL"); base != "" && strings.HasPrefix(address, strings.TrimSuffix(base, "/")+"/") {
		return "OPENAI_API_KEY"
	}
	return "API_KEY"
}
