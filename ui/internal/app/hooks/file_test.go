package hooks

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/triptych/triptych/session"
)

const sample = `{ // comments are allowed
  "permissions": {}, "hooks": {
    "Notification": [],
    "PreToolUse": [
      {"matcher": "Bash|Read", "hooks": [{"type": "prompt"}, {"type": "command", "command": "a", "timeout": 5},]}
]}}`

func TestAFileKeepsWhatRunsAndNamesTheRest(t *testing.T) {
	file, err := parse("h.json", sample)
	if err != nil || len(file.Hooks) != 1 || len(file.Skipped) != 2 || file.Hooks[0].timeout.Seconds() != 5 {
		t.Fatalf("got %+v, %v", file, err)
	}
	if matcher := file.Hooks[0].matcher; !matcher.MatchString("Read") || matcher.MatchString("mcp__x__Reader") {
		t.Errorf("the matcher is %v", matcher)
	}
}

func TestAFaultNamesItsLine(t *testing.T) {
	for _, c := range [][3]string{
		{"Bash|Read", "(", "h.json:5: the matcher"}, {"PreToolUse", "PreTooUse", "h.json:4: there is no event"},
		{`"command": "a"`, `"comand": "a"`, `h.json:5: this hook has no "command"`}, {"5}", "-1}", "h.json:5: a timeout"}, {"{},", "{}", "h.json:2: invalid character"},
		{`"matcher"`, `"Matcher"`, `h.json:5: there is no key "Matcher"`}, {`"matcher"`, `"matchers"`, `did you mean "matcher"`},
		{`"a"`, "“a”", "h.json:5: a no-break space or a curly quote"}, {"{ //", "```json\n{ //", "h.json:1: a Markdown fence"},
		{"5}", `5, "if": "Bash(git"}`, `h.json:5: an "if"`}, {`"type": "command"`, `"type": "Command"`, "h.json:5: there is no type"},
	} {
		if _, err := parse("h.json", strings.Replace(sample, c[0], c[1], 1)); err == nil || !strings.Contains(err.Error(), c[2]) {
			t.Errorf("%s gave %v", c[1], err)
		}
	}
}

func FuzzParse(f *testing.F) {
	f.Add(sample)
	f.Add(strings.Replace(sample, "5}", `5, "if": "Bash(git push:*)"}`, 1))
	f.Fuzz(func(t *testing.T, text string) {
		file, err := parse("h.json", text)
		if err != nil {
			if !strings.HasPrefix(err.Error(), "h.json") {
				t.Errorf("the error names no file: %v", err)
			}
			return
		}
		for _, hook := range file.Hooks {
			mayHold, holds := hook.condition.check([]string{"Bash", "bash"}, []byte(`{"command":"git push"}`))
			if hook.timeout <= 0 || hook.Command == "" || holds && !mayHold {
				t.Errorf("got %+v", hook)
			}
		}
	})
}

// FuzzReply holds that a PreToolUse hook's output is an error or a verdict that can be acted on.
func FuzzReply(f *testing.F) {
	f.Add(`{"continue":true,"decision":"approve","hookSpecificOutput":{"permissionDecision":"ask","updatedInput":{"a":1}}}`)
	f.Add(`{"hookSpecificOutput":{"updatedMCPToolOutput":[{"type":"text","text":"a"}],"additionalContext":"b"}}`)
	f.Fuzz(func(t *testing.T, stdout string) {
		for _, event := range events {
			v, err := outcome{stdout: stdout}.verdict(session.Moment{}, event)
			var object map[string]json.RawMessage
			if err == nil && v.Arguments != nil && (json.Unmarshal(v.Arguments, &object) != nil || object == nil) {
				t.Errorf("%s got the arguments %s", event, v.Arguments)
			}
			if len(v.Context)+len(v.Block) > 3*maxWordsBytes {
				t.Errorf("%s got too many words", event)
			}
		}
	})
}

func TestAConditionRunsAGuardInDoubtButNeverLetsItAllow(t *testing.T) {
	bash, server := []string{"Bash", "mcp__builtin__bash", "bash"}, []string{"mcp__plant__dp-set"}
	for _, c := range []struct {
		condition, command string
		names              []string
		mayHold, holds     bool
	}{
		{"Bash(git push *)", "git push origin", bash, true, true},
		{"Bash(git push:*)", "git  push", bash, true, true},
		{"Bash(git push *)", "git status", bash, false, false},
		{"Bash(git push *)", "make && git push", bash, true, false},
		{"Bash(git status*)", "git status; rm a", bash, true, false},
		{"Bash(git *)", "git push", server, false, false},
		{"Bash", "ls", bash, true, true},
		{"mcp__plant", "", server, true, true},
		{"Read(*.env)", "", []string{"Read"}, true, false},
		{"Bash", "", nil, false, false},
	} {
		condition, _ := parseCondition(c.condition)
		if mayHold, holds := condition.check(c.names, fmt.Appendf(nil, `{"command":%q}`, c.command)); mayHold != c.mayHold || holds != c.holds {
			t.Errorf("%s on %q: may hold %v, holds %v", c.condition, c.command, mayHold, holds)
		}
	}
}
