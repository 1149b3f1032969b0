package store

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/sync/errgroup"

	"github.com/triptych/triptych/mcpconn"
	"github.com/triptych/triptych/mcpconn/mcptest"
	"github.com/triptych/triptych/provider"
	"github.com/triptych/triptych/provider/providertest"
	"github.com/triptych/triptych/provider/redact"
	"github.com/triptych/triptych/session"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func storeAt(t testing.TB, path string, options Options) *Store {
	s := New(path, options)
	t.Cleanup(func() { s.Close() })
	return s
}

func newStore(t testing.TB) *Store {
	return storeAt(t, filepath.Join(t.TempDir(), "chats.db"), Options{})
}

func converse(s *Store, chat Chat, agent session.Agent) *session.Conversation {
	return must(agent.Open(session.ConversationOptions{ID: chat.ID, Entries: chat.Entries, Leaf: chat.Leaf, Archive: s.Archive(chat)}))
}

func record(archive session.Archive, entry session.Entry) error {
	return archive.Save(context.Background(), session.Changes{Entries: []session.Entry{entry}})
}

func prompt(id, parent, text string) session.Entry {
	return session.Entry{
		ID: id, Parent: parent, Kind: session.KindPrompt, Status: session.StatusDone,
		Message: provider.Message{Role: provider.RoleUser, Content: text},
	}
}

// say stores a chat of the given prompts.
func say(t testing.TB, s *Store, user string, texts ...string) Chat {
	t.Helper()
	chat := NewChat(user)
	archive, parent := s.Archive(chat), ""
	for i, text := range texts {
		check(t, record(archive, prompt(fmt.Sprint("e", i), parent, text)))
		parent = fmt.Sprint("e", i)
	}
	return must(s.Load(t.Context(), user, chat.ID))
}

func texts(entries []session.Entry) (texts []string) {
	for _, entry := range entries {
		texts = append(texts, entry.Message.Content)
	}
	return texts
}

