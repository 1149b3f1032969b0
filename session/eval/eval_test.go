package eval

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"github.com/triptych/triptych/mcpconn"
	"github.com/triptych/triptych/mcpconn/mcptest"
	"github.com/triptych/triptych/provider/providertest"
	"github.com/triptych/triptych/session"
)

const sample = `runs: "3"
models: small
variants:
  - {name: clearer, system_prompt: Look first., tools: {get: {description: Reads a point.}}}
cases:
  - name: hot
    prompt: Is it hot?
    results: [{tool: get, arguments: {point: P2}, text: {value: 82}}]
    expect: {calls: get, contains: 82, never: "set*", matches: '\d+', max_calls: 1}
    pass: 80%
`

func suiteOf(t testing.TB, text string) *Suite {
	t.Helper()
	r, err := parse(text)
	if err != nil {
		t.Fatal(err)
	}
	return &r.suite
}

func TestFaultsNameTheirLine(t *testing.T) {
	for text, want := range map[string]string{
		"cases:\n  - name: a\n    promt: hi":  `line 3: unknown key "promt"; did you mean "prompt"?`,
		"cases:\n  - name: a":                 `line 2: this case has no "prompt"`,
		"cases:\n  -":                         `line 2: this case has no "prompt"`,
		"runs: 0":                             `line 1: "runs" takes a number from 1`,
		"runs: 2.5":                           "whole number",
		"cases:\n  - prompt: a\n    pass: 80": `line 3: "pass" takes a number from 0 to 1`,
		"cases:\n  - prompt: a\n    expect: {matches: '('}":           "line 3: error parsing regexp",
		"cases:\n  - prompt: a\n    expect:\n      contains: #1":      `line 4: "contains" is empty`,
		"cases:\n  - messages: [{role: user}]":                        `line 2: the last message has no "content"`,
		"variants:\n  - name: base":                                   `line 2: there is already a variant called "base"`,
		"cases:\n  - messages: [{role: assistant, content: x}]":       "line 2: the last message must be",
		"cases:\n  - messages:\n    - {role: user, contnet: x}":       `line 3: unknown key "contnet"`,
		"cases:\n  - prompt: a\n    results: [{text: x}]":             `line 3: this names no "tool"`,
		"variants:\n  - {name: a, tools: [get]}":                      `line 2: "tools" takes changes by tool`,
		"variants:\n  - {name: a, reasoning_effort: hgih}\ncases: []": `did you mean "high"`,
	} {
		if _, err := parse(text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %s", text, err, want)
		}
	}
	err := suiteOf(t, sample).Check(nil, []mcpconn.Tool{{Server: "s", Name: "gets"}})
	if want := `:4: no server has the tool "get"; did you mean "gets"?`; err == nil || err.Error() != want {
		t.Errorf("got %v, want %s", err, want)
	}
}

func TestJSONMayEscapeAnEmoji(t *testing.T) {
	if got := suiteOf(t, `{"cases": [{"name": "\ud83d\ude00 \\ud83d\/", "prompt": "p"}]}`).Cases[0].Name; got != `😀 \ud83d/` {
		t.Errorf("the name is %q", got)
	}
}

func FuzzParse(f *testing.F) {
	f.Add(sample)
	f.Add(`{"cases": [{"messages": [{"role": "user", "content": "a"}], "expect": {"calls": [{"tool": "t", "arguments": "{}"}]}}]}`)
	f.Add(`cases: {messages: [{role: system, content: s}, {role: assistant, tool_calls: [{id: a, function: {name: t, arguments: "{}"}}]}, {role: tool, tool_call_id: a, content: r}], first_reply: yes}`)
	f.Add("cases: &a [{prompt: x, results: *a}]\nvariants: {name: v, offer: [a], temperature: 1}")
	f.Fuzz(func(t *testing.T, text string) {
		r, err := parse(text)
		if err != nil {
			if !strings.HasPrefix(err.Error(), "line ") {
				t.Fatalf("the fault has no line: %v", err)
			}
			return
		}
		// Whatever can be read can be saved, and is then read as the same.
		for _, c := range r.suite.Cases {
			text, err := appended("", c, r.suite.Variants, nil)
			if err != nil || len(c.History) == 0 {
				t.Fatalf("the case %q cannot be run or saved: %v", c.Name, err)
			}
			want, _ := json.Marshal(c.saved())
			if got, _ := json.Marshal(suiteOf(t, text).Cases[0].saved()); canonical(gjson.ParseBytes(got)) != canonical(gjson.ParseBytes(want)) {
				t.Fatalf("saved\n%s\nand read back\n%s", want, got)
			}
		}
	})
}

