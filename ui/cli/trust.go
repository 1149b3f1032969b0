package cli

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/triptych/triptych/ui/internal/app/config"
	"github.com/triptych/triptych/ui/internal/app/trust"
)

func trustCommand(a *app) *cobra.Command {
	var revoke bool
	cmd := &cobra.Command{
		Use:   "trust",
		Short: "Review and trust this folder's .mcp.json, .env, instructions and skills",
		Long: "A folder's .mcp.json can start programs, its .env can send your key elsewhere,\n" +
			"and its AGENTS.md and skills give the model instructions.\n" +
			"They are used only once you trust them. If one changes, you must trust it again.",
		Example:     "  triptych trust\n  triptych trust --yes     # without asking\n  triptych trust --revoke",
		Args:        cobra.NoArgs,
		Annotations: map[string]string{noSettings: "true"},
		RunE:        func(cmd *cobra.Command, _ []string) error { return a.runTrust(cmd.Context(), revoke) },
	}
	cmd.Flags().BoolVar(&revoke, "revoke", false, "stop trusting this folder's files")
	return cmd
}

func (a *app) runTrust(ctx context.Context, revoke bool) error {
	requests, err := a.trustRequests()
	if err != nil {
		return badUsage(err)
	}
	if len(requests) == 0 {
		a.notify("nothing in this folder starts a program or changes an endpoint, and it has no instructions or skills")
		return nil
	}
	change, done := (*config.ProjectFile).Trust, "trusted"
	if revoke {
		change, done = (*config.ProjectFile).Revoke, "no longer trusted"
	} else if agreed, err := a.reviewTrust(ctx, requests); !agreed {
		return err
	}
	for _, request := range requests {
		if err := change(request.File); err != nil {
			return err
		}
		a.notify("%s is %s", request.File.Path, done)
	}
	return nil
}

// reviewTrust shows the requests and reports whether to store trust in them.
func (a *app) reviewTrust(ctx context.Context, requests []trust.Request) (bool, error) {
	allTrusted := true
	for _, request := range requests {
		fmt.Fprint(a.stdout, a.secrets.String(request.String()))
		allTrusted = allTrusted && request.File.Trusted
	}
	if allTrusted {
		return false, nil
	}
	agreed, err := a.confirm(ctx, "Trust these files?")
	if err == nil && !agreed {
		a.notify("nothing was trusted")
		err = errReported
	}
	return agreed, err
}

func (a *app) trustRequests() (requests []trust.Request, err error) {
	dirs, err := config.FindDirs()
	if err != nil {
		return nil, err
	}
	env, err := config.LoadEnv(dirs)
	if err != nil {
		return nil, err
	}
	if err := a.useSettings(dirs, env); err != nil {
		return nil, err
	}
	if requests, err = trust.Guidance(dirs); err != nil {
		return nil, err
	}
	others, err := a.gate().Requests(dirs, env)
	return append(requests, others...), err
}

func (a *app) gate() trust.Gate {
	gate := trust.Gate{Secrets: a.secrets, Describe: a.roster.DescribeProject, Notify: a.notify}
	if a.console.Interactive() {
		gate.Ask = a.console.YesNo
	}
	return gate
}

// projectServers returns the folder's server list if it may be used now. The screen asks about an untrusted one once it is up.
func (a *app) projectServers(ctx context.Context) (*config.ProjectFile, error) {
	file, untrusted := a.gate().Servers(a.cfg.Dirs)
	if a.screen != nil {
		a.screen.untrusted = untrusted
	} else if untrusted != nil {
		return a.gate().Admit(ctx, *untrusted)
	}
	return file, nil
}
