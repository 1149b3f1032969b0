package cli

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/triptych/triptych/ui/internal/app/checks"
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
	cmd.RunE = func(cmd *cobra.Command, paths []string) error { return a.runChecks(cmd.Context(), paths, *asJSON) }
	return cmd
}

// checkOutcome is one item of `mcp check --json`.
type checkOutcome struct {
	Name     string   `json:"name"`
	File     string   `json:"file"`
	Line     int      `json:"line"`
	Passed   bool     `json:"passed"`
	Problems []string `json:"problems"`
}

func (a *app) runChecks(ctx context.Context, paths []string, asJSON bool) error {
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

	var standIns []string
	for _, server := range servers.Statuses {
		if a.roster.Origin(server.Name) == roster.CommandLine {
			standIns = append(standIns, server.Name)
		}
	}
	outcomes, failed := make([]checkOutcome, len(all)), 0
	for i, check := range all {
		began := time.Now()
		problems := check.Run(ctx, servers.Hub, standIns)
		if err := ctx.Err(); err != nil {
			return err
		}
		for i := range problems {
			problems[i] = a.secrets.String(problems[i])
		}
		if outcomes[i] = (checkOutcome{check.Name, check.File, check.Line, len(problems) == 0, append([]string{}, problems...)}); !outcomes[i].Passed {
			failed++
		}
		if !asJSON {
			fmt.Fprint(a.stdout, outcomes[i].text(time.Since(began)))
		}
	}
	if asJSON {
		err = printJSON(a, outcomes)
	} else {
		_, err = fmt.Fprintf(a.stdout, "%d passed, %d failed\n", len(all)-failed, failed)
	}
	if err == nil && failed > 0 {
		return errReported
	}
	return err
}

func (o checkOutcome) text(took time.Duration) string {
	name := strings.Join(strings.Fields(o.Name), " ")
	if o.Passed {
		return fmt.Sprintf("ok    %s (%s)\n", name, look.Duration(took))
	}
	const indent = "\n      "
	details := strings.ReplaceAll(strings.TrimRight(strings.Join(o.Problems, "\n"), "\n"), "\n", indent)
	return fmt.Sprintf("FAIL  %s (%s:%d)%s%s\n", name, o.File, o.Line, indent, details)
}
