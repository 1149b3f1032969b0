package stories

import (
	"image/color"
	"slices"
	"strings"
	"testing"

	"github.com/triptych/triptych/mcpconn/mcptest"
	"github.com/triptych/triptych/provider/providertest"
	"github.com/triptych/triptych/ui/stories/internal/storytest"
)

// plantScreen starts the chat with model and a server named plant, and waits until that is connected.
func plantScreen(home *storytest.Home, model *providertest.Server, server *mcptest.Server, flags ...string) *storytest.Screen {
	return home.Screen(slices.Concat(model.Flags(), []string{"--mcp", "plant=" + server.URL}, flags)...).Match(`plant .*\d+ tools`)
}

func TestFromAPromptThroughAnApprovalToTheAnswer(t *testing.T) {
	t.Parallel()
	server, model := mcptest.New(t), providertest.New(t, callOf("echo", `{"message":"ping"}`), relayResult())
	screen := plantScreen(storytest.New(t), model, server).See("Conversation", "Trace", "Servers").Say("go").See("always", "ping")
	if len(server.Calls()) != 0 {
		t.Fatal("the tool ran before its approval")
	}
	screen.Answer("always", "y").See("Result: ran echo", "plant/echo", "context").Quit()
}

func TestAlwaysIsRememberedUntilTheServerChanges(t *testing.T) {
	t.Parallel()
	home, server := storytest.New(t), mcptest.New(t)
	script := func() *providertest.Server {
		return providertest.New(t, callOf("echo", `{"message":"x"}`), relayResult())
	}
	plantScreen(home, script(), server).Say("go").Answer("always", "a", "down", "enter").See("Result: ran echo").Quit()
	home.Run(askWith(script(), "--mcp", "plant="+server.URL, "go")...).Prints("Result: ran echo")
	home.Run(askWith(script(), "--mcp", "plant="+mcptest.New(t).URL, "go")...).Prints(`"success":false`)
}

func TestAlwaysForBashLastsOneChat(t *testing.T) {
	t.Parallel()
	call := callOf("bash", `{"command":"echo hi"}`)
	model := providertest.New(t, call, call, providertest.Text("Ran twice."), call, relayResult())
	storytest.New(t).Screen(append(model.Flags(), "--bash-enabled")...).See("Servers").
		Say("go").Answer("always", "a", "enter").See("Ran twice.").
		Say("/new").Gone("Ran twice.").Say("go").Answer("always", "n").See("the user refused").Quit()
}

func TestEscapeStopsAToolAndTheChatGoesOn(t *testing.T) {
	t.Parallel()
	server, model := mcptest.New(t), providertest.New(t, callOf("nap", `{"seconds":300}`), providertest.Text("Still here"))
	screen := plantScreen(storytest.New(t), model, server, "--yes").Say("go")
	storytest.Until(t, "the tool runs", func() bool { return len(server.Calls()) == 1 })
	screen.Press("esc").Gone("esc stop").Say("again").See("Still here").Quit()
}

func TestAMessageIsQueuedDuringATurn(t *testing.T) {
	t.Parallel()
	release := make(chan struct{})
	model := providertest.New(t, providertest.Text("First half").Until(release), providertest.Text("Second answer"))
	screen := storytest.New(t).Screen(model.Flags()...).See("Servers").Say("one").See("First half").Type("two").Press("alt+q").See("1 message queued: two")
	close(release)
	screen.See("Second answer").Lacks("queued").Quit()
	if got := model.Requests()[1].Last(); got != "two" {
		t.Errorf("the second prompt was %q", got)
	}
}

func TestStoppingATurnGivesTheQueueBack(t *testing.T) {
	t.Parallel()
	model := providertest.New(t, providertest.Text("First half").Hang())
	storytest.New(t).Screen(model.Flags()...).See("Servers").Say("one").See("First half").
		Say("my second thought").See("for the next request").Press("esc").Gone("esc stop").See("First half", "my second thought").
		Press("ctrl+c").Gone("my second thought").Quit()
	if n := len(model.Requests()); n != 1 {
		t.Errorf("%d requests, want 1", n)
	}
}

func TestAFailedTurnKeepsItsPromptAndEnterTriesAgain(t *testing.T) {
	t.Parallel()
	model := providertest.New(t, providertest.Fail(401, "bad key"), providertest.Text("Welcome back"))
	storytest.New(t).Screen(model.Flags()...).See("Servers").Say("my prompt").See("401", "my prompt", "to try again").
		Press("enter").See("Welcome back").Quit()
	if got := model.Requests()[1].Last(); got != "my prompt" {
		t.Errorf("the retry sent %q", got)
	}
}

func TestTheScreenOffersToGoOnAtTheLimit(t *testing.T) {
	t.Parallel()
	model := providertest.New(t, callOf("echo", `{"message":"x"}`), providertest.Text("Finished"))
	plantScreen(storytest.New(t), model, mcptest.New(t), "--yes", "--max-iterations", "1").
		Say("go").See("limit of 1 model call").Press("enter").See("Finished").Quit()
}

