package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/charmbracelet/x/ansi"
	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/triptych/triptych/mcpconn/builtin/fault"
	"github.com/triptych/triptych/mcpconn/builtin/search"
	"github.com/triptych/triptych/mcpconn/builtin/suite"
	"github.com/triptych/triptych/ui/internal/console"
	"github.com/triptych/triptych/ui/internal/look"
)

// withToolsets makes a command's RunE of a function that needs the toolsets.
func (a *app) withToolsets(run func(ctx context.Context, toolsets suite.Suite, args []string) error) func(*cobra.Command, []string) error {
	return func(cmd *cobra.Command, args []string) error {
		toolsets, err := a.toolsets(cmd.Context())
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
	var text strings.Builder
	out := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	fmt.Fprintln(out, strings.Join(header, "\t"))
	for _, item := range items {
		cells := row(item)
		for i, cell := range cells {
			cells[i] = strings.Join(strings.Fields(cell), " ")
		}
		fmt.Fprintln(out, strings.Join(cells, "\t"))
	}
	_ = out.Flush() // It writes to memory.
	_, err := fmt.Fprint(a.stdout, text.String())
	return err
}

// removeIfConfirmed asks a question, then removes.
func (a *app) removeIfConfirmed(ctx context.Context, question string, remove func() error) error {
	if agreed, err := a.confirm(ctx, question); err != nil {
		return err
	} else if !agreed {
		return errors.New("nothing was removed")
	}
	return remove()
}

// A fillBar shows on a terminal how far an import has come.
type fillBar struct {
	ascii bool
	drawn time.Time
}

func (a *app) newFillBar() *fillBar { return &fillBar{ascii: a.cfg.ASCII} }

func (b *fillBar) show(fraction float64, label string) {
	if time.Since(b.drawn) < 100*time.Millisecond || !console.IsTerminal(os.Stderr) {
		return
	}
	const cells = 24
	bar := plainBar(min(int(fraction*cells), cells), cells, b.ascii)
	line := fmt.Sprintf("%s %3.0f%% %s", bar, fraction*100, look.OneLine(label, 400))
	if width, _, err := term.GetSize(int(os.Stderr.Fd())); err == nil && width > 0 {
		line = ansi.Truncate(line, width-1, "")
	}
	fmt.Fprint(os.Stderr, "\r", line, ansi.EraseLineRight)
	b.drawn = time.Now()
}

func (b *fillBar) clear() {
	if !b.drawn.IsZero() {
		fmt.Fprint(os.Stderr, "\r", ansi.EraseLineRight)
	}
	b.drawn = time.Time{}
}

// embedAdded embeds what was just added. If the model is down, all is still stored and found by its words.
func (a *app) embedAdded(ctx context.Context, step func(context.Context, string) (search.Backlog, error), name, noun string) error {
	bar := a.newFillBar()
	backlog, err := suite.EmbedAll(ctx, step, name, func(done, total int) {
		bar.show(float64(done)/float64(total), fmt.Sprintf("embedding, %d of %s", done, look.Plural(total, noun)))
	})
	bar.clear()
	switch {
	case errors.Is(err, fault.Upstream) && ctx.Err() == nil:
		a.notify("%v\nEverything is stored, and is found by its words. Run this again to finish the embedding.", err)
	case err != nil:
		return err
	case backlog.Embedded > 0:
		a.notify("embedded %s with %s", look.Plural(backlog.Embedded, noun), backlog.Model)
	}
	return nil
}
