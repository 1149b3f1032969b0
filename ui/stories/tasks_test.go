//go:build unix

package stories

import (
	"strings"
	"syscall"
	"testing"

	"github.com/triptych/triptych/mcpconn/mcptest"
	"github.com/triptych/triptych/provider/providertest"
	"github.com/triptych/triptych/ui/stories/internal/storytest"
)

// builder returns a home whose model calls build, and then repeats the result that it was given.
func builder(t *testing.T) (*storytest.Home, *mcptest.TaskServer) {
	home, server := storytest.New(t), mcptest.NewTaskServer(t)
	model := providertest.New(t, providertest.Func(func(r providertest.Request) providertest.Reply {
		if results := r.Results(); len(results) > 0 {
			return providertest.Text("It said: ", results[0])
		}
		return providertest.Calls(providertest.Call{Name: "build", Arguments: "{}"})
	}))
	home.Env["OPENAI_API_KEY"], home.Env["OPENAI_BASE_URL"] = providertest.Key, model.URL
	home.Configure("model = \"test-model\"\nallow = [\"build\"]\n")
	home.Run("mcp", "add", "ci", server.URL).Succeeds()
	return home, server
}

func TestATaskShowsItsStatusAsksAndIsCancelledByEsc(t *testing.T) {
	t.Parallel()
	home, server := builder(t)
	screen := home.ScreenIn(wide).Say("build it").See("compiling 3 of 7")
	screen.Press("esc")
	storytest.Until(t, "the task is cancelled", func() bool { return len(server.Received("tasks/cancel")) == 1 })
	screen.See("stopped")
	server.Set(mcptest.TaskAsking)
	screen.Say("/call build {}").See("Which target?")
	if updates := server.Received("tasks/update"); updates != nil {
		t.Errorf("it answered for the user: %q", updates)
	}
}

func TestAReopenedChatFetchesATaskThatWasLeftRunning(t *testing.T) {
	t.Parallel()
	home, server := builder(t)
	screen := home.ScreenIn(wide).Say("build it").See("compiling 3 of 7")
	screen.Press("ctrl+d").Exits(0)
	screen = home.ScreenIn(wide, "--continue").See("compiling 3 of 7")
	server.Set(mcptest.TaskDone)
	screen.See("built 7 targets", "let the model continue").Gone("esc stop").Press("enter").See("It said: built 7 targets").Quit()
	if calls, cancels := server.Received("tools/call"), server.Received("tasks/cancel"); len(calls) != 1 || cancels != nil {
		t.Errorf("the server was sent the calls %q and the cancellations %q", calls, cancels)
	}
}

func TestAskFetchesATaskThatFinishedAfterAKillAndWaitsForNoOther(t *testing.T) {
	t.Parallel()
	for state, want := range map[string]string{mcptest.TaskDone: "built 7 targets", mcptest.TaskForgotten: "may have run"} {
		home, server := builder(t)
		run := home.Spawn("ask", "build it")
		storytest.Until(t, "the task is polled", func() bool { return server.Received("tasks/get") != nil })
		run.Signal(syscall.SIGKILL)
		run.Wait()
		home.Run("ask", "--continue", "and?").Succeeds().Prints("still working")
		server.Set(state)
		home.Run("ask", "--continue", "and now?").Succeeds().Prints(want)
		polls := len(server.Received("tasks/get"))
		home.Run("ask", "--continue", "thanks").Succeeds().Prints(want)
		if len(server.Received("tasks/get")) != polls || server.Received("tasks/cancel") != nil {
			t.Errorf("%s: a task that had ended was polled, or one was cancelled", strings.Fields(state)[0])
		}
	}
}
