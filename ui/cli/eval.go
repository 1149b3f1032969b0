package cli

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/spf13/cobra"

	"github.com/triptych/triptych/session"
	"github.com/triptych/triptych/session/batch"
	"github.com/triptych/triptych/session/eval"
	"github.com/triptych/triptych/ui/internal/app/catalog"
	"github.com/triptych/triptych/ui/internal/app/grants"
	"github.com/triptych/triptych/ui/internal/app/junit"
	"github.com/triptych/triptych/ui/internal/app/prices"
	"github.com/triptych/triptych/ui/internal/plain/progress"
)

const maxConcurrency = 1000

type evalFlags struct {
	models                  []string
	runs, concurrency, open int
	asJSON                  *bool
	junit                   *string
}

func evalCommand(a *app) *cobra.Command {
	var f evalFlags
	cmd := &cobra.Command{
		Use:   "eval FILE",
		Short: "Measure how often a model does the right thing",
		Long: "Runs each case of a YAML or JSON file many times, on each model and variant, and prints how\n" +
			"often it passed. The Trace pane keeps a turn or an experiment as a case.",
		Example: `  triptych eval evals.yaml --mcp ./server.py
  triptych eval evals.yaml --models ollama/qwen3.5:4b,gpt-5.6-luna --runs 50 --junit report.xml
  triptych eval evals.yaml --open 17           # a run of the last eval, in the trace`,
		Args: cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			switch given := cmd.Flags().Changed; {
			case given("open"):
				return a.openRun(cmd.Context(), args[0], f.open)
			case given("runs") && (f.runs < 1 || f.runs > eval.MaxRuns):
				return badUsagef("--runs takes a number from 1 to %d, not %d", eval.MaxRuns, f.runs)
			case f.concurrency < 1 || f.concurrency > maxConcurrency:
				return badUsagef("--concurrency takes a number from 1 to %d, not %d", maxConcurrency, f.concurrency)
			}
			return a.runEval(cmd.Context(), args[0], f)
		},
	}
	flags := cmd.Flags()
	flags.StringSliceVar(&f.models, "models", nil, "the `LIST` of models to compare, each as --model takes it")
	flags.IntVar(&f.runs, "runs", 0, "run each case `N` times, whatever the file says")
	flags.IntVar(&f.concurrency, "concurrency", 8, "make up to `N` runs at a time")
	flags.IntVar(&f.open, "open", 0, "open run `N` of the file's last eval on the screen, and run nothing")
	f.asJSON, f.junit = jsonFlag(cmd, "print an array with an object for each case, model and variant"), junitFlag(cmd)
	return cmd
}

func (a *app) runEval(ctx context.Context, path string, f evalFlags) error {
	suite, err := eval.Read(path)
	if err != nil {
		return badUsage(err)
	}
	if *f.junit != "" {
		if err := junit.Check(*f.junit); err != nil {
			return badUsage(err)
		}
	}
	if f.runs > 0 {
		suite.Runs = f.runs
	}
	if f.models != nil {
		suite.Models = f.models
	}
	meter := progress.NewRows(a.console, a.cfg.ASCII, a.cfg.DebugLLM || a.cfg.DebugTools)
	meter.Unit = "runs"
	runner := eval.Runner{Concurrency: f.concurrency, Retries: a.cfg.MaxRetries, Log: meter.Log}
	a.cfg.MaxRetries = 0 // The runner retries, so that one 429 slows every run down.
	models, err := a.evalModels(suite.Models)
	if err != nil {
		return badUsage(err)
	}
	servers, err := a.connectServers(ctx, "", false)
	if err != nil {
		return err
	}
	// With a server's tools missing, every figure would be of another set-up than the one that was asked for.
	if err := a.reportServers(servers); err != nil {
		return err
	}
	if err := suite.Check(models, servers.Tools()); err != nil {
		return badUsage(err)
	}
	a.noteIdleRules(servers.Hub)
	runner.Agent = a.agent(nil, servers.Hub)
	runner.Agent.Approve = a.evalApprover(meter)
	if err := a.equip(&runner.Agent); err != nil {
		return err
	}

	bounded, budget := prices.NewBudget(ctx, a.cfg.MaxCost, func(format string, args ...any) { meter.Log(fmt.Sprintf(format, args...)) })
	runner.Agent.MaxCost = 0 // The limit is the whole eval's.
	for i, model := range models {
		models[i].Provider = budget.Bound(model.Provider)
	}
	cells, runs := suite.Cells(models), a.newRunFile(path)
	state := batch.Progress{Total: len(cells) * suite.Runs}
	meter.Update(state)
	stopped := runner.Run(bounded, cells, func(cell *eval.Cell, trial eval.Trial) {
		state.Done++
		passed := cell.Passed
		cell.Count(state.Done, trial, cell.Case.Expect)
		runs.add(state.Done, cell, trial)
		state.Usage, state.Failed = budget.Spent(), state.Failed+1-(cell.Passed-passed)
		meter.Update(state)
	})
	meter.Stop()
	saveErr := runs.close()
	if err := a.reportEval(path, cells, f); err != nil {
		return err
	}
	if saveErr != nil {
		a.notify("the runs were not saved, so --open cannot show them: %v", saveErr)
	} else if state.Failed > 0 && !a.cfg.NoSave {
		a.notify("to see run N in the trace, add --open N")
	}
	switch {
	case stopped != nil && state.Done < state.Total:
		a.notify("stopped after %d of %d runs", state.Done, state.Total)
		return stopped
	case slices.ContainsFunc(cells, func(c *eval.Cell) bool { return c.Short() || c.Errors > 0 }):
		return errReported
	}
	return nil
}

// evalModels opens the named models, or with no name the chat's.
func (a *app) evalModels(names []string) (models []eval.Model, err error) {
	for _, name := range names {
		name = strings.TrimSpace(name)
		if name == "" || slices.ContainsFunc(models, func(m eval.Model) bool { return m.Name == name }) {
			continue
		}
		model, err := a.openModel(a.catalog().Named(name))
		if err != nil {
			return nil, err
		}
		models = append(models, catalog.EvalModel(name, model))
	}
	if models != nil {
		return models, nil
	}
	model, err := a.model()
	if err == nil && model == nil {
		err = errors.New("no model is set: pass --model or --models, or list them under \"models:\"")
	}
	if err != nil {
		return nil, err
	}
	return []eval.Model{catalog.EvalModel(model.Name(), model)}, nil
}

// evalApprover asks about one call at a time. With nobody to ask, it reports each tool's refusal once.
func (a *app) evalApprover(meter *progress.Rows) func(context.Context, session.Approval) (session.Decision, error) {
	refused := map[string]grants.Answer{}
	approve := a.approver(func(ctx context.Context, call grants.Question) (answer grants.Answer, err error) {
		answer, said := refused[call.Tool.FullName()]
		if !said {
			meter.Aside(func() { answer, err = a.console.Approve(ctx, call) })
		}
		if !a.console.Interactive() {
			refused[call.Tool.FullName()] = answer
		}
		return answer, err
	})
	var asking sync.Mutex
	return func(ctx context.Context, call session.Approval) (session.Decision, error) {
		asking.Lock()
		defer asking.Unlock()
		return approve(ctx, call)
	}
}
