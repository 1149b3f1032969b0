package cli

import (
	"context"
	"fmt"
	"strings"
	"sync"
	"time"

	"github.com/triptych/triptych/session/batch"
	"github.com/triptych/triptych/ui/internal/look"
	"github.com/triptych/triptych/ui/internal/progress"
)

const (
	barEvery  = 200 * time.Millisecond
	lineEvery = 5 * time.Second
)

// A meter shows a batch's progress on stderr: as a bar that warnings scroll
// above, or off a terminal as a plain line now and then.
type meter struct {
	app   *app
	drawn bool // as a bar

	mu       sync.Mutex
	bar      progress.Bar
	progress batch.Progress
	started  time.Time // zero until the checks are done
	timer    *time.Timer
	stopped  bool
}

func newMeter(a *app) *meter {
	// Debug output would tear the bar.
	return &meter{app: a, bar: progress.Bar{ASCII: a.cfg.ASCII}, drawn: progress.Visible() && !a.cfg.DebugLLM && !a.cfg.DebugTools}
}

func (m *meter) update(progress batch.Progress) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.progress = progress; m.started.IsZero() {
		m.started = time.Now()
		m.timer = time.AfterFunc(barEvery, m.tick)
	}
}

func (m *meter) tick() {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.stopped {
		return
	}
	if m.show(); m.drawn {
		m.timer.Reset(barEvery)
	} else {
		m.timer.Reset(lineEvery)
	}
}

func (m *meter) log(line string) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.bar.Clear()
	m.app.notify("%s", line)
}

// confirm holds the bar back while the user is asked.
func (m *meter) confirm(ctx context.Context, _, question string) (bool, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.bar.Clear()
	return m.app.confirm(ctx, question)
}

// stop leaves the final figures on a line of their own.
func (m *meter) stop() {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.stopped = true; m.started.IsZero() {
		return
	}
	m.timer.Stop()
	m.bar.Clear()
	m.show()
	m.bar.Keep()
}

func (m *meter) show() {
	if figures := describeProgress(m.progress, time.Since(m.started)); m.drawn {
		m.bar.Show(float64(m.progress.Done)/float64(max(m.progress.Total, 1)), figures)
	} else {
		fmt.Fprintln(m.app.stderr, figures)
	}
}

// describeProgress leaves rows that an earlier run finished out of the rate.
func describeProgress(p batch.Progress, elapsed time.Duration) string {
	parts := []string{fmt.Sprintf("%d/%d rows", p.Done, p.Total)}
	if ran := p.Done - p.Reused; ran > 0 && elapsed > 0 {
		rate, unit := float64(ran)/elapsed.Seconds(), "s"
		if rate < 1 {
			rate, unit = rate*60, "min"
		}
		parts = append(parts, fmt.Sprintf("%.1f rows/%s", rate, unit))
		if left := p.Total - p.Done; left > 0 {
			parts = append(parts, max(elapsed/time.Duration(ran)*time.Duration(left), time.Second).Round(time.Second).String()+" left")
		}
	}
	parts = append(parts, fmt.Sprintf("%d failed", p.Failed), look.Count(p.Usage.Input+p.Usage.Output)+" tokens")
	return strings.Join(parts, ", ")
}

// summary ends the sentence that says what was written.
func (m *meter) summary() string {
	text := " in " + look.Duration(time.Since(m.started))
	if m.progress.Reused > 0 {
		text += fmt.Sprintf("; %d came from an earlier run", m.progress.Reused)
	}
	return text
}
