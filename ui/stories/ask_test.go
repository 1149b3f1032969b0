package stories

import (
	"encoding/json"
	"net"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/triptych/triptych/mcpconn/mcptest"
	"github.com/triptych/triptych/provider"
	"github.com/triptych/triptych/provider/providertest"
	"github.com/triptych/triptych/ui/stories/internal/storytest"
)

// askWith is the command line of one turn against model.
func askWith(model *providertest.Server, args ...string) []string {
	return slices.Concat([]string{"ask"}, model.Flags(), args)
}

func callOf(name, arguments string) providertest.Reply {
	return providertest.Calls(providertest.Call{Name: name, Arguments: arguments})
}

// relayResult answers with the last tool result, so that a story can see what the model got.
func relayResult() providertest.Reply {
	return providertest.Func(func(request providertest.Request) providertest.Reply {
		return providertest.Text("Result: " + request.Last())
	})
}

// deadAddress is a loopback address that was ours a moment ago and has no listener now.
func deadAddress(t *testing.T) string {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer listener.Close()
	return "http://" + listener.Addr().String()
}

func TestAskPrintsOnlyTheAnswerToStdout(t *testing.T) {
	t.Parallel()
	server := mcptest.New(t)
	model := providertest.New(t,
		providertest.Reasoning("Pondering").Text("Let me set it.").Calls(providertest.Call{Name: "dp_set", Arguments: `{"point": "P2", "value": 1}`}),
		providertest.Text("It is set."))
	result := storytest.New(t).Run(askWith(model, "--yes", "--mcp", server.URL, "set it")...).Succeeds().
		PrintsExactly("It is set.\n").
		Says("Pondering", "assistant > Let me set it.", `[tool] dp_set -> dp-set {"point":"P2","value":1}`)
	if n := strings.Count(result.Stderr, "Let me set it."); n != 1 {
		t.Errorf("the text that came with the call was shown %d times", n)
	}
}

func TestAskAsJSON(t *testing.T) {
	t.Parallel()
	model := providertest.New(t,
		providertest.Reasoning("Pondering").Calls(providertest.Call{Name: "echo", Arguments: `{"message":"x"}`}).Usage(provider.Usage{Input: 10, Output: 2}),
		providertest.Text("Done.").Usage(provider.Usage{Input: 20, Output: 3}))
	var output struct {
		Messages []struct {
			Role      string `json:"role"`
			Reasoning string `json:"reasoning_content"`
		} `json:"messages"`
		Iterations int    `json:"iterations"`
		Reached    bool   `json:"max_iterations_reached"`
		SessionID  string `json:"session_id"`
		Usage      struct {
			Total int `json:"total_tokens"`
		} `json:"usage"`
	}
	storytest.New(t).Run(askWith(model, "--json", "--yes", "--mcp", mcptest.New(t).URL, "go")...).Succeeds().JSON(&output)
	var roles []string
	for _, message := range output.Messages {
		roles = append(roles, message.Role)
	}
	if want := []string{"system", "user", "assistant", "tool", "assistant"}; !slices.Equal(roles, want) {
		t.Fatalf("roles = %v, want %v", roles, want)
	}
	if output.Messages[2].Reasoning != "Pondering" || output.Iterations != 2 || output.Reached || output.SessionID == "" || output.Usage.Total != 35 {
		t.Errorf("output = %+v", output)
	}
}

func TestAskStopsAtTheIterationLimit(t *testing.T) {
	t.Parallel()
	model := providertest.New(t, callOf("echo", `{"message":"x"}`))
	storytest.New(t).Run(askWith(model, "--yes", "--max-iterations", "3", "--mcp", mcptest.New(t).URL, "go")...).
		Exits(3).Says("--max-iterations").PrintsExactly("")
	if n := len(model.Requests()); n != 3 {
		t.Errorf("%d model calls, want 3", n)
	}
}

func TestAskAppendsPipedInputAndFiles(t *testing.T) {
	t.Parallel()
	model, home := providertest.New(t), storytest.New(t)
	home.Write("notes.txt", "the valve is open")
	home.Pipe("piped text\n", askWith(model, "read @notes.txt")...).Succeeds()
	for _, want := range []string{"read @notes.txt", "the valve is open", "piped text"} {
		if prompt := model.Requests()[0].Last(); !strings.Contains(prompt, want) {
			t.Errorf("the prompt %q lacks %q", prompt, want)
		}
	}
}

