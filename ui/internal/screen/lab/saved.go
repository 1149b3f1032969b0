package lab

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"

	"github.com/triptych/triptych/mcpconn"
	"github.com/triptych/triptych/provider"
	"github.com/triptych/triptych/provider/base/userpath"
	"github.com/triptych/triptych/session"
	"github.com/triptych/triptych/session/eval"
	"github.com/triptych/triptych/ui/internal/app/checks"
	"github.com/triptych/triptych/ui/internal/widget/dialog"
	"github.com/triptych/triptych/ui/internal/widget/keys"
	"github.com/triptych/triptych/ui/internal/widget/look"
)

// maxSavedRuns bounds the runs that the screen holds; the command has no such bound.
const maxSavedRuns = 5000

// A savedRun is saved checks and cases, and how they went last.
type savedRun struct {
	lab   *Lab
	files []string
	plan

	outcomes  []checks.Outcome
	runs      []run
	job       *job
	viewer    *dialog.Viewer
	actions   map[keys.Action]func(int)
	stopWatch func() // set while they run after each restart
	stale     bool   // a server has restarted since the job began
}

// A plan is what some files ask for.
type plan struct {
	checks []checks.Check
	suite  *eval.Suite
	cells  []*eval.Cell
}

// RunSaved runs a file of checks or cases, or with no name those that were saved to last.
func (l *Lab) RunSaved(file string) {
	r := &savedRun{lab: l, files: []string{l.ChecksFile(), l.casesFile}}
	if file = strings.TrimSpace(file); file != "" {
		r.files = []string{userpath.ExpandHome(file)}
	}
	r.read(func(p plan) {
		conv := l.s.Chat.Conversation()
		l.s.Go(func(ctx context.Context) func() {
			text := p.describe(ctx, conv)
			return func() {
				dialog.OpenConfirm(l.s, dialog.ConfirmSpec{Title: "Run the saved checks and cases?", Text: text, Yes: func() {
					if old := l.saved; old != nil {
						old.job.cancel()
						old.watch(false)
					}
					l.saved = r
					r.start(p)
					r.show()
				}})
			}
		})
	})
}

// read reads the files anew, so that an edit counts at the next run.
func (r *savedRun) read(use func(plan)) {
	l := r.lab
	l.s.Go(func(context.Context) func() {
		p, err := readPlan(r.files)
		return func() {
			if err == nil && p.suite != nil {
				p.cells, err = l.cells(p.suite)
			}
			if l.s.Warn(err); err == nil {
				use(p)
			}
		}
	})
}

func readPlan(files []string) (p plan, err error) {
	for _, file := range files {
		if eval.IsSuite(file) {
			p.suite, err = eval.Read(file)
		} else {
			var list []checks.Check
			list, err = checks.Read(file)
			p.checks = append(p.checks, list...)
		}
		if err != nil && (len(files) == 1 || !errors.Is(err, fs.ErrNotExist)) {
			return p, err
		}
	}
	if p.suite == nil && p.checks == nil {
		return p, fmt.Errorf("there is no %s; save a check or keep a case from the trace, or name a file", strings.Join(files, " or "))
	}
	return p, nil
}

func (l *Lab) cells(suite *eval.Suite) ([]*eval.Cell, error) {
	names := suite.Models
	if own := l.s.Chat.Agent().Model; names == nil && own != nil {
		names = []string{l.nameOf(own)}
	} else if names == nil {
		return nil, errors.New("no model is set; pick one with /model")
	}
	if runs := len(names) * len(suite.Cases) * len(suite.Variants) * suite.Runs; runs > maxSavedRuns {
		return nil, fmt.Errorf("%s asks for %d runs, and the screen holds %d; use triptych eval", suite.File, runs, maxSavedRuns)
	}
	models := make([]eval.Model, len(names))
	for i, name := range names {
		var err error
		if models[i], err = l.model(name); err != nil {
			return nil, err
		}
	}
	return suite.Cells(models), suite.Check(models, l.tools())
}

