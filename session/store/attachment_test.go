package store

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/triptych/triptych/provider/redact"
	"github.com/triptych/triptych/session"
)

func TestExperimentsAreExportedAndEditsAreNot(t *testing.T) {
	ctx, s := t.Context(), newStore(t)
	var messages session.Messages
	messages.AddUser("Why?")
	chat := must(s.Add(ctx, must(FromMessages(messages))))
	exported := []Attachment{
		{"x", AttachedExperiment, json.RawMessage(`{"title":"<a> sk-0123456789abcdef"}`)},
		{"y", AttachedExpense, json.RawMessage(`{"name":"m","calls":2,"usage":{"prompt_tokens":9,"completion_tokens":1,"cost":0.25}}`)},
	}
	edits := Attachment{"z", AttachedEdits, json.RawMessage(`{}`)}
	for _, attachment := range append(exported, edits) {
		check(t, s.Attach(ctx, "", chat.ID, attachment))
	}
	parsed := must(Parse(asJSON(t, must(s.Load(ctx, "", chat.ID)))))
	parsed.Attachments = append(parsed.Attachments, edits)
	imported := must(s.Load(ctx, "", must(s.Add(ctx, parsed)).ID))
	if diff := cmp.Diff(exported, imported.Attachments); diff != "" || imported.Cost.Dollars != 0.25 {
		t.Errorf("the imported chat has cost %v, and its attachments differ:\n%s", imported.Cost, diff)
	}
	if found := must(s.Attachments(ctx, "", imported.ID, AttachedEdits)); found != nil {
		t.Errorf("an import has set edits: %v", found)
	}

	secrets := new(redact.Secrets)
	secrets.Add("sk-0123456789abcdef")
	if text := string(asJSON(t, imported.Redacted(secrets))); !strings.Contains(text, "<a> [redacted]") {
		t.Errorf("the secret is not hidden in %s", text)
	}
	imported.Attachments[1].ID = "no id"
	if _, err := Parse(asJSON(t, imported)); err == nil || !strings.Contains(err.Error(), "attachment 2") {
		t.Errorf("a bad attachment gave %v", err)
	}
}
