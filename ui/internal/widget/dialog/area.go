package dialog

import (
	"slices"
	"strings"
	"unicode"

	"charm.land/bubbles/v2/textarea"
	tea "charm.land/bubbletea/v2"

	"github.com/triptych/triptych/provider/base/runes"
	"github.com/triptych/triptych/ui/internal/widget/keys"
	"github.com/triptych/triptych/ui/internal/widget/look"
	"github.com/triptych/triptych/ui/internal/widget/shell"
)

// An Area is many lines of editable text in a textarea, for a view to place. Its zero value is ready to use.
type Area struct {
	Format Format

	buffer
	input            *textarea.Model
	width, height    int
	cursorX, cursorY int
	lead             string // the cursor's row up to the cursor, if the text ends so
	behind           bool   // the textarea lacks text that extend took

	frame   []string // the last one, or nil after a change
	version int      // of the look in frame
	rows    int      // Rows's last answer, for a limit of limit; 0 after a change
	limit   int
}

// SetText replaces the text as one edit, which can be undone, and puts the cursor at its start.
func (a *Area) SetText(text string) {
	if a.text == "" {
		a.set(text)
	} else {
		a.replace(0, len(a.text), text)
	}
	a.moveTo(0)
}

// Offset returns the cursor's byte offset.
func (a *Area) Offset() int { return a.at }

// MoveTo puts the cursor at a byte offset.
func (a *Area) MoveTo(offset int) {
	a.moveTo(runes.Start(a.text, min(max(offset, 0), len(a.text))))
	a.cursorY = a.height // so that what leads up to it shows
}

// Replace changes a range of the text as one edit, and puts the cursor after it.
func (a *Area) Replace(from, to int, with string) { a.replace(from, to, with) }

// Paste inserts text at the cursor.
func (a *Area) Paste(text string) { a.insert(pasted(text)) }

// Edit is Key for a view that gives enter, tab, up and down meanings of its own.
func (a *Area) Edit(key tea.KeyPressMsg) bool { return a.extend(keys.Typed(key)) || a.press(a, key) }

// extend takes text that is typed at the very end and fits its row, as most is. Nothing can wrap then,
// so the last frame is patched. A textarea would wrap the whole line, in time that is square in a word's length.
func (a *Area) extend(typed string) bool {
	// On an empty row, a letter may belong to a word that fills the row above.
	if a.changed || a.frame == nil || a.Format != Text || a.at != len(a.text) || a.lead == "" {
		return false
	}
	rewritten := func(r rune) bool { return unprintable(r) || r != ' ' && unicode.IsSpace(r) }
	last := a.text[charBefore(a.text, a.at):]
	if size, _ := cell(last + typed); typed == "" || strings.ContainsFunc(typed, rewritten) || size != len(last) {
		return false // The textarea changes it, or it joins the last character as an accent does.
	}
	lead := a.lead + a.show(typed)
	width := look.Width(lead)
	if width >= a.width-1 {
		return false
	}
	a.insert(typed)
	a.lead, a.cursorX, a.changed, a.behind = lead, width, false, true
	a.frame = slices.Clone(a.frame)
	a.frame[a.cursorY] = lead + look.Spaces(a.width-width)
	return true
}

// Key reports whether key edited the text or moved the cursor. It takes the
// keys of keys.Editor too, but for EditorAccept.
func (a *Area) Key(s *shell.Shell, key tea.KeyPressMsg) bool {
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
	switch keys.Keystroke(key) {
	case "enter", "shift+enter", "alt+enter", "ctrl+j":
		line := a.text[a.lineStart():a.at]
		a.insert("\n" + line[:len(line)-len(strings.TrimLeft(line, " \t"))])
	case "tab":
		a.insert("  ")
	case "up":
		a.MoveRows(-1)
	case "down":
		a.MoveRows(1)
	case "pgup":
		a.MoveRows(-a.height)
	case "pgdown":
		a.MoveRows(a.height)
	case "ctrl+home":
		a.MoveTo(0)
	case "ctrl+end":
		a.MoveTo(len(a.text))
	default:
		return a.Edit(key)
	}
	return true
}

// MoveRows moves the cursor down, or up if n is negative, and reports whether there was a row to go to.
func (a *Area) MoveRows(n int) (moved bool) {
	a.follow(a, func() {
		for ; n < 0 && (a.input.Line() > 0 || a.input.LineInfo().RowOffset > 0); n, moved = n+1, true {
			a.input.CursorUp()
		}
		for ; n > 0 && (a.input.Line() < a.input.LineCount()-1 || a.input.LineInfo().RowOffset < a.input.LineInfo().Height-1); n, moved = n-1, true {
			a.input.CursorDown()
		}
		a.cursorY = a.input.Cursor().Y
	})
	return moved
}

// Mouse moves the cursor to a click, or with the wheel.
func (a *Area) Mouse(m shell.Mouse) {
	if m.Kind == shell.Press {
		a.sync()
		a.moveTo(a.offsetOf(byteOffset(a.input.Value(), a.input.PositionAt(m.X, max(m.Y, 0))), false))
		a.cursorY = m.Y
	} else if n := m.Wheel(); n != 0 {
		a.MoveRows(n)
	}
}

