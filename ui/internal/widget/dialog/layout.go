// Package dialog has the general dialogs (Picker, Viewer, Confirm, Input,
// Editor) and the parts that they are made of, for other views to place
// (Field, Area, Pager, Cursor). It is no API.
//
// Each Open function puts its dialog on the shell's stack. A dialog closes
// itself before it calls back, and a picker calls Cancel if it is closed in any
// other way. Callbacks that are not needed may be nil. All text is cleaned here.
package dialog

import (
	"strings"

	"charm.land/bubbles/v2/help"
	"charm.land/bubbles/v2/key"

	"github.com/triptych/triptych/ui/internal/app/termtext"
	"github.com/triptych/triptych/ui/internal/widget/look"
	"github.com/triptych/triptych/ui/internal/widget/shell"
)

// Shorten cuts plain text to width cells, ending in an ellipsis if anything is lost.
func Shorten(l *look.Look, plain string, width int) string {
	if offsetAt(plain, width) == len(plain) {
		return plain
	}
	room := width - look.Width(l.Glyph.Ellipsis)
	if room < 1 {
		return plain[:offsetAt(plain, width)]
	}
	return plain[:offsetAt(plain, room)] + l.Glyph.Ellipsis
}

// Paragraph cleans, wraps and paints text, which should be short. For "" it returns no lines.
func Paragraph(style look.Style, text string, width int) []string {
	if text == "" || width <= 0 {
		return nil
	}
	lines := look.Wrap(strings.TrimRight(termtext.Clean(text), "\n"), width)
	for i, line := range lines {
		lines[i] = style.Paint(line)
	}
	return lines
}

// HintLine returns as many of hints as fit in width cells.
func HintLine(l *look.Look, hints []shell.Hint, width int) string {
	for len(hints) > 0 && look.Width(Hints(l, hints, "  ")) > width {
		hints = hints[:len(hints)-1]
	}
	return Hints(l, hints, "  ")
}

// Hints draws those of hints that have a key.
func Hints(l *look.Look, hints []shell.Hint, separator string) string {
	name := append(make([]byte, 0, 256), separator...)
	for _, hint := range hints {
		name = append(append(append(append(name, 0), hint.Key...), 0), hint.Text...)
	}
	return l.Cached(string(name), func() string {
		bindings := make([]key.Binding, len(hints))
		for i, hint := range hints {
			bindings[i] = key.NewBinding(key.WithKeys(hint.Key), key.WithHelp(hint.Key, hint.Text))
			bindings[i].SetEnabled(hint.Key != "")
		}
		styles := help.Styles{ShortKey: l.Key.Lipgloss(), ShortDesc: l.Dim.Lipgloss(), ShortSeparator: l.Dim.Lipgloss()}
		return help.Model{Styles: styles, ShortSeparator: separator}.ShortHelpView(bindings)
	})
}

// Pointer returns the two cells that start a list's row, so that the selection shows without colour.
func Pointer(l *look.Look, selected bool) string {
	if selected {
		return look.Fit(l.Glyph.Pointer, 2)
	}
	return "  "
}

// outcome sees to it that a dialog ends in one callback.
type outcome struct {
	cancel   func()
	answered bool
}

// Closed implements shell.Closer.
func (o *outcome) Closed() {
	if !o.answered && o.cancel != nil {
		o.cancel()
	}
}

func (o *outcome) answer(s *shell.Shell, d shell.Dialog) {
	o.answered = true
	s.Close(d)
}
