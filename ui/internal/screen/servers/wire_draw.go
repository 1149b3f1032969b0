package servers

import (
	"cmp"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/triptych/triptych/mcpconn"
	"github.com/triptych/triptych/ui/internal/app/termtext"
	"github.com/triptych/triptych/ui/internal/widget/dialog"
	"github.com/triptych/triptych/ui/internal/widget/keys"
	"github.com/triptych/triptych/ui/internal/widget/look"
)

func (w *wire) Title() string {
	title := "Wire" + w.s.Look.Glyph.Sep + cmp.Or(termtext.OneLine(w.server, maxNameBytes), "all servers")
	if w.quiet {
		title += w.s.Look.Glyph.Sep + "quiet"
	}
	return title
}

func (w *wire) Size(maxWidth, maxHeight int) (width, height int) { return maxWidth, maxHeight }

func (w *wire) Cursor() (x, y int, ok bool) { return w.query.Cursor(0) }

func (w *wire) Lines(width, height int) []string {
	l := w.s.Look
	count := look.Plural(len(w.listed), "frame")
	lines := []string{l.Spread(l.Dim.Paint(l.Glyph.Right+" sent  "+l.Glyph.Left+" received"), l.Dim.Paint(count), width)}
	if w.query.Active() {
		lines[0] = w.query.Line(l, count, width)
	}
	selected := w.selected()
	if selected == nil {
		text := "No frames to show. They appear as servers are used; " + w.s.Keys.Label(keys.WireServer) + " shows another server's."
		return look.Block(append(lines, dialog.Paragraph(l.Dim, text, width)...), width, height)
	}
	if w.listHeight = height - 1; height >= 14 {
		w.listHeight = height * 3 / 5
	}
	from, to := w.cursor.Window(len(w.listed), w.listHeight)
	serverWidth := 0
	if w.server == "" {
		for _, f := range w.listed[from:to] {
			serverWidth = min(max(serverWidth, len(f.Server)+1), 13)
		}
	}
	for i := from; i < to; i++ {
		if line := w.row(w.listed[i], serverWidth, width-2); i == w.cursor.Index {
			lines = append(lines, l.Selected.Paint(dialog.Pointer(l, true)+look.Strip(line)))
		} else {
			lines = append(lines, dialog.Pointer(l, false)+line)
		}
	}
	if room := height - w.listHeight - 2; room > 0 {
		if w.previewed != selected.Seq {
			w.previewed, w.preview = selected.Seq, dialog.Pager{}
			w.preview.SetText(selected.body(), dialog.Auto)
		}
		label := " " + selected.describe(l) + " "
		lines = append(look.Block(lines, width, w.listHeight+1), l.Rule(1)+l.Dim.Paint(label)+l.Rule(width-1-look.Width(label)))
		lines = append(lines, w.preview.Lines(l, width, room)...)
	}
	return look.Block(lines, width, height)
}

func (w *wire) row(f *wireFrame, serverWidth, width int) string {
	l := w.s.Look
	arrow, name, style, text := " ", string(f.Kind), l.Dim, f.Data
	switch f.Kind {
	case mcpconn.FrameSent, mcpconn.FrameReceived:
		if arrow, name, style = l.Glyph.Left, f.Method, l.Text; f.Kind == mcpconn.FrameSent {
			arrow, style = l.Glyph.Right, l.Accent
		}
		if f.ID != "" {
			name += " #" + f.ID
		}
		_, text = payload(f.Data)
	case mcpconn.FrameHTTP:
		if text, _, _ = strings.Cut(text, "\n"); f.Status != 0 {
			name += " " + strconv.Itoa(f.Status)
		}
	default:
	}
	if f.failed {
		name, style = name+" "+l.Glyph.Failed, l.Error
	}
	line := l.Dim.Paint(f.Time.Format("15:04:05.000")) + " "
	if serverWidth > 0 {
		line += l.Dim.Paint(look.Fit(termtext.OneLine(f.Server, maxNameBytes), serverWidth-1)) + " "
	}
	line += style.Paint(arrow+" "+termtext.OneLine(name, maxNameBytes)) + "  " + l.Dim.Paint(termtext.OneLine(text, 4*max(width, 1)))
	took := ""
	if f.took > 0 {
		took = l.Dim.Paint(look.Duration(f.took))
	}
	return l.Spread(l.Truncate(line, width-1-look.Width(took)), took, width)
}

// body is the frame without the envelope that its row stands for.
func (f *wireFrame) body() string {
	if (f.Kind == mcpconn.FrameSent || f.Kind == mcpconn.FrameReceived) && gjson.Valid(f.Data) {
		return cmp.Or(gjson.Get(f.Data, "[params,result,error].0").Raw, f.Data)
	}
	return f.Data
}

// payload returns the name and the start of a message's params, result or error.
func payload(message string) (name, text string) {
	const enough = 2 << 10
	for key, value := range gjson.Parse(message[:min(len(message), enough)]).ForEach {
		if key.Str == "params" || key.Str == "result" || key.Str == "error" {
			return key.Str, withoutMeta(value)
		}
	}
	return "", ""
}

// withoutMeta drops the protocol's bookkeeping, which would fill the row.
func withoutMeta(object gjson.Result) string {
	var members []string
	for key, value := range object.ForEach {
		if key.Str != "_meta" {
			members = append(members, key.Raw+":"+value.Raw)
		}
	}
	if !object.IsObject() {
		return object.Raw
	}
	return "{" + strings.Join(members, ",") + "}"
}
