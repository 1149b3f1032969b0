package cli

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"

	"github.com/dustin/go-humanize/english"
	"github.com/spf13/cobra"

	"github.com/triptych/triptych/mcpconn"
	"github.com/triptych/triptych/ui/internal/app/roster"
)

// listedStatus is what `mcp list --json` prints for a server.
type listedStatus struct {
	Name           string            `json:"name"`
	State          mcpconn.State     `json:"state"`
	Error          string            `json:"error,omitempty"`
	Source         roster.Origin     `json:"source"`
	Transport      mcpconn.Transport `json:"transport"`
	Endpoint       string            `json:"endpoint,omitempty"`
	Protocol       string            `json:"protocol,omitempty"`
	Implementation string            `json:"implementation,omitempty"`
	Version        string            `json:"version,omitempty"`
	Instructions   string            `json:"instructions,omitempty"`
	Capabilities   json.RawMessage   `json:"capabilities,omitempty"`
	Tools          int               `json:"tools"`
	Resources      int               `json:"resources"`
	Prompts        int               `json:"prompts"`
	Warnings       []string          `json:"warnings,omitempty"`
}

func mcpListCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{Use: "list", Short: "Connect to every server and show its state", Args: cobra.NoArgs}
	asJSON := jsonFlag(cmd, "print an array with an object for each server")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error { return a.runMCPList(cmd.Context(), *asJSON) }
	return cmd
}

func (a *app) runMCPList(ctx context.Context, asJSON bool) error {
	c, err := a.connectServers(ctx, "", true)
	if err != nil {
		return err
	}
	listed, rows, own := []listedStatus{}, [][]string{}, 0
	for _, s := range c.Statuses {
		status := listedStatus{
			Name: s.Name, State: s.State, Source: a.roster.Origin(s.Name), Transport: s.Transport, Endpoint: s.Endpoint,
			Protocol: s.Protocol, Implementation: s.Implementation, Version: s.Version, Instructions: s.Instructions, Capabilities: s.Capabilities,
			Tools: len(s.Tools), Resources: len(s.Resources) + len(s.Templates), Prompts: len(s.Prompts), Warnings: s.Warnings,
		}
		offers := "-"
		if s.Err != nil {
			status.Error = s.Err.Error()
		} else if s.State == mcpconn.StateReady {
			offers = english.Plural(status.Tools, "tool", "")
			if status.Resources > 0 {
				offers += ", " + english.Plural(status.Resources, "resource", "")
			}
			if status.Prompts > 0 {
				offers += ", " + english.Plural(status.Prompts, "prompt", "")
			}
		}
		if status.Source != roster.Builtin {
			own++
		}
		listed = append(listed, status)
		rows = append(rows, []string{s.Name, string(s.State), string(s.Transport), offers, cmp.Or(s.Endpoint, s.Location)})
	}
	if asJSON {
		err = printJSON(a, listed)
	} else if err = a.console.Rows(rows); own == 0 {
		fmt.Fprintln(a.stderr, "No server of your own yet: add one with `triptych mcp add`, or take other clients' with `triptych mcp import`.")
	}
	return cmp.Or(err, a.reportServers(c))
}
