// Package shelltest drives views in tests, with no terminal and no Bubble Tea. It is no API.
package shelltest

import (
	"strings"
	"testing"
	"time"

	tea "charm.land/bubbletea/v2"

	"github.com/triptych/triptych/themes"
	"github.com/triptych/triptych/ui/internal/app/termtext"
	"github.com/triptych/triptych/ui/internal/widget/keys"
	"github.com/triptych/triptych/ui/internal/widget/look"
	"github.com/triptych/triptych/ui/internal/widget/shell"
)

const patience = time.Minute

// A Screen routes keys as the root model does: to the top dialog, else to Pane.
type Screen struct {
	*shell.Shell
	Pane shell.View
	tb   testing.TB
}

// New returns a screen that ends with the test.
func New(tb testing.TB) *Screen {
	l := look.New(themes.Theme{}, look.Options{})
	return &Screen{Shell: shell.New(tb.Context(), l, keys.Default()), tb: tb}
}

// Press presses keys by name.
func (s *Screen) Press(names ...string) *Screen {
	for _, name := range names {
		s.Key(keys.Press(name))
	}
	return s
}

// Type types text.
func (s *Screen) Type(text string) *Screen {
	for _, r := range text {
		s.Key(tea.KeyPressMsg{Code: r, Text: string(r)})
	}
	return s
}

// Key routes one key.
func (s *Screen) Key(key tea.KeyPressMsg) {
	if d := s.Top(); d != nil {
		if !d.Key(key) && s.Keys.Action(keys.Global, key) == keys.Stop {
			s.Close(d)
		}
	} else if s.Pane != nil {
		s.Pane.Key(key)
	}
	s.LastKey = time.Now()
}

// Text returns the top dialog, or else the pane, as on a screen of 100 by 30 cells, and the notice.
func (s *Screen) Text() string {
	view, width, height := s.Pane, 100, 30
	if d := s.Top(); d != nil {
		view = d
		width, height = d.Size(width, height)
	}
	notice, _ := s.Notice()
	if view == nil {
		return notice
	}
	return view.Title() + "\n" + look.Strip(strings.Join(view.Lines(width, height), "\n")) + "\n" + notice
}

// Until runs background work until holds.
func (s *Screen) Until(what string, holds func() bool) *Screen {
	s.tb.Helper()
	for start := time.Now(); ; time.Sleep(time.Millisecond) {
		if s.Settle(); holds() {
			return s
		}
		if time.Since(start) > patience {
			s.tb.Fatalf("gave up waiting until %s:\n%s", what, s.Text())
		}
	}
}

// See waits until each text shows.
func (s *Screen) See(texts ...string) *Screen {
	s.tb.Helper()
	for _, text := range texts {
		s.Until(text+" shows", func() bool { return strings.Contains(s.Text(), text) })
	}
	return s
}

// Lacks checks that none of the texts shows now.
func (s *Screen) Lacks(texts ...string) *Screen {
	s.tb.Helper()
	for _, text := range texts {
		if shown := s.Text(); strings.Contains(shown, text) {
			s.tb.Fatalf("%q shows:\n%s", text, shown)
		}
	}
	return s
}

// Fits checks that v fills exactly the room that it is given, from none up, and emits only colours.
func Fits(tb testing.TB, v shell.View) {
	tb.Helper()
	for _, size := range [][2]int{{0, 0}, {1, 1}, {0, 9}, {9, 0}, {3, 2}, {5, 7}, {12, 4}, {20, 15}, {78, 21}, {150, 40}} {
		width, height := size[0], size[1]
		if d, ok := v.(shell.Dialog); ok {
			if w, h := d.Size(width, height); w > width || h > height {
				tb.Fatalf("asks for %dx%d of %dx%d", w, h, width, height)
			}
		}
		lines := v.Lines(width, height)
		if len(lines) != height {
			tb.Fatalf("%d lines at %dx%d", len(lines), width, height)
		}
		for _, line := range lines {
			plain := look.Strip(line)
			if look.Width(line) != width || termtext.Clean(plain) != plain || strings.ContainsAny(plain, "\n\t") || strings.Contains(line, "\x1b]") {
				tb.Fatalf("at %dx%d, a line is %q", width, height, line)
			}
		}
	}
}