// Cursor returns the cursor's cell in the last Lines.
func (a *Area) Cursor() (x, y int) { return a.cursorX, a.cursorY }

// Rows counts the rows that Lines needs at a width, up to limit.
func (a *Area) Rows(width, limit int) int {
	if a.changed || a.rows == 0 || width != a.width || limit != a.limit {
		a.width, a.limit, a.frame = width, limit, nil
		a.sync()
		usual := a.input.MaxHeight
		a.input.DynamicHeight, a.input.MaxHeight = true, max(limit, 1)
		a.input.SetWidth(width)
		a.input.DynamicHeight, a.input.MaxHeight = false, usual
		a.rows, a.height = a.input.Height(), a.input.Height()
	}
	return a.rows
}

// Lines draws the area, scrolled so that the cursor shows. The caller must not change the result.
func (a *Area) Lines(l *look.Look, width, height int) []string {
	if width <= 0 || height <= 0 {
		return look.Block(nil, width, height)
	}
	if !a.changed && len(a.frame) == height && width == a.width && l.Version == a.version {
		return a.frame
	}
	a.width, a.height, a.version = width, height, l.Version
	a.sync()
	lines, shown := strings.Split(a.input.View(), "\n"), a.input.Value()
	// The column is measured here since the terminal may not measure as bubbles does.
	a.cursorY = min(max(a.input.Cursor().Y, 0), len(lines)-1)
	row := lines[a.cursorY]
	a.lead = row[:runeOffset(row, a.input.LineInfo().ColumnOffset)]
	a.cursorX = min(look.Width(a.lead), width-1)
	if !strings.HasSuffix(shown, a.lead) {
		a.lead = ""
	}
	for y := 0; y < len(lines) && a.Format != Text; y++ {
		lines[y] = a.Format.paint(l, lines[y], shown, byteOffset(shown, a.input.PositionAt(0, y)))
	}
	a.frame = look.Block(lines, width, height)
	return a.frame
}

func (a *Area) sync() {
	if a.input == nil {
		a.input = new(textarea.New())
		a.input.Prompt, a.input.ShowLineNumbers, a.input.MaxWidth = "", false, 0
		a.input.MaxHeight = 256 // This also bounds the wrapped lines that it remembers.
		a.input.SetStyles(textarea.Styles{})
		a.input.SetVirtualCursor(false) // A drawn cursor would blink, and wake an idle screen.
		a.input.Focus()
	}
	width, height := max(a.width, 1), max(a.height, 1)
	resized := width != a.input.Width() || height != a.input.Height()
	if !a.changed && !a.behind && !resized {
		return
	}
	if a.changed {
		a.rows = 0
	}
	a.changed, a.behind, a.frame = false, false, nil
	reach := max(height, a.limit) + 1
	if needed, to := a.around(reach); resized || !a.holds(a, needed, to) {
		const spare = 8 // rows that the cursor can move before the next load
		from, to := a.around(reach + spare)
		if far, _ := a.around(reach + 3*spare); far <= a.head && a.head <= needed && (a.head == 0 || a.text[a.head-1] == '\n') {
			from = a.head // The textarea's scroll position stays good.
		}
		a.load(from, to, width, height)
	}
}

// around returns the text from so many rows above the cursor to as many below, in whole lines unless those are huge.
func (a *Area) around(rows int) (from, to int) {
	const near = 1 << 10
	width := max(a.width, 20)
	current := rowAt(a.text, a.at, width)
	from, to = rowBy(a.text, current, -rows, width).start, rowBy(a.text, current, rows, width).end
	if start := strings.LastIndexByte(a.text[:from], '\n') + 1; from-start < near {
		from = start
	}
	if rest, _, _ := strings.Cut(a.text[to:], "\n"); len(rest) < near {
		to += len(rest)
	}
	return from, to
}

// load gives the textarea a new window, and keeps the text where it was on the screen.
func (a *Area) load(from, to, width, height int) {
	in, sameStart, scrolled := a.input, from == a.head, a.input.ScrollYOffset()
	a.head, a.tail = from, len(a.text)-to
	before, after := a.halves()
	in.SelectAll() // Reset would allocate room for 10,000 lines.
	in.DeleteSelection()
	in.ClearSelection()
	in.SetWidth(width)
	in.InsertString(after)
	in.MoveToBegin()
	in.InsertString(before)
	if sameStart {
		a.cursorY = in.Cursor().Y + in.ScrollYOffset() - scrolled
	}
	// It scrolls only over what it has drawn, and only as far as the cursor needs.
	in.View()
	in.SetHeight(min(a.cursorY+1, height))
	in.SetHeight(height)
}

func (a *Area) state() (shown string, cursor int) {
	shown = a.input.Value()
	return shown, byteOffset(shown, textarea.Position{Row: a.input.Line(), Col: a.input.Column()})
}

func (a *Area) update(msg tea.Msg) {
	*a.input, _ = a.input.Update(msg)
	a.cursorY = a.input.Cursor().Y
}

func byteOffset(text string, at textarea.Position) (offset int) {
	for range at.Row {
		offset += strings.IndexByte(text[offset:], '\n') + 1
	}
	return offset + runeOffset(text[offset:], at.Col)
}
