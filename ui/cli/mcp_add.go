package cli

import (
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"github.com/triptych/triptych/provider/base/suggest"
	"github.com/triptych/triptych/ui/internal/app/roster"
)

func mcpAddCommand(a *app) *cobra.Command {
	var f roster.AddFlags
	cmd := &cobra.Command{
		Use:   "add [NAME] ENDPOINT",
		Short: "Save a server, so that every run starts it",
		Long: "Saves a URL, script or command line in the server list, and starts nothing.\n" +
			"A ${VARIABLE} is saved as it is, and filled in at each start.",
		Example: `  triptych mcp add plant ./server.py --env SITE=north
  triptych mcp add files -- npx -y @modelcontextprotocol/server-filesystem ~/notes
  triptych mcp add tickets https://example.com/mcp --header 'Authorization: Bearer ${TICKETS_TOKEN}'`,
		Args: cobra.MinimumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			entry, err := roster.NewEntry(args, cmd.ArgsLenAtDash(), f)
			if err != nil {
				return badUsage(err)
			}
			if a.cfg.FromFlag("timeout") {
				entry.Timeout = max(a.cfg.ToolTimeout().Milliseconds(), 1000)
			}
			if _, err := a.roster.Stored().Read(); err != nil {
				return badUsage(err)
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
	flags.StringVar(&f.Transport, "transport", "", "the `KIND` to try first: http or sse")
	flags.StringVar(&f.OAuth.ClientID, "client-id", "", "the `ID` of an OAuth client registered beforehand")
	flags.StringVar(&f.OAuth.ClientSecret, "client-secret", "", "its `SECRET`, best as '${VARIABLE}'")
	flags.StringVar(&f.OAuth.RedirectURI, "redirect-uri", "", "the loopback `URL` that it was registered with")
	flags.StringSliceVar(&f.OAuth.Scopes, "scopes", nil, "the `LIST` of scopes to ask for")
	return cmd
}

func mcpRemoveCommand(a *app) *cobra.Command {
	return &cobra.Command{
		Use:   "remove NAME",
		Short: "Take a server out of the saved list",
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
