package status

import (
	"strings"
	"testing"
	"time"

	"github.com/triptych/triptych/provider"
	"github.com/triptych/triptych/session"
	"github.com/triptych/triptych/themes"
	"github.com/triptych/triptych/ui/internal/widget/dialog"
	"github.com/triptych/triptych/ui/internal/widget/keys"
	"github.com/triptych/triptych/ui/internal/widget/look"
	"github.com/triptych/triptych/ui/internal/widget/shell"
)

func TestAMeterTellsSizeAndSpeed(t *testing.T) {
	l, start := look.New(themes.Default(true), look.Options{}), time.Unix(0, 0)
	facts := func(m *Meter) string { return look.Strip(strings.Join(m.Facts(l, ""), " | ")) }
	meter := &Meter{Context: session.Measured{Window: 32768}}
	meter.Reset([]session.Entry{{
		Kind: session.KindReply, Status: session.StatusDone, Started: start, Ended: start.Add(3 * time.Second),
		Model: &session.ModelCall{FirstToken: start.Add(time.Second), Usage: provider.Usage{Input: 5932, Output: 168}},
	}})
	if got := facts(meter); !strings.HasPrefix(got, "context 6.1k/32k ") || !strings.HasSuffix(got, "| 84 tok/s") {
		t.Errorf("facts = %q", got)
	}
	meter.Apply(session.Measured{Tokens: 700, Estimated: true})
	if got := facts(meter); !strings.HasPrefix(got, "context ~700/32k ") {
		t.Errorf("an estimate shows as %q", got)
	}
}

func TestHintsGiveWayFromTheMiddle(t *testing.T) {
	s := shell.New(t.Context(), look.New(themes.Default(true), look.Options{}), keys.Default())
	hints := []shell.Hint{{Key: "esc", Text: "stop"}, {Key: "tab", Text: "pane"}, {Key: "ctrl+p", Text: "commands"}, {Key: "f1", Text: "help"}}
	for width := range 90 {
		if line := Line(s, []string{"a-model"}, hints, width); look.Width(line) != width {
			t.Fatalf("at %d cells the line is %q", width, line)
		}
	}
	if line := look.Strip(Line(s, []string{"a-model"}, hints, 30)); !strings.HasSuffix(line, "esc stop · f1 help ") {
		t.Errorf("line = %q", line)
	}
}

func TestFactsGiveWayWhole(t *testing.T) {
	s := shell.New(t.Context(), look.New(themes.Default(true), look.Options{}), keys.Default())
	line := look.Strip(Line(s, []string{"model", "context 1k", "84 tok/s"}, []shell.Hint{{Key: "f1", Text: "help"}}, 36))
	if got := strings.Join(strings.Fields(line), " "); got != "model · context 1k f1 help" {
		t.Errorf("line = %q", line)
	}
}

func TestTheContextAndTheCostBothFitEightyColumns(t *testing.T) {
	s := shell.New(t.Context(), look.New(themes.Default(true), look.Options{}), keys.Default())
	meter := Meter{Context: session.Measured{Tokens: 6100, Window: 32768}, speed: 84}
	line := look.Strip(Line(s, append([]string{"qwen3.5-4b"}, meter.Facts(s.Look, "$0.004")...), s.ScopeHints(keys.Global), 80))
	if !strings.Contains(line, "context 6.1k/32k") || !strings.Contains(line, "$0.004") || !strings.Contains(line, "f1 help") {
		t.Errorf("line = %q", line)
	}
}

func TestAMeterForgetsTheSizeFromBeforeASummary(t *testing.T) {
	var meter Meter
	meter.Reset([]session.Entry{
		{Kind: session.KindReply, Status: session.StatusDone, Model: &session.ModelCall{Usage: provider.Usage{Input: 7000}}},
		{Kind: session.KindSummary, Status: session.StatusDone},
	})
	if meter.Context.Tokens != 0 {
		t.Errorf("the context has %d tokens", meter.Context.Tokens)
	}
}

func TestADialogSaysWhereItsOtherKeysAre(t *testing.T) {
	s := shell.New(t.Context(), look.New(themes.Default(true), look.Options{}), keys.Default())
	dialog.OpenConfirm(s, dialog.ConfirmSpec{Title: "Sure?"})
	hints := []shell.Hint{{Key: "r", Text: "rerun"}, {Key: "e", Text: "edit it"}, {Key: "w", Text: "what if"}, {Key: "esc", Text: "close"}}
	for width, want := range map[int]string{60: "r rerun · e edit it · w what if · esc close", 40: "r rerun · f1 more · esc close", 26: "r rerun · esc close"} {
		if got := strings.TrimSpace(look.Strip(Line(s, nil, hints, width))); got != want {
			t.Errorf("at %d cells the hints are %q", width, got)
		}
	}
}
