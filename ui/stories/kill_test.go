package stories

import (
	"context"
	"encoding/json"
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/triptych/triptych/mcpconn/mcptest"
	"github.com/triptych/triptych/provider"
	"github.com/triptych/triptych/provider/providertest"
	"github.com/triptych/triptych/session"
	"github.com/triptych/triptych/session/store"
	"github.com/triptych/triptych/ui/stories/internal/storytest"
)

var (
	kills    = flag.Int("kills", 36, "how many times TestKillsLoseNothing kills the binary")
	killSeed = flag.Uint64("kill-seed", 1, "the seed of its moments")
)

// killRig is a model that calls a tool twice and then answers, and that tool.
// Both count the milestones of a turn, so that kills reach all its parts on a machine of any speed.
type killRig struct {
	model *providertest.Server
	tools *mcptest.Server

	mu     sync.Mutex
	prompt string
	passed chan struct{} // takes a value at each milestone of prompt's turn
	runs   map[string]int
}

// turnMilestones are two requests, and the start and the end of two calls.
const turnMilestones = 6

func newKillRig(t *testing.T) *killRig {
	const gap = 3 * time.Millisecond
	rig := &killRig{tools: mcptest.New(t), runs: map[string]int{}}
	rig.tools.AddTool("write", "Write once", "", func(_ context.Context, arguments json.RawMessage) (string, error) {
		rig.mu.Lock()
		rig.runs[string(arguments)]++
		rig.mu.Unlock()
		rig.pass(string(arguments))
		time.Sleep(3 * gap)
		rig.pass(string(arguments))
		return "wrote " + string(arguments), nil
	})
	rig.model = providertest.New(t, providertest.Func(func(request providertest.Request) providertest.Reply {
		last := request.Messages[len(request.Messages)-1]
		rig.pass(last.Content)
		if last.Role == provider.RoleTool {
			return providertest.Text("Both ").Pause(gap).Text("are ").Pause(gap).Text("written.")
		}
		words := strings.Fields(last.Content) // unanswered prompts may come joined
		write := func(part string) providertest.Call {
			return providertest.Call{Name: "write", Arguments: `{"for":"` + words[len(words)-1] + part + `"}`}
		}
		return providertest.Reasoning("Two ").Pause(gap).Reasoning("writes.").Pause(gap).Calls(write("a"), write("b"))
	}))
	return rig
}

func (rig *killRig) pass(about string) {
	rig.mu.Lock()
	defer rig.mu.Unlock()
	if strings.Contains(about, rig.prompt) && len(rig.passed) < cap(rig.passed) {
		rig.passed <- struct{}{}
	}
}

func (rig *killRig) start(home *storytest.Home, prompt string) (*storytest.Process, <-chan struct{}) {
	rig.mu.Lock()
	defer rig.mu.Unlock()
	rig.prompt, rig.passed = prompt, make(chan struct{}, turnMilestones)
	return home.Spawn(append([]string{"ask", "--continue", "--yes", "--mcp", rig.tools.URL, prompt}, rig.model.Flags()...)...), rig.passed
}

func TestKillsLoseNothing(t *testing.T) {
	t.Parallel()
	const killsAStore = 12 // so that some kills meet a store that is being created
	dice, left := rand.New(rand.NewPCG(*killSeed, 0)), map[string]int{}
	for done := 0; done < *kills; done += killsAStore {
		t.Run(fmt.Sprint(done), func(t *testing.T) {
			home, rig := storytest.New(t), newKillRig(t)
			for n := range min(killsAStore, *kills-done) {
				prompt := fmt.Sprintf("prompt-%d-", n)
				process, passed := rig.start(home, prompt)
				milestones, longest := dice.IntN(turnMilestones+1), 12*time.Millisecond
				if milestones == 0 {
					longest = 80 * time.Millisecond // start-up
				}
				for range milestones {
					select {
					case <-passed:
					case <-time.After(storytest.Patience):
						t.Fatalf("the chat is stuck at %s:\n%s", prompt, process.Stderr())
					}
				}
				time.Sleep(time.Duration(dice.Int64N(int64(longest))))
				if victim, err := os.FindProcess(process.PID()); err == nil && process.Running() {
					_ = victim.Kill() // it may just have ended
				}
				process.Wait()
				left[rig.audit(t, home, prompt)]++
			}
			last, _ := rig.start(home, "the-end-")
			last.Wait().Succeeds().Prints("Both are written.").Omits("damaged")
			rig.audit(t, home, "the-end-")
			rig.auditLastRequest(t)
		})
	}
	t.Logf("seed %d; what the kills left: %v", *killSeed, left)
}

