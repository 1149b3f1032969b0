package approvals

import (
	"context"
	"encoding/json"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	tea "charm.land/bubbletea/v2"

	"github.com/triptych/triptych/mcpconn"
	"github.com/triptych/triptych/session"
	"github.com/triptych/triptych/ui/internal/app/grants"
	"github.com/triptych/triptych/ui/internal/widget/keys"
	"github.com/triptych/triptych/ui/internal/widget/shell"
	"github.com/triptych/triptych/ui/internal/widget/shell/shelltest"
)

// A desk is a dock above an input, on the fake clock of a synctest bubble.
type desk struct {
	*shelltest.Screen
	dock   *Dock
	input  *line
	alerts []string
}

// A line is an input that only keeps its letters.
type line struct{ text string }

func (l *line) Empty() bool { return l.text == "" }
func (l *line) Clear()      { l.text = "" }
func (l *line) Key(key tea.KeyPressMsg) bool {
	l.text += key.Text
	return true
}

// docked routes keys as the root does while the input has the focus.
type docked struct{ *Dock }

func (d docked) Key(key tea.KeyPressMsg) bool {
	switch {
	case d.Dock.Key(key):
	case key.Code == tea.KeyEscape:
		d.Dismiss()
	case key.Code == tea.KeyEnter && d.Reply(d.Input.(*line).text):
		d.Input.Clear()
	default:
		d.Input.Key(key)
	}
	return true
}

type busyChat struct{ shell.Chat }

func (busyChat) Busy() bool { return true }

func newDesk(tb testing.TB) *desk {
	d := &desk{Screen: shelltest.New(tb), input: &line{}}
	d.dock, d.Chat = New(d.Shell), busyChat{}
	d.dock.Input, d.dock.Alert, d.Pane = d.input, func(text string) { d.alerts = append(d.alerts, text) }, docked{d.dock}
	return d
}

func atDesk(t *testing.T, name string, test func(*testing.T, *desk)) {
	t.Run(name, func(t *testing.T) { synctest.Test(t, func(t *testing.T) { test(t, newDesk(t)) }) })
}

// wait lets time pass in steps, so that what a timer starts runs when it would on a screen.
func (d *desk) wait(span time.Duration) *desk {
	const step = 20 * time.Millisecond
	for settle := true; settle; span -= step {
		for range 2 { // An answer wakes its asker, which may post the next question.
			synctest.Wait()
			d.Settle()
		}
		if settle = span > 0; settle {
			time.Sleep(min(step, span))
		}
	}
	return d
}

// answer presses each key as someone who has read the screen would.
func (d *desk) answer(names string) {
	for name := range strings.FieldsSeq(names) {
		d.wait(standFor).Key(keys.Press(name))
	}
	d.wait(wordGap)
}

type approval struct {
	grants.Answer
	ended bool
	err   error
}

var valve = mcpconn.Tool{Server: "plant", Name: "dp-set", InputSchema: json.RawMessage(`{"properties":{"value":{"type":"number"}}}`)}

func call(arguments string) grants.Question {
	return grants.Question{
		Approval: session.Approval{Tool: valve, Arguments: json.RawMessage(arguments), Position: 1, Total: 3},
		Scopes:   []grants.Scope{{Label: "in this chat", Covers: "until you leave"}, {Label: "always"}},
	}
}

func (d *desk) ask(ctx context.Context, call grants.Question) (grants.Answer, error) {
	q := approvalQuestion(call, true)
	return ask(ctx, d.dock, q, "alert", func(reply func(grants.Answer)) { d.dock.bindApproval(q, call, reply) })
}

func (d *desk) approve(ctx context.Context, call grants.Question) *approval {
	a := &approval{}
	go func() {
		a.Answer, a.err = d.ask(ctx, call)
		a.ended = true
	}()
	d.wait(0)
	return a
}
