package approvals

import (
	"iter"
	"slices"
	"strings"

	tea "charm.land/bubbletea/v2"

	"github.com/triptych/triptych/ui/internal/app/termtext"
	"github.com/triptych/triptych/ui/internal/widget/dialog"
	"github.com/triptych/triptych/ui/internal/widget/keys"
	"github.com/triptych/triptych/ui/internal/widget/look"
	"github.com/triptych/triptych/ui/internal/widget/shell"
)

// A position is a row of a question's body: in which text, which block and which row of that.
type position struct{ text, block, row int }

// down yields the body's rows from a position on. Only the blocks that it reaches are drawn.
func (d *Dock) down(at position) iter.Seq2[position, string] {
	return func(yield func(position, string) bool) {
		for body := d.current().body; at.text < len(body); at = (position{text: at.text + 1}) {
			for ; at.block < body[at.text].Len(); at.block, at.row = at.block+1, 0 {
				for rows := d.renderer.Block(body[at.text], at.block, d.width); at.row < len(rows); at.row++ {
					if !yield(at, rows[at.row].Text) {
						return
					}
				}
			}
		}
	}
}

// above returns the position one row up, or the same one at the top.
func (d *Dock) above(at position) position {
	body := d.current().body
	for up := at; ; {
		switch {
		case up.row > 0:
			up.row--
			return up
		case up.block > 0:
			up.block--
			up.row = len(d.renderer.Block(body[up.text], up.block, d.width))
		case up.text > 0:
			up.text--
			up.block = body[up.text].Len()
		default:
			return at
		}
	}
}

// page returns up to limit rows from a position on, and whether more follow.
func (d *Dock) page(from position, limit int) (lines []string, more bool) {
	for _, line := range d.down(from) {
		if len(lines) >= limit {
			return lines, true
		}
		lines = append(lines, line)
	}
	return lines, false
}

func (d *Dock) scroll(by int) {
	q := d.current()
	for ; by < 0; by++ {
		q.top = d.above(q.top)
	}
	for at := range d.down(q.top) {
		if q.top, by = at, by-1; by < 0 {
			break
		}
	}
}

// move scrolls or zooms, and reports whether the key did.
func (d *Dock) move(key tea.KeyPressMsg, action keys.Action) bool {
	switch q := d.current(); {
	case d.s.Keys.Action(keys.Global, key) == keys.Zoom && (d.bodyScrolls || d.zoomed):
		d.zoomed = !d.zoomed
	case !d.bodyScrolls:
		return false
	case action == keys.Up:
		d.scroll(-1)
	case action == keys.Down:
		d.scroll(1)
	case action == keys.PageUp && d.zoomed:
		d.scroll(1 - d.bodyRows)
	case action == keys.PageDown && d.zoomed:
		d.scroll(d.bodyRows - 1)
	case action == keys.Top:
		q.top = position{}
	case action == keys.Bottom:
		q.top = position{text: len(q.body)}
	default:
		return false
	}
	return true
}

// Mouse implements shell.Pointer.
func (d *Dock) Mouse(m shell.Mouse) {
	if d.Asking() {
		d.scroll(m.Wheel())
	}
}

func (d *Dock) head(width int) []string {
	l, q := d.s.Look, d.current()
	head := dialog.Paragraph(l.Bold, q.lead, width)
	if q.warning != "" {
		head = append(head, dialog.Paragraph(l.Warning, l.Glyph.Warning+" "+q.warning, width)...)
	}
	return append(head, dialog.Paragraph(l.Dim, q.note, width)...)
}

// foot is the menu, if one is open, and the keys that work now.
func (d *Dock) foot(width int) (lines []string) {
	l, q := d.s.Look, d.current()
	switch label := d.s.Keys.Label; {
	case d.Hidden():
		return []string{l.Dim.Paint("Close the dialog to answer.")}
	case d.s.Top() != nil:
		return []string{""}
	case !d.listening:
		return []string{l.Dim.Paint("To answer, go back to the input with " + label(keys.NextPane) + ".")}
	case !d.Input.Empty() && q.replyHint != "":
		return d.hintLines([]shell.Hint{{Key: label(keys.InputSend), Text: q.replyHint}}, "or empty the input to answer", true, width)
	case !d.Input.Empty():
		return []string{l.Dim.Paint("To answer, send or clear what you have typed.")}
	case q.menu != nil:
		return append(d.menuLines(q.menu, width), d.hintLines(d.Hints(), "", true, width)...)
	case q.replyHint != "":
		return d.hintLines(d.Hints(), "or type why", q.stands(), width)
	}
	return d.hintLines(d.Hints(), "", q.stands(), width)
}

