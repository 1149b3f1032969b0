package progress

import (
	"fmt"
	"strings"
	"sync"
	"time"

	"github.com/triptych/triptych/session/batch"
	"github.com/triptych/triptych/ui/internal/plain/console"
	"github.com/triptych/triptych/ui/internal/widget/look"
)

const (
	barEvery  = 200 * time.Millisecond
	lineEvery = 5 * time.Second
)

// Rows shows a batch's progress on stderr: as a bar that warnings scroll
// above, or off a terminal as a plain line now and then.
type Rows struct {
	// Unit is the word for the rows, if they are something else.
	Unit string

	console *console.Console
	drawn   bool // as a bar

	mu       sync.Mutex
	bar      Bar
	progress batch.Progress
	started  time.Time // zero until the checks are done
	timer    *time.Timer
	stopped  bool
}

// NewRows draws no bar beside debug output, which would tear it.
func NewRows(on *console.Console, ascii, debugging bool) *Rows {
	return &Rows{Unit: "rows", console: on, bar: Bar{ASCII: ascii}, drawn: Visible() && !debugging}
}

// Update takes the latest figures; the first ones start the clock.
func (m *Rows) Update(progress batch.Progress) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.progress = progress; m.started.IsZero() {
		m.started = time.Now()
		m.timer = time.AfterFunc(barEvery, m.tick)
	}
}

func (m *Rows) tick() {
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

// Log prints a warning above the bar.
func (m *Rows) Log(line string) { m.Aside(func() { m.console.Notify("%s", line) }) }

// Aside holds the bar back while something else uses the terminal.
func (m *Rows) Aside(use func()) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.bar.Clear()
	use()
}

// Stop leaves the final figures on a line of their own.
func (m *Rows) Stop() {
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

func (m *Rows) show() {
	if figures := describeProgress(m.progress, time.Since(m.started), m.Unit); m.drawn {
		m.bar.Show(float64(m.progress.Done)/float64(max(m.progress.Total, 1)), figures)
	} else {
		fmt.Fprintln(m.console.Err, figures)
	}
}

// describeProgress leaves rows that an earlier run finished out of the rate.
func describeProgress(p batch.Progress, elapsed time.Duration, rows string) string {
	parts := []string{fmt.Sprintf("%d/%d %s", p.Done, p.Total, rows)}
	if ran := p.Done - p.Reused; ran > 0 && elapsed > 0 {
		rate, unit := float64(ran)/elapsed.Seconds(), "s"
		if rate < 1 {
			rate, unit = rate*60, "min"
		}
		parts = append(parts, fmt.Sprintf("%.1f %s/%s", rate, rows, unit))
		if left := p.Total - p.Done; left > 0 {
			parts = append(parts, max(elapsed/time.Duration(ran)*time.Duration(left), time.Second).Round(time.Second).String()+" left")
		}
	}
	parts = append(parts, fmt.Sprintf("%d failed", p.Failed), look.Count(p.Usage.Input+p.Usage.Output)+" tokens")
	if p.Usage.Cost.Known {
		parts = append(parts, p.Usage.CostText())
	}
	return strings.Join(parts, ", ")
}

// Summary ends the sentence that says what was written.
func (m *Rows) Summary() string {
	text := " in " + look.Duration(time.Since(m.started))
	if m.progress.Usage.Cost.Known {
		text += " for " + m.progress.Usage.CostText()
	}
	if m.progress.Reused > 0 {
		text += fmt.Sprintf("; %d came from an earlier run", m.progress.Reused)
	}
	return text
}
