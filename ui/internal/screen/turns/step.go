package turns

import (
	"context"

	"github.com/triptych/triptych/session"
)

// Stepping reports whether step mode is on.
func (r *Runner) Stepping() bool { return r.stepping.Load() }

// ToggleStepping turns step mode on or off, in mid-turn too.
func (r *Runner) ToggleStepping() {
	if r.stepping.Store(!r.Stepping()); r.Stepping() {
		r.s.Say("Step mode is on: each model call and tool call waits for you")
	} else {
		r.s.Say("Step mode is off")
	}
}

func (r *Runner) pause(ctx context.Context, next session.Entry) error {
	justApproved := next.Tool != nil && next.Tool.DecidedBy == session.SourceUser
	if !r.Stepping() || justApproved {
		return nil
	}
	keepStepping, err := r.options.Step(ctx, next)
	if err == nil && !keepStepping {
		r.stepping.Store(false)
	}
	return err
}
