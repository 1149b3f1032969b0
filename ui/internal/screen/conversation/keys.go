package conversation

import (
	"cmp"
	"context"
	"errors"
	"iter"
	"slices"
	"strconv"
	"strings"

	tea "charm.land/bubbletea/v2"

	"github.com/triptych/triptych/session"
	"github.com/triptych/triptych/ui/internal/app/termtext"
	"github.com/triptych/triptych/ui/internal/widget/dialog"
	"github.com/triptych/triptych/ui/internal/widget/keys"
	"github.com/triptych/triptych/ui/internal/widget/look"
	"github.com/triptych/triptych/ui/internal/widget/markdown"
	"github.com/triptych/triptych/ui/internal/widget/shell"
	"github.com/triptych/triptych/ui/internal/widget/toolview"
)

// lineStep is how far up and down scroll within an entry that is taller than the pane.
const lineStep = 3

// Key implements shell.View.
func (p *Pane) Key(key tea.KeyPressMsg) bool {
	p.sweep = sweep{}
	p.changed()
	return p.findKey(key) || p.Do(p.s.Keys.Action(keys.Conversation, key))
}

// Do implements shell.Doer. It also takes the global keys that scroll and fold.
func (p *Pane) Do(action keys.Action) bool {
	p.changed()
	switch action {
	case keys.Up:
		p.step(-1)
	case keys.Down:
		p.step(1)
	case keys.PageUp, keys.ScrollUp:
		p.page(-1)
	case keys.PageDown, keys.ScrollDown:
		p.page(1)
	case keys.Top:
		p.scrollTo(place{item: greeting})
		p.choose(p.nearest(0, 1))
	case keys.Bottom:
		p.following = true
		p.choose(p.nearest(len(p.items)-1, -1))
	case keys.FoldReasoning:
		p.foldAllReasoning()
	case keys.ConversationFind:
		p.Find()
	case keys.ConversationNextMatch:
		p.stepMatch(1)
	case keys.ConversationPreviousMatch:
		p.stepMatch(-1)
	default:
		return p.doToSelected(action)
	}
	return true
}

func (p *Pane) doToSelected(action keys.Action) bool {
	if p.selected < 0 {
		p.keepSelectionInView()
	}
	if p.selected < 0 {
		return false
	}
	it := &p.items[p.selected]
	switch e := it.entry; action {
	case keys.Left:
		p.setFold(folded)
	case keys.Right:
		p.setFold(unfolded)
	case keys.ConversationOpen:
		p.openSelected()
	case keys.ConversationInspect:
		p.s.Chat.Inspect(e.ID)
	case keys.ConversationCopy:
		p.withText(it, func(_ session.Entry, text string) { p.s.Copy(text) })
	case keys.ConversationRaw:
		p.toggleRaw(it)
	case keys.ConversationOpenImage:
		p.s.Load(*e, func(e session.Entry) { p.s.OpenImages(e.Message.Images) })
	case keys.ConversationCopyCode:
		p.withText(it, func(_ session.Entry, text string) { p.copyCode(text) })
	case keys.ConversationAttach:
		p.attach(it)
	case keys.ConversationEdit:
		p.edit(e)
	case keys.ConversationRetry:
		p.retry()
	case keys.ConversationPreviousBranch:
		p.s.Chat.SwitchBranch(p.inHistory(), -1)
	case keys.ConversationNextBranch:
		p.s.Chat.SwitchBranch(p.inHistory(), 1)
	default:
		return false
	}
	return true
}

