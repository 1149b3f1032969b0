//go:build unix

package stories

import (
	"context"
	"encoding/json"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/triptych/triptych/mcpconn/mcptest"
	"github.com/triptych/triptych/provider"
	"github.com/triptych/triptych/provider/providertest"
	"github.com/triptych/triptych/ui/stories/internal/storytest"
)

// A bench is a server with a vague tool, and a model that gets it right only if it is told more, or is the big one.
type bench struct {
	*storytest.Home
	server *mcptest.Server
	model  *providertest.Server
}

func newBench(t *testing.T) bench {
	b := bench{Home: storytest.New(t), server: mcptest.New(t)}
	b.describe("Reads a point.")
	b.model = providertest.New(t, providertest.Func(func(r providertest.Request) providertest.Reply {
		point := "P1"
		if r.Model == "big" || slices.ContainsFunc(r.Tools, func(tool provider.Tool) bool { return strings.Contains(tool.Description, "second") }) {
			point = "P2"
		}
		switch results := r.Results(); {
		case len(results) > 0:
			return providertest.Text("It says ", results[0])
		case r.Last() == "hang":
			return providertest.Reply{}.Hang()
		}
		return providertest.Reasoning("Perhaps it is " + point).Calls(providertest.Call{Name: "read", Arguments: `{"point":"` + point + `"}`})
	}))
	return b
}

func (b bench) describe(description string) {
	b.server.AddTool("read", description, `{"type":"object"}`, func(_ context.Context, arguments json.RawMessage) (string, error) {
		return "warm at " + string(arguments), nil
	})
}

func (b bench) flags(first ...string) []string {
	return slices.Concat(first, b.model.Flags(), []string{"--mcp", "plant=" + b.server.URL, "--yes"})
}

func (b bench) asked() *storytest.Screen {
	return b.Screen(b.flags()...).See("Conversation").Say("Is pump two hot?").See("It says warm").Gone("esc stop")
}

func TestAnEditedDescriptionIsMeasuredKeptAndStored(t *testing.T) {
	t.Parallel()
	b := newBench(t)
	screen := b.asked()
	screen.Say("/sample").See("20 will use about").Say("6").See("6 samples use", "read point: P1")
	if requests := b.model.Requests(); len(requests) != 8 || string(requests[7].Body) != string(requests[0].Body) {
		t.Errorf("of %d requests, the last is not the first again", len(requests))
	}
	screen.Press("e").See("Change one thing").Press("enter").See("Change the read description")
	screen.Type(" P2 is the second.").Press("ctrl+s").See("read point: P2", "6 samples use")
	screen.Press("down", "space").See("0/6 → 6/6", "better, and unlikely to be chance")
	screen.Press("U").See("now sees plant/read as edited").Press("X").See("Keep as a case").Press("ctrl+s").See("Saved.")
	if calls := len(b.server.Calls()); calls != 1 {
		t.Errorf("the tool ran %d times, though samples run none", calls)
	}
	screen.Press("enter").See("1 of 6", "Perhaps it is P2").Press("B").See(`It says warm at {"point":"P2"}`, "tool edited")
	screen.Quit()

	screen = b.Screen(b.flags("--continue")...).See("tool edited").Say("/lab").See("0/6 → 6/6 right").Press("esc").Gone("6/6 right")
	screen.Say("/eval").See("20 runs").Press("y").See("1 passed, 1 failed", "wrong argument").Lacks("z background")
	screen.Press("enter").See("Runs").Type("wrong").Press("enter").See("Story", `wrong argument: read point is "P1"`).Press("t").See("› Trace", "Lab: run")
	b.Run(b.flags("eval", "evals.yaml", "--runs", "2")...).Exits(1).Prints("0/2", "2/2", `point is "P1", not "P2"`)
	id := strings.TrimSpace(b.Run("eval", "evals.yaml", "--open", "1").Succeeds().Stdout)
	b.Screen("eval", "evals.yaml", "--open", "1").See("› Trace", "Is pump two hot?")
	b.Run("sessions", "show", id).Succeeds().Prints("Is pump two hot?", "read")
}

func TestNewToolsAreSampledAndRerunSavedCases(t *testing.T) {
	t.Parallel()
	b := newBench(t)
	b.Write("evals.yaml", "runs: 2\ncases: {prompt: hot, first_reply: true, expect: {calls: {tool: read, arguments: {point: P2}}}}")
	b.Write("checks.yaml", "- {tool: read, expect: {contains: warm}}")
	screen := b.asked().Say("/eval").See("1 check", "2 runs").Press("y").See("1 passed, 1 failed").Press("W").See("after each restart").Press("esc").Gone("Results")
	b.describe("Reads a point. P2 is the second.")
	screen.See("2 passed, 0 failed")
	screen.Say("/sample").See("How many").Say("3").See("tools have changed", "read point: P1").Lacks("point: P2")
	screen.Press("r").See("B new tools", "read point: P2", "- read: Reads a point.", "+ read: Reads a point. P2 is the second.")
}