// audit holds the store to all that the model and the server have seen, and says where prompt's turn ends.
func (rig *killRig) audit(t *testing.T, home *storytest.Home, prompt string) string {
	var path []session.Entry
	switch chats := listChats(home); len(chats) {
	case 0:
	case 1:
		chat, err := store.Parse([]byte(home.Run("sessions", "export", chats[0].ID, "--json").Succeeds().Stdout))
		if err != nil {
			t.Fatalf("after %s the chat is not valid: %v", prompt, err)
		}
		path = chat.Path()
	default:
		t.Fatalf("after %s there are %d chats", prompt, len(chats))
	}
	stored := func(holds func(session.Entry) bool) bool { return slices.ContainsFunc(path, holds) }
	for _, request := range rig.model.Requests() {
		for _, m := range request.Messages {
			for word := range strings.FieldsSeq(m.Content) {
				said := m.Role == provider.RoleUser && strings.HasPrefix(word, "prompt-") || m.Role == provider.RoleTool && strings.HasPrefix(word, `{"for"`)
				if said && !stored(func(e session.Entry) bool { return strings.Contains(e.Message.Content, word) }) {
					t.Fatalf("after %s, %s is lost, which the model was sent", prompt, word)
				}
			}
		}
	}
	rig.mu.Lock()
	defer rig.mu.Unlock()
	for arguments, runs := range rig.runs {
		if runs > 1 {
			t.Fatalf("after %s, write %s has run %d times", prompt, arguments, runs)
		}
		if !stored(func(e session.Entry) bool {
			return e.Tool != nil && e.Tool.Arguments == arguments && !e.Started.IsZero()
		}) {
			t.Fatalf("after %s, write %s has run, and the store does not know", prompt, arguments)
		}
	}
	if !stored(func(e session.Entry) bool { return e.Message.Content == prompt }) {
		return "nothing sent"
	}
	last := path[len(path)-1]
	return fmt.Sprintf("%s-%s", last.Kind, last.Status)
}

// auditLastRequest checks that the model is never told that a call which ran did not.
func (rig *killRig) auditLastRequest(t *testing.T) {
	requests, arguments := rig.model.Requests(), map[string]string{}
	rig.mu.Lock()
	defer rig.mu.Unlock()
	for _, m := range requests[len(requests)-1].Messages {
		for _, call := range m.ToolCalls {
			arguments[call.ID] = call.Arguments
		}
		if rig.runs[arguments[m.ToolCallID]] > 0 && !strings.HasPrefix(m.Content, "wrote") && !strings.Contains(m.Content, "outcome unknown") {
			t.Errorf("write %s ran, but the model is told %s", arguments[m.ToolCallID], m.Content)
		}
	}
}

func TestAKilledReplyKeepsWhatItHadSaid(t *testing.T) {
	t.Parallel()
	home := storytest.New(t)
	model := providertest.New(t, providertest.Text("The first half ").Hang(), providertest.Text("ok"))
	process := home.Spawn(append([]string{"ask", "tell me"}, model.Flags()...)...)
	storytest.Until(t, "the silent stream is saved", func() bool { return home.Run("sessions", "search", "half").Stdout != "" })
	process.Signal(os.Kill)
	process.Wait()
	askStored(home, model, "--continue", "go on").Succeeds()
	home.Run("sessions", "show", listChats(home)[0].ID).Prints("interrupted, partial", "The first half", "go on")
}
