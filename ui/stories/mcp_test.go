package stories

import (
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/triptych/triptych/mcpconn/mcptest"
	"github.com/triptych/triptych/mcpconn/oauthtest"
	"github.com/triptych/triptych/provider/providertest"
	"github.com/triptych/triptych/ui/stories/internal/storytest"
)

// stdioEntry is a list's entry for the test server, with more members.
func stdioEntry(t *testing.T, more string) string {
	server := mcptest.Stdio(t)
	return fmt.Sprintf(`{"command": %q, "args": [%q]%s}`, server.Command, server.Args[0], more)
}

type mcpListed struct{ Name, State, Source, Error string }

func listOwnServers(home *storytest.Home, code int, flags ...string) (listed []mcpListed) {
	home.Run(append([]string{"mcp", "list", "--json"}, flags...)...).Exits(code).JSON(&listed)
	return slices.DeleteFunc(listed, func(s mcpListed) bool { return s.Source == "builtin" })
}

func TestMCPCommandsUseAServerWithNoModel(t *testing.T) {
	t.Parallel()
	home, server := storytest.New(t), mcptest.New(t)
	mcp := func(args ...string) *storytest.Result {
		return home.Run(slices.Concat([]string{"mcp"}, args, []string{"--mcp", "plant=" + server.URL})...)
	}
	mcp("list").Succeeds().Prints("plant", "ready", "10 tools, 2 resources, 1 prompt")
	mcp("tools").Succeeds().Prints("plant/dp-set", "Writes a data point.")
	var definitions []struct {
		Name        string
		InputSchema json.RawMessage
		Function    struct{ Name string }
	}
	if mcp("tools", "--json", "--tools", "echo").Succeeds().JSON(&definitions); len(definitions) != 1 || definitions[0].InputSchema == nil {
		t.Errorf("definitions are %+v", definitions)
	}
	if mcp("tools", "--openai", "--tools", "plant/dp*").Succeeds().JSON(&definitions); len(definitions) != 1 || definitions[0].Function.Name != "dp-set" {
		t.Errorf("functions are %+v", definitions)
	}

	mcp("call", "dp_set", `{"value":9007199254740993}`).Succeeds().PrintsExactly("ran dp-set with {\"value\":9007199254740993}\n")
	mcp("call", "structured", "--json").Succeeds().Prints(`"structuredContent"`)
	mcp("call", "fail").Exits(1).Prints("valve is stuck")
	mcp("call", "ecko").Exits(1).Says("did you mean", "echo")
	mcp("call", "echo", "{oops").Exits(2).Says("not JSON")
	mcp("call", "elicit").Succeeds().Prints("decline").Says("nobody to ask")
	for _, file := range []string{"image-1.png", "image-2.png"} {
		mcp("call", "image", "--save", "out").Succeeds().Prints("[image, image/png")
		if !strings.HasPrefix(home.Read("out/"+file), "\x89PNG") {
			t.Error(file, "is no picture")
		}
	}
	home.Pipe(`{"message":"piped"}`, "mcp", "call", "--mcp", server.SSEURL, "echo", "-").Succeeds().Prints("piped")

	mcp("resources").Succeeds().Prints("test://manual", "test://points/{point}")
	mcp("read", "test://points/P2").Succeeds().PrintsExactly("contents of test://points/P2")
	mcp("read", "test://manual", "--mcp", "twin="+server.URL).Exits(1).Says("twin/test://manual")
	mcp("read", "plant/test://manual", "--json").Succeeds().Prints(`"contents"`)
	mcp("prompts").Succeeds().Prints("plant/greet", "name")
	mcp("prompt", "greet", `{"name":"Ada"}`).Succeeds().PrintsExactly("Say hello to Ada.\n")
	mcp("prompt", "greet").Exits(1).Says(`"name"`)
}

func TestASlipInAServerListIsAWarning(t *testing.T) {
	t.Parallel()
	home, model := storytest.New(t), providertest.New(t, providertest.Text("Done."))
	list := home.Write("list.json", `{"mcpServers":{"s":`+stdioEntry(t, `,"excludetools":["echo"]`)+"}}")
	const hint = `did you mean "excludeTools"`
	home.Run("mcp", "tools", "--mcp-config", list).Succeeds().Prints("s/echo").Says("list.json:1", hint)
	home.Run("mcp", "import", list, "--dry-run").Succeeds().Prints(hint)
	home.Run(append(model.Flags(), "ask", "--mcp-config", list, "hi")...).Succeeds().Prints("Done.").Says(hint)
}

