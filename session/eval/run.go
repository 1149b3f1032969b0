package eval

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"runtime/debug"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/triptych/triptych/provider"
	"github.com/triptych/triptych/provider/redact"
	"github.com/triptych/triptych/session"
	"github.com/triptych/triptych/session/internal/pace"
)

// A Model is a model under the name that the user gave it.
type Model struct {
	Name string
	provider.Provider
	// Remote says that it is a remote agent, which has its own tools and prompt.
	Remote bool
}

// A Cell is one case on one model and variant.
type Cell struct {
	Case    *Case
	Model   Model
	Variant Variant
	Wanted  int // runs
	Tally
}

// Cells returns the suite's cells, case by case.
func (s *Suite) Cells(models []Model) (cells []*Cell) {
	for i := range s.Cases {
		for _, model := range models {
			for _, v := range s.Variants {
				cells = append(cells, &Cell{Case: &s.Cases[i], Model: model, Variant: v, Wanted: s.Runs})
			}
		}
	}
	return cells
}

// Short reports whether too few of the cell's judged runs passed.
func (c *Cell) Short() bool {
	return c.Of > 0 && float64(c.Passed)/float64(c.Of) < c.Case.Pass
}

// Redact hides secrets in all that a report shows of the cell. An error has none.
func (c *Cell) Redact(secrets *redact.Secrets) {
	c.Case.Name, c.Model.Name, c.Variant.Name = secrets.String(c.Case.Name), secrets.String(c.Model.Name), secrets.String(c.Variant.Name)
	failures := map[Failure][]int{}
	for failure, runs := range c.Failures {
		failure.Detail = secrets.String(failure.Detail)
		failures[failure] = append(failures[failure], runs...)
	}
	c.Failures = failures
}

// A Tally sums up trials without keeping them.
type Tally struct {
	Totals
	Share
	Errors int
	// FirstError is of the run numbered ErrorRun.
	FirstError string
	ErrorRun   int
	// Failures holds the numbers of the runs that failed in each way.
	Failures map[Failure][]int
}

// Count judges a trial, whose number is n.
func (t *Tally) Count(n int, trial Trial, expect Expect) {
	t.Add(trial)
	if trial.Error != "" {
		if t.Errors++; t.Errors == 1 {
			t.FirstError, t.ErrorRun = trial.Error, n
		}
		return
	}
	t.Of++
	failure := expect.Judge(trial)
	if failure.Kind == "" {
		t.Passed++
		return
	}
	if t.Failures == nil {
		t.Failures = map[Failure][]int{}
	}
	t.Failures[failure] = append(t.Failures[failure], n)
}

// Commonest returns the commonest failure of the commonest kind, and its runs.
func (t *Tally) Commonest() (commonest Failure, runs []int) {
	kinds := map[Kind]int{}
	for failure, runs := range t.Failures {
		kinds[failure.Kind] += len(runs)
	}
	for failure, these := range t.Failures {
		if runs == nil || cmp.Or(kinds[failure.Kind]-kinds[commonest.Kind], len(these)-len(runs), runs[0]-these[0]) > 0 {
			commonest, runs = failure, these
		}
	}
	return commonest, runs
}

// A Runner runs cells in parallel.
type Runner struct {
	// Agent is the set-up that variants change. Each cell brings its own model.
	Agent       session.Agent
	Concurrency int
	// Retries is how often a failed model call is repeated, for models that do not do so themselves.
	Retries int
	// Log, if set, is told when an endpoint asks for a slower pace, or is given up.
	Log func(line string)
}

// An endpoint is the pace of one model.
type endpoint struct {
	agent   session.Agent
	breaker pace.Breaker
}

// Run makes each cell's wanted runs, a round of all cells at a time, so that a stop leaves
// them comparable. It gives each trial to done, one at a time, but for those that ctx cut short.
func (r Runner) Run(ctx context.Context, cells []*Cell, done func(*Cell, Trial)) error {
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	endpoints, rounds := map[string]*endpoint{}, 0
	for _, cell := range cells {
		if rounds = max(rounds, cell.Wanted); endpoints[cell.Model.Name] == nil {
			endpoints[cell.Model.Name] = &endpoint{agent: r.paced(cell.Model)}
		}
	}
	var running sync.WaitGroup
	var reporting sync.Mutex
	var panicked atomic.Pointer[string]
	slots := make(chan struct{}, max(r.Concurrency, 1))
	for round := 0; round < rounds && ctx.Err() == nil; round++ {
		for _, cell := range cells {
			if round >= cell.Wanted || ctx.Err() != nil {
				continue
			}
			slots <- struct{}{}
			running.Go(func() {
				defer func() {
					if cause := recover(); cause != nil {
						panicked.Store(new(fmt.Sprintf("%v\n\n%s", cause, debug.Stack())))
						stop(nil)
					}
					<-slots
				}()
				trial, err := r.try(ctx, cell, endpoints[cell.Model.Name])
				if errors.Is(err, session.ErrStopped) {
					stop(err)
				}
				if err == nil || ctx.Err() == nil {
					reporting.Lock()
					defer reporting.Unlock()
					done(cell, trial)
				}
			})
		}
	}
	running.Wait()
	if report := panicked.Load(); report != nil {
		panic(*report) // Here the caller can recover, and restore the terminal.
	}
	return context.Cause(ctx)
}

func (r Runner) try(ctx context.Context, cell *Cell, at *endpoint) (Trial, error) {
	if err := cmp.Or(cell.Model.Admits(*cell.Case), at.breaker.Tripped()); err != nil {
		return Trial{Error: "not tried: " + r.Agent.Secrets.String(err.Error())}, err
	}
	trial, err := cell.Case.try(ctx, at.agent, cell.Variant)
	if at.breaker.Note(err) {
		r.log("giving up on %s, which has failed %d times and never worked", cell.Model.Name, pace.GiveUpAfter)
	}
	return trial, err
}

// paced returns the agent on a model whose calls share one pace. It repeats single calls, so that no tool runs twice.
func (r Runner) paced(model Model) session.Agent {
	pacer := pace.New(max(r.Concurrency, 1), func(width int, pause time.Duration) {
		r.log("%s is limiting the rate; waiting %s, then continuing with %d at a time", model.Name, pause.Round(time.Second), width)
	})
	retries := pace.Retries{AfterFailure: r.Retries, AfterRateLimit: 3 * r.Retries}
	agent := r.Agent
	agent.Model = model.Provider
	agent.Interceptors = append(slices.Clip(agent.Interceptors), session.Interceptor{
		Model: func(ctx context.Context, request provider.Request, next session.ModelFunc) (reply provider.Reply, err error) {
			err = pacer.Retry(ctx, retries, func() (err error) {
				reply, err = next(ctx, request)
				return err
			})
			return reply, err
		},
	})
	return agent
}

func (r Runner) log(format string, args ...any) {
	if r.Log != nil {
		r.Log(fmt.Sprintf(format, args...))
	}
}
