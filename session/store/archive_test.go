package store

import (
	"bytes"
	"context"
	"database/sql"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"os"
	"runtime"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/triptych/triptych/mcpconn"
	"github.com/triptych/triptych/provider/base/sqlitedb"
	"github.com/triptych/triptych/provider/providertest"
	"github.com/triptych/triptych/session"
)

// document returns text that compresses no better than base64, with characters that JSON escapes.
func document(seed, size int) string {
	const letters = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789\"\n<"
	dice, text := rand.New(rand.NewPCG(uint64(seed), 0)), make([]byte, size)
	for i := range text {
		text[i] = letters[dice.IntN(len(letters))]
	}
	return string(text)
}

// reader returns an agent that reads so many documents in each turn.
func reader(t testing.TB, documents, size int) (session.Agent, *providertest.Server) {
	calls := 0
	llm := providertest.New(t, providertest.Func(func(r providertest.Request) providertest.Reply {
		if len(r.Tools) == 0 {
			return providertest.Text("A summary.")
		}
		if calls++; calls%(documents+1) == 0 {
			return providertest.Text("Done.")
		}
		return providertest.Calls(providertest.Call{Name: "doc", Arguments: fmt.Sprintf(`{"n":%d}`, calls)})
	}))
	hub := mcpconn.NewHub(mcpconn.Options{})
	t.Cleanup(func() { hub.Close() })
	check(t, hub.Add(mcpconn.FuncServer("docs", mcpconn.Func("doc", "", func(_ context.Context, in struct {
		N int `json:"n"`
	}) (string, error) {
		return document(in.N, size), nil
	}))))
	return session.Agent{Model: llm.Client(), Hub: hub, Rules: session.Rules{AllowAll: true}, MaxIterations: documents + 1, ContextWindow: 32_000}, llm
}

// counting is an archive that counts what is read back.
type counting struct {
	session.Archive
	loads *int
}

func (c counting) Load(ctx context.Context, id string) (session.Entry, error) {
	*c.loads++
	return c.Archive.Load(ctx, id)
}

func reopen(t *testing.T, s *Store, id string, agent session.Agent) (live *session.Conversation, loads *int) {
	chat, loads := must(s.Resume(t.Context(), "", id)), new(0)
	return must(agent.Open(session.ConversationOptions{ID: chat.ID, Entries: chat.Entries, Leaf: chat.Leaf, Archive: counting{s.Archive(chat), loads}})), loads
}

func TestALongRunKeepsEachPayloadOnceAndGivesAllOfItBack(t *testing.T) {
	if testing.Short() {
		t.Skip("it is large")
	}
	const documents, size = 40, 10_000
	s := newStore(t)
	agent, llm := reader(t, documents, size)
	live, seen := converse(s, NewChat(""), agent), map[string]session.Entry{}
	must(live.Send(t.Context(), session.Prompt{Text: "Read."}, func(event session.Event) {
		switch event := event.(type) {
		case session.Added:
			seen[event.Entry.ID] = event.Entry
		case session.Updated:
			seen[event.Entry.ID] = event.Entry
		}
	}))
	if stored := storedBytes(t, s); stored > documents*size*3/2 {
		t.Errorf("%d bytes of results take %d", documents*size, stored)
	}

	again, loads := reopen(t, s, live.ID(), agent)
	must(again.Call(t.Context(), "doc", []byte(`{"n":0}`), nil))
	agent.MaxIterations = 1
	again.SetAgent(agent)
	must(again.Send(t.Context(), session.Prompt{Text: "More."}, nil))
	if *loads > 20 {
		t.Errorf("going on read %d of %d entries", *loads, len(seen))
	}
	requests := llm.Requests()
	if before, after := requests[len(requests)-2].Results(), requests[len(requests)-1].Results(); before[len(before)-1] != after[len(after)-1] {
		t.Error("the reopened chat sent another last result")
	}
	for _, conversation := range []*session.Conversation{live, again} {
		calls := 0
		for _, entry := range conversation.Path()[:len(seen)] {
			if !bytes.Equal(must(json.Marshal(seen[entry.ID])), must(json.Marshal(entry))) {
				t.Fatal(cmp.Diff(seen[entry.ID], entry))
			}
			if entry.Model != nil {
				if !bytes.Equal(must(conversation.Exchange(entry.ID)).Request, requests[calls].Body) {
					t.Fatalf("request %d came back changed", calls)
				}
				calls++
			}
		}
	}
}

