package memory

import (
	"bytes"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/triptych/triptych/mcpconn/builtin/errkind"
	"github.com/triptych/triptych/mcpconn/builtin/internal/dbdir"
	"github.com/triptych/triptych/mcpconn/builtin/search"
)

var ada, bob = Scope{Default, "ada"}, Scope{Default, "bob"}

func newStore(t *testing.T, dir string) *Store {
	s := NewStore(dbdir.Place{Dir: dir}, search.Engine{})
	t.Cleanup(func() { _ = s.Close() })
	return s
}

func add(t *testing.T, s *Store, scope Scope, content string, tags ...string) Item {
	t.Helper()
	item, err := s.Add(t.Context(), scope, Draft{Content: content, Tags: tags})
	if err != nil {
		t.Fatal(err)
	}
	return item
}

func find(t *testing.T, s *Store, scope Scope, query string) []Item {
	t.Helper()
	found, err := s.Search(t.Context(), scope, search.Query{Text: query})
	if err != nil {
		t.Fatal(err)
	}
	return found.Results
}

func TestUsersAreKeptApart(t *testing.T) {
	s := newStore(t, t.TempDir())
	item := add(t, s, ada, "Prefers metric units")
	if len(find(t, s, ada, "which unit?")) != 1 || len(find(t, s, bob, "units")) != 0 {
		t.Error("only ada should find it")
	}
	if err := s.Remove(t.Context(), bob, item.ID); !errors.Is(err, errkind.NotFound) {
		t.Errorf("bob removing ada's item: %v", err)
	}
	if add(t, s, bob, "Prefers metric units").Duplicate {
		t.Error("bob learnt what ada has")
	}
	if err := s.Clear(t.Context(), bob); err != nil || len(find(t, s, ada, "units")) != 1 || len(find(t, s, bob, "units")) != 0 {
		t.Errorf("clearing bob's: %v", err)
	}
}

func TestADuplicateOnlyGainsTags(t *testing.T) {
	s := newStore(t, t.TempDir())
	first, second := add(t, s, ada, "Works nights", "shift"), add(t, s, ada, " Works nights\n", "schedule", "shift")
	found := find(t, s, ada, "schedule")
	if !second.Duplicate || second.ID != first.ID || len(found) != 1 || !slices.Equal(found[0].Tags, []string{"shift", "schedule"}) {
		t.Errorf("got %+v, then found %+v", second, found)
	}
}

func TestWhatIsForgottenLeavesTheFile(t *testing.T) {
	dir := t.TempDir()
	s := newStore(t, dir)
	add(t, s, ada, "Works nights")
	if err := errors.Join(s.Remove(t.Context(), ada, add(t, s, ada, "Lives in zanzibar").ID), s.Close()); err != nil {
		t.Fatal(err)
	}
	file, err := os.ReadFile(filepath.Join(dir, "default.db"))
	if !bytes.Contains(file, []byte("nights")) || bytes.Contains(file, []byte("zanzibar")) {
		t.Errorf("the file must hold the one and not the other (%v)", err)
	}
}

func TestRefusalsAndReadsMakeNoFile(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "memory")
	s := newStore(t, dir)
	for _, c := range []struct {
		scope   Scope
		content string
		kind    errkind.Kind
	}{
		{ada, " ", errkind.Invalid},
		{ada, strings.Repeat("x", maxContentBytes+1), errkind.TooLarge},
		{Scope{"../up", "ada"}, "x", errkind.Invalid},
		{Scope{"a/b", "ada"}, "x", errkind.Invalid},
	} {
		if _, err := s.Add(t.Context(), c.scope, Draft{Content: c.content}); !errors.Is(err, c.kind) {
			t.Errorf("%v: got %v, want %v", c.scope, err, c.kind)
		}
	}
	find(t, s, ada, "anything")
	if _, err := os.Stat(dir); !errors.Is(err, os.ErrNotExist) {
		t.Errorf("the folder exists: %v", err)
	}
}