func TestToolsWorkByHandWithNoModel(t *testing.T) {
	t.Parallel()
	storytest.New(t).Screen("--mcp", "plant="+mcptest.New(t).URL, "--mcp", "broken=no-such-program-anywhere").
		Match(`plant .*\d+ tools`).See("no model", "broken").
		Say(`/call echo {"message":`).See("not valid JSON").Say(`"mended"}`).See("ran echo with", "mended").
		Say("/cakl echo").See("did you mean").Gone("esc stop").Press("ctrl+c").Say("exit").Exits(0)
}

func TestToolsAreChosenForOneMessageOrTheChat(t *testing.T) {
	t.Parallel()
	model := providertest.New(t, providertest.Text("One."), providertest.Text("Two."), providertest.Text("Three."))
	plantScreen(storytest.New(t), model, mcptest.New(t)).
		Say("/tools echo, nap ").See("on for this chat").
		Say("/tools next none ").See("tools chosen").Say("a").See("One.").Gone("esc stop").Say("b").See("Two.").Quit()
	requests := model.Requests()
	if first, second := requests[0].ToolNames(), requests[1].ToolNames(); len(first) != 0 || !slices.Equal(second, []string{"echo", "nap"}) {
		t.Errorf("offered %v, then %v", first, second)
	}
}

func TestContextAndCompact(t *testing.T) {
	t.Parallel()
	model := providertest.New(t, providertest.Text("An answer."), providertest.Text("The gist of it."), providertest.Text("Next."))
	plantScreen(storytest.New(t), model, mcptest.New(t), "--context-window", "32000").
		Say("the first prompt").See("An answer.", "/32k").Gone("esc stop").
		Say("/context").See("System prompt", "History", "dp-set").Press("esc").Gone("System prompt").
		Say("/compact").Match("(?i)summary").Gone("esc stop").Say("more").See("Next.").Quit()
	if body := string(model.Requests()[2].Body); !strings.Contains(body, "The gist of it.") || strings.Contains(body, "An answer.") {
		t.Errorf("after /compact the request was %s", body)
	}
}

func TestTabsZoomHelpAndPalette(t *testing.T) {
	t.Parallel()
	storytest.New(t).ScreenIn(storytest.Terminal{Width: 80, Height: 24}, providertest.New(t).Flags()...).
		See("[Conversation]").Press("tab", "tab").See("[Trace]").ClickOn("Servers").See("[Servers]", "builtin").
		Press("esc").See("[Conversation]").Resize(140, 40).Gone("[Conversation]").
		Press("f1").See("Help", "/call").Press("esc").Gone("/compact").
		Say("/help").See("/model", "/sessions", "/theme").Press("esc").Gone("/compact").
		Press("ctrl+p").See("Type to search").Say("zoom").See("(zoomed)").Lacks("Servers").
		Press("esc").See("Servers").Quit()
}

func TestCtrlCClearsAndThenQuitsOnASecondPress(t *testing.T) {
	t.Parallel()
	screen := storytest.New(t).Screen(providertest.New(t).Flags()...).See("Servers").
		Type("half a thought").See("half a thought").Press("ctrl+c").Gone("half a thought").
		Press("ctrl+c").See("again to quit")
	screen.Press("ctrl+c", "ctrl+c").Exits(0)
}

func TestTheThemeFollowsTheTerminalUntilOneIsChosen(t *testing.T) {
	t.Parallel()
	home, flags := storytest.New(t), providertest.New(t).Flags()
	dark := home.Screen(flags...)
	onDark := dark.StyleOf("Servers").Foreground
	dark.Quit()
	light := home.ScreenIn(storytest.Terminal{Width: 150, Height: 44, Background: color.White}, flags...)
	storytest.Until(t, "the light theme is on", func() bool { return light.StyleOf("Servers").Foreground != onDark })
	light.Say("/theme ember ").See("from now on").Quit()
	if settings := home.Read(home.ConfigDir + "/config.toml"); !strings.Contains(settings, "ember") || !strings.Contains(settings, "local_ports") {
		t.Errorf("config.toml is now %q", settings)
	}
}

func TestKeysAreReboundAndAClashIsReported(t *testing.T) {
	t.Parallel()
	home := storytest.New(t)
	home.Configure("[keys]\nglobal.help = 'f9'\n")
	home.Screen(providertest.New(t).Flags()...).See("f9 help").Press("f9").See("Break the line").Press("esc").Gone("Break the line").Quit()
	home.Configure("[keys]\nglobal.help = 'ctrl+p'\n")
	home.Screen().See("ctrl+p", "config.toml").Exits(2)
}

func TestAWaitingApprovalSendsANotification(t *testing.T) {
	t.Parallel()
	model := providertest.New(t, callOf("echo", `{"message":"x"}`), relayResult())
	screen := plantScreen(storytest.New(t), model, mcptest.New(t), "--notify", "desktop").Say("go").See("always")
	storytest.Until(t, "a notification is sent", func() bool { return strings.Contains(screen.Output(), "\x1b]9;triptych: ") })
	screen.Answer("always", "n").See("Result:").Quit()
}
