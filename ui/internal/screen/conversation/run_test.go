package conversation

import (
	"bytes"
	"fmt"
	"image"
	"image/png"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/triptych/triptych/provider"
	"github.com/triptych/triptych/session"
	"github.com/triptych/triptych/ui/internal/widget/keys"
	"github.com/triptych/triptych/ui/internal/widget/shell"
)

func TestGist(t *testing.T) {
	for reasoning, want := range map[string]string{
		"**Checking the valve**\n\nThe flow is low.": "Checking the valve", "## Plan\nFirst": "Plan",
		"Okay, let's see. the user wants `a_b`.\n- one": "The user wants a_b. one", "**Bold** start, and more": "Bold start, and more", "Okay.": "Okay.",
	} {
		if got := gist(reasoning); got != want {
			t.Errorf("%q gives %q, want %q", reasoning, got, want)
		}
	}
}

func TestWaitingThinkingAndWritingShowApart(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t)
		r.width = 70
		r.apply(running("r"), session.Progress{EntryID: "r", Done: 500, Total: 2000}).shows("reading the prompt", "500 of 2k tokens")
		r.apply(session.Silence{EntryID: "r", Since: time.Now().Add(-time.Minute)}).shows("nothing for 60 s; still waiting")
		r.apply(session.ReasoningDelta{EntryID: "r", Text: "Pondering"}).lacks("still waiting").lacks("reading")
		time.Sleep(6 * time.Second)
		r.shows("alt+a answer now")
		r.apply(session.CallDelta{EntryID: "r", Name: "write_file"}).shows("write_file")
		time.Sleep(9 * time.Second)
		r.apply(session.CallDelta{EntryID: "r", Name: "write_file", Arguments: `{"path":"a.py","content":"one\ntwo`})
		r.shows("▸ Pondering", " 6.0 s", "write_file a.py", "writing 34 B · 9.0 s", "│ two")
	})
}

func TestARunningCallShowsItsOutput(t *testing.T) {
	e := call("c", session.KindResult, "")
	e.Status = session.StatusRunning
	r := newRig(t).apply(session.Added{Entry: e}, session.Log{EntryID: "c", Text: "info: begun"}, session.Progress{EntryID: "c", Message: "one\ntwo"})
	r.shows("│ info: begun\n│ one\n│ two").apply(session.Updated{Entry: call("c", session.KindResult, "3")}).lacks("begun")
}

func TestTheReasoningOpensWhileItsCallIsAskedAbout(t *testing.T) {
	thought := calling("r", "")
	thought.Message.Reasoning = "**Why**\n\nThe valve is shut."
	r := newRig(t, thought, call("c", session.KindResult, "")).lacks("shut")
	r.pane.SetAsked("c")
	r.shows("┆ The valve is shut.").lacks("**")
	r.pane.SetAsked("")
	r.lacks("shut")

	var remembered []bool
	r.pane.options.Remember = func(open bool) error {
		remembered = append(remembered, open)
		return nil
	}
	r.pane.Do(keys.FoldReasoning)
	if r.shows("shut"); len(remembered) != 1 || !remembered[0] {
		t.Errorf("remembered %v", remembered)
	}
}

func TestASwitchOfModelIsMarkedAndAdviceGoesAway(t *testing.T) {
	other := reply("b", "Two.")
	other.Model.Name = "large"
	r := newRig(t, reply("a", "One.")).lacks("model")
	r.pane.Advise("Press enter to try again.")
	r.shows("Press enter").apply(session.Added{Entry: other}).shows("the model is now large").lacks("Press enter")
}

func TestTheRawFormIsAKeyAway(t *testing.T) {
	r := newRig(t, call("c", session.KindResult, `[{"id":1},{"id":2}]`))
	r.press("l").shows("a: 1").lacks(`"id"`).press("v").shows(`"a": 1`, `"id": 1`).press("v").lacks(`"id"`)
}

func TestAnImageGetsRowsAndItsSize(t *testing.T) {
	var data bytes.Buffer
	if err := png.Encode(&data, image.NewGray(image.Rect(0, 0, 200, 100))); err != nil {
		t.Fatal(err)
	}
	e := call("c", session.KindResult, "")
	e.Message.Images = []provider.Image{{MIME: "image/png", Data: data.Bytes()}}
	r := newRig(t, e).shows("[png, 200×100, ")
	if shown := r.pane.Pictures(); len(shown) != 1 || shown[0].Y != 2 || shown[0].Width != 20 || shown[0].Height != 5 {
		t.Errorf("%+v", shown)
	}
}

func TestOnlyWhatIsNearTheViewIsHeldWhole(t *testing.T) {
	var entries []session.Entry
	for i := range 200 {
		e := call(fmt.Sprint("c", i), session.KindManual, strings.Repeat("filler ", 100)+fmt.Sprintf("\nend of %d.", i))
		if i > 0 {
			e.Parent = entries[i-1].ID
		}
		entries = append(entries, e)
	}
	r := newRig(t)
	var err error
	if r.conv, err = (session.Agent{}).Open(session.ConversationOptions{Entries: entries}); err != nil {
		t.Fatal(err)
	}
	for _, e := range entries {
		r.apply(session.Added{Entry: e})
	}
	r.press("g").mouse(shell.WheelDown, 0, 0).mouse(shell.WheelDown, 0, 0).shows("end of 0.")
	r.press("/").pane.Paste("end of 77.")
	r.shows("┃ end of 77.", "1 of 1")
	whole := 0
	for _, it := range r.pane.items {
		if it.entry.WholeSize == nil || it.view != nil && it.view.texts[body] != nil {
			whole++
		}
	}
	if whole > mostHeld+2*nearby {
		t.Errorf("%d items are held whole", whole)
	}
}

func TestSourcesStandUnderTheAnswer(t *testing.T) {
	e := reply("r", "It rains.")
	e.Model.Sources = []provider.Source{{Title: "Weather\x1b[2J", URL: "https://w.example/a"}, {Quote: "a passage"}}
	newRig(t, e).shows("It rains.\n\n  Sources\n  1. Weather · https://w.example/a\n  2. a passage")
}
