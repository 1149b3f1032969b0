package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"mime"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/triptych/triptych/mcpconn"
	"github.com/triptych/triptych/ui/internal/config"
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
	return showFlags(cmd, config.GroupServers, config.GroupToolsets)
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
	tool, err := c.Resolve(args[0])
	// Another server's failure is not this call's, but may be why the tool is missing.
	if failed := a.reportServers(c); failed != nil && err != nil && !slices.ContainsFunc(c.ready(), func(s mcpconn.Status) bool { return !s.Builtin }) {
		return failed
	}
	if errors.Is(err, mcpconn.ErrUnknownTool) && len(c.statuses) == 1 && c.statuses[0].State == mcpconn.StateOff {
		return fmt.Errorf("%s is switched off; start it with --servers %[1]s", c.statuses[0].Name)
	}
	if err != nil {
		return err
	}
	if meant := a.failedEndpoint(c); meant != "" && !tool.Builtin && !a.namedForThisRun(tool.Server) {
		return fmt.Errorf("%s failed, and nothing was called in its place; to call the listed server, write %s/%s", meant, tool.Server, tool.Name)
	}
	var shown time.Time
	result, err := c.Call(ctx, mcpconn.Call{Server: tool.Server, Tool: tool.Name, Arguments: arguments, OnProgress: func(p mcpconn.Progress) {
		if time.Since(shown) > 200*time.Millisecond {
			shown = time.Now()
			a.printDim(progressLine(p))
		}
	}})
	if err != nil {
		return err
	}
	if asJSON {
		err = printJSON(a, result.Raw)
	} else {
		err = a.printText(result.Text())
	}
	for _, warning := range result.Warnings {
		a.notify("warning: %s", warning)
	}
	if err = errors.Join(err, a.saveContents(saveDir, tool.Alias, result.Content)); err == nil && result.IsError {
		a.notify("%s failed", tool.Name)
		return errReported
	}
	return err
}

// failedEndpoint names a server of the command line that failed, and so may be the one that a bare name meant.
func (a *app) failedEndpoint(c *connected) string {
	for _, s := range c.statuses {
		if s.Err != nil && a.namedForThisRun(s.Name) {
			return s.Name
		}
	}
	return ""
}

func (a *app) namedForThisRun(server string) bool {
	origin := a.knownServers.origin(server)
	return origin == fromEndpoint || origin == fromNamedFile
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

// printText writes a result that ends in a line break.
func (a *app) printText(text string) error {
	if !strings.HasSuffix(text, "\n") {
		text += "\n"
	}
	_, err := io.WriteString(a.stdout, text)
	return err
}

// saveContents writes what is no text to new files. The server has no say in their names.
func (a *app) saveContents(dir, stem string, contents []mcpconn.Content) error {
	contents = slices.DeleteFunc(slices.Clone(contents), func(c mcpconn.Content) bool { return c.Data == nil })
	if dir == "" || len(contents) == 0 {
		if len(contents) > 0 && isTerminal(os.Stdout) {
			a.notify("--save FOLDER keeps what a terminal cannot show")
		}
		return nil
	}
	if err := os.MkdirAll(dir, 0o750); err != nil {
		return err
	}
	for n := 1; len(contents) > 0; n++ {
		path := filepath.Join(dir, fmt.Sprintf("%s-%d%s", stem, n, extensionOf(contents[0].MIME)))
		file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
		if errors.Is(err, fs.ErrExist) {
			continue
		}
		if err != nil {
			return err
		}
		_, err = file.Write(contents[0].Data)
		if err := errors.Join(err, file.Close()); err != nil {
			return err
		}
		a.notify("saved %s", path)
		contents = contents[1:]
	}
	return nil
}

func extensionOf(mimeType string) string {
	extensions, _ := mime.ExtensionsByType(mimeType)
	_, subtype, _ := strings.Cut(mimeType, "/")
	switch {
	case mimeType == "audio/mpeg":
		return ".mp3"
	case slices.Contains(extensions, "."+subtype) || slices.Contains([]string{"wav", "ogg", "flac"}, subtype):
		return "." + subtype
	case len(extensions) > 0 && subtype != "octet-stream":
		return extensions[0]
	}
	return ".bin"
}
