package cli

import (
	"context"
	"fmt"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/triptych/triptych/mcpconn/builtin/data"
	"github.com/triptych/triptych/mcpconn/builtin/toolset"
	"github.com/triptych/triptych/provider/base/table"
	"github.com/triptych/triptych/ui/internal/plain/progress"
	"github.com/triptych/triptych/ui/internal/widget/look"
)

func dataCommand(a *app) *cobra.Command {
	var asJSON bool
	list := &cobra.Command{
		Use:   "list [NAME…]",
		Short: "List the data sets with their columns",
		RunE: a.withToolsets(func(ctx context.Context, toolsets toolset.Services, args []string) error {
			sets, err := toolsets.Data.List(ctx, args...)
			if err != nil {
				return err
			}
			return printListing(a, asJSON, sets, "there is no data set yet; make one with `triptych data add NAME FILE`", []string{"NAME", "ROWS", "COLUMNS"},
				func(s data.Set) []string { return []string{s.Name, strconv.Itoa(s.Rows), columnList(s)} })
		}),
	}
	list.Flags().BoolVar(&asJSON, "json", false, "print a JSON array")
	remove := &cobra.Command{
		Use:   "rm NAME",
		Short: "Remove a data set (asks unless --yes)",
		Args:  cobra.ExactArgs(1),
		RunE: a.withToolsets(func(ctx context.Context, toolsets toolset.Services, args []string) error {
			set, err := describeSet(ctx, toolsets.Data, args[0])
			if err != nil {
				return err
			}
			question := fmt.Sprintf("Remove the data set %q with its %s?", set.Name, look.Plural(set.Rows, "row"))
			return a.removeIfConfirmed(ctx, question, func() error { return toolsets.Data.Remove(ctx, set.Name) })
		}),
	}
	cmd := &cobra.Command{
		Use: "data", Short: "Keep tables for a model to query and search",
		Example: `  triptych data add flows flows.csv
  triptych data list
  triptych data rm flows`,
	}
	cmd.AddCommand(dataAddCommand(a), list, remove)
	return cmd
}

func dataAddCommand(a *app) *cobra.Command {
	var options table.Options
	var replace bool
	cmd := &cobra.Command{
		Use:   "add NAME FILE",
		Short: "Add the rows of a CSV, TSV, JSON or JSON Lines file",
		Long: "Adds a file's rows to a data set and infers their types. A file that was added before\n" +
			"replaces its own rows. The flags are needed only where a message asks for one.",
		Example: "  triptych data add flows flows.csv\n  triptych --data flows",
		Args:    cobra.ExactArgs(2),
		RunE: a.withToolsets(func(ctx context.Context, toolsets toolset.Services, args []string) error {
			if err := options.Check(); err != nil {
				return badUsage(err)
			}
			file, opened, err := data.OpenFile(args[1])
			if err != nil {
				return err
			}
			defer opened.Close()
			file.Options, file.Replace = options, replace
			return a.addData(ctx, toolsets.Data, args[0], file)
		}),
	}
	flags := cmd.Flags()
	flags.BoolVar(&replace, "replace", false, "empty the data set first")
	tableFlags(cmd, &options)
	flags.StringVar(&options.Decimal, "decimal", "", "the decimal `MARK`: point or comma")
	flags.StringVar(&options.DateOrder, "date-order", "", "the `ORDER` in dates such as 01/02/2024: dmy or mdy")
	flags.StringArrayVar(&options.Text, "text", nil, "keep this `COLUMN` as text (repeatable)")
	return cmd
}

func (a *app) addData(ctx context.Context, service data.Service, name string, file data.File) error {
	bar := progress.Bar{ASCII: a.cfg.ASCII}
	bar.Percent(0, file.Name)
	file.Progress = func(fraction float64) { bar.Percent(fraction, file.Name) }
	imported, err := service.Import(ctx, name, file)
	if bar.Clear(); err != nil {
		return err
	}
	for _, note := range imported.Notes {
		a.notify("%s", note)
	}
	set, err := describeSet(ctx, service, name)
	if err != nil {
		return err
	}
	summary := look.Plural(imported.Inserted, "row") + " added"
	if imported.Replaced > 0 {
		summary += fmt.Sprintf(" in place of %d", imported.Replaced)
	}
	if set.Rows != imported.Inserted {
		summary += fmt.Sprintf(", %d in all (--replace keeps only the new ones)", set.Rows)
	}
	if _, err := fmt.Fprintf(a.stdout, "%s: %s\ncolumns: %s\n", name, summary, columnList(set)); err != nil {
		return err
	}
	return a.embedAdded(ctx, service.Embed, name, "row")
}

func describeSet(ctx context.Context, service data.Service, name string) (data.Set, error) {
	sets, err := service.List(ctx, name)
	if err != nil {
		return data.Set{}, err
	}
	if len(sets) != 1 {
		return data.Set{}, fmt.Errorf("the backend described %d data sets for the name %q", len(sets), name)
	}
	return sets[0], nil
}

func columnList(set data.Set) string {
	columns := make([]string, len(set.Columns))
	for i, c := range set.Columns {
		columns[i] = fmt.Sprintf("%s (%s)", c.Name, strings.TrimSpace(string(c.Type)+" "+c.Unit))
	}
	return strings.Join(columns, ", ")
}
