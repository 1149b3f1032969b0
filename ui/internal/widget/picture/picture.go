// Package picture readies outside images for the terminal. It is no API.
package picture

import (
	"bytes"
	"errors"
	"fmt"
	"image"
	_ "image/gif" // Each of these registers its format.
	_ "image/jpeg"
	_ "image/png"

	"golang.org/x/image/draw"
	_ "golang.org/x/image/webp"

	"github.com/triptych/triptych/ui/internal/widget/look"
)

const (
	// maxPixels is checked before decoding, since a small file can claim a huge picture.
	maxPixels = 50_000_000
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

// Format returns "png", "jpeg", "gif" or "webp", by the data's own bytes.
func Format(data []byte) (string, error) {
	_, format, err := image.DecodeConfig(bytes.NewReader(data))
	if err != nil {
		return "", errors.New("it is no PNG, JPEG, GIF or WebP image")
	}
	return format, nil
}

// Decode takes long, so call it in the background.
func Decode(data []byte) Picture {
	size := look.Bytes(len(data))
	config, format, err := image.DecodeConfig(bytes.NewReader(data))
	if err != nil {
		return Picture{Caption: "image, " + size + ", in a format that cannot be shown"}
	}
	caption := fmt.Sprintf("%s, %d×%d, %s", format, config.Width, config.Height, size)
	if pixels := int64(config.Width) * int64(config.Height); pixels > maxPixels || pixels == 0 {
		return Picture{Caption: caption + ", not shown: the limit is 50 megapixels"}
	}
	decoded, _, err := image.Decode(bytes.NewReader(data))
	if err != nil {
		return Picture{Caption: caption + ", damaged"}
	}
	if side := max(config.Width, config.Height); side > maxSide {
		small := image.NewRGBA(image.Rect(0, 0, max(config.Width*maxSide/side, 1), max(config.Height*maxSide/side, 1)))
		draw.ApproxBiLinear.Scale(small, small.Bounds(), decoded, decoded.Bounds(), draw.Src, nil)
		decoded = small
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