func TestApprovalRules(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		flags []string
		runs  bool
		says  string
	}{
		"nobody to ask":    {nil, false, "--allow plant/echo"},
		"yes":              {[]string{"--yes"}, true, ""},
		"by name":          {[]string{"--allow", "nap,echo"}, true, ""},
		"by server":        {[]string{"--allow", "plant/*"}, true, ""},
		"another server's": {[]string{"--allow", "other/*"}, false, "--allow"},
		"deny wins":        {[]string{"--yes", "--allow", "echo", "--deny", "e*"}, false, "deny rule e*"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			server, model := mcptest.New(t), providertest.New(t, callOf("echo", `{"message":"x"}`), relayResult())
			result := storytest.New(t).Run(askWith(model, append(c.flags, "--mcp", "plant="+server.URL, "go")...)...).Succeeds().Says(c.says)
			if ran := len(server.Calls()) > 0; ran != c.runs {
				t.Errorf("ran = %v, want %v", ran, c.runs)
			}
			if !c.runs {
				result.Prints(`"success":false`)
			}
		})
	}
}

func TestAskAsksOnATerminal(t *testing.T) {
	t.Parallel()
	model := providertest.New(t, callOf("echo", `{"message":"x"}`), relayResult())
	storytest.New(t).Screen(askWith(model, "--mcp", "plant="+mcptest.New(t).URL, "go")...).
		See(`Run plant/echo {"message":"x"}`).Say("y").See("Result: ran echo").Exits(0)
}

func TestSettingsReachTheRequest(t *testing.T) {
	t.Parallel()
	model, home := providertest.New(t), storytest.New(t)
	home.Configure("temperature = 0.9\nmax_tokens = 50\n[profiles.terse]\nsystem_prompt = 'Be terse.'\ntools = ['none']\n")
	home.Run(askWith(model, "--profile", "terse", "--temperature", "0", "--param", "seed=7", "hi")...).Succeeds()
	request := model.Requests()[0]
	var body struct {
		Temperature *float64 `json:"temperature"`
		Seed        int      `json:"seed"`
	}
	if err := json.Unmarshal(request.Body, &body); err != nil {
		t.Fatal(err)
	}
	if body.Temperature == nil || *body.Temperature != 0 || body.Seed != 7 || len(request.Tools) != 0 || request.Messages[0].Content != "Be terse." {
		t.Errorf("request = %s", request.Body)
	}
}

func TestAGreetingIsSmall(t *testing.T) {
	t.Parallel()
	model := providertest.New(t)
	storytest.New(t).Run(askWith(model, "hello")...).Succeeds()
	if size := len(model.Requests()[0].Body); size >= 1600 {
		t.Errorf("a greeting takes %d bytes", size)
	}
}

func TestBadUsageIsExplained(t *testing.T) {
	t.Parallel()
	model := providertest.New(t)
	for want, args := range map[string][]string{
		"did you mean --temperature?":           {"ask", "--temprature", "1", "hi"},
		"--max-iterations takes a whole number": {"ask", "--max-iterations", "many", "hi"},
		"sessions":                              {"sesions"},
		"is not KEY=JSON":                       askWith(model, "--param", "seed", "hi"),
		"there is no prompt":                    askWith(model),
		"no model is set":                       {"ask", "hi"},
		"needs a terminal":                      {},
	} {
		storytest.New(t).Run(args...).Exits(2).Says(want).PrintsExactly("")
	}
	if n := len(model.Requests()); n != 0 {
		t.Errorf("%d requests were sent", n)
	}
}

func TestFailuresNameTheirCause(t *testing.T) {
	t.Parallel()
	home := storytest.New(t)
	home.Run(askWith(providertest.New(t, providertest.Fail(401, "bad key")), "hi")...).Exits(1).Says("401", "bad key")
	dead := deadAddress(t)
	home.Run("ask", "--model", "m", "--api-base", dead+"/v1", "--max-retries", "0", "hi").Exits(1).Says(strings.TrimPrefix(dead, "http://"))
	home.Run(askWith(providertest.New(t), "--mcp", "broken=no-such-program-anywhere", "hi")...).Succeeds().Says("broken", "no-such-program-anywhere")
}

func TestAnInterruptedAskExits130(t *testing.T) {
	t.Parallel()
	ask := storytest.New(t).Spawn(askWith(providertest.New(t, providertest.Reasoning("Pondering").Hang()), "hi")...)
	ask.Await("Pondering")
	ask.Signal(os.Interrupt)
	ask.Wait().Exits(130)
}

func TestHelpVersionAndCompletion(t *testing.T) {
	t.Parallel()
	home := storytest.New(t)
	home.Configure("this is no TOML") // none of these needs the settings
	home.Run("--version").Succeeds().Prints("triptych ")
	home.Run("--help").Succeeds().Prints("Examples", "--mcp", "sessions")
	for _, shell := range []string{"bash", "zsh", "fish"} {
		home.Run("completion", shell).Succeeds().Prints("__complete")
	}
	home.Run("__complete", "--api", "").Succeeds().Prints("chat\nresponses\nmessages\n")
}
