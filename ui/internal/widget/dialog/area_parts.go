package dialog

import tea "charm.land/bubbletea/v2"

// These are for a view that gives enter, tab, up and down meanings of its own.

// Offset returns the cursor's byte offset.
func (a *Area) Offset() int { return a.at }

// Replace changes a range of the text as one edit, and puts the cursor after it.
func (a *Area) Replace(from, to int, with string) {
	a.column = 0
	a.replace(from, to, with)
}

// Edit is Key for only the keys of a shell's prompt, which type, delete and move within a line.
func (a *Area) Edit(key tea.KeyPressMsg) bool {
	a.column = 0
	return a.key(key)
}

// MoveRows moves the cursor down, or up if n is negative, and reports whether there was a row to go to.
func (a *Area) MoveRows(n int) bool {
	from := rowAt(a.text, a.at, a.width)
	if a.width == 0 || rowBy(a.text, from, n, a.width) == from {
		return false
	}
	a.moveRows(n, a.column)
	return true
}

// Rows counts the rows that Lines needs at a width, up to limit.
func (a *Area) Rows(width, limit int) int {
	rows := len(rowsFrom(a.text, 0, limit, max(width-1, 1)))
	if rows < limit {
		a.top = 0 // all of it will show
	}
	return rows
}
