package conversation

import (
	"cmp"
	"iter"
	"strings"
	"time"

	"github.com/triptych/triptych/session"
	"github.com/triptych/triptych/ui/internal/app/termtext"
	"github.com/triptych/triptych/ui/internal/widget/markdown"
	"github.com/triptych/triptych/ui/internal/widget/toolview"
)

// gutter is the cells left of all text, for a glyph and a space.
const gutter = 2

// greeting is the index of the item above all entries. The one below them is len(items).
const greeting = -1

// A place is the address of a row. It stays good as other rows come and go.
type place struct {
	item       int
	part       part
	block, row int
}

func (a place) compare(b place) int {
	return cmp.Or(a.item-b.item, int(a.part-b.part), a.block-b.block, a.row-b.row)
}

// A row is one line of the pane, with its gutter.
type row struct {
	place
	markdown.Row
}

func (p *Pane) room() int { return max(p.width-gutter, 1) }

func (p *Pane) end() place { return place{item: len(p.items), part: parts} }

// blocks counts the blocks of a part, each of which has any number of rows.
func (p *Pane) blocks(index int, of part) int {
	switch {
	case index == greeting && of == body && !p.spoken:
		return p.empty.Len()
	case index == len(p.items) && (of == gap || of == head) && (len(p.waiting) > 0 || p.advice != ""):
		return 1
	case index < 0 || index >= len(p.items):
		return 0
	}
	it := &p.items[index]
	isReply := it.entry.Kind == session.KindReply
	switch {
	case of == head, of == foot, of == gap && p.hasGap(index), of == pause && isReply && p.hasPause(index):
		return 1
	case of == gallery:
		return it.entry.Size().Images
	case of == lead && (isReply || isCall(it.entry) && it.fold == unfolded) && p.isOpen(it), of == body && (isReply || p.isOpen(it)):
		if d, isProse := it.text(of).(*markdown.Document); isProse {
			return d.Trimmed()
		}
		return it.text(of).Len()
	}
	return 0
}

// silent reports whether an item has no rows, as a reply that only calls tools.
func (p *Pane) silent(index int) bool {
	it := &p.items[index]
	return it.entry.Kind == session.KindReply && !it.has(body) && len(p.margin(it, head))+len(p.margin(it, foot)) == 0
}

// nearest returns the first item with rows from index on, going by step, or -1.
func (p *Pane) nearest(index, step int) int {
	for ; index >= 0 && index < len(p.items); index += step {
		if !p.silent(index) {
			return index
		}
	}
	return -1
}

// hasGap keeps the steps of a turn together, and sets all else apart.
func (p *Pane) hasGap(index int) bool {
	if p.silent(index) {
		return false
	}
	at := p.nearest(index-1, -1)
	if at < 0 {
		return !p.spoken && p.empty.Len() > 0
	}
	above, e := &p.items[at], p.items[index].entry
	isStep := isCall(above.entry) && above.entry.Kind != session.KindManual || above.entry.Kind == session.KindReply && (above.callsTools() || !above.has(body))
	return !isStep || e.Kind != session.KindReply && e.Kind != session.KindResult && e.Kind != session.KindRemote
}

// hasPause sets an answer apart from the reasoning and the steps that led to it.
func (p *Pane) hasPause(index int) bool {
	it := &p.items[index]
	if !it.has(body) || it.callsTools() {
		return false
	}
	return len(p.margin(it, head)) > 0 || !p.hasGap(index) && p.nearest(index-1, -1) >= 0
}

// block returns the rows at a place, and whether they lack a gutter, as a document's do.
func (p *Pane) block(at place) (rows []markdown.Row, isText bool) {
	switch {
	case at.part == gap, at.part == pause:
		return blankRow, false
	case at.item == greeting:
		return p.renderer.Rows(p.empty, at.block, p.room()), true
	case at.item == len(p.items):
		return p.ending(), false
	case at.part == head, at.part == foot:
		return p.margin(&p.items[at.item], at.part), false
	case at.part == gallery:
		return p.galleryRows(at), true
	}
	switch d := p.items[at.item].text(at.part).(type) {
	case *toolview.Text:
		rows = p.renderer.Block(d, at.block, p.room())
	case *markdown.Document:
		rows = p.renderer.Rows(d, at.block, p.room())
	}
	return rows, true
}

// ending is what stands below the last entry for a while.
func (p *Pane) ending() []markdown.Row {
	l := p.s.Look
	w := marginWriter{Pane: p, l: l}
	if len(p.waiting) > 0 {
		w.line(l.Accent.Paint(l.Spinner(time.Now())), l.Dim.Paint("waiting for "+termtext.OneLine(strings.Join(p.waiting, ", "), maxErrorBytes)+" to connect"), "")
	} else {
		w.paragraph(l.Warning.Paint(l.Glyph.Info), l.Text, p.advice)
	}
	return w.rows
}

var blankRow = []markdown.Row{{}}

