package cli

import (
	"context"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/triptych/triptych/mcpconn"
)

func mcpLoginCommand(a *app) *cobra.Command {
	var noBrowser, lenient bool
	cmd := &cobra.Command{
		Use:   "login [NAME|URL]",
		Short: "Sign in to a server with OAuth",
		Long: "Opens the server's sign-in page and keeps the tokens for later runs. Over SSH, open the page\n" +
			"on your own machine and paste back the address at which the browser ends.",
		Example: "  triptych mcp login tickets\n  triptych mcp login --no-browser https://example.com/mcp",
		Args:    cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			server, err := a.remoteServer(cmd.Context(), args)
			if err != nil {
				return err
			}
			server.Disabled, server.OAuth.Lenient = false, server.OAuth.Lenient || lenient
			hub, err := a.startServers(mcpconn.Options{Authorize: func(ctx context.Context, asked mcpconn.Authorization) (string, error) {
				return a.console.SignIn(ctx, asked, !noBrowser)
			}}, []mcpconn.Server{server})
			if err != nil {
				return err
			}
			if err := hub.Login(cmd.Context(), server.Name); err != nil {
				return fmt.Errorf("%s: %w", server.Name, err)
			}
			a.notify("signed in to %s", server.Name)
			return nil
		},
	}
	cmd.Flags().BoolVar(&noBrowser, "no-browser", false, "only print the page's address")
	cmd.Flags().BoolVar(&lenient, "lenient", false, "from now on, accept OAuth metadata that omits PKCE or names another issuer")
	return cmd
}

func mcpLogoutCommand(a *app) *cobra.Command {
	return &cobra.Command{
		Use:   "logout [NAME|URL]",
		Short: "Forget a server's sign-in, and ask its issuer to revoke it",
		Args:  cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			server, err := a.remoteServer(cmd.Context(), args)
			if err != nil {
				return err
			}
			server.Disabled = true
			hub, err := a.startServers(mcpconn.Options{}, []mcpconn.Server{server})
			if err != nil {
				return err
			}
			was, err := hub.Logout(cmd.Context(), server.Name)
			if was {
				a.notify("signed out of %s", server.Name)
			} else if err == nil {
				a.notify("you were not signed in to %s", server.Name)
			}
			return err
		},
	}
}

// remoteServer finds the server that a name or URL means.
func (a *app) remoteServer(ctx context.Context, args []string) (server mcpconn.Server, err error) {
	servers, err := a.userServers(ctx, nil)
	if err != nil {
		return server, err
	}
	if server, err = a.roster.FindRemote(servers, strings.Join(args, "")); err != nil {
		return server, badUsage(err)
	}
	return server, server.Problem
}
