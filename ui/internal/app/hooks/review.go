package hooks

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/triptych/triptych/provider/base/jsontext"
	"github.com/triptych/triptych/provider/redact"
	"github.com/triptych/triptych/session"
	"github.com/triptych/triptych/ui/internal/app/termtext"
)

// A Runner runs a file's hooks as a [session.Interceptor.Review]. It is safe for concurrent use.
type Runner struct {
	file *File
	dir  string
	// environ returns a hook's environment, and secrets are kept out of all that it reads.
	environ func() []string
	secrets *redact.Secrets

	transcripts transcripts
	compacted   sync.Map // the IDs of the chats that were compacted since their last prompt
	background  sync.WaitGroup
	closing     chan struct{}
}

// NewRunner returns a runner whose hooks run in dir. Close it before the program ends.
func NewRunner(file *File, dir string, environ func() []string, secrets *redact.Secrets) *Runner {
	return &Runner{file: file, dir: dir, environ: environ, secrets: secrets, closing: make(chan struct{})}
}

// Close ends what hooks have left running, and removes the transcripts.
func (r *Runner) Close() {
	close(r.closing)
	r.background.Wait()
	r.transcripts.remove()
}

// Review runs the hooks of a moment.
func (r *Runner) Review(ctx context.Context, m session.Moment) (verdict session.Verdict) {
	switch m.Phase {
	case session.PhaseCompact:
		r.compacted.Store(m.ConversationID, true)
	case session.PhasePrompt:
		// What SessionStart told the model may have gone with the older turns.
		if _, compacted := r.compacted.LoadAndDelete(m.ConversationID); compacted {
			verdict = r.runEvent(ctx, m, sessionStart, []string{"compact"})
		}
	}
	event, subjects := eventOf(m)
	return verdict.Add(r.runEvent(ctx, m, event, subjects))
}

// runEvent runs an event's hooks in the file's order. Each sees the arguments as the last one left them.
func (r *Runner) runEvent(ctx context.Context, m session.Moment, event string, subjects []string) (verdict session.Verdict) {
	transcript := sync.OnceValue(func() string {
		path, err := r.transcripts.write(m.ConversationID, r.secrets.Bytes(transcriptOf(m.ConversationID, r.dir, m.History())))
		if err != nil {
			verdict.Notes = append(verdict.Notes, fmt.Sprintf("The %s hooks get no transcript: %v", event, err))
		}
		return path
	})
	var ran []string
	for _, hook := range r.file.Hooks {
		matches := hook.matcher == nil || subjects == nil || slices.ContainsFunc(subjects, hook.matcher.MatchString)
		if hook.Event != event || !matches || slices.Contains(ran, hook.Command) || ctx.Err() != nil {
			continue
		}
		mayHold, holds := hook.condition.check(subjects, m.Arguments)
		if !mayHold {
			continue
		}
		ran = append(ran, hook.Command)
		in := r.inputOf(m, event, subjects)
		in.TranscriptPath = transcript()
		data, err := jsontext.Marshal(in)
		if err != nil {
			return verdict.Add(r.failed(hook, err, ""))
		}
		data = r.secrets.Bytes(data)
		m.Trace(event+" "+r.label(hook), string(data), func() (string, error) {
			o := r.run(ctx, hook, data)
			v, err := o.verdict(m, event)
			if err != nil && ctx.Err() == nil {
				v = r.failed(hook, err, o.stderr)
			}
			v.Allow = v.Allow && holds
			if verdict = verdict.Add(v); v.Arguments != nil {
				m.Arguments = v.Arguments
			}
			if v.Result != nil {
				m.Result = v.Result
			}
			return o.String(), err
		})
	}
	return verdict
}

// label names a hook in the trace. A key goes first, since a cut through one would leave a part.
func (r *Runner) label(hook Hook) string {
	return termtext.OneLine(r.secrets.String(hook.Command), 120)
}

// failed is the verdict of a hook that gave none. A call that it was to check is left to the user.
func (r *Runner) failed(hook Hook, err error, stderr string) session.Verdict {
	text := fmt.Sprintf("The %s hook `%s` failed: %v", hook.Event, r.label(hook), err)
	if stderr != "" {
		text += ": " + termtext.OneLine(r.secrets.String(stderr[strings.LastIndexByte(stderr, '\n')+1:]), 300)
	}
	return session.Verdict{Notes: []string{text}, Ask: "its hook failed"}
}
