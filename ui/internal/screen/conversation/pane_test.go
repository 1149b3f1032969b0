package conversation

import (
	"errors"
	"math/rand/v2"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/triptych/triptych/session"
	"github.com/triptych/triptych/ui/internal/widget/keys"
	"github.com/triptych/triptych/ui/internal/widget/look"
	"github.com/triptych/triptych/ui/internal/widget/shell"
)

func toolTurn() []session.Entry {
	return []session.Entry{
		prompt("p", "Add them"), calling("r1", "\n\nLet me see."), call("c1", session.KindResult, "hidden sum"),
		calling("r2", ""), call("c2", session.KindResult, "3"), reply("r3", "It is **3**."),
	}
}

func TestATurnWithTools(t *testing.T) {
	r := newRig(t, toolTurn()...)
	want := "▌ Add them\n\n  Let me see.\n✓ add a 1 → hidden sum\n✓ add a 1 → 3\n\n  It is 3."
	if got := r.frame(); got != want || r.pane.Title() != "Add them" || r.pane.Animating() {
		t.Errorf("titled %q:\n%s", r.pane.Title(), got)
	}
}

func TestReasoningFoldsWhenTheAnswerStarts(t *testing.T) {
	r := newRig(t).apply(running("r")).shows("waiting for the model")
	r.apply(session.ReasoningDelta{EntryID: "r", Text: "Pondering"}).shows("▾ thinking", "┆ Pondering")
	if line := r.pane.lines[1]; !strings.Contains(line, r.pane.s.Look.Reasoning.Paint("Pondering")) {
		t.Errorf("not dimmed: %q", line)
	}
	r.apply(session.TextDelta{EntryID: "r", Text: "\n\n"}).shows("Pondering")
	r.apply(session.TextDelta{EntryID: "r", Text: "Answer"}).shows("▸ Pondering", "Answer").lacks("┆")
	r.pane.Do(keys.FoldReasoning)
	r.shows("┆ Pondering\n\n  Answer").press("enter").lacks("┆")
}

func TestReasoningCanBeHidden(t *testing.T) {
	r := newRig(t)
	r.pane.options.HideReasoning = true
	r.apply(running("r"), session.ReasoningDelta{EntryID: "r", Text: "Pondering"}).press("l").shows("thinking").lacks("Pondering")
	r.press("/", "P").shows("no match")
}

func TestScrollingFollowsUnlessScrolledUp(t *testing.T) {
	more := session.TextDelta{EntryID: "r", Text: "- newest\n"}
	r := newRig(t).apply(running("r"), session.TextDelta{EntryID: "r", Text: numbered(40)}).shows("line 40.")
	before := r.mouse(shell.WheelUp, 0, 0).shows("more below").frame()
	if after := r.apply(more).frame(); after != before {
		t.Errorf("the view moved from\n%s\nto\n%s", before, after)
	}
	r.mouse(shell.WheelDown, 0, 0).mouse(shell.WheelDown, 0, 0).lacks("more below").apply(more).shows("newest\n  • newest")
	r.mouse(shell.Press, 5, 5).apply(more).mouse(shell.Release, 5, 5).lacks("more below")
	r.press("g").apply(session.Added{Entry: entry("n", session.KindNote, "unseen")})
	if notice, _ := r.pane.s.Notice(); notice != "unseen" {
		t.Errorf("the status bar says %q", notice)
	}
	r.shows("line 1.").apply(session.Added{Entry: prompt("p", "next")}).shows("next")
}

func TestOnlyAFastStreamIsJumpScrolled(t *testing.T) {
	for pause, want := range map[time.Duration][2]int{time.Second: {48, 48}, 10 * time.Millisecond: {10, 16}} {
		synctest.Test(t, func(t *testing.T) {
			r, scrolls := newRig(t).apply(running("r")), -1
			for line := range strings.Lines(numbered(60)) {
				top := r.pane.lines[0]
				time.Sleep(pause)
				if r.apply(session.TextDelta{EntryID: "r", Text: line}).shows(strings.Trim(line, "- \n")); r.pane.lines[0] != top {
					scrolls++
				}
			}
			if scrolls < want[0] || scrolls > want[1] {
				t.Errorf("with a line every %v it scrolled %d times", pause, scrolls)
			}
			done := reply("r", numbered(60))
			if got := r.apply(session.Updated{Entry: done}).frame(); got != newRig(t, done).frame() {
				t.Errorf("the last frame is\n%s", got)
			}
		})
	}
}

