package stories

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/triptych/triptych/provider/providertest"
	frameworks "github.com/triptych/triptych/provider/remote"
	"github.com/triptych/triptych/ui/stories/internal/storytest"
)

// A remoteRun is a run that a hosted agent was asked for.
type remoteRun struct{ conversation, key, body string }

// hostedAgent replays a stream that was recorded from the real server, and
// returns the flags that reach it. For "wait" it stops halfway until the client hangs up.
func hostedAgent(t *testing.T, framework string) (flags []string, runs chan remoteRun, hungUp chan struct{}) {
	t.Helper()
	file := map[string]string{"langflow": "tools.stream", "langgraph": "tools.sse"}[framework]
	stream, err := os.ReadFile("../../provider/" + framework + "/testdata/" + file)
	if err != nil {
		t.Fatal(err)
	}
	runs, hungUp = make(chan remoteRun, 10), make(chan struct{})
	web := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		if r.URL.Path == "/threads" || strings.HasSuffix(r.URL.Path, "/cancel") {
			fmt.Fprintf(w, `{"thread_id":%q,"values":{"messages":[{}]}}`, gjson.GetBytes(body, "thread_id").Str)
			return
		}
		runs <- remoteRun{r.URL.Path + gjson.GetBytes(body, "session_id").Str, r.Header.Get("X-Api-Key"), string(body)}
		if !strings.Contains(string(body), `"wait"`) {
			_, _ = w.Write(stream)
			return
		}
		_, _ = w.Write(stream[:len(stream)/2])
		_ = http.NewResponseController(w).Flush()
		<-r.Context().Done()
		close(hungUp)
	}))
	t.Cleanup(func() { web.CloseClientConnections(); web.Close() })
	return []string{"--model-provider", framework, "--api-base", web.URL, "--model", "helper"}, runs, hungUp
}

func TestAskKeepsOneRemoteConversation(t *testing.T) {
	t.Parallel()
	for _, framework := range []string{"langflow", "langgraph"} {
		flags, runs, _ := hostedAgent(t, framework)
		home := storytest.New(t)
		home.Configure(`api_key = "key-of-a-model"`)
		home.Env["OPENAI_API_KEY"] = "key-of-openai"
		home.Run(append(flags, "ask", "first")...).Succeeds().PrintsExactly("The tool says 5\n").Says("[tool] add")
		home.Env[strings.ToUpper(framework)+"_API_KEY"] = "key-of-the-agent"
		home.Run(append(flags, "ask", "--continue", "second")...).Succeeds()
		home.Run(append(flags, "ask", "third")...).Succeeds()

		first, second, third := <-runs, <-runs, <-runs
		if first.conversation != second.conversation || first.conversation == third.conversation || strings.Contains(second.body, "first") {
			t.Errorf("%s was sent %+v", framework, []remoteRun{first, second, third})
		}
		if first.key != "" || second.key != "key-of-the-agent" {
			t.Errorf("%s was given the keys %q and %q", framework, first.key, second.key)
		}
		home.Run("ask", "--model-provider", framework, "hi").Exits(2).Says("--api-base")
		home.Run(append(flags, "ask", "--memory", "hi")...).Succeeds().Says("has its own tools")
	}
}

func TestTheScreenShowsAndStopsARemoteAgent(t *testing.T) {
	t.Parallel()
	for _, framework := range []string{"langflow", "langgraph"} {
		flags, _, hungUp := hostedAgent(t, framework)
		screen := storytest.New(t).Screen(flags...).See("Conversation")
		screen.Say("wait").See("Let me add.").Press("esc")
		storytest.Until(t, "the run is cancelled", func() bool {
			select {
			case <-hungUp:
				return true
			default:
				return false
			}
		})
		screen.Gone("esc stop").Say("add 2 3").See("The tool says 5").Match(`remote.*add|add.*remote`).Quit()
	}
}

