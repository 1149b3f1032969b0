package conversation

import (
	"strings"

	"github.com/triptych/triptych/session"
	"github.com/triptych/triptych/ui/internal/widget/look"
	"github.com/triptych/triptych/ui/internal/widget/toolview"
)

func (t *marginWriter) callHead() {
	l, summary := t.l, *t.it.summarized()
	if t.open && !summary.Failed || t.open && t.e.Status == session.StatusFailed { // The rows below say it in full.
		summary.Outcome = ""
	}
	var facts []string
	switch {
	case t.e.Kind == session.KindManual:
		facts = append(facts, "by hand")
	case t.e.Kind == session.KindRemote:
		facts = append(facts, "remote")
	case t.e.Tool.Recovered:
		facts = append(facts, "recovered")
	}
	if progress := t.it.view.progress; progress != nil && progress.Total > 0 {
		facts = append(facts, look.Percent(progress.Done, progress.Total))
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
	left := summary.Line(l, l.Bold.Paint(toolview.Name(t.e.Tool)), t.room()-look.Width(right)-1)
	t.line(l.Status(summary.Status(t.e), t.now), left, right)
}

func (t *marginWriter) callFoot() {
	l, e := t.l, t.e
	if v := t.it.view; e.Status == session.StatusRunning {
		text := v.log
		if v.progress != nil {
			text += v.progress.Message
		}
		t.output(toolview.Tail(text, t.room(), t.liveRows()))
	}
	if !t.open {
		return
	}
	t.more(" ")
	if e.Error != "" && t.it.text(body).Len() == 0 {
		t.paragraph(" ", l.Error, e.Error)
	}
	for _, warning := range e.Tool.Warnings {
		t.paragraph(l.Warning.Paint(l.Glyph.Warning), l.Warning, warning)
	}
}

// liveRows is how much of a growing text shows under its row. Several calls at once share the room.
func (t *marginWriter) liveRows() int {
	const most = 10
	return min(max(t.height/2/max(len(t.active), 1)-1, 1), most)
}

func (t *marginWriter) output(lines []string) {
	for _, line := range lines {
		t.line(t.l.Border.Paint(t.l.Glyph.V), t.l.Dim.Paint(line), "")
	}
}
