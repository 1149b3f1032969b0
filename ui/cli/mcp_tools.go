package cli

import (
	"cmp"
	"context"
	"encoding/json"
	"slices"

	"github.com/spf13/cobra"

	"github.com/triptych/triptych/mcpconn"
	"github.com/triptych/triptych/provider"
	"github.com/triptych/triptych/provider/schema"
	"github.com/triptych/triptych/session"
	"github.com/triptych/triptych/ui/internal/app/roster"
)

func mcpToolsCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "tools",
		Short: "List the tools, and warn of definitions that may cause trouble",
		Args:  cobra.NoArgs,
	}
	asJSON := jsonFlag(cmd, "print an array of the servers' own definitions")
	forModel := cmd.Flags().Bool("openai", false, "print the array that a model gets")
	cmd.MarkFlagsMutuallyExclusive("json", "openai")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error { return a.runMCPTools(cmd.Context(), *asJSON, *forModel) }
	return cmd
}

// listedTools returns the tools that --tools selects, malformed ones and those for an app included.
func (a *app) listedTools(c *roster.Connected) (tools []mcpconn.Tool) {
	agent := a.agent(nil, c.Hub)
	for _, s := range c.Ready() {
		tools = append(tools, s.Tools...)
	}
	return slices.DeleteFunc(tools, func(t mcpconn.Tool) bool {
		t.AppOnly = false
		return a.cfg.ToolGlobs() != nil && !agent.Offers(t)
	})
}

func (a *app) runMCPTools(ctx context.Context, asJSON, forModel bool) error {
	c, err := a.connectServers(ctx, "", false)
	if err != nil {
		return err
	}
	agent := a.agent(nil, c.Hub)
	tools := a.listedTools(c)
	if forModel {
		tools = slices.DeleteFunc(tools, func(t mcpconn.Tool) bool { return !agent.Offers(t) })
	}
	var sound []mcpconn.Tool
	definitions, rows := []json.RawMessage{}, [][]string{}
	for _, t := range tools {
		description := summary(t.Description)
		if t.Problem != "" {
			description = "malformed: " + t.Problem
		} else if t.AppOnly {
			description = "(app only) " + description
		} else if sound = append(sound, t); t.Alias != t.Name {
			description = "(as " + t.Alias + ") " + description
		}
		definitions, rows = append(definitions, t.Raw), append(rows, []string{t.FullName(), description})
	}
	switch {
	case forModel:
		err = printJSON(a, append([]provider.Tool{}, session.ToolsFor(sound)...))
		if chat, _ := agent.Open(session.ConversationOptions{}); chat.Budget(ctx).Searchable > 0 { // an empty history always opens
			a.notify("these tools don't fit one request, so a model gets tool_search first, and then those that it finds")
		}
	case asJSON:
		err = printJSON(a, definitions)
	default:
		err = a.console.Rows(rows)
	}
	for _, t := range tools {
		if t.Problem != "" {
			a.notify("%s/%s is malformed, and not offered to models: %s", t.Server, t.Name, t.Problem)
		} else if !asJSON && !forModel && !t.Builtin {
			for _, warning := range slices.Concat(t.Warnings, schema.Warnings(t.InputSchema)) {
				a.notify("warning: %s/%s: %s", t.Server, t.Name, warning)
			}
		}
	}
	return cmp.Or(err, a.reportServers(c))
}
