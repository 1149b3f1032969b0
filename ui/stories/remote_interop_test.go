//go:build interop

package stories

import (
	"fmt"
	"os"
	"testing"
	"time"

	"github.com/triptych/triptych/ui/stories/internal/storytest"
)

// These run against the servers that .ci/interop.d starts, whose model is
// .ci/peers/scripted_model.py.

func peerVariable(t *testing.T, name string) string {
	t.Helper()
	value := os.Getenv(name)
	if value == "" {
		t.Fatalf("%s is not set; run this through .ci/interop", name)
	}
	return value
}

func TestRealLangflow(t *testing.T) {
	flows, key := peerVariable(t, "LANGFLOW_URL")+"/api/v1/run/", peerVariable(t, "LANGFLOW_KEY")
	realAgent(t, "langflow", flows+"agent", key)

	ask := func(flow, key string) *storytest.Result {
		return storytest.New(t).Run("ask", "hello", "--model-provider", "langflow", "--api-base", flows+flow, "--api-key", key)
	}
	t.Run("no model", func(*testing.T) { ask("echo", key).Succeeds().PrintsExactly("hello\n") })
	t.Run("wrong flow", func(*testing.T) { ask("absent", key).Exits(1).Says("404") })
	t.Run("wrong key", func(*testing.T) { ask("echo", "wrong-key-0123").Exits(1).Says("403", "key") })
}

func TestRealLangGraph(t *testing.T) {
	url := peerVariable(t, "LANGGRAPH_URL")
	realAgent(t, "langgraph", url, "unchecked-key")

	home := storytest.New(t)
	ask := func(graph string, args ...string) *storytest.Result {
		return home.Run(append([]string{"ask", "--model-provider", "langgraph", "--api-base", url, "--model", graph}, args...)...)
	}
	ask("nested", "add 1 2").Succeeds().PrintsExactly("The tool says 3\n")
	ask("careful", "go").Succeeds().PrintsExactly("Shall I go on?\n")
	ask("careful", "--continue", "yes").Succeeds().PrintsExactly("You said yes\n")
	ask("greeter", "hi", "--param", `config={"configurable":{"greeting":"Moin"}}`).Succeeds().PrintsExactly("Moin\n")
	ask("absent", "hi").Exits(1).Says("absent")
}

func realAgent(t *testing.T, framework, url, key string) {
	flags := []string{"--model-provider", framework, "--api-base", url, "--api-key", key}

	t.Run("pipeline", func(t *testing.T) {
		home := storytest.New(t)
		home.Write("in.csv", "question\nadd 2 3\nfail\nhello\n")
		home.Write("p.yaml", fmt.Sprintf(`- block_type: AgentBlock
  block_config: {block_name: a, agent_framework: %s, agent_url: %q, agent_api_key: %s, input_cols: [question], async_mode: true, max_retries: 0}
- block_type: AgentResponseExtractorBlock
  block_config: {block_name: x, agent_framework: %[1]s, input_cols: [agent_response], extract_tool_trace: true}
`, framework, url, key))
		home.Run(batchArgs()...).Exits(1).Says("1 of 3 rows failed")
		outputHas(t, home, `[#(x_text%"*The tool says 5").question,#(a_error%"*the model broke*").question,2.x_text]`, `["add 2 3","fail","Heard: hello"]`)
		outputHas(t, home, `0.x_tool_trace.#(type=="tool_use").type`, `"tool_use"`)
		home.Run("sessions", "import", "out.jsonl", "--row", "1").Succeeds()
		home.Run("sessions", "search", "says").Succeeds().Prints("The tool")
	})

	t.Run("ask", func(t *testing.T) {
		home := storytest.New(t)
		home.Run(append(flags, "ask", "add 2 3")...).Succeeds().PrintsExactly("The tool says 5\n").Says("[tool] add")
		home.Run(append(flags, "ask", "--continue", "again")...).Succeeds().PrintsExactly("Heard: add 2 3 / again\n")
		home.Run(append(flags, "ask", "anew")...).Succeeds().PrintsExactly("Heard: anew\n")
		home.Run(append(flags, "ask", "fail")...).Exits(1).Says("the model broke")
	})

	t.Run("retry", func(t *testing.T) {
		screen := storytest.New(t).Screen(flags...).See("Conversation")
		screen.Say("one").See("Heard: one").Gone("esc stop").Say("two").See("Heard: one / two").Gone("esc stop")
		if screen.Press("tab", "r"); framework == "langflow" {
			screen.See("cannot take messages back", "Heard: one / two / two")
		} else {
			screen.See("a thread of its own", "2/2").Gone("esc stop").See("Heard: one / two").Lacks("two / two")
		}
	})

	t.Run("screen", func(t *testing.T) {
		home := storytest.New(t)
		screen := home.Screen(flags...).See("Conversation")
		screen.Say("add 2 3").See("The tool says 5").Match(`remote.*add|add.*remote`).Gone("esc stop")
		screen.Say("slow " + home.Path("ticks")).See("tick tick tick").Press("esc").Gone("esc stop")
		// Left alone, the model would add 600 ticks to the file, ten a second.
		storytest.Until(t, "the server ends the run", func() bool {
			before := home.Read("ticks")
			time.Sleep(2 * time.Second)
			return home.Read("ticks") == before
		})
		if ticks := len(home.Read("ticks")); ticks > 200 {
			t.Errorf("the run went on for %d ticks", ticks)
		}
		screen.Say("more").See("Heard: add 2 3").Quit()
	})
}
