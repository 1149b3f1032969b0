package ui

import (
	"strings"
	"testing"

	tea "charm.land/bubbletea/v2"

	"github.com/triptych/triptych/provider/providertest"
	"github.com/triptych/triptych/ui/internal/look"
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
