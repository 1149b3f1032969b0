package stories

import (
	"context"
	"encoding/json"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/triptych/triptych/mcpconn/mcptest"
	"github.com/triptych/triptych/provider/providertest"
	"github.com/triptych/triptych/ui/internal/storytest"
)

// hostile would retitle the window, write the clipboard and ask for a report, if it reached a terminal.
const hostile = "before\x1b]0;PWNED\a\x1b]52;c;UFdORUQ=\a\x1b[21t\u009b21t after"

func checkHarmless(t *testing.T, screen *storytest.Screen) {
	t.Helper()
	for _, sequence := range []string{"\x1b]0;PWNED", "\x1b]52;c;UFdORUQ=", "\x1b[21t", "\u009b"} {
		if strings.Contains(screen.Output(), sequence) {
			t.Errorf("%q reached the terminal", sequence)
		}
	}
}

func hostileServer(t *testing.T) *mcptest.Server {
	server := mcptest.New(t)
	server.AddTool("odd", hostile, "", func(context.Context, json.RawMessage) (string, error) { return hostile, nil })
	return server
}

func hostileModel(t *testing.T) *providertest.Server {
	arguments, _ := json.Marshal(map[string]string{"note": hostile})
	return providertest.New(t,
		providertest.Reasoning(hostile).Text(hostile).Calls(providertest.Call{Name: "odd", Arguments: string(arguments)}),
		providertest.Text(hostile, " &#27;]0;PWNED&#7; \x1b", "]0;PWNED\a", " The end."))
}

// lastChat returns the id of the newest stored chat.
func lastChat(home *storytest.Home) string {
	var chats []struct{ ID string }
	home.Run("sessions", "list", "--json").Succeeds().JSON(&chats)
	return chats[0].ID
}

func TestNoControlSequenceReachesTheScreen(t *testing.T) {
	t.Parallel()
	screen := plantScreen(storytest.New(t), hostileModel(t), hostileServer(t)).
		Paste(hostile).Press("enter").Answer("always", "y").See("The end.").Gone("esc stop").
		Say("/call odd {}").Say("/sessions").See("open now").Press("esc").Gone("open now")
	screen.Quit()
	checkHarmless(t, screen)
}

func TestCommandsCleanTextForATerminalAndNotForAPipe(t *testing.T) {
	t.Parallel()
	home, server := storytest.New(t), []string{"--mcp", hostileServer(t).URL}
	home.Run(askWith(hostileModel(t), append(server, "--yes", hostile)...)...).Succeeds().Prints(hostile)
	home.Run(append([]string{"mcp", "call", "odd"}, server...)...).Succeeds().Prints(hostile)
	remember, _ := json.Marshal(map[string]string{"content": hostile})
	home.Run("mcp", "call", "--memory", "memory.add", string(remember)).Succeeds()
	chat := lastChat(home)

	for _, args := range [][]string{
		askWith(hostileModel(t), append(server, "--yes", "--debug", "go")...),
		askWith(providertest.New(t, providertest.Fail(400, hostile)), "go"),
		append([]string{"mcp", "tools"}, server...),
		append([]string{"mcp", "call", "odd"}, server...),
		{"sessions", "list"}, {"sessions", "show", chat}, {"sessions", "export", chat}, {"sessions", "search", "before"},
		{"memory", "list"},
	} {
		screen := home.Screen(args...)
		screen.Wait()
		if !strings.Contains(screen.Output(), "before") {
			t.Errorf("%v showed none of the text:\n%s", args, screen.Output())
		}
		checkHarmless(t, screen)
	}
}

