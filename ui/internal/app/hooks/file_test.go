package hooks

import (
	"strings"
	"testing"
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
		{`"command": "a"`, `"comand": "a"`, `h.json:5: this hook has no "command"`}, {"5}", "-1}", "h.json:5: a timeout"}, {"{},", "{}", "line 2"},
	} {
		if _, err := parse("h.json", strings.Replace(sample, c[0], c[1], 1)); err == nil || !strings.Contains(err.Error(), c[2]) {
			t.Errorf("%s gave %v", c[1], err)
		}
	}
}

func FuzzParse(f *testing.F) {
	f.Add(sample)
	f.Fuzz(func(t *testing.T, text string) {
		file, err := parse("h.json", text)
		if err != nil {
			if !strings.HasPrefix(err.Error(), "h.json") {
				t.Errorf("the error names no file: %v", err)
			}
			return
		}
		for _, hook := range file.Hooks {
			if hook.timeout <= 0 || hook.Command == "" {
				t.Errorf("got %+v", hook)
			}
		}
	})
}
