package stories

import (
	"context"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/triptych/triptych/mcpconn/mcptest"
	"github.com/triptych/triptych/provider"
	"github.com/triptych/triptych/provider/providertest"
	"github.com/triptych/triptych/ui/stories/internal/storytest"
)

// A gaugeChat is a stored turn in which the model read a gauge and repeated what it gave.
type gaugeChat struct {
	home  *storytest.Home
	model *providertest.Server
	tools *mcptest.Server
	level atomic.Int32
}

func newGaugeChat(t *testing.T) *gaugeChat {
	g := &gaugeChat{home: storytest.New(t), tools: mcptest.New(t)}
	g.level.Store(40)
	g.tools.AddTool("gauge", "Read a gauge", `{"type":"object","properties":{"tank":{"type":"string"}}}`,
		func(_ context.Context, arguments json.RawMessage) (string, error) {
			var asked struct{ Tank string }
			err := json.Unmarshal(arguments, &asked)
			return fmt.Sprint(asked.Tank, " holds ", g.level.Load()), err
		})
	g.model = providertest.New(t, providertest.Func(func(request providertest.Request) providertest.Reply {
		if request.Messages[len(request.Messages)-1].Role == provider.RoleTool {
			return providertest.Text(request.Model + " says " + request.Last())
		}
		return providertest.Reasoning("The gauge will know.").Calls(providertest.Call{Name: "gauge", Arguments: `{"tank":"Ada's"}`})
	}))
	g.home.Run(slices.Concat([]string{"ask", "How full?"}, g.flags())...).Succeeds()
	return g
}

func (g *gaugeChat) flags() []string {
	return append(g.model.Flags(), "--mcp", "site="+g.tools.URL, "--allow", "site/*")
}

// trace reopens the chat, with the keyboard on the last row of the trace.
func (g *gaugeChat) trace(flags ...string) *storytest.Screen {
	screen := g.home.Screen(slices.Concat([]string{"--continue"}, g.flags(), flags)...)
	return screen.See("site/gauge", "Read a gauge").Press("tab", "tab").See("r rerun")
}

// lastCopied waits for the terminal's clipboard to start with prefix.
func lastCopied(t *testing.T, screen *storytest.Screen, prefix string) (text string) {
	storytest.Until(t, prefix+" is copied", func() bool {
		for _, match := range regexp.MustCompile(`\x1b]52;c;([\w+/=]*)[\a\x1b]`).FindAllStringSubmatch(screen.Output(), -1) {
			decoded, _ := base64.StdEncoding.DecodeString(match[1])
			text = string(decoded)
		}
		return strings.HasPrefix(text, prefix)
	})
	return text
}

func TestAStoredTraceTellsTheWholeStory(t *testing.T) {
	t.Parallel()
	screen := newGaugeChat(t).trace()
	screen.Press("enter").See("HTTP 200", "Bearer [redacted]")
	screen.Press("tab").Match(`\+ +"content": "Ada's holds 40"`).Lacks(`+      "content": "How full?"`)
	screen.Press("tab").See(`"model": "test-model"`)
	screen.Press("tab").See("data: {")
	screen.Press("K").See("allow rule site/*", "The gauge will know.", "tank: Ada's", "Ada's holds 40", "tools/call")
	screen.Press("esc").Gone("On the wire").Type("/server:site").Gone("model 1").See("site/gauge")
	if strings.Contains(screen.Output(), providertest.Key) {
		t.Error("the key was shown")
	}
}

