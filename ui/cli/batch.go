package cli

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/triptych/triptych/mcpconn"
	"github.com/triptych/triptych/provider"
	"github.com/triptych/triptych/session/batch"
	"github.com/triptych/triptych/ui/internal/look"
	"github.com/triptych/triptych/ui/internal/models/catalog"
)

func batchCommands(a *app) []*cobra.Command {
	var job batch.Job
	cmd := &cobra.Command{
		Use:   "batch PIPELINE --input FILE --output FILE",
		Short: "Run rows through agents",
		Long: "Takes each row of the input through the blocks of a YAML pipeline, which names its own models,\n" +
			"servers and agents. Files are JSON Lines, JSON, CSV, TSV or Parquet, by extension.\n" +
			"Run the same command again to go on after an interruption, or to retry the rows that failed.",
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
	flags.StringVar(&job.Encoding, "encoding", "", "the input's encoding, by `NAME`, where it isn't detected")
	flags.StringVar(&job.Delimiter, "delimiter", "", "the input's separator: one `CHARACTER`, or tab")
	flags.IntVar(&job.HeaderRow, "header-row", 0, "the `LINE` that holds the column names")
	flags.BoolVar(&job.NoHeader, "no-header", false, "name the columns column_1, column_2…")
	flags.BoolVar(&job.KeepAllRows, "keep-all-rows", false, "read rows of units, totals and footnotes as data")
	_ = cmd.MarkFlagRequired("input") // fails only for a flag that doesn't exist
	cmd.MarkFlagsMutuallyExclusive("update", "restart")
	cmd.MarkFlagsMutuallyExclusive("header-row", "no-header")
	return []*cobra.Command{cmd}
}

func (a *app) runBatch(ctx context.Context, path string, job batch.Job) error {
	if err := a.refuseChatFlags(); err != nil {
		return err
	}
	connections, err := a.mcpOptions(mcpconn.Options{})
	if err != nil {
		return err
	}
	meter := newMeter(a)
	a.models.local.confirm = meter.confirm
	pipeline, err := batch.Load(path, batch.Options{
		LookupEnv: a.cfg.Env.Lookup, Log: meter.log, Secrets: a.secrets, MCP: connections,
		OwnModel: a.ownModel, WrapModel: a.logModel,
	})
	if err != nil {
		return badUsage(a.hintAtTrust(err))
	}
	if !job.DryRun {
		job.OnProgress = meter.update
	}
	progress, err := pipeline.RunFile(ctx, job)
	meter.stop()
	if _, refused := errors.AsType[*batch.ConfigError](err); refused {
		return badUsage(err)
	}
	switch {
	case ctx.Err() != nil && err != nil:
		a.notify("stopped after %d of %s; the same command goes on from there", progress.Done, look.Plural(progress.Total, "row"))
		return err
	case err != nil:
		return err
	case job.DryRun:
		_, err := fmt.Fprintf(a.stdout, "%s is valid, and would run on %s of %s\n", path, look.Plural(progress.Total, "row"), job.Input)
		return err
	}
	a.notify("wrote %s to %s%s", look.Plural(progress.Written, "row"), job.Output, meter.summary())
	if progress.Failed > 0 {
		return fmt.Errorf("%d of %s failed, each with its reason in a column BLOCK_error; the same command retries only those",
			progress.Failed, look.Plural(progress.Total, "row"))
	}
	return nil
}

// ownModel opens local/NAME, or a model of a provider that config.toml defines.
func (a *app) ownModel(name string) (provider.Provider, error) {
	source, model, _ := strings.Cut(name, "/")
	if _, defined := a.cfg.Providers[source]; !defined && source != catalog.Local {
		return nil, nil
	}
	return a.connect(catalog.Choice{Source: source, Model: model}, false)
}

// refuseChatFlags keeps a flag that a pipeline would not heed from passing unnoticed.
func (a *app) refuseChatFlags() error {
	for _, key := range []string{
		"model", "model_provider", "api_base", "api_key", "system_prompt", "max_iterations", "temperature", "max_tokens",
		"param", "reasoning_effort", "mcp", "mcp_url", "mcp_config", "tools", "deny",
	} {
		if a.cfg.FromFlag(key) {
			return badUsagef("%s has no effect on batch: a pipeline's blocks name their own models, servers and limits", a.cfg.Source(key))
		}
	}
	return nil
}

// hintAtTrust explains why a variable that .env does hold counts as unset.
func (a *app) hintAtTrust(err error) error {
	if env := a.cfg.Env; env.File != nil && !env.File.Trusted && len(env.Addresses()) > 0 {
		return fmt.Errorf("%w\nThe addresses in %s are not used until you run `triptych trust`", err, env.File.Path)
	}
	return err
}
