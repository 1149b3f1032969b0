package ui

import (
	tea "charm.land/bubbletea/v2"

	"github.com/triptych/triptych/ui/internal/frame"
	"github.com/triptych/triptych/ui/internal/shell"
)

// A drag is what the held button moves: a divider, or a selection inside one view.
type drag struct {
	column, row bool
	view        shell.View
	inside      frame.Rect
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
	target := m.drag
	switch kind {
	case shell.Press:
		m.drag = m.press(x, y)
		target = m.drag
	case shell.WheelUp, shell.WheelDown:
		target = m.under(x, y)
	case shell.Release:
		m.drag = drag{}
	case shell.Drag:
		if target.column {
			m.layout.MoveColumn(x)
		} else if target.row {
			m.layout.MoveRow(y)
		}
	}
	if pointer, ok := target.view.(shell.Pointer); ok {
		pointer.Mouse(shell.Mouse{Kind: kind, X: x - target.inside.X, Y: y - target.inside.Y})
	}
}

// under finds the view at a cell. Beside a dialog the wheel still scrolls the panes.
func (m *Model) under(x, y int) drag {
	if top := m.s.Top(); top != nil && m.drawn.dialog.Contains(x, y) {
		return drag{view: top, inside: m.drawn.dialog.Inside()}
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
		if target.view != top || m.s.Listener() != top || !target.inside.Contains(x, y) {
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
	for part, view := range m.views {
		if view == target.view {
			m.focus(frame.Part(part))
		}
	}
	if !target.inside.Contains(x, y) {
		return drag{}
	}
	return target
}
