// Package shell is what panes and dialogs may ask of the screen: open a dialog,
// say something, copy, and do slow work without blocking. It is no API.
package shell

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/triptych/triptych/ui/internal/app/termtext"
	"github.com/triptych/triptych/ui/internal/widget/keys"
	"github.com/triptych/triptych/ui/internal/widget/look"
)

// How long a notice stays in the status bar.
const (
	sayFor  = 4 * time.Second
	warnFor = 12 * time.Second

	maxNoticeBytes = 1000
)

// A Shell is shared by the root model and its views. Only Post and Context may
// be called from outside Update and View.
type Shell struct {
	Look *look.Look
	Keys *keys.Map
	Chat Chat
	// LastKey is when a key was last pressed or text pasted. The root sets it
	// after it has routed the key.
	LastKey time.Time

	ctx     context.Context
	dialogs []Dialog
	notice  notice
	work
}

type notice struct {
	text    string
	warning bool
	read    time.Time // a key after this ends it early, since it hides the hints
	expiry  *time.Timer
}

// New returns a shell whose background work ends with ctx.
func New(ctx context.Context, l *look.Look, k *keys.Map) *Shell {
	return &Shell{Look: l, Keys: k, ctx: ctx}
}

// Context ends when the screen does.
func (s *Shell) Context() context.Context { return s.ctx }

// Open puts d on top of the dialogs. Only what the user does may open one, since it takes the keys.
func (s *Shell) Open(d Dialog) { s.dialogs = append(s.without(d), d) }

// Close takes d off the stack, wherever it is. Closing it again does nothing.
func (s *Shell) Close(d Dialog) {
	if !s.IsOpen(d) {
		return
	}
	s.dialogs = s.without(d)
	if closer, ok := d.(Closer); ok {
		closer.Closed()
	}
}

// without copies, so that a caller may close dialogs while it ranges over Dialogs.
func (s *Shell) without(d Dialog) []Dialog {
	return slices.DeleteFunc(slices.Clone(s.dialogs), func(open Dialog) bool { return open == d })
}

// IsOpen reports whether d is on the stack.
func (s *Shell) IsOpen(d Dialog) bool { return slices.Contains(s.dialogs, d) }

// Dialogs returns the open dialogs, the top one last.
func (s *Shell) Dialogs() []Dialog { return s.dialogs }

// Top returns the top dialog, or nil.
func (s *Shell) Top() Dialog {
	if len(s.dialogs) == 0 {
		return nil
	}
	return s.dialogs[len(s.dialogs)-1]
}

// Say shows a passing line in the status bar.
func (s *Shell) Say(text string) { s.show(text, false, sayFor) }

// Warn shows a failure in the status bar, for longer. A nil err shows nothing.
func (s *Shell) Warn(err error) {
	if err != nil {
		s.show(err.Error(), true, warnFor)
	}
}

func (s *Shell) show(text string, warning bool, stay time.Duration) {
	if s.notice.expiry != nil {
		s.notice.expiry.Stop()
	}
	s.notice = notice{text: termtext.OneLine(text, maxNoticeBytes), warning: warning, read: time.Now().Add(stay / 4)}
	var expiry *time.Timer
	expiry = s.After(stay, func() {
		if s.notice.expiry == expiry {
			s.notice = notice{}
		}
	})
	s.notice.expiry = expiry
}

// Notice returns the line for the status bar, cleaned; it is empty once it has passed.
func (s *Shell) Notice() (text string, warning bool) {
	if s.LastKey.After(s.notice.read) {
		return "", false
	}
	return s.notice.text, s.notice.warning
}

// Hints returns the footer's hints for v: its own if it is a Hinter, else its
// scope's.
func (s *Shell) Hints(v View) []Hint {
	var hints []Hint
	if hinter, ok := v.(Hinter); ok {
		hints = hinter.Hints()
	} else {
		hints = s.ScopeHints(v.Scope())
	}
	leave := s.Hint(keys.Stop, "close")
	if _, isDialog := v.(Dialog); isDialog && !slices.ContainsFunc(hints, func(h Hint) bool { return h.Key == leave.Key }) {
		hints = append(hints, leave)
	}
	return slices.DeleteFunc(hints, func(h Hint) bool { return h.Key == "" })
}

// ScopeHints returns the hints that the key table gives for scope.
func (s *Shell) ScopeHints(scope keys.Scope) []Hint {
	var hints []Hint
	for _, binding := range s.Keys.Bindings(scope) {
		if binding.Hint != "" && len(binding.Keys) > 0 {
			hints = append(hints, Hint{binding.Keys[0], binding.Hint})
		}
	}
	return hints
}

// Hint returns action's key with text, or with the table's word if text is empty.
func (s *Shell) Hint(action keys.Action, text string) Hint {
	return Hint{s.Keys.Label(action), cmp.Or(text, s.Keys.Binding(action).Hint)}
}