func TestResumeLeavesOutOnlyWhatTheCurrentBranchHasSummarised(t *testing.T) {
	s, llm := newStore(t), providertest.New(t, providertest.Text("first"), providertest.Text("gist"), providertest.Text("second"))
	live := converse(s, NewChat(""), session.Agent{Model: llm.Client()})
	must(live.Chat(t.Context(), "why"))
	check(t, live.Compact(t.Context(), nil))
	wantTexts(t, must(s.Resume(t.Context(), "", live.ID())).Entries, "why", "", "gist")
	check(t, s.Archive(Snapshot(live)).Save(t.Context(), session.Changes{Leaf: live.Outline()[1].ID}))
	wantTexts(t, must(s.Resume(t.Context(), "", live.ID())).Entries, "why", "first", "gist")
}

// liveHeap returns what keep holds of the heap.
func liveHeap(keep *any) int {
	heap := func() int {
		var stats runtime.MemStats
		runtime.GC()
		runtime.GC() // A pool keeps its buffers through one collection.
		runtime.ReadMemStats(&stats)
		return int(stats.HeapAlloc)
	}
	with := heap()
	*keep = nil
	return with - heap()
}

func TestAConversationHoldsOnlyItsWindow(t *testing.T) {
	if testing.Short() {
		t.Skip("it is large")
	}
	const documents, size = 30, 100_000
	agent, _ := reader(t, documents, size)
	live := converse(newStore(t), NewChat(""), agent)
	must(live.Chat(t.Context(), "Read."))
	var keep any = live
	if held := liveHeap(&keep); held < 50_000 || held > documents*size/5 {
		t.Errorf("after %d bytes of results it holds %d", documents*size, held)
	}
}

func TestAnEntryTooLargeForTheDiskBlocksNoOtherAndIsSavedOnLeaving(t *testing.T) {
	s, huge := newStore(t), document(0, 300_000)
	chat := say(t, s, "", "start")
	live := converse(s, chat, session.Agent{Model: providertest.New(t, providertest.Text("ok")).Client()})
	var pages int
	check(t, s.db.QueryRow("PRAGMA page_count").Scan(&pages))
	limitPages(t, s, pages+20)
	warnings := 0
	for _, text := range []string{huge, "next", "last"} {
		must(live.Send(t.Context(), session.Prompt{Text: text}, func(event session.Event) {
			if _, ok := event.(session.Warning); ok {
				warnings++
			}
		}))
		if text == huge {
			must(live.Edit(t.Context(), live.Outline()[1].ID, session.Prompt{Text: "short"}, nil))
		}
	}
	stored := must(s.Load(t.Context(), "", chat.ID))
	wantTexts(t, stored.Path(), "start", "short", "ok", "next", "ok", "last", "ok")
	if stored.Entries[1].WholeSize == nil || warnings != 1 || live.Entries()[1].Message.Content != huge {
		t.Errorf("there were %d warnings, or the large entry is not light on disk and whole in memory", warnings)
	}
	if after := converse(s, stored, session.Agent{}).Entries()[1].Message.Content; !strings.HasSuffix(after, "not saved, or cannot be read.]") {
		t.Errorf("another process reads it as ending %q", after[len(after)-60:])
	}
	if err := live.Save(t.Context()); err == nil || !strings.Contains(err.Error(), "the disk is full") {
		t.Errorf("saving gave %v", err)
	}

	limitPages(t, s, 1<<20)
	must(live.Chat(t.Context(), "with room"))
	if must(s.Load(t.Context(), "", chat.ID)).Entries[1].WholeSize == nil {
		t.Error("an ordinary save tried the large entry again")
	}
	check(t, live.Save(t.Context()))
	if stored = must(s.Load(t.Context(), "", chat.ID)); stored.Entries[1].Message.Content != huge || stored.Turns != 6 || len(stored.Path()) != 9 {
		t.Errorf("it has %d turns and a path of %d, or the large entry is not whole", stored.Turns, len(stored.Path()))
	}
}

