// Package approvals puts to the user the questions that a turn or a server raises:
// approvals, steps, elicitation, sampling and signing in. They come unasked, so
// they stand in a dock above the input, and typing never answers one. It is no API.
package approvals

import (
	"context"
	"slices"
	"time"

	tea "charm.land/bubbletea/v2"

	"github.com/triptych/triptych/ui/internal/app/termtext"
	"github.com/triptych/triptych/ui/internal/widget/keys"
	"github.com/triptych/triptych/ui/internal/widget/shell"
	"github.com/triptych/triptych/ui/internal/widget/toolview"
)

const maxLineBytes = 300 // of a title, a name or a description

// A question is a few lines of ours, then outside text that scrolls, then the answers.
type question struct {
	title   string
	lead    string // bold
	note    string // dim
	warning string
	body    []*toolview.Text
	entryID string // of the call that it is about

	scope   keys.Scope
	answers map[keys.Action]func()
	// yes is the answer whose key, pressed alone or again and again, is never a draft.
	yes keys.Action
	// dismiss answers no.
	dismiss func()
	// reply and paste may be nil. They report whether the text answered the question.
	reply, paste func(text string) bool
	replyHint    string

	menu    *menu        // open in place of the answers
	dialog  shell.Dialog // that an answer opened
	top     position     // of the body
	shownAt time.Time
}

// An Input is where the keys go that answer nothing.
type Input interface {
	Empty() bool
	Key(tea.KeyPressMsg) bool
	Clear()
}

// A Dock shows the newest open question, and is a [shell.View]. The methods that
// ask block until the answer or the end of their context, and may be called from
// any goroutine but the screen's. All others are for the screen's.
type Dock struct {
	// Input and Alert are set by the screen before it runs. Alert is told when a question opens.
	Input Input
	Alert func(text string)

	s         *shell.Shell
	renderer  *toolview.Renderer
	questions []*question
	typing    typing
	listening bool // keys come to the input, and so here
	zoomed    bool

	width, bodyRows int // of the last frame
	footLines       []string
	footY           int
	bodyScrolls     bool
}

// New returns an empty dock.
func New(s *shell.Shell) *Dock {
	return &Dock{s: s, renderer: toolview.NewRenderer(s.Look), listening: true}
}

// ask shows the question that prepare fills in, and waits for its first reply.
func ask[T any](ctx context.Context, d *Dock, q *question, alert string, prepare func(reply func(T))) (answer T, err error) {
	replies := make(chan T, 1)
	prepare(func(answer T) {
		d.close(q)
		select {
		case replies <- answer:
		default:
		}
	})
	d.s.Post(func() {
		d.questions = append(d.questions, q)
		if d.show(); alert != "" {
			d.Alert(termtext.OneLine(alert, maxLineBytes))
		}
	})
	defer d.s.Post(func() { d.close(q) })
	select {
	case answer = <-replies:
		return answer, nil
	case <-ctx.Done():
		return answer, ctx.Err()
	case <-d.s.Context().Done():
		return answer, d.s.Context().Err()
	}
}

// with returns an answer that replies with a value.
func with[T any](reply func(T), answer T) func() { return func() { reply(answer) } }

// close takes a question away, with the dialogs that were opened from it.
func (d *Dock) close(q *question) {
	at := slices.Index(d.questions, q)
	if at < 0 {
		return
	}
	d.questions = slices.Delete(d.questions, at, at+1)
	for d.s.IsOpen(q.dialog) {
		d.s.Close(d.s.Top())
	}
	if at == len(d.questions) {
		d.show()
	}
}

// show starts the time for which the question on top has stood.
func (d *Dock) show() {
	d.zoomed = false
	if q := d.current(); q != nil {
		q.shownAt = time.Now()
		d.s.After(standFor, func() {}) // The answers light up as soon as they work.
		d.takeBackYes()
	}
}

func (d *Dock) current() *question {
	if len(d.questions) == 0 {
		return nil
	}
	return d.questions[len(d.questions)-1]
}

// Asking reports whether a question is open.
func (d *Dock) Asking() bool { return len(d.questions) > 0 }

// Hidden reports whether a question waits behind a dialog that is not its own.
func (d *Dock) Hidden() bool {
	return d.Asking() && d.s.Top() != nil && !d.s.IsOpen(d.current().dialog)
}

// Choosing reports whether an answer's menu is open, which Stop only closes.
func (d *Dock) Choosing() bool { return d.Asking() && d.current().menu != nil }

// EntryID names the call that the question is about, or is "".
func (d *Dock) EntryID() string {
	if q := d.current(); q != nil {
		return q.entryID
	}
	return ""
}

// SetListening says whether keys go to the input, rather than to a pane or a dialog.
func (d *Dock) SetListening(listening bool) { d.listening = listening }

// Dismiss answers the open question with no.
func (d *Dock) Dismiss() {
	if q := d.current(); q != nil {
		q.dismiss()
	}
}

// Reply offers the open question a draft that the user has sent, and reports whether that answered it.
func (d *Dock) Reply(text string) bool {
	q := d.current()
	return q != nil && q.reply != nil && text != "" && q.reply(text)
}

// Title implements shell.View.
func (d *Dock) Title() string { return termtext.OneLine(d.current().title, maxLineBytes) }

// Scope implements shell.View.
func (d *Dock) Scope() keys.Scope { return d.current().scope }

// Hints implements shell.Hinter.
func (d *Dock) Hints() (hints []shell.Hint) {
	q := d.current()
	if q.menu != nil {
		return []shell.Hint{d.s.Hint(keys.PickerChoose, "run it, and allow these"), {Key: "up/down", Text: "choose"}, d.s.Hint(keys.Stop, "back")}
	}
	for _, binding := range d.s.Keys.Bindings(q.scope) {
		if q.answers[binding.Action] != nil && binding.Hint != "" && len(binding.Keys) > 0 {
			hints = append(hints, d.s.Hint(binding.Action, ""))
		}
	}
	return hints
}

// Do gives an answer at once. It is for a click on a hint, which no typing can be.
func (d *Dock) Do(key tea.KeyPressMsg) bool {
	q := d.current()
	if q == nil || q.menu != nil || !q.stands() {
		return false
	}
	answer := q.answers[d.s.Keys.Action(q.scope, key)]
	if answer != nil {
		answer()
	}
	return answer != nil
}