func TestAliasesCannotMultiplyAFile(t *testing.T) {
	long, many := strings.Repeat("x", 1<<20), func(item string, n int) string { return strings.Repeat(item+",", n) }
	var variants strings.Builder
	for i := range 400 {
		fmt.Fprintf(&variants, "{name: v%d},", i)
	}
	for want, text := range map[string]string{
		"are over 64 MiB":     `cases: {prompt: p, results: [&a {tool: t, arguments: '{"a":"` + long + `"}'},` + many("*a", 100) + "]}",
		"texts, with their":   "cases: {prompt: p, expect: {contains: [&a " + long + "," + many("*a", 100) + "]}}",
		"over 200000 items":   "cases: [&c {prompt: p, expect: {never: [" + many("t", 1000) + "]}}," + many("*c", 300) + "]",
		"100000 combinations": "variants: [" + variants.String() + "]\ncases: [&c {prompt: p}," + many("*c", 400) + "]",
		"at most 4096 bytes":  "cases: {prompt: p, expect: {matches: " + long + "}}",
	} {
		if _, err := parse(text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %.200v, want %s", err, want)
		}
	}
}

func TestAppendKeepsCommentsAndReadsBack(t *testing.T) {
	path, first := filepath.Join(t.TempDir(), "e.yaml"), suiteOf(t, sample)
	for range 2 {
		if err := Append(path, "triptych eval e.yaml", first.Cases[0], first.Variants, nil); err != nil {
			t.Fatal(err)
		}
	}
	again, err := Read(path)
	if err != nil {
		t.Fatal(err)
	}
	want, _ := json.Marshal(first.Cases[0].saved())
	got, _ := json.Marshal(again.Cases[0].saved())
	text, _ := os.ReadFile(path)
	if string(got) != string(want) || again.Cases[1].Name != "hot 2" || len(again.Variants) != 2 || !strings.HasPrefix(string(text), "# Run these with: triptych eval") {
		t.Errorf("read back\n%s\nwant\n%s\nfrom\n%s", got, want, text)
	}
}

// trialOf makes a trial of calls written as "tool {arguments}".
func trialOf(calls ...string) (trial Trial) {
	for _, call := range calls {
		name, arguments, _ := strings.Cut(call, " ")
		trial.Entries = append(trial.Entries, session.Entry{Kind: session.KindResult, Tool: &session.ToolCall{Server: "s", Name: name, Arguments: arguments}})
	}
	return trial
}

func TestJudge(t *testing.T) {
	trial := trialOf(`get {"point":"P2","n":1.0,"at":{"a":1,"b":2}}`, `get {"point":"P1"}`, `set {}`)
	for expect, want := range map[string]Failure{
		`calls: [get, {tool: s/get, arguments: {n: 1, at: {b: 2}}}]`: {},
		`calls: [get, set], in_order: true`:                          {},
		`calls: [set, get], in_order: true`:                          {WrongOrder, "get came too early"},
		`calls: [set, set]`:                                          {MissingCall, "set"},
		`calls: [{tool: get, arguments: {point: P3}}]`:               {WrongArgument, `get point is "P2", not "P3"`},
		`calls: [{tool: set, arguments: {to: null}}]`:                {WrongArgument, "set lacks to"},
		`never: s/se*`: {ForbiddenCall, "set"},
		`max_calls: 2`: {TooManyCalls, "3, not at most 2"},
		`contains: a`:  {WrongAnswer, `lacks "a"`},
		`matches: a`:   {WrongAnswer, "does not match a"},
	} {
		if got := suiteOf(t, "cases: {prompt: p, expect: {"+expect+"}}").Cases[0].Expect.Judge(trial); got != want {
			t.Errorf("%s: got %v, want %v", expect, got, want)
		}
	}
	same, other := trialOf(`b {}`, `a { "y":1.0, "x":"\u0041" }`).Outcome(), trialOf(`b {}`, `a {"x":"A","y":"1"}`).Outcome()
	if want := trialOf(`a {"x":"A","y":1}`, `b {}`).Outcome(); same != want || other == want {
		t.Errorf("outcomes %q and %q, beside %q", same, other, want)
	}
}