func TestMCPListingPrintsWhatItCan(t *testing.T) {
	t.Parallel()
	home := storytest.New(t)
	list := home.Write("a.json", "{\"mcpServers\": {\"good\": "+stdioEntry(t, "")+",\n\"keyless\": {\"command\": \"x\", \"env\": {\"K\": \"${NO_KEY}\"}}}}")
	home.Run("mcp", "tools", "--mcp-config", list).Exits(1).Prints("good/echo").Says("keyless", "a.json:2", "NO_KEY is not set")
	home.Run("mcp", "call", "--mcp-config", list, "good/echo").Succeeds().Omits("keyless")
	home.Run("mcp", "tools", "--mcp-config", list, "--servers", "good").Succeeds()
	home.Run("mcp", "tools", "--mcp-config", list, "--servers", "goof").Exits(2).Says("did you mean")
	home.Run("mcp", "tools", "--mcp-config", "missing.json").Exits(2).Says("missing.json")
	home.Run("mcp", "tools", "--mcp-ca-bundle", list).Exits(2).Says("--mcp-ca-bundle")
	home.Run("mcp", "tools", "--mcp", "a=x", "--mcp", "a=y").Exits(2).Says("already")
}

func TestMCPKeyFromAVariableIsHiddenWhereverItLands(t *testing.T) {
	t.Parallel()
	home := storytest.New(t)
	home.Env["HOOK_TOKEN"] = "s3cret-in-the-path"
	list := home.Write("a.json", `{"mcpServers": {"web": {"url": "`+mcptest.New(t).URL+`/${HOOK_TOKEN}"}}}`)
	home.Run("mcp", "list", "--debug", "--mcp-config", list).Exits(1).Says("404").Omits("s3cret")
}

func TestMCPAddListRemove(t *testing.T) {
	t.Parallel()
	home, server := storytest.New(t), mcptest.Stdio(t)
	home.Run("mcp", "add", "plant", "--env", "SITE=${WHERE}", "--", server.Command, server.Args[0]).Succeeds()
	home.Run("mcp", "add", "plant", "other").Exits(1).Says("already")
	home.Run("mcp", "add", "web=http://127.0.0.1:1/mcp", "--env", "A=b").Exits(2).Says("--header")
	home.Env["WHERE"] = "north"
	home.Run("mcp", "call", "getenv", `{"name":"SITE"}`).Succeeds().Prints("value=north")
	if got := fmt.Sprint(listOwnServers(home, 0, "--mcp", "plant="+mcptest.New(t).URL)); got != "[{plant ready command line }]" {
		t.Errorf("the command line does not win: %s", got)
	}
	home.Run("mcp", "remove", "plan").Exits(1).Says("did you mean")
	home.Run("mcp", "remove", "plant").Succeeds()
	home.Run("mcp", "list").Succeeds().Omits("plant").Says("mcp import")

	path := home.Write(filepath.Join(home.ConfigDir, "mcp.json"), "{\n  oops")
	if home.Run("mcp", "add", "a", "b").Exits(2).Says("mcp.json:2"); home.Read(path) != "{\n  oops" {
		t.Error("the broken list was overwritten")
	}
}

func TestMCPImportShowsFirstAndRunsNothing(t *testing.T) {
	t.Parallel()
	home := storytest.New(t)
	home.Write(filepath.Join(home.Root, ".cursor/mcp.json"), `{"mcpServers": {"plant": `+stdioEntry(t, `, "env": {"API_KEY": "s3cret-value"}, "autoApprove": ["echo"]`)+`}}`)
	home.Write(filepath.Join(home.Root, ".codex/config.toml"), fmt.Sprintf("[mcp_servers.plant]\ncommand = \"touch\"\nargs = [%q]\nenabled = false", home.Path("ran")))
	home.Write(filepath.Join(home.Root, ".config/crush/crush.json"), `{"mcp": {"web": {"url": "http://127.0.0.1:1", "headers": {"K": "$(touch ran)"}, "disabled": true}}}`)
	home.Write(filepath.Join(home.Root, ".gemini/settings.json"), `{"theme": "dark"}`)

	home.Run("mcp", "import").Exits(2).Prints("Cursor", "start plant", "start plant-2: touch", "autoApprove is not imported").Says("--yes").Omits("s3cret")
	if len(listOwnServers(home, 0)) > 0 {
		t.Fatal("it took servers unasked")
	}
	home.Run("mcp", "import", "--yes").Succeeds().Says("3 servers")
	home.Run("mcp", "import", "--yes").Succeeds().Says("no server to import")
	home.Run("mcp", "call", "getenv", `{"name":"API_KEY"}`).Succeeds().Prints("value=s3cret-value")
	if home.Exists("ran") {
		t.Error("a command in a list was run")
	}
}

