package turns

import (
	"context"

	"github.com/triptych/triptych/session"
	"github.com/triptych/triptych/ui/internal/widget/keys"
)

// resumeTasks waits, as a turn would, for the calls that the chat left running on their servers.
func (r *Runner) resumeTasks() {
	if conv := r.conv; !r.Busy() && conv.HasOpenTasks() {
		r.start(func(ctx context.Context, observe func(session.Event)) (session.Result, error) {
			err := conv.ResumeTasks(ctx, observe)
			if path := conv.Outline(); err == nil && path[len(path)-1].Kind == session.KindResult {
				r.s.Post(func() { r.Note("Press " + r.s.Keys.Label(keys.InputSend) + " to let the model continue from here.") })
			}
			return session.Result{}, err
		})
	}
}
