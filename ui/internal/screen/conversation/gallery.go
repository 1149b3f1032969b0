package conversation

import (
	"image"

	tea "charm.land/bubbletea/v2"

	"github.com/triptych/triptych/ui/internal/widget/markdown"
	"github.com/triptych/triptych/ui/internal/widget/picture"
)

// pictureRows is the most that a picture takes, however tall the pane.
const pictureRows = 12

func (p *Pane) pictureCells(index int, shown picture.Picture) (width, height int) {
	if at, asked := p.index[p.judged]; asked && index > at { // It would push the reasoning for the open question out of sight.
		return 0, 0
	}
	return shown.Cells(p.s.Look, p.room(), min(pictureRows, p.tallest/2))
}

// galleryRows is an image's caption, and the blank rows that it is drawn on.
func (p *Pane) galleryRows(at place) []markdown.Row {
	l, shown := p.s.Look, picture.Picture{Caption: "image"}
	if pictures := p.items[at.item].open().pictures; at.block < len(pictures) {
		shown = pictures[at.block]
	}
	_, height := p.pictureCells(at.item, shown)
	rows := make([]markdown.Row, 1+height)
	rows[0].Text = l.Dim.Paint(l.Truncate("["+shown.Caption+"]", p.room()))
	return rows
}

// Pictures implements shell.Gallery.
func (p *Pane) Pictures() (images []tea.Image) {
	for y, r := range p.shown {
		if r.part != gallery || r.row > 0 && y > 0 || r.block >= len(p.items[r.item].open().pictures) {
			continue
		}
		shown := p.items[r.item].view.pictures[r.block]
		if width, height := p.pictureCells(r.item, shown); height > 0 {
			images = append(images, tea.Image{
				Image: shown.Image, X: gutter, Y: y - r.row + 1, Width: width, Height: height, Clip: new(image.Rect(0, 0, p.width, len(p.shown))),
			})
		}
	}
	return images
}
