package stories

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/triptych/triptych/mcpconn/mcptest"
	"github.com/triptych/triptych/provider/providertest"
	"github.com/triptych/triptych/ui/stories/internal/storytest"
)

func batchArgs(more ...string) []string {
	return append([]string{"batch", "p.yaml", "--input", "in.csv", "--output", "out.jsonl"}, more...)
}

// batchHome has a pipeline that takes 4 rows at a time, and questions from q1 on.
func batchHome(t testing.TB, model *providertest.Server, rows int) *storytest.Home {
	t.Helper()
	home := storytest.New(t)
	home.Write("p.yaml", fmt.Sprintf(`- block_type: MCPAgentBlock
  block_config:
    block_name: op
    mcp_server_url: %s
    model: openai/m
    api_base: %s
    api_key: %s
    max_concurrency: 4
    input_cols: [question]
    output_cols: [trace]
`, mcptest.New(t).URL, model.URL, providertest.Key))
	input := []byte("id,question\n")
	for n := 1; n <= rows; n++ {
		input = fmt.Appendf(input, "%03d,q%d\n", n, n)
	}
	home.Write("in.csv", string(input))
	return home
}

// outputHas checks a gjson path into the rows of out.jsonl.
func outputHas(t *testing.T, home *storytest.Home, path, want string) {
	t.Helper()
	rows := "[" + strings.ReplaceAll(strings.TrimSpace(home.Read("out.jsonl")), "\n", ",") + "]"
	if got := gjson.Get(rows, path).Raw; got != want {
		t.Errorf("%s is %s, want %s", path, got, want)
	}
}

func TestBatchGoesOnAfterAKillOrAnInterrupt(t *testing.T) {
	t.Parallel()
	for signal, code := range map[os.Signal]int{os.Kill: -1, os.Interrupt: 130} {
		var asked atomic.Int32
		model := providertest.New(t, providertest.Func(func(r providertest.Request) providertest.Reply {
			if n := asked.Add(1); 10 < n && n <= 14 {
				return providertest.Text().Hang()
			}
			return providertest.Text("re: " + r.Last())
		}))
		home := batchHome(t, model, 30)
		first := home.Spawn(batchArgs()...)
		storytest.Until(t, "four rows are in flight", func() bool { return asked.Load() == 14 })
		first.Signal(signal)
		first.Wait().Exits(code)

		home.Run(batchArgs()...).Succeeds().PrintsExactly("").Says("30/30 rows", "wrote 30 rows to out.jsonl", "10 came from an earlier run")
		if asked.Load() != 34 {
			t.Errorf("after %v, 30 rows took %d requests", signal, asked.Load())
		}
		outputHas(t, home, "[#,0.id,29.trace.messages.1.content]", `[30,"001","re: q30"]`)
	}
}

func TestBatchRetriesOnlyWhatFailed(t *testing.T) {
	t.Parallel()
	var mended atomic.Bool
	model := providertest.New(t, providertest.Func(func(r providertest.Request) providertest.Reply {
		if r.Last() == "q2" && !mended.Load() {
			return providertest.Fail(400, "boom \x1b[2J")
		}
		return providertest.Text("ok")
	}))
	home := batchHome(t, model, 3)
	home.Run(batchArgs()...).Exits(1).Says("row 2: op: HTTP 400", "1 of 3 rows failed").Omits(providertest.Key)
	mended.Store(true)
	home.Run(batchArgs()...).Succeeds()
	if requests := model.Requests(); len(requests) != 4 || requests[3].Last() != "q2" {
		t.Errorf("%d requests were made", len(requests))
	}
}

