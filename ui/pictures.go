package ui

import (
	"image"

	tea "charm.land/bubbletea/v2"

	"github.com/triptych/triptych/ui/internal/screen/frame"
	"github.com/triptych/triptych/ui/internal/widget/picture"
	"github.com/triptych/triptych/ui/internal/widget/shell"
)

func cells(r frame.Rect) image.Rectangle { return image.Rect(r.X, r.Y, r.X+r.Width, r.Y+r.Height) }

// picturesOf places a view's pictures on the screen, cut to the view.
func picturesOf(v shell.View, inside frame.Rect) []tea.Image {
	gallery, ok := v.(shell.Gallery)
	if !ok {
		return nil
	}
	images, area := gallery.Pictures(), cells(inside)
	for i := range images {
		shown := &images[i]
		shown.X, shown.Y, shown.Clip = shown.X+inside.X, shown.Y+inside.Y, new(shown.Clip.Add(area.Min).Intersect(area))
	}
	return images
}

// hide cuts a box out of pictures, which the terminal would draw over it.
func hide(images []tea.Image, box frame.Rect) (shown []tea.Image) {
	for _, whole := range images {
		for _, part := range picture.Around(*whole.Clip, cells(box)) {
			whole.Clip = &part
			shown = append(shown, whole)
		}
	}
	return shown
}
