package lab

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/triptych/triptych/provider/base/jsontext"
	"github.com/triptych/triptych/session"
	"github.com/triptych/triptych/session/eval"
	"github.com/triptych/triptych/ui/internal/app/checks"
	"github.com/triptych/triptych/ui/internal/widget/dialog"
	"github.com/triptych/triptych/ui/internal/widget/evalview"
	"github.com/triptych/triptych/ui/internal/widget/keys"
	"github.com/triptych/triptych/ui/internal/widget/look"
)

// A run is a trial with all that is needed to read it.
type run struct {
	name    string
	of      string // the case, model and variant of a saved case's run
	failure string // how such a run fell short
	history []session.Entry
	trial   eval.Trial
	// recorded, if set, is the chat's own request, of which this is a sample.
	recorded []byte
	// goOn, if set, makes the chat go on from it, and reports whether it did.
	goOn func() bool
}

func (r run) title() string { return strings.TrimSuffix(r.name+": "+r.of, ": ") }

// openRun shows one of some runs, with keys to step to the others.
func (l *Lab) openRun(runs []run, at int) {
	r := runs[at]
	var viewer *dialog.Viewer
	actions := map[keys.Action]func(int){}
	step := func(by int) func(int) {
		return func(int) {
			l.s.Close(viewer)
			l.openRun(runs, (at+by+len(runs))%len(runs))
		}
	}
	title := r.title()
	if len(runs) > 1 {
		actions[keys.RunNext], actions[keys.RunPrevious] = step(1), step(-1)
		title += fmt.Sprintf("%s%d of %d", l.s.Look.Glyph.Sep, at+1, len(runs))
	}
	if r.goOn != nil {
		actions[keys.RunGoOn] = func(int) {
			if r.goOn() {
				l.s.Close(viewer)
			}
		}
	}
	if l.options.AddChat != nil && len(r.trial.Entries) > 0 {
		actions[keys.RunTrace] = func(int) { l.openAsChat(r) }
	}
	viewer = dialog.OpenViewer(l.s, dialog.ViewerSpec{Title: title, Scope: keys.Run, Actions: actions, Tabs: r.tabs(l.s.Look)})
}

func (r run) tabs(l *look.Look) []dialog.Tab {
	const mostLines = 500
	var messages session.Messages
	for _, step := range steps(r.trial.Entries) {
		messages.Add(step.Message)
		for _, call := range step.calls {
			messages.Add(call.Message)
		}
	}
	exchange := func(name string, format dialog.Format, part func(session.Exchange) []byte) dialog.Tab {
		return dialog.Tab{Name: name, Format: format, Load: func(context.Context) (string, error) {
			conv, err := session.Agent{}.Open(session.ConversationOptions{Entries: slices.Concat(r.history, r.trial.Entries)})
			all := steps(r.trial.Entries)
			if err != nil || len(all) == 0 {
				return "", err
			}
			x, err := conv.Exchange(all[len(all)-1].ID)
			return string(part(x)), err
		}}
	}
	tabs := []dialog.Tab{
		{Name: "Story", Text: messages.String(), Draw: func(width int) []string {
			lines := append(used(l, r.trial, width), dialog.Paragraph(l.Error, cmp.Or(r.trial.Error, r.failure), width)...)
			for _, step := range steps(r.trial.Entries) {
				lines = slices.Concat(lines, []string{""}, step.lines(l, width, mostLines))
			}
			return lines
		}},
		{Name: "Messages", Format: dialog.JSON, Load: func(context.Context) (string, error) {
			text, err := jsontext.Marshal(messages)
			return string(text), err
		}},
		exchange("Request", dialog.JSON, func(x session.Exchange) []byte { return x.Request }),
		exchange("Response", dialog.Text, func(x session.Exchange) []byte { return x.Response }),
	}
	if r.recorded == nil {
		return tabs
	}
	changes := exchange("Changes", dialog.Diff, func(x session.Exchange) []byte {
		if bytes.Equal(x.Request, r.recorded) {
			return []byte("This sample's request is the chat's own, byte for byte.")
		}
		return []byte(cmp.Or(checks.Diff("the chat's request", "this sample's request", string(r.recorded), string(x.Request)), "Only the order of the fields differs."))
	})
	return slices.Insert(tabs, 1, changes)
}

// openAsChat stores a run as a chat of its own, where the trace has all of it.
func (l *Lab) openAsChat(r run) {
	l.s.Go(func(ctx context.Context) func() {
		id, err := l.options.AddChat(ctx, "Lab: "+evalview.Label(r.title()), slices.Concat(r.history, r.trial.Entries))
		return func() {
			if l.s.Warn(err); err != nil {
				return
			}
			for _, open := range l.s.Dialogs() {
				l.s.Close(open)
			}
			l.s.Chat.OpenChat(id)
			l.FocusTrace()
			l.s.Say("The run is open as a chat of its own; /sessions leads back.")
		}
	})
}
