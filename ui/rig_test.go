package ui

import (
	"context"
	"flag"
	"path/filepath"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	tea "charm.land/bubbletea/v2"

	"github.com/triptych/triptych/mcpconn"
	"github.com/triptych/triptych/mcpconn/mcptest"
	"github.com/triptych/triptych/provider"
	"github.com/triptych/triptych/session"
	"github.com/triptych/triptych/themes"
	"github.com/triptych/triptych/ui/internal/app/grants"
	"github.com/triptych/triptych/ui/internal/screen/approvals"
	"github.com/triptych/triptych/ui/internal/screen/turns"
	"github.com/triptych/triptych/ui/internal/widget/keys"
	"github.com/triptych/triptych/ui/internal/widget/look"
	"github.com/triptych/triptych/ui/internal/widget/shell"
)

var seeds = flag.Int("seeds", 6, "how many seeds the random test tries")

// A rig runs the root model with no terminal, against a model and a server of the test's own.
type rig struct {
	*Model
	tb       testing.TB
	finished chan tea.Msg
}

func newRig(tb testing.TB, model provider.Provider, appearance look.Options) *rig {
	ctx, stop := context.WithCancel(context.Background())
	s := shell.New(ctx, look.New(themes.Default(true), appearance), keys.Default())
	asker := approvals.New(s)
	hub := mcptest.Hub(tb, mcpconn.Options{}, mcptest.Stdio(tb))
	book := &grants.Book{File: filepath.Join(tb.TempDir(), "approvals.json"), Tools: hub.Tools, Notify: tb.Logf}
	open := func(_ context.Context, agent session.Agent, _ func([]session.Entry)) (*session.Conversation, error) {
		return agent.Open(session.ConversationOptions{})
	}
	r := &rig{tb: tb, finished: make(chan tea.Msg)}
	r.Model = New(Options{
		Shell: s, Dock: asker, FirstChat: open, Mouse: true, Alert: func(string) string { return "" },
		Turns: turns.Options{
			Agent: session.Agent{
				Model: model, Hub: hub,
				Rules: session.Rules{Allow: []string{"echo"}}, ContextWindow: 8000,
			},
			Stored: func(string) turns.Opener { return open }, Approver: func() turns.Approve { return book.Approver(asker.Approver(hub)) },
			Step: asker.Step, ShellHub: func() (*mcpconn.Hub, error) { return hub, nil }, NoModel: func() {}, ModelChanged: func(provider.Provider) {},
		},
		LoadThemes: func() ([]themes.Theme, error) { return themes.Builtin(), nil }, SaveTheme: func(string) error { return nil },
	})
	tb.Cleanup(func() {
		stop()
		r.runner.Wait()
	})
	s.SetSender(r.deliver)
	r.start(r.Init())
	r.send(tea.WindowSizeMsg{Width: 160, Height: 48})
	return r
}

func (r *rig) deliver(msg tea.Msg) {
	select {
	case r.finished <- msg:
	case <-r.s.Context().Done():
	}
}

func (r *rig) start(cmd tea.Cmd) {
	if cmd == nil {
		return
	}
	go func() {
		switch msg := cmd().(type) {
		case tea.BatchMsg:
			for _, cmd := range msg {
				r.start(cmd)
			}
		case shell.Done:
			r.deliver(msg)
		}
	}()
}

func (r *rig) send(msg tea.Msg) {
	_, cmd := r.Update(msg)
	r.start(cmd)
}

// takeFinishedWork gives background work a moment, if there is some.
func (r *rig) takeFinishedWork() {
	var wait time.Duration
	if r.runner.Stoppable() {
		wait = time.Millisecond
	}
	select {
	case msg := <-r.finished:
		r.send(msg)
	case <-time.After(wait):
	}
}

// runTurn sends a prompt and draws each frame until the turn has ended.
func (r *rig) runTurn(prompt string) {
	r.send(tea.PasteMsg{Content: prompt})
	r.send(keyPress("enter"))
	for r.runner.Busy() || len(r.runner.Queued()) > 0 {
		r.send(<-r.finished)
		r.View()
	}
}

func (r *rig) checkFrame() {
	r.tb.Helper()
	view := r.View()
	lines := strings.Split(view.Content, "\n")
	if len(lines) != r.layout.Height {
		r.tb.Fatalf("%d lines on a screen of %d:\n%s", len(lines), r.layout.Height, look.Strip(view.Content))
	}
	for y, line := range lines {
		if width := look.Width(line); width != r.layout.Width || !utf8.ValidString(line) || strings.ContainsAny(look.Strip(line), "\t\r\a\x1b") {
			r.tb.Fatalf("line %d is %d cells on a screen of %d: %q\n%s", y, width, r.layout.Width, line, look.Strip(view.Content))
		}
	}
	if c := view.Cursor; c != nil && (c.X < 0 || c.X >= r.layout.Width || c.Y < 0 || c.Y >= r.layout.Height) {
		r.tb.Fatalf("the cursor is at %d,%d", c.X, c.Y)
	}
}

// keyPress finds the key that Bubble Tea calls by this name.
func keyPress(name string) tea.KeyPressMsg {
	var key tea.KeyPressMsg
	for modifier, bit := range map[string]tea.KeyMod{"ctrl+": tea.ModCtrl, "alt+": tea.ModAlt, "shift+": tea.ModShift} {
		if strings.Contains(name, modifier) {
			name, key.Mod = strings.Replace(name, modifier, "", 1), key.Mod|bit
		}
	}
	if code, size := utf8.DecodeRuneInString(name); size == len(name) {
		if key.Code = code; key.Mod == 0 {
			key.Text = name
		}
		return key
	}
	for _, first := range []rune{0, tea.KeyExtended} {
		for key.Code = first; key.Code < first+128; key.Code++ {
			if (tea.Key{Code: key.Code}).String() == name {
				return key
			}
		}
	}
	panic("no key is called " + name)
}
