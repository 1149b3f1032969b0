package ui

import (
	"image/color"
	"strings"
	"testing"

	tea "charm.land/bubbletea/v2"
	uv "github.com/charmbracelet/ultraviolet"

	"github.com/triptych/triptych/provider/providertest"
	"github.com/triptych/triptych/ui/internal/widget/look"
)

func TestACallMadeWhileTheChatLoadsEndsUpInThatChat(t *testing.T) {
	r := newRig(t, providertest.New(t).Client(), look.Options{}) // its first chat has yet to arrive
	r.send(tea.PasteMsg{Content: `/call echo {"message":"early"}`})
	r.send(keyPress("enter"))
	r.runTurn("hello")
	for r.runner.Stoppable() {
		r.send(<-r.finished)
	}
	if screen := look.Strip(r.View().Content); !strings.Contains(screen, "ran echo with") {
		t.Errorf("the result is not on screen:\n%s", screen)
	}
}

func TestATerminalThatHidesItsBackgroundGetsMidTones(t *testing.T) {
	attributes, white := uv.PrimaryDeviceAttributesEvent{1, 2}, tea.BackgroundColorMsg{Color: color.White}
	for _, c := range []struct {
		variable, want string
		answers        []tea.Msg
	}{
		{"", "neutral", []tea.Msg{attributes}},
		{"0;default;15", "light", []tea.Msg{attributes}},
		{"15;0", "dark", []tea.Msg{attributes}},
		{"15;0", "light", []tea.Msg{white, attributes}},
		{"", "light", []tea.Msg{attributes, white}},
	} {
		t.Setenv("COLORFGBG", c.variable)
		r := newRig(t, providertest.New(t).Client(), look.Options{})
		for _, answer := range c.answers {
			r.send(answer)
		}
		if got := r.s.Look.Theme().Name; got != c.want {
			t.Errorf("COLORFGBG=%s and %v give %s, want %s", c.variable, c.answers, got, c.want)
		}
	}
}
