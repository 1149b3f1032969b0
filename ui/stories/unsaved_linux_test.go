package stories

import (
	"database/sql"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/triptych/triptych/provider/providertest"
	"github.com/triptych/triptych/ui/stories/internal/storytest"
)

// limitFiles stands in for a disk that has room for so many bytes of each file.
func limitFiles(t *testing.T, pid int, bytes uint64) {
	t.Helper()
	if err := unix.Prlimit(pid, unix.RLIMIT_FSIZE, &unix.Rlimit{Cur: bytes, Max: unix.RLIM_INFINITY}, nil); err != nil {
		t.Fatal(err)
	}
}

// unsavedChat returns a screen whose second turn the disk has refused.
func unsavedChat(t *testing.T) (*storytest.Home, *storytest.Screen) {
	home, model := storytest.New(t), providertest.New(t, providertest.Text("First answer."), providertest.Text("Second answer."))
	screen := home.ScreenIn(storytest.Terminal{Width: 150, Height: 44}, model.Flags()...).See("Conversation").Say("one").See("First answer.").Gone("esc stop")
	limitFiles(t, screen.PID(), 1000)
	return home, screen.Say("two").See("Second answer.", "not being saved").Gone("esc stop")
}

func TestQuittingSavesWhatTheDiskRefusedBefore(t *testing.T) {
	t.Parallel()
	home, screen := unsavedChat(t)
	limitFiles(t, screen.PID(), unix.RLIM_INFINITY)
	screen.Quit()
	home.Run("sessions", "show", listChats(home)[0].ID).Prints("Second answer.")
}

func TestLeavingAnUnsavedChatOffersAnExportAndTriesAgainAtTheEnd(t *testing.T) {
	t.Parallel()
	home, screen := unsavedChat(t)
	screen.Say("/new").See("Export the chat that you left?", "full")
	limitFiles(t, screen.PID(), unix.RLIM_INFINITY)
	screen.Press("y").See("A name that ends in .json").Press("enter").See("to one.json").Quit()
	if !strings.Contains(home.Read("one.json"), "Second answer.") {
		t.Error("the export lacks the unsaved turn")
	}
	home.Run("sessions", "show", listChats(home)[0].ID).Prints("Second answer.")
}

func TestQuittingWithNoRoomAnywhereOffersAnExport(t *testing.T) {
	t.Parallel()
	_, screen := unsavedChat(t)
	screen.Press("ctrl+d").See("Export the chat before quitting?").Press("n").Gone("Export the chat before quitting?").Quit()
	if !strings.Contains(screen.Output(), "the end of chat") {
		t.Error("it left without a word")
	}
}

func TestEscAndQuitWorkWhileTheStoreIsLockedAndTheChatIsExported(t *testing.T) {
	t.Parallel()
	home, model := storytest.New(t), providertest.New(t, providertest.Text("Unsaved answer."))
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
	screen := home.ScreenIn(storytest.Terminal{Width: 150, Height: 44}, model.Flags()...).See("Conversation")
	screen.Say("first").See("esc stop").Press("esc").Gone("esc stop").Say("second").See("Unsaved answer.").Gone("esc stop").Quit()
	if err := lock.Rollback(); err != nil {
		t.Fatal(err)
	}
	exported := regexp.MustCompile(`is exported to (\S+\.json);`).FindStringSubmatch(screen.Output())
	if exported == nil {
		t.Fatal("no export is named")
	}
	id := strings.TrimSpace(home.Run("sessions", "import", exported[1]).Succeeds().Stdout)
	home.Run("sessions", "show", id).Prints("first", "Unsaved answer.")
}

// fillFirstFormat stores the first format's fixture with one more chat of so many long prompts.
func fillFirstFormat(t *testing.T, home *storytest.Home, prompts int) {
	fixture, err := os.ReadFile("../../session/store/testdata/format1.db")
	if err != nil {
		t.Fatal(err)
	}
	if err := os.MkdirAll(filepath.Dir(storeFile(home)), 0o700); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(storeFile(home), fixture, 0o600); err != nil {
		t.Fatal(err)
	}
	queryStore(t, home, fmt.Sprintf(`INSERT INTO chats (key, id, user, leaf, created, updated) VALUES (9, 'long', 'ann', 'e%[1]d', 0, 0);
		WITH RECURSIVE n (i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < %[1]d)
		INSERT INTO entries (chat, id, parent, body) SELECT 9, 'e' || i, iif(i = 1, '', 'e' || (i - 1)),
			json_object('kind', 'prompt', 'status', 'done', 'message', json_object('role', 'user', 'content', hex(randomblob(10000)) || ' the end')) FROM n;
		PRAGMA user_version`, prompts))
}

func queryStore(t *testing.T, home *storytest.Home, query string) (answer string) {
	t.Helper()
	db, err := sql.Open("sqlite", storeFile(home))
	if err == nil {
		defer db.Close()
		err = db.QueryRow(query).Scan(&answer)
	}
	if err != nil {
		t.Fatal(err)
	}
	return answer
}

func TestTheMigrationSurvivesAFullDiskAndAKill(t *testing.T) {
	t.Parallel()
	const prompts = 500
	home := storytest.New(t)
	fillFirstFormat(t, home, prompts)
	show := []string{"sessions", "show", "long", "--user", "ann"}
	expectFormat := func(want string) {
		t.Helper()
		if format, check := queryStore(t, home, "PRAGMA user_version"), queryStore(t, home, "PRAGMA quick_check"); format != want || check != "ok" {
			t.Fatalf("the format is %s, and the check says %s", format, check)
		}
	}

	limited := home.Command("sh", slices.Concat([]string{"-c", `ulimit -f 1000; exec "$0" "$@"`, storytest.Binary(t)}, show)...)
	before := home.Start(limited).Wait().Succeeds().Stdout
	expectFormat("1")

	migrating := home.Spawn(show...)
	storytest.Until(t, "the migration is under way", func() bool {
		log, err := os.Stat(storeFile(home) + "-wal")
		return err == nil && log.Size() > 0
	})
	migrating.Signal(os.Kill)
	migrating.Wait()

	if after := home.Run(show...).Succeeds().Stdout; after != before || strings.Count(after, " the end") != prompts {
		t.Errorf("the chat had %d bytes and has %d", len(before), len(after))
	}
	expectFormat("2")
}
