package chats

import (
	"context"
	"slices"
	"strings"

	"github.com/triptych/triptych/session"
	"github.com/triptych/triptych/session/sqlitedb"
	"github.com/triptych/triptych/ui/internal/dialog"
	"github.com/triptych/triptych/ui/internal/look"
)

const (
	previewEntries = 24
	previewBytes   = 600 // of each
	previewLines   = 5   // of each
)

// A preview is the end of a chat, cut down to what is shown.
type preview struct {
	said []said
	err  error
}

type said struct {
	kind session.Kind
	text string
}

func (b *browser) fetchSelected() {
	if item, ok := b.picker.Selected(); ok {
		b.fetchPreview(item)
	}
}

func (b *browser) fetchPreview(item dialog.Item) {
	if b.previews[item.ID] != nil {
		return
	}
	b.previews[item.ID] = &preview{}
	b.s.Go(func(ctx context.Context) func() {
		chat, err := b.Store.Tail(ctx, b.User, item.ID, previewEntries)
		p := &preview{err: err}
		for _, entry := range chat.Entries {
			text := entry.Message.Content
			if entry.Tool != nil {
				text = entry.Tool.Name + " " + entry.Tool.Arguments
			}
			if text = look.OneLine(text, previewBytes); text != "" {
				p.said = append(p.said, said{entry.Kind, text})
			}
		}
		return func() {
			b.previews[item.ID] = p
			if selected, _ := b.picker.Selected(); selected.ID == item.ID {
				b.picker.SetItems(b.items) // which has it ask for the preview again
			}
		}
	})
}

// preview shows what the search found, if anything, and then as much of the chat's end as fits.
func (b *browser) preview(item dialog.Item, width, height int) []string {
	l, hit := b.s.Look, b.hits[item.ID]
	about := []string{look.Plural(hit.Chat.Turns, "turn"), look.OneLine(hit.Chat.Model, 60), hit.Chat.ID}
	about = slices.DeleteFunc(about, func(text string) bool { return text == "" })
	lines := []string{l.Dim.Paint(l.Truncate(strings.Join(about, l.Glyph.Sep), width))}
	if hit.EntryID != "" {
		lines = append(lines, look.Wrap(marked(l, look.OneLine(hit.Excerpt, previewBytes), b.picker.Query()), width)...)
		lines = append(lines, dialog.Rule(l, width))
	}
	p := b.previews[item.ID]
	if p == nil {
		return lines
	}
	if p.err != nil {
		return append(lines, dialog.Paragraph(l.Error, p.err.Error(), width)...)
	}
	var end []string
	for _, said := range slices.Backward(p.said) {
		block := said.draw(l, width)
		if len(end) > 0 && len(lines)+len(block)+len(end) > height {
			break
		}
		end = append(block, end...)
	}
	return append(lines, end...)
}

func (s said) draw(l *look.Look, width int) []string {
	var lines []string
	switch s.kind {
	case session.KindPrompt:
		lines = append([]string{""}, look.Wrap(l.User.Paint("you ")+l.Bold.Paint(s.text), width)...)
	case session.KindReply:
		lines = look.Wrap(l.Text.Paint(s.text), width)
	default:
		lines = []string{l.Dim.Paint(l.Truncate(l.Glyph.Bullet+" "+s.text, width))}
	}
	if len(lines) > previewLines {
		lines = lines[:previewLines]
		lines[previewLines-1] = l.Truncate(lines[previewLines-1]+look.Spaces(width+1), width)
	}
	return lines
}

// marked paints the words of text that the query matches.
func marked(l *look.Look, text, query string) string {
	var out strings.Builder
	at := 0
	for _, span := range sqlitedb.Spans(text, query) {
		out.WriteString(l.Text.Paint(text[at:span.Start]) + l.Match.Paint(text[span.Start:span.End]))
		at = span.End
	}
	return out.String() + l.Text.Paint(text[at:])
}
