package ui

import (
	"slices"
	"strings"

	tea "charm.land/bubbletea/v2"

	"github.com/triptych/triptych/ui/internal/screen/frame"
	"github.com/triptych/triptych/ui/internal/widget/keys"
	"github.com/triptych/triptych/ui/internal/widget/look"
	"github.com/triptych/triptych/ui/internal/widget/shell"
)

// A drag is what the held button moves: a divider, or a selection inside one view.
type drag struct {
	column, row bool
	view        shell.View
	inside      frame.Rect
	pressed     frame.Cell
	focusing    bool
	selection   *frame.Selection // once the pointer has moved
}

func (d *drag) cell(x, y int) frame.Cell { return frame.Cell{X: x - d.inside.X, Y: y - d.inside.Y} }

func (d *drag) send(kind shell.MouseKind, at frame.Cell) {
	if pointer, ok := d.view.(shell.Pointer); ok {
		pointer.Mouse(shell.Mouse{Kind: kind, X: at.X, Y: at.Y, Focusing: d.focusing})
	}
}

func mouseKind(msg tea.MouseMsg) (kind shell.MouseKind, known bool) {
	button := msg.Mouse().Button
	switch msg.(type) {
	case tea.MouseClickMsg:
		return shell.Press, button == tea.MouseLeft
	case tea.MouseMotionMsg:
		return shell.Drag, button == tea.MouseLeft
	case tea.MouseReleaseMsg:
		return shell.Release, true
	}
	if button == tea.MouseWheelUp {
		return shell.WheelUp, true
	}
	return shell.WheelDown, button == tea.MouseWheelDown
}

func (m *Model) mouse(msg tea.MouseMsg) {
	kind, known := mouseKind(msg)
	if !known {
		return
	}
	x, y := msg.Mouse().X, msg.Mouse().Y
	if popup := m.drawn.popup; popup.Contains(x, y) && m.s.Top() == nil && kind != shell.Drag && kind != shell.Release {
		m.drag = drag{}
		m.input.PopupMouse(shell.Mouse{Kind: kind, Y: y - popup.Inside().Y})
		return
	}
	if kind == shell.Press {
		if y >= m.layout.Body().Height {
			m.pressHint(m.drawn.status, x)
		}
		m.drag = m.press(x, y)
	}
	switch d := &m.drag; {
	case kind == shell.WheelUp || kind == shell.WheelDown:
		if d.selection == nil {
			under := m.under(x, y)
			under.send(kind, under.cell(x, y))
		}
	case d.column && kind == shell.Drag:
		m.layout.MoveColumn(x)
	case d.row && kind == shell.Drag:
		m.layout.MoveRow(y)
	case d.view == m.chat: // It selects for itself, across pages.
		d.send(kind, d.cell(x, y))
	case d.view != nil:
		m.selectOrClick(kind, d.cell(x, y))
	}
	if kind == shell.Release {
		m.drag = drag{}
	}
}

// selectOrClick copies the text that a drag covers. A view hears of a press only once it has proved to be no drag.
func (m *Model) selectOrClick(kind shell.MouseKind, at frame.Cell) {
	switch d := &m.drag; {
	case kind == shell.Press:
		d.pressed = at
	case kind == shell.Drag && d.selection != nil:
		d.selection.To = at
	case d.view == m.dock && !m.dock.Asking():
	case kind == shell.Drag && at != d.pressed:
		d.selection = &frame.Selection{Lines: slices.Clone(d.view.Lines(d.inside.Width, d.inside.Height)), From: d.pressed, To: at}
	case kind == shell.Drag:
	case d.selection != nil:
		separator := func(int) string { return "\n" }
		if wrapper, ok := d.view.(shell.Unwrapper); ok {
			separator = wrapper.Separator
		}
		m.s.Copy(d.selection.Text(separator))
	case d.view == m.dock:
		if key, found := hintAt(m.dock.Hints(), m.dock.FootLine(d.pressed.Y), d.pressed.X); found {
			m.dock.Do(key)
		}
	case d.view != m.listener(): // A dialog has opened or closed since.
	case d.view == m.s.Top() && d.pressed.Y == d.inside.Height-1 && m.pressHint(d.view.Lines(d.inside.Width, d.inside.Height)[d.pressed.Y], d.pressed.X):
	default:
		d.send(shell.Press, d.pressed)
	}
}

// pressHint presses the key whose hint a line shows at column x, and reports whether there was one.
func (m *Model) pressHint(line string, x int) bool {
	key, found := hintAt(m.hints(), line, x)
	if found {
		m.key(key)
	}
	return found
}

func hintAt(hints []shell.Hint, line string, x int) (key tea.KeyPressMsg, found bool) {
	line = " " + look.Strip(line)
	for _, hint := range hints {
		text := hint.Key + " " + hint.Text
		before, _, shown := strings.Cut(line, " "+text)
		if key, err := keys.Parse(hint.Key); shown && err == nil && x >= look.Width(before) && x < look.Width(before+text) {
			return key, true
		}
	}
	return key, false
}

// under finds the view at a cell. Beside a dialog the wheel still scrolls the panes.
func (m *Model) under(x, y int) drag {
	if top := m.s.Top(); top != nil && m.drawn.dialog.Contains(x, y) {
		return drag{view: top, inside: m.drawn.dialog.Inside()}
	}
	if m.drawn.dock.Contains(x, y) && m.dock.Asking() {
		return drag{view: m.dock, inside: m.drawn.dock.Inside()}
	}
	for part, box := range m.drawn.boxes {
		if box.Contains(x, y) {
			return drag{view: m.views[part], inside: box.Inside()}
		}
	}
	return drag{}
}

func (m *Model) press(x, y int) drag {
	target := m.under(x, y)
	if top := m.s.Top(); top != nil {
		if target.view != top || !target.inside.Contains(x, y) {
			return drag{}
		}
		return target
	}
	if part, ok := m.drawn.tabAt(x, y); ok {
		m.focus(part)
		return drag{}
	}
	if right := m.drawn.boxes[frame.Servers]; right.X > 0 {
		if x == right.X || x == right.X-1 {
			return drag{column: true}
		}
		if x > right.X && (y == right.Y || y == right.Y-1) {
			return drag{row: true}
		}
	}
	if target.view == m.dock {
		m.focus(frame.Input)
	}
	for part, view := range m.views {
		if view == target.view {
			target.focusing = m.layout.Focus != frame.Part(part)
			m.focus(frame.Part(part))
		}
	}
	if !target.inside.Contains(x, y) {
		return drag{}
	}
	return target
}
