package dialog

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	tea "charm.land/bubbletea/v2"
	"charm.land/lipgloss/v2"

	"github.com/triptych/triptych/ui/internal/app/termtext"
	"github.com/triptych/triptych/ui/internal/widget/keys"
	"github.com/triptych/triptych/ui/internal/widget/look"
	"github.com/triptych/triptych/ui/internal/widget/shell"
)

// An Item is a row of a Picker.
type Item struct {
	ID      string // the caller's own; it keeps the selection across SetItems
	Label   string
	Detail  string // dimmed after the label, and searched too
	Right   string // dimmed at the right edge: a key, a date, a size
	Current bool   // marked as the one in use, and selected at first
}

// PickerSpec describes a Picker.
type PickerSpec struct {
	Title, Placeholder string
	Items              []Item
	Query              string // typed already
	Empty              string // shown when there are no items; say what to do next
	Verb               string // what choosing does, for the footer; "choose" by default
	Choose             func(Item)
	Cancel             func()
	// Highlight is told of each item that the selection moves to.
	Highlight func(Item)
	// Preview gives clean, painted lines to show for the selected item. They
	// are kept until the selection, size or theme changes, or SetItems is called.
	Preview func(item Item, width, height int) []string
	// Search, if set, replaces the picker's own matching: it is told of each
	// change of the query, and answers with SetItems, at once or later.
	Search func(query string)
	// Other, if set, makes a last item from a query that is no item's label.
	Other func(query string) Item
	// Scope, which must inherit keys.Picker, binds Actions. They get the selected
	// item, or the zero Item if there is none, and leave the picker open.
	Scope   keys.Scope
	Actions map[keys.Action]func(Item)
}

// A Picker chooses one of many items, narrowed by typing.
type Picker struct {
	outcome
	s       *shell.Shell
	spec    PickerSpec
	entries []entry
	hits    []hit // an index past the items stands for other
	other   Item
	query   Field
	cursor  Cursor
	status  string
	moved   bool // the user has, so new items do not take the selection

	labelWidth, listWidth int
	preview               []string
	previewOf             previewKey
}

type previewKey struct {
	item                Item
	width, height, look int
}

const listY = 2 // below the query and a rule

// OpenPicker opens a picker.
func OpenPicker(s *shell.Shell, spec PickerSpec) *Picker {
	spec.Scope = cmp.Or(spec.Scope, keys.Picker)
	spec.Placeholder = cmp.Or(spec.Placeholder, "Type to search")
	p := &Picker{outcome: outcome{cancel: spec.Cancel}, s: s, spec: spec, query: Field{Placeholder: spec.Placeholder}}
	p.query.SetText(spec.Query)
	p.SetItems(spec.Items)
	s.Open(p)
	return p
}

// SetItems replaces the items, keeping the query and, if its ID is still there, the selection.
func (p *Picker) SetItems(items []Item) {
	selected, _ := p.Selected()
	p.spec.Items, p.entries, p.labelWidth, p.preview = items, make([]entry, len(items)), 0, nil
	for i, item := range items {
		p.entries[i] = newEntry(item)
		p.labelWidth = max(p.labelWidth, cells(p.entries[i].label))
	}
	p.match()
	at := slices.IndexFunc(p.hits, func(h hit) bool {
		if p.moved {
			return selected.ID != "" && p.item(h).ID == selected.ID
		}
		return p.item(h).Current && p.Query() == ""
	})
	if at >= 0 || !p.moved {
		p.cursor.Index = at
	}
	p.cursor.clamp(len(p.hits))
}

func newEntry(item Item) entry {
	label, detail := termtext.OneLine(item.Label, 300), termtext.OneLine(item.Detail, 500)
	return entry{label, detail, termtext.OneLine(item.Right, 100), fold(label), fold(detail)}
}

// SetStatus shows text under the list, such as what is still loading or has failed; "" removes it.
func (p *Picker) SetStatus(text string) { p.status = text }

// SetTitle changes the title.
func (p *Picker) SetTitle(title string) { p.spec.Title = title }

// Query returns what the user has typed.
func (p *Picker) Query() string { return p.query.Text() }

// Selected returns the selected item, if there is one.
func (p *Picker) Selected() (Item, bool) {
	if p.cursor.Index >= len(p.hits) {
		return Item{}, false
	}
	return p.item(p.hits[p.cursor.Index]), true
}

