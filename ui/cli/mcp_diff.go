package cli

import (
	"context"
	"strings"

	"github.com/dustin/go-humanize/english"
	"github.com/spf13/cobra"

	"github.com/triptych/triptych/ui/internal/app/tooldiff"
)

func mcpDiffCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "diff FILE",
		Short: "Compare the tools with saved ones, and fail on a change that breaks callers",
		Long:  "Compares the live tools with what `mcp tools --json` printed earlier. Give it the same servers and --tools.",
		Example: `  triptych mcp tools --json --mcp ./server.py > tools.json
  triptych mcp diff tools.json --mcp ./server.py`,
		Args: cobra.ExactArgs(1),
	}
	asJSON := jsonFlag(cmd, "print an array with an object for each change")
	cmd.RunE = func(cmd *cobra.Command, args []string) error { return a.runMCPDiff(cmd.Context(), args[0], *asJSON) }
	return cmd
}

func (a *app) runMCPDiff(ctx context.Context, path string, asJSON bool) error {
	saved, err := tooldiff.Read(path)
	if err != nil {
		return badUsage(err)
	}
	c, err := a.connectServers(ctx, "", false)
	if err != nil {
		return err
	}
	if err := a.reportServers(c); err != nil { // Its tools would all pass for removed.
		return err
	}
	changes := tooldiff.Compare(saved, a.listedTools(c))
	rows, breaking := [][]string{}, 0
	for _, change := range changes {
		verdict := "ok"
		if change.Breaking {
			verdict, breaking = "BREAKS", breaking+1
		}
		rows = append(rows, []string{verdict, change.Tool, strings.TrimSpace(change.Path + " " + change.What)})
	}
	if asJSON {
		err = printJSON(a, changes)
	} else {
		err = a.console.Rows(rows)
	}
	if a.notify("%s, %d breaking", english.Plural(len(changes), "change", ""), breaking); err == nil && breaking > 0 {
		return errReported
	}
	return err
}
