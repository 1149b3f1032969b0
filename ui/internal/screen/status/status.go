// Package status draws the line at the bottom of the screen. It is no API.
package status

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/triptych/triptych/session"
	"github.com/triptych/triptych/ui/internal/widget/dialog"
	"github.com/triptych/triptych/ui/internal/widget/look"
	"github.com/triptych/triptych/ui/internal/widget/shell"
)

// A Meter follows a chat's events to tell its size and speed.
type Meter struct {
	Context session.Measured
	speed   float64 // tokens a second, of the last reply
}

// Reset starts over from a path's replies. The window stays, as it is the model's.
func (m *Meter) Reset(path []session.Entry) {
	*m = Meter{Context: session.Measured{Window: m.Context.Window}}
	for _, e := range slices.Backward(path) {
		if e.Kind == session.KindReply && e.Model != nil && e.Model.Usage.Input > 0 {
			m.Context.Tokens, m.Context.Estimated = e.Model.Usage.Input+e.Model.Usage.Output, e.Model.Estimated
			m.timeReply(e)
			return
		}
	}
}

// Apply takes in one event.
func (m *Meter) Apply(event session.Event) {
	switch event := event.(type) {
	case session.Measured:
		if event.Window == 0 { // a small request is sent without asking for it
			event.Window = m.Context.Window
		}
		m.Context = event
	case session.Updated:
		if event.Entry.Kind == session.KindReply && !event.Entry.Status.Active() {
			m.timeReply(event.Entry)
		}
	}
}

func (m *Meter) timeReply(e session.Entry) {
	const measurable = 50 * time.Millisecond
	streamed := e.Ended.Sub(e.Model.FirstToken)
	if streamed < measurable { // it came in one piece, so the wait was the work
		streamed = e.Ended.Sub(e.Started)
	}
	if !e.Model.FirstToken.IsZero() && streamed > 0 {
		m.speed = float64(e.Model.Usage.Output) / streamed.Seconds()
	}
}

// Facts are the meter's figures, painted.
func (m *Meter) Facts(l *look.Look) (facts []string) {
	if c := m.Context; c.Tokens > 0 {
		used := look.Count(c.Tokens)
		if c.Estimated {
			used = "~" + used
		}
		if c.Window == 0 {
			facts = append(facts, l.Dim.Paint("context "+used+" tokens"))
		} else {
			fraction, style := float64(c.Tokens)/float64(c.Window), l.Dim
			if fraction > 0.8 {
				style = l.Warning
			}
			facts = append(facts, style.Paint(fmt.Sprintf("context %s/%s %s", used, look.Window(c.Window), l.Gauge(fraction, 5))))
		}
	}
	if m.speed > 0 {
		facts = append(facts, l.Dim.Paint(look.Count(int(m.speed+0.5))+" tok/s"))
	}
	return facts
}

// Line puts the facts, or a passing notice, at the left and as many hints as fit at
// the right. Hints give way from the middle, so the first and the last stay longest.
// Facts give way whole, from the last; in a dialog, all but the first do so before any hint.
func Line(s *shell.Shell, facts []string, hints []shell.Hint, width int) string {
	l := s.Look
	separator := l.Dim.Paint(l.Glyph.Sep)
	kept := min(len(facts), 2)
	if s.Top() != nil {
		kept = min(len(facts), 1)
	}
	reserved := min(1+look.Width(strings.Join(facts[:kept], separator)), width*3/5)
	if notice, warning := s.Notice(); notice != "" {
		if facts = []string{l.Accent.Paint(notice)}; warning {
			facts[0] = l.Error.Paint(l.Glyph.Failed + " " + notice)
		}
		kept, reserved = 1, 1+look.Width(facts[0])
	}

	const gap = 2
	hints = slices.Clone(hints)
	right := dialog.Hints(l, hints, l.Glyph.Sep) + " "
	for len(hints) > 0 && reserved+gap+look.Width(right) > width {
		drop := max(len(hints)-2, min(len(hints)-1, 1))
		hints = slices.Delete(hints, drop, drop+1)
		right = dialog.Hints(l, hints, l.Glyph.Sep) + " "
	}
	left := " " + strings.Join(facts, separator)
	for len(facts) > kept && look.Width(left+right)+gap > width {
		facts = facts[:len(facts)-1]
		left = " " + strings.Join(facts, separator)
	}
	return look.Fit(l.Spread(left, right, width), width)
}
