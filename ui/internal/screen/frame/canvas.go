package frame

import (
	"strings"

	"charm.land/lipgloss/v2"

	"github.com/triptych/triptych/ui/internal/widget/look"
)

// A Box is a view's lines with what its border shows.
type Box struct {
	Rect    Rect
	Title   string // painted
	Focused bool
	Lines   []string // as many and as wide as the rect's inside
}

// A Canvas joins boxes into one frame. Its buffers are reused from frame to frame.
type Canvas struct {
	look    *look.Look
	rows    [][]byte
	borders map[borderKey]*border
}

// Reset starts a frame of so many rows.
func (c *Canvas) Reset(l *look.Look, height int) {
	c.look = l
	for len(c.rows) < height {
		c.rows = append(c.rows, nil)
	}
	c.rows = c.rows[:height]
	for y := range c.rows {
		c.rows[y] = c.rows[y][:0]
	}
}

// Append draws a box to the right of what its rows already hold. This measures no text.
func (c *Canvas) Append(box Box) {
	c.draw(box, func(y int, left, line, right string) {
		c.rows[y] = append(append(append(c.rows[y], left...), line...), right...)
	})
}

// Cover draws a box over the others, on a screen of the given width.
func (c *Canvas) Cover(box Box, width int) {
	c.draw(box, func(y int, left, line, right string) {
		under := string(c.rows[y])
		c.rows[y] = append(c.rows[y][:0], look.Cut(under, 0, box.Rect.X)+look.Reset+left+line+right+look.Cut(under, box.Rect.X+box.Rect.Width, width)...)
	})
}

func (c *Canvas) draw(box Box, put func(y int, left, line, right string)) {
	r := box.Rect
	if r.Empty() {
		return
	}
	if !r.bordered() {
		for i, line := range box.Lines {
			put(r.Y+i, "", line, "")
		}
		return
	}
	border := c.border(r.Width, box.Focused)
	if room := r.Width - 5; box.Title != "" && room > 0 {
		title := " " + c.look.Truncate(box.Title, room) + " "
		if width := look.Width(title); width != border.titleWidth {
			border.titleWidth = width
			border.beforeTitle, border.afterTitle = look.Cut(border.top, 0, TitleX-1), look.Cut(border.top, TitleX-1+width, r.Width)
		}
		put(r.Y, border.beforeTitle, title, border.afterTitle)
	} else {
		put(r.Y, "", border.top, "")
	}
	for i, line := range box.Lines {
		put(r.Y+1+i, border.left, line, border.right)
	}
	put(r.Y+r.Height-1, "", border.bottom, "")
}

// A border is the pieces of a box that lipgloss has rendered once for a width. Having
// lipgloss box each pane would measure all the text on the screen at every frame.
type border struct {
	top, left, right, bottom string
	titleWidth               int // that the next two leave room for
	beforeTitle, afterTitle  string
}

type borderKey struct {
	width, version int
	focused        bool
}

func (c *Canvas) border(width int, focused bool) *border {
	key := borderKey{width, c.look.Version, focused}
	if known := c.borders[key]; known != nil {
		return known
	}
	const mostKept = 32 // Dragging a border passes through many widths.
	if c.borders == nil || len(c.borders) > mostKept {
		c.borders = map[borderKey]*border{}
	}
	style := c.look.Border
	if focused {
		style = c.look.BorderFocus
	}
	inside := strings.Repeat("x", max(width-2*padding, 1))
	box := strings.Split(lipgloss.NewStyle().Border(c.look.Glyph.Box).Padding(0, padding-1).Render(inside), "\n")
	left, right, _ := strings.Cut(box[1], inside)
	// A border of lipgloss takes only a colour, and without colours ours is faint or bold.
	c.borders[key] = &border{top: style.Paint(box[0]), left: style.Paint(left), right: style.Paint(right), bottom: style.Paint(box[2])}
	return c.borders[key]
}

// TitleX is the column, from a box's left edge, at which its title starts.
const TitleX = 3

// SetRow replaces a whole row.
func (c *Canvas) SetRow(y int, line string) { c.rows[y] = append(c.rows[y][:0], line...) }

// String returns the frame.
func (c *Canvas) String() string {
	size := len(c.rows)
	for _, row := range c.rows {
		size += len(row)
	}
	var frame strings.Builder
	frame.Grow(size)
	for y, row := range c.rows {
		if y > 0 {
			frame.WriteByte('\n')
		}
		frame.Write(row)
	}
	return frame.String()
}
