package sessions

import (
	"context"
	"slices"
	"strings"

	"github.com/triptych/triptych/provider/base/sqlitedb"
	"github.com/triptych/triptych/provider/base/userpath"
	"github.com/triptych/triptych/session"
	"github.com/triptych/triptych/session/attached"
	"github.com/triptych/triptych/ui/internal/app/termtext"
	"github.com/triptych/triptych/ui/internal/widget/dialog"
	"github.com/triptych/triptych/ui/internal/widget/look"
	"github.com/triptych/triptych/ui/internal/widget/markdown"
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
	// reply is set for what the model wrote.
	reply *markdown.Document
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
			text := attached.Typed(entry.Message.Content)
			if entry.Tool != nil {
				text = entry.Tool.Name + " " + entry.Tool.Arguments
			}
			one := said{kind: entry.Kind, text: termtext.OneLine(text, previewBytes)}
			if entry.Kind == session.KindReply {
				one.reply = markdown.Parse(markdown.Markdown, opening(text))
			}
			if one.text != "" && entry.Kind != session.KindHook {
				p.said = append(p.said, one)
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

// opening is more of a reply than its preview has room for.
func opening(text string) string {
	return strings.ToValidUTF8(text[:min(len(text), 4*previewBytes)], "")
}

// preview shows what the search found, if anything, and then as much of the chat's end as fits.
func (b *browser) preview(item dialog.Item, width, height int) []string {
	l, hit := b.s.Look, b.hits[item.ID]
	about := []string{look.Plural(hit.Chat.Turns, "turn"), termtext.OneLine(hit.Chat.Model, 60), Cost(hit.Chat), hit.Chat.ID, termtext.OneLine(userpath.Abbreviate(hit.Chat.Folder), previewBytes)}
	about = slices.DeleteFunc(about, func(text string) bool { return text == "" })
	lines := []string{l.Dim.Paint(l.Truncate(strings.Join(about, l.Glyph.Sep), width))}
	if hit.EntryID != "" {
		lines = append(lines, look.Wrap(marked(l, termtext.OneLine(hit.Excerpt, previewBytes), b.picker.Query()), width)...)
		lines = append(lines, l.Rule(width))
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
		block := said.draw(l, b.markdown, width)
		if len(end) > 0 && len(lines)+len(block)+len(end) > height {
			break
		}
		end = append(block, end...)
	}
	return append(lines, end...)
}

func (s said) draw(l *look.Look, renderer *markdown.Renderer, width int) []string {
	var lines []string
	switch s.kind {
	case session.KindPrompt:
		lines = append([]string{""}, look.Wrap(l.User.Paint("you ")+l.Bold.Paint(s.text), width)...)
	case session.KindReply:
		for i := 0; i < s.reply.Len() && len(lines) <= previewLines; i++ {
			for _, row := range renderer.Rows(s.reply, i, width) {
				if strings.TrimSpace(row.Text) != "" {
					lines = append(lines, row.Text)
				}
			}
		}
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
