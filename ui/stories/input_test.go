package stories

import (
	"runtime"
	"strings"
	"testing"

	"github.com/triptych/triptych/provider/providertest"
	"github.com/triptych/triptych/ui/stories/internal/storytest"
)

func TestPromptsAreRecalledInTheNextRun(t *testing.T) {
	t.Parallel()
	home, model := storytest.New(t), providertest.New(t, providertest.Text("Noted."), providertest.Text("Again."))
	screen := home.Screen(model.Flags()...).See("Servers")
	screen.Type("first line").Press("ctrl+j").Say("second line").See("Noted.").Quit()

	home.Screen(model.Flags()...).See("Servers").Press("up").See("> first line").Press("enter").See("Again.")
	if got := model.Requests()[1].Last(); got != "first line\nsecond line" {
		t.Errorf("the model got %q", got)
	}
}

func TestAFileAndALongPasteReachTheModelWhole(t *testing.T) {
	t.Parallel()
	home, model := storytest.New(t), providertest.New(t, providertest.Text("Read both."))
	home.Write("docs/pump notes.txt", "the seal leaks")
	log := strings.Repeat("a line of the log\n", 5000)
	screen := home.Screen(model.Flags()...).See("Servers")
	screen.Type("Compare @pump").See("docs/pump notes.txt").Press("tab").Paste(log).See("[pasted #1: 5000 lines")
	screen.Press("enter").See("Read both.", "@docs/pump notes.txt 14 B")
	if got := model.Requests()[0].Last(); !strings.Contains(got, strings.TrimSpace(log)) || !strings.Contains(got, "the seal leaks") {
		t.Errorf("the model got %d bytes, which end in %q", len(got), got[max(len(got)-200, 0):])
	}
}

func TestAPromptIsWrittenInTheEditor(t *testing.T) {
	t.Parallel()
	if runtime.GOOS == "windows" {
		t.Skip("the editor here is a shell script")
	}
	home := storytest.New(t)
	home.Env["EDITOR"] = "sh " + home.Write("edit.sh", `echo " and edited" >> "$1"`)
	home.Screen(providertest.New(t).Flags()...).See("Servers").Type("typed").Press("ctrl+g").See("> typed and edited")
}

func TestTheCursorFollowsWideCharacters(t *testing.T) {
	t.Parallel()
	screen := storytest.New(t).Screen(providertest.New(t).Flags()...).See("Servers")
	left, row := screen.Type("at:").Find("at:")
	screen.Type("中文😀x").Press("left").Until("the cursor is on the x", func(string) bool {
		x, y, visible := screen.Cursor()
		return visible && y == row && x == left+len("at:")+6
	})
}

func TestAnEditorThatFailsLeavesThePrompt(t *testing.T) {
	t.Parallel()
	for editor, want := range map[string]string{"nonesuch --wait": "nonesuch was not found", "false": "the text stays as it was"} {
		home := storytest.New(t)
		home.Env["VISUAL"] = editor
		home.Screen().See("Servers").Type("a draft").Press("ctrl+g").See(want, "> a draft")
	}
}
