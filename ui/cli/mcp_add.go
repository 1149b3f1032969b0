package cli

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/kballard/go-shellquote"
	"github.com/spf13/cobra"

	"github.com/triptych/triptych/mcpconn"
	"github.com/triptych/triptych/mcpconn/serverlist"
	"github.com/triptych/triptych/provider/suggest"
	"github.com/triptych/triptych/ui/internal/roster"
)

// addFlags are what `mcp add` puts in an entry beside its endpoint.
type addFlags struct {
	env, headers   []string
	dir, transport string
	oauth          serverlist.OAuth
}

func mcpAddCommand(a *app) *cobra.Command {
	var f addFlags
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
			entry, err := newEntry(args, cmd.ArgsLenAtDash(), f)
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
	flags.StringArrayVar(&f.env, "env", nil, "a variable for the command, as `NAME=VALUE` (repeatable)")
	flags.StringVar(&f.dir, "cwd", "", "the `FOLDER` that the command runs in")
	flags.StringArrayVar(&f.headers, "header", nil, "a header for the URL, as `'NAME: VALUE'` (repeatable)")
	flags.StringVar(&f.transport, "transport", "", "the `KIND` to try first: http or sse")
	flags.StringVar(&f.oauth.ClientID, "client-id", "", "the `ID` of an OAuth client registered beforehand")
	flags.StringVar(&f.oauth.ClientSecret, "client-secret", "", "its `SECRET`, best as '${VARIABLE}'")
	flags.StringVar(&f.oauth.RedirectURI, "redirect-uri", "", "the loopback `URL` that it was registered with")
	flags.StringSliceVar(&f.oauth.Scopes, "scopes", nil, "the `LIST` of scopes to ask for")
	return cmd
}

// newEntry reads "[NAME=]ENDPOINT", "NAME ENDPOINT" or "[NAME] -- COMMAND ARG…".
func newEntry(args []string, dashAt int, f addFlags) (entry serverlist.Entry, err error) {
	name := ""
	if len(args) > 1 && dashAt != 0 {
		name, args = args[0], args[1:]
		if name == "" || strings.Trim(strings.ToLower(name), "abcdefghijklmnopqrstuvwxyz0123456789-_") != "" {
			return entry, fmt.Errorf("%q cannot be a name, which has only letters, digits, - and _; write `triptych mcp add NAME -- COMMAND…`", name)
		}
		name += "="
	}
	endpoint := args[0]
	if len(args) > 1 {
		endpoint = shellquote.Join(args...)
	}
	server, err := mcpconn.ParseEndpoint(name + endpoint)
	if name != "" && len(args) == 1 && strings.Contains(endpoint, "${") && (strings.HasPrefix(endpoint, "http://") || strings.HasPrefix(endpoint, "https://")) {
		server, err = mcpconn.Server{Name: strings.TrimSuffix(name, "="), URL: endpoint}, nil // no URL until it is filled in
	}
	if err != nil {
		return entry, err
	}
	entry = roster.EntryOf(server)
	entry.Dir, entry.OAuth = f.dir, f.oauth
	if entry.Env, err = pairs("--env", f.env, "="); err != nil {
		return entry, err
	}
	if entry.Headers, err = pairs("--header", f.headers, ":="); err != nil {
		return entry, err
	}
	switch isURL := entry.URL != ""; {
	case isURL && (entry.Env != nil || f.dir != ""):
		return entry, errors.New("--env and --cwd are for a command; a URL takes --header")
	case !isURL && (entry.Headers != nil || f.oauth.ClientID != ""):
		return entry, errors.New("--header and --client-id are for a URL; a command takes --env")
	case isURL && (f.transport == "http" || f.transport == "sse"):
		entry.Type = f.transport
	case f.transport != "" && (isURL || f.transport != "stdio"):
		return entry, fmt.Errorf("--transport %s does not suit this endpoint: a URL takes http or sse", f.transport)
	}
	return entry, nil
}

func pairs(flag string, words []string, separators string) (table map[string]string, err error) {
	for _, word := range words {
		at := strings.IndexAny(word, separators)
		if at <= 0 || strings.ContainsAny(word[:at], " \t") {
			return nil, fmt.Errorf("%s takes NAME%cVALUE", flag, separators[0])
		}
		if table == nil {
			table = map[string]string{}
		}
		table[word[:at]] = strings.TrimLeft(word[at+1:], " ")
	}
	return table, nil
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
