package lab

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/triptych/triptych/session"
	"github.com/triptych/triptych/session/eval"
	"github.com/triptych/triptych/session/eval/match"
	"github.com/triptych/triptych/ui/internal/widget/dialog"
	"github.com/triptych/triptych/ui/internal/widget/evalview"
	"github.com/triptych/triptych/ui/internal/widget/look"
	"github.com/triptych/triptych/ui/internal/widget/markdown"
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
	add := func(prefix string, wrap func(text string, width int) []string, text string, most int) {
		if text = strings.TrimSpace(text); text == "" {
			return
		}
		const bytesPerCell = 4
		room := max(width-look.Width(prefix), 1)
		shown := strings.ToValidUTF8(text[:min(len(text), bytesPerCell*room*most)], "")
		wrapped := wrap(shown, room)
		for _, line := range wrapped[:min(len(wrapped), most)] {
			lines = append(lines, prefix+line)
		}
		if len(wrapped) > most || len(shown) < len(text) {
			lines = append(lines, prefix+l.Dim.Paint(fmt.Sprintf("%s %s in all", l.Glyph.Ellipsis, look.Bytes(len(text)))))
		}
	}
	plain := func(style look.Style) func(string, int) []string {
		return func(text string, width int) []string { return dialog.Paragraph(style, text, width) }
	}
	prose := func(format markdown.Format) func(string, int) []string {
		return func(text string, width int) []string { return markdown.NewRenderer(l).Draw(format, text, width) }
	}
	if s.Kind == session.KindPrompt {
		add(l.User.Paint(l.Glyph.Bar)+" ", plain(l.Text), s.Message.Content, most)
		return lines
	}
	add(l.Reasoning.Paint(l.Glyph.Quote)+" ", prose(markdown.Reasoning), s.Message.Reasoning, most)
	add("", prose(markdown.Markdown), s.Message.Content, 4*most)
	add("", plain(l.Error), s.Error, most)
	for _, call := range s.calls {
		mark := l.Status(call.Status, call.Ended)
		if call.Status == session.StatusStopped && call.Started.IsZero() {
			mark = l.Dim.Paint(l.Glyph.Right) // A sample's call never runs.
		}
		lines = append(lines, look.Wrap(mark+" "+callLabel(l, call.Tool.Name, call.Tool.Arguments, nil), width)...)
		if call.Status != session.StatusStopped {
			add("  ", plain(l.Dim), call.Message.Content, most)
		}
	}
	return lines
}

// gist is a step in one line.
func (s step) gist(l *look.Look) string {
	var calls []string
	for _, call := range s.calls {
		calls = append(calls, l.Status(call.Status, call.Ended)+" "+callLabel(l, call.Tool.Name, call.Tool.Arguments, nil))
	}
	return cmp.Or(strings.Join(calls, "  "), evalview.Label(s.Message.Content))
}

// used gives a run's totals.
func used(l *look.Look, trial eval.Trial, width int) []string {
	var t eval.Totals
	t.Add(trial)
	return dialog.Paragraph(l.Dim, packed(append([]string{look.Plural(t.Calls, "call")}, evalview.Used(t)...), l.Glyph.Sep, width), width)
}