func TestTheLabSendsARemoteAgentNothingThatIsToRunNoTool(t *testing.T) {
	t.Parallel()
	const refusal = "is a remote agent"
	for _, framework := range frameworks.Names() {
		flags, runs, _ := hostedAgent(t, framework)
		flags = append(flags, "--debug-llm") // The log wraps the agent.
		home, model := storytest.New(t), providertest.New(t, providertest.Text("From a model"))
		screen := home.Screen(flags...).Say("add 2 3").See("The tool says 5").Gone("esc stop")
		screen.Say("/sample").See("not sampled", refusal).Say("/versus").See("other models").Type("twin").Press("ctrl+s").See("Not run")
		screen.Press("esc").Gone("Not run").Press("tab", "tab", "X").See("1 call. The remote").Press("ctrl+s").See("Saved.").Press("esc").Quit()
		<-runs
		home.Screen(append(model.Flags(), "--continue")...).See("The tool says 5").Say("/sample").See("went to a remote agent").Quit()

		home.Run(append(model.Flags(), "ask", "hello")...).Succeeds()
		home.Screen(append(flags, "--continue")...).See("From a model").Say("/sample").See("not sampled", refusal).Quit()

		eval := func(file string) *storytest.Result {
			return home.Run(append(flags, "eval", home.Write("other.yaml", "runs: 2\n"+file))...)
		}
		eval("cases: {prompt: add, first_reply: true}").Exits(2).Says(refusal)
		eval("cases: {prompt: add, results: []}").Exits(2).Says(refusal)
		eval("cases: {prompt: add}\nvariants: {name: terse, system_prompt: Be terse.}").Exits(2).Says("remove the variants")
		if len(runs) > 0 {
			t.Errorf("%s was sent %+v", framework, <-runs)
		}
		home.Run(append(flags, "eval", "evals.yaml", "--runs", "2")...).Succeeds().Prints("2/2")
		if first, second := <-runs, <-runs; first.conversation == second.conversation {
			t.Errorf("%s: two runs share the conversation %s", framework, first.conversation)
		}
	}
}

func TestARemoteAgentHeedsTheRetryAndSilenceSettings(t *testing.T) {
	t.Parallel()
	flags, _, _ := hostedAgent(t, "langflow")
	home := storytest.New(t)
	home.Run(append(flags, "ask", "--idle-timeout", "0.2", "wait")...).Exits(1).Says("sent nothing for 200ms")

	var asked atomic.Int32
	busy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		asked.Add(1)
		w.WriteHeader(http.StatusTooManyRequests)
	}))
	defer busy.Close()
	home.Run("ask", "--model-provider", "langflow", "--api-base", busy.URL, "--max-retries", "1", "hi").Exits(1).Says("429")
	if asked.Load() != 2 {
		t.Errorf("it was asked %d times", asked.Load())
	}
}

func TestModelPicksAnotherAssistant(t *testing.T) {
	t.Parallel()
	flags, runs, _ := hostedAgent(t, "langgraph")
	screen := storytest.New(t).Screen(flags...).See("langgraph/helper")
	screen.Say("/model other").See("langgraph/other").Say("hi").See("The tool says 5").Quit()
	if run := <-runs; gjson.Get(run.body, "assistant_id").Str != "other" {
		t.Errorf("sent %s", run.body)
	}
}

func TestDoctorVouchesForARemoteAgentOnlyAfterACall(t *testing.T) {
	t.Parallel()
	for _, framework := range []string{"langflow", "langgraph"} {
		flags, runs, _ := hostedAgent(t, framework)
		home, doctor := storytest.New(t), append([]string{"doctor"}, flags...)
		home.Run(doctor...).Succeeds().Prints("was not contacted")
		if len(runs) > 0 {
			t.Errorf("%s was run without --call", framework)
		}
		home.Run(append(doctor, "--call")...).Succeeds().Prints("answered, in").Omits("not contacted")
	}
}
