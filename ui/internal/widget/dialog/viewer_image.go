package dialog

import (
	"cmp"
	"context"
	"image"

	tea "charm.land/bubbletea/v2"

	"github.com/triptych/triptych/provider"
	"github.com/triptych/triptych/provider/base/imagefile"
	"github.com/triptych/triptych/ui/internal/widget/look"
	"github.com/triptych/triptych/ui/internal/widget/picture"
)

// isImage goes by the bytes, whatever a server has called them.
func (t Tab) isImage() bool {
	_, format, _ := imagefile.Inspect(t.Data)
	return format != ""
}

// decode readies a page's picture in the background.
func (v *Viewer) decode(p *page) {
	shown, data := &picture.Picture{Caption: "Loading" + v.s.Look.Glyph.Ellipsis}, p.Data
	p.picture = shown
	v.s.Go(func(context.Context) func() {
		decoded := picture.Decode(data)
		return func() { *shown = decoded }
	})
}

// imageBody draws an image's caption and notes, and leaves the rest blank for the picture.
func (v *Viewer) imageBody(p *page, width, height int) []string {
	l := v.s.Look
	lines := append(Paragraph(l.Text, p.picture.Caption, width), Paragraph(l.Dim, cmp.Or(p.Text, p.Empty), width)...)
	if w, h := p.picture.Cells(l, width, height-len(lines)); w > 0 && h > 0 {
		v.pictures = []tea.Image{{Image: p.picture.Image, Y: v.bodyY + len(lines), Width: w, Height: h, Clip: new(image.Rect(0, v.bodyY, width, v.bodyY+height))}}
	}
	return look.Block(lines, width, height)
}

// Pictures implements shell.Gallery.
func (v *Viewer) Pictures() []tea.Image { return v.pictures }

// images returns the current tab's image, or else those of all the tabs.
func (v *Viewer) images() (all []provider.Image) {
	if p := v.page(); p.isImage() {
		return []provider.Image{{Data: p.Data}}
	}
	for _, p := range v.pages {
		if p.isImage() {
			all = append(all, provider.Image{Data: p.Data})
		}
	}
	return all
}
