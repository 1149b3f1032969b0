package conversation

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/triptych/triptych/provider"
	"github.com/triptych/triptych/session"
	"github.com/triptych/triptych/ui/internal/app/termtext"
	"github.com/triptych/triptych/ui/internal/screen/composer"
	"github.com/triptych/triptych/ui/internal/widget/keys"
	"github.com/triptych/triptych/ui/internal/widget/look"
	"github.com/triptych/triptych/ui/internal/widget/markdown"
)

const (
	maxNameBytes  = 200
	maxErrorBytes = 4000
)

// trim returns the rows above (head) or below (foot) an item's text. Unlike a
// document's rows, they bring their own gutter.
func (p *Pane) trim(it *item, of part) []markdown.Row {
	v, key := it.open(), trimKey{p.width, p.s.Look.Version, p.isOpen(it)}
	if v.trimKey == key && !it.entry.Status.Active() {
		return v.trim[of]
	}
	t := trimmer{Pane: p, l: p.s.Look, it: it, e: it.entry, open: key.open, now: time.Now()}
	if it.entry.Status.Active() {
		return t.draw(of)
	}
	v.trimKey, v.trim[head], v.trim[foot] = key, t.draw(head), t.draw(foot)
	return v.trim[of]
}

// A trimmer draws one item's head and foot.
type trimmer struct {
	*Pane
	l    *look.Look
	it   *item
	e    *session.Entry
	open bool
	now  time.Time
	rows []markdown.Row
}

func (t trimmer) draw(of part) []markdown.Row {
	switch kind := t.e.Kind; {
	case isCall(t.e) && of == head:
		t.callHead()
	case isCall(t.e):
		t.callFoot()
	case kind == session.KindPrompt && of == head:
		t.line(t.userBar(), t.l.User.Paint("you"), t.marks())
	case kind == session.KindPrompt:
		t.promptFoot()
	case kind == session.KindReply && of == head:
		t.replyHead()
	case kind == session.KindNote:
		t.more(of)
	case of == head:
		t.summaryHead()
	default:
		t.more(of)
		t.replyFoot()
	}
	return t.rows
}

func (t *trimmer) line(glyph, left, right string) {
	t.rows = append(t.rows, markdown.Row{Text: glyph + " " + t.l.Spread(left, right, t.room()), Margin: gutter})
}

func (t *trimmer) paragraph(glyph string, style look.Style, text string) {
	if len(text) > maxErrorBytes {
		text = termtext.OneLine(text, maxErrorBytes)
	}
	for _, line := range look.Wrap(strings.TrimSpace(termtext.Clean(text)), t.room()) {
		t.line(glyph, style.Paint(line), "")
		glyph = " "
	}
}

func (p *Pane) userBar() string { return p.s.Look.User.Paint(p.s.Look.Glyph.Bar) }

func (t *trimmer) foldGlyph() string {
	if t.open {
		return t.l.Glyph.Open
	}
	return t.l.Glyph.Closed
}

