package models

import (
	"strings"
	"testing"

	"github.com/triptych/triptych/provider/local"
	"github.com/triptych/triptych/ui/internal/widget/shell/shelltest"
)

func TestTheProgressBarFitsAndOnlyTheUserStopsIt(t *testing.T) {
	s, stops := shelltest.New(t), 0
	m := &Screen{s: s.Shell, stopStart: func() { stops++ }}
	quarter := local.Progress{Stage: local.Downloading, Done: 750e6, Total: 3e9}

	m.Progress("a/b\x1b[2J", quarter)
	s.See("25%", "750 MB of 3 GB")
	shelltest.Fits(t, s.Top())
	m.Progress("a/b", local.Progress{Stage: local.Loading})
	s.See("Loading a/b").Lacks("25%").Until("the count goes on", func() bool { return !strings.Contains(s.Text(), ", 0 s") }).See("Loading a/b")
	if stops != 0 {
		t.Error("a finished download was stopped")
	}

	m.Progress("a/b", quarter)
	s.See("25%").Press("esc").See("stopped")
	m.Progress("a/b", quarter) // one that was on its way
	m.Progress("a/b", local.Progress{Stage: local.Ready})
	s.See("is ready").Lacks("25%")
	if stops != 1 {
		t.Errorf("stopped %d times", stops)
	}
}

func TestAKeyIsTakenFromWhatIsCopiedWithIt(t *testing.T) {
	for pasted, want := range map[string]string{
		" sk-1\n": "sk-1", `export OPENAI_API_KEY="sk-1"`: "sk-1", "Bearer sk-1": "sk-1", "YWJj==": "YWJj==", "http://h/v1?key=1": "http://h/v1?key=1",
	} {
		if got := bare(pasted); got != want {
			t.Errorf("%q gave %q", pasted, got)
		}
	}
}
