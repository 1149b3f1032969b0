// Package picture readies outside images for the terminal. It is no API.
package picture

import (
	"fmt"
	"image"

	"github.com/triptych/triptych/provider/base/imagefile"
	"github.com/triptych/triptych/ui/internal/widget/look"
)

const (
	// maxSide is as many pixels as a pane can show.
	maxSide = 1200
	// A cell is about this many pixels. The picture keeps its own shape within its box whatever the true size.
	cellWidth, cellHeight = 10, 20
)

// A Picture is a decoded image. If it cannot be shown, Image is nil and the caption says why.
type Picture struct {
	Image   image.Image
	Caption string
}

// Decode takes long, so call it in the background.
func Decode(data []byte) Picture {
	caption := "image, " + look.Bytes(len(data))
	if size, format, _ := imagefile.Inspect(data); format != "" {
		caption = fmt.Sprintf("%s, %d×%d, %s", format, size.X, size.Y, look.Bytes(len(data)))
	}
	decoded, err := imagefile.Decode(data, maxSide)
	if err != nil {
		return Picture{Caption: fmt.Sprintf("%s, not shown: %v", caption, err)}
	}
	return Picture{decoded, caption}
}

// Cells returns the box that the picture takes within a room, or none if the look rules pictures out.
func (p Picture) Cells(l *look.Look, maxWidth, maxHeight int) (width, height int) {
	if options := l.Options(); p.Image == nil || options.ASCII || options.NoColor || maxWidth <= 0 || maxHeight <= 0 {
		return 0, 0
	}
	size := p.Image.Bounds().Size()
	w, h := float64(size.X)/cellWidth, float64(size.Y)/cellHeight
	const leastRows = 4 // An icon at its own size would be one coloured cell.
	scale := min(max(1, leastRows/h), float64(maxWidth)/w, float64(maxHeight)/h)
	return max(int(w*scale+0.5), 1), max(int(h*scale+0.5), 1)
}

// Around returns the parts of an area that a cover leaves in sight. A picture is
// drawn over text, so it must be cut to these where a dialog lies on it.
func Around(area, cover image.Rectangle) (parts []image.Rectangle) {
	if cover = cover.Intersect(area); cover.Empty() {
		return []image.Rectangle{area}
	}
	for _, part := range []image.Rectangle{
		image.Rect(area.Min.X, area.Min.Y, area.Max.X, cover.Min.Y), image.Rect(area.Min.X, cover.Max.Y, area.Max.X, area.Max.Y),
		image.Rect(area.Min.X, cover.Min.Y, cover.Min.X, cover.Max.Y), image.Rect(cover.Max.X, cover.Min.Y, area.Max.X, cover.Max.Y),
	} {
		if !part.Empty() {
			parts = append(parts, part)
		}
	}
	return parts
}
