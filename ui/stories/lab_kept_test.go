//go:build unix

package stories

import (
	"strings"
	"testing"

	"github.com/triptych/triptych/provider"
	"github.com/triptych/triptych/provider/providertest"
	"github.com/triptych/triptych/ui/stories/internal/storytest"
)

// shellServer is an MCP server whose source a test can edit, as its author would.
const shellServer = `while read -r line; do
	id=$(printf %s "$line" | sed -n 's/.*"id":\([0-9]*\).*/\1/p')
	case $line in
	*'"initialize"'*) answer='"result":{"protocolVersion":"2025-06-18","capabilities":{"tools":{}},"serverInfo":{"name":"plant","version":"1"}}' ;;
	*'"tools/list"'*) answer='"result":{"tools":[{"name":"read","description":"Reads a point.","inputSchema":{"type":"object"}}]}' ;;
	*'"tools/call"'*) answer='"result":{"content":[{"type":"text","text":"warm"}]}' ;;
	*) answer='"error":{"code":-32601,"message":"no such method"}' ;;
	esac
	[ -z "$id" ] || printf '{"jsonrpc":"2.0","id":%s,%s}\n' "$id" "$answer"
done
`

func TestTheLabFollowsAWatchedServersRestarts(t *testing.T) {
	t.Parallel()
	b := newBench(t)
	b.Write("src/server.sh", shellServer)
	b.Write("evals.yaml", "runs: 2\ncases: {prompt: hot, first_reply: true, expect: {calls: {tool: read, arguments: {point: P2}}}}")
	b.Write("checks.yaml", "- {tool: read, expect: {contains: hot}}")
	screen := b.Screen(append(b.model.Flags(), "--mcp", "plant=sh src/server.sh", "--watch", "src", "--yes")...)
	screen.Say("Is pump two hot?").See("It says warm").Gone("esc stop")
	screen.Say("/sample").See("How many").Say("3").See("byte for byte", "3 samples use")
	screen.Press("e").See("Change one thing").Press("enter").See("Change the read description")
	screen.Type(" P2 is the second.").Press("ctrl+s").See("read point: P2", "3 samples use", "copies it as a diff").Press("y")
	if diff := lastCopied(t, screen, "--- plant/read description"); !strings.Contains(diff, "\n-Reads a point.\n+Reads a point. P2 is the second.\n") {
		t.Errorf("the copied diff is\n%s", diff)
	}

	described := strings.Replace(shellServer, "Reads a point.", "Reads a point. P2 is the second.", 1)
	b.Write("src/server.sh", described)
	screen.See("tools have changed").Press("r").See("C new tools", "3 samples use").Press("space").See("0/3", "3/3").Press("esc").Gone("C new tools")
	if last := b.model.Requests()[10]; last.Tools[0].Description != "Reads a point. P2 is the second." {
		t.Errorf("the new column offered %v", last.Tools)
	}

	// This edit changes a result and no tool, so only the restart itself tells of it.
	screen.Say("/eval").See("1 check", "2 runs").Press("y").See("1 passed, 1 failed").Press("W").See("after each restart")
	b.Write("src/server.sh", strings.Replace(described, "warm", "hot", 1))
	screen.See("2 passed, 0 failed").Press("esc").Gone("Results")
	b.Write("src/server.sh", shellServer)
	screen.See("0 passed, 2 failed. /lab opens it")
}

func TestLiveToolsOfOtherModelsAskFirst(t *testing.T) {
	t.Parallel()
	b := newBench(t)
	screen := b.Screen(append(b.model.Flags(), "--mcp", "plant="+b.server.URL)...)
	screen.Say("Is pump two hot?").Answer("Run plant/read?", "y").See("It says warm").Gone("esc stop")
	screen.Say("/versus").See("Run the turn on other models").Type("big, twin").Press("tab", "left", "ctrl+s").See("big will use about").Press("y")
	screen.See("point: P2", "y once").Gone("Side by side")
	if calls := len(b.server.Calls()); calls != 1 {
		t.Fatalf("the tool has run %d times before it was approved", calls)
	}
	screen.Answer("Run plant/read?", "y").See("/lab opens it").Say("/lab").See("The turn on big, twin").Press("enter").See(`It says warm at {"point":"P2"}`)
	screen.Press("shift+tab").Match(`big +│ 1 .*step 1: the calls`).Match(`twin +│ 1 .*none`)
	if calls := len(b.server.Calls()); calls != 2 {
		t.Errorf("the tool ran %d times, though only big's call had no recorded result", calls)
	}
}

