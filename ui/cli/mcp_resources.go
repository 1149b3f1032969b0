package cli

import (
	"cmp"
	"context"
	"encoding/json"
	"io"
	"os"

	"github.com/spf13/cobra"

	"github.com/triptych/triptych/mcpconn"
	"github.com/triptych/triptych/ui/internal/app/roster"
	"github.com/triptych/triptych/ui/internal/plain/console"
)

func mcpResourcesCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{Use: "resources", Short: "List the resources and resource templates", Args: cobra.NoArgs}
	asJSON := jsonFlag(cmd, "print an array of the servers' own definitions")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		return a.printListing(cmd.Context(), "resources", *asJSON, func(s mcpconn.Status, add func(json.RawMessage, ...string)) {
			for _, r := range s.Resources {
				add(r.Raw, s.Name, r.URI, r.MIME, summary(cmp.Or(r.Description, r.Title, r.Name)))
			}
			for _, t := range s.Templates {
				add(t.Raw, s.Name, t.URITemplate, t.MIME, summary(cmp.Or(t.Description, t.Title, t.Name)))
			}
		})
	}
	return cmd
}

// printListing prints what each server that is ready adds: definitions, or rows.
func (a *app) printListing(ctx context.Context, what string, asJSON bool, each func(s mcpconn.Status, add func(json.RawMessage, ...string))) error {
	c, err := a.connectServers(ctx, "", true)
	if err != nil {
		return err
	}
	definitions, rows := []json.RawMessage{}, [][]string{}
	var incomplete error
	for _, s := range c.Ready() {
		each(s, func(definition json.RawMessage, row ...string) {
			definitions, rows = append(definitions, definition), append(rows, row)
		})
		if s.Failed[what+"/list"] != "" {
			incomplete = errReported
		}
	}
	if asJSON {
		err = printJSON(a, definitions)
	} else if err = a.console.Rows(rows); len(rows) == 0 {
		a.notify("no connected server offers %s", what)
	}
	return cmp.Or(err, a.reportServers(c), incomplete)
}

func mcpReadCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "read URI",
		Short: "Print a resource",
		Long:  "Prints a resource. To a pipe or file its bytes are exact. SERVER/URI names the server to ask.",
		Example: `  triptych mcp read plant://manual
  triptych mcp read plant/plant://manual > manual.md`,
		Args: cobra.ExactArgs(1),
	}
	asJSON := jsonFlag(cmd, "print the raw result")
	cmd.RunE = func(cmd *cobra.Command, args []string) error { return a.runMCPRead(cmd.Context(), args[0], *asJSON) }
	return cmd
}

func (a *app) runMCPRead(ctx context.Context, target string, asJSON bool) error {
	c, err := a.connectServers(ctx, target, true)
	if err != nil {
		return err
	}
	_ = a.reportServers(c) // another server's failure is not this one's
	server, uri, err := c.FindResource(target)
	if err != nil {
		return err
	}
	if asJSON {
		return a.printRawResult(ctx, c, server, "resources/read", map[string]string{"uri": uri})
	}
	contents, err := c.ReadResource(ctx, server, uri)
	if err == nil && len(contents) == 0 {
		a.notify("%s has no contents", uri)
	}
	for _, content := range contents {
		switch {
		case console.IsTerminal(os.Stdout) && content.Data != nil:
			err = a.console.Text(content.String())
			a.notify("redirect the output to a file to save it")
		case content.Data != nil:
			_, err = a.stdout.Write(content.Data)
		case console.IsTerminal(os.Stdout) || len(contents) > 1:
			err = a.console.Text(content.Text)
		default:
			_, err = io.WriteString(a.stdout, content.Text)
		}
		if err != nil {
			break
		}
	}
	return err
}

func (a *app) printRawResult(ctx context.Context, c *roster.Connected, server, method string, params any) error {
	encoded, err := json.Marshal(params)
	if err != nil {
		return err
	}
	result, err := c.Request(ctx, server, method, encoded)
	if err != nil {
		return err
	}
	return printJSON(a, result)
}
