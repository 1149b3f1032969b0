package composer

import (
	"io"
	"strings"

	"charm.land/bubbles/v2/list"
	tea "charm.land/bubbletea/v2"

	"github.com/triptych/triptych/ui/internal/app/termtext"
	"github.com/triptych/triptych/ui/internal/widget/dialog"
	"github.com/triptych/triptych/ui/internal/widget/keys"
	"github.com/triptych/triptych/ui/internal/widget/look"
	"github.com/triptych/triptych/ui/internal/widget/shell"
)

const menuRows = 8

// A choice is one completion.
type choice struct {
	label, usage, detail string
	text                 string // replaces what was typed
	complete             bool   // nothing more need be typed, so enter may run it
	pick                 func()
}

// FilterValue implements list.Item.
func (c choice) FilterValue() string { return c.label }

func (c choice) name(l *look.Look) string {
	name := termtext.OneLine(c.label, maxCompleted)
	if c.usage != "" {
		name += l.Dim.Paint(" " + termtext.OneLine(c.usage, maxLabelBytes))
	}
	return name
}

// A menu is the completions for the text between from and the cursor.
type menu struct {
	choices    []list.Item
	list       *list.Model // made with the first choices, and kept
	from       int
	moved      bool
	eager      bool // enter takes the selected choice even if the user has not moved to it
	generation int  // tells a late list of files that it is stale
	files      *fileIndex
}

func (m *menu) show(choices []list.Item) {
	if m.choices = choices; m.list == nil {
		m.list = new(list.New(nil, menuRow{}, 0, menuRows))
		m.list.SetShowTitle(false)
		m.list.SetFilteringEnabled(false)
		m.list.SetShowStatusBar(false)
		m.list.SetShowPagination(false)
		m.list.SetShowHelp(false)
	}
	m.list.SetItems(choices)
	m.list.Select(0)
}

func (m *menu) open() bool { return len(m.choices) > 0 }

func (m *menu) close() { *m = menu{list: m.list, generation: m.generation + 1} }

func (m *menu) selected() choice { return m.choices[m.list.Index()].(choice) }

func (m *menu) takesEnter() bool { return m.open() && (m.moved || m.eager) }

func (m *menu) move(step int) {
	m.list.Select((m.list.Index() + step + len(m.choices)) % len(m.choices))
	m.moved = true
}

// Popup returns the open completions, to be drawn above the input, or nil.
func (c *Composer) Popup(width, maxHeight int) []string {
	m, l := &c.menu, c.s.Look
	height := min(len(m.choices), menuRows, maxHeight)
	if height <= 0 {
		return nil
	}
	m.list.SetSize(width, height)
	row := menuRow{look: l, hint: l.Key.Paint(c.s.Keys.Label(keys.InputComplete))}
	if len(m.choices) > height {
		row.hint = l.Dim.Paint(look.Count(m.list.Index()+1)+"/"+look.Count(len(m.choices))+" ") + row.hint
	}
	from, to := m.list.Paginator.GetSliceBounds(len(m.choices))
	for _, item := range m.choices[from:to] {
		row.column = max(row.column, min(2+look.Width(item.(choice).name(l)), width/2))
	}
	m.list.SetDelegate(row)
	return look.Block(strings.Split(m.list.View(), "\n"), width, height)
}

// PopupMouse takes the completion that is clicked, and moves among them with the wheel.
func (c *Composer) PopupMouse(mouse shell.Mouse) {
	m := &c.menu
	if !m.open() {
		return
	}
	if from, to := m.list.Paginator.GetSliceBounds(len(m.choices)); mouse.Wheel() != 0 {
		m.list.Select(min(max(m.list.Index()+mouse.Wheel(), 0), len(m.choices)-1))
		m.moved = true
	} else if mouse.Y >= 0 && from+mouse.Y < to {
		m.list.Select(from + mouse.Y)
		c.accept()
	}
}

// menuRow is the menu's list.ItemDelegate.
type menuRow struct {
	look   *look.Look
	hint   string // at the end of the selected row
	column int    // the width of the names
}

func (menuRow) Height() int                         { return 1 }
func (menuRow) Spacing() int                        { return 0 }
func (menuRow) Update(tea.Msg, *list.Model) tea.Cmd { return nil }

func (r menuRow) Render(w io.Writer, m list.Model, index int, item list.Item) {
	l, c, selected := r.look, item.(choice), index == m.Index()
	line := dialog.Pointer(l, selected) + c.name(l)
	if c.detail != "" {
		line = look.Fit(l.Truncate(line, r.column), r.column+2) + l.Dim.Paint(termtext.OneLine(c.detail, maxLabelBytes))
	}
	if selected {
		line = l.Selected.Over(l.Spread(line, r.hint, m.Width()))
	}
	_, _ = io.WriteString(w, l.Truncate(line, m.Width()))
}
