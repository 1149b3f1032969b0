//go:build unix

package stories

import (
	"context"
	"encoding/json"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/mark3labs/mcp-go/mcp"

	"github.com/triptych/triptych/mcpconn/mcptest"
	"github.com/triptych/triptych/mcpconn/oauthtest"
	"github.com/triptych/triptych/provider/providertest"
	"github.com/triptych/triptych/ui/stories/internal/storytest"
)

const publishedServer = `{"name":"com.example/pumps","packages":[{"registryType":"npm","identifier":"pumps","version":"1.0.0",
  "packageArguments":[{"type":"named","name":"--site","description":"The plant","isRequired":true,"choices":["north","south"]}],
  "environmentVariables":[{"name":"PUMPS_KEY","isRequired":true,"isSecret":true}]}],
  "remotes":[{"type":"streamable-http","url":"https://pumps.example/mcp"}]}`

func TestAddingAPublishedServerAsksAndShowsItsCommand(t *testing.T) {
	t.Parallel()
	home := storytest.New(t)
	home.Write("server.json", publishedServer)
	saved := filepath.Join(home.ConfigDir, "mcp.json")
	home.Run("mcp", "add", "server.json", "--yes").Exits(2).Says("--input site=VALUE")
	home.Run("mcp", "add", "server.json", "--input", "site=east").Exits(2).Says("north, south")
	home.Run("mcp", "add", "server.json", "--input", "site=north", "--input", "size=2").Exits(2).Says(`"size"`, "site, PUMPS_KEY")
	home.Run("mcp", "add", "server.json", "--input", "site=north", "--input", "PUMPS_KEY=key-0123456789").Exits(2).
		Prints("npx -y pumps@1.0.0 --site north", "2. https://pumps.example/mcp").Says("--yes").Omits("key-0123456789")
	if home.Exists(saved) {
		t.Fatal("it saved without a yes")
	}
	home.ScreenIn(wide, "mcp", "add", "server.json").See("Which one?").Say("").See("site (The plant; north | south; required)").Say("south").
		See("default ${PUMPS_KEY}").Say("").See("npx -y pumps@1.0.0 --site south", "Add it").Say("y").Exits(0)
	home.Run("mcp", "add", "web", "server.json", "--pick", "2", "--yes").Succeeds()
	for _, want := range []string{`"pumps"`, `"south"`, `"PUMPS_KEY": "${PUMPS_KEY}"`, `"url": "https://pumps.example/mcp"`} {
		if list := home.Read(saved); !strings.Contains(list, want) {
			t.Errorf("no %s in %s", want, list)
		}
	}
}

func TestDiffFailsOnlyOnAChangeThatBreaksCallers(t *testing.T) {
	t.Parallel()
	home, server := storytest.New(t), mcptest.New(t)
	offer := func(name, schema string) { server.AddTool(name, "Pumps.", schema, nil) }
	offer("pump", `{"type":"object","properties":{"id":{"type":"string"}}}`)
	home.Write("tools.json", home.Run("mcp", "tools", "--json", "--mcp", server.URL).Succeeds().Stdout)
	diff := []string{"mcp", "diff", "tools.json", "--mcp", server.URL}
	home.Run(append(diff, "--json")...).Succeeds().PrintsExactly("[]\n")
	offer("valve", "")
	home.Run(diff...).Succeeds().Prints("valve", "was added")
	offer("pump", `{"type":"object","properties":{"id":{"type":"string"}},"required":["id"]}`)
	server.MCP.DeleteTools("echo")
	home.Run(diff...).Exits(1).Prints("arguments.id is now required", "was removed").Says("3 changes, 2 breaking")
	home.Run("mcp", "diff", "tools.json", "--mcp", "false").Exits(1).Says("exited 1").Omits("removed")
	home.Run("mcp", "diff", home.Write("bad.json", "[\n{,]")).Exits(2).Says("bad.json:2")
}

func TestProtocolPinsARevisionByFlagOrEntry(t *testing.T) {
	t.Parallel()
	home := storytest.New(t)
	home.Run("mcp", "add", "plant", mcptest.New(t).URL, "--protocol", "2025-03-26").Succeeds()
	home.Run("mcp", "list", "--json").Succeeds().Prints(`"2025-03-26"`)
	home.Run("mcp", "list", "--json", "--protocol", "2024-11-05").Succeeds().Prints(`"2024-11-05"`)
	home.Run("mcp", "list", "--protocol", "2025").Exits(2).Says("2025-11-25")
}