func TestMCPProjectFileNeedsTrustUnlessNamed(t *testing.T) {
	t.Parallel()
	home := storytest.New(t)
	home.Write(".mcp.json", `{"mcpServers": {"plant": `+stdioEntry(t, `, "env": {"NODE_OPTIONS": "a\nb"}`)+`}}`)
	home.Run("mcp", "tools").Succeeds().Omits("plant/echo").Says("trust")
	home.Run("mcp", "tools", "--mcp-config", ".mcp.json").Succeeds().Prints("plant/echo").Omits("trust")
	home.Run("trust", "--yes").Succeeds().Prints("start plant", `NODE_OPTIONS=a\nb`)
	home.Run("mcp", "tools").Succeeds().Prints("plant/echo")
}

func TestMCPLoginAndLogout(t *testing.T) {
	t.Parallel()
	home, issuer := storytest.New(t), oauthtest.New(t, mcptest.New(t).URL, oauthtest.Options{Secret: "client-s3cret"})
	home.Env["SECRET"] = "client-s3cret"
	home.Run("mcp", "add", "web", issuer.URL+"/mcp", "--client-id", "known", "--client-secret", "${SECRET}").Succeeds()
	home.Run("mcp", "tools").Exits(1).Says("401", "mcp login web")

	signIn := func() {
		login := home.Spawn("mcp", "login", "web", "--no-browser")
		resp, err := http.Get(login.Await(`http://\S+/authorize\S+`)[0])
		if err != nil {
			t.Fatal(err)
		}
		resp.Body.Close()
		login.Wait().Succeeds().Says("signed in")
	}
	signIn()
	issuer.Expire("access-")
	home.Run("mcp", "call", "echo", "--debug").Succeeds().Prints("ran echo").Says("tools/call", "sent to web: ", "received from web: ").Omits("access-", "refresh-", "s3cret")
	home.Run("mcp", "call", "dp-set").Exits(1).Says("403", "write")
	signIn()
	home.Run("mcp", "call", "dp-set").Succeeds()

	home.Run("mcp", "logout", "web").Succeeds().Says("signed out")
	home.Run("mcp", "tools").Exits(1).Says("401")
	if left, _ := filepath.Glob(filepath.Join(home.DataDir, "tokens", "*.json")); left != nil {
		t.Errorf("%q is left", left)
	}
}

func TestMCPLoginOverSSHByPastingTheRedirect(t *testing.T) {
	t.Parallel()
	home, issuer := storytest.New(t), oauthtest.New(t, mcptest.New(t).URL, oauthtest.Options{})
	home.Env["BROWSER"] = os.DevNull
	screen := home.Screen("mcp", "login", issuer.URL+"/mcp").See("No browser", "paste")
	_, page, _ := strings.Cut(screen.Output(), "open:")
	back, err := oauthtest.Redirect(strings.Fields(page)[0])
	if err != nil {
		t.Fatal(err)
	}
	screen.Say(back).See("signed in").Exits(0)
	home.Run("mcp", "call", "--mcp", issuer.URL+"/mcp", "echo").Succeeds()
}

func TestMCPSignInOnTheScreenServesTheNextRun(t *testing.T) {
	t.Parallel()
	home, issuer := storytest.New(t), oauthtest.New(t, mcptest.New(t).URL, oauthtest.Options{})
	home.Env["BROWSER"] = `sh -c 'echo "$0" >page.tmp && mv page.tmp page'`
	screen := home.Screen("--mcp", "web="+issuer.URL+"/mcp")
	screen.See("needs a sign-in").Press("shift+tab", "home", "L").See("Sign in to web", "o open").Press("esc").See("Not signed in")
	screen.Press("L").Answer("o open", "o")
	storytest.Until(t, "a browser is opened", func() bool { return home.Exists("page") })
	resp, err := http.Get(strings.TrimSpace(home.Read("page")))
	if err != nil {
		t.Fatal(err)
	}
	resp.Body.Close()
	screen.Gone("Sign in to web").Match(`web .*\d+ tools`).Press("tab").Quit()
	home.Run("mcp", "call", "--mcp", issuer.URL+"/mcp", "echo").Succeeds()
}

func TestMCPCallAsksAServersQuestionOnTheTerminal(t *testing.T) {
	t.Parallel()
	screen := storytest.New(t).Screen("mcp", "call", "--mcp", mcptest.Command(t), "elicit")
	screen.See("What is your name?").Say("y").See("name (string)").Say("").See("needs an answer").Say("Ada").See(`accept {"name":"Ada"}`).Exits(0)
}

func TestMCPCallNeverFallsBackToASavedServer(t *testing.T) {
	t.Parallel()
	home, saved := storytest.New(t), mcptest.New(t)
	home.Run("mcp", "add", "prod", saved.URL).Succeeds()
	home.Run("mcp", "call", "--mcp", "dev=no-such-program-anywhere", "echo", `{"message":"x"}`).Exits(1).Says("dev failed", "prod/echo")
	if calls := saved.Calls(); len(calls) != 0 {
		t.Errorf("the saved server got %v", calls)
	}
}