func TestRerunShowsADiffAndAsksFirst(t *testing.T) {
	t.Parallel()
	g := newGaugeChat(t)
	g.level.Store(55)
	screen := g.trace().Press("up", "r").See("Run site/gauge again?")
	if len(g.tools.Calls()) != 1 {
		t.Fatal("a tool that may write ran at one key")
	}
	screen.Press("y").See("-Ada's holds 40", "+Ada's holds 55")
	screen.Press("esc").Gone("+Ada's").Press("e").See("tank").Type(" tank").Press("ctrl+s").See("-Ada's holds 40", "+Ada's tank holds 55")
	screen.Press("esc").Gone("+Ada's").Press("tab", "tab").Quit()

	screen = g.trace().Press("up", "enter", "tab").See("-Ada's holds 40", "+Ada's holds 55")
	if n := len(g.model.Requests()); n != 2 {
		t.Errorf("the model has had %d requests", n)
	}
	screen.Press("w").See("What if site/gauge").Press("ctrl+s").See("says Ada's holds 55", "edited")
}

func TestWhatIfGoesOnFromAnEditedResult(t *testing.T) {
	t.Parallel()
	g := newGaugeChat(t)
	screen := g.trace().Press("up", "w").See("What if site/gauge").Type("No, ").Press("ctrl+s")
	screen.See("says No, Ada's holds 40", "edited", "2/2").Gone("esc stop")
	screen.Press("[").See("says Ada's holds 40", "1/2").Lacks("edited")
	screen.Press("home", "]").See("says No,", "2/2").Press("tab", "tab").Quit()
	if n := len(g.tools.Calls()); n != 1 {
		t.Errorf("the tool has run %d times", n)
	}
	g.home.Run("sessions", "export", listChats(g.home)[0].ID).Prints("site/gauge (edited)", "says No,", "# Branch 2", "says Ada's")
}

func TestRetryOnAnotherModelAndEditEachMakeABranch(t *testing.T) {
	t.Parallel()
	g := newGaugeChat(t)
	screen := g.trace("--model", "other").Press("r").See("other says Ada's", "2/2").Gone("esc stop")
	screen.Press("[").See("test-model says", "1/2")
	screen.Press("home", "e").See("Edit the prompt").Type("Quick! ").Press("ctrl+s").See("Quick!", "other says", "2/2")
	if body := lastRequestBody(g.model); strings.Count(body, "How full?") != 1 {
		t.Errorf("the first branch was sent too: %s", body)
	}
}

func TestStepModePausesBeforeEachCall(t *testing.T) {
	t.Parallel()
	g := newGaugeChat(t)
	screen := g.home.Screen(g.flags()...).See("Read a gauge").Say("/step").See("Step mode is on").Say("And now?")
	for _, step := range []struct {
		row             string
		requests, calls int
	}{{"model waiting", 2, 1}, {"site/gauge waiting", 3, 1}, {"model waiting", 3, 2}} {
		screen.See(step.row, "c continue")
		if requests, calls := len(g.model.Requests()), len(g.tools.Calls()); requests != step.requests || calls != step.calls {
			t.Fatalf("at %s there are %d requests and %d calls", step.row, requests, calls)
		}
		screen.Answer(step.row, "space")
	}
	screen.See("says Ada's holds 40")
}

func TestCopiedCommandsAndSavedChecksRun(t *testing.T) {
	t.Parallel()
	g := newGaugeChat(t)
	screen := g.trace().Press("c")
	if curl := lastCopied(t, screen, "curl "); strings.Contains(curl, providertest.Key) || !strings.Contains(curl, `"$API_KEY"`) {
		t.Errorf("copied %s", curl)
	}
	shell := func(line string) *storytest.Result {
		return g.home.Start(g.home.Command("sh", "-c", `"$0"`+strings.TrimPrefix(line, "triptych"), storytest.Binary(t))).Wait()
	}
	shell(lastCopied(t, screen.Press("up", "c"), "triptych mcp call")).Succeeds().PrintsExactly("Ada's holds 40\n")

	screen.Press("x").See("as a check").Press("ctrl+s").See("Saved.")
	heading, _, _ := strings.Cut(g.home.Read("checks.yaml"), "\n")
	command := strings.TrimPrefix(heading, "# Run these with: ")
	shell(command).Succeeds().Prints("1 passed")
	g.level.Store(0)
	shell(command).Exits(1).Prints("-Ada's holds 40", "+Ada's holds 0")
}
