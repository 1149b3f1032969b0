package dialog

import (
	"strings"

	tea "charm.land/bubbletea/v2"

	"github.com/triptych/triptych/ui/internal/app/termtext"
	"github.com/triptych/triptych/ui/internal/widget/keys"
	"github.com/triptych/triptych/ui/internal/widget/look"
)

// A control is a textinput or a textarea of bubbles. Both rewrite tabs and control characters,
// and take time for all of their text at every key, while our values go to tools byte for byte
// and may be megabytes. So a control holds a printable copy of a window round the cursor, and
// the buffer repeats on the exact text what the control did to the copy.
type control interface {
	// sync brings the control up to date with the buffer.
	sync()
	// state returns the control's text, and its cursor as a byte offset.
	state() (shown string, cursor int)
	update(tea.Msg)
}

// A window is the part of a buffer that its control holds.
type window struct {
	head, tail int  // the bytes before and after it
	oneLine    bool // a line break shows as breakMark
}

const breakMark = "↵"

// controlKeys are the keys that a control takes, besides text. Most of its others are global keys here.
var controlKeys = map[string]rune{
	"left": tea.KeyLeft, "ctrl+b": tea.KeyLeft, "right": tea.KeyRight, "ctrl+f": tea.KeyRight,
	"backspace": tea.KeyBackspace, "shift+backspace": tea.KeyBackspace, "ctrl+h": tea.KeyBackspace,
}

// press reports whether key edits text or moves within a line.
func (b *buffer) press(c control, key tea.KeyPressMsg) bool {
	var msg tea.Msg
	switch typed := termtext.Clean(keys.Typed(key)); {
	case typed != printable(typed):
		b.insert(typed)
		return true
	case typed != "":
		msg = tea.PasteMsg{Content: typed} // As a key, an input method's word "left" would move the cursor.
	default:
		code, ok := controlKeys[keys.Keystroke(key)]
		if !ok {
			return b.shellKey(key)
		}
		msg = tea.KeyPressMsg{Code: code}
	}
	b.follow(c, func() { c.update(msg) })
	return true
}

// follow runs an action of the control, and does the same to the text.
func (b *buffer) follow(c control, action func()) {
	c.sync()
	old, was := c.state()
	action()
	now, is := c.state()
	switch grown := len(now) - len(old); {
	case grown > 0:
		b.insert(now[was:is])
	case grown < 0:
		b.replace(b.offsetOf(is, false), b.offsetOf(is-grown, true), "")
	default:
		b.at = b.offsetOf(is, is > was)
	}
	b.changed = true
}

// show returns text as a control holds it.
func (b *buffer) show(text string) string {
	if !strings.ContainsFunc(text, func(r rune) bool { return r > '~' || r < ' ' && (r != '\n' || b.oneLine) }) {
		return text
	}
	var shown strings.Builder
	for text != "" {
		size, _ := cell(text)
		shown.WriteString(b.showCharacter(text[:size]))
		text = text[size:]
	}
	return shown.String()
}

func (b *buffer) showCharacter(character string) string {
	switch {
	case character == "\n" && b.oneLine:
		return breakMark
	case character == "\n":
		return character
	}
	return look.AsDrawn(printable(character))
}

// offsetOf finds an offset of the control's text in the buffer's. Within
// a character, such as a tab, it gives that character's start or its end.
func (b *buffer) offsetOf(shown int, roundUp bool) int {
	at := b.head
	for shown > 0 && at < len(b.text) {
		size, _ := cell(b.text[at:])
		if shown -= len(b.showCharacter(b.text[at : at+size])); shown >= 0 || roundUp {
			at += size
		}
	}
	return at
}

// holds reports whether the control agrees with the window, and that covers a range of the text.
func (b *buffer) holds(c control, from, to int) bool {
	if b.head > from || len(b.text)-b.tail < to {
		return false
	}
	const slack = 4 << 10 // A window that has grown by this much is made anew.
	if len(b.text)-b.tail-b.head > to-from+slack {
		return false
	}
	shown, cursor := c.state()
	before, after := b.halves()
	return shown[:cursor] == before && shown[cursor:] == after
}

// halves returns what the control should hold before and after its cursor.
func (b *buffer) halves() (before, after string) {
	return b.show(b.text[b.head:b.at]), b.show(b.text[b.at : len(b.text)-b.tail])
}

// runeOffset returns where the nth rune of text starts.
func runeOffset(text string, n int) int {
	for at := range text {
		if n--; n < 0 {
			return at
		}
	}
	return len(text)
}