func TestBatchChecksFirst(t *testing.T) {
	t.Parallel()
	model := providertest.New(t)
	home := batchHome(t, model, 3)
	home.Run("batch", "p.yaml", "--input", "in.csv", "--dry-run").Succeeds().Prints("would run on 3 rows")
	home.Run("batch", "p.yaml", "--input", "in.csv").Exits(2).Says("--output")
	home.Run(batchArgs("--limit", "0")...).Exits(2).Says("--limit")
	home.Run(batchArgs("--model", "other")...).Exits(2).Says("--model has no effect on batch")
	home.Write("out.jsonl", "mine")
	home.Run(batchArgs("--restart")...).Exits(2).Says("out.jsonl exists")
	home.Write("in.csv", "id,questions\n1,q\n")
	home.Run(batchArgs()...).Exits(2).Says("p.yaml:9: block op: input_cols", `did you mean "questions"?`)
	if len(model.Requests()) > 0 || home.Read("out.jsonl") != "mine" {
		t.Error("a refused run had an effect")
	}
}

func TestBatchDrawsABarOnATerminal(t *testing.T) {
	t.Parallel()
	release := make(chan struct{})
	model := providertest.New(t, providertest.Func(func(r providertest.Request) providertest.Reply {
		switch r.Last() {
		case "q1":
			return providertest.Fail(400, "boom")
		case "q8":
			return providertest.Text().Until(release).Text("late")
		}
		return providertest.Text("ok")
	}))
	screen := batchHome(t, model, 8).Screen(batchArgs()...)
	screen.Match(`█+░+ 7/8 rows, [\d.]+ rows/\w+, \w+ left, 1 failed, [1-9]\S* tokens`).See("row 1: op: HTTP 400")
	close(release)
	screen.See("8/8 rows", "wrote 8 rows").Lacks("7/8")
}

func TestBatchUsesAProviderFromTheSettings(t *testing.T) {
	t.Parallel()
	model := providertest.New(t)
	home := batchHome(t, model, 1)
	home.Configure(fmt.Sprintf("[providers.lab]\nbase_url = %q\n", model.URL))
	home.Write("p.yaml", strings.NewReplacer("openai/m", "lab/m", model.URL, "null", providertest.Key, "null").Replace(home.Read("p.yaml")))
	home.Run(batchArgs()...).Succeeds()
	outputHas(t, home, "0.trace.messages.1.content", `"ok"`)
}

func TestTheExamplePipelineRunsOnThePlant(t *testing.T) {
	t.Parallel()
	model := providertest.New(t, providertest.Func(func(r providertest.Request) providertest.Reply {
		if len(r.Results()) > 0 {
			return providertest.Text("The plant says " + r.Last())
		}
		return providertest.Calls(providertest.Call{Name: "dp-get", Arguments: `{"point":"P2.FLOW"}`})
	}))
	home := storytest.New(t)
	home.Env["PLANT_TOKEN"], home.Env["OPENAI_BASE_URL"], home.Env["OPENAI_API_KEY"] = "plant-secret", model.URL, providertest.Key
	plant := home.Start(home.Command(storytest.Build(t, "docs/examples/plant"), "--transport", "streamable-http", "--port", "0"))
	home.Env["PLANT_URL"] = plant.Await(`listening on (\S+)\n`)[1]
	examples, err := filepath.Abs("../../docs/examples")
	if err != nil {
		t.Fatal(err)
	}
	run := []string{"batch", filepath.Join(examples, "pipeline.yaml"), "--input", filepath.Join(examples, "questions.csv"), "--output"}
	home.Run(append(run, "out.jsonl")...).Succeeds().Says("wrote 4 rows")
	outputHas(t, home, `#(trace.messages.4.content%"*14.4*")#.id`, `["1","2","3","4"]`)
	home.Run("sessions", "import", "out.jsonl", "--row", "2").Succeeds()
	home.Screen("--continue").See("What is the flow of pump 2?", "dp-get", "The plant says").Quit()

	home.Env["PLANT_TOKEN"] = "wrong-token"
	home.Run(append(run, "refused.jsonl")...).Exits(1).Says("401", "mcp_headers")
}
