// Package frame divides the terminal among the panes and draws the borders
// around them. It is no API.
package frame

// A Part is one of the four boxes, in the order that focus visits them.
type Part int

// The parts of the screen.
const (
	Input Part = iota
	Conversation
	Trace
	Servers
	Parts // how many there are
)

// Name is the part's fixed title.
func (p Part) Name() string { return [Parts]string{"", "Conversation", "Trace", "Servers"}[p] }

// A Rect is an area of cells. The zero value is hidden.
type Rect struct{ X, Y, Width, Height int }

// Empty reports whether r has no cells.
func (r Rect) Empty() bool { return r.Width <= 0 || r.Height <= 0 }

// Contains reports whether a cell is in r.
func (r Rect) Contains(x, y int) bool {
	return x >= r.X && x < r.X+r.Width && y >= r.Y && y < r.Y+r.Height
}

// padding is the border and one space, at each side.
const padding = 2

// Inside returns r without its border. A box too small for a border has none.
func (r Rect) Inside() Rect {
	if !r.bordered() {
		return r
	}
	return Rect{r.X + padding, r.Y + 1, r.Width - 2*padding, r.Height - 2}
}

func (r Rect) bordered() bool { return r.Width > 2*padding && r.Height > 2 }

// Around returns the box whose inside has the given size, centred in r.
func (r Rect) Around(width, height int) Rect {
	width, height = min(width+2*padding, r.Width), min(height+2, r.Height)
	if height == r.Height-1 { // one row would show only a stray border
		height++
	}
	return Rect{r.X + (r.Width-width)/2, r.Y + (r.Height-height)/2, width, height}
}

const (
	tabsBelow     = 100 // columns
	narrowestPane = 24
	shortestPane  = 4
)

// A Layout is how the user has arranged the screen.
type Layout struct {
	Width, Height int
	Focus         Part
	// Shown is the one pane that shows while there are tabs or a zoom.
	Shown  Part
	Zoomed bool
	// Column and Row are where the dividers stand, as fractions. Row is 0 until the user has moved it.
	Column, Row float64
}

// NewLayout returns the arrangement at start.
func NewLayout() Layout { return Layout{Shown: Conversation, Column: 0.58} }

// Tabbed reports whether the panes share one box.
func (l *Layout) Tabbed() bool { return l.Width < tabsBelow || l.Height < 3*shortestPane }

// SetFocus focuses a part and brings it into view. The input goes with the conversation.
func (l *Layout) SetFocus(part Part) { l.Focus, l.Shown = part, max(part, Conversation) }

// Body is the screen above the status line, which the lowest screens go without.
func (l *Layout) Body() Rect {
	if l.Height < 3 {
		return Rect{Width: l.Width, Height: l.Height}
	}
	return Rect{Width: l.Width, Height: l.Height - 1}
}

// Needs say how many rows some parts want inside their borders, at a width.
type Needs struct {
	// Input and Dock may take up to limit rows. The dock is absent at 0.
	Input, Dock func(width, limit int) int
	Servers     func(width int) int
}

// Boxes places each part, and the dock of questions above the input.
func (l *Layout) Boxes(needs Needs) (boxes [Parts]Rect, dock Rect) {
	const border = 2
	body := l.Body()
	left, main := body.Width, l.Shown
	if !l.Zoomed && !l.Tabbed() {
		left, main = divide(body.Width, l.Column, narrowestPane), Conversation
		top := divide(body.Height, l.Row, shortestPane)
		if l.Row == 0 {
			most := body.Height / 2
			if l.Focus == Servers {
				most = body.Height * 2 / 3
			}
			top = body.Height - min(max(needs.Servers(body.Width-left-2*padding)+border, shortestPane), most)
		}
		boxes[Trace] = Rect{left, 0, body.Width - left, top}
		boxes[Servers] = Rect{left, top, body.Width - left, body.Height - top}
	}
	inside, input := max(left-2*padding, 1), min(1, body.Height)
	if l.Zoomed && l.Shown != Conversation {
		input = 0
	} else if body.Height >= 6 {
		input = needs.Input(inside, max(body.Height/3, 1)) + border
	}
	bottom := body.Height - input
	boxes[Input] = Rect{0, bottom, left, input}
	room := bottom - border
	if room > 2*shortestPane {
		room -= shortestPane
	}
	if rows := needs.Dock(inside, max(room, 1)); rows > 0 {
		dock = Rect{0, max(bottom-rows-border, 0), left, min(rows+border, bottom)}
	}
	boxes[main] = Rect{0, 0, left, bottom - dock.Height}
	return boxes, dock
}

func divide(cells int, fraction float64, least int) int {
	return min(max(int(float64(cells)*fraction+0.5), least), cells-least)
}

// MoveColumn puts the divider between the columns at a cell.
func (l *Layout) MoveColumn(x int) { l.Column = min(max(float64(x)/float64(l.Width), 0.1), 0.9) }

// MoveRow puts the divider between the trace and the servers at a cell.
func (l *Layout) MoveRow(y int) { l.Row = min(max(float64(y)/float64(l.Body().Height), 0.1), 0.9) }
