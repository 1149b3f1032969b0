package cli

import (
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/triptych/triptych/mcpconn/builtin/errkind"
	"github.com/triptych/triptych/mcpconn/builtin/search"
	"github.com/triptych/triptych/mcpconn/builtin/toolset"
	"github.com/triptych/triptych/ui/internal/plain/progress"
	"github.com/triptych/triptych/ui/internal/widget/look"
)

// withToolsets makes a command's RunE of a function that needs the toolsets.
func (a *app) withToolsets(run func(ctx context.Context, toolsets toolset.Services, args []string) error) func(*cobra.Command, []string) error {
	return func(cmd *cobra.Command, args []string) error {
		toolsets, err := a.toolsets()
		if err != nil {
			return err
		}
		return run(cmd.Context(), toolsets, args)
	}
}

// printListing prints items as JSON or as aligned columns. With none, it says what to do instead.
func printListing[T any](a *app, asJSON bool, items []T, whenEmpty string, header []string, row func(T) []string) error {
	if asJSON {
		return printJSON(a, items)
	}
	if len(items) == 0 {
		a.notify("%s", whenEmpty)
		return nil
	}
	rows := [][]string{header}
	for _, item := range items {
		rows = append(rows, row(item))
	}
	return a.console.Rows(rows)
}

// removeIfConfirmed asks a question, then removes.
func (a *app) removeIfConfirmed(ctx context.Context, question string, remove func() error) error {
	if agreed, err := a.confirm(ctx, question); err != nil {
		return err
	} else if !agreed {
		return errors.New("nothing was removed")
	}
	if err := remove(); err != nil {
		return err
	}
	a.notify("removed")
	return nil
}

// embedAdded embeds what was just added. If the model is down or the quota full, all is still stored and found by its words.
func (a *app) embedAdded(ctx context.Context, step func(context.Context, string) (search.Backlog, error), name, noun string) error {
	bar := progress.Bar{ASCII: a.cfg.ASCII}
	backlog, err := toolset.EmbedAll(ctx, step, name, func(done, total int) {
		bar.Percent(float64(done)/float64(total), fmt.Sprintf("embedding, %d of %s", done, look.Plural(total, noun)))
	})
	bar.Clear()
	switch {
	case (errors.Is(err, errkind.Upstream) || errors.Is(err, errkind.Full)) && ctx.Err() == nil:
		a.notify("%v\nEverything is stored, and keyword search works. Run this again to finish the embedding.", err)
	case err != nil:
		return err
	case backlog.Embedded > 0:
		a.notify("embedded %s with %s", look.Plural(backlog.Embedded, noun), backlog.Model)
	}
	return nil
}