// Hints implements shell.Hinter.
func (p *Pane) Hints() []shell.Hint {
	hint := p.s.Hint
	switch {
	case p.finder.typing:
		return []shell.Hint{{Key: "up/down", Text: "match"}, {Key: "enter", Text: "done"}, hint(keys.Stop, "close")}
	case p.finder.active():
		return []shell.Hint{hint(keys.ConversationNextMatch, "earlier"), hint(keys.ConversationPreviousMatch, "later"), hint(keys.Stop, "close")}
	case p.selected < 0:
		return nil
	}
	copyHint, find := hint(keys.ConversationCopy, ""), hint(keys.ConversationFind, "")
	switch e := p.items[p.selected].entry; {
	case e.Size().Images > 0:
		return []shell.Hint{hint(keys.ConversationOpenImage, ""), hint(keys.ConversationInspect, "inspect"), copyHint, find}
	case e.Kind == session.KindResult:
		return []shell.Hint{hint(keys.Right, "unfold"), hint(keys.ConversationOpen, "inspect"), hint(keys.ConversationRaw, ""), copyHint, hint(keys.ConversationEdit, "what if"), find}
	case isCall(e):
		return []shell.Hint{hint(keys.ConversationOpen, "inspect"), copyHint, hint(keys.ConversationAttach, ""), hint(keys.ConversationRaw, ""), find}
	case e.Kind == session.KindPrompt:
		return []shell.Hint{hint(keys.ConversationEdit, ""), hint(keys.ConversationRetry, ""), copyHint, find}
	case e.Kind == session.KindReply:
		return []shell.Hint{hint(keys.ConversationOpen, ""), copyHint, hint(keys.ConversationCopyCode, "code"), hint(keys.ConversationRetry, ""), find}
	default:
		return []shell.Hint{hint(keys.ConversationOpen, ""), copyHint, find}
	}
}

// choose selects an item, and has the trace follow.
func (p *Pane) choose(index int) {
	if index < 0 || index >= len(p.items) {
		return
	}
	p.selected, p.marked = index, true
	p.s.Chat.Reveal(p.items[index].entry.ID, p)
}

// step selects the next entry up or down, once the selected one has been scrolled through.
func (p *Pane) step(direction int) {
	if p.keepSelectionInView() || p.selected < 0 {
		p.choose(p.selected)
		return
	}
	edge, last := p.span(p.selected)
	if direction > 0 {
		edge = last
	}
	next := p.nearest(p.selected+direction, direction)
	if !p.inView(edge) || next < 0 {
		p.scroll(direction * lineStep)
		return
	}
	if first, _ := p.span(next); direction < 0 && len(take(nil, p.rowsOf(first), p.height)) == p.height {
		p.scroll(-lineStep) // into a tall entry from its end, without a jump
	} else {
		p.scrollToItem(next)
	}
	p.choose(next)
}

func (p *Pane) rowsOf(first place) iter.Seq[row] {
	return func(yield func(row) bool) {
		for r := range p.down(first) {
			if r.item != first.item || !yield(r) {
				return
			}
		}
	}
}

func (p *Pane) page(direction int) {
	p.scroll(direction * max(p.height-2, 1))
	if p.focused && p.keepSelectionInView() {
		p.choose(p.selected)
	}
}

// keepSelectionInView reports whether it had to select another entry, the nearest in view.
func (p *Pane) keepSelectionInView() (moved bool) {
	p.layOut()
	rows := slices.DeleteFunc(slices.Clone(p.shown), func(r row) bool { return r.part == gap || r.item == greeting || r.item == len(p.items) })
	if len(rows) == 0 {
		return false
	}
	was, last := p.selected, rows[len(rows)-1].item
	if p.selected = min(max(was, rows[0].item), last); was < 0 {
		p.selected = last
	}
	return p.selected != was
}

func (p *Pane) setFold(to fold) {
	it := &p.items[p.selected]
	was := p.isOpen(it)
	if it.fold = to; p.isOpen(it) != was {
		first, _ := p.span(p.selected)
		if !p.inView(first) {
			p.top = first
		}
		p.following = false
		p.scrollToItem(p.selected)
	}
}

func (p *Pane) toggleFold() {
	if p.isOpen(&p.items[p.selected]) {
		p.setFold(folded)
	} else {
		p.setFold(unfolded)
	}
}

func (p *Pane) foldAllReasoning() {
	if p.options.HideReasoning {
		p.s.Say("Reasoning is hidden by --no-reasoning")
		return
	}
	open := !p.options.OpenReasoning
	p.options.OpenReasoning = open
	for i := range p.items {
		if p.items[i].entry.Kind == session.KindReply {
			p.items[i].fold = asUsual
		}
	}
	if open {
		p.s.Say("Reasoning stays open from now on")
	} else {
		p.s.Say("Reasoning folds to one line once it has ended")
	}
	if remember := p.options.Remember; remember != nil {
		p.s.Try(func(context.Context) error { return remember(open) }, nil)
	}
}