// hintLines draws hints on as many lines as they need. They are dim until they work.
func (d *Dock) hintLines(hints []shell.Hint, ending string, lit bool, width int) []string {
	l := d.s.Look
	var parts []string
	for _, hint := range hints {
		part := l.Key.Paint(hint.Key) + " " + l.Text.Paint(hint.Text)
		if held := d.typing.held; !lit {
			part = l.Dim.Paint(look.Strip(part))
		} else if held != nil && held.of != nil && held.key.Text == hint.Key {
			part = l.Selected.Paint(look.Strip(part))
		}
		parts = append(parts, part)
	}
	lines := []string{""}
	for _, part := range append(parts, l.Dim.Paint(ending)) {
		switch last := &lines[len(lines)-1]; {
		case *last == "":
			*last = part
		case look.Width(*last+"  "+part) <= width:
			*last += "  " + part
		case part != "":
			lines = append(lines, part)
		}
	}
	return lines
}

func (d *Dock) menuLines(m *menu, width int) (lines []string) {
	l := d.s.Look
	for i, choice := range m.choices {
		label := dialog.Pointer(l, i == m.cursor) + termtext.OneLine(choice.label, maxLineBytes)
		if i == m.cursor {
			label = l.Selected.Paint(look.Fit(l.Truncate(label, width), width))
		}
		lines = append(lines, l.Truncate(label, width))
	}
	// The detail takes the same rows for every choice, so that the dock holds still.
	const mostRows = 4
	details, rows := make([][]string, len(m.choices)), 0
	for i, choice := range m.choices {
		details[i] = dialog.Paragraph(l.Text, "It covers "+termtext.OneLine(choice.detail, maxLineBytes)+".", width)
		rows = max(rows, min(len(details[i]), mostRows))
	}
	return append(lines, look.Block(details[m.cursor], width, rows)...)
}

// Height returns the rows that the dock wants at a width, out of the room above the input.
func (d *Dock) Height(width, room int) int {
	if !d.Asking() {
		return 0
	}
	d.width = width
	fixed, limit := len(d.head(width))+len(d.foot(width)), room
	if !d.zoomed {
		const leastBody = 3
		limit = min(room, max(room*3/4, fixed+leastBody))
	}
	body, _ := d.page(position{}, limit)
	return min(fixed+len(body)+1, limit) // A blank row sets the answers apart, if there is room.
}

// Lines implements shell.View.
func (d *Dock) Lines(width, height int) []string {
	d.width = width
	q, head, foot := d.current(), d.head(width), d.foot(width)
	foot = foot[max(len(foot)-height, 0):]
	head = head[:min(len(head), max(height-len(foot)-min(len(q.body), 1), 0))]
	room := height - len(head) - len(foot)
	if _, d.bodyScrolls = d.page(position{}, room); d.bodyScrolls && room > 1 {
		room--
	}
	body, more := d.page(q.top, room)
	for len(body) < room && q.top != d.above(q.top) {
		q.top = d.above(q.top)
		body, more = d.page(q.top, room)
	}
	d.bodyRows, d.footLines, d.footY = room, foot, height-len(foot)
	body = look.Block(body, width, height-len(head)-len(foot))
	if len(body) > room {
		body[room] = d.scrollSign(more)
	}
	return look.Block(slices.Concat(head, body, foot), width, height)
}

// FootLine returns a line of the last frame if it holds our own hints, and never outside text that looks like one.
func (d *Dock) FootLine(y int) string {
	if y -= d.footY; y >= 0 && y < len(d.footLines) {
		return d.footLines[y]
	}
	return ""
}

func (d *Dock) scrollSign(more bool) string {
	l, label := d.s.Look, d.s.Keys.Label
	sign, zoom := l.Dim.Paint("The end"), "enlarges"
	if more {
		sign = l.Warning.Paint(l.Glyph.Down + " There is more")
	}
	if d.current().menu != nil { // The menu has the keys.
		return sign
	}
	if d.zoomed {
		zoom = "shrinks"
	}
	return sign + l.Dim.Paint(strings.Join([]string{"", label(keys.Up) + "/" + label(keys.Down) + " scrolls", label(keys.Zoom) + " " + zoom}, l.Glyph.Sep))
}
