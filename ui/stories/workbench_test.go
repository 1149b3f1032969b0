package stories

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/triptych/triptych/mcpconn/mcptest"
	"github.com/triptych/triptych/provider/providertest"
	"github.com/triptych/triptych/ui/stories/internal/storytest"
)

// workbench starts the screen on a model and the server "plant".
func workbench(home *storytest.Home, llm *providertest.Server, tools *mcptest.Server) *storytest.Screen {
	return home.Screen(append(llm.Flags(), "--mcp", "plant="+tools.URL)...).Match(`plant .*\d+ tools`)
}

func TestAnApprovalIsEditedInAForm(t *testing.T) {
	t.Parallel()
	llm := providertest.New(t, providertest.Calls(providertest.Call{Name: "dp-set", Arguments: `{"point":"P2","value":4}`}), providertest.Text("All set."))
	tools := mcptest.New(t)
	screen := workbench(storytest.New(t), llm, tools).Say("set it").See("plant/dp-set", "point: P2")
	screen.Answer("e edit", "e").See("value*").Press("tab").Type("x").Press("enter").See("must be a number")
	screen.Press("backspace").Type("2").Press("enter").See("All set.").Quit()
	if calls := tools.Calls(); len(calls) != 1 || string(calls[0].Arguments) != `{"point":"P2","value":42}` {
		t.Fatalf("%s", calls)
	}
}

func TestAServerAsksTheUserAndTheModel(t *testing.T) {
	t.Parallel()
	llm := providertest.New(t, providertest.Text("forty-two"))
	screen := workbench(storytest.New(t), llm, mcptest.New(t))
	screen.Say("/call elicit").See("What is your name?").Answer("n decline", "enter").See("name*").Say("Ada").See(`accept {"name":"Ada"}`)
	screen.Say(`/call sample {"prompt":"Six times seven"}`).See("user: Six times seven", "n no").Answer("n no", "n").See("declined")
	if len(llm.Requests()) > 0 {
		t.Fatal("the model was asked without consent")
	}
	screen.Say(`/call sample {"prompt":"Once more"}`).See("user: Once more", "y yes").Answer("y yes", "y").See("the model said forty-two").Quit()
}

func TestAPromptAResourceAndAResultReachTheModel(t *testing.T) {
	t.Parallel()
	llm := providertest.New(t, providertest.Text("Got them."))
	screen := workbench(storytest.New(t), llm, mcptest.New(t)).See("1 prompt")
	screen.Say("/greet Ada").See("prompt greet")
	screen.Type("@manu").See("plant: test://manual").Press("tab").Gone("plant: test://manual").Match(`prompt greet.*test://manual`)
	screen.Press("shift+tab").Type("/echo").Press("enter", "c").See("message*").Say("by hand").See("a attach").Press("a").See("echo result")
	screen.Say("Use these.").See("Got them.").Quit()
	for _, want := range []string{"Use these.\n\nSay hello to Ada.", "contents of test://manual", `ran echo with {"message":"by hand"}`} {
		if sent := llm.Requests()[0].Last(); !strings.Contains(sent, want) {
			t.Errorf("the model got %q, without %q", sent, want)
		}
	}
}

func TestAToolThatIsSwitchedOffIsNotOffered(t *testing.T) {
	t.Parallel()
	llm := providertest.New(t, providertest.Text("Fine."))
	screen := workbench(storytest.New(t), llm, mcptest.New(t))
	screen.Press("shift+tab").Type("/flood").Press("enter", "space").See("flood is off").Press("tab").Say("hello").See("Fine.").Quit()
	if offered := strings.Join(llm.Requests()[0].ToolNames(), " "); strings.Contains(offered, "flood") || !strings.Contains(offered, "echo") {
		t.Fatal(offered)
	}
}

func TestAServerIsAddedSwitchedOffAndRemoved(t *testing.T) {
	t.Parallel()
	home, tools := storytest.New(t), mcptest.New(t)
	screen := home.Screen().See("To add an MCP server").Press("shift+tab", "a").See("Add a server")
	screen.Say("mine=" + tools.URL).Match(`mine .*\d+ tools`).Press("space").See("mine is off").Press("tab").Quit()

	screen = home.Screen().See("mine  off").Press("shift+tab").Type("/mine").Press("enter", "home", "space").Match(`mine .*\d+ tools`)
	screen.Press("d").See("Remove mine?").Press("y").See("Removed mine").Press("tab").Quit()
	if saved := home.Read(filepath.Join(home.ConfigDir, "mcp.json")); strings.Contains(saved, "mine") {
		t.Fatal(saved)
	}
}

func TestKeysAreReboundAndAClashIsNamed(t *testing.T) {
	t.Parallel()
	home := storytest.New(t)
	home.Configure("[keys]\nglobal.palette = \"ctrl+k\"\nservers.add = [\"+\"]\n")
	screen := home.Screen().See("ctrl+k commands", "press + in this pane")
	screen.Press("ctrl+k").See("Type to search").Press("esc").Gone("Type to search")
	screen.Press("shift+tab", "+").See("Add a server").Press("esc").Gone("Add a server").Press("tab").Quit()

	home.Configure("[keys]\nservers.add = \"r\"\n")
	home.Screen().See("servers.add and servers.restart").Exits(2)
}

func TestAServerIsMovedAndKeepsTheRestOfItsEntry(t *testing.T) {
	t.Parallel()
	home, tools := storytest.New(t), mcptest.New(t)
	file := filepath.Join(home.ConfigDir, "mcp.json")
	home.Write(file, `{"mcpServers": {"mine": {"url": "`+tools.URL+`-typo", /* mine */ "headers": {"X-Key": "${HOME}"}}}}`)
	screen := home.Screen().See("mine failed").Press("shift+tab", "e").See("Edit mine", tools.URL+"-typo")
	screen.Press("ctrl+u").Say(deadAddress(t)).See("mine has headers")
	screen.Press("ctrl+u").Say(tools.URL).Match(`mine .*\d+ tools`).Press("tab").Quit()
	if saved := home.Read(file); strings.Contains(saved, "typo") || !strings.Contains(saved, `/* mine */ "headers": {"X-Key": "${HOME}"}`) {
		t.Fatal(saved)
	}
	home.Run("mcp", "tools").Succeeds().Prints("mine/echo")

	screen = home.Screen("--mcp", "other=nonesuch").See("other failed").Press("shift+tab").Type("/other").Press("enter", "home", "e").See("Edit other")
	screen.Press("ctrl+u").Say(mcptest.Command(t)).Match(`other .*\d+ tools`).Press("tab").Quit()
}

func TestHelpOpensOnTheKeysThatWorkHere(t *testing.T) {
	t.Parallel()
	screen := storytest.New(t).ScreenIn(storytest.Terminal{Width: 80, Height: 30}).See("No model")
	screen.Press("shift+tab", "ctrl+d", "?").See("Restart the server", "Moving in panes").Press("?").Gone("Restart the server")
	screen.Press("w").See("Wire", "f1 more").Press("f1").See("Clear the view").Press("esc").Gone("Clear the view").See("Wire")
}

func TestAFailedServerShowsOnItsTab(t *testing.T) {
	t.Parallel()
	storytest.New(t).ScreenIn(storytest.Terminal{Width: 80, Height: 24}, "--mcp", "gone=nonesuch").See("Servers ✗", "gone failed").Quit()
}
