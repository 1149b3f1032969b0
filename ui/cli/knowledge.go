package cli

import (
	"context"
	"fmt"
	"strconv"

	"github.com/spf13/cobra"

	"github.com/triptych/triptych/mcpconn/builtin/knowledge"
	"github.com/triptych/triptych/mcpconn/builtin/toolset"
	"github.com/triptych/triptych/ui/internal/plain/progress"
	"github.com/triptych/triptych/ui/internal/widget/look"
)

func knowledgeCommand(a *app) *cobra.Command {
	var asJSON bool
	add := &cobra.Command{
		Use:   "add NAME PATH…",
		Short: "Add files and folders, or bring them up to date",
		Long: "Adds Markdown, text, HTML, source code and PDFs that have text. Run again, it redoes\n" +
			"only what changed, and drops what has gone from the folders.",
		Example: "  triptych knowledge add manuals ./docs pump.pdf\n  triptych --knowledge manuals",
		Args:    cobra.MinimumNArgs(2),
		RunE: a.withToolsets(func(ctx context.Context, toolsets toolset.Services, args []string) error {
			return a.addKnowledge(ctx, toolsets.Knowledge, args[0], args[1:], asJSON)
		}),
	}
	list := &cobra.Command{
		Use:   "list [NAME]",
		Short: "List the knowledge bases, or the documents of one",
		Args:  cobra.MaximumNArgs(1),
		RunE: a.withToolsets(func(ctx context.Context, toolsets toolset.Services, args []string) error {
			if len(args) == 1 {
				return a.listDocuments(ctx, toolsets.Knowledge, args[0], asJSON)
			}
			bases, err := toolsets.Knowledge.List(ctx)
			if err != nil {
				return err
			}
			return printListing(a, asJSON, bases, "there is no knowledge base yet; make one with `triptych knowledge add NAME PATH`",
				[]string{"NAME", "DOCUMENTS", "PASSAGES"},
				func(b knowledge.Base) []string {
					return []string{b.Name, strconv.Itoa(b.Documents), strconv.Itoa(b.Passages)}
				})
		}),
	}
	remove := &cobra.Command{
		Use:   "rm NAME [DOCUMENT…]",
		Short: "Remove a knowledge base (asks unless --yes), or some of its documents",
		Args:  cobra.MinimumNArgs(1),
		RunE: a.withToolsets(func(ctx context.Context, toolsets toolset.Services, args []string) error {
			return a.removeKnowledge(ctx, toolsets.Knowledge, args[0], args[1:])
		}),
	}
	add.Flags().BoolVar(&asJSON, "json", false, "print the report as JSON")
	list.Flags().BoolVar(&asJSON, "json", false, "print a JSON array")
	cmd := &cobra.Command{
		Use: "knowledge", Short: "Keep documents for a model to search and cite",
		Example: `  triptych knowledge add manuals ./docs
  triptych knowledge list manuals
  triptych knowledge rm manuals`,
	}
	cmd.AddCommand(add, list, remove)
	return cmd
}

func (a *app) addKnowledge(ctx context.Context, service knowledge.Service, base string, paths []string, asJSON bool) error {
	bar := progress.Bar{ASCII: a.cfg.ASCII}
	report, err := knowledge.AddFiles(ctx, service, base, paths, func(done, total int, name string) {
		bar.Percent(float64(done)/float64(total), fmt.Sprintf("%d/%d %s", done+1, total, name))
	})
	bar.Clear()
	for _, skip := range report.Skipped {
		a.notify("skipped %s: %s", skip.Name, skip.Reason)
	}
	for _, part := range report.Partial {
		a.notify("added %s, but %s", part.Name, part.Reason)
	}
	switch {
	case err != nil:
	case report.Kept()+report.Removed == 0:
		err = fmt.Errorf("nothing was added to %s, since no file with text was found", base)
	case asJSON:
		err = printJSON(a, report)
	default:
		_, err = fmt.Fprintf(a.stdout, "%s: %d added, %d updated, %d unchanged, %d removed, %d skipped\n",
			base, report.Added, report.Updated, report.Unchanged, report.Removed, len(report.Skipped))
	}
	if err != nil {
		return err
	}
	return a.embedAdded(ctx, service.Embed, base, "passage")
}

func (a *app) listDocuments(ctx context.Context, service knowledge.Service, base string, asJSON bool) error {
	documents, err := service.Documents(ctx, base)
	if err != nil {
		return err
	}
	return printListing(a, asJSON, documents, base+" has no documents; `triptych knowledge add` adds some", []string{"DOCUMENT", "PASSAGES"},
		func(d knowledge.Document) []string { return []string{d.Name, strconv.Itoa(d.Passages)} })
}

func (a *app) removeKnowledge(ctx context.Context, service knowledge.Service, base string, names []string) error {
	if len(names) > 0 {
		return knowledge.RemoveNamed(ctx, service, base, names)
	}
	documents, err := service.Documents(ctx, base)
	if err != nil {
		return err
	}
	question := fmt.Sprintf("Remove the knowledge base %q with its %s?", base, look.Plural(len(documents), "document"))
	return a.removeIfConfirmed(ctx, question, func() error { return service.Remove(ctx, base) })
}
