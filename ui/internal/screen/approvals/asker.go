// Package approvals puts to the user the questions that a turn or a server raises:
// approvals, steps, elicitation, sampling and signing in. They open unasked, so
// none listens until the keyboard has been still. It is no API.
package approvals

import (
	"context"
	"time"

	"github.com/triptych/triptych/ui/internal/widget/shell"
)

// stillFor is how long the keyboard must rest before a question listens.
const stillFor = 500 * time.Millisecond

// An Asker asks one question at a time. Its methods block until the answer or
// the end of their context, and may be called from any goroutine but the screen's.
type Asker struct {
	s     *shell.Shell
	alert func(text string)
	turn  chan struct{} // holds a value while a question is open

	stepped time.Time // when a step was last answered; it belongs to the screen's goroutine
}

// New returns an Asker. Alert, which may be nil, is called inside Update when a question opens.
func New(s *shell.Shell, alert func(text string)) *Asker {
	return &Asker{s: s, alert: alert, turn: make(chan struct{}, 1)}
}

// ask runs open inside Update and waits for the first reply. Then it closes the
// dialog that open returned, with all that was opened over it.
func ask[T any](ctx context.Context, a *Asker, alert string, open func(reply func(T)) shell.Dialog) (answer T, err error) {
	select {
	case a.turn <- struct{}{}:
		defer func() { <-a.turn }()
	case <-ctx.Done():
		return answer, ctx.Err()
	}
	replies := make(chan T, 1)
	var opened shell.Dialog
	a.s.Post(func() {
		opened = open(func(answer T) {
			select {
			case replies <- answer:
			default:
			}
		})
		if a.alert != nil && alert != "" {
			a.alert(alert)
		}
	})
	defer a.s.Post(func() {
		for a.s.IsOpen(opened) {
			a.s.Close(a.s.Top())
		}
	})
	select {
	case answer = <-replies:
		return answer, nil
	case <-ctx.Done():
		return answer, ctx.Err()
	case <-a.s.Context().Done():
		return answer, a.s.Context().Err()
	}
}

// deafness returns the Deaf method of a dialog, which takes opened for a key
// press too. Once it has said no it always does.
func deafness(s *shell.Shell, opened time.Time) func() bool {
	listening := false
	left := func() time.Duration { return stillFor - min(time.Since(opened), time.Since(s.LastKey), stillFor) }
	deaf := func() bool {
		listening = listening || left() <= 0
		return !listening
	}
	var redraw func() // so that the answers show as soon as they work
	redraw = func() {
		if deaf() {
			s.After(left(), redraw)
		}
	}
	redraw()
	return deaf
}
