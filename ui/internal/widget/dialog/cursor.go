package dialog

import (
	"github.com/triptych/triptych/ui/internal/widget/keys"
	"github.com/triptych/triptych/ui/internal/widget/shell"
)

// A Cursor is the selection and scroll position in a list of one-line rows.
type Cursor struct {
	Index  int
	top    int
	height int
}

// Move makes one of the vertical moves of keys.List among count rows, and reports whether action was one.
func (c *Cursor) Move(action keys.Action, count int) bool {
	rows, moves := scrollRows(action, c.height)
	c.Index += rows
	c.clamp(count)
	return moves
}

// allRows is further than any list or text is long.
const allRows = 1 << 30

// scrollRows returns how far down one of the vertical moves of keys.List goes, and whether action is one.
func scrollRows(action keys.Action, height int) (rows int, moves bool) {
	page := max(height-1, 1)
	rows = map[keys.Action]int{keys.Up: -1, keys.Down: 1, keys.PageUp: -page, keys.PageDown: page, keys.Top: -allRows, keys.Bottom: allRows}[action]
	return rows, rows != 0
}

// Mouse follows the wheel or a click, whose Y counts from the first row shown.
// It reports whether the click was on the row that was already selected.
func (c *Cursor) Mouse(m shell.Mouse, count int) (again bool) {
	if clicked := c.top + m.Y; m.Kind == shell.Press && m.Y >= 0 && m.Y < c.height && clicked < count {
		again, c.Index = clicked == c.Index && !m.Focusing, clicked
	}
	if n := m.Wheel(); n != 0 {
		c.top += n
		c.Index += n
	}
	c.clamp(count)
	return again
}

// Shift keeps the place when n rows have been added above it, or removed for a negative n.
func (c *Cursor) Shift(n int) {
	c.Index, c.top = max(c.Index+n, 0), max(c.top+n, 0)
}

// Window returns the rows to draw in height lines, which include the selected one.
func (c *Cursor) Window(count, height int) (from, to int) {
	c.height = max(height, 0)
	c.clamp(count)
	c.top = max(min(c.top, c.Index, count-c.height), c.Index-max(c.height, 1)+1, 0)
	return c.top, min(c.top+c.height, count)
}

func (c *Cursor) clamp(count int) { c.Index = max(min(c.Index, count-1), 0) }
