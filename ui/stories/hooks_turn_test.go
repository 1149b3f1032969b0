//go:build unix

package stories

import (
	"strings"
	"testing"

	"github.com/triptych/triptych/provider/providertest"
	"github.com/triptych/triptych/ui/stories/internal/storytest"
)

func TestASkillThatWasAskedForTwiceOutlivesASummaryDespiteAHooksRemark(t *testing.T) {
	t.Parallel()
	home, load := storytest.New(t), callOf("skill", `{"name":"priming"}`)
	writeSkill(home, home.Root, "priming", "For a dry pump", "Bleed the casing.")
	writeHook(home, "PostToolUse", "", hookAnswer(`"additionalContext":"noted"`), 0)
	long := strings.Repeat("The pump ran dry. ", 600)
	model := providertest.New(t, load, providertest.Text(long), load, relayResult(), providertest.Text("gist"), providertest.Text("primed"))
	home.Run(askWith(model, "first")...).Succeeds()
	home.Run(askWith(model, "--continue", "second")...).Succeeds().Prints("loaded already", "noted")
	home.Run(askWith(model, "--continue", "--context-window", "3000", "third")...).Succeeds().Prints("primed")
	if body := lastBody(model); !strings.Contains(body, "loaded already") || !strings.Contains(body, "Bleed the casing.") {
		t.Errorf("the request was %s", body)
	}
}

func TestAStopHooksFeedbackIsNotTakenForAWaitingMessage(t *testing.T) {
	t.Parallel()
	home, model := storytest.New(t), providertest.New(t, providertest.Text("First answer."), providertest.Text("Second answer."))
	writeHook(home, "Stop", "", "[ -e done ] && exit; touch begun; until [ -e go-on ]; do sleep 0.02; done; touch done; echo more >&2; exit 2", 0)
	screen := home.Screen(append(model.Flags(), "--max-iterations", "1")...).Say("go")
	storytest.Until(t, "the hook runs", func() bool { return home.Exists("begun") })
	screen.Say("in metric units").See("1 message for the next request")
	home.Write("go-on", "")
	screen.See("Second answer.").Quit()
	if last := model.Requests()[1].Last(); last != "in metric units" {
		t.Errorf("the model got %q", last)
	}
}

func TestAskTellsOfAFailedHookOnce(t *testing.T) {
	t.Parallel()
	home := storytest.New(t)
	writeHook(home, "UserPromptSubmit", "", "exit 1", 0)
	if said := home.Run(askWith(providertest.New(t), "go")...).Succeeds().Stderr; strings.Count(said, "exit status 1") != 1 {
		t.Errorf("stderr is %s", said)
	}
}
