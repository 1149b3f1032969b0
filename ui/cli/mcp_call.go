package cli

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/triptych/triptych/mcpconn"
)

func mcpCallCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "call TOOL [JSON]",
		Short: "Call a tool and print its result",
		Long: "Calls a tool, with no approval, and prints its result. The arguments are sent as they are;\n" +
			"\"-\" reads them from standard input. With SERVER/TOOL only that server is started.",
		Example: `  triptych mcp call plant/dp-get '{"point":"P2.FLOW"}'
  triptych mcp call --mcp ./server.py --save shots screenshot`,
		Args: cobra.RangeArgs(1, 2),
	}
	asJSON := jsonFlag(cmd, "print the raw result")
	saveDir := cmd.Flags().String("save", "", "save the result's images, sounds and files in this `FOLDER`")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		return a.runMCPCall(cmd.Context(), args, *asJSON, *saveDir)
	}
	return cmd
}

func (a *app) runMCPCall(ctx context.Context, args []string, asJSON bool, saveDir string) error {
	arguments, err := jsonArgument(ctx, args)
	if err != nil {
		return err
	}
	c, err := a.connectServers(ctx, args[0], false)
	if err != nil {
		return err
	}
	tool, err := a.roster.FindTool(c, args[0])
	// Another server's failure is not this call's, but may be why the tool is missing.
	if failed := a.reportServers(c); failed != nil && tool.Name == "" && !slices.ContainsFunc(c.Ready(), func(s mcpconn.Status) bool { return !s.Builtin }) {
		return failed
	}
	if err != nil {
		return err
	}
	var shown time.Time
	var stderr stderrTail
	result, err := c.Call(ctx, mcpconn.Call{
		Server: tool.Server, Tool: tool.Name, Arguments: arguments, OnFrame: stderr.add,
		OnProgress: func(p mcpconn.Progress) {
			if time.Since(shown) > 200*time.Millisecond {
				shown = time.Now()
				a.console.Dim(progressLine(p))
			}
		},
	})
	if err != nil {
		return err
	}
	if asJSON {
		err = printJSON(a, result.Raw)
	} else {
		err = a.console.Text(result.Text())
	}
	for _, warning := range result.Warnings {
		a.notify("warning: %s", warning)
	}
	if err = errors.Join(err, a.console.SaveContents(saveDir, tool.Alias, result.Content)); err == nil && result.IsError {
		a.console.Dim(strings.Join(stderr, "")) // SDKs give the client a bare "Error executing tool", and write the cause here.
		a.notify("%s failed", tool.Name)
		return errReported
	}
	return err
}

// stderrTail is the last lines that a server wrote to stderr during a call.
type stderrTail []string

func (t *stderrTail) add(f mcpconn.Frame) {
	const kept = 40
	if f.Kind == mcpconn.FrameStderr {
		*t = append((*t)[max(len(*t)+1-kept, 0):], fmt.Sprintf("[stderr] %.1000s\n", f.Data))
	}
}

func progressLine(p mcpconn.Progress) string {
	line := "[progress]"
	if p.Total > 0 {
		line += fmt.Sprintf(" %g/%g", p.Done, p.Total)
	} else if p.Done > 0 {
		line += fmt.Sprintf(" %g", p.Done)
	}
	return strings.TrimSpace(line+" "+summary(p.Message)) + "\n"
}