func (p *Picker) item(h hit) Item {
	if h.index == len(p.spec.Items) {
		return p.other
	}
	return p.spec.Items[h.index]
}

func (p *Picker) match() {
	query := strings.TrimSpace(p.Query())
	if p.spec.Search != nil {
		p.hits = rank(p.entries, "")
	} else {
		p.hits = rank(p.entries, query)
	}
	if p.spec.Other != nil && query != "" && !slices.ContainsFunc(p.entries, func(e entry) bool { return e.label == query }) {
		p.other = p.spec.Other(query)
		p.hits = append(p.hits, hit{index: len(p.entries)})
	}
}

// change runs edit, and tells the caller if the query or the selection is no longer the same.
func (p *Picker) change(edit func()) {
	query := p.Query()
	before, _ := p.Selected()
	edit()
	if p.Query() != query {
		p.cursor.Index, p.moved = 0, false
		p.match()
		if p.spec.Search != nil {
			p.spec.Search(p.Query())
		}
	}
	if after, ok := p.Selected(); ok && after != before && p.spec.Highlight != nil {
		p.spec.Highlight(after)
	}
}

func (p *Picker) move(action keys.Action) {
	p.moved = true
	switch last := len(p.hits) - 1; {
	case action == keys.Up && p.cursor.Index == 0:
		action = keys.Bottom
	case action == keys.Down && p.cursor.Index == last:
		action = keys.Top
	}
	p.change(func() { p.cursor.Move(action, len(p.hits)) })
}

func (p *Picker) choose() {
	item, ok := p.Selected()
	if run := p.spec.Actions[keys.PickerChoose]; run != nil { // A click comes here too.
		run(item)
	} else if ok {
		p.answer(p.s, p)
		if p.spec.Choose != nil {
			p.spec.Choose(item)
		}
	}
}

// Key implements shell.View.
func (p *Picker) Key(key tea.KeyPressMsg) (used bool) {
	action := p.s.Keys.Action(p.spec.Scope, key)
	if run := p.spec.Actions[action]; run != nil {
		item, _ := p.Selected()
		run(item)
		return true
	}
	switch action {
	case keys.PickerChoose:
		p.choose()
	case keys.PickerUp:
		p.move(keys.Up)
	case keys.PickerDown:
		p.move(keys.Down)
	case keys.PickerPageUp:
		p.move(keys.PageUp)
	case keys.PickerPageDown:
		p.move(keys.PageDown)
	default:
		p.change(func() { used = p.query.Key(key) })
		return used
	}
	return true
}

// Paste implements shell.Paster.
func (p *Picker) Paste(text string) { p.change(func() { p.query.Paste(text) }) }

// Mouse implements shell.Pointer. A click selects, and a second one chooses.
func (p *Picker) Mouse(m shell.Mouse) {
	if m.Kind == shell.Press && m.X >= p.listWidth {
		return
	}
	m.Y -= listY
	p.moved = true
	var again bool
	p.change(func() { again = p.cursor.Mouse(m, len(p.hits)) })
	if again {
		p.choose()
	}
}

// Title implements shell.View.
func (p *Picker) Title() string { return termtext.OneLine(p.spec.Title, maxTitle) }

// Scope implements shell.View.
func (p *Picker) Scope() keys.Scope { return p.spec.Scope }

// Hints implements shell.Hinter.
func (p *Picker) Hints() []shell.Hint {
	hints := p.s.ScopeHints(p.spec.Scope)
	if i := slices.Index(hints, p.s.Hint(keys.PickerChoose, "")); i >= 0 {
		hints[i] = p.s.Hint(keys.PickerChoose, p.spec.Verb)
	}
	return hints
}

// Cursor implements shell.Cursored.
func (p *Picker) Cursor() (x, y int, ok bool) { return 2 + p.query.CursorX(), 0, true }

// Size implements shell.Dialog. It does not follow the query, so that the dialog holds still.
func (p *Picker) Size(maxWidth, maxHeight int) (width, height int) {
	if p.spec.Preview != nil {
		return min(maxWidth, 130), min(maxHeight, 30)
	}
	width, rows := min(maxWidth, 90), 18
	if p.spec.Search == nil {
		rows = min(max(len(p.entries)+1, 5), rows)
	}
	return width, min(maxHeight, listY+rows+len(p.statusLines(width)))
}

