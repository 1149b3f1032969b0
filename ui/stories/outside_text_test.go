package stories

import (
	"context"
	"encoding/json"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/triptych/triptych/mcpconn/mcptest"
	"github.com/triptych/triptych/provider/providertest"
	"github.com/triptych/triptych/ui/stories/internal/storytest"
)

// hostile would retitle the window, write the clipboard and ask for a report, if it reached a terminal.
const hostile = "before\x1b]0;PWNED\a\x1b]52;c;UFdORUQ=\a\x1b[21t\u009b21t after"

// harmIn returns the first of hostile's sequences that is in a terminal's output, or "".
func harmIn(output string) string {
	for _, sequence := range []string{"\x1b]0;PWNED", "\x1b]52;c;UFdORUQ=", "\x1b[21t", "\u009b"} {
		if strings.Contains(output, sequence) {
			return sequence
		}
	}
	return ""
}

func checkHarmless(t *testing.T, screen *storytest.Screen) {
	t.Helper()
	if sequence := harmIn(screen.Output()); sequence != "" {
		t.Errorf("%q reached the terminal", sequence)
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

// importChat stores a chat of one prompt, and returns its id.
func importChat(home *storytest.Home, prompt string) string {
	messages, _ := json.Marshal([]map[string]string{{"role": "user", "content": prompt}})
	return strings.TrimSpace(home.Pipe(string(messages), "sessions", "import", "-").Succeeds().Stdout)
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
	screen := plantScreen(home, leaky(), server, "--debug").Say("my key is "+key).Answer("always", "a", "down", "enter").See("wrong key")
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
