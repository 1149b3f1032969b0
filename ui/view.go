package ui

import (
	"strings"

	tea "charm.land/bubbletea/v2"

	"github.com/triptych/triptych/provider"
	"github.com/triptych/triptych/ui/internal/app/termtext"
	"github.com/triptych/triptych/ui/internal/screen/composer"
	"github.com/triptych/triptych/ui/internal/screen/frame"
	"github.com/triptych/triptych/ui/internal/screen/status"
	"github.com/triptych/triptych/ui/internal/widget/keys"
	"github.com/triptych/triptych/ui/internal/widget/look"
	"github.com/triptych/triptych/ui/internal/widget/shell"
)

// drawn is where the last frame put things, for the mouse.
type drawn struct {
	boxes       [frame.Parts]frame.Rect
	dialog      frame.Rect
	popup, dock frame.Rect
	status      string
	tabEnds     [frame.Parts]int // the column after each tab's name
}

func (d *drawn) tabAt(x, y int) (frame.Part, bool) {
	for part, end := range d.tabEnds {
		if y == 0 && x < end {
			return frame.Part(part), true
		}
	}
	return 0, false
}

// View implements tea.Model. The views keep their own lines; this only joins them.
func (m *Model) View() tea.View {
	l := m.s.Look
	view := tea.View{AltScreen: true, WindowTitle: "triptych", BackgroundColor: l.Background, ForegroundColor: l.Foreground}
	view.KeyboardEnhancements.ReportAlternateKeys = true // so that ctrl keys work in any layout
	if m.options.Mouse {
		view.MouseMode = tea.MouseModeCellMotion
	}
	width, height := m.layout.Width, m.layout.Height
	if width == 0 || height == 0 {
		return view
	}
	m.canvas.Reset(l, height)
	listener := m.listener()
	m.dock.SetListening(listener == m.views[frame.Input])
	m.chat.SetAsked(m.dock.EntryID())
	m.drawn = drawn{}
	m.drawn.boxes, m.drawn.dock = m.layout.Boxes(frame.Needs{Input: m.input.Height, Dock: m.dock.Height, Servers: m.servers.Height})
	place := func(v shell.View, box frame.Rect, title string) frame.Box {
		inside := box.Inside()
		placed := frame.Box{Rect: box, Title: title, Focused: v == listener, Lines: v.Lines(inside.Width, inside.Height)}
		if selection := m.drag.selection; selection != nil && m.drag.view == v && m.drag.inside == inside {
			placed.Lines = selection.Marked(l)
		}
		if at, shown := m.cursorOf(v); v == listener && shown && inside.Contains(inside.X+at.X, inside.Y+at.Y) {
			view.Cursor = tea.NewCursor(inside.X+at.X, inside.Y+at.Y)
		}
		view.Images = append(hide(view.Images, box), picturesOf(v, inside)...)
		return placed
	}
	if !m.drawn.dock.Empty() {
		box := place(m.dock, m.drawn.dock, l.Warning.Paint(m.dock.Title()))
		box.Focused = true
		m.canvas.Append(box)
	}
	for part, box := range m.drawn.boxes {
		if !box.Empty() {
			m.canvas.Append(place(m.views[part], box, m.title(frame.Part(part))))
		}
	}
	if listener == m.views[frame.Input] {
		m.drawPopup()
		view.Images = hide(view.Images, m.drawn.popup)
	}
	for _, open := range m.s.Dialogs() {
		m.drawn.dialog = m.dialogBox(open)
		if view.Cursor != nil && m.drawn.dialog.Contains(view.Cursor.X, view.Cursor.Y) {
			view.Cursor = nil
		}
		m.canvas.Cover(place(open, m.drawn.dialog, l.Title.Paint(open.Title())), width)
	}
	if m.layout.Body().Height < height {
		m.drawn.status = status.Line(m.s, m.facts(), m.hints(), width)
		m.canvas.SetRow(height-1, m.drawn.status)
	}
	view.Content = l.Frame(m.canvas.String())
	return view
}

func (m *Model) cursorOf(v shell.View) (at tea.Position, shown bool) {
	if cursored, ok := v.(shell.Cursored); ok {
		at.X, at.Y, shown = cursored.Cursor()
	}
	return at, shown
}

func (m *Model) dialogBox(d shell.Dialog) frame.Rect {
	room := m.layout.Body()
	inside := room.Inside()
	return room.Around(d.Size(inside.Width, inside.Height))
}

