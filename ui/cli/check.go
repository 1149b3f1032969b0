package cli

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/triptych/triptych/mcpconn"
	"github.com/triptych/triptych/ui/internal/app/checks"
	"github.com/triptych/triptych/ui/internal/app/junit"
	"github.com/triptych/triptych/ui/internal/app/roster"
	"github.com/triptych/triptych/ui/internal/widget/look"
)

func checkCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "check FILE…",
		Short: "Rerun saved calls, and fail if a result is not as expected",
		Long: "Makes each file's calls in order, with no model and without asking, and prints what differs.\n" +
			"The Trace pane saves a call as a check.",
		Example: `  triptych mcp check checks.yaml --mcp ./server.py`,
		Args:    cobra.MinimumNArgs(1),
	}
	asJSON := jsonFlag(cmd, "print an array with an object for each check")
	report := junitFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, paths []string) error {
		return a.runChecks(cmd.Context(), paths, *asJSON, *report)
	}
	return cmd
}

func (a *app) runChecks(ctx context.Context, paths []string, asJSON bool, report string) error {
	var all []checks.Check
	for _, path := range paths {
		list, err := checks.Read(path)
		if err != nil {
			return badUsage(err)
		}
		all = append(all, list...)
	}
	servers, err := a.connectServers(ctx, "", false)
	if err != nil {
		return err
	}
	_ = a.reportServers(servers) // a server that failed fails the checks that need it, and only those

	outcomes, tests, failed := make([]checks.Outcome, len(all)), make([]junit.Test, len(all)), 0
	for i, check := range all {
		outcome := check.Try(ctx, servers.Hub, a.standIns(servers.Hub), a.secrets)
		if err := ctx.Err(); err != nil {
			return err
		}
		outcomes[i], tests[i] = outcome, junit.Test{Class: check.File, Name: check.Name, Took: outcome.Took, Failure: strings.Join(outcome.Problems, "\n")}
		if !outcome.Passed {
			failed++
		}
		if !asJSON {
			fmt.Fprint(a.stdout, checkText(outcome))
		}
	}
	if asJSON {
		err = printJSON(a, outcomes)
	} else {
		_, err = fmt.Fprintf(a.stdout, "%d passed, %d failed\n", len(all)-failed, failed)
	}
	if report != "" {
		err = errors.Join(err, junit.Write(report, "triptych mcp check", tests))
	}
	if err == nil && failed > 0 {
		return errReported
	}
	return err
}

func junitFlag(cmd *cobra.Command) *string {
	return cmd.Flags().String("junit", "", "also write a JUnit report to `FILE`")
}

// standIns are the servers that may take the place of one that a check names.
func (a *app) standIns(hub *mcpconn.Hub) (names []string) {
	for _, server := range hub.Servers() {
		if a.roster.Origin(server.Name) == roster.CommandLine {
			names = append(names, server.Name)
		}
	}
	return names
}

func checkText(o checks.Outcome) string {
	name := strings.Join(strings.Fields(o.Name), " ")
	if o.Passed {
		return fmt.Sprintf("ok    %s (%s)\n", name, look.Duration(o.Took))
	}
	const indent = "\n      "
	details := strings.ReplaceAll(strings.TrimRight(strings.Join(o.Problems, "\n"), "\n"), "\n", indent)
	return fmt.Sprintf("FAIL  %s (%s:%d)%s%s\n", name, o.File, o.Line, indent, details)
}
