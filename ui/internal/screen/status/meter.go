package status

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/triptych/triptych/session"
	"github.com/triptych/triptych/ui/internal/widget/look"
)

// A Meter follows a chat's events to tell its size and speed.
type Meter struct {
	Context session.Measured
	speed   float64 // tokens a second, of the last reply

	// These are of the reply that is streaming, whose tokens nobody has counted yet.
	streamed int // bytes
	since    time.Time
}

// Reset starts over from a path's replies. The window stays, as it is the model's.
func (m *Meter) Reset(path []session.Entry) {
	*m = Meter{Context: session.Measured{Window: m.Context.Window}}
	for _, e := range slices.Backward(path) {
		if e.Kind == session.KindSummary && e.Status == session.StatusDone {
			return // The replies before it had a longer history.
		}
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
	case session.TextDelta:
		m.count(event.Text)
	case session.ReasoningDelta:
		m.count(event.Text)
	case session.CallDelta:
		m.count(event.Arguments)
	case session.Retrying:
		m.streamed = 0
	case session.Updated:
		if event.Entry.Model != nil && !event.Entry.Status.Active() {
			if m.streamed = 0; event.Entry.Kind == session.KindReply {
				m.timeReply(event.Entry)
			}
		}
	}
}

const bytesPerToken = 4

func (m *Meter) count(text string) {
	if m.streamed == 0 {
		m.since = time.Now()
	}
	if m.streamed += len(text); time.Since(m.since) >= time.Second {
		m.speed = float64(m.streamed) / bytesPerToken / time.Since(m.since).Seconds()
	}
}

func (m *Meter) timeReply(e session.Entry) { m.speed = cmp.Or(SpeedOf(e), m.speed) }

// SpeedOf returns how many tokens a second a finished model call wrote, or 0.
func SpeedOf(e session.Entry) float64 {
	if e.Model.Speed.Output > 0 { // The server's own clock leaves out the network.
		return e.Model.Speed.Output
	}
	const measurable = 250 * time.Millisecond
	streamed := e.Ended.Sub(e.Model.FirstToken)
	if streamed < measurable { // It came in one piece, so the wait was the work.
		streamed = e.Ended.Sub(e.Started)
	}
	if e.Model.FirstToken.IsZero() || streamed <= 0 {
		return 0
	}
	return float64(e.Model.Usage.Output) / streamed.Seconds()
}

// Speed writes tokens a second, with as many decimals as a slow model needs.
func Speed(tokens float64) string {
	if tokens < 9.95 {
		return fmt.Sprintf("%.2g tok/s", tokens)
	}
	return look.Count(int(tokens+0.5)) + " tok/s"
}

// Facts are the meter's figures and any cost, painted, with the least needed last.
func (m *Meter) Facts(l *look.Look, cost string) (facts []string) {
	if c := m.Context; c.Tokens > 0 {
		c.Tokens += m.streamed / bytesPerToken
		used := look.Count(c.Tokens)
		if c.Estimated || m.streamed > 0 {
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
	if cost != "" {
		facts = append(facts, l.Dim.Paint(cost))
	}
	if m.speed > 0 {
		facts = append(facts, l.Dim.Paint(Speed(m.speed)))
	}
	return facts
}
