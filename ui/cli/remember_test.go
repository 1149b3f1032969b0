package cli

import (
	"encoding/json"
	"os"
	"reflect"
	"testing"

	"github.com/triptych/triptych/mcpconn"
	"github.com/triptych/triptych/session"
	"github.com/triptych/triptych/ui/internal/app/catalog"
	"github.com/triptych/triptych/ui/internal/app/roster"
)

// The fixtures stand for what users' chats hold, so they are never edited. Each later one has the fields that were added.
func TestAStoredSetupKeepsItsMeaning(t *testing.T) {
	var got chatSetup
	for _, name := range []string{"testdata/setup1.json", "testdata/setup2.json"} {
		if data, err := os.ReadFile(name); err != nil {
			t.Fatal(err)
		} else if err := json.Unmarshal(data, &got); err != nil {
			t.Fatal(err)
		}
	}
	want := chatSetup{
		Model: &catalog.Choice{Model: "qwen3.5:4b"}, Address: "http://127.0.0.1:8080/v1", Effort: "high",
		Tools: []string{}, Hidden: []string{"plant/dp-set"}, Muted: []string{session.ServerInstruction(mcpconn.Status{Name: "plant"}).Source},
		Servers: []roster.Remembered{
			{Name: "plant", From: roster.CommandLine, Command: "python3", Args: []string{"server.py"}, Dir: "/plant"},
			{Name: "web", From: roster.NamedFile, URL: "http://127.0.0.1:3000/mcp"},
			{Name: "tickets", From: roster.Saved},
		},
		Flags: []string{"--bash-enabled", "--deny=dp-set"},
	}
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v", got)
	}
	for field, value := range reflect.ValueOf(got).Fields() {
		if value.IsZero() {
			t.Errorf("no fixture sets %s", field.Name)
		}
	}
}
