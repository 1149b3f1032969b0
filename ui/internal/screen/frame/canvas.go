package frame

import (
	"strings"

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
	look *look.Look
	rows [][]byte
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
	glyph, border := &c.look.Glyph, c.look.Border
	if box.Focused {
		border = c.look.BorderFocus
	}
	title := ""
	if room := r.Width - 5; box.Title != "" && room > 0 {
		title = " " + c.look.Truncate(box.Title, room) + " "
	}
	put(r.Y, border.Paint(glyph.TL+glyph.H), title, border.Paint(strings.Repeat(glyph.H, r.Width-3-look.Width(title))+glyph.TR))
	left, right := border.Paint(glyph.V)+" ", " "+border.Paint(glyph.V)
	for i, line := range box.Lines {
		put(r.Y+1+i, left, line, right)
	}
	put(r.Y+r.Height-1, "", border.Paint(glyph.BL+strings.Repeat(glyph.H, r.Width-2)+glyph.BR), "")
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
