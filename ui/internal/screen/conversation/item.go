package conversation

import (
	"strings"
	"time"
	"unicode/utf8"

	"github.com/triptych/triptych/mcpconn"
	"github.com/triptych/triptych/provider/base/jsontext"
	"github.com/triptych/triptych/session"
	"github.com/triptych/triptych/ui/internal/screen/composer"
	"github.com/triptych/triptych/ui/internal/widget/markdown"
)

// A prompt or a result shows this much in the pane, and the rest in a viewer.
const (
	previewLines = 200
	previewBytes = 16 << 10
)

// A part is one of the stretches of rows that an item is drawn in, from the top down.
type part int

const (
	gap part = iota
	head
	thinking
	pause // between the reasoning and the answer
	body
	foot
	parts
)

// A fold is the user's word on whether an item's details show.
type fold int8

const (
	asUsual fold = iota
	unfolded
	folded
)

// An item is an entry in the pane. All but the entry is made when it is first drawn.
type item struct {
	entry *session.Entry
	fold  fold
	whole bool // a match was found past the preview
	view  *view
}

type view struct {
	texts [parts]*markdown.Document // of thinking and body
	rest  int                       // bytes of the body that the preview leaves out

	retry          *session.Retrying
	progress       *session.Progress
	thinkingSince  time.Time
	answeringSince time.Time

	// The rows of head and foot, kept once the entry has ended.
	trim    [parts][]markdown.Row
	trimKey trimKey
}

type trimKey struct {
	width, look int
	open        bool
}

func (it *item) open() *view {
	if it.view == nil {
		it.view = new(view)
	}
	return it.view
}

func isCall(e *session.Entry) bool { return e.Tool != nil }

// text returns the document of thinking or body.
func (it *item) text(of part) *markdown.Document {
	v := it.open()
	if v.texts[of] == nil {
		text, format := source(it.entry, of)
		if of == body && !it.whole && !isWritten(it.entry) {
			text, v.rest = preview(text)
		}
		v.texts[of] = markdown.New(format)
		v.texts[of].Append(text)
		if !it.entry.Status.Active() {
			v.texts[of].Close()
		}
	}
	return v.texts[of]
}

// has reports whether thinking or body of a reply has any text, without parsing it.
func (it *item) has(of part) bool {
	text := it.entry.Message.Content
	if of == thinking {
		text = it.entry.Message.Reasoning
	}
	if it.view != nil && it.view.texts[of] != nil {
		text = it.view.texts[of].Source()
	}
	return strings.TrimLeft(text, blank) != ""
}

const blank = " \t\r\n"

func (it *item) stream(to part, text string) {
	if !it.entry.Status.Active() {
		return
	}
	d, v := it.text(to), it.view
	if d.Source() == "" {
		if text = trimStart(text); text == "" {
			return
		}
		if to == thinking {
			v.thinkingSince = time.Now()
		} else {
			v.answeringSince = time.Now()
		}
	}
	v.retry = nil
	d.Append(text)
}

// trimStart drops the blank lines that models put before their text.
func trimStart(text string) string {
	lead := text[:len(text)-len(strings.TrimLeft(text, blank))]
	return text[strings.LastIndexByte(lead, '\n')+1:]
}

// replace takes the entry's next state, and keeps what was drawn of text that is the same.
func (it *item) replace(e *session.Entry) {
	old, wasActive := it.view, it.entry.Status.Active()
	it.entry, it.view = e, nil
	if old == nil || !wasActive || e.Status.Active() || isCall(e) {
		return
	}
	for _, of := range []part{thinking, body} {
		if text, _ := source(e, of); old.texts[of] != nil && old.texts[of].Source() == text {
			old.texts[of].Close()
			it.open().texts[of] = old.texts[of]
		}
	}
}

// source returns the whole text of thinking or body.
func source(e *session.Entry, of part) (text string, format markdown.Format) {
	switch {
	case of == thinking:
		return trimStart(e.Message.Reasoning), markdown.Plain
	case isWritten(e):
		return trimStart(e.Message.Content), markdown.Markdown
	case e.Kind == session.KindPrompt:
		text, _ = composer.SplitPrompt(e.Message.Content)
	case isCall(e):
		text = resultText(e)
		if trimmed := strings.TrimSpace(text); len(text) <= previewBytes && trimmed != "" && strings.ContainsRune("{[", rune(trimmed[0])) {
			if indented, ok := jsontext.Indent(trimmed); ok {
				return indented, markdown.JSON
			}
		}
	default:
		text = e.Message.Content
	}
	return strings.TrimRight(text, blank), markdown.Plain
}

// isWritten reports whether the model wrote the entry, which then always shows whole.
func isWritten(e *session.Entry) bool {
	return e.Kind == session.KindReply || e.Kind == session.KindSummary
}

// reach makes the body show past its preview, if a byte of its source lies there.
func (it *item) reach(offset int) {
	if it.text(body); it.view.rest > 0 && offset >= len(it.text(body).Source()) {
		it.whole, it.view = true, nil
	}
}

func preview(text string) (start string, rest int) {
	end, lines := 0, 0
	for line := range strings.Lines(text[:min(len(text), previewBytes)]) {
		if end, lines = end+len(line), lines+1; lines == previewLines {
			break
		}
	}
	for end > 0 && end < len(text) && !utf8.RuneStart(text[end]) {
		end--
	}
	return text[:end], len(text) - end
}

// resultText is what a call returned. For one that got no answer, the foot has the reason.
func resultText(e *session.Entry) string {
	// A call by hand has its whole text in the message, and parsing a huge result would hold up a frame.
	if e.Edited || e.Kind == session.KindManual && e.Status == session.StatusDone && e.Message.Content != "" {
		return e.Message.Content
	}
	if result, err := mcpconn.ParseResult(e.Tool.Result); err == nil {
		return result.Text()
	}
	if e.Error != "" {
		return ""
	}
	return e.Message.Content
}

// isOpen reports whether what can fold in an item shows: a reply's reasoning, else its body.
func (p *Pane) isOpen(it *item) bool {
	e := it.entry
	switch {
	case e.Kind == session.KindPrompt, e.Kind == session.KindNote:
		return true
	case e.Kind == session.KindReply && (p.options.HideReasoning || !it.has(thinking)):
		return false
	case it.fold != asUsual:
		return it.fold == unfolded
	case e.Kind == session.KindReply:
		return p.openReasoning || !it.has(body) && len(e.Message.ToolCalls) == 0
	default:
		return e.Kind == session.KindManual || e.Kind == session.KindSummary && e.Status.Active()
	}
}
