//go:build unix

package stories

import (
	"database/sql"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/triptych/triptych/mcpconn/mcptest"
	"github.com/triptych/triptych/provider/providertest"
	"github.com/triptych/triptych/ui/stories/internal/storytest"
)

// importTurns stores a chat of numbered turns, and returns its ID.
func importTurns(home *storytest.Home, turns int) string {
	messages := make([]string, turns)
	for n := range messages {
		messages[n] = fmt.Sprintf(`{"role":"user","content":"question q%dq"},{"role":"assistant","content":"The **answer** is a%da."}`, n, n)
	}
	return strings.TrimSpace(home.Pipe("["+strings.Join(messages, ",")+"]", "sessions", "import", "-").Succeeds().Stdout)
}

func TestSessionsFindsOpensRenamesAndDeletes(t *testing.T) {
	t.Parallel()
	home, model := storytest.New(t), providertest.New(t)
	importTurns(home, 200)
	askStored(home, model, "the valve is mauve").Succeeds()

	screen := home.Screen(model.Flags()...).See("Conversation").Say("/sessions").See("question q0q", "you the valve is mauve")
	screen.Type("a77a").Gone("mauve").See("is a77a", "is a199a")
	screen.Press("ctrl+r").See("Rename the chat").Press("ctrl+u").Say("Quiz").Gone("Rename the chat").See("Quiz")
	screen.Press("enter").See("Conversation · Quiz", "answer is a77a").Lacks("a199a")
	screen.Say("/new").Gone("Quiz")

	screen.Say("/sessions mauve").See("you the valve is mauve").Press("ctrl+x").See("Delete the chat?").Press("y").See("No chat has")
	if chats := listChats(home); len(chats) != 1 || chats[0].Title != "Quiz" {
		t.Errorf("the chats are %+v", chats)
	}
}

func TestAKilledScreenReopensWithTheOutcomeUnknown(t *testing.T) {
	t.Parallel()
	home, tools, model := storytest.New(t), mcptest.New(t), providertest.New(t)
	flags := append(model.Flags(), "--mcp", tools.URL, "--timeout", "600")
	screen := home.Screen(flags...).See("Conversation").Say(`/call nap {"seconds":600}`)
	storytest.Until(t, "the tool runs", func() bool { return len(tools.Calls()) == 1 })
	screen.Signal(os.Kill)
	screen.Wait()

	home.Screen(append(flags, "--continue")...).See("outcome unknown").Say("Still there?").See("Conversation · Still there?", "model").Gone("esc stop").Quit()
	if len(tools.Calls()) != 1 || len(model.Requests()) != 1 {
		t.Errorf("there were %d calls and %d requests", len(tools.Calls()), len(model.Requests()))
	}
}

func TestOnAFullDiskTheChatGoesOnAndCanBeExported(t *testing.T) {
	t.Parallel()
	home, model := storytest.New(t), providertest.New(t, providertest.Text("First answer."), providertest.Text("Second answer."))
	// No file may pass 32 blocks, which the store does as it is made, and an export does not.
	limited := home.Command("sh", slices.Concat([]string{"-c", `ulimit -f 32; exec "$0" "$@"`, storytest.Binary(t)}, model.Flags())...)
	screen := home.StartScreen(storytest.Terminal{Width: 150, Height: 44}, limited).See("Conversation")
	screen.Say("one").See("First answer.", "not being saved", "full", "/export").Say("two").See("Second answer.").Gone("esc stop")
	screen.Say("/export copy.json").See("to copy.json").Say("/export copy.md").See("to copy.md").Quit()

	id := strings.TrimSpace(home.Run("sessions", "import", "copy.json").Succeeds().Stdout)
	home.Run("sessions", "show", id).Prints("First answer.", "Second answer.")
	if text := home.Read("copy.md"); !strings.Contains(text, "Second answer.") {
		t.Errorf("the Markdown is:\n%s", text)
	}
}

func TestASlowStoreHoldsUpTheRequestButNotTheScreen(t *testing.T) {
	t.Parallel()
	home, model := storytest.New(t), providertest.New(t, providertest.Text("Saved at last."))
	importTurns(home, 1)
	db, err := sql.Open("sqlite", "file:"+storeFile(home)+"?_txlock=immediate")
	if err != nil {
		t.Fatal(err)
	}
	defer db.Close()
	lock, err := db.BeginTx(t.Context(), nil)
	if err != nil {
		t.Fatal(err)
	}
	screen := home.Screen(append(model.Flags(), "--continue")...).See("is a0a")
	screen.Say("next").See("turn 2").Type("still typing").See("still typing")
	if len(model.Requests()) != 0 {
		t.Error("the prompt was sent before it was saved")
	}
	if err := lock.Rollback(); err != nil {
		t.Fatal(err)
	}
	screen.See("Saved at last.").Lacks("not being saved")
}

func TestThePreviewOfAChatDrawsItsMarkdown(t *testing.T) {
	t.Parallel()
	home, model := storytest.New(t), providertest.New(t, providertest.Text("## Cause\n\nThe **inlet** is `shut`.\n\n"+strings.Repeat("- é\n", 900)))
	askStored(home, model, "why").Succeeds()
	screen := home.Screen().See("Conversation").Say("/sessions").See("Cause", "The inlet is shut.").Lacks("**", "`")
	if !screen.StyleOf("inlet").Bold {
		t.Error("the emphasis is lost")
	}
}
