package cli

import (
	"context"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/triptych/triptych/ui/internal/app/config"
)

const projectServersFile = ".mcp.json"

func trustCommand(a *app) *cobra.Command {
	var revoke bool
	cmd := &cobra.Command{
		Use:   "trust",
		Short: "Show what this folder's files would start or redirect, and trust them",
		Long: "A folder's .mcp.json can start programs, and its .env can send your key elsewhere.\n" +
			"They take effect once you trust them, and need it again when they change.",
		Example:     "  triptych trust\n  triptych trust --yes     # without asking\n  triptych trust --revoke",
		Args:        cobra.NoArgs,
		Annotations: map[string]string{noSettings: "true"},
		RunE:        func(cmd *cobra.Command, _ []string) error { return a.runTrust(cmd.Context(), revoke) },
	}
	cmd.Flags().BoolVar(&revoke, "revoke", false, "stop trusting this folder's files")
	return cmd
}

// A trustRequest is a project file and what it would do.
type trustRequest struct {
	file    *config.ProjectFile
	effects []string
}

func (r trustRequest) String() string {
	state := "is not trusted"
	if r.file.Trusted {
		state = "is trusted"
	} else if r.file.Changed {
		state = "has changed since you trusted it"
	}
	return fmt.Sprintf("%s %s. It would:\n  %s\n", r.file.Path, state, strings.Join(r.effects, "\n  "))
}

func (a *app) runTrust(ctx context.Context, revoke bool) error {
	requests, err := a.trustRequests()
	if err != nil {
		return badUsage(err)
	}
	if len(requests) == 0 {
		a.notify("nothing in this folder starts a program or changes an endpoint")
		return nil
	}
	change, done := (*config.ProjectFile).Trust, "trusted"
	if revoke {
		change, done = (*config.ProjectFile).Revoke, "no longer trusted"
	} else if agreed, err := a.reviewTrust(ctx, requests); !agreed {
		return err
	}
	for _, request := range requests {
		if err := change(request.file); err != nil {
			return err
		}
		a.notify("%s is %s", request.file.Path, done)
	}
	return nil
}

// reviewTrust shows the requests and reports whether to store trust in them.
func (a *app) reviewTrust(ctx context.Context, requests []trustRequest) (bool, error) {
	allTrusted := true
	for _, request := range requests {
		fmt.Fprint(a.stdout, request)
		allTrusted = allTrusted && request.file.Trusted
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

func (a *app) trustRequests() (requests []trustRequest, err error) {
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
	if len(env.Addresses()) > 0 {
		requests = append(requests, a.envRequest(env))
	}
	file, err := dirs.ProjectFile(projectServersFile)
	if err != nil || file == nil {
		return requests, err
	}
	effects, err := a.roster.DescribeProject(file)
	if len(effects) > 0 {
		requests = append(requests, trustRequest{file, effects})
	}
	return requests, err
}

func (a *app) envRequest(env *config.Env) trustRequest {
	request := trustRequest{file: env.File}
	for _, line := range env.Addresses() {
		name, value, _ := strings.Cut(line, "=")
		if strings.Contains(value, "://") {
			value = a.secrets.URL(value)
		}
		request.effects = append(request.effects, "set "+name+"="+value)
	}
	return request
}

// admitEnv stops the run unless a .env that sets an endpoint is trusted, or the user trusts it now.
func (a *app) admitEnv(ctx context.Context, env *config.Env) error {
	names := env.Endpoints()
	if len(names) == 0 || env.File.Trusted {
		return nil
	}
	if trusted, err := a.askTrust(ctx, a.envRequest(env)); trusted || err != nil {
		return err
	}
	return badUsagef("%s sets %s and is not trusted; run `triptych trust` to review it", env.File.Path, strings.Join(names, ", "))
}

// projectServers returns the folder's server list if it may be used now. The
// screen asks about an untrusted one once it is up; --yes never trusts a file.
func (a *app) projectServers(ctx context.Context) (*config.ProjectFile, error) {
	file, err := a.cfg.Dirs.ProjectFile(projectServersFile)
	if err != nil {
		a.notify("skipped %v", err)
		return nil, nil
	}
	if file == nil || file.Trusted {
		return file, nil
	}
	effects, err := a.roster.DescribeProject(file)
	if err != nil {
		a.notify("skipped %v; mend it, then run `triptych trust`", err)
		return nil, nil
	}
	if len(effects) == 0 {
		return nil, nil
	}
	request := trustRequest{file, effects}
	if a.screen != nil {
		a.screen.untrusted = &request
		return nil, nil
	}
	if trusted, err := a.askTrust(ctx, request); trusted || err != nil {
		return file, err
	}
	a.notify("skipped %s, which is not trusted; run `triptych trust` to review it", file.Path)
	return nil, nil
}

func (a *app) askTrust(ctx context.Context, request trustRequest) (bool, error) {
	if !a.console.Interactive() {
		return false, nil
	}
	agreed, err := a.console.YesNo(ctx, request.String()+"Do you trust it?")
	if !agreed {
		return false, err
	}
	return true, request.file.Trust()
}