func (p *Pane) toggleRaw(it *item) {
	if !isCall(it.entry) {
		p.s.Say("Select a tool call to see its raw form")
		return
	}
	it.raw, it.open().texts = !it.raw || !p.isOpen(it), [parts]document{}
	p.setFold(unfolded)
}

func (p *Pane) openSelected() {
	it := &p.items[p.selected]
	switch e := it.entry; {
	case isCall(e), e.Kind == session.KindReply && (p.options.HideReasoning || !it.has(lead)):
		p.s.Chat.Inspect(e.ID)
	case e.Kind == session.KindPrompt, e.Kind == session.KindNote, it.open().rest > 0:
		p.s.Load(*e, func(e session.Entry) {
			dialog.OpenViewer(p.s, dialog.ViewerSpec{Title: "The whole " + string(e.Kind), Tabs: []dialog.Tab{{Name: "Text", Text: e.Message.Content}}})
		})
	default:
		p.toggleFold()
	}
}

// withText gives use an item's whole entry and its source. A reply that has only thought gives its reasoning.
func (p *Pane) withText(it *item, use func(e session.Entry, text string)) {
	p.s.Load(*it.snapshot(), func(e session.Entry) {
		if !isCall(&e) {
			use(e, cmp.Or(strings.TrimLeft(e.Message.Content, "\n"), e.Error, e.Message.Reasoning))
			return
		}
		p.s.Go(func(context.Context) func() { // A huge result takes long to read.
			text := toolview.ResultText(&e)
			return func() { use(e, text) }
		})
	})
}

func (p *Pane) copyCode(text string) {
	blocks := markdown.Parse(markdown.Markdown, text).CodeBlocks()
	switch len(blocks) {
	case 0:
		p.s.Say("This entry has no code block")
		return
	case 1:
		p.s.Copy(blocks[0].Text)
		return
	}
	items := make([]dialog.Item, len(blocks))
	for i, block := range blocks {
		items[i] = dialog.Item{
			ID: strconv.Itoa(i), Label: termtext.OneLine(block.Text, maxNameBytes),
			Right: strings.TrimSpace(termtext.OneLine(block.Language, maxNameBytes) + " " + look.Plural(strings.Count(block.Text, "\n")+1, "line")),
		}
	}
	dialog.OpenPicker(p.s, dialog.PickerSpec{Title: "Copy a code block", Items: items, Choose: func(item dialog.Item) {
		i, _ := strconv.Atoi(item.ID)
		p.s.Copy(blocks[i].Text)
	}})
}

func (p *Pane) attach(it *item) {
	if e := it.entry; !isCall(e) || e.Status.Active() {
		p.s.Warn(errors.New("only the result of a tool call can be attached"))
		return
	}
	p.withText(it, func(e session.Entry, text string) {
		if command := toolview.Command(&e); command != "" {
			text = "$ " + command + "\n" + text
		}
		p.s.Chat.Attach(shell.Attachment{Label: e.Tool.Name + " result", Text: text, Images: e.Message.Images})
	})
}

func (p *Pane) edit(e *session.Entry) {
	if e.Kind != session.KindResult {
		p.s.Chat.Edit(p.inHistory())
		return
	}
	p.s.Load(*e, func(e session.Entry) {
		dialog.OpenEditor(p.s, dialog.EditorSpec{
			Title: "What if the tool had returned this?", Text: e.Message.Content,
			Submit: func(text string) { p.s.Chat.WhatIf(e.ID, text) },
		})
	})
}

// retry asks again from the selected prompt or reply, or the one that it follows.
func (p *Pane) retry() {
	for _, it := range slices.Backward(p.items[:p.selected+1]) {
		if it.entry.Kind == session.KindReply || it.entry.Kind == session.KindPrompt {
			p.s.Chat.Retry(it.entry.ID)
			return
		}
	}
	p.s.Say("There is no answer to retry here")
}

// inHistory returns the selected entry's ID, passing over notes, which the history may not have.
func (p *Pane) inHistory() string {
	for _, it := range slices.Backward(p.items[:p.selected+1]) {
		if it.entry.Kind != session.KindNote {
			return it.entry.ID
		}
	}
	return ""
}
