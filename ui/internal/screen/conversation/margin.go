package conversation

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/triptych/triptych/session"
	"github.com/triptych/triptych/session/attached"
	"github.com/triptych/triptych/ui/internal/app/termtext"
	"github.com/triptych/triptych/ui/internal/widget/keys"
	"github.com/triptych/triptych/ui/internal/widget/look"
	"github.com/triptych/triptych/ui/internal/widget/markdown"
)

const (
	maxNameBytes  = 200
	maxErrorBytes = 4000
)

// margin returns the rows above (head) or below (foot) an item's text. Unlike a
// document's rows, they bring their own gutter.
func (p *Pane) margin(it *item, of part) []markdown.Row {
	v, key := it.open(), marginsKey{p.width, p.s.Look.Version, p.isOpen(it)}
	if v.marginsKey == key && !it.entry.Status.Active() {
		return v.margins[of]
	}
	t := marginWriter{Pane: p, l: p.s.Look, it: it, e: it.entry, open: key.open, now: time.Now()}
	if it.entry.Status.Active() {
		return t.draw(of)
	}
	v.marginsKey, v.margins[head], v.margins[foot] = key, t.draw(head), t.draw(foot)
	return v.margins[of]
}

// A marginWriter draws one item's head and foot.
type marginWriter struct {
	*Pane
	l    *look.Look
	it   *item
	e    *session.Entry
	open bool
	now  time.Time
	rows []markdown.Row
}

func (t marginWriter) draw(of part) []markdown.Row {
	switch kind := t.e.Kind; {
	case isCall(t.e) && of == head:
		t.callHead()
	case isCall(t.e):
		t.callFoot()
	case kind == session.KindPrompt && of == head:
		t.promptHead()
	case kind == session.KindPrompt:
		t.promptFoot()
	case kind == session.KindReply && of == head:
		t.replyHead()
	case kind == session.KindNote && of == head: // It has none.
	case kind == session.KindNote:
		t.more(" ")
	case of == head:
		t.summaryHead()
	default:
		t.more(" ")
		t.replyFoot()
	}
	return t.rows
}

func (t *marginWriter) line(glyph, left, right string) {
	t.rows = append(t.rows, markdown.Row{Text: glyph + " " + t.l.Spread(left, right, t.room()), Margin: gutter})
}

func (t *marginWriter) paragraph(glyph string, style look.Style, text string) {
	if len(text) > maxErrorBytes {
		text = termtext.OneLine(text, maxErrorBytes)
	}
	for _, line := range look.Wrap(strings.TrimSpace(termtext.Clean(text)), t.room()) {
		t.line(glyph, style.Paint(line), "")
		glyph = " "
	}
}

func (p *Pane) userBar() string { return p.s.Look.User.Paint(p.s.Look.Glyph.Bar) }

func (t *marginWriter) foldGlyph() string {
	if t.open {
		return t.l.Glyph.Open
	}
	return t.l.Glyph.Closed
}

// marks says whether the entry was edited, and which of its branches this is.
func (t *marginWriter) marks() string {
	var marks []string
	if t.e.Edited || isCall(t.e) && t.e.Tool.ArgumentsEdited {
		marks = append(marks, t.l.Warning.Paint(t.l.Glyph.Edited+" edited"))
	}
	if t.s.Chat != nil && t.s.Chat.Conversation() != nil {
		if branches := t.s.Chat.Conversation().Branches(t.e.ID); len(branches) > 1 {
			marks = append(marks, t.l.Accent.Paint(fmt.Sprintf("%s %d/%d", t.l.Glyph.Branch, slices.Index(branches, t.e.ID)+1, len(branches))))
		}
	}
	return strings.Join(marks, " ")
}

func (t *marginWriter) promptHead() {
	if marks := t.marks(); t.e.Steered {
		t.line(t.userBar(), t.l.Dim.Paint("during the turn"), marks)
	} else if marks != "" {
		t.line(t.userBar(), t.l.User.Paint("you"), marks)
	}
}

func (t *marginWriter) promptFoot() {
	bar := t.userBar()
	t.more(bar)
	_, files := attached.Split(t.e.Message.Content)
	for _, file := range files {
		t.line(bar, t.l.Accent.Paint("@"+termtext.OneLine(file.Name, maxNameBytes))+t.l.Dim.Paint(" "+look.Bytes(len(file.Text))), "")
	}
}

// more says how much of the body its preview leaves out, if any.
func (t *marginWriter) more(glyph string) {
	if !t.open && t.e.Kind != session.KindReply {
		return
	}
	if t.it.text(body); t.it.view.rest > 0 {
		text := fmt.Sprintf("%s %s more; select it and press %s", t.l.Glyph.Ellipsis, look.Bytes(t.it.view.rest), t.s.Keys.Label(keys.ConversationOpen))
		t.line(glyph, t.l.Dim.Paint(text), "")
	}
}

func (t *marginWriter) summaryHead() {
	label, glyph := "summary of the earlier turns, which the model now sees in their place", t.foldGlyph()
	switch {
	case t.e.Kind != session.KindSummary:
		label = string(t.e.Kind) + " message"
	case t.e.Status != session.StatusDone:
		label = "summarising the earlier turns"
	case !t.it.has(body):
		label, glyph = "earlier turns are left out from here on, to fit the window", t.l.Glyph.Info
	}
	t.line(t.l.Accent.Paint(glyph), t.l.Dim.Paint(label), t.marks())
}
