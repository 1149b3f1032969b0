package lab

import (
	"fmt"
	"slices"
	"strings"

	"github.com/triptych/triptych/session"
	"github.com/triptych/triptych/session/eval"
	"github.com/triptych/triptych/session/eval/match"
	"github.com/triptych/triptych/ui/internal/app/termtext"
	"github.com/triptych/triptych/ui/internal/widget/evalview"
	"github.com/triptych/triptych/ui/internal/widget/look"
)

// A step is a prompt, or a reply with the calls that it asked for.
type step struct {
	session.Entry
	calls []session.Entry
}

func steps(entries []session.Entry) (all []step) {
	for _, e := range entries {
		switch {
		case e.Kind == session.KindPrompt || e.Kind == session.KindReply:
			all = append(all, step{Entry: e})
		case (e.Kind == session.KindResult || e.Kind == session.KindRemote) && len(all) > 0:
			all[len(all)-1].calls = append(all[len(all)-1].calls, e)
		}
	}
	return all
}

// differs names what two steps do differently, or is "". Words that come with calls do not count.
func (s step) differs(other step) string {
	sameResult := func(a, b session.Entry) bool { return match.Same(a.Message.Content, b.Message.Content) }
	switch {
	case s.Kind != other.Kind || s.Status != other.Status:
		return "how it goes on"
	case eval.Trial{Entries: s.calls}.Outcome() != eval.Trial{Entries: other.calls}.Outcome():
		return "the calls"
	case slices.ContainsFunc(s.calls, func(a session.Entry) bool {
		return !slices.ContainsFunc(other.calls, func(b session.Entry) bool { return sameResult(a, b) })
	}):
		return "the results"
	case len(s.calls) == 0 && strings.TrimSpace(s.Message.Content) != strings.TrimSpace(other.Message.Content):
		return "the words"
	}
	return ""
}

// lines draws a step, with up to most lines of each of its texts.
func (s step) lines(l *look.Look, width, most int) (lines []string) {
	add := func(prefix string, style look.Style, text string, most int) {
		if text = strings.TrimSpace(text); text == "" {
			return
		}
		const bytesPerCell = 4
		room := max(width-look.Width(prefix), 1)
		shown := strings.ToValidUTF8(text[:min(len(text), bytesPerCell*room*most)], "")
		wrapped := look.Wrap(termtext.Clean(shown), room)
		for _, line := range wrapped[:min(len(wrapped), most)] {
			lines = append(lines, prefix+style.Paint(line))
		}
		if len(wrapped) > most || len(shown) < len(text) {
			lines = append(lines, prefix+l.Dim.Paint(fmt.Sprintf("%s %s in all", l.Glyph.Ellipsis, look.Bytes(len(text)))))
		}
	}
	if s.Kind == session.KindPrompt {
		add(l.User.Paint(l.Glyph.Bar)+" ", l.Text, s.Message.Content, most)
		return lines
	}
	add(l.Reasoning.Paint(l.Glyph.Quote)+" ", l.Reasoning, s.Message.Reasoning, most)
	add("", l.Text, s.Message.Content, 4*most)
	add("", l.Error, s.Error, most)
	for _, call := range s.calls {
		mark := l.Status(call.Status, call.Ended)
		if call.Status == session.StatusStopped && call.Started.IsZero() {
			mark = l.Dim.Paint(l.Glyph.Right) // A sample's call never runs.
		}
		lines = append(lines, look.Wrap(mark+" "+callLabel(l, call.Tool.Name, call.Tool.Arguments), width)...)
		if call.Status != session.StatusStopped {
			add("  ", l.Dim, call.Message.Content, most)
		}
	}
	return lines
}

// used is the line of a run's totals.
func used(l *look.Look, trial eval.Trial) string {
	var t eval.Totals
	t.Add(trial)
	return strings.Join(append([]string{look.Plural(t.Calls, "call")}, evalview.Used(t)...), l.Glyph.Sep)
}
