package conversation

import (
	"strings"
	"time"

	"github.com/triptych/triptych/provider/base/runes"
	"github.com/triptych/triptych/session"
	"github.com/triptych/triptych/session/attached"
	"github.com/triptych/triptych/ui/internal/widget/markdown"
	"github.com/triptych/triptych/ui/internal/widget/picture"
	"github.com/triptych/triptych/ui/internal/widget/toolview"
)

// A prompt or a result shows this much in the pane, and the rest in a viewer.
const (
	previewLines = 200
	previewBytes = 16 << 10
	// previewData is more, since JSON that is cut short can be laid out in no way.
	previewData = 256 << 10
)

// A part is one of the stretches of rows that an item is drawn in, from the top down.
type part int

const (
	gap   part = iota
	head       // a line or two of ours
	lead       // what led to the body: a reply's reasoning, or a call's arguments
	pause      // a blank row before an answer
	body
	gallery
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
	entry   *session.Entry // light, unless it is held
	summary *toolview.Summary
	// summaryIsWhole is false while the summary is only that of the light entry.
	summaryIsWhole bool
	newModel       bool // the reply is from another model than the one before

	fold  fold
	raw   bool // a call shows as it was sent and received
	uncut bool // a match was found in it, perhaps past the preview

	load loadState
	view *view
}

// A document is text in blocks: a markdown.Document, or a toolview.Text.
type document interface {
	Source() string
	Len() int
	Locate(offset int) (index, start int)
}

type view struct {
	texts    [parts]document // of lead and body
	rest     int             // bytes of the body that the preview leaves out
	pictures []picture.Picture
	decoding bool

	live

	// The rows of head and foot, kept once the entry has ended.
	margins    [parts][]markdown.Row
	marginsKey marginsKey
}

// live is what events have told of a running entry.
type live struct {
	retry    *session.Retrying
	progress *session.Progress
	log      string // the end of what the call's server has logged
	drafts   []toolview.Draft

	silentSince, thinkingSince, writingSince time.Time
}

