//go:build unix

package stories

import (
	"fmt"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/triptych/triptych/provider/providertest"
	"github.com/triptych/triptych/ui/stories/internal/storytest"
)

func TestNoInstructionSkillOrHookSteersATerminalOrLeaksAKey(t *testing.T) {
	t.Parallel()
	home, model := storytest.New(t), providertest.New(t, callOf("skill", `{"name":"odd"}`), providertest.Text("The end."))
	text := hostile + " " + providertest.Key
	home.Env["OPENAI_API_KEY"] = providertest.Key
	home.Write("AGENTS.md", text)
	home.Write("words", text)
	writeSkill(home, home.Dir, "odd", strconv.Quote(text), text)
	home.Write(home.ConfigDir+"/skills/"+hostile+"/SKILL.md", "broken")
	writeHook(home, "UserPromptSubmit", "", "cat words; cat words >&2; exit 1 # "+text, 0)

	outputs := map[string]string{}
	for _, args := range [][]string{{"trust", "--yes"}, askWith(model, "go"), append(model.Flags(), "doctor")} {
		screen := home.ScreenIn(wide, args...)
		screen.Wait()
		outputs[fmt.Sprint(args)] = screen.Output()
	}
	screen := home.ScreenIn(wide, model.Flags()...).Say("go").See("The end.")
	for command, shown := range map[string]string{"/skills": "problem", "/hooks": "was read at the start", "/instructions": "on, ~", "/context": "Bars are", "/sessions": "this folder"} {
		screen.Say(command).See(shown).Press("esc").Gone("esc close")
	}
	screen.Quit()
	outputs["the screen"] = screen.Output()
	for what, output := range outputs {
		if sequence := harmIn(output); sequence != "" || strings.Contains(output, providertest.Key) {
			t.Errorf("%s showed the key, or let %q reach the terminal:\n%q", what, sequence, output)
		}
	}
	for _, request := range model.Requests() {
		if strings.Contains(string(request.Body), providertest.Key) {
			t.Errorf("the model was sent the key: %s", request.Body)
		}
	}
	checkPrivate(t, "a turn with hooks", providertest.Key, home.DataDir)
}

func TestASignalDuringAHookLeavesNoChildAndNoTranscript(t *testing.T) {
	t.Parallel()
	home := storytest.New(t)
	writeHook(home, "UserPromptSubmit", "", `cat >seen; (trap '' TERM INT HUP; exec sleep 600) & echo $! >child.pid; wait`, 0)
	run := home.Spawn(askWith(providertest.New(t), "go")...)
	child := awaitPID(t, home, "child.pid")
	run.Signal(syscall.SIGTERM)
	run.Wait().Exits(130)
	storytest.Until(t, "the child has ended", func() bool { return !storytest.Alive(child) })
	if path := gjson.Get(home.Read("seen"), "transcript_path").Str; home.Exists(filepath.Dir(path)) {
		t.Errorf("the folder of %s is left", path)
	}
}

func BenchmarkStartWithManySkills(b *testing.B) {
	flags, many := providertest.New(b).Flags(), storytest.New(b)
	for n := range 500 {
		writeSkill(many, many.Root, fmt.Sprint("chore-", n), "Use this when a routine chore comes up.", strings.Repeat("Do it well. ", 400))
	}
	compareLaunches(b, launch{"none", storytest.New(b), flags, "Conversation"}, launch{"500", many, flags, "Conversation"})
}

func TestAskSaysThatAHookRefusedACall(t *testing.T) {
	t.Parallel()
	home, model := storytest.New(t), providertest.New(t, callOf("readfile", `{"filename":"a"}`), providertest.Text("done"))
	writeHook(home, "PreToolUse", "Read", "echo Not at night. >&2; exit 2", 0)
	home.Run(askWith(model, "go")...).Succeeds().Says("a hook refused readfile: Not at night.")
}

func TestAWebPageFoldsAttachmentsAndLeavesHooksOut(t *testing.T) {
	t.Parallel()
	home := storytest.New(t)
	home.Write("notes.txt", "<i>dry</i>")
	writeHook(home, "Stop", "", "true # my own affair", 0)
	var chat struct {
		ID string `json:"session_id"`
	}
	home.Run(askWith(providertest.New(t), "--json", "Read @notes.txt please")...).Succeeds().JSON(&chat)
	home.Run("sessions", "export", "--html", chat.ID).Prints("Attached: notes.txt</summary>", "&lt;i&gt;dry").Omits("<i>", "attachment", "affair")
}