// dress gives a document's row its gutter and its colour.
func (p *Pane) dress(at place, r markdown.Row) markdown.Row {
	l, glyph := p.s.Look, " "
	if at.item != greeting {
		switch e := p.items[at.item].entry; {
		case at.part == lead:
			glyph = l.Reasoning.Paint(l.Glyph.Quote)
		case e.Kind == session.KindPrompt:
			glyph = p.userBar()
		case e.Kind == session.KindNote && at.block+at.row == 0:
			glyph = l.Warning.Paint(l.Glyph.Info)
		case e.Kind == session.KindNote, e.Kind == session.KindReply:
		case e.Status == session.StatusFailed:
			glyph = l.Error.Paint(l.Glyph.V)
		default:
			glyph = l.Border.Paint(l.Glyph.V)
		}
	}
	r.Text, r.Margin = glyph+" "+r.Text, r.Margin+gutter
	return r
}

// down yields the rows at and below a place.
func (p *Pane) down(at place) iter.Seq[row] {
	return func(yield func(row) bool) {
		for ; at.item <= len(p.items); at = (place{item: at.item + 1}) {
			for ; at.part < parts; at = (place{item: at.item, part: at.part + 1}) {
				for n := p.blocks(at.item, at.part); at.block < n; at.block, at.row = at.block+1, 0 {
					for rows, isText := p.block(at); at.row < len(rows); at.row++ {
						if !yield(p.row(at, rows[at.row], isText)) {
							return
						}
					}
				}
			}
		}
	}
}

// up yields the rows above a place, the nearest first.
func (p *Pane) up(at place) iter.Seq[row] {
	const last = 1 << 30
	return func(yield func(row) bool) {
		for at.row--; at.item >= greeting; at = (place{at.item - 1, foot, last, last}) {
			for ; at.part >= gap; at = (place{at.item, at.part - 1, last, last}) {
				if n := p.blocks(at.item, at.part); at.block >= n {
					at.block, at.row = n-1, last
				}
				for ; at.block >= 0; at.block, at.row = at.block-1, last {
					rows, isText := p.block(at)
					for at.row = min(at.row, len(rows)-1); at.row >= 0; at.row-- {
						if !yield(p.row(at, rows[at.row], isText)) {
							return
						}
					}
				}
			}
		}
	}
}

func (p *Pane) row(at place, r markdown.Row, isText bool) row {
	if isText {
		r = p.dress(at, r)
	}
	return row{at, r}
}

// take appends the first n of rows to buffer.
func take(buffer []row, rows iter.Seq[row], n int) []row {
	if n <= 0 {
		return buffer
	}
	for r := range rows {
		if buffer, n = append(buffer, r), n-1; n == 0 {
			break
		}
	}
	return buffer
}

// layOut finds the rows in view. Once the end is among them, the pane follows it.
func (p *Pane) layOut() {
	if !p.following {
		p.shown = take(p.shown[:0], p.down(p.top), p.height+1)
		if p.following = len(p.shown) <= p.height && !p.sweep.held; !p.following {
			p.shown = p.shown[:min(len(p.shown), p.pageRows())]
			return
		}
	}
	p.follow()
}

// pageRows leaves a row for the sign that there is more below.
func (p *Pane) pageRows() int {
	if p.height < 4 || p.sweep.held {
		return p.height
	}
	return p.height - 1
}

// scroll moves the view down by so many rows, or up if negative.
func (p *Pane) scroll(by int) {
	p.layOut()
	rows := take(nil, p.up(p.top), -by)
	if by > 0 && !p.following {
		rows = take(nil, p.down(p.top), by+1)
	}
	if len(rows) > 0 {
		p.scrollTo(rows[len(rows)-1].place)
	}
}

func (p *Pane) scrollTo(top place) {
	p.top, p.following, p.follower = top, false, follower{}
	p.layOut()
	p.changed()
}

func (p *Pane) inView(at place) bool {
	return len(p.shown) > 0 && p.shown[0].compare(at) <= 0 && at.compare(p.shown[len(p.shown)-1].place) <= 0
}

// span returns the places of an item's first and last rows, without its gap.
func (p *Pane) span(index int) (first, last place) {
	first, last = place{item: index, part: head}, place{item: index, part: head}
	if rows := take(nil, p.down(first), 1); len(rows) > 0 {
		first = rows[0].place
	}
	if rows := take(nil, p.up(place{item: index + 1}), 1); len(rows) > 0 {
		last = rows[0].place
	}
	return first, last
}

// scrollToItem moves the view as little as shows the item whole, or else its start.
func (p *Pane) scrollToItem(index int) {
	p.layOut()
	first, last := p.span(index)
	if p.inView(first) && p.inView(last) {
		return
	}
	last.row++
	if page := take(nil, p.up(last), p.pageRows()); len(page) > 0 && first.compare(p.top) > 0 && page[len(page)-1].compare(first) < 0 {
		first = page[len(page)-1].place
	}
	p.scrollTo(first)
}
