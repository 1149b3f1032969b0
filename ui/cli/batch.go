package cli

import (
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/triptych/triptych/mcpconn"
	"github.com/triptych/triptych/provider"
	"github.com/triptych/triptych/provider/base/table"
	"github.com/triptych/triptych/provider/profiles"
	"github.com/triptych/triptych/session"
	"github.com/triptych/triptych/session/batch"
	"github.com/triptych/triptych/ui/internal/app/catalog"
	"github.com/triptych/triptych/ui/internal/app/prices"
	"github.com/triptych/triptych/ui/internal/app/rules"
	"github.com/triptych/triptych/ui/internal/plain/progress"
	"github.com/triptych/triptych/ui/internal/widget/look"
)

func batchCommand(a *app) *cobra.Command {
	var job batch.Job
	var layout table.Options
	cmd := &cobra.Command{
		Use:   "batch PIPELINE --input FILE --output FILE",
		Short: "Run rows through agents",
		Long: "Takes each row of the input through the blocks of a YAML pipeline, which names its own models,\n" +
			"servers and agents. Files are JSON Lines, JSON, CSV, TSV or Parquet, by extension.\n" +
			"Run the same command again to resume after an interruption, or to retry the rows that failed.",
		Example: `  triptych batch pipeline.yaml --input questions.csv --dry-run
  triptych batch pipeline.yaml --input questions.csv --output answers.jsonl --limit 5
  triptych batch pipeline.yaml --input questions.csv --output answers.jsonl
  triptych sessions import answers.jsonl --row 3     # open one row's trace`,
		Args: cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			switch {
			case job.Output == "" && !job.DryRun:
				return badUsagef("name the file to write with --output, or only check with --dry-run")
			case cmd.Flags().Changed("limit") && job.Limit < 1:
				return badUsagef("--limit takes a number of rows from 1 up, not %d", job.Limit)
			}
			job.Encoding, job.Delimiter, job.HeaderRow = layout.Encoding, layout.Delimiter, layout.HeaderRow
			job.NoHeader, job.KeepAllRows = layout.NoHeader, layout.KeepAllRows
			return a.runBatch(cmd.Context(), args[0], job)
		},
	}
	flags := cmd.Flags()
	flags.StringVar(&job.Input, "input", "", "the `FILE` of rows to read")
	flags.StringVar(&job.Output, "output", "", "the `FILE` to write; progress is kept beside it in FILE.resume")
	flags.BoolVar(&job.DryRun, "dry-run", false, "check the pipeline and the input, and make no request")
	flags.IntVar(&job.Limit, "limit", 0, "run only the first `N` rows")
	flags.BoolVar(&job.Update, "update", false, "after a change to the pipeline or input, keep the results that still apply")
	flags.BoolVar(&job.Restart, "restart", false, "forget the earlier run, and run every row again")
	flags.BoolVar(&job.SkipBadRows, "skip-bad-rows", false, "leave out input rows that cannot be read")
	flags.BoolVar(&job.RawFormulas, "raw-formulas", false, "in CSV output, don't escape what a spreadsheet would run as a formula")
	tableFlags(cmd, &layout)
	_ = cmd.MarkFlagRequired("input") // fails only for a flag that doesn't exist
	cmd.MarkFlagsMutuallyExclusive("update", "restart")
	return cmd
}

// tableFlags adds the flags that settle what a CSV file leaves ambiguous.
func tableFlags(cmd *cobra.Command, options *table.Options) {
	flags := cmd.Flags()
	flags.StringVar(&options.Encoding, "encoding", "", "the file's encoding, by `NAME`, such as shift_jis")
	flags.StringVar(&options.Delimiter, "delimiter", "", "the `CHARACTER` between cells, or tab, spaces or none")
	flags.IntVar(&options.HeaderRow, "header-row", 0, "the `LINE` that has the column names")
	flags.BoolVar(&options.NoHeader, "no-header", false, "the file has no header row; name the columns column_1, column_2…")
	flags.BoolVar(&options.KeepAllRows, "keep-all-rows", false, "read rows of units, totals and footnotes as data")
	cmd.MarkFlagsMutuallyExclusive("header-row", "no-header")
}

func (a *app) runBatch(ctx context.Context, path string, job batch.Job) error {
	rules.LintForBatch(a.cfg, a.notify)
	connections, err := a.mcpOptions(mcpconn.Options{})
	if err != nil {
		return err
	}
	meter := progress.NewRows(a.console, a.cfg.ASCII, a.cfg.DebugLLM || a.cfg.DebugTools)
	a.models.local.confirm = func(ctx context.Context, _, question string) (agreed bool, err error) {
		meter.Aside(func() { agreed, err = a.confirm(ctx, question) })
		return agreed, err
	}
	ctx, budget := prices.NewBudget(ctx, a.cfg.MaxCost, func(format string, args ...any) { meter.Aside(func() { a.notify(format, args...) }) })
	pipeline, err := batch.Load(path, batch.Options{
		LookupEnv: a.cfg.Env.Lookup, Log: meter.Log, Secrets: a.secrets, MCP: connections, Deny: a.cfg.Deny,
		OpenModel: func(wanted provider.Config) (provider.Provider, error) { return a.batchModel(wanted, budget) },
	})
	if err != nil {
		return badUsage(a.hintAtTrust(err))
	}
	if !job.DryRun {
		job.OnProgress = meter.Update
	}
	rows, err := pipeline.RunFile(ctx, job)
	meter.Stop()
	if _, refused := errors.AsType[*batch.ConfigError](err); refused {
		return badUsage(err)
	}
	switch {
	case ctx.Err() != nil && err != nil:
		a.notify("stopped after %d of %s; run the same command to resume", rows.Done, look.Plural(rows.Total, "row"))
		if cause := context.Cause(ctx); errors.Is(cause, session.ErrMaxCost) {
			return cause
		}
		return err
	case err != nil:
		return err
	case job.DryRun:
		_, err := fmt.Fprintf(a.stdout, "%s is valid, and would run on %s of %s\n", path, look.Plural(rows.Total, "row"), job.Input)
		return err
	}
	a.notify("wrote %s to %s%s", look.Plural(rows.Written, "row"), job.Output, meter.Summary())
	if rows.Failed > 0 {
		return fmt.Errorf("%d of %s failed; the reasons are in the column BLOCK_error, and the same command retries only those rows",
			rows.Failed, look.Plural(rows.Total, "row"))
	}
	return nil
}

// batchModel opens a known provider's model, local/NAME, or a model of a provider that config.toml defines.
func (a *app) batchModel(wanted provider.Config, budget *prices.Budget) (model provider.Provider, err error) {
	_, known := profiles.Lookup(wanted.Provider)
	_, defined := a.cfg.Providers[wanted.Provider]
	switch {
	case known:
		wanted.Catalog = prices.Catalog(a.cfg, wanted.Provider)
		model, err = provider.New(wanted)
	case wanted.BaseURL == "" && wanted.APIKey == "" && (defined || wanted.Provider == catalog.Local):
		model, err = a.connect(catalog.Choice{Source: wanted.Provider, Model: wanted.Model}, false)
	default:
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	return budget.Bound(a.logModel(model)), nil
}

// hintAtTrust explains why a variable that .env does hold counts as unset.
func (a *app) hintAtTrust(err error) error {
	if env := a.cfg.Env; env.File != nil && !env.File.Trusted && len(env.Addresses()) > 0 {
		return fmt.Errorf("%w\nThe addresses in %s are not used until you run `triptych trust`", err, env.File.Path)
	}
	return err
}