func (p *Picker) statusLines(width int) []string { return Paragraph(p.s.Look.Dim, p.status, width) }

// Lines implements shell.View.
func (p *Picker) Lines(width, height int) []string {
	l := p.s.Look
	count := strconv.Itoa(len(p.entries))
	if found := min(len(p.hits), len(p.entries)); found < len(p.entries) {
		count = strconv.Itoa(found) + "/" + count
	}
	lines := []string{l.Spread(l.Accent.Paint("> ")+p.query.Line(l, width-3-len(count)), l.Dim.Paint(count), width), l.Rule(width)}
	status := p.statusLines(width)
	status = status[:min(len(status), max(height/3, 0))]
	lines = append(lines, p.body(width, max(height-listY-len(status), 0))...)
	return look.Block(append(lines, status...), width, height)
}

// body draws the list, with the preview beside it if there is the width, else under it.
func (p *Picker) body(width, height int) []string {
	l := p.s.Look
	switch {
	case p.spec.Preview != nil && width >= 96:
		listWidth := width * 11 / 20
		list, preview := p.list(listWidth, height), p.previewLines(width-listWidth-3, height)
		divider := lipgloss.NewStyle().Border(l.Glyph.Box, false, false, false, true).Margin(0, 1).Height(height).
			BorderForeground(l.Border.Lipgloss().GetForeground()).Render()
		return strings.Split(lipgloss.JoinHorizontal(lipgloss.Top, block(list), divider, block(preview)), "\n")
	case p.spec.Preview != nil && height >= 10:
		lines := append(p.list(width, height/2), l.Rule(width))
		return append(lines, p.previewLines(width, height-len(lines))...)
	default:
		return p.list(width, height)
	}
}

func block(lines []string) string { return look.AsDrawn(strings.Join(lines, "\n")) }

func (p *Picker) previewLines(width, height int) []string {
	item, ok := p.Selected()
	if !ok {
		return look.Block(nil, width, height)
	}
	if key := (previewKey{item, width, height, p.s.Look.Version}); p.preview == nil || key != p.previewOf {
		p.preview, p.previewOf = look.Block(slices.Clone(p.spec.Preview(item, width, height)), width, height), key
	}
	return p.preview
}

func (p *Picker) list(width, height int) []string {
	p.listWidth = width
	if len(p.hits) == 0 {
		text := p.spec.Empty
		if text == "" || len(p.entries) > 0 {
			text = "Nothing matches. Try fewer letters."
		}
		return look.Block(Paragraph(p.s.Look.Dim, text, width), width, height)
	}
	var lines []string
	for from, to := p.cursor.Window(len(p.hits), height); from < to; from++ {
		lines = append(lines, p.row(p.hits[from], from == p.cursor.Index, width))
	}
	return look.Block(lines, width, height)
}

func (p *Picker) row(h hit, selected bool, width int) string {
	l, item := p.s.Look, p.item(h)
	e := newEntry(item)
	if item.Current {
		e.right = strings.TrimSpace(e.right + " " + l.Glyph.Done)
	}
	if cells(e.right) > width/2 {
		e.right = Shorten(l, e.right, width/2)
	}
	room := width - 3 - cells(e.right)
	label := Shorten(l, e.label, room)
	gap := strings.Repeat(" ", max(min(p.labelWidth, width*2/5)-cells(label), 0)+2)
	detail := Shorten(l, e.detail, room-cells(label)-len(gap))
	if selected {
		return l.Selected.Paint(l.Spread(Pointer(l, true)+label+gap+detail, e.right, width))
	}
	return l.Spread(Pointer(l, false)+p.markLabel(label)+gap+l.Dim.Paint(detail), l.Dim.Paint(e.right), width)
}

func (p *Picker) markLabel(label string) string {
	l, marks := p.s.Look, matched(label, p.Query())
	var painted strings.Builder
	for start := 0; start < len(label); {
		end := start
		for end < len(label) && marks[end] == marks[start] {
			size, _ := cell(label[end:])
			end += size
		}
		style := l.Text
		if marks[start] {
			style = l.Accent
		}
		painted.WriteString(style.Paint(label[start:end]))
		start = end
	}
	return painted.String()
}