func TestUpAndDownPassEveryRow(t *testing.T) {
	r := newRig(t, prompt("p", "first"), reply("r", numbered(40)), prompt("q", "last"))
	for _, key := range []string{"up", "down"} {
		seen := ""
		for range 20 {
			seen += r.frame()
			r.press(key)
		}
		for line := range strings.Lines(numbered(40) + "- first\n- last") {
			if !strings.Contains(seen, strings.Trim(line, "- \n")) {
				t.Fatalf("going %s never showed %q", key, line)
			}
		}
	}
	r.lastAsked("reveal q")
}

func TestHowRepliesEnd(t *testing.T) {
	r := newRig(t).apply(running("r"), session.TextDelta{EntryID: "r", Text: "void"})
	r.apply(session.Retrying{EntryID: "r", Attempt: 1, Until: time.Now().Add(time.Hour), Err: errors.New("429 slow down")})
	r.shows("429 slow down", "trying again in 3", "(retry 1)").lacks("void")
	r.apply(session.TextDelta{EntryID: "r", Text: "Half"}).lacks("429")
	for want, change := range map[string]func(*session.Entry){
		"■ stopped":        func(e *session.Entry) { e.Status = session.StatusStopped },
		"✗ the stream cut": func(e *session.Entry) { e.Status, e.Error = session.StatusFailed, "the stream \x1b[2Jcut" },
	} {
		e := reply("r", "Half")
		change(&e)
		r.apply(session.Updated{Entry: e}).shows("Half", want)
	}
}

func TestACallByHandShowsItsResult(t *testing.T) {
	r := newRig(t).apply(session.Added{Entry: call("m", session.KindManual, `{"sum":3}`)}).shows("by hand", `│   "sum": 3`)
	r.press("a").lastAsked(`attach {"sum":3}`)
	r.apply(session.Added{Entry: call("big", session.KindManual, strings.Repeat("row\n", 1<<18))}).shows("1 MB more")
	failed := call("f", session.KindManual, "")
	failed.Status, failed.Error, failed.Tool.Result = session.StatusFailed, "timed out after 30 s", nil
	r.apply(session.Added{Entry: failed}).shows("failed", "timed out after 30 s")
	failed.ID, failed.Kind = "asked", session.KindResult
	r.apply(session.Added{Entry: failed}).shows("✗ add a 1 → timed out after 30 s")
}

func TestRemoteCallsComeBeforeTheirAnswer(t *testing.T) {
	r := newRig(t).apply(running("r"), session.Added{Entry: call("a", session.KindRemote, "")}, session.Added{Entry: call("b", session.KindRemote, "")})
	r.apply(session.TextDelta{EntryID: "r", Text: "Done"}).shows("remote\n✓ add", "remote\n\n  Done")
	if r.apply(session.Updated{Entry: reply("r", "Done")}).pane.Animating() {
		t.Error("the pane still moves")
	}
}

func TestKeysActOnTheSelectedEntry(t *testing.T) {
	r := newRig(t, toolTurn()...)
	r.press("r").lastAsked("retry r3").press("up").lastAsked("reveal c2").press("up").lastAsked("reveal c1")
	r.press("enter").lastAsked("inspect c1").press("l").shows("┃ hidden sum").press("h").lacks("┃")
	r.press("g", "e").lastAsked("edit p").press("]").lastAsked("branch p 1")
}

func TestRevealScrollsToAnEntry(t *testing.T) {
	r := newRig(t, append(toolTurn(), prompt("q", "more"), reply("long", numbered(40)))...).lacks("add")
	r.pane.Reveal("r2")
	r.shows("✓›add")
}

func TestBranchesAreMarked(t *testing.T) {
	edited := prompt("b", "two")
	edited.Edited = true
	conv, err := session.Agent{}.Open(session.ConversationOptions{Entries: []session.Entry{prompt("a", "one"), edited, prompt("c", "three")}})
	if err != nil {
		t.Fatal(err)
	}
	r := newRig(t)
	r.conv = conv
	r.pane.SetPath([]session.Entry{edited})
	r.shows("✎ edited ⇄ 2/3")
}