func TestAMachineSignsInWithItsSecretAndNoTerminal(t *testing.T) {
	t.Parallel()
	home, issuer := storytest.New(t), oauthtest.New(t, mcptest.New(t).URL, oauthtest.Options{Secret: "right-secret"})
	home.Run("mcp", "add", "ci", issuer.URL+"/mcp", "--client-credentials").Exits(2).Says("--client-id")
	home.Run("mcp", "add", "ci", issuer.URL+"/mcp", "--client-credentials", "--client-id", "known", "--client-secret", "${CI_SECRET}").Succeeds()
	home.Env["CI_SECRET"] = "right-secret"
	home.Run("mcp", "call", "echo", "--debug-tools").Succeeds().Prints("ran echo").Omits("right-secret", "access-")
}

func TestATildeInAListedArgumentIsTheHome(t *testing.T) {
	t.Parallel()
	home := storytest.New(t)
	home.Write(filepath.Join(home.Root, "server.sh"), "exec "+mcptest.Command(t))
	home.Run("mcp", "call", "echo", "--mcp-config", home.Write("a.json", `{"mcpServers":{"p":{"command":"sh","args":["~/server.sh"]}}}`)).Succeeds()
}

func TestAToolForAnAppIsShownAndCallableButNotOffered(t *testing.T) {
	t.Parallel()
	home, server := storytest.New(t), mcptest.New(t)
	zoom := mcp.NewTool("zoom")
	zoom.Meta = mcp.NewMetaFromMap(map[string]any{"ui": map[string]any{"visibility": []string{"app"}}})
	server.MCP.AddTool(zoom, func(context.Context, mcp.CallToolRequest) (*mcp.CallToolResult, error) {
		return mcp.NewToolResultText("zoomed"), nil
	})
	home.Run("mcp", "tools", "--tools", "zoom", "--mcp", server.URL).Succeeds().Prints("zoom", "(app only)")
	home.Run("mcp", "tools", "--openai", "--mcp", server.URL).Succeeds().Prints("echo").Omits("zoom")
	home.Run("mcp", "call", "zoom", "--mcp", server.URL).Succeeds().Prints("zoomed")
}

func TestAnAnswerThatCameWhileWeWereStoppedWinsOverTheTimer(t *testing.T) {
	t.Parallel()
	home, server := storytest.New(t), mcptest.New(t)
	called, stopped := make(chan struct{}), make(chan struct{})
	server.AddTool("slow", "", "", func(context.Context, json.RawMessage) (string, error) {
		close(called)
		<-stopped
		return "in time", nil
	})
	run := home.Spawn("mcp", "call", "slow", "--timeout", "1", "--mcp", server.URL)
	<-called
	run.Signal(syscall.SIGSTOP)
	close(stopped)
	time.Sleep(1500 * time.Millisecond)
	run.Signal(syscall.SIGCONT)
	run.Wait().Succeeds().Prints("in time")
}

func TestSavingAnExportRestartsNoWatchedServer(t *testing.T) {
	t.Parallel()
	home := storytest.New(t)
	starts := filepath.Join(home.Root, "starts")
	home.Write("server.sh", "echo >>"+starts+"; exec "+mcptest.Command(t))
	screen := home.ScreenIn(wide, "--mcp", "plant=sh server.sh", "--watch", ".", "--model", "test-model", "--api-base", providertest.New(t, providertest.Text("hello there")).URL)
	screen.Match(`plant .*\d+ tools`).Say("hi").See("hello there").Say("/export chat.md")
	storytest.Until(t, "the export is saved", func() bool { return home.Exists("chat.md") })
	if time.Sleep(600 * time.Millisecond); home.Read(starts) != "\n" {
		t.Error("the export restarted the server")
	}
	home.Write("chat.md", "an edit of the user's")
	storytest.Until(t, "the edit restarts it", func() bool { return home.Read(starts) == "\n\n" })
}

func TestAListingFailsOnlyForItsOwnList(t *testing.T) {
	t.Parallel()
	home := storytest.New(t)
	home.Write("server.sh", `while read -r line; do
		printf '%s\n' "$line" | sed '/prompts.list/s/"params":{/&"cursor":"!",/'; done | `+mcptest.Command(t))
	home.Run("mcp", "prompts", "--mcp", "sh server.sh").Exits(1).Says("prompts/list")
	home.Run("mcp", "resources", "--mcp", "sh server.sh").Succeeds().Prints("test://manual").Says("prompts/list")
}
