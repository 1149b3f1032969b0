package toolview

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/triptych/triptych/provider"
	"github.com/triptych/triptych/session"
	"github.com/triptych/triptych/themes"
	"github.com/triptych/triptych/ui/internal/app/termtext"
	"github.com/triptych/triptych/ui/internal/widget/look"
)

var dark = look.New(themes.Default(true), look.Options{})

func done(arguments, result string) *session.Entry {
	return &session.Entry{Status: session.StatusDone, Tool: &session.ToolCall{Arguments: arguments}, Message: provider.Message{Content: result}}
}

const patch = "diff --git a/x b/x\n--- a/x\n+++ b/x\n@@ -1,2 +1,3 @@\n keep\n--- old\n+new\n+more\n"

func TestRowsNameWhatMattersAndWhatCameBack(t *testing.T) {
	here, _ := os.Getwd()
	inHere := fmt.Sprintf("%q", filepath.Join(here, "bill.py"))
	for _, c := range []struct{ arguments, result, want string }{
		{`{"path":` + inHere + `,"edits":[{"oldText":"a\nb\n","newText":"a\nc\nd\n"}]}`, "```diff\n" + patch + "```", "t bill.py +2 −1"},
		{`{"file_path":"a.go","old_string":"x","new_string":"y","replace_all":true}`, "ok", "t a.go +1 −1 · replace_all true → ok"},
		{`{"content":"a\nb\n","path":"/srv/some/very/long/folder/src/new.py"}`, "Wrote /srv/some/very/long/folder/src/new.py", "t …/src/new.py · 2 lines → Wrote …/src/new.py"},
		{`{"path":"a.txt"}`, "1\n2\n3\n", "t a.txt → 3 lines"},
		{`{"paths":["/a/b.py","/a/c.py"]}`, "x", "t b.py, c.py → x"},
		{`{"command":"go test"}`, `{"stdout":"--- FAIL: A\nok\n--- FAIL: B\nFAIL\n","stderr":"","exit_code":1}`, "t go test → exit 1, 3 failed lines: --- FAIL: A"},
		{`{"command":"sh x"}`, `{"stdout":"","stderr":"","exit_code":7}`, "t sh x → exit 7"},
		{`{"cmd":"make"}`, `{"output":"cc a\nbuilt\n","returncode":0}`, "t make → 2 lines: built"},
		{fmt.Sprintf(`{"repo_path":%q,"message":"Fix it"}`, here), "Committed 1a2b", "t Fix it → Committed 1a2b"},
		{`{"repo_path":"/srv/app"}`, "Changes:\n" + patch, "t /srv/app +2 −1"},
		{`{}`, `{"alarms":[{"point":"P2.FLOW","level":1},{"point":"P2.TEMP","level":2}]}`, "t → 2 alarms: P2.FLOW, P2.TEMP"},
		{`{"point":"P2.VALVE","hours":6}`, "{\"at\":1}\n{\"at\":2}", "t P2.VALVE · hours 6 → 2 rows"},
		{`{"point":"P2.FLOW"}`, `{"point":"P2.FLOW","value":14.4,"unit":"m3/h"}`, "t P2.FLOW → value 14.4, unit m3/h"},
		{`{}`, `{"about":"Flow through pump 2","value":14.4}`, "t → value 14.4, about Flow through pump 2"},
		{`{"a":19,"b":23}`, `{"success":false,"error":"no such sum"}`, "t a 19, b 23 → no such sum"},
		{`{"repo_path":"."}`, `{"content":""}`, "t → nothing"},
		{`not json`, "", "t not json"},
	} {
		summary := Summarize(done(c.arguments, c.result))
		if got := look.Strip(summary.Line(dark, "t", 100)); got != c.want {
			t.Errorf("got  %q\nwant %q", got, c.want)
		}
		if want := strings.Contains(c.want, "exit") || strings.Contains(c.want, "no such"); summary.Failed != want {
			t.Errorf("%s: failed is %v", c.want, summary.Failed)
		}
	}
}

