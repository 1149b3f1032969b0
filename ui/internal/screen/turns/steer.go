package turns

import (
	"context"
	"errors"
	"slices"

	"github.com/triptych/triptych/session"
	"github.com/triptych/triptych/ui/internal/screen/composer"
)

// Submit sends a draft. During a turn it joins that turn, before its next model call.
func (r *Runner) Submit(draft composer.Draft) {
	if !r.Busy() || r.stopping {
		r.Hold(draft)
		return
	}
	r.steering = append(r.steering, draft)
	r.steer()
}

// Steering returns the messages that wait for the running turn's next model call.
func (r *Runner) Steering() []composer.Draft { return r.steering }

// steer gives the turn its waiting messages one at a time, so that one which reads files is not overtaken.
func (r *Runner) steer() {
	if r.reading || len(r.steered) == len(r.steering) {
		return
	}
	r.reading = true
	draft, turn := r.steering[len(r.steered)], r.turns
	r.s.Go(func(context.Context) func() {
		prompt, err := draft.Prompt()
		return func() {
			switch r.reading = false; {
			case turn != r.turns || !r.Busy(): // The turn has ended, and taken the draft back.
			case err != nil:
				r.steering = slices.Delete(r.steering, len(r.steered), len(r.steered)+1)
				r.views.Input.Restore(draft)
				r.Note(err.Error())
			case r.conv.Steer(prompt):
				r.steered = append(r.steered, prompt.Text)
			default: // The work is ending, or is a summary, so the draft waits for its end.
				return
			}
			r.steer()
		}
	})
}

// joined takes a message off the waiting list once it is in the history. Any new entry
// also shows that the turn has begun, which it may not have when a message was first offered.
func (r *Runner) joined(added session.Entry) {
	if added.Steered && len(r.steered) > 0 && added.Message.Content == r.steered[0] { // A hook's feedback joins a turn too.
		r.steering, r.steered = r.steering[1:], r.steered[1:]
	}
	r.steer()
}

// AnswerNow cuts the model's thinking short.
func (r *Runner) AnswerNow() {
	if !r.conv.AnswerNow() {
		r.s.Warn(errors.New("the model is not thinking now"))
	}
}
