package stories

import (
	"crypto/sha256"
	"database/sql"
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
	"github.com/triptych/triptych/session/store"
	"github.com/triptych/triptych/ui/stories/internal/storytest"
)

func listChats(home *storytest.Home, flags ...string) (chats []store.Info) {
	home.Run(append([]string{"sessions", "list", "--json"}, flags...)...).Succeeds().JSON(&chats)
	return chats
}

func askStored(home *storytest.Home, model *providertest.Server, args ...string) *storytest.Result {
	return home.Run(slices.Concat([]string{"ask"}, model.Flags(), args)...)
}

func lastRequestBody(model *providertest.Server) string {
	requests := model.Requests()
	return string(requests[len(requests)-1].Body)
}

func storeFile(home *storytest.Home) string { return filepath.Join(home.DataDir, "chats.db") }

func TestContinueAndSessionPickTheChat(t *testing.T) {
	t.Parallel()
	home, model := storytest.New(t), providertest.New(t)
	askStored(home, model, "--continue", "the valve is mauve").Succeeds().Says("no earlier chat")
	askStored(home, model, "the pump is teal").Succeeds()
	askStored(home, model, "--no-save", "the tank is ochre").Succeeds()
	askStored(home, model, "--user", "ada", "the pipe is puce").Succeeds()

	chats := listChats(home)
	if len(chats) != 2 || chats[0].Title != "the pump is teal" || chats[1].Title != "the valve is mauve" {
		t.Fatalf("the chats are %+v", chats)
	}
	for _, step := range []struct{ flags, remembers string }{
		{"--continue", "teal"},
		{"--session " + chats[1].ID[:5], "mauve"},
		{"--continue --no-save", "mauve"}, // the one used last
		{"--continue --user ada", "puce"},
	} {
		askStored(home, model, append(strings.Fields(step.flags), "which colour?")...).Succeeds()
		for _, colour := range []string{"mauve", "teal", "ochre", "puce"} {
			if strings.Contains(lastRequestBody(model), colour) != (colour == step.remembers) {
				t.Errorf("%s should send only %s: %s", step.flags, step.remembers, lastRequestBody(model))
			}
		}
	}
	if turns := listChats(home)[0].Turns; turns != 2 {
		t.Errorf("--no-save has left the chat with %d turns", turns)
	}
	askStored(home, model, "--user", "ada", "--session", chats[0].ID, "hi").Exits(2).Says("no such chat", "sessions list")
	home.Run("sessions", "search", "teal", "--user", "ada").Succeeds().PrintsExactly("")
	home.Run("sessions", "rm", chats[0].ID, "--user", "ada", "--yes").Exits(1).Says("no such chat")
}

func TestSessionsFromAScript(t *testing.T) {
	t.Parallel()
	home, tools := storytest.New(t), mcptest.New(t)
	home.Run("sessions", "list", "--json").Succeeds().PrintsExactly("[]\n")
	model := providertest.New(t,
		providertest.Reasoning("Ask the heron.").Calls(providertest.Call{Name: "echo", Arguments: `{"message":"<b>&"}`}),
		providertest.Text("Noted, héron."))
	askStored(home, model, "--yes", "--mcp", "birds="+tools.URL, "Who is there?").Succeeds()
	id := listChats(home)[0].ID

	home.Run("sessions", "list").Succeeds().Prints(id, "1 turn", "Who is there?")
	home.Run("sessions", "search", `heron "b OR (`).Succeeds().Prints(id, "Noted, héron.", "Ask the heron.")
	home.Run("sessions", "show", id).Succeeds().Prints("# Who is there?", "birds/echo", "Noted, héron.")
	home.Run("sessions", "show", id, "--json").Succeeds().Prints(`"tool_calls"`)
	home.Run("sessions", "rename", id, "Wading", "birds").Succeeds()
	home.Run("sessions", "rename", id, " ").Exits(1).Says("1 to 200")

	export := func() (entries json.RawMessage, whole string) {
		var file struct{ Entries json.RawMessage }
		whole = home.Run("sessions", "export", id, "--json").Succeeds().Omits(providertest.Key).JSON(&file).Stdout
		return file.Entries, whole
	}
	before, whole := export()
	home.Run("sessions", "rm", id).Exits(2).Says("--yes")
	home.Run("sessions", "rm", id, "nope", "--yes").Exits(1)
	home.Run("sessions", "show", id).Succeeds()
	home.Run("sessions", "rm", id, "--yes").Succeeds()
	home.Run("sessions", "search", "heron").Succeeds().PrintsExactly("")

	home.Pipe(whole, "sessions", "import", "-").Succeeds().PrintsExactly(id + "\n").Says("Wading birds")
	if after, _ := export(); string(after) != string(before) {
		t.Errorf("the import changed the entries from\n%s\nto\n%s", before, after)
	}
	home.Pipe(whole, "sessions", "import", "-").Succeeds()
	if chats := listChats(home); len(chats) != 2 {
		t.Errorf("a second import should be a copy: %+v", chats)
	}
}

