package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/triptych/triptych/mcpconn/serverlist"
	"github.com/triptych/triptych/provider/base/suggest"
	"github.com/triptych/triptych/ui/internal/app/roster"
)

func mcpAddCommand(a *app) *cobra.Command {
	var f roster.AddFlags
	cmd := &cobra.Command{
		Use:   "add [NAME] ENDPOINT",
		Short: "Save a server, so that every run starts it",
		Long: "Saves a URL, script or command line in the server list, and starts nothing.\n" +
			"A ${VARIABLE} is saved as it is, and filled in at each start.\n" +
			"For a registry's server.json it asks for the inputs, and shows the whole command first.",
		Example: `  triptych mcp add plant ./server.py --env SITE=north
  triptych mcp add files -- npx -y @modelcontextprotocol/server-filesystem ~/notes
  triptych mcp add tickets https://example.com/mcp --header 'Authorization: Bearer ${TICKETS_TOKEN}'
  triptych mcp add weather server.json --input UNITS=metric`,
		Args: cobra.MinimumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			if _, err := a.roster.Stored().Read(); err != nil {
				return badUsage(err)
			}
			entry, err := a.newEntry(cmd.Context(), args, cmd.ArgsLenAtDash(), f)
			if err != nil {
				return err
			}
			if a.cfg.FromFlag("protocol") {
				entry.Protocol = a.cfg.Protocol
			}
			if a.cfg.FromFlag("timeout") {
				entry.Timeout = max(a.cfg.ToolTimeout().Milliseconds(), 1000)
			}
			if err := a.roster.Stored().Add(entry.Anchored(a.cfg.Dirs.Work)); err != nil {
				return err
			}
			a.notify("added %s to %s; `triptych mcp list` tries it", entry.Name, a.roster.Stored())
			return nil
		},
	}
	cmd.SetFlagErrorFunc(func(cmd *cobra.Command, err error) error {
		return fmt.Errorf("%w\nIf that flag is the server's own, write `triptych mcp add NAME -- COMMAND…`", explainFlagError(cmd, err))
	})
	flags := cmd.Flags()
	flags.StringArrayVar(&f.Env, "env", nil, "a variable for the command, as `NAME=VALUE` (repeatable)")
	flags.StringVar(&f.Dir, "cwd", "", "the `FOLDER` that the command runs in")
	flags.StringArrayVar(&f.Headers, "header", nil, "a header for the URL, as `'NAME: VALUE'` (repeatable)")
	flags.StringVar(&f.Transport, "transport", "", "the `KIND` of transport to try first: http or sse")
	flags.StringVar(&f.OAuth.ClientID, "client-id", "", "the `ID` of an OAuth client registered beforehand")
	flags.StringVar(&f.OAuth.ClientSecret, "client-secret", "", "that client's `SECRET`; write '${VARIABLE}' to keep it out of the file")
	flags.StringVar(&f.OAuth.RedirectURI, "redirect-uri", "", "the loopback `URL` that it was registered with")
	flags.StringSliceVar(&f.OAuth.Scopes, "scopes", nil, "the `LIST` of scopes to ask for")
	flags.BoolVar(&f.ClientCredentials, "client-credentials", false, "sign in as the client itself, with no browser")
	flags.StringVar(&f.KeyFile, "private-key", "", "a PEM `FILE` with the client's private key, in place of a secret")
	flags.StringVar(&f.OAuth.KeyID, "key-id", "", "that key's `ID`, if the issuer wants one")
	flags.StringArrayVar(&f.Inputs, "input", nil, "an input of a server.json, as `NAME=VALUE` (repeatable)")
	flags.IntVar(&f.Pick, "pick", 0, "use package or address number `N` of a server.json")
	return cmd
}

// newEntry reads the arguments of `mcp add`. What a server.json would run is shown, and needs a yes.
func (a *app) newEntry(ctx context.Context, args []string, dashAt int, f roster.AddFlags) (serverlist.Entry, error) {
	if !roster.IsPublished(args, dashAt) {
		entry, err := roster.NewEntry(args, dashAt, f)
		return entry, badUsage(err)
	}
	var prompt roster.Prompt
	if a.console.Interactive() && !a.cfg.Yes {
		prompt = func(question string) (string, error) { return a.console.Line(ctx, question) }
	}
	entry, err := a.roster.PublishedEntry(args, f, prompt)
	if err != nil {
		return entry, cmp.Or(ctx.Err(), badUsage(err))
	}
	if err := a.console.Text(a.secrets.String(strings.Join(roster.Describe(entry), "\n"))); err != nil {
		return entry, err
	}
	if agreed, err := a.confirm(ctx, "Add it to your list?"); !agreed {
		return entry, cmp.Or(err, errors.New("nothing was added"))
	}
	return entry, nil
}

func mcpRemoveCommand(a *app) *cobra.Command {
	return &cobra.Command{
		Use:   "remove NAME",
		Short: "Remove a server from the saved list",
		Args:  cobra.ExactArgs(1),
		RunE: func(_ *cobra.Command, args []string) error {
			list, err := a.roster.Stored().Read()
			if err != nil {
				return badUsage(err)
			}
			var names []string
			for _, entry := range list.Entries {
				names = append(names, entry.Name)
			}
			if !slices.Contains(names, args[0]) {
				return fmt.Errorf("%s has no server called %q%s", list.Path, args[0], suggest.Hint(args[0], names))
			}
			if err := a.roster.Stored().Remove(args[0]); err != nil {
				return err
			}
			a.notify("removed %s from %s", args[0], list.Path)
			return nil
		},
	}
}
