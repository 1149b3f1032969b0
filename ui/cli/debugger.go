package cli

import (
	"github.com/triptych/triptych/mcpconn"
	"github.com/triptych/triptych/ui/internal/app/apikeys"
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
		KeyVariable: func(address string) string { return apikeys.VariableFor(a.cfg.Env, address) },
	}
}