func TestATurnRunsOnOtherModelsWithRecordedResults(t *testing.T) {
	t.Parallel()
	b := newBench(t)
	screen := b.asked().Say("/versus").See("Run the turn on other models").Type("big, twin").Press("ctrl+s").See("big will use about").Press("y")
	screen.See("first difference: the calls", "no recorded result").Press("tab").See("The two do the same.")
	if calls := len(b.server.Calls()); calls != 1 {
		t.Errorf("the tool ran %d times, though results were recorded", calls)
	}
}

func TestTheTraceComparesBranchesAndKeepsATurn(t *testing.T) {
	t.Parallel()
	b := newBench(t)
	screen := b.asked().Press("tab", "tab").See("R sample").Press("X").See("this turn's 1 call").Press("ctrl+s").See("Saved.")
	b.Run(b.flags("eval", "evals.yaml")...).Succeeds().Prints("10/10")
	if calls := len(b.server.Calls()); calls != 1 {
		t.Errorf("the tool ran %d times, though the case has its result", calls)
	}
	b.describe("Reads a point. P2 is the second.")
	screen.See("changed").Press("g", "r").See(`It says warm at {"point":"P2"}`).Gone("esc stop")
	screen.Press("g", "b").See("branch 2", "branch 1", "first difference: the calls").Press("esc").Gone("branch 1")
	screen.Press("R").See("How many").Say("2").See("2 samples use")
	for _, size := range [][2]int{{1, 1}, {20, 6}, {44, 12}, {100, 30}} {
		screen.Resize(size[0], size[1])
	}
	screen.See("2 samples use")
}

func TestSamplesRunBehindTypingAndEscKeepsThem(t *testing.T) {
	t.Parallel()
	home := storytest.New(t)
	model := providertest.New(t, providertest.Text("first"), providertest.Text("second"), providertest.Reply{}.Hang())
	screen := home.Screen(model.Flags()...).Say("hello").See("first", "tok/s").Gone("esc stop").Say("/sample").See("How many").Press("enter").See("19 more")
	screen.Press("z").Gone("19 more").Type("a draft").See("a draft").Press("ctrl+u").Say("/lab").See("running").Press("enter").See("19 more")
	screen.Press("esc").Gone("19 more").See("an answer", "second")
}

func TestAnInterruptedEvalPrintsWhatItKnows(t *testing.T) {
	t.Parallel()
	b := newBench(t)
	b.Write("e.yaml", "cases: [{name: quick, prompt: hot, first_reply: true}, {name: slow, prompt: hang}]")
	process := b.Spawn(b.flags("eval", "e.yaml", "--concurrency", "1")...)
	storytest.Until(t, "the second request", func() bool { return len(b.model.Requests()) == 2 })
	process.Signal(os.Interrupt)
	process.Wait().Exits(130).Prints("1/1", "not run").Says("stopped after 1 of 20 runs")
}

func TestEvalAndCheckReportFaults(t *testing.T) {
	t.Parallel()
	b := newBench(t)
	b.Write("e.yaml", "cases:\n  - prompt: hot\n    expect: {never: reed}")
	b.Run(b.flags("eval", "e.yaml")...).Exits(2).Says("e.yaml:3", `did you mean "read"`)
	b.Write("c.yaml", "- {name: a <b>, tool: read, expect: {contains: cold}}\n- {tool: read}")
	b.Run("mcp", "check", "c.yaml", "--mcp", b.server.URL, "--junit", "out.xml").Exits(1)
	if report := b.Read("out.xml"); !strings.Contains(report, `tests="2" failures="1"`) || !strings.Contains(report, "a &lt;b&gt;") || len(b.model.Requests()) > 0 {
		t.Errorf("after %d requests the report is\n%s", len(b.model.Requests()), report)
	}
}

func TestMaxCostBoundsAWholeEval(t *testing.T) {
	t.Parallel()
	home := storytest.New(t)
	model := providertest.New(t, providertest.Text("yes").Usage(provider.Usage{Input: 1000, Output: 1}))
	home.Configure("[prices.test-model]\ninput = 100\noutput = 0\n")
	home.Write("e.yaml", "cases: {prompt: hot}")
	home.Run(append(model.Flags(), "eval", "e.yaml", "--concurrency", "1", "--max-cost", "0.25")...).Exits(3).Prints("3/3", "$0.30 in all")
}
