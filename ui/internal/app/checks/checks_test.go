package checks

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/synctest"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/triptych/triptych/mcpconn"
	"github.com/triptych/triptych/mcpconn/mcptest"
	"github.com/triptych/triptych/session/eval/match"
)

func saved(t *testing.T, text string) string {
	path := filepath.Join(t.TempDir(), "checks.yaml")
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func TestReadTakesFilesAsPeopleSaveThem(t *testing.T) {
	const plain = "checks:\n  - tool: get\n    arguments:\n      point: Pümpe\n    expect:\n      equals: |\n        a\n        b\n"
	wide := []byte{0xff, 0xfe}
	for _, unit := range utf16.Encode([]rune(strings.ReplaceAll(plain, "\n", "\r\n"))) {
		wide = append(wide, byte(unit), byte(unit>>8))
	}
	for name, text := range map[string]string{
		"plain":             plain,
		"Windows":           "\ufeff" + strings.ReplaceAll(plain, "\n", "\r\n"),
		"UTF-16":            string(wide),
		"no last break":     strings.TrimSuffix(plain, "\n"),
		"document marks":    "# ours\n---\n" + plain + "...\n",
		"a closing ---":     plain + "---\n",
		"a bare list":       strings.TrimPrefix(plain, "checks:\n"),
		"JSON with tabs":    "{\n\t\"checks\": [{\n\t\t\"tool\": \"get\", \"arguments\": {\"point\": \"P\\u00fcmpe\"}, \"expect\": {\"equals\": \"a\\nb\"}\n\t}]\n}",
		"arguments as text": `- {tool: get, arguments: '{"point":"Pümpe"}', expect: {equals: "a\nb", success: yes}}`,
	} {
		list, err := Read(saved(t, text))
		if err != nil || len(list) != 1 || string(list[0].Arguments) != `{"point":"Pümpe"}` || !match.Same(*list[0].Expect.Equals, "a\nb") || list[0].Expect.Failure {
			t.Errorf("%s: %+v, %v", name, list, err)
		}
	}
}

func TestArgumentsKeepTheirSpelling(t *testing.T) {
	list, err := Read(saved(t, `- tool: a
  arguments: &shared {z: 12345678901234567890123, zip: 01234, day: 2024-01-02, no: no, f: 1.50, s: "7", none: ~, on: True}
- {tool: b, arguments: *shared}`))
	const want = `{"z":12345678901234567890123,"zip":"01234","day":"2024-01-02","no":"no","f":1.50,"s":"7","none":null,"on":true}`
	if err != nil || string(list[0].Arguments) != want || string(list[1].Arguments) != want {
		t.Errorf("%+v, %v", list, err)
	}
}

func TestReadNamesLineAndCause(t *testing.T) {
	bomb := "- tool: a\n  arguments:\n    a0: &a0 [" + strings.Repeat("x", 1<<16) + "]\n"
	for _, n := range "123456" {
		bomb += "    a" + string(n) + ": &a" + string(n) + " [" + strings.Repeat("*a"+string(n-1)+", ", 9) + "]\n"
	}
	for text, want := range map[string]string{
		"":                                       "has no checks",
		"- tool: a\n  arguments: {point:P2}":     `yaml:2: "point:P2" is read as one key`,
		"- tool: a\n\u00a0\u00a0name: b":         "yaml:2: a no-break space",
		"checks:\n\t- tool: a":                   "indented with spaces, not tabs",
		"```yaml\n- tool: a\n```":                "yaml:1: a Markdown fence",
		"- name: a":                              `yaml:1: this check names no "tool"`,
		"- tool: a\n  argments: {}":              `yaml:2: unknown key "argments"; did you mean "arguments"`,
		"- tool: a\n  tool: b":                   `yaml:2: "tool" is given twice`,
		"- tool: a\n\texpect: {}":                "tab",
		"- tool: a\n  arguments: [1]":            `yaml:2: "arguments" takes keys`,
		"- tool: a\n  expect: {success: maybe}":  "yaml:2: expected true or false",
		"- tool: a\n  expect: {contains: {a: }}": "put quotes around",
		"- tool: a\n  expect: {contains: []}":    `"contains" takes text`,
		"- tool: a\n---\n- tool: b":              "one list",
		bomb:                                     "too large",
	} {
		if _, err := Read(saved(t, text)); err == nil || !strings.Contains(err.Error(), want) || !strings.Contains(err.Error(), "checks.yaml") {
			t.Errorf("%.60q: got %v, want %s", text, err, want)
		}
	}
}

func TestAppendKeepsCommentsAndSparesABrokenFile(t *testing.T) {
	path := saved(t, "# ours\nchecks:\n  - tool: a # the first\n")
	check := Check{Name: "b", Tool: "b", Arguments: json.RawMessage(`{"n":1}`)}
	if err := Append(path, check, ""); err != nil {
		t.Fatal(err)
	}
	text, _ := os.ReadFile(path)
	if list, err := Read(path); err != nil || len(list) != 2 || !strings.Contains(string(text), "# ours") || !strings.Contains(string(text), "# the first") {
		t.Errorf("%v:\n%s", err, text)
	}
	path = saved(t, "checks: [")
	err := Append(path, check, "")
	if text, _ := os.ReadFile(path); err == nil || string(text) != "checks: [" {
		t.Errorf("%v:\n%s", err, text)
	}
}

func TestRunJudges(t *testing.T) {
	hub := mcptest.Hub(t, mcpconn.Options{}, mcptest.New(t).InProcess())
	for text, want := range map[string]string{
		`{tool: echo, arguments: {message: hi}, expect: {contains: [ran, hi]}}`: "",
		`{tool: echo, arguments: {message: hi}, expect: {contains: [ran, yo]}}`: `does not contain "yo"`,
		`{tool: echo, arguments: {message: hi}, expect: {success: false}}`:      "expected a failure",
		`{tool: echo, arguments: {message: x}, expect: {matches_schema: true}}`: "no output schema",
		`{tool: fail}`:                                            "valve is stuck",
		`{tool: fail, expect: {success: false}}`:                  "",
		`{tool: absent, expect: {success: false}}`:                "absent",
		`{tool: structured, expect: {equals: {celsius: 21.50}}}`:  "",
		`{tool: structured, expect: {equals: {celsius: "21.5"}}}`: `-  "celsius": "21.5"`,
	} {
		f, err := parse("- " + text)
		if err != nil {
			t.Fatal(err)
		}
		if got := strings.Join(f.checks[0].Run(t.Context(), hub, nil), "\n"); (got == "") != (want == "") || !strings.Contains(got, want) {
			t.Errorf("%s: got %q, want %q", text, got, want)
		}
	}
}

func TestATimeOutIsNoExpectedFailure(t *testing.T) {
	server := mcptest.New(t).InProcess()
	synctest.Test(t, func(t *testing.T) {
		check := Check{Tool: "nap", Arguments: json.RawMessage(`{"seconds":600}`), Expect: Expect{Failure: true}}
		if problems := check.Run(t.Context(), mcptest.Hub(t, mcpconn.Options{}, server), nil); len(problems) != 1 || !strings.Contains(problems[0], "no answer") {
			t.Errorf("%q", problems)
		}
	})
}

func FuzzParse(f *testing.F) {
	for _, seed := range []string{"checks:\n- tool: a\n  arguments: &x {a: [1, *x]}", "- {tool: a, expect: {equals: {a: 1}, contains: [b]}}", "---\n---\n", "&a [*a]"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		file, err := parse(text)
		if err != nil {
			return
		}
		for _, check := range file.checks {
			if !json.Valid(check.Arguments) || check.Arguments[0] != '{' {
				t.Errorf("the arguments are %s", check.Arguments)
			}
		}
	})
}

// FuzzAppend holds that a saved check reads back as the same call and passes on the same result.
func FuzzAppend(f *testing.F) {
	for _, seed := range []string{"plain", "1e3", "null", "~", " a\n\tb\n\n", "a: b # c", "\x1b[0m\u2028", `{"a":[1.0,"2",{}],"<<":-0,"big":1e999}`, "yes", "a\r\nb", ""} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if !utf8.ValidString(text) {
			return
		}
		arguments, _ := json.Marshal(map[string]string{text: text})
		written, err := appended("", Check{Name: "n", Tool: "t", Arguments: arguments, Expect: Expect{Equals: &text}})
		if err != nil {
			t.Fatal(err)
		}
		file, _ := parse(written)
		if got := file.checks[0]; !match.Same(string(got.Arguments), string(arguments)) || !match.Same(*got.Expect.Equals, text) {
			t.Errorf("%q came back as %s and %q from:\n%s", text, got.Arguments, *got.Expect.Equals, written)
		}
	})
}
