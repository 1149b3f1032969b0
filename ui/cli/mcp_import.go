package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/dustin/go-humanize/english"
	"github.com/spf13/cobra"

	"github.com/triptych/triptych/mcpconn/serverlist"
)

func mcpImportCommand(a *app) *cobra.Command {
	var dryRun bool
	cmd := &cobra.Command{
		Use:   "import [FILE…]",
		Short: "Import the servers of other MCP clients",
		Long: "Finds other clients' server lists, or reads those given, shows the servers, and asks before saving them.\n" +
			"It starts no server, and imports no approvals. --servers LIST imports only some.",
		Example: "  triptych mcp import\n  triptych mcp import --yes --servers github,files ~/.cursor/mcp.json",
		RunE:    func(cmd *cobra.Command, args []string) error { return a.runMCPImport(cmd.Context(), args, dryRun) },
	}
	cmd.Flags().BoolVar(&dryRun, "dry-run", false, "only show what would be imported")
	return cmd
}

func (a *app) runMCPImport(ctx context.Context, paths []string, dryRun bool) error {
	stored, err := a.roster.Stored().Read()
	if err != nil {
		return badUsage(err)
	}
	var files []serverlist.Found
	for _, path := range paths {
		files = append(files, serverlist.Found{Path: path})
	}
	if len(paths) == 0 {
		files = serverlist.Find(a.cfg.Dirs.Work)
	}
	var failed error
	all := stored.Entries
	for _, found := range files {
		file, err := serverlist.Read(found.Path, a.cfg.Dirs.Work)
		switch {
		case err != nil && len(paths) > 0:
			return badUsage(err)
		case errors.Is(err, serverlist.ErrNoList):
		case err != nil:
			a.notify("skipped %v", err)
			failed = errReported
		default:
			all = a.showImport(found, file.Entries, all)
		}
	}
	taken := all[len(stored.Entries):]
	count := english.Plural(len(taken), "server", "")
	if len(taken) == 0 {
		a.notify("found no server to import; name a file with `triptych mcp import FILE`")
	}
	if len(taken) == 0 || dryRun {
		return failed
	}
	if agreed, err := a.confirm(ctx, "Add "+count+" to your list?"); !agreed {
		return cmp.Or(err, errors.New("nothing was added"))
	}
	if err := a.roster.Stored().Add(taken...); err != nil {
		return err
	}
	a.notify("added %s to %s; `triptych mcp list` tries %s", count, stored.Path, english.PluralWord(len(taken), "it", "them"))
	return failed
}

// showImport prints what would become of a file's entries, and returns the list with them.
func (a *app) showImport(found serverlist.Found, entries, list []serverlist.Entry) []serverlist.Entry {
	if a.cfg.FromFlag("servers") {
		entries = slices.DeleteFunc(entries, func(entry serverlist.Entry) bool { return !slices.Contains(a.cfg.Servers, entry.Name) })
	}
	list, lines := a.roster.Merge(list, entries)
	if len(lines) > 0 {
		fmt.Fprintln(a.stdout, strings.TrimPrefix(found.Client+", ", ", ")+found.Path)
	}
	for _, line := range lines {
		fmt.Fprintln(a.stdout, " ", line)
	}
	return list
}