func TestExperimentsStayOutOfTheHistoryAndTravelWithTheChat(t *testing.T) {
	t.Parallel()
	home := storytest.New(t)
	model := providertest.New(t, providertest.Text("yes").Usage(provider.Usage{Input: 1000, Output: 1}))
	home.Configure("[prices.test-model]\ninput = 100\noutput = 0\n")
	screen := home.Screen(model.Flags()...).Say("hello").See("yes", "$0.10").Gone("esc stop")
	screen.Say("/sample").See("How many").Say("4").See("4 samples use").Press("space").See("4/4").Press("esc").Gone("4/4").See("$0.50")
	screen.Say("/export chat.json").See("Exported").Quit()
	var chats []struct {
		ID   string
		Cost float64
	}
	var exported struct{ Entries []struct{ Kind string } }
	home.Run("sessions", "list", "--json").JSON(&chats)
	home.Run("sessions", "export", chats[0].ID, "--json").JSON(&exported).Prints(`"kind":"experiment"`)
	if len(exported.Entries) != 2 || chats[0].Cost != 0.5 {
		t.Errorf("the chat has the entries %v, and has cost %v", exported.Entries, chats[0].Cost)
	}

	other := storytest.New(t)
	other.Run("sessions", "import", home.Path("chat.json")).Succeeds()
	screen = other.Screen(append(model.Flags(), "--continue")...).See("yes", "$0.50")
	screen.Say("/cost").Match(`experiments +│ 4 `).Press("esc").Gone("Fresh")
	screen.Say("/lab").See("4/4 right").Press("enter").See("byte for byte").Press("r").See("24/24")
}

func TestASampleSaysWhenItIsNotTheRecordedRequest(t *testing.T) {
	t.Parallel()
	b := newBench(t)
	b.Run(b.flags("ask", "Is pump two hot?", "--system-prompt", "Be brief.", "--temperature", "0.3", "--param", "seed=7")...).Succeeds()
	screen := b.Screen(b.flags("--continue", "--reasoning-effort", "high")...).See("It says warm").Match(`plant .*\d+ tools`)
	screen.Say("/sample").See("How many").Say("2").See("A rebuilt", "differs from the chat's request in seed.", "2 samples use")
	screen.Press("enter", "tab").Match(`- +"seed": 7`)
}

func TestASampleGoesToTheModelThatWasAsked(t *testing.T) {
	t.Parallel()
	b := newBench(t)
	screen := b.asked().Say("/model big").Match(`\n big|now big`)
	screen.Say("/sample").See("sends this request to test-model").Say("2").See("byte for byte", "read point: P1")
}

func TestAnEvalsReportsHoldNoKeyAndReplaceNoOtherFile(t *testing.T) {
	t.Parallel()
	b := newBench(t)
	const key = "sk-0123456789-abcdefghij-0123456789-abcdefghij-0123456789-abcdefghij-0123456789"
	suite := "runs: 1\nvariants: [{name: a}, {name: b}]\ncases: {name: " + key + ", prompt: hot, expect: {contains: " + key + "}}"
	b.Write("e.yaml", suite)
	b.Write(".env", "ANTHROPIC_API_KEY="+key)
	b.Run(b.flags("eval", "e.yaml", "--junit", "e.yaml")...).Exits(2).Says("not a JUnit report")
	b.Run(b.flags("eval", "e.yaml", "--junit", "none/out.xml")...).Exits(2).Says("cannot write")
	if b.Read("e.yaml") != suite || len(b.model.Requests()) > 0 {
		t.Fatal("the file was replaced, or a request was made")
	}
	table := b.Run(b.flags("eval", "e.yaml", "--models", "x,y,z", "--junit", "out.xml")...).Exits(1).Prints("x · base", "z · b", "[redacted]").Omits("abcde").Stdout
	if tables := strings.Count(table, "\n─"); tables != 3 {
		t.Errorf("nine columns make %d tables:\n%s", tables, table)
	}
	b.Run(b.flags("eval", "e.yaml", "--json")...).Exits(1).Omits("abcde")
	if report := b.Read("out.xml"); strings.Contains(report, "abcde") {
		t.Errorf("the report is\n%s", report)
	}
}