func TestImportTakesMessagesAndRowsAndRefusesTheRest(t *testing.T) {
	t.Parallel()
	const messages = `[{"role":"user","content":"hi"},{"role":"assistant","content":"ho hum"}]`
	home := storytest.New(t)
	home.Write("out.jsonl", `{"trace":null}`+"\n"+`{"q":"hi","trace":{"messages":`+messages+"}}\n")
	for text, cause := range map[string]string{
		"":                                       "empty",
		"# Notes":                                "not JSON",
		"[\n" + messages[1:40]:                   "line 2",
		`[{"role":"wizard"}]`:                    "wizard",
		`{"format":"triptych-chat","version":9}`: "newer",
	} {
		home.Run("sessions", "import", home.Write("bad.json", text)).Exits(1).Says("nothing was imported", "bad.json", cause)
	}
	home.Run("sessions", "import", "out.jsonl").Exits(1).Says("--row")
	home.Run("sessions", "import", "out.jsonl", "--row", "0").Exits(2)
	home.Run("sessions", "import", "out.jsonl", "--row", "1").Exits(1).Says("row 1")
	if chats := listChats(home); len(chats) != 0 {
		t.Fatalf("refused files left %+v", chats)
	}

	utf16 := "\xff\xfe" + strings.Join(strings.Split(messages, ""), "\x00") + "\x00" // as PowerShell redirects
	for _, args := range [][]string{{home.Write("a.json", messages)}, {home.Write("b.json", utf16)}, {"out.jsonl", "--row", "2"}} {
		id := home.Run(append([]string{"sessions", "import"}, args...)...).Succeeds().Stdout
		model := providertest.New(t)
		askStored(home, model, "--session", strings.TrimSpace(id), "and?").Succeeds()
		if !strings.Contains(lastRequestBody(model), "ho hum") {
			t.Errorf("%v did not go on from the import: %s", args, lastRequestBody(model))
		}
	}
}

func TestManyAtOnceShareAPrivateStore(t *testing.T) {
	t.Parallel()
	home, model := storytest.New(t), providertest.New(t)
	var all []*storytest.Process
	for range 6 {
		all = append(all, home.Spawn(append([]string{"ask", "my key is " + providertest.Key}, model.Flags()...)...))
	}
	for _, process := range all {
		process.Wait().Succeeds().Omits("triptych:")
	}
	if chats := listChats(home); len(chats) != len(all) {
		t.Errorf("%d chats are stored", len(chats))
	}
	err := filepath.WalkDir(home.DataDir, func(path string, entry fs.DirEntry, err error) error {
		if info, _ := os.Stat(path); err == nil && runtime.GOOS != "windows" && info.Mode().Perm()&0o077 != 0 {
			t.Errorf("%s has mode %v", path, info.Mode())
		}
		if err == nil && !entry.IsDir() && strings.Contains(home.Read(path), providertest.Key) {
			t.Errorf("%s holds the key", path)
		}
		return err
	})
	if err != nil {
		t.Error(err)
	}
}

func TestADamagedStoreIsSetAside(t *testing.T) {
	t.Parallel()
	home, model := storytest.New(t), providertest.New(t)
	junk := strings.Repeat("no database ", 1000)
	home.Write(storeFile(home), junk)
	askStored(home, model, "hello").Succeeds().Says("damaged", "was renamed to")
	aside, _ := filepath.Glob(storeFile(home) + ".damaged-*")
	if len(aside) != 1 || home.Read(aside[0]) != junk || len(listChats(home)) != 1 {
		t.Errorf("set aside: %v; stored: %v", aside, listChats(home))
	}
}

func TestANewerStoreIsLeftAlone(t *testing.T) {
	t.Parallel()
	home, model := storytest.New(t), providertest.New(t)
	askStored(home, model, "hello").Succeeds()
	db, err := sql.Open("sqlite", storeFile(home))
	if err == nil {
		_, err = db.ExecContext(t.Context(), "PRAGMA user_version = 999")
	}
	if err != nil || db.Close() != nil {
		t.Fatal(err)
	}
	before := sha256.Sum256([]byte(home.Read(storeFile(home))))
	home.Run("sessions", "list").Exits(1).Says("newer", "upgrade")
	askStored(home, model, "--continue", "again").Exits(1).Says("newer")
	askStored(home, model, "again").Succeeds().Prints("ok").Says("newer")
	if sha256.Sum256([]byte(home.Read(storeFile(home)))) != before {
		t.Error("the file was changed")
	}
}

func TestAskAnswersWhenNothingCanBeSaved(t *testing.T) {
	t.Parallel()
	home, model := storytest.New(t), providertest.New(t)
	home.Write(home.DataDir, "a file, where the folder should be") // unlike a mode, this stops root too
	result := askStored(home, model, "hello").Succeeds().Prints("ok").Says("not being saved", "chats.db")
	if n := strings.Count(result.Stderr, "chats.db"); n != 1 {
		t.Errorf("it warned %d times:\n%s", n, result.Stderr)
	}
}
