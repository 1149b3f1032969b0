package dialog

import (
	"strings"

	tea "charm.land/bubbletea/v2"

	"github.com/triptych/triptych/ui/internal/widget/keys"
	"github.com/triptych/triptych/ui/internal/widget/look"
	"github.com/triptych/triptych/ui/internal/widget/shell"
)

// An Area is many lines of editable text, for a view to place. Its zero value is ready to use.
type Area struct {
	Format Format

	buffer
	top              int
	width, height    int // of the text in the last frame
	column           int // that moves up and down aim for; 0 when the last key was no such move
	cursorX, cursorY int
}

// Text returns what the area holds.
func (a *Area) Text() string { return a.text }

// SetText replaces the text as one edit, which can be undone, and puts the cursor at its start.
func (a *Area) SetText(text string) {
	if a.text == "" {
		a.set(text)
	} else {
		a.replace(0, len(a.text), text)
	}
	a.at, a.top = 0, 0
}

// MoveTo puts the cursor at a byte offset.
func (a *Area) MoveTo(offset int) { a.at = runeStart(a.text, min(max(offset, 0), len(a.text))) }

// Paste inserts text at the cursor.
func (a *Area) Paste(text string) { a.insert(pasted(text)) }

// Key reports whether key edited the text or moved the cursor. It takes the
// keys of keys.Editor too, but for EditorAccept.
func (a *Area) Key(s *shell.Shell, key tea.KeyPressMsg) bool {
	column := a.column
	a.column = 0
	switch s.Keys.Action(keys.Editor, key) {
	case keys.EditorAccept:
		return false
	case keys.EditorUndo:
		a.undo()
		return true
	case keys.EditorExternal:
		s.EditExternally(a.text, a.Format.extension(), a.SetText)
		return true
	}
	switch key.Keystroke() {
	case "enter", "shift+enter", "alt+enter", "ctrl+j":
		line := a.text[a.lineStart():a.at]
		a.insert("\n" + line[:len(line)-len(strings.TrimLeft(line, " \t"))])
	case "tab":
		a.insert("  ")
	case "up":
		a.moveRows(-1, column)
	case "down":
		a.moveRows(1, column)
	case "pgup":
		a.moveRows(-a.height, column)
	case "pgdown":
		a.moveRows(a.height, column)
	case "ctrl+home":
		a.at = 0
	case "ctrl+end":
		a.at = len(a.text)
	default:
		return a.key(key)
	}
	return true
}

func (a *Area) moveRows(n, column int) {
	from := rowAt(a.text, a.at, a.width)
	if column == 0 {
		column = cells(a.text[from.start:a.at])
	}
	a.moveInto(rowBy(a.text, from, n, a.width), column)
	a.column = column
}

func (a *Area) moveInto(r row, column int) {
	a.at = r.start + offsetAt(a.text[r.start:r.end], column)
	if a.at == r.next { // The end of a wrapped row is the start of the next.
		a.at = charBefore(a.text, a.at)
	}
}

// Mouse moves the cursor to a click, or with the wheel.
func (a *Area) Mouse(m shell.Mouse) {
	if m.Kind == shell.Press {
		a.moveInto(rowBy(a.text, rowAt(a.text, a.top, a.width), max(m.Y, 0), a.width), m.X)
	} else if n := m.Wheel(); n != 0 {
		a.moveRows(n, a.column)
	}
}

// Cursor returns the cursor's cell in the last Lines.
func (a *Area) Cursor() (x, y int) { return a.cursorX, a.cursorY }

// Lines draws the area, scrolled so that the cursor shows.
func (a *Area) Lines(l *look.Look, width, height int) []string {
	if width <= 0 || height <= 0 {
		return look.Block(nil, width, height)
	}
	a.width, a.height = max(width-1, 1), height // The last column is for the cursor.
	current := rowAt(a.text, a.at, a.width)
	highest := rowBy(a.text, current, 1-height, a.width)
	a.top = min(max(rowAt(a.text, a.top, a.width).start, highest.start), current.start)
	var lines []string
	for y, r := range rowsFrom(a.text, a.top, height, a.width) {
		if r.start == current.start {
			a.cursorX, a.cursorY = min(cells(a.text[r.start:a.at]), width-1), y
		}
		lines = append(lines, a.Format.paint(l, a.text, r))
	}
	return look.Block(lines, width, height)
}
