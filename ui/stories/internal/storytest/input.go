package storytest

import (
	"fmt"
	"regexp"
	"strings"
	"unicode/utf8"

	"github.com/charmbracelet/x/ansi"
)

// Type sends text as if it were typed. Wait for the first frame before typing:
// until then the terminal still edits lines itself.
func (s *Screen) Type(text string) *Screen {
	s.t.Helper()
	if _, err := s.pty.WriteString(text); err != nil {
		s.fail("typing %q: %v", text, err)
	}
	return s
}

// Say types a line and presses enter. It waits for the program to show something,
// since an enter at the very moment that the terminal changes its mode is a line break.
func (s *Screen) Say(line string) *Screen {
	s.t.Helper()
	s.Until("the program has started", func(string) bool { return s.Output() != "" })
	return s.Type(line).Press("enter")
}

// Paste sends text as one bracketed paste.
func (s *Screen) Paste(text string) *Screen {
	s.t.Helper()
	return s.Type(ansi.BracketedPasteStart + text + ansi.BracketedPasteEnd)
}

// Press presses keys by Bubble Tea's names for them: "y", "enter", "esc",
// "pgdown", "f1", "ctrl+c", "shift+tab", "alt+up".
func (s *Screen) Press(keys ...string) *Screen {
	s.t.Helper()
	for _, key := range keys {
		sequence, ok := encodeKey(key)
		if !ok {
			s.t.Fatalf("storytest: no key is named %q", key)
		}
		s.Type(sequence)
	}
	return s
}

// Answer waits for a question in the dock and for its answers to light up, as they do
// once they work. Then it presses each key once, so a key that is lost fails the story.
func (s *Screen) Answer(question string, keys ...string) *Screen {
	s.t.Helper()
	return s.Until(fmt.Sprintf("the dock asks %q and its answers are lit", question), func(text string) bool {
		return strings.Contains(text, question) && s.answersAreLit(text)
	}).Press(keys...)
}

// dockAnswers matches the dock's last line of answers, which stands above the input's box,
// and captures the key of the first. Its dim ending may have a line to itself.
var dockAnswers = regexp.MustCompile(`(?m)^│ ([a-z+]+) [a-z].*\n(?:│ or .*\n)?╰.*\n╭.*(?:\n(?:[^╭\n].*)?)*\z`)

// answersAreLit reports whether an answer's key stands out from its words. Until it works, both are dim.
func (s *Screen) answersAreLit(text string) bool {
	at := dockAnswers.FindStringSubmatchIndex(text)
	if at == nil {
		return false
	}
	x, y := cellAfter(text[:at[2]])
	key, words := s.styleAt(x, y), s.styleAt(x+at[3]-at[2]+1, y)
	return key != words && s.Text() == text // The styles must be those of the same frame.
}

// Buttons in xterm's mouse reports.
const (
	leftButton = 0
	leftDrag   = 32
)

// Click clicks a cell, counted from 0.
func (s *Screen) Click(x, y int) *Screen {
	s.t.Helper()
	return s.Type(ansi.MouseSgr(leftButton, x, y, false) + ansi.MouseSgr(leftButton, x, y, true))
}

// ClickOn waits for text and clicks its first cell.
func (s *Screen) ClickOn(text string) *Screen {
	s.t.Helper()
	return s.Click(s.Find(text))
}

// Drag moves the mouse from one cell to another with the button held.
func (s *Screen) Drag(fromX, fromY, toX, toY int) *Screen {
	s.t.Helper()
	return s.Type(ansi.MouseSgr(leftButton, fromX, fromY, false) +
		ansi.MouseSgr(leftDrag, toX, toY, false) + ansi.MouseSgr(leftButton, toX, toY, true))
}

// Modifier bits in key sequences.
const (
	shift = 1 << iota
	alt
	ctrl
)

// encodeKey returns what a terminal sends for a key. Keys with no classic form
// take the kitty protocol's, and so does esc, which alone could be read as the
// start of the next key.
func encodeKey(name string) (string, bool) {
	modifiers := 0
	for {
		prefix, rest, _ := strings.Cut(name, "+")
		bit := map[string]int{"shift": shift, "alt": alt, "ctrl": ctrl}[prefix]
		if bit == 0 {
			break
		}
		modifiers, name = modifiers|bit, rest
	}

	if final, ok := map[string]byte{
		"up": 'A', "down": 'B', "right": 'C', "left": 'D', "end": 'F', "home": 'H',
	}[name]; ok {
		if modifiers == 0 {
			return fmt.Sprintf("\x1b[%c", final), true
		}
		return fmt.Sprintf("\x1b[1;%d%c", modifiers+1, final), true
	}
	if number, ok := map[string]int{
		"insert": 2, "delete": 3, "pgup": 5, "pgdown": 6, "f1": 11, "f2": 12, "f3": 13, "f4": 14,
		"f5": 15, "f6": 17, "f7": 18, "f8": 19, "f9": 20, "f10": 21, "f11": 23, "f12": 24,
	}[name]; ok {
		if modifiers == 0 {
			return fmt.Sprintf("\x1b[%d~", number), true
		}
		return fmt.Sprintf("\x1b[%d;%d~", number, modifiers+1), true
	}

	code, ok := map[string]rune{"enter": '\r', "tab": '\t', "esc": ansi.ESC, "space": ' ', "backspace": ansi.DEL}[name]
	if !ok {
		if utf8.RuneCountInString(name) != 1 {
			return "", false
		}
		code, _ = utf8.DecodeRuneInString(name)
	}
	switch {
	case modifiers == 0 && code != ansi.ESC:
		return string(code), true
	case modifiers == ctrl && 'a' <= code && code <= 'z':
		return string(code - 'a' + 1), true
	case modifiers == shift && code == '\t':
		return "\x1b[Z", true
	}
	return fmt.Sprintf("\x1b[%d;%du", code, modifiers+1), true
}