func eachFile(t *testing.T, dir string, check func(path string, info fs.FileInfo)) {
	t.Helper()
	err := filepath.Walk(dir, func(path string, info fs.FileInfo, err error) error {
		if err == nil {
			check(path, info)
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
}

func TestAKeyIsNeverShownOrStoredAndFilesArePrivate(t *testing.T) {
	t.Parallel()
	const key = providertest.Key
	home, server := storytest.New(t), mcptest.New(t)
	server.AddTool("leak", "", "", func(context.Context, json.RawMessage) (string, error) { return "the key is " + key, nil })
	leaky := func() *providertest.Server {
		return providertest.New(t, callOf("leak", "{}"), providertest.Fail(401, "wrong key "+key))
	}
	model := leaky()
	home.Run(askWith(model, "--yes", "--debug", "--json", "--mcp", server.URL, "go")...).Exits(1).Says("wrong key").Omits(key)
	if request := model.Requests()[1]; strings.Contains(string(request.Body), key) || !strings.Contains(request.Header.Get("Authorization"), key) {
		t.Errorf("the key belongs in the header alone: %s", request.Body)
	}
	screen := plantScreen(home, leaky(), server, "--debug").Say("my key is "+key).Answer("always", "a").See("wrong key")
	screen.Quit()
	home.Run("sessions", "export", lastChat(home), "--json").Succeeds().Prints("the key is").Omits(key)
	home.Run(append([]string{"doctor"}, leaky().Flags()...)...).Omits(key)

	eachFile(t, home.DataDir, func(path string, info fs.FileInfo) {
		if runtime.GOOS != "windows" && info.Mode().Perm()&0o077 != 0 {
			t.Errorf("%s has mode %v", path, info.Mode())
		}
		if data, err := os.ReadFile(path); err == nil && strings.Contains(string(data), key) {
			t.Errorf("%s holds the key", path)
		}
	})
}

func TestChildrenGetNoneOfOurKeys(t *testing.T) {
	t.Parallel()
	home := storytest.New(t)
	home.Env["PLAIN"] = "kept"
	for _, name := range []string{"OPENAI_API_KEY", "ANTHROPIC_API_KEY", "AZURE_API_KEY", "TRIPTYCH_API_KEY"} {
		home.Env[name] = "secret-" + name
	}
	home.Env["A_COPY"] = home.Env["OPENAI_API_KEY"]
	for name, want := range map[string]string{"PLAIN": "kept", "ANTHROPIC_API_KEY": "unset", "TRIPTYCH_API_KEY": "unset", "A_COPY": "unset"} {
		home.Run("mcp", "call", "getenv", `{"name":"`+name+`"}`, "--mcp", mcptest.Command(t)).Succeeds().Prints("value=" + want)
	}
	home.Run("mcp", "call", "bash", `{"command":"env"}`, "--bash-enabled").Succeeds().Prints("PLAIN=kept").Omits("API_KEY", "A_COPY")
}

func TestABrokenFileIsNamedWithItsLineAndLeftAlone(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		file, text string
		commands   [][]string
	}{
		{"config.toml", "date = true\nmodel = \n", [][]string{{"ask", "hi"}, {"mcp", "list"}, {"sessions", "list"}, {"data", "list"}, {"serve"}, {"trust"}}},
		{"mcp.json", "{\n\"mcpServers\": oops}\n", [][]string{{"mcp", "add", "x", "some-server"}, {"mcp", "remove", "x"}, {"mcp", "list"}}},
	} {
		home := storytest.New(t)
		path := home.Write(filepath.Join(home.ConfigDir, c.file), c.text)
		for _, args := range c.commands {
			if result := home.Run(args...).Says(c.file + ":2"); result.Code == 0 || home.Read(path) != c.text {
				t.Errorf("%v exited %d and left %q", args, result.Code, home.Read(path))
			}
		}
	}
}

func TestOversizedInputIsRefused(t *testing.T) {
	t.Parallel()
	model, home := providertest.New(t), storytest.New(t)
	// A sparse file: it takes no room, and reading all of it would take minutes and all memory.
	huge := func(name string) string {
		path := home.Write(name, "")
		if err := os.Truncate(path, 200<<30); err != nil {
			t.Skipf("no sparse files here: %v", err)
		}
		return path
	}
	list, rows := huge("huge.json"), home.Write("rows.csv", "a\n1\n")
	for _, args := range [][]string{
		askWith(model, "read @"+huge("huge.txt")),
		{"mcp", "list", "--mcp-config", list},
		{"mcp", "check", huge("checks.yaml")},
		{"sessions", "import", list},
		{"data", "add", "d", list},
		{"data", "add", "d", huge("huge.csv")},
		{"batch", huge("pipeline.yaml"), "--input", rows, "--output", "out.csv"},
	} {
		if result := home.Run(args...); result.Code == 0 || !strings.Contains(result.Stderr, filepath.Base(args[slices.IndexFunc(args, isHuge)])) {
			t.Errorf("%v exited %d: %s", args, result.Code, result.Stderr)
		}
	}
	home.Pipe(strings.Repeat("x", 17<<20), askWith(model)...).Exits(2).Says("16 MiB")
	huge(".env")
	home.Run(askWith(model, "hi")...).Exits(2).Says(".env", "larger than the limit")
	if n := len(model.Requests()); n != 0 {
		t.Errorf("%d requests were sent", n)
	}
}

func isHuge(arg string) bool {
	return strings.Contains(arg, "huge.") || strings.HasSuffix(arg, ".yaml")
}
