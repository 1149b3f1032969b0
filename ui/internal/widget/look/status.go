package look

import (
	"time"

	"github.com/triptych/triptych/session"
)

// Status returns the painted glyph for how an entry stands. Each has a shape of its own.
func (l *Look) Status(status session.Status, now time.Time) string {
	switch status {
	case session.StatusWaiting:
		return l.Warning.Paint(l.Glyph.Waiting)
	case session.StatusRunning:
		return l.Accent.Paint(l.Spinner(now))
	case session.StatusDone:
		return l.Success.Paint(l.Glyph.Done)
	case session.StatusFailed:
		return l.Error.Paint(l.Glyph.Failed)
	case session.StatusRefused:
		return l.Warning.Paint(l.Glyph.Refused)
	case session.StatusStopped:
		return l.Dim.Paint(l.Glyph.Stopped)
	default:
		return l.Warning.Paint(l.Glyph.Unknown)
	}
}
