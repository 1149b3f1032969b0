package approvals

import (
	"time"

	tea "charm.land/bubbletea/v2"

	"github.com/triptych/triptych/ui/internal/widget/keys"
)

const (
	// standFor is how long a question must have shown before a key answers it.
	standFor = 500 * time.Millisecond
	// wordGap is how long an answer's letter waits to see whether it starts a word.
	wordGap = 400 * time.Millisecond
	// yesEcho is how long after a yes another one is taken for an impatient finger, although no question is open.
	yesEcho = 3 * time.Second
)

// typing tells an answer from the first letter of a draft.
type typing struct {
	held     *heldKey
	lastYes  time.Time
	onlyYes  bool      // the input holds nothing but the letter for yes
	answered time.Time // when a key that is no letter last answered, if no other key has come since
}

// A heldKey is a letter that is an answer, unless another follows it.
type heldKey struct {
	key    tea.KeyPressMsg
	action keys.Action
	// of is the question that it would answer. It is nil for a yes that came too early, which is dropped.
	of    *question
	timer *time.Timer
}

func (q *question) stands() bool { return time.Since(q.shownAt) >= standFor }

// Key sees each key that is on its way to the input, and reports whether it has dealt with it.
func (d *Dock) Key(key tea.KeyPressMsg) bool {
	t, q := &d.typing, d.current()
	inSeries := time.Since(t.answered) < standFor
	t.answered = time.Time{}
	switch {
	case t.held != nil:
		return d.keyAfterHeld(key)
	case q != nil && q.menu != nil:
		return d.menuKey(q, key)
	case !d.Input.Empty():
		t.onlyYes = t.onlyYes && d.isYes(key)
		return false
	case d.isYes(key) && q == nil && time.Since(t.lastYes) < yesEcho, d.isYes(key) && q != nil && !q.stands():
		d.hold(key, "", nil)
		return true
	case q == nil:
		t.onlyYes = d.isYes(key)
		return false
	}
	t.onlyYes = false
	action := d.s.Keys.Action(q.scope, key)
	switch isLetter := key.Text != "" && key.Code != tea.KeySpace; {
	case q.answers[action] == nil:
		return key.Text == "" && d.move(key, action)
	case isLetter && q.stands():
		d.hold(key, action, q)
	case isLetter:
		return false
	case q.stands() || inSeries && q.scope == keys.Step: // Someone who steps through a turn expects the next question.
		t.answered = time.Now()
		q.answers[action]()
	}
	return true
}

func (d *Dock) isYes(key tea.KeyPressMsg) bool {
	scope, yes := keys.Approval, keys.ApprovalOnce
	if q := d.current(); q != nil {
		scope, yes = q.scope, q.yes
	}
	return key.Text != "" && yes != "" && d.s.Keys.Action(scope, key) == yes
}

func (d *Dock) hold(key tea.KeyPressMsg, action keys.Action, of *question) {
	held := &heldKey{key: key, action: action, of: of}
	held.timer = d.s.After(wordGap, func() {
		if d.typing.held == held {
			d.accept()
		}
	})
	if d.typing.held = held; d.isYes(key) {
		d.typing.lastYes = time.Now()
	}
}

func (d *Dock) release() *heldKey {
	held := d.typing.held
	held.timer.Stop()
	d.typing.held = nil
	return held
}

// accept takes the held letter as an answer. If its question has gone meanwhile, only a yes is dropped.
func (d *Dock) accept() {
	switch held := d.release(); {
	case held.of == nil:
	case held.of == d.current():
		if held.of.answers[held.action](); held.of.menu != nil {
			held.of.menu.opener = held.key
		}
	case held.action != held.of.yes:
		d.Input.Key(held.key)
	}
}

func (d *Dock) keyAfterHeld(key tea.KeyPressMsg) bool {
	held, global := d.typing.held, d.s.Keys.Action(keys.Global, key)
	sends := d.s.Keys.Action(keys.Input, key) == keys.InputSend
	switch {
	case key.Text == held.key.Text && (held.of == nil || held.action == held.of.yes):
		d.accept()
		d.typing.lastYes = time.Now()
		return d.Key(key)
	case key.Text != "", sends && !d.Asking() && !d.s.Chat.Busy(): // With nothing to approve, a lone yes is a message.
		d.Input.Key(d.release().key)
		return false
	case key.Code == tea.KeyBackspace:
		d.release()
		return true
	case global == keys.Stop, global == keys.Interrupt:
		d.release()
		return false
	case sends, key.Code == tea.KeyUp, key.Code == tea.KeyDown:
		if d.accept(); held.of != nil && held.of.menu != nil {
			return d.menuKey(held.of, key)
		}
		return true
	}
	return false
}

// Paste sees each paste that is on its way to the input, and reports whether it answered the question.
func (d *Dock) Paste(text string) bool {
	if d.typing.onlyYes = false; d.typing.held != nil {
		d.Input.Key(d.release().key)
	}
	q := d.current()
	if q != nil {
		q.menu = nil
	}
	return q != nil && q.paste != nil && q.paste(text)
}

// takeBackYes clears an input that holds only a yes which came before its question.
// The letter is held once more, since a word may have been about to follow.
func (d *Dock) takeBackYes() {
	if key, err := keys.Parse(d.s.Keys.Label(keys.ApprovalOnce)); err == nil && d.typing.onlyYes && !d.Input.Empty() {
		d.Input.Clear()
		d.hold(key, "", nil)
	}
	d.typing.onlyYes = false
}

// A menu is the choices that an answer leads to.
type menu struct {
	choices []choice
	cursor  int
	opener  tea.KeyPressMsg // the letter that opened it
}

type choice struct {
	label, detail string
	take          func()
}

func (d *Dock) menuKey(q *question, key tea.KeyPressMsg) bool {
	m := q.menu
	switch action := d.s.Keys.Action(keys.Picker, key); {
	case key.Text != "": // A slow typist's first letter opened the menu.
		if q.menu = nil; m.opener.Text != "" {
			d.Input.Key(m.opener)
		}
		return false
	case action == keys.PickerChoose:
		m.choices[m.cursor].take()
	case action == keys.PickerUp:
		m.cursor = (m.cursor + len(m.choices) - 1) % len(m.choices)
	case action == keys.PickerDown:
		m.cursor = (m.cursor + 1) % len(m.choices)
	case d.s.Keys.Action(keys.Global, key) == keys.Stop, key.Code == tea.KeyBackspace:
		q.menu = nil
	default:
		return false
	}
	return true
}
