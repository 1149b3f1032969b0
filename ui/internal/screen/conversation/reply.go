package conversation

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"github.com/triptych/triptych/provider/base/lazyregexp"
	"github.com/triptych/triptych/session"
	"github.com/triptych/triptych/ui/internal/app/termtext"
	"github.com/triptych/triptych/ui/internal/widget/keys"
	"github.com/triptych/triptych/ui/internal/widget/look"
)

// longThought is when "answer now" is offered.
const longThought = 5 * time.Second

func (t *marginWriter) replyHead() {
	l, marks := t.l, t.marks()
	if t.it.newModel {
		t.line(l.Accent.Paint(l.Glyph.Branch), l.Dim.Paint("the model is now ")+l.Accent.Paint(t.modelName()), "")
	}
	if t.options.HideReasoning || !t.it.has(lead) {
		if marks != "" {
			t.line(" ", l.Dim.Paint(t.modelName()), marks)
		}
		return
	}
	label, took := "thought", t.thinkingTime()
	var facts []string
	switch {
	case t.isThinking():
		if label = "thinking"; took >= longThought && t.s.Keys.Label(keys.AnswerNow) != "" {
			facts = append(facts, t.s.Keys.Label(keys.AnswerNow)+" answer now")
		}
	case t.e.Model != nil && t.e.Model.CutShort:
		facts = append(facts, "cut short")
	}
	if !t.open {
		label = gist(t.it.text(lead).Source())
	}
	if took >= look.SpinnerStep {
		facts = append(facts, look.Duration(took))
	}
	t.line(l.Reasoning.Paint(t.foldGlyph()), l.Reasoning.Paint(label), strings.TrimSpace(marks+" "+l.Dim.Paint(strings.Join(facts, l.Glyph.Sep))))
}

var (
	gistHeading = lazyregexp.New(`^(?:#{1,6} +([^\n]+)|\*\*([^\n]+?)\*\*:? *(?:\n|$))`)
	gistFiller  = lazyregexp.New(`(?i)^(?:(?:ok(?:ay)?|alright|all right|hmm+|so|well|now|right|good|great|perfect|let'?s see|let me (?:see|think))[,.!:]+\s+)+`)
	gistMarks   = lazyregexp.New("\\*\\*|`+|(?m:^ *(?:[-*>]|#+) )")
)

// gist is the reasoning's own heading, or else its start without the words that only clear the throat.
func gist(reasoning string) string {
	const longest = 500
	text := strings.TrimSpace(strings.ToValidUTF8(reasoning[:min(len(reasoning), longest)], ""))
	if heading := gistHeading().FindStringSubmatch(text); heading != nil {
		text = heading[1] + heading[2]
	} else if rest := gistFiller().ReplaceAllString(text, ""); rest != text && rest != "" {
		text = strings.ToUpper(string([]rune(rest)[:1])) + string([]rune(rest)[1:])
	}
	return termtext.OneLine(gistMarks().ReplaceAllString(text, ""), longest)
}

func (t *marginWriter) isThinking() bool {
	return t.e.Status.Active() && t.it.has(lead) && !t.it.has(body) && !t.it.callsTools()
}

func (t *marginWriter) modelName() string {
	if t.e.Model == nil {
		return ""
	}
	return termtext.OneLine(t.e.Model.Name, maxNameBytes)
}

func (t *marginWriter) thinkingTime() time.Duration {
	from, to := t.it.view.thinkingSince, t.it.view.writingSince
	if t.e.Model != nil && !t.e.Status.Active() {
		from, to = t.e.Model.FirstToken, cmp.Or(t.e.Model.FirstText, t.e.Ended, t.e.Model.FirstToken)
	}
	if from.IsZero() {
		return 0
	}
	return cmp.Or(to, t.now).Sub(from)
}

func (t *marginWriter) replyFoot() {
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
	case e.Status == session.StatusRunning:
		t.drafts(glyph)
		if doing := t.activity(); doing != "" {
			t.line(glyph, l.Dim.Paint(doing), "")
		}
	case e.Model != nil && e.Model.CutShort:
	case e.Status == session.StatusStopped:
		t.line(glyph, l.Dim.Paint("stopped"), "")
	case e.Status != session.StatusDone:
		t.paragraph(glyph, l.Error, cmp.Or(e.Error, string(e.Status)))
		if partial {
			t.line(" ", l.Dim.Paint("The text above is incomplete."), "")
		}
	case e.Kind == session.KindReply:
		t.sources()
	}
}

// sources lists what an answer cites. An address shows whole, as text, since it is the endpoint's word.
func (t *marginWriter) sources() {
	if t.e.Model == nil || len(t.e.Model.Sources) == 0 {
		return
	}
	t.line(" ", "", "")
	t.line(" ", t.l.Dim.Paint("Sources"), "")
	for i, source := range t.e.Model.Sources {
		name := cmp.Or(source.Title, source.URL, source.Quote)
		if name != source.URL && source.URL != "" {
			name += t.l.Glyph.Sep + source.URL
		}
		t.paragraph(" ", t.l.Dim, fmt.Sprintf("%d. %s", i+1, termtext.OneLine(name, maxErrorBytes)))
	}
}

// activity says what a running reply is doing, unless its growing text shows that.
func (t *marginWriter) activity() string {
	v, doing := t.it.view, "waiting for the model"
	switch {
	case !v.silentSince.IsZero():
		return fmt.Sprintf("%s has sent nothing for %d s; still waiting", t.modelName(), t.now.Sub(v.silentSince)/time.Second)
	case t.it.has(body) || t.open || len(v.drafts) > 0:
		return ""
	case t.it.has(lead):
		doing = "thinking"
	case v.progress != nil && v.progress.Total > 0:
		const cells = 10
		doing = fmt.Sprintf("reading the prompt %s %s of %s tokens",
			t.l.Gauge(v.progress.Done/v.progress.Total, cells), look.Count(int(v.progress.Done)), look.Count(int(v.progress.Total)))
	}
	if took := t.e.Duration(t.now); took >= time.Second {
		doing += ", " + look.Duration(took)
	}
	return doing
}

// drafts draws the calls that the reply is writing: a row for each of the last few, and the end of the newest.
func (t *marginWriter) drafts(spinner string) {
	const mostRows = 12
	l, drafts := t.l, t.it.view.drafts
	for i := max(len(drafts)-mostRows, 0); i < len(drafts); i++ {
		draft, glyph, right := &drafts[i], l.Dim.Paint(l.Glyph.Waiting), ""
		if i == len(drafts)-1 {
			glyph, right = spinner, l.Dim.Paint("writing "+look.Bytes(draft.Size)+l.Glyph.Sep+look.Duration(t.now.Sub(t.it.view.writingSince)))
		}
		name := l.Bold.Paint(termtext.OneLine(draft.Name, maxNameBytes))
		t.line(glyph, draft.Summary().Line(l, name, t.room()-look.Width(right)-1), right)
	}
	if len(drafts) > 0 {
		t.output(drafts[len(drafts)-1].Tail(t.room(), t.liveRows()))
	}
}
