package lab

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/triptych/triptych/provider"
	"github.com/triptych/triptych/session"
	"github.com/triptych/triptych/session/eval"
)

// A job is runs in the background. The nil job has ended.
type job struct {
	stop     context.CancelFunc
	ended    bool
	conv     *session.Conversation
	expenses []session.Expense
}

func (j *job) running() bool { return j != nil && !j.ended }

func (j *job) cancel() {
	if j != nil {
		j.stop()
	}
}

// work is what a job does. Its functions run inside Update.
type work struct {
	cells []*eval.Cell
	// before, if set, runs first and in the background.
	before func(context.Context)
	trial  func(*eval.Cell, eval.Trial)
	// hide takes the work's dialog away, so that a question under it can be answered.
	hide  func()
	ended func(stopped bool)
}

// start runs cells with the chat's settings, and charges the chat for them.
func (l *Lab) start(w work) *job {
	const concurrency, unanswered = 4, 200 * time.Millisecond
	agent := l.s.Chat.Agent()
	agent.Interceptors = l.interceptors
	if approve := agent.Approve; approve != nil {
		var asking sync.Mutex
		agent.Approve = func(ctx context.Context, call session.Approval) (session.Decision, error) {
			asking.Lock()
			defer asking.Unlock()
			defer l.s.After(unanswered, w.hide).Stop()
			return approve(ctx, call)
		}
	}
	runner := eval.Runner{Agent: agent, Concurrency: concurrency, Log: func(line string) { l.s.Post(func() { l.s.Say(line) }) }}
	ctx, stop := context.WithCancel(l.s.Context())
	j := &job{stop: stop, conv: l.s.Chat.Conversation()}
	l.jobs[j] = true
	l.s.Go(func(context.Context) func() {
		defer stop()
		if w.before != nil {
			w.before(ctx)
		}
		err := runMetered(ctx, runner, w.cells,
			func(model string, usage provider.Usage) { l.s.Post(func() { l.charge(j, model, usage) }) },
			func(cell *eval.Cell, trial eval.Trial) { l.s.Post(func() { w.trial(cell, trial) }) })
		l.s.Post(func() { // This keeps its place after the trials.
			j.ended = true
			delete(l.jobs, j)
			l.storeExpenses(j)
			if w.ended(err != nil); errors.Is(err, session.ErrMaxCost) {
				l.s.Warn(err)
			}
		})
		return nil
	})
	return j
}

// finished tells of work whose dialog is closed.
func (l *Lab) finished(summary string) { l.s.Say(summary + ". /lab opens it.") }
