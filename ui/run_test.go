package ui

import (
	"bytes"
	"context"
	"errors"
	"strings"
	"testing"

	tea "charm.land/bubbletea/v2"

	"github.com/triptych/triptych/provider/providertest"
	"github.com/triptych/triptych/ui/internal/widget/look"
	"github.com/triptych/triptych/ui/internal/widget/shell"
)

// A brokenDialog panics when it is drawn.
type brokenDialog struct{ shell.Dialog }

func (brokenDialog) Size(int, int) (int, int) { panic("boom") }

func TestAPanicEndsTheScreenInOrder(t *testing.T) {
	for where, plant := range map[string]func(*shell.Shell){
		"Update":    func(*shell.Shell) { panic("boom") },
		"View":      func(s *shell.Shell) { s.Open(brokenDialog{}) },
		"a command": func(s *shell.Shell) { s.Go(func(context.Context) func() { panic("boom") }) },
	} {
		t.Run(where, func(t *testing.T) {
			r := newRig(t, providertest.New(t).Client(), look.Options{})
			r.runTurn("hello")
			r.s.SetSender(nil)
			r.s.Settle()
			r.s.Post(func() { plant(r.s) })
			var terminal bytes.Buffer
			stopped := false
			err := r.Run(t.Context(), func() { stopped = true }, tea.WithInput(nil), tea.WithOutput(&terminal), tea.WithWindowSize(80, 24))

			crash, ok := errors.AsType[*Crash](err)
			if !ok || crash.Cause != "boom" || !bytes.Contains(crash.Stack, []byte("run_test.go")) || !stopped {
				t.Fatalf("Run = %v, and work was stopped: %v", err, stopped)
			}
			if out := terminal.String(); strings.LastIndex(out, "\x1b[?1049h") > strings.LastIndex(out, "\x1b[?1049l") {
				t.Error("the terminal was left on its alternate screen")
			}
		})
	}
}
