//go:build unix

package stories

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/triptych/triptych/mcpconn/mcptest"
	"github.com/triptych/triptych/provider/providertest"
	"github.com/triptych/triptych/ui/stories/internal/storytest"
)

// keepTranscript is a hook that keeps its input in "seen", and a copy of its transcript.
const keepTranscript = `cat >seen; cp "$(sed 's/.*"transcript_path":"\([^"]*\)".*/\1/' seen)" transcript`

func checkJSON(t *testing.T, text string, want map[string]string) {
	t.Helper()
	for path, value := range want {
		if got := gjson.Get(text, path).String(); got != value {
			t.Errorf("%s is %q, not %q, in %s", path, got, value, text)
		}
	}
}

func TestAHookReadsATranscriptThatHoldsNoKeyAndIsRemoved(t *testing.T) {
	t.Parallel()
	home, model := storytest.New(t), providertest.New(t, callOf("bash", `{"command":"echo dry"}`), providertest.Reasoning("Hm.").Text("Prime it."))
	writeHook(home, "Stop", "", keepTranscript, 0)
	home.Run(askWith(model, "--yes", "--bash-enabled", "my key is "+providertest.Key)...).Succeeds()
	checkJSON(t, home.Read("transcript"), map[string]string{
		"..#": "4", "..0.message.content": "my key is [redacted]",
		"..1.message.content.0.name": "Bash", "..1.message.content.0.input.command": "echo dry",
		"..2.type": "user", "..2.message.content.0.type": "tool_result",
		"..3.message.role": "assistant", "..3.message.content.0.thinking": "Hm.", "..3.message.content.1.text": "Prime it.",
	})
	if path := gjson.Get(home.Read("seen"), "transcript_path").Str; home.Exists(filepath.Dir(path)) {
		t.Errorf("the folder of %s is left", path)
	}
}

func TestPreCompactSeesWhatIsAboutToGo(t *testing.T) {
	t.Parallel()
	home, model := storytest.New(t), providertest.New(t, providertest.Text("first"), providertest.Text("gist"))
	writeHook(home, "PreCompact", "manual", keepTranscript, 0)
	home.Run(askWith(model, "hi")...).Succeeds()
	home.Screen(append(model.Flags(), "--continue")...).See("turn 1").Say("/compact").See("hook PreCompact")
	storytest.Until(t, "the summary is asked for", func() bool { return len(model.Requests()) == 2 })
	checkJSON(t, home.Read("seen"), map[string]string{"hook_event_name": "PreCompact", "trigger": "manual"})
	checkJSON(t, home.Read("transcript"), map[string]string{"..1.message.content.0.text": "first"})
}

func TestAFullWindowRunsPreCompactAndThenSessionStart(t *testing.T) {
	t.Parallel()
	home, model := storytest.New(t), providertest.New(t, providertest.Text("Alpha."), providertest.Text("gist"), providertest.Text("Beta."), providertest.Text("Gamma."))
	home.Write(home.ConfigDir+"/hooks.json", `{"hooks": {
		"PreCompact": [{"matcher": "auto", "hooks": [{"command": "cat >seen"}]}],
		"SessionStart": [{"matcher": "compact", "hooks": [{"command": "echo Mind the heron."}]}]}}`)
	home.Write("long.txt", strings.Repeat("The pump hums. ", 500))
	screen := home.Screen(append(model.Flags(), "--context-window=4096")...).Say("a @long.txt please").See("Alpha.").Gone("esc stop").Say("b @long.txt please").See("Beta.").Gone("esc stop")
	checkJSON(t, home.Read("seen"), map[string]string{"trigger": "auto"})
	before := lastBody(model)
	if screen.Say("c").See("Gamma."); strings.Contains(before, "heron") || !strings.Contains(lastBody(model), "heron") {
		t.Errorf("the requests were %s and %s", before, lastBody(model))
	}
}

func TestAFailedCallRunsPostToolUseFailureAlone(t *testing.T) {
	t.Parallel()
	home, model := storytest.New(t), providertest.New(t, callOf("fail", `{}`), relayResult())
	home.Write(home.ConfigDir+"/hooks.json", `{"hooks": {
		"PostToolUse": [{"hooks": [{"command": "touch worked"}]}],
		"PostToolUseFailure": [{"matcher": "mcp__plant__fail", "hooks": [{"command": "cat >seen; echo try the other pump >&2; exit 2"}]}]}}`)
	home.Run(askWith(model, "--yes", "--mcp", "plant="+mcptest.New(t).URL, "go")...).Succeeds().Prints("try the other pump")
	if seen := home.Read("seen"); gjson.Get(seen, "error").Str == "" || home.Exists("worked") {
		t.Errorf("the hook read %s, and PostToolUse ran: %v", seen, home.Exists("worked"))
	}
}

func TestAHooksAskOutranksAStoredGrant(t *testing.T) {
	t.Parallel()
	call := callOf("echo", `{"message":"x"}`)
	home, model := storytest.New(t), providertest.New(t, call, providertest.Text("Omega."), call, relayResult(), call, relayResult(), call, providertest.Text("It ran."))
	server := "--mcp=plant=" + mcptest.New(t).URL
	home.Screen(append(model.Flags(), server)...).Say("go").Answer("y once", "a").See("always").Press("down", "enter").See("Omega.").Quit()
	home.Run(askWith(model, server, "go")...).Succeeds().Omits("nobody to ask")

	writeHook(home, "PreToolUse", "", hookAnswer(`"permissionDecision":"ask","permissionDecisionReason":"It is night."`), 0)
	home.Run(askWith(model, server, "go")...).Succeeds().Prints("nobody to ask")
	home.Screen(append(model.Flags(), server)...).Say("go").See("It is night.").Answer("y once", "y").See("It ran.")
}

func TestWhatAHookStartsInTheBackgroundRunsUntilWeQuit(t *testing.T) {
	t.Parallel()
	home, model := storytest.New(t), providertest.New(t, providertest.Text("done"))
	writeHook(home, "UserPromptSubmit", "", `(until [ -e go ]; do sleep 0.02; done; touch rang; exec sleep 600) >/dev/null 2>&1 & echo $! >child.pid`, 0)
	screen := home.Screen(model.Flags()...).Say("hi").See("done")
	home.Write("go", "")
	storytest.Until(t, "the child has done its work", func() bool { return home.Exists("rang") })
	child := awaitPID(t, home, "child.pid")
	screen.Quit()
	storytest.Until(t, "the child has ended", func() bool { return !storytest.Alive(child) })
}

func TestAPluginsHooksFindItsScripts(t *testing.T) {
	t.Parallel()
	home, model := storytest.New(t), providertest.New(t)
	home.Write("plugin/greeting", "Mind the heron.")
	home.Write("plugin/hooks/hooks.json", `{"hooks": {"SessionStart": [{"hooks": [{"command": "cat \"${CLAUDE_PLUGIN_ROOT}/greeting\""}]}]}}`)
	if home.Run(askWith(model, "--hooks=plugin/hooks/hooks.json", "hi")...).Succeeds(); !strings.Contains(lastBody(model), "heron") {
		t.Errorf("the request was %s", lastBody(model))
	}
}
