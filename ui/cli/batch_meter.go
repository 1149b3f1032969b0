package cli

import (
	"context"
	"fmt"
	"os"
	"strings"
	"sync"
	"time"

	"golang.org/x/term"

	"github.com/triptych/triptych/session/batch"
	"github.com/triptych/triptych/ui/internal/console"
	"github.com/triptych/triptych/ui/internal/look"
)

const (
	barEvery  = 200 * time.Millisecond
	lineEvery = 5 * time.Second
	barCells  = 24
)

// A meter shows a batch's progress on stderr: as a bar that warnings scroll
// above, or off a terminal as a plain line now and then.
type meter struct {
	app *app
	bar bool

	mu       sync.Mutex
	progress batch.Progress
	started  time.Time // zero until the checks are done
	timer    *time.Timer
	stopped  bool
}

func newMeter(a *app) *meter {
	// Debug output would tear the bar.
	return &meter{app: a, bar: console.IsTerminal(os.Stderr) && os.Getenv("TERM") != "dumb" && !a.cfg.DebugLLM && !a.cfg.DebugTools}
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
	if m.show(); m.bar {
		m.timer.Reset(barEvery)
	} else {
		m.timer.Reset(lineEvery)
	}
}

func (m *meter) log(line string) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.erase()
	m.app.notify("%s", line)
}

// confirm holds the bar back while the user is asked.
func (m *meter) confirm(ctx context.Context, _, question string) (bool, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.erase()
	return m.app.confirm(ctx, question)
}

// erase clears the bar's line until the next tick.
func (m *meter) erase() {
	if m.bar {
		fmt.Fprint(os.Stderr, "\r\x1b[K")
	}
}

// stop leaves the final figures on a line of their own.
func (m *meter) stop() {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.stopped = true; m.started.IsZero() {
		return
	}
	m.timer.Stop()
	if m.show(); m.bar {
		fmt.Fprintln(os.Stderr)
	}
}

func (m *meter) show() {
	figures := describeProgress(m.progress, time.Since(m.started))
	if !m.bar {
		fmt.Fprintln(m.app.stderr, figures)
		return
	}
	width, _, err := term.GetSize(int(os.Stderr.Fd()))
	if err != nil || width < 2 {
		width = 80
	}
	// A line that wrapped could not be drawn over.
	line := figures
	if cells := min(barCells, width-2-len(figures)); cells > 0 {
		line = plainBar(cells*m.progress.Done/max(m.progress.Total, 1), cells, m.app.cfg.ASCII) + " " + figures
	}
	fmt.Fprint(os.Stderr, "\r", look.Cut(line, 0, width-1), "\x1b[K")
}

// plainBar draws a progress bar for the plain terminal.
func plainBar(filled, cells int, ascii bool) string {
	full, empty := "█", "░"
	if ascii {
		full, empty = "#", "-"
	}
	return strings.Repeat(full, filled) + strings.Repeat(empty, cells-filled)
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
