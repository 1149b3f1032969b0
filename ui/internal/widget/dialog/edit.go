package dialog

import (
	"strings"
	"unicode"
	"unicode/utf8"

	tea "charm.land/bubbletea/v2"

	"github.com/triptych/triptych/provider/base/runes"
	"github.com/triptych/triptych/ui/internal/app/termtext"
	"github.com/triptych/triptych/ui/internal/widget/keys"
)

// A buffer is the exact text of a field or an area, with what bubbles lacks: undo and ctrl+y.
type buffer struct {
	text    string
	at      int
	undos   []undo
	killed  string
	changed bool // since it was last drawn
	window
}

// An undo puts removed back in place of the inserted bytes at at.
type undo struct {
	at, inserted int
	removed      string
}

func (b *buffer) set(text string) { *b = buffer{text: text, at: len(text), changed: true} }

// Text returns the text.
func (b *buffer) Text() string { return b.text }

func (b *buffer) moveTo(at int) { b.at, b.changed = at, true }

func (b *buffer) replace(from, to int, with string) {
	if from == to && with == "" {
		return
	}
	last := len(b.undos) - 1
	if last >= 0 && from == to && with != " " && len(with) <= utf8.UTFMax && b.undos[last].inserted > 0 && b.undos[last].at+b.undos[last].inserted == from {
		b.undos[last].inserted += len(with) // A word is undone as one.
	} else {
		b.undos = append(b.undos, undo{from, len(with), strings.Clone(b.text[from:to])})
	}
	b.text = b.text[:from] + with + b.text[to:]
	b.moveTo(from + len(with))
}

func (b *buffer) insert(text string) { b.replace(b.at, b.at, text) }

func (b *buffer) kill(from, to int) {
	if from < to {
		b.killed = b.text[from:to]
		b.replace(from, to, "")
	}
}

func (b *buffer) undo() {
	if len(b.undos) == 0 {
		return
	}
	u := b.undos[len(b.undos)-1]
	b.undos = b.undos[:len(b.undos)-1]
	b.text = b.text[:u.at] + u.removed + b.text[u.at+u.inserted:]
	b.moveTo(u.at + len(u.removed))
}

// shellKey takes the keys of a shell's prompt that reach past the window or cut text for
// ctrl+y. It takes delete too, with which a textarea joins the next line on a key too early.
func (b *buffer) shellKey(key tea.KeyPressMsg) bool {
	switch keys.Keystroke(key) {
	case "ctrl+left", "alt+left", "alt+b":
		b.moveTo(b.wordBefore())
	case "ctrl+right", "alt+right", "alt+f":
		b.moveTo(b.wordAfter())
	case "home", "ctrl+a":
		b.moveTo(b.lineStart())
	case "end", "ctrl+e":
		b.moveTo(b.lineEnd())
	case "delete", "ctrl+d":
		b.replace(b.at, b.charAfter(), "")
	case "ctrl+w", "alt+backspace", "ctrl+backspace":
		b.kill(b.wordBefore(), b.at)
	case "alt+d", "ctrl+delete":
		b.kill(b.at, b.wordAfter())
	case "ctrl+u":
		b.kill(b.lineStart(), b.at)
	case "ctrl+k":
		b.kill(b.at, b.lineEnd())
	case "ctrl+y":
		b.insert(b.killed)
	case "ctrl+_", "ctrl+-", "ctrl+/", "ctrl+shift+-":
		b.undo()
	default:
		return false
	}
	return true
}

// charBefore returns where the character that ends at at starts.
func charBefore(text string, at int) int {
	const lookBack = 128 // longer than any emoji
	start := runes.Start(text, max(0, at-lookBack))
	for next := start; next < at; {
		size, _ := cell(text[next:])
		start, next = next, next+size
	}
	return start
}

func (b *buffer) charAfter() int {
	if b.at == len(b.text) {
		return b.at
	}
	size, _ := cell(b.text[b.at:])
	return b.at + size
}

func inWord(r rune) bool    { return unicode.In(r, unicode.L, unicode.N, unicode.M) || r == '_' }
func notInWord(r rune) bool { return !inWord(r) }

func (b *buffer) wordBefore() int {
	return len(strings.TrimRightFunc(strings.TrimRightFunc(b.text[:b.at], notInWord), inWord))
}

func (b *buffer) wordAfter() int {
	return len(b.text) - len(strings.TrimLeftFunc(strings.TrimLeftFunc(b.text[b.at:], notInWord), inWord))
}

func (b *buffer) lineStart() int { return strings.LastIndexByte(b.text[:b.at], '\n') + 1 }

func (b *buffer) lineEnd() int {
	if i := strings.IndexByte(b.text[b.at:], '\n'); i >= 0 {
		return b.at + i
	}
	return len(b.text)
}

// pasted returns text with plain line breaks and no control sequence.
func pasted(text string) string {
	return termtext.Clean(strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(text))
}
