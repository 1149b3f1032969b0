//go:build unix

package stories

import (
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
	screen.See("built 7 targets", "let the model go on").Gone("esc stop").Press("enter").See("It said: built 7 targets").Quit()
	if calls, cancels := server.Received("tools/call"), server.Received("tasks/cancel"); len(calls) != 1 || cancels != nil {
		t.Errorf("the server was sent the calls %q and the cancellations %q", calls, cancels)
	}
}