// marks says whether the entry was edited, and which of its branches this is.
func (t *trimmer) marks() string {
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

func (t *trimmer) promptFoot() {
	bar := t.userBar()
	if t.it.text(body); t.it.view.rest > 0 {
		t.line(bar, t.moreText(), "")
	}
	_, files := composer.SplitPrompt(t.e.Message.Content)
	for _, file := range files {
		t.line(bar, t.l.Accent.Paint("@"+termtext.OneLine(file.Name, maxNameBytes))+t.l.Dim.Paint(" "+look.Bytes(file.Size)), "")
	}
	for _, image := range t.e.Message.Images {
		t.line(bar, t.l.Dim.Paint("["+termtext.OneLine(image.MIME, maxNameBytes)+", "+look.Bytes(len(image.Data))+"]"), "")
	}
}

func (t *trimmer) more(of part) {
	if of != foot || !t.open && t.e.Kind != session.KindReply {
		return
	}
	if t.it.text(body); t.it.view.rest > 0 {
		t.line(" ", t.moreText(), "")
	}
}

func (t *trimmer) moreText() string {
	return t.l.Dim.Paint(fmt.Sprintf("%s %s more; select it and press %s", t.l.Glyph.Ellipsis, look.Bytes(t.it.view.rest), t.s.Keys.Label(keys.ConversationOpen)))
}

func (t *trimmer) replyHead() {
	marks := t.marks()
	if t.options.HideReasoning || !t.it.has(thinking) {
		if marks != "" {
			t.line(" ", t.l.Dim.Paint(t.modelName()), marks)
		}
		return
	}
	label := "thought"
	if t.e.Status.Active() && !t.it.has(body) {
		label = "thinking"
	}
	if took := t.thinkingTime(); took >= look.SpinnerStep {
		label += ", " + look.Duration(took)
	}
	t.line(t.l.Reasoning.Paint(t.foldGlyph()), t.l.Reasoning.Paint(label), marks)
}

func (t *trimmer) modelName() string {
	if t.e.Model == nil {
		return ""
	}
	return termtext.OneLine(t.e.Model.Name, maxNameBytes)
}

func (t *trimmer) thinkingTime() time.Duration {
	from, to := t.it.view.thinkingSince, t.it.view.answeringSince
	if t.e.Model != nil && !t.e.Status.Active() {
		from, to = t.e.Model.FirstToken, cmp.Or(t.e.Model.FirstText, t.e.Ended, t.e.Model.FirstToken)
	}
	if from.IsZero() {
		return 0
	}
	return cmp.Or(to, t.now).Sub(from)
}

func (t *trimmer) replyFoot() {
	l, e := t.l, t.e
	glyph, partial := l.Status(e.Status, t.now), t.it.has(body)
	switch retry := t.it.view.retry; {
	case retry != nil:
		when := "trying again now"
		if left := retry.Until.Sub(t.now); left > 0 {
			when = fmt.Sprintf("trying again in %d s", (left+time.Second-1)/time.Second)
		}
		t.paragraph(l.Warning.Paint(l.Glyph.Warning), l.Warning, fmt.Sprint(retry.Err))
		t.line(glyph, fmt.Sprintf("%s (retry %d)", when, retry.Attempt)+l.Dim.Paint(l.Glyph.Sep+t.s.Keys.Label(keys.Stop)+" stops"), "")
	case e.Status == session.StatusWaiting:
		t.line(glyph, l.Dim.Paint("paused before the model call"), "")
	case e.Status == session.StatusRunning && !partial && !t.open:
		doing := "waiting for the model"
		if t.it.has(thinking) {
			doing = "thinking"
		}
		if took := e.Duration(t.now); took >= time.Second {
			doing += ", " + look.Duration(took)
		}
		t.line(glyph, l.Dim.Paint(doing), "")
	case e.Status == session.StatusRunning:
	case e.Status == session.StatusStopped:
		t.line(glyph, l.Dim.Paint("stopped"), "")
	case e.Status != session.StatusDone:
		t.paragraph(glyph, l.Error, cmp.Or(e.Error, string(e.Status)))
		if partial {
			t.line(" ", l.Dim.Paint("The text above is incomplete."), "")
		}
	case e.Kind == session.KindReply:
		if warning := finishWarning(e, partial); warning != "" {
			t.paragraph(l.Warning.Paint(l.Glyph.Warning), l.Warning, warning)
		}
	}
}

func finishWarning(e *session.Entry, hasText bool) string {
	switch {
	case e.Model != nil && e.Model.Finish == provider.FinishLength:
		return "The reply was cut off at the token limit. Ask it to go on, or raise --max-tokens."
	case e.Model != nil && e.Model.Finish == provider.FinishFiltered:
		return "The provider's content filter withheld the rest of the reply."
	case !hasText && len(e.Message.ToolCalls) == 0:
		return "The model gave no answer. /retry asks again."
	}
	return ""
}

func (t *trimmer) summaryHead() {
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

func (t *trimmer) callHead() {
	l, call := t.l, t.e.Tool
	left := l.Bold.Paint(termtext.OneLine(cmp.Or(call.Name, call.Called), maxNameBytes))
	if arguments := termtext.OneLine(call.Arguments, 4*t.width); arguments != "{}" {
		left += " " + l.Dim.Paint(arguments)
	}
	if t.e.Status == session.StatusFailed && !t.open {
		left = l.Truncate(left, t.room()/2) + " " + l.Error.Paint(termtext.OneLine(t.e.Error, 4*t.width))
	}
	var facts []string
	switch t.e.Kind {
	case session.KindManual:
		facts = append(facts, "by hand")
	case session.KindRemote:
		facts = append(facts, "remote")
	}
	if progress := t.it.view.progress; progress != nil && progress.Total > 0 {
		facts = append(facts, fmt.Sprintf("%.0f%%", 100*min(max(progress.Done/progress.Total, 0), 1)))
	}
	if t.e.Status != session.StatusDone && t.e.Status != session.StatusRunning {
		facts = append(facts, string(t.e.Status))
	} else if took := t.e.Duration(t.now); took > 0 {
		facts = append(facts, look.Duration(took))
	}
	right := l.Dim.Paint(strings.Join(facts, l.Glyph.Sep))
	if marks := t.marks(); marks != "" {
		right = marks + " " + right
	}
	t.line(l.Status(t.e.Status, t.now), left, right)
}

func (t *trimmer) callFoot() {
	l, e := t.l, t.e
	if progress := t.it.view.progress; t.open && progress != nil && progress.Message != "" {
		t.line(" ", l.Dim.Paint(termtext.OneLine(progress.Message, maxNameBytes)), "")
	}
	if !t.open {
		return
	}
	t.more(foot)
	if e.Error != "" && t.it.text(body).Source() == "" {
		t.paragraph(" ", l.Error, e.Error)
	}
	for _, warning := range e.Tool.Warnings {
		t.paragraph(l.Warning.Paint(l.Glyph.Warning), l.Warning, warning)
	}
}