func wantTexts(t *testing.T, entries []session.Entry, want ...string) {
	t.Helper()
	if got := texts(entries); !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestAConversationReopensAsItWas(t *testing.T) {
	s, llm := newStore(t), providertest.New(t, providertest.Reasoning("hm <&>").Text("first"), providertest.Text("second"))
	live := converse(s, NewChat("ann"), session.Agent{Model: llm.Client()})
	must(live.Chat(t.Context(), "  Why is\npump 2 alarming? "))
	first := live.Path()[1]
	must(live.Retry(t.Context(), first.ID, nil))
	check(t, live.Switch(first.ID))

	chat := must(s.Load(t.Context(), "ann", live.ID()[:4]))
	if diff := cmp.Diff(live.Entries(), chat.Entries); diff != "" {
		t.Error(diff)
	}
	if chat.Leaf != first.ID || chat.Title != "Why is pump 2 alarming?" || chat.Turns != 1 || chat.Model != providertest.Model {
		t.Errorf("got leaf %s and %+v", chat.Leaf, chat.Info)
	}
	exchange := must(converse(s, chat, session.Agent{}).Exchange(first.ID))
	if !bytes.Equal(exchange.Request, llm.Requests()[0].Body) {
		t.Errorf("the request reopened as %s", exchange.Request)
	}
}

func TestNothingIsMadeBeforeTheFirstEntry(t *testing.T) {
	s := newStore(t)
	converse(s, NewChat(""), session.Agent{})
	if list := must(s.List(t.Context(), "", 0)); list == nil || len(list) > 0 {
		t.Errorf("listed %#v", list)
	}
	if _, err := s.Load(t.Context(), "", "abcd"); !errors.Is(err, ErrNotFound) {
		t.Errorf("got %v", err)
	}
	if _, err := os.Stat(s.path); err == nil {
		t.Error("a file was made")
	}
}

func TestChatsBelongToTheirUser(t *testing.T) {
	s, ctx := newStore(t), t.Context()
	older, newer, bobs := say(t, s, "ann", "valve one"), say(t, s, "ann", "valve two"), say(t, s, "bob", "valve three")
	if list := must(s.List(ctx, "ann", 0)); len(list) != 2 || list[0].ID != newer.ID || list[1].ID != older.ID {
		t.Errorf("listed %+v", list)
	}
	if hits := must(s.Search(ctx, Query{User: "bob", Text: "valve"})); len(hits) != 1 || hits[0].Chat.ID != bobs.ID {
		t.Errorf("found %+v", hits)
	}
	_, loading := s.Load(ctx, "ann", bobs.ID)
	for _, err := range []error{loading, s.Rename(ctx, "ann", bobs.ID, "mine"), s.Delete(ctx, "ann", bobs.ID), s.Delete(ctx, "bob", "")} {
		if !errors.Is(err, ErrNotFound) {
			t.Errorf("got %v", err)
		}
	}
}

func TestTailIsTheEndOfTheCurrentBranch(t *testing.T) {
	s := newStore(t)
	chat := say(t, s, "", "a", "b", "c", "d")
	check(t, record(s.Archive(chat), prompt("other", "e1", "c again")))
	wantTexts(t, must(s.Tail(t.Context(), "", chat.ID, 2)).Entries, "b", "c again")
	wantTexts(t, must(s.Tail(t.Context(), "", chat.ID, 0)).Entries)
}

func TestSearchFollowsEditsRenamesAndDeletes(t *testing.T) {
	s, ctx := newStore(t), t.Context()
	chat := say(t, s, "", "the héron stands", "herons stand in water", "draft")
	found := func(query Query) (excerpts []string) {
		for _, hit := range must(s.Search(ctx, query)) {
			excerpts = append(excerpts, hit.Excerpt)
		}
		return excerpts
	}
	expect := func(query Query, want ...string) {
		t.Helper()
		if got := found(query); !slices.Equal(got, want) {
			t.Errorf("%+v found %q, want %q", query, got, want)
		}
	}
	expect(Query{Text: `heron water "OR (`}, "herons stand in water", "the héron stands")
	expect(Query{Text: "heron water", OnePerChat: true}, "herons stand in water")
	expect(Query{Text: "wat", Unfinished: true}, "herons stand in water")
	expect(Query{Text: "?!"})

	check(t, record(s.Archive(chat), prompt("e2", "e1", "final")))
	check(t, s.Rename(ctx, "", chat.ID, "Wading\nbirds"))
	expect(Query{Text: "draft"})
	expect(Query{Text: "final"}, "final")
	expect(Query{Text: "bird"}, "Wading birds")

	check(t, s.Delete(ctx, "", chat.ID))
	say(t, s, "", "unrelated")
	expect(Query{Text: "heron bird final"})
}

func TestTwoProcessesOnOneChatLoseNothing(t *testing.T) {
	first := newStore(t)
	chat := say(t, first, "", "start")
	var group errgroup.Group
	for n := range 4 {
		archive := storeAt(t, first.path, Options{}).Archive(chat)
		group.Go(func() error {
			parent := chat.Leaf
			for i := range 10 {
				id := fmt.Sprint("p", n, "-", i)
				if err := record(archive, prompt(id, parent, id)); err != nil {
					return err
				}
				parent = id
			}
			return nil
		})
	}
	check(t, group.Wait())
	chat = must(first.Load(t.Context(), "", chat.ID))
	check(t, chat.check())
	if len(chat.Entries) != 41 || chat.Turns != 41 || len(chat.Path()) != 11 {
		t.Errorf("%d entries, %d turns, %d on the path", len(chat.Entries), chat.Turns, len(chat.Path()))
	}
}

// limitPages makes SQLite report a full disk once the file would outgrow them.
func limitPages(t *testing.T, s *Store, pages int) {
	t.Helper()
	s.db.SetMaxOpenConns(1)
	must(s.db.Exec(fmt.Sprint("PRAGMA max_page_count = ", pages)))
}

func TestAFullDiskWarnsOnceAndCatchesUp(t *testing.T) {
	s, long := newStore(t), strings.Repeat("long ", 10_000)
	chat := say(t, s, "", "start")
	live := converse(s, chat, session.Agent{Model: providertest.New(t, providertest.Text("ok")).Client()})
	limitPages(t, s, 1)
	var warnings []error
	must(live.Send(t.Context(), session.Prompt{Text: long}, func(event session.Event) {
		if warning, ok := event.(session.Warning); ok {
			warnings = append(warnings, warning.Err)
		}
	}))
	if len(warnings) != 1 || !strings.Contains(warnings[0].Error(), "the disk is full") {
		t.Errorf("warned of %v", warnings)
	}
	wantTexts(t, Snapshot(live).Entries, "start", long, "ok")

	limitPages(t, s, 1<<20)
	must(live.Chat(t.Context(), "again"))
	wantTexts(t, must(s.Load(t.Context(), "", chat.ID)).Path(), "start", long, "ok", "again", "ok")
}

func TestADeletedChatComesBackIfItGoesOn(t *testing.T) {
	s := newStore(t)
	chat := say(t, s, "", "a", "b")
	live := converse(s, chat, session.Agent{Model: providertest.New(t, providertest.Text("ok")).Client()})
	check(t, s.Delete(t.Context(), "", chat.ID))
	must(live.Chat(t.Context(), "c"))
	wantTexts(t, must(s.Load(t.Context(), "", chat.ID)).Path(), "a", "b", "c", "ok")
}

func TestDamageFoundLaterMovesTheChatToANewFile(t *testing.T) {
	s := newStore(t)
	chat := say(t, s, "", "a", "b")
	check(t, s.Close())
	data := must(os.ReadFile(s.path))
	copy(data[4096:], bytes.Repeat([]byte{0xee}, 4096)) // the table of chats, which opening does not read
	check(t, os.WriteFile(s.path, data, 0o600))

	var movedTo string
	s = storeAt(t, s.path, Options{OnDamage: func(to string) { movedTo = to }})
	must(converse(s, chat, session.Agent{Model: providertest.New(t, providertest.Text("ok")).Client()}).Chat(t.Context(), "c"))
	wantTexts(t, must(s.Load(t.Context(), "", chat.ID)).Path(), "a", "b", "c", "ok")
	if !bytes.Equal(must(os.ReadFile(movedTo)), data) {
		t.Error("the damaged file was changed")
	}
}

func TestANewerStoreIsRefused(t *testing.T) {
	s := newStore(t)
	say(t, s, "", "a")
	must(s.db.Exec("PRAGMA user_version = 99"))
	check(t, s.Close())
	if _, err := storeAt(t, s.path, Options{}).List(t.Context(), "", 0); !errors.Is(err, ErrNewer) {
		t.Errorf("got %v", err)
	}
}

func TestNoSecretReachesTheDisk(t *testing.T) {
	const secret = "sk-live-4f9a8b7c6d5e"
	secrets := new(redact.Secrets)
	secrets.Add(secret)
	s := storeAt(t, filepath.Join(t.TempDir(), "chats.db"), Options{Secrets: secrets})
	chat := NewChat("")
	archive, object := s.Archive(chat), `{"key":"`+secret+`"}`
	call := session.Entry{
		ID: "call", Parent: "ask", Kind: session.KindResult, Status: session.StatusFailed, Error: secret,
		Message: provider.Message{Role: provider.RoleTool, Content: secret, Reasoning: secret, ToolCalls: []provider.ToolCall{{Arguments: object}}},
		Model:   &session.ModelCall{Replay: &provider.Replay{Data: json.RawMessage(object)}},
		Tool:    &session.ToolCall{Arguments: object, Result: json.RawMessage(object), Frames: []mcpconn.Frame{{Data: object}}, Warnings: []string{secret}},
	}
	check(t, record(archive, prompt("ask", "", strings.Repeat("x", titleLength-14)+secret)))
	check(t, record(archive, call))
	must(s.Add(t.Context(), must(FromMessages(session.Messages{prompt("", "", strings.Repeat("x", titleLength-14)+secret).Message}))))

	for _, file := range must(filepath.Glob(s.path + "*")) {
		if !strings.HasSuffix(file, "-shm") && bytes.Contains(must(os.ReadFile(file)), []byte(secret[:12])) {
			t.Errorf("%s holds the secret", file)
		}
	}
	if bytes.Contains(asJSON(t, must(s.Load(t.Context(), "", chat.ID))), []byte(secret[:12])) {
		t.Error("what is compressed holds the secret")
	}
	if call.Tool.Frames[0].Data != object || call.Message.ToolCalls[0].Arguments != object {
		t.Error("the conversation's own entry was changed")
	}
}

func storedBytes(t testing.TB, s *Store) (size int) {
	check(t, s.read(t.Context(), func(tx querier) error {
		return tx.QueryRowContext(t.Context(), "SELECT sum(length(body)) + (SELECT coalesce(sum(length(data)), 0) FROM chunks) FROM entries").Scan(&size)
	}))
	return size
}

func TestSizeGrowsInLineWithLength(t *testing.T) {
	if testing.Short() {
		t.Skip("it is large")
	}
	s, words := newStore(t), strings.Repeat("some words ", 100)
	live := converse(s, NewChat(""), session.Agent{Model: providertest.New(t, providertest.Text(words)).Client()})
	sizeAfter := func(turns int) int {
		for range turns {
			must(live.Chat(t.Context(), words))
		}
		return storedBytes(t, s)
	}
	if ten, forty := sizeAfter(10), sizeAfter(30); forty > ten*9/2 {
		t.Errorf("10 turns take %d bytes, and 40 take %d", ten, forty)
	}
}

// reopening is an archive that, after each write, opens the chat as a process would after a kill.
type reopening struct {
	session.Archive
	reopen func(session.Entry)
}

func (r reopening) Save(ctx context.Context, changes session.Changes) error {
	err := r.Archive.Save(ctx, changes)
	for _, entry := range changes.Entries {
		r.reopen(entry)
	}
	return err
}

func TestEveryStateThatIsSavedReadsBack(t *testing.T) {
	s, chat := newStore(t), NewChat("")
	llm := providertest.New(t, providertest.Calls(providertest.Call{Name: "a", Arguments: "{"}, providertest.Call{Name: "echo", Arguments: `{"message":"m"}`}), providertest.Text("ok"))
	agent := session.Agent{Model: llm.Client(), Hub: mcptest.Hub(t, mcpconn.Options{}, mcptest.New(t).InProcess()), Rules: session.Rules{AllowAll: true}}
	live := must(agent.Open(session.ConversationOptions{ID: chat.ID, Archive: reopening{s.Archive(chat), func(saved session.Entry) {
		stored := must(Parse(asJSON(t, must(s.Load(t.Context(), "", chat.ID)))))
		if !slices.ContainsFunc(stored.Entries, func(e session.Entry) bool { return e.ID == saved.ID && e.Kind == saved.Kind }) {
			t.Errorf("a %s %s does not read back: %q", saved.Status, saved.Kind, texts(stored.Entries))
		}
	}}}))
	must(live.Call(t.Context(), "echo", json.RawMessage(`{"message":"m"}`), nil))
	must(live.Chat(t.Context(), "hi"))
	check(t, live.Compact(t.Context(), nil))
}

func TestAnUnreadableEntrySparesItsChat(t *testing.T) {
	s := newStore(t)
	chat := say(t, s, "", "pump one", "pump two", "pump three")
	must(must(s.database(t.Context())).ExecContext(t.Context(), "UPDATE entries SET body = '{' WHERE id = 'e1'"))
	path := must(s.Load(t.Context(), "", chat.ID)).Path()
	if len(path) != 3 || path[1].Kind != session.KindNote || path[2].Message.Content != "pump three" {
		t.Errorf("got %q", texts(path))
	}
	if hits := must(s.Search(t.Context(), Query{Text: "pump"})); len(hits) < 2 {
		t.Errorf("got %+v", hits)
	}
}

func TestADeletedChatLeavesNoWordInTheFile(t *testing.T) {
	s := newStore(t)
	say(t, s, "", "something else")
	check(t, s.Delete(t.Context(), "", say(t, s, "", "zanzibar").ID))
	check(t, s.Close())
	if bytes.Contains(must(os.ReadFile(s.path)), []byte("anziba")) {
		t.Error("the word is still there")
	}
}

func TestASearchFindsWhatAKilledTurnHadSaved(t *testing.T) {
	s, chat := newStore(t), NewChat("ann")
	archive := s.Archive(chat)
	result := func(n int, text string) session.Entry {
		return session.Entry{
			ID: fmt.Sprint("e", n), Kind: session.KindResult, Status: session.StatusDone,
			Tool: &session.ToolCall{Name: "read"}, Message: provider.Message{Role: provider.RoleTool, Content: text},
		}
	}
	for n := range indexBatch + 2 {
		check(t, record(archive, result(n, "heron "+numbers(400))))
	}
	check(t, record(archive, result(0, "stork "+numbers(indexAlone)))) // in place of one that is indexed
	check(t, record(archive, result(indexBatch, "crane")))             // and of one that waits
	if waiting := must(countUnindexed(t.Context(), s.db)); waiting != 2 {
		t.Errorf("%d entries wait for the index, want the 2 after the first batch", waiting)
	}
	other := storeAt(t, s.path, Options{})
	for word, want := range map[string]int{"heron": indexBatch, "stork": 1, "crane": 1} {
		if hits := must(other.Search(t.Context(), Query{User: "ann", Text: word})); len(hits) != want {
			t.Errorf("%q has %d hits, want %d", word, len(hits), want)
		}
	}
}
