package conversation

import (
	"context"
	"slices"
	"strings"

	"github.com/triptych/triptych/session"
	"github.com/triptych/triptych/ui/internal/widget/picture"
	"github.com/triptych/triptych/ui/internal/widget/toolview"
)

// The pane holds only the entries whole that are in view or were lately, so that its
// memory does not follow the length of the chat. The others are read again when they show.
const (
	mostHeld  = 32
	heldBytes = 32 << 20
	// nearby is how many items beyond the view are read ahead, so that scrolling seldom meets a light one.
	nearby = 4
)

type loadState int8

const (
	light loadState = iota
	loading
	held
)

// hold keeps an entry whole for now. Of a huge result it keeps only what the pane can show.
func (p *Pane) hold(index int) {
	it := &p.items[index]
	if it.entry.Status.Active() {
		return
	}
	if e := it.entry; isCall(e) {
		if it.summarized(); len(e.Tool.Result) > heldBytes/mostHeld && !it.uncut {
			start, _ := preview(toolview.QuickText(e))
			it.entry = new(p.s.Lighten(*e))
			it.entry.Message.Content, it.entry.Message.Images = strings.Clone(start), e.Message.Images
		}
	}
	if it.load != held {
		it.load, p.held = held, append(p.held, index)
	}
	p.release()
}

// release makes the oldest held items light again, except those in view.
func (p *Pane) release() {
	first, last := p.near()
	extra := len(p.held) - mostHeld
	p.held = slices.DeleteFunc(p.held, func(index int) bool {
		if extra <= 0 || first <= index && index <= last {
			return false
		}
		it := &p.items[index]
		it.entry, it.view, it.load, extra = new(p.s.Lighten(*it.entry)), nil, light, extra-1
		return true
	})
}

// near returns the range of items that are in view or next to it.
func (p *Pane) near() (first, last int) {
	if len(p.shown) == 0 {
		return 0, -1
	}
	return max(p.shown[0].item-nearby, 0), min(p.shown[len(p.shown)-1].item+nearby, len(p.items)-1)
}

// lacks reports whether a light item has too little for what it shows.
func (p *Pane) lacks(it *item) bool {
	e := it.entry
	switch size := e.Size(); {
	case e.WholeSize == nil:
		return false
	case size.Images > 0:
		return true
	case isCall(e):
		return !it.summaryIsWhole || p.isOpen(it)
	default:
		return len(e.Message.Content) < size.Content || len(e.Message.Reasoning) < size.Reasoning && p.isOpen(it)
	}
}

// fetch starts to read and decode what the items in view still lack.
func (p *Pane) fetch() {
	for index, last := p.near(); index <= last; index++ {
		it := &p.items[index]
		switch {
		case it.entry.Status.Active(), it.load == loading:
		case it.load == light && p.lacks(it):
			it.load = loading
			p.s.Post(func() { p.whole(index, func() {}) }) // A frame is being drawn, and can start no work itself.
		case it.load == light && it.view != nil:
			it.load, p.held = held, append(p.held, index) // What was drawn of it is let go in time too.
		}
		if len(it.entry.Message.Images) > 0 && !it.open().decoding {
			p.decode(it)
		}
	}
	p.release()
}

// whole reads an item again, holds it, and runs then, unless another branch shows by then.
func (p *Pane) whole(index int, then func()) {
	if index >= len(p.items) {
		return
	}
	p.s.Load(*p.items[index].entry, func(e session.Entry) {
		if at, found := p.index[e.ID]; found && !p.items[at].entry.Status.Active() {
			p.items[at].replace(&e)
			p.hold(at)
			p.changed()
		}
		then()
	})
}

func (p *Pane) decode(it *item) {
	v, images := it.view, it.entry.Message.Images
	v.decoding = true
	p.s.Post(func() {
		p.s.Go(func(context.Context) func() {
			pictures := make([]picture.Picture, len(images))
			for i, image := range images {
				pictures[i] = picture.Decode(image.Data)
			}
			return func() {
				v.pictures = pictures
				p.changed()
			}
		})
	})
}