type marginsKey struct {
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

func (it *item) summarized() *toolview.Summary {
	if it.summary == nil {
		it.summary, it.summaryIsWhole = new(toolview.Summarize(it.entry)), it.entry.WholeSize == nil
	}
	return it.summary
}

// text returns the document of lead or body.
func (it *item) text(of part) document {
	v := it.open()
	switch {
	case v.texts[of] != nil:
	case isCall(it.entry):
		v.texts[of] = it.callText(of)
	default:
		text, format := source(it.entry, of)
		if of == body && !it.uncut && !isWritten(it.entry) {
			text, v.rest = preview(text)
		}
		d := markdown.New(format)
		if d.Append(text); !it.entry.Status.Active() {
			d.Close()
		}
		v.texts[of] = d
	}
	return v.texts[of]
}

func (it *item) callText(of part) *toolview.Text {
	e := it.entry
	text := e.Tool.Arguments
	if of == body {
		text = resultText(e) // A huge one is held only in part, unless it is uncut.
	}
	if isData := strings.HasPrefix(text, "{") || strings.HasPrefix(text, "["); !it.uncut && (!isData || len(text) > previewData) {
		size := len(text)
		if text, _ = preview(text); of == body {
			it.view.rest = max(size, it.wholeBytes()) - len(text)
		}
	}
	return callText(e, of, text, it.raw)
}

// wholeBytes is the size of a result of which only the start is held, and else 0.
func (it *item) wholeBytes() int {
	if size := it.entry.WholeSize; size != nil && size.Result > heldBytes/mostHeld {
		return size.Result
	}
	return 0
}

func callText(e *session.Entry, of part, text string, raw bool) *toolview.Text {
	switch {
	case raw:
		return toolview.Raw(text)
	case of == lead && len(e.Tool.Result) <= previewData && toolview.RepeatsEdit(resultText(e), text):
		return toolview.Raw("")
	case of == lead:
		return toolview.Arguments(text, nil)
	}
	return toolview.Result(text, e.Tool.Arguments)
}

// resultText is what a call returned. For one that got no answer, the foot has the reason.
func resultText(e *session.Entry) string {
	if e.Error != "" && e.Size().Result == 0 {
		return ""
	}
	return toolview.ResultText(e)
}

// has reports whether lead or body of a reply has any text, without parsing it.
func (it *item) has(of part) bool {
	text := it.entry.Message.Content
	if of == lead {
		text = it.entry.Message.Reasoning
	}
	if it.view != nil && it.view.texts[of] != nil {
		text = it.view.texts[of].Source()
	}
	return strings.TrimLeft(text, blank) != ""
}

// callsTools reports whether a reply goes on to tool calls, so that its text is no answer.
func (it *item) callsTools() bool {
	return len(it.entry.Message.ToolCalls) > 0 || it.view != nil && len(it.view.drafts) > 0
}

const blank = " \t\r\n"

func (it *item) stream(to part, text string) {
	d, streams := it.text(to).(*markdown.Document)
	if !streams || !it.entry.Status.Active() {
		return
	}
	if d.Source() == "" {
		if text = trimStart(text); text == "" {
			return
		}
	}
	it.view.heard(to == lead)
	d.Append(text)
}

func (it *item) streamCall(delta session.CallDelta) {
	if !it.entry.Status.Active() || delta.Index < 0 {
		return
	}
	v := it.open()
	for len(v.drafts) <= delta.Index {
		v.drafts = append(v.drafts, toolview.Draft{})
	}
	v.heard(false)
	v.drafts[delta.Index].Name = delta.Name
	v.drafts[delta.Index].Append(delta.Arguments)
}

// heard notes that more of a reply has come, which ends whatever it was waiting for.
func (l *live) heard(thinking bool) {
	since := &l.writingSince
	if thinking {
		since = &l.thinkingSince
	}
	if since.IsZero() {
		*since = time.Now()
	}
	l.retry, l.progress, l.silentSince = nil, nil, time.Time{}
}

// trimStart drops the blank lines that models put before their text.
func trimStart(text string) string {
	start := text[:len(text)-len(strings.TrimLeft(text, blank))]
	return text[strings.LastIndexByte(start, '\n')+1:]
}

// replace takes the entry's next state, and keeps what was drawn of text that is the same.
func (it *item) replace(e *session.Entry) {
	old, wasActive := it.view, it.entry.Status.Active()
	it.entry, it.view, it.summary = e, nil, nil
	if old == nil || !wasActive || e.Status.Active() || isCall(e) {
		return
	}
	for _, of := range []part{lead, body} {
		text, _ := source(e, of)
		if d, drawn := old.texts[of].(*markdown.Document); drawn && d.Source() == text {
			d.Close()
			it.open().texts[of] = d
		}
	}
}

// source returns the whole text of lead or body, for any entry but a call.
func source(e *session.Entry, of part) (text string, format markdown.Format) {
	switch {
	case of == lead:
		return trimStart(e.Message.Reasoning), markdown.Reasoning
	case isWritten(e):
		return trimStart(e.Message.Content), markdown.Markdown
	case e.Kind == session.KindPrompt:
		text, _ = attached.Split(e.Message.Content)
	default:
		text = e.Message.Content
	}
	return strings.TrimRight(text, blank), markdown.Plain
}

// isWritten reports whether the model wrote the entry, which then always shows whole.
func isWritten(e *session.Entry) bool {
	return e.Kind == session.KindReply || e.Kind == session.KindSummary
}

func preview(text string) (start string, rest int) {
	end, lines := 0, 0
	for line := range strings.Lines(text[:min(len(text), previewBytes)]) {
		if end, lines = end+len(line), lines+1; lines == previewLines {
			break
		}
	}
	end = runes.Start(text, end)
	return text[:end], len(text) - end
}

// isOpen reports whether what can fold in an item shows: a reply's reasoning, else its body.
func (p *Pane) isOpen(it *item) bool {
	e := it.entry
	switch {
	case e.Kind == session.KindPrompt, e.Kind == session.KindNote:
		return true
	case e.Kind == session.KindReply && (p.options.HideReasoning || !it.has(lead)):
		return false
	case it.fold != asUsual:
		return it.fold == unfolded
	case e.Kind == session.KindReply:
		return p.options.OpenReasoning || e.ID == p.judged || !it.has(body) && !it.callsTools() && (e.Model == nil || !e.Model.CutShort)
	default:
		return e.Kind == session.KindManual || e.Kind == session.KindSummary && e.Status.Active()
	}
}
