package stories

import (
	"strings"
	"testing"

	"github.com/triptych/triptych/mcpconn/mcptest"
	"github.com/triptych/triptych/provider/providertest"
	"github.com/triptych/triptych/ui/stories/internal/storytest"
)

func TestAMessageJoinsTheTurnAndAHeldOneWaitsForItsEnd(t *testing.T) {
	t.Parallel()
	release := make(chan struct{})
	model := providertest.New(t,
		providertest.Text("Looking.").Until(release).Calls(providertest.Call{Name: "echo", Arguments: `{"message":"x"}`}),
		providertest.Text("First answer."), providertest.Text("Second answer."))
	screen := plantScreen(storytest.New(t), model, mcptest.New(t), "--yes").Say("go").See("Looking.").
		Type("afterwards").Press("alt+q").Say("in metric units").See("1 message for the next request", "1 message queued")
	close(release)
	screen.See("during the turn", "Second answer.").Gone("1 message").Quit()
	if requests := model.Requests(); requests[1].Last() != "in metric units" || requests[2].Last() != "afterwards" {
		t.Errorf("the model got %q and then %q", requests[1].Last(), requests[2].Last())
	}
}

func TestASentenceRefusesACallAndEscapeStopsTheTurn(t *testing.T) {
	t.Parallel()
	server, call := mcptest.New(t), callOf("echo", `{"message":"x"}`)
	model := providertest.New(t, call, call, providertest.Text("Never sent."))
	screen := plantScreen(storytest.New(t), model, server).Say("go").Answer("y once").Type("and why that one?").
		See("refuses the call with this reason").Press("enter").See("refused", "y once").
		Type("keep me").Press("esc").Gone("y once").See("stopped", "> keep me").Press("ctrl+c")
	if requests := model.Requests(); len(requests) != 2 || !strings.Contains(requests[1].Last(), "and why that one?") || len(server.Calls()) > 0 {
		t.Errorf("%d requests and %d calls", len(requests), len(server.Calls()))
	}
	screen.Quit()
}

func TestOneKeyAllowsTheRestOfAReply(t *testing.T) {
	t.Parallel()
	echo := providertest.Call{Name: "echo", Arguments: `{"message":"x"}`}
	server, model := mcptest.New(t), providertest.New(t, providertest.Calls(echo, echo, echo), providertest.Calls(echo))
	screen := plantScreen(storytest.New(t), model, server).Say("go").Answer("1 of 3", "alt+y").Gone("of 3").See("y once")
	if len(server.Calls()) != 3 {
		t.Errorf("%d calls ran", len(server.Calls()))
	}
	screen.Press("esc").Gone("y once").Quit()
}

func TestAGrantForCommandsIsListedAndRevoked(t *testing.T) {
	t.Parallel()
	echo := func(rest string) providertest.Reply { return callOf("bash", `{"command":"echo `+rest+`"}`) }
	model := providertest.New(t, echo("1"), echo("2"), echo("3; true"), providertest.Text("Enough."), echo("4"))
	storytest.New(t).Screen(append(model.Flags(), "--bash-enabled")...).See("Servers").Say("go").
		Answer("command: echo 1", "a", "down").See("begin with `echo`", "any further arguments", "in this folder").Press("enter").
		Answer("command: echo 3; true", "n").See("bash echo 2 → 2", "Enough.").
		Say("/approvals").See("begin with `echo`", "with any arguments").See("enter revoke").Press("enter").See("Revoked", "granted nothing").Press("enter").Gone("granted nothing").
		Say("again").See("command: echo 4").Press("esc").Gone("y once").Quit()
}

func TestTheUsersOwnCommandShowsItsOutputAsItComes(t *testing.T) {
	t.Parallel()
	home, model := storytest.New(t), providertest.New(t, providertest.Text("Seen."))
	home.Write("job.sh", "echo begun; while [ ! -e go-on ]; do sleep 0.05; done; echo ended; exit 3")
	screen := home.Screen(model.Flags()...).See("Servers").Say("!sh job.sh").See("│ begun").Lacks("ended")
	home.Write("go-on", "")
	screen.See("exit 3", "│ ended").Press("tab", "a").See("[@bash result").Say("why?").See("Seen.").Quit()
	if request := model.Requests()[0]; !strings.Contains(request.Last(), "$ sh job.sh") || !strings.Contains(request.Last(), "ended") ||
		strings.Contains(strings.Join(request.ToolNames(), " "), "bash") {
		t.Errorf("the model got %q, with the tools %q", request.Last(), request.ToolNames())
	}
}

func TestTheScreenLetsAnAgentWorkPastTenCalls(t *testing.T) {
	t.Parallel()
	var script []providertest.Reply
	for range 12 {
		script = append(script, callOf("echo", `{"message":"x"}`))
	}
	model := providertest.New(t, append(script, providertest.Text("All done."))...)
	plantScreen(storytest.New(t), model, mcptest.New(t), "--yes").Say("go").See("All done.").Quit()
}

func TestOpenReasoningIsRemembered(t *testing.T) {
	t.Parallel()
	home, thought := storytest.New(t), providertest.Reasoning("**The gist**\n\nThe details.").Text("Answer.")
	screen := home.Screen(providertest.New(t, thought).Flags()...).See("Servers").Say("go").See("The gist", "Answer.").Gone("The details.").
		Press("ctrl+t").See("The details.")
	storytest.Until(t, "the choice is saved", func() bool { return home.Exists(home.ConfigDir + "/config.toml") })
	screen.Quit()
	home.Screen(providertest.New(t, thought).Flags()...).See("Servers").Say("go").See("Answer.").Gone("esc stop").See("The details.").Quit()
}

func TestApprovalsListsTheRulesToo(t *testing.T) {
	t.Parallel()
	home, model := storytest.New(t), providertest.New(t)
	home.Screen(append(model.Flags(), "--allow=webfetch", "--deny=readfile")...).Say("/approvals").Match(`Allowed by .*: webfetch`).Match(`Denied by .*: readfile`).Press("esc").Quit()
	home.Screen(append(model.Flags(), "--yes")...).Say("/approvals").See("every call that is not denied runs")
}
