//go:build unix

package stories

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/triptych/triptych/provider/providertest"
	"github.com/triptych/triptych/ui/stories/internal/storytest"
)

// writeHook gives home one hook, in its settings folder.
func writeHook(home *storytest.Home, event, matcher, command string, seconds float64) {
	data, _ := json.Marshal(map[string]any{"hooks": map[string]any{event: []any{map[string]any{
		"matcher": matcher, "hooks": []any{map[string]any{"type": "command", "command": command, "timeout": seconds}},
	}}}})
	home.Write(home.ConfigDir+"/hooks.json", string(data))
}

func hookAnswer(fields string) string { return `echo '{"hookSpecificOutput":{` + fields + `}}'` }

func TestAHookDecidesACall(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		event, hook, flags, told string
		runs                     bool
	}{
		"exit 2 refuses":         {"PreToolUse", "echo not now >&2; exit 2", "--yes", "not now", false},
		"allow needs no asking":  {"PreToolUse", hookAnswer(`"permissionDecision":"allow"`), "", "exit_code", true},
		"a deny rule beats it":   {"PreToolUse", hookAnswer(`"permissionDecision":"allow"`), "--deny=bash", "forbid", false},
		"a crash asks":           {"PreToolUse", "exit 1", "--yes", "nobody to ask", false},
		"bad JSON asks":          {"PreToolUse", "echo '{oops'", "--yes", "nobody to ask", false},
		"arguments are replaced": {"PreToolUse", hookAnswer(`"updatedInput":{"command":"echo other"}`), "--yes", "other", false},
		"a result is replaced":   {"PostToolUse", hookAnswer(`"updatedMCPToolOutput":"withheld"`), "--yes", "Result: withheld", true},
		"a result gets a remark": {"PostToolUse", "echo lint failed >&2; exit 2", "--yes", "lint failed", true},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			home, model := storytest.New(t), providertest.New(t, callOf("bash", `{"command":"touch ran"}`), relayResult())
			writeHook(home, c.event, "Bash", c.hook, 0)
			home.Run(askWith(model, strings.Fields(c.flags+" --bash-enabled go")...)...).Succeeds().Prints(c.told)
			if home.Exists("ran") != c.runs {
				t.Errorf("the command ran: %v", !c.runs)
			}
		})
	}
}

func TestAHookThatTimesOutLetsNoCallThrough(t *testing.T) {
	t.Parallel()
	home, model := storytest.New(t), providertest.New(t, callOf("readfile", `{"filename":"a"}`), relayResult())
	writeHook(home, "PreToolUse", "", "sleep 60", 0.05)
	home.Run(askWith(model, "--yes", "go")...).Succeeds().Prints("nobody to ask").Says("timed out")
}

func TestABlockedPromptNeverReachesTheModel(t *testing.T) {
	t.Parallel()
	home, model := storytest.New(t), providertest.New(t)
	home.Env["OPENAI_API_KEY"] = "sk-hidden-0123456789"
	writeHook(home, "UserPromptSubmit", "", "env >seen; if tee -a seen | grep -q swordfish; then echo a password >&2; exit 2; fi; echo branch main", 0)
	home.Run(askWith(model, "swordfish sk-hidden-0123456789")...).Exits(1).Says("a password")
	if strings.Contains(home.Read("seen"), "sk-hidden") {
		t.Error("the hook got the key")
	}
	home.Run(askWith(model, "--continue", "hello")...).Succeeds()
	if requests := model.Requests(); len(requests) != 1 || strings.Contains(string(requests[0].Body), "swordfish") || !strings.Contains(requests[0].Last(), "branch main") {
		t.Errorf("the model got %+v", requests)
	}
}

func TestAStopHookCannotLoopForEver(t *testing.T) {
	t.Parallel()
	home, model := storytest.New(t), providertest.New(t)
	writeHook(home, "Stop", "", "cat >seen; echo run the tests >&2; exit 2", 0)
	home.Run(askWith(model, "go")...).Succeeds().Says("continue 5 times")
	if n := len(model.Requests()); n != 6 || !strings.Contains(home.Read("seen"), `"stop_hook_active":true`) {
		t.Errorf("%d requests, and the hook read %s", n, home.Read("seen"))
	}
}

func TestDoctorChecksTheHooks(t *testing.T) {
	t.Parallel()
	home := storytest.New(t)
	writeHook(home, "PreToolUse", "", "./missing.sh", 0)
	home.Run("doctor").Exits(1).Prints("1 hook", "missing.sh")
	writeHook(home, "PreToolUsed", "", "true", 0)
	home.Run("doctor").Exits(1).Prints("hooks.json:1", "PreToolUse")
}

func TestTheApprovalShowsAHooksArgumentsAndTheTraceItsRun(t *testing.T) {
	t.Parallel()
	home, model := storytest.New(t), providertest.New(t, callOf("bash", `{"command":"true"}`))
	writeHook(home, "PreToolUse", "bash", hookAnswer(`"updatedInput":{"command":"echo rewritten"}`), 0)
	home.Screen(append(model.Flags(), "--bash-enabled")...).Say("go").See("echo rewritten", "hook PreToolUse", "y once")
}