// describe says what the plan will do and use. It may ask the endpoints for their prices.
func (p plan) describe(ctx context.Context, chat *session.Conversation) string {
	var parts []string
	if len(p.checks) > 0 {
		parts = append(parts, fmt.Sprintf("%s of %s will really call tools, without asking.", look.Plural(len(p.checks), "check"), p.checks[0].File))
	}
	var first provider.Usage
	for _, cell := range p.cells {
		if conv, err := chat.Agent().Open(session.ConversationOptions{Entries: cell.Case.History}); err == nil {
			first = first.Add(priced(ctx, cell.Model, provider.Usage{Input: conv.Budget(ctx).Total}))
		}
	}
	if p.suite != nil {
		parts = append(parts, fmt.Sprintf("%s of %s will make %s. Their first requests will use %s.", look.Plural(len(p.suite.Cases), "case"),
			p.suite.File, look.Plural(len(p.cells)*p.suite.Runs, "run"), estimate(p.suite.Runs, first)))
	}
	return strings.Join(parts, "\n\n")
}

func (r *savedRun) start(p plan) {
	l := r.lab
	r.plan, r.outcomes, r.runs, r.stale = p, nil, nil, false
	standIns := l.options.StandIns()
	r.job = l.start(work{
		cells: p.cells, hide: r.background,
		before: func(ctx context.Context) {
			for _, check := range p.checks {
				if outcome := check.Try(ctx, l.hub, standIns, l.options.Secrets); ctx.Err() == nil {
					l.s.Post(func() {
						r.outcomes = append(r.outcomes, outcome)
						r.refresh()
					})
				}
			}
		},
		trial: func(cell *eval.Cell, trial eval.Trial) {
			n := len(r.runs) + 1
			cell.Count(n, trial, cell.Case.Expect)
			verdict, why := "passed", ""
			if failure := cell.Case.Expect.Judge(trial); trial.Error != "" {
				verdict = "error"
			} else if failure.Kind != "" {
				verdict, why = string(failure.Kind), fmt.Sprintf("%s: %s", failure.Kind, failure.Detail)
			}
			r.runs = append(r.runs, run{
				name: fmt.Sprintf("run %d, %s", n, verdict), of: strings.Join([]string{cell.Case.Name, cell.Model.Name, cell.Variant.Name}, ", "),
				failure: why, history: cell.Case.History, trial: trial,
			})
			r.refresh()
		},
		ended: func(bool) {
			if r.refresh(); r.stale {
				r.again()
			} else if r.viewer == nil {
				l.finished("Saved checks and cases: " + r.summary())
			}
		},
	})
	r.refresh()
}

// again runs the files again, once any run that is under way has been stopped.
func (r *savedRun) again() {
	if r.stale = r.job.running(); r.stale {
		r.job.cancel()
		return
	}
	r.read(func(p plan) {
		if !r.job.running() {
			r.start(p)
		}
	})
}

func (r *savedRun) watch(on bool) {
	if r.stopWatch != nil {
		r.stopWatch()
	}
	if r.stopWatch = nil; on {
		r.stopWatch = r.lab.onRestart(r.again)
	}
}

// onRestart calls then, inside Update, each time that a server has come back or changed its tools.
func (l *Lab) onRestart(then func()) (stop func()) {
	ctx, stop := context.WithCancel(l.s.Context())
	if l.hub == nil {
		return stop
	}
	tools, connecting := digest(l.hub.Tools()), false
	go func() {
		for ctx.Err() == nil {
			changed, before := l.hub.Changed(), connecting
			connecting = slices.ContainsFunc(l.hub.Servers(), func(s mcpconn.Status) bool { return s.State == mcpconn.StateConnecting })
			if now := digest(l.hub.Tools()); !connecting && (before || now != tools) {
				tools = now
				l.s.Post(func() {
					if ctx.Err() == nil {
						then()
					}
				})
			}
			select {
			case <-changed:
			case <-ctx.Done():
			}
		}
	}()
	return stop
}

func (r *savedRun) summary() string {
	passed, failed := 0, 0
	count := func(ok bool) {
		if ok {
			passed++
		} else {
			failed++
		}
	}
	for _, outcome := range r.outcomes {
		count(outcome.Passed)
	}
	for _, cell := range r.cells {
		if cell.Runs > 0 {
			count(!cell.Short() && cell.Errors == 0)
		}
	}
	return fmt.Sprintf("%d passed, %d failed", passed, failed)
}