// drawPopup puts the input's completions above it.
func (m *Model) drawPopup() {
	input := m.drawn.boxes[frame.Input]
	inside := frame.Rect{Width: input.Width, Height: input.Y}.Inside()
	if inside.X == 0 {
		return
	}
	if lines := m.input.Popup(inside.Width, inside.Height); len(lines) > 0 {
		m.drawn.popup = frame.Rect{Y: input.Y - len(lines) - 2, Width: input.Width, Height: len(lines) + 2}
		m.canvas.Cover(frame.Box{Rect: m.drawn.popup, Lines: lines}, m.layout.Width)
	}
}

// title names a pane. A pointer marks the focus, so that colour is not its only sign.
func (m *Model) title(part frame.Part) string {
	l := m.s.Look
	var pieces []string
	separator := l.Dim.Paint(l.Glyph.Sep)
	switch {
	case part == frame.Input:
		pieces = m.inputNotes()
	case m.layout.Tabbed() || m.layout.Zoomed:
		pieces, separator = []string{m.tabs()}, " "+l.Rule(3)+" " // so that the rest is not read as the last tab's
	default:
		pieces = []string{m.paneName(part, part.Name())}
	}
	if more := m.views[part].Title(); more != "" {
		pieces = append(pieces, l.Dim.Paint(more))
	}
	return strings.Join(pieces, separator)
}

func (m *Model) paneName(part frame.Part, name string) string {
	l := m.s.Look
	if m.layout.Focus == part {
		return l.Title.Paint(l.Glyph.Pointer + " " + name)
	}
	return l.Title.Paint(name)
}

func (m *Model) tabs() string {
	shown := m.layout.Shown
	if m.layout.Zoomed {
		return m.paneName(shown, shown.Name()) + m.s.Look.Dim.Paint(" (zoomed)")
	}
	var tabs string
	for part := frame.Conversation; part < frame.Parts; part++ {
		if part == shown {
			tabs += m.paneName(part, "["+part.Name()+"]")
		} else {
			tabs += m.s.Look.Dim.Paint(part.Name())
			if part == frame.Servers {
				tabs += m.servers.Mark()
			}
		}
		m.drawn.tabEnds[part] = frame.TitleX + look.Width(tabs) + 1
		tabs += "  "
	}
	return strings.TrimSuffix(tabs, "  ")
}

func (m *Model) inputNotes() (notes []string) {
	l := m.s.Look
	waiting := func(drafts []composer.Draft, until string) {
		const shown = 60 // bytes
		if len(drafts) > 0 {
			notes = append(notes, l.Warning.Paint(look.Plural(len(drafts), "message")+" "+until+": ")+l.Dim.Paint(termtext.OneLine(drafts[0].Text, shown)))
		}
	}
	waiting(m.runner.Steering(), "for the next request")
	waiting(m.runner.Queued(), "queued")
	if m.runner.NextTools != nil {
		notes = append(notes, l.Warning.Paint("tools chosen for this message"))
	}
	return notes
}

func (m *Model) facts() []string {
	l := m.s.Look
	facts := []string{l.Warning.Paint("no model")}
	if model := m.runner.Agent().Model; model != nil {
		const longestName = 60
		facts[0] = l.Accent.Paint(termtext.OneLine(model.Name(), longestName))
	}
	if m.dock.Hidden() {
		facts[0] = l.Warning.Paint("a question is waiting")
	}
	if m.runner.Stepping() {
		facts = append(facts, l.Warning.Paint("step mode"))
	}
	var spent provider.Usage
	for _, expense := range m.expenses() {
		spent = spent.Add(expense.Usage)
	}
	return append(facts, m.runner.Meter.Facts(l, spent.CostText())...)
}

func (m *Model) hints() []shell.Hint {
	if top := m.s.Top(); top != nil {
		return m.s.Hints(top)
	}
	var hints []shell.Hint
	switch {
	case m.dock.Choosing() && m.layout.Focus == frame.Input:
		hints = append(hints, m.s.Hint(keys.Stop, "back"))
	case m.dock.Asking() && m.runner.Stoppable():
		hints = append(hints, m.s.Hint(keys.Stop, "say no and stop"))
	case m.dock.Asking():
		hints = append(hints, m.s.Hint(keys.Stop, "say no"))
	case m.runner.Stoppable():
		hints = append(hints, m.s.Hint(keys.Stop, "stop"))
	}
	if m.layout.Focus == frame.Input && m.runner.Busy() && !m.input.Empty() && !m.dock.Asking() {
		hints = append(hints, m.s.Hint(keys.InputSend, "steer"), m.s.Hint(keys.InputHold, "send after the turn"))
	}
	if m.layout.Focus != frame.Input {
		hints = append(hints, m.s.Hints(m.listener())...)
	}
	return append(hints, m.s.ScopeHints(keys.Global)...)
}