func TestANarrowRowKeepsThePathsEndAndTheOutcome(t *testing.T) {
	summary := Summarize(done(`{"path":"src/billing/invoices/total.py","head":40}`, "1\n2\n"))
	if got, want := look.Strip(summary.Line(dark, "read", 30)), "read …/total.py → 2 lines"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func drawn(text *Text, width int) string {
	lines, _ := NewRenderer(dark).Lines(text, width, 1000)
	return strings.Join(lines, "\n")
}

func TestArgumentsShowWhole(t *testing.T) {
	got := look.Strip(drawn(Arguments(`{"n":2,"s":"2","pad":" x","tags":["a"],"o":{"k":[{"v":null}]},"n":3,"text":"a\nb"}`, nil), 40))
	want := "n: 2\ns: \"2\"\npad: \" x\"\ntags: [\"a\"]\no:\n  k:\n    1:\n      v: null\nn: 3\ntext:\n  a\n  b"
	if got != want {
		t.Errorf("got\n%s\nwant\n%s", got, want)
	}
	if source := drawn(Arguments(`{"path":"a.go","content":"package a\nfunc b() {}\n"}`, nil), 40); !strings.Contains(source, dark.Code.Keyword.Paint("func")) {
		t.Errorf("not highlighted: %q", source)
	}
}

func TestADiffMarksWordsAndCountsWhatItLeavesOut(t *testing.T) {
	same := "1\n2\n3\n4\n5\n"
	got := drawn(Diff(same+"if n <= 0:\n", same+"if n < 0:\n"), 40)
	if want := "  … 3 unchanged lines\n  4\n  5\n- if n <= 0:\n+ if n < 0:"; look.Strip(got) != want || !strings.Contains(got, dark.RemovedWord.Paint("=")) {
		t.Errorf("got %q", got)
	}
	if got := look.Strip(drawn(Diff("a\r\n", "a\n"), 40)); got != "- a\\r\n+ a" {
		t.Errorf("a changed line ending shows as %q", got)
	}
	if got := drawn(Diff("\tx\n", "    x\n"), 40); !strings.Contains(look.Strip(got), "only in tabs") {
		t.Errorf("a tab that became spaces shows as %q", got)
	}
}

func TestResultsShowAsWhatTheyAre(t *testing.T) {
	for _, c := range []struct{ result, arguments, want, unwanted string }{
		{patch, `{}`, "  keep\n- -- old\n+ new", "+new"},
		{`{"stdout":"a\nb\n","stderr":"oops\n","exit_code":2}`, `{}`, "exit_code: 2\na\nb\noops", `\n`},
		{`[{"id":1,"name":"x"},{"id":2,"name":"y"}]`, `{}`, "name", `"name"`},
		{`{"columns":["id"],"rows":[[7]]}`, `{}`, "id", "["},
		{`[{"a":1},{"b":2},{"c":3}]`, `{}`, `"b": 2`, "│"},
		{"## Pumps\n\nOne is **hot**.", `{}`, "One is hot.", "**"},
		{"# comment\nx = a ** b ** c", `{"path":"a.py"}`, "# comment\nx = a ** b ** c", "│"},
		{`{"filename":"a","content":"one line\nanother line\n"}`, `{}`, "filename: a\none line\nanother line", "{"},
	} {
		if got := look.Strip(drawn(Result(c.result, c.arguments), 60)); !strings.Contains(got, c.want) || strings.Contains(got, c.unwanted) {
			t.Errorf("%s shows as\n%s", c.result, got)
		}
	}
}

func TestADraftReadsTheSameHoweverItIsCut(t *testing.T) {
	const arguments = `{"path":"a.py","content":"x = \"é\u00e9\ud83d\ude00\", \\n\nlast`
	for size := 1; size < 9; size++ {
		var d Draft
		for at := 0; at < len(arguments); at += size {
			d.Append(arguments[at:min(at+size, len(arguments))])
		}
		if got := strings.Join(d.Tail(40, 5), "\n"); got != "path: a.py\ncontent: x = \"éé😀\", \\n\nlast" || d.Summary().Subject != "a.py" {
			t.Errorf("in pieces of %d: %q about %q", size, got, d.Summary().Subject)
		}
	}
}

func FuzzAnyCallDrawsWithinItsWidth(f *testing.F) {
	f.Add(`{"path":"a.md","edits":[{"old":"a\u001b[2J","new":"中"}],"x":[{"y":{}}]}`, patch, uint8(9))
	f.Add(`{"command":"\ud83d`, `{"columns":["a"],"rows":[[1,2]],"exit_code":1}`, uint8(30))
	f.Add(`{"path":"a.py","content":"x\n\ty"}`, `[{"a":"\u202e"},{"a":[1]}]`, uint8(12))
	f.Fuzz(func(t *testing.T, arguments, result string, cells uint8) {
		width := 8 + int(cells)
		var draft Draft
		draft.Append(arguments)
		all := append(draft.Tail(width, 5), Summarize(done(arguments, result)).Line(dark, "t", width), draft.Summary().Line(dark, "t", width))
		for _, text := range []*Text{Arguments(arguments, func(string) (string, bool) { return result, true }), Result(result, arguments), Raw(result)} {
			all = append(all, strings.Split(drawn(text, width), "\n")...)
		}
		for _, line := range all {
			if plain := look.Strip(line); look.Width(line) > width || termtext.Clean(plain) != plain || strings.ContainsAny(plain, "\n\t") {
				t.Fatalf("at %d cells: %q", width, line)
			}
		}
	})
}

// BenchmarkDraft takes a piece of a growing call and draws it. The cost must not follow what came before.
func BenchmarkDraft(b *testing.B) {
	for _, size := range []int{10 << 10, 1 << 20} {
		b.Run(fmt.Sprint(size>>10, "kB"), func(b *testing.B) {
			start, _ := json.Marshal(strings.Repeat("total += rate(n)\n", size/17))
			var d Draft
			d.Append(`{"path":"a.py","content":` + string(start[:len(start)-1]))
			for b.Loop() {
				d.Append(`total += 1\n`)
				d.Summary().Line(dark, "write_file", 100)
				d.Tail(100, 10)
			}
		})
	}
}