func TestALockedStoreIsWaitedForOnlyOnceAndOnlyUntilTheTurnStops(t *testing.T) {
	s := newStore(t)
	chat := say(t, s, "", "start")
	other := must(sql.Open("sqlite", "file:"+s.path+"?_txlock=immediate"))
	defer other.Close()
	lock := must(other.BeginTx(t.Context(), nil))

	// Either wait, if it ran its course, would use up this context.
	patient, cancel := context.WithTimeout(t.Context(), sqlitedb.LockWait/2)
	defer cancel()
	live := converse(s, chat, session.Agent{Model: providertest.New(t, providertest.Text("ok")).Client()})
	turn, stop := context.WithCancel(patient)
	_, _ = live.Send(turn, session.Prompt{Text: "stopped"}, func(session.Event) { stop() })
	must(live.Chat(patient, "goes on"))
	if err := live.Save(patient); !sqlitedb.IsLocked(err) || patient.Err() != nil {
		t.Errorf("saving gave %v, and the context %v", err, patient.Err())
	}
	check(t, lock.Rollback())
	check(t, live.Save(t.Context()))
	wantTexts(t, must(s.Load(t.Context(), "", chat.ID)).Path(), "start", "stopped", "", "goes on", "ok")
}

func TestASecondWindowTellsTheTruthOfALiveCall(t *testing.T) {
	first := newStore(t)
	agent, _ := reader(t, 1, 20)
	told := func(live *session.Conversation) string {
		llm := providertest.New(t)
		live.SetAgent(session.Agent{Model: llm.Client()})
		must(live.Chat(t.Context(), "Did it work?"))
		return llm.Requests()[0].Results()[0]
	}
	chat := NewChat("")
	var later *session.Conversation
	var meanwhile string
	agent.Pause = func(_ context.Context, call session.Entry) error {
		if call.Tool != nil {
			second := storeAt(t, first.path, Options{})
			later, _ = reopen(t, second, chat.ID, agent)
			now, _ := reopen(t, second, chat.ID, agent)
			meanwhile = told(now)
		}
		return nil
	}
	must(converse(first, chat, agent).Chat(t.Context(), "Read."))
	if !strings.Contains(meanwhile, "another window") {
		t.Errorf("while the call waited, the model was told %s", meanwhile)
	}
	if result := told(later); result != document(1, 20) {
		t.Errorf("after the call, the model was told %s", result)
	}
}

func TestSpoiltChunksSpareTheirChat(t *testing.T) {
	s := newStore(t)
	agent, _ := reader(t, 2, 5000)
	live := converse(s, NewChat(""), agent)
	must(live.Chat(t.Context(), "Read."))
	must(s.db.Exec("UPDATE chunks SET data = substr(data, 1, 900) WHERE entry = (SELECT key FROM entries WHERE id = ?)", live.Outline()[2].ID))
	path := must(s.Load(t.Context(), "", live.ID())).Path()
	if path[2].WholeSize == nil || path[3].Model.Wire != nil || path[4].Message.Content != document(2, 5000) {
		t.Error("the spoilt result is not light, the request that quotes it is not gone, or the next result is not whole")
	}
	again, _ := reopen(t, s, live.ID(), agent)
	must(again.Chat(t.Context(), "Go on."))
}

func TestAFileThatCannotBeMigratedIsStillRead(t *testing.T) {
	s, before := newStore(t), must(os.ReadFile("testdata/format1.db"))
	check(t, os.WriteFile(s.path, before, 0o600))
	other := must(sql.Open("sqlite", "file:"+s.path+"?_txlock=immediate"))
	defer other.Close()
	lock := must(other.BeginTx(t.Context(), nil))
	id := must(s.List(t.Context(), "ann", 0))[0].ID
	unmigrated := must(s.Load(t.Context(), "ann", id))
	check(t, lock.Rollback())
	if diff := cmp.Diff(unmigrated, must(s.Load(t.Context(), "ann", id))); diff != "" || s.unmigrated == nil || s.db == nil {
		t.Errorf("it was not read in both formats, or differs:\n%s", diff)
	}
}
