package store

import (
	"bytes"
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/triptych/triptych/mcpconn"
	"github.com/triptych/triptych/mcpconn/mcptest"
	"github.com/triptych/triptych/provider"
	"github.com/triptych/triptych/provider/providertest"
	"github.com/triptych/triptych/session"
)

// testdata has a store of each format that was ever released, and the export of
// its chat. They stand for users' files, so they are never made again.
var addFixture = flag.Bool("add-fixture", false, "write testdata for the current format, if there is none")

func TestEveryReleasedFormatOpens(t *testing.T) {
	for format := 1; format <= len(migrations); format++ {
		stem := fmt.Sprint("testdata/format", format)
		if _, err := os.Stat(stem + ".db"); err != nil && *addFixture && format == len(migrations) {
			writeFixture(t, stem)
		}
		t.Run(stem, func(t *testing.T) { checkFixture(t, stem) })
	}
}

func checkFixture(t *testing.T, stem string) {
	data, err := os.ReadFile(stem + ".db")
	if err != nil {
		t.Fatalf("%v; a new format needs `go test ./session/store -add-fixture`", err)
	}
	s := newStore(t)
	check(t, os.WriteFile(s.path, data, 0o600))
	hits := must(s.Search(t.Context(), Query{User: "ann", Text: "heron"}))
	if len(hits) != 1 || hits[0].Chat.Title != "Pump 2" {
		t.Fatalf("the search found %+v", hits)
	}
	chat, export := must(s.Load(t.Context(), "ann", hits[0].Chat.ID)), must(os.ReadFile(stem+".json"))
	if stem != "testdata/format1" {
		settings := string(must(s.Settings(t.Context(), "ann", chat.ID)))
		if chat.Folder != "/plant" || chat.Cost.Dollars != 0.25 || !chat.CostEstimated || settings != `{"effort":"high"}` {
			t.Errorf("the chat has %+v and the settings %s", chat.Info, settings)
		}
		if edits := must(s.Attachments(t.Context(), "ann", chat.ID, AttachedEdits)); len(edits) != 1 || len(chat.Attachments) != 1 {
			t.Errorf("the chat has the edits %s and the experiments %s", edits, chat.Attachments)
		}
		chat.Folder = "" // No export has it.
	}
	if diff := cmp.Diff(must(Parse(export)), chat); diff != "" {
		t.Errorf("the store and its export differ:\n%s", diff)
	}
	// Compared as plain JSON too, since a renamed field would be lost from both alike.
	var then, now struct{ Entries []any }
	check(t, json.Unmarshal(export, &then))
	check(t, json.Unmarshal(asJSON(t, chat), &now))
	if diff := cmp.Diff(then, now); diff != "" {
		t.Errorf("the entries have changed:\n%s", diff)
	}

	llm := providertest.New(t)
	live := converse(s, chat, session.Agent{Model: llm.Client()})
	must(live.Chat(t.Context(), "And now?"))
	if results := llm.Requests()[0].Results(); len(results) != 3 || results[0] != "what if" {
		t.Errorf("the model was sent the results %q", results)
	}
	for _, entry := range must(s.Load(t.Context(), "ann", chat.ID)).Entries {
		if entry.Kind != session.KindReply {
			continue
		}
		if x := must(live.Exchange(entry.ID)); !json.Valid(x.Request) || !bytes.HasPrefix(x.Response, []byte("data: ")) {
			t.Errorf("entry %s has the request %s and the response %s", entry.ID, x.Request, x.Response)
		}
	}
	if path := live.Path(); !slices.ContainsFunc(path, func(e session.Entry) bool { return e.Status == session.StatusUnknown }) {
		t.Error("the call that was running is not marked as unknown")
	}
}

// writeFixture stores a chat with an image, reasoning, tool calls, a summary, a
// what-if, and a call by hand that never ended.
func writeFixture(t *testing.T, stem string) {
	ctx, s := t.Context(), newStore(t)
	llm := providertest.New(t, providertest.Reasoning("Look first.").Calls(
		providertest.Call{Name: "echo", Arguments: `{"message":"<flow> & 泵 ` + numbers(400) + `"}`},
		providertest.Call{Name: "nap", Arguments: `{"seconds":0.01,"steps":2}`},
		providertest.Call{Name: "fail", Arguments: `{}`},
	), providertest.Text("A héron is in the inlet."), providertest.Text("A summary."), providertest.Text("All is well."))
	hub := mcptest.Hub(t, mcpconn.Options{}, mcptest.New(t).InProcess())
	live := converse(s, NewChat("ann"), session.Agent{Model: llm.Client(), Hub: hub, Rules: session.Rules{AllowAll: true}})
	must(live.Send(ctx, session.Prompt{Text: "Why?", Images: []provider.Image{{MIME: "image/png", Data: []byte("\x89PNG")}}}, nil))
	check(t, live.Compact(ctx, nil))
	must(live.WhatIf(ctx, live.Path()[2].ID, "what if", nil))
	chat := must(s.Load(ctx, "ann", live.ID()))
	chat.Folder = "/plant"
	check(t, record(s.ArchiveWith(chat, func() json.RawMessage { return json.RawMessage(`{"effort":"high"}`) }), session.Entry{
		ID: "sampled", Parent: chat.Leaf, Kind: session.KindNote, Status: session.StatusDone, Model: &session.ModelCall{
			Name: "m", Purpose: "sampling", Calls: 2, Usage: provider.Usage{Input: 9, CacheWrite: 4, Cost: provider.Cost{Dollars: 0.25, Known: true}, CostEstimated: true},
		},
	}))
	check(t, record(s.Archive(chat), session.Entry{
		ID: "hooked", Parent: "sampled", Kind: session.KindHook, Status: session.StatusDone, Tool: &session.ToolCall{Name: "Stop true", Arguments: "{}", HookedFrom: "{}"},
	}))
	check(t, record(s.Archive(chat), session.Entry{
		ID: "killed", Parent: "hooked", Kind: session.KindManual, Status: session.StatusRunning,
		Tool: &session.ToolCall{Server: "test", Name: "nap", Arguments: `{"seconds":60}`},
	}))
	check(t, s.writer.close()) // as a kill would
	check(t, s.Rename(ctx, "ann", chat.ID, "Pump 2"))
	check(t, s.Attach(ctx, "ann", chat.ID, Attachment{"x", AttachedExperiment, json.RawMessage(`{"title":"Why?"}`)}))
	check(t, s.Attach(ctx, "ann", chat.ID, Attachment{"e", AttachedEdits, json.RawMessage(`{"test/echo":{"description":"Repeats."}}`)}))
	export := asJSON(t, must(s.Load(ctx, "ann", chat.ID)))
	if strings.Contains(string(export), providertest.Key) {
		t.Fatal("the export holds the key")
	}
	check(t, s.Close())
	check(t, os.MkdirAll(filepath.Dir(stem), 0o755))
	check(t, os.WriteFile(stem+".json", export, 0o644))
	check(t, os.WriteFile(stem+".db", must(os.ReadFile(s.path)), 0o644))
}

// numbers returns text that repeats nothing.
func numbers(count int) string {
	var text strings.Builder
	for n := range count {
		fmt.Fprint(&text, n*n, " ")
	}
	return text.String()
}
