package dialog

import (
	"strings"

	tea "charm.land/bubbletea/v2"

	"github.com/triptych/triptych/ui/internal/app/termtext"
	"github.com/triptych/triptych/ui/internal/widget/look"
)

// A Field is one line of editable text, for a view to place. Its zero value is ready to use.
type Field struct {
	Placeholder string
	Masked      bool // shows * for each character
	KeepBreaks  bool // a paste keeps its line breaks

	buffer
	left    int // the first byte shown
	cursorX int
}

// Text returns what the field holds.
func (f *Field) Text() string { return f.text }

// SetText replaces the text, and puts the cursor at its end.
func (f *Field) SetText(text string) {
	f.set(text)
	f.left = 0
}

// Key reports whether key edited the text or moved the cursor.
func (f *Field) Key(key tea.KeyPressMsg) bool { return f.key(key) }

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
	left := runeStart(f.text, min(f.left, len(f.text)))
	f.at = left + offsetAt(f.text[left:], column)
}

// CursorX returns the cursor's column in the last Line.
func (f *Field) CursorX() int { return f.cursorX }

// Line draws the field in exactly width cells, scrolled so that the cursor shows.
func (f *Field) Line(l *look.Look, width int) string {
	f.cursorX = 0
	if f.text == "" || width <= 0 {
		return look.Fit(l.Dim.Paint(termtext.OneLine(f.Placeholder, 8*max(width, 0))), width)
	}
	if f.Masked {
		f.cursorX = min(cells(f.text[:f.at]), width-1)
		return look.Fit(strings.Repeat("*", min(cells(f.text), width-1)), width)
	}
	// Go back from the cursor for as long as it stays in view, but not past
	// where the last frame started unless that leaves room unused.
	floor := min(f.left, f.at)
	if offsetAt(f.text[runeStart(f.text, floor):], width-1) == len(f.text)-floor {
		floor = 0
	}
	f.left = f.at
	for f.left > floor {
		before := charBefore(f.text, f.left)
		used := cells(f.text[before:f.left])
		if f.cursorX+used >= width {
			break
		}
		f.left, f.cursorX = before, f.cursorX+used
	}
	shown := f.text[f.left:]
	parts := strings.Split(shown[:offsetAt(shown, width)], "\n")
	for i, part := range parts {
		parts[i] = l.Text.Paint(printable(part))
	}
	return look.Fit(strings.Join(parts, l.Dim.Paint(breakMark(l))), width)
}

func breakMark(l *look.Look) string {
	if l.Glyph.H == "-" {
		return "$"
	}
	return "↵"
}