func TestTheGreetingStaysWithNotes(t *testing.T) {
	r := newRig(t)
	r.pane.SetEmpty("**Hello**")
	r.apply(session.Added{Entry: entry("n", session.KindNote, "a note")}).shows("Hello\n\n• a note")
	r.apply(session.Added{Entry: prompt("p", "hi")}, session.Waiting{Servers: []string{"plant"}}).lacks("Hello").shows("waiting for plant")
}

func TestAttachmentsAndSummariesFold(t *testing.T) {
	r := newRig(t, prompt("p", "Read it\n\n<attachment name=\"a \\\"b\\\".txt\">\nsecret\n</attachment>"), entry("s", session.KindSummary, "Earlier: pumps."))
	r.shows(`@a "b".txt 6 B`, "▸ summary").lacks("secret").lacks("pumps").press("enter").shows("Earlier: pumps.")
}

func TestFindUnfoldsAndSteps(t *testing.T) {
	r := newRig(t, append(toolTurn(), prompt("q", "The SUM (a+b)"), reply("long", numbered(40)))...)
	r.press("/", "s", "u", "m").shows("The SUM", "2 of 2").lastAsked("reveal q")
	if all := strings.Join(r.pane.lines, ""); !strings.Contains(all, r.pane.s.Look.CurrentMatch.Paint("SUM")) {
		t.Errorf("no highlight in %q", all)
	}
	r.press("enter", "n").shows("hidden sum", "1 of 2").press("esc").lacks("find:")
	r.press("/", "(", "a", "+").shows("1 of 1").press("x").shows("no match")
}

func TestADragSelectsSourceText(t *testing.T) {
	const sentence = "one two three four five six seven eight nine ten eleven twelve"
	r := newRig(t, reply("r", sentence+"\n\n```go\nif 中文 {\n  b()\n```"))
	r.mouse(shell.Press, 6, 0).mouse(shell.Drag, 40, 5)
	if got, want := r.pane.sweptText(), sentence[4:]+"\n\nif 中文 {\n  b()"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestRandomUseNeverBreaksTheFrame(t *testing.T) {
	t.Setenv("PATH", "") // no copy reaches the real clipboard
	random := rand.New(rand.NewPCG(1, 2))
	pieces := []string{"word ", "\n", "\n\n", "```go\n", "- ", "> ", "|a|b|\n|-|-|\n", "中文", "⚠️", "\x1b[2J", "\t", "**"}
	names := strings.Fields("up down pgup pgdown enter esc g G h l / n N w o r y")
	r, id := newRig(t, toolTurn()...), "r3"
	for step := range 4000 {
		switch piece := pieces[random.IntN(len(pieces))]; random.IntN(12) {
		case 0:
			r.width, r.height = random.IntN(60), random.IntN(15)
		case 1:
			id += "x"
			r.apply(session.Added{Entry: call(id+"c", session.KindManual, piece)}, running(id))
		case 2:
			r.apply(session.Updated{Entry: reply(id, piece)}, session.Retrying{EntryID: id})
		case 3, 4:
			r.apply(session.TextDelta{EntryID: id, Text: piece})
		case 5:
			r.apply(session.ReasoningDelta{EntryID: id, Text: piece})
		case 6, 7:
			r.mouse(shell.MouseKind(random.IntN(5)), random.IntN(70)-5, random.IntN(20)-3)
		case 8:
			if step%20 == 0 {
				r.pane.SetPath(toolTurn()[:random.IntN(7)])
			}
		default:
			r.press(names[random.IntN(len(names))])
		}
		lines := r.pane.Lines(r.width, r.height)
		for _, line := range lines {
			if len(lines) != r.height || look.Width(line) != r.width || strings.Contains(line, "\x1b[2J") {
				t.Fatalf("step %d, at %dx%d: %q", step, r.width, r.height, lines)
			}
		}
	}
}

func TestFindReachesPastThePreview(t *testing.T) {
	for _, long := range []session.Entry{prompt("p", numbered(900)), call("c", session.KindResult, numbered(900))} {
		r := newRig(t, long, reply("r", "Done.")).press("/")
		r.pane.Paste("LINE 850.")
		r.shows("- line 850.", "1 of 1")
	}
}
