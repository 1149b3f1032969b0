package cli

import (
	"context"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/triptych/triptych/mcpconn/builtin/memory"
	"github.com/triptych/triptych/mcpconn/builtin/toolset"
)

func memoryCommand(a *app) *cobra.Command {
	var asJSON, all bool
	list := &cobra.Command{
		Use:   "list",
		Short: "List what is remembered about --user, newest first",
		Args:  cobra.NoArgs,
		RunE: a.withToolsets(func(ctx context.Context, toolsets toolset.Services, _ []string) error {
			items, err := toolsets.Memory.List(ctx, a.memoryScope())
			if err != nil {
				return err
			}
			return printListing(a, asJSON, items, fmt.Sprintf("nothing is remembered about %q yet; chat with --memory", a.cfg.User),
				[]string{"ID", "DATE", "TAGS", "CONTENT"}, func(i memory.Item) []string {
					return []string{strconv.FormatInt(i.ID, 10), i.CreatedAt.Local().Format(time.DateOnly), strings.Join(i.Tags, ","), i.Content}
				})
		}),
	}
	list.Flags().BoolVar(&asJSON, "json", false, "print a JSON array")
	remove := &cobra.Command{
		Use:   "rm ID… | --all",
		Short: "Forget some items, or all of them (which asks unless --yes)",
		RunE: a.withToolsets(func(ctx context.Context, toolsets toolset.Services, args []string) error {
			switch {
			case all == (len(args) > 0):
				return badUsagef("give either ids from `triptych memory list`, or --all")
			case all:
				return a.removeIfConfirmed(ctx, fmt.Sprintf("Forget all that is remembered about %q?", a.cfg.User),
					func() error { return toolsets.Memory.Clear(ctx, a.memoryScope()) })
			}
			return a.forget(ctx, toolsets.Memory, args)
		}),
	}
	remove.Flags().BoolVar(&all, "all", false, "forget everything about the user")
	cmd := &cobra.Command{
		Use: "memory", Short: "See and remove what --memory has remembered",
		Example: `  triptych memory list --user ada
  triptych memory rm --all`,
	}
	cmd.AddCommand(list, remove)
	return cmd
}

func (a *app) memoryScope() memory.Scope { return memory.Scope{Name: memory.Default, User: a.cfg.User} }

func (a *app) forget(ctx context.Context, service memory.Service, args []string) (err error) {
	ids := make([]int64, len(args))
	for i, arg := range args {
		if ids[i], err = strconv.ParseInt(arg, 10, 64); err != nil {
			return badUsagef("%q is not an id; `triptych memory list` shows them", arg)
		}
	}
	for _, id := range ids {
		if err := service.Remove(ctx, a.memoryScope(), id); err != nil {
			return err
		}
	}
	return nil
}
