package dialog

import (
	"strings"
	"unicode/utf8"

	"charm.land/bubbles/v2/textinput"
	tea "charm.land/bubbletea/v2"

	"github.com/triptych/triptych/provider/base/runes"
	"github.com/triptych/triptych/ui/internal/app/termtext"
	"github.com/triptych/triptych/ui/internal/widget/look"
)

// fieldReach is how many bytes at each side of the cursor a field's textinput must hold.
const fieldReach = 1 << 10

// A Field is one line of editable text in a textinput, for a view to place. Its zero value is ready to use.
type Field struct {
	Placeholder string
	Masked      bool // shows * for each character
	KeepBreaks  bool // a paste keeps its line breaks

	buffer
	input   *textinput.Model
	width   int
	view    string
	cursorX int
}

// SetText replaces the text, and puts the cursor at its end.
func (f *Field) SetText(text string) { f.set(text) }

// Key reports whether key edited the text or moved the cursor.
func (f *Field) Key(key tea.KeyPressMsg) bool { return f.press(f, key) }

// Paste inserts text at the cursor.
func (f *Field) Paste(text string) {
	text = pasted(text)
	if !f.KeepBreaks {
		text = strings.ReplaceAll(strings.Trim(text, "\n"), "\n", " ")
	}
	f.insert(text)
}

// MoveTo puts the cursor at a column of the last Line.
func (f *Field) MoveTo(column int) {
	left := f.at
	for x := f.cursorX; x > 0 && left > 0; {
		before := charBefore(f.text, left)
		left, x = before, x-cells(f.text[before:left])
	}
	f.moveTo(left + offsetAt(f.text[left:], column))
}

// CursorX returns the cursor's column in the last Line.
func (f *Field) CursorX() int { return f.cursorX }

// Line draws the field in exactly width cells, scrolled so that the cursor shows.
func (f *Field) Line(l *look.Look, width int) string {
	if f.text == "" || width <= 0 {
		f.cursorX = 0
		return look.Fit(l.Dim.Paint(termtext.OneLine(f.Placeholder, 8*max(width, 0))), width)
	}
	if f.changed || width != f.width {
		f.width = width
		f.sync()
		f.view, f.cursorX, f.changed = f.input.View(), min(f.input.Cursor().X, width-1), false
	}
	return look.Fit(strings.ReplaceAll(f.view, breakMark, l.Dim.Paint(breakMark)), width)
}

func (f *Field) sync() {
	if f.input == nil {
		f.input = new(textinput.New())
		f.input.Prompt = ""
		f.input.SetStyles(textinput.Styles{})
		f.input.SetVirtualCursor(false) // A drawn cursor would blink, and wake an idle screen.
		f.input.Focus()
	}
	if f.oneLine = true; f.Masked {
		f.input.EchoMode = textinput.EchoPassword
	}
	width := max(f.width-1, 1) // The last column is for the cursor.
	if width == f.input.Width() && f.holds(f, max(f.at-fieldReach, 0), min(f.at+fieldReach, len(f.text))) {
		return
	}
	f.head, f.tail = runes.Start(f.text, max(f.at-2*fieldReach, 0)), len(f.text)-runes.Start(f.text, min(f.at+2*fieldReach, len(f.text)))
	before, after := f.halves()
	if width != f.input.Width() || before+after != f.input.Value() {
		f.input.Reset()
		f.input.SetWidth(width)
		f.input.SetValue(before + after)
	}
	f.input.SetCursor(utf8.RuneCountInString(before))
}

func (f *Field) state() (shown string, cursor int) {
	shown = f.input.Value()
	return shown, runeOffset(shown, f.input.Position())
}

func (f *Field) update(msg tea.Msg) { *f.input, _ = f.input.Update(msg) }
