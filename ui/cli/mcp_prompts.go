package cli

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"

	"github.com/spf13/cobra"
	"github.com/tidwall/gjson"

	"github.com/triptych/triptych/mcpconn"
)

func mcpPromptsCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{Use: "prompts", Short: "List the prompts and their arguments", Args: cobra.NoArgs}
	asJSON := jsonFlag(cmd, "print an array of the servers' own definitions")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		return a.printListing(cmd.Context(), "prompts", *asJSON, func(s mcpconn.Status, add func(json.RawMessage, ...string)) {
			for _, p := range s.Prompts {
				var names []string
				for _, argument := range p.Arguments {
					if argument.Required {
						names = append(names, argument.Name)
					} else {
						names = append(names, "["+argument.Name+"]")
					}
				}
				add(p.Raw, s.Name+"/"+p.Name, strings.Join(names, " "), summary(p.Description))
			}
		})
	}
	return cmd
}

func mcpPromptCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:     "prompt NAME [JSON]",
		Short:   "Print a prompt with its arguments filled in",
		Example: `  triptych mcp prompt plant/diagnose '{"pump":"P2"}' | triptych ask`,
		Args:    cobra.RangeArgs(1, 2),
	}
	asJSON := jsonFlag(cmd, "print the raw result")
	cmd.RunE = func(cmd *cobra.Command, args []string) error { return a.runMCPPrompt(cmd.Context(), args, *asJSON) }
	return cmd
}

func (a *app) runMCPPrompt(ctx context.Context, args []string, asJSON bool) error {
	given, err := jsonArgument(ctx, args)
	if err != nil {
		return err
	}
	arguments := map[string]string{} // the protocol takes only text
	for name, value := range gjson.ParseBytes(given).ForEach {
		if value.Type != gjson.Null {
			arguments[name.Str] = value.String()
		}
	}
	c, err := a.connectServers(ctx, args[0], true)
	if err != nil {
		return err
	}
	_ = a.reportServers(c) // another server's failure is not this one's
	prompt, err := c.FindPrompt(args[0])
	if err != nil {
		return err
	}
	for _, argument := range prompt.Arguments {
		if _, found := arguments[argument.Name]; argument.Required && !found {
			return fmt.Errorf(`%s needs the argument %q, as in '{%[2]q:"…"}'`, prompt.Name, argument.Name)
		}
	}
	if asJSON {
		return a.printRawResult(ctx, c, prompt.Server, "prompts/get", struct {
			Name      string            `json:"name"`
			Arguments map[string]string `json:"arguments"`
		}{prompt.Name, arguments})
	}
	messages, err := c.GetPrompt(ctx, prompt.Server, prompt.Name, arguments)
	if err != nil {
		return err
	}
	parts := make([]string, len(messages))
	for i, m := range messages {
		if parts[i] = m.Content.String(); len(messages) > 1 {
			parts[i] = m.Role + ": " + parts[i]
		}
	}
	return a.console.Text(strings.Join(parts, "\n\n"))
}