func TestStatistics(t *testing.T) {
	low, high := Share{2, 10}.Interval()
	// The lady tasting tea: three of four right against one of four is 34 of 70 tables.
	for i, pair := range [][2]float64{{low, 0.0567}, {high, 0.5098}, {Chance(Share{3, 4}, Share{1, 4}), 34.0 / 70}, {Chance(Share{4, 4}, Share{0, 4}), 2.0 / 70}} {
		if math.Abs(pair[0]-pair[1]) > 1e-4 {
			t.Errorf("figure %d is %v, want %v", i, pair[0], pair[1])
		}
	}
}

func run(t testing.TB, runner Runner, suite *Suite, model *providertest.Server) []*Cell {
	cells := suite.Cells([]Model{{Name: "m", Provider: model.Client()}})
	if err := runner.Run(t.Context(), cells, func(c *Cell, trial Trial) { c.Count(c.Runs+1, trial, c.Case.Expect) }); err != nil {
		t.Fatal(err)
	}
	return cells
}

func TestOnlyLiveToolsRun(t *testing.T) {
	model := providertest.New(t, providertest.Func(func(r providertest.Request) providertest.Reply {
		if results := r.Results(); len(results) > 0 {
			return providertest.Text(results[0])
		}
		return providertest.Calls(providertest.Call{Name: "get", Arguments: `{"point":"P2"}`})
	}))
	for settings, want := range map[string]struct{ passed, errors, calls int }{
		`first_reply: true, expect: {calls: get}`:                                                {1, 0, 0},
		`results: {tool: get, text: recorded}, expect: {contains: recorded}`:                     {1, 0, 0},
		`results: {tool: get, arguments: {point: P1}}, expect: {contains: "no recorded result"}`: {1, 0, 0},
		`results: [], expect: {contains: "no recorded result"}`:                                  {1, 0, 0},
		`expect: {contains: live}`:                                                               {1, 0, 1},
		`name: slow`:                                                                             {0, 1, 1},
	} {
		server, options := mcptest.New(t), mcpconn.Options{}
		server.AddTool("get", "", `{"type":"object"}`, func(ctx context.Context, _ json.RawMessage) (string, error) {
			if want.errors > 0 {
				<-ctx.Done()
			}
			return "live", nil
		})
		if want.errors > 0 {
			options.Timeout = 300 * time.Millisecond
		}
		agent := session.Agent{Hub: mcptest.Hub(t, options, server.InProcess()), Rules: session.Rules{AllowAll: want.calls > 0}}
		cell := run(t, Runner{Agent: agent}, suiteOf(t, "runs: 1\ncases: {prompt: p, "+settings+"}"), model)[0]
		if cell.Passed != want.passed || cell.Errors != want.errors || len(server.Calls()) != want.calls {
			t.Errorf("%s: %+v after %d calls", settings, cell.Tally, len(server.Calls()))
		}
	}
}

func TestAStopKeepsWhatHasCome(t *testing.T) {
	model := providertest.New(t, providertest.Text("a"), providertest.Reply{}.Hang())
	ctx, stop := context.WithCancel(t.Context())
	var trials []Trial
	err := Runner{Concurrency: 3}.Run(ctx, suiteOf(t, "cases: {prompt: p}").Cells([]Model{{Name: "m", Provider: model.Client()}}), func(_ *Cell, trial Trial) {
		trials = append(trials, trial)
		stop()
	})
	if !errors.Is(err, context.Canceled) || len(trials) != 1 || trials[0].Answer() != "a" {
		t.Errorf("got %+v, %v", trials, err)
	}
}

func TestAnExactResultAnswersOnlyItsOwnArguments(t *testing.T) {
	for _, c := range []struct {
		recorded, called string
		loose, exact     bool
	}{
		{`{"id":1}`, `{ "id": 1.0 }`, true, true},
		{`{"id":1}`, `{"id":1,"vat":true}`, true, false},
		{`{}`, `{"vat":true}`, true, false},
		{``, `{}`, true, true},
		{`{"id":1}`, `{}`, false, false},
	} {
		results, call := []Recorded{{Pattern: Pattern{"total", c.recorded}}}, Call{mcpconn.Tool{Name: "total"}, c.called}
		_, loose := Case{Results: results}.recorded(call)
		_, exact := Case{Results: results, Exact: true}.recorded(call)
		if loose != c.loose || exact != c.exact {
			t.Errorf("%s answers %s: %t, and if exact: %t", c.recorded, c.called, loose, exact)
		}
	}
}
