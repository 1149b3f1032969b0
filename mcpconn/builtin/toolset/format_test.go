package toolset

import (
	"database/sql"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/triptych/triptych/provider/base/sqlitedb"
)

// copyOf copies a folder of testdata. Each holds what fill stores, embedded, as
// the version with that format wrote it. Add a folder for a new format; never rewrite one.
func copyOf(t *testing.T, format string) string {
	dir := t.TempDir()
	if err := os.CopyFS(dir, os.DirFS(filepath.Join("testdata", format))); err != nil {
		t.Fatal(err)
	}
	return dir
}

func TestEveryReleasedFormatOpens(t *testing.T) {
	for _, format := range []string{"format1"} {
		model := newThesaurus()
		s := openWith(t, copyOf(t, format), "a", model)
		findsByMeaning(t, s)
		if embedded := strings.ReplaceAll(strings.Join(model.embedded, ""), "puppy", ""); embedded != "" {
			t.Errorf("%s: the stored vectors of %q were not used", format, embedded)
		}
		if got, _ := passages(t, s, "washing"); got != "Wash the car." {
			t.Errorf("%s: the word index gave %q", format, got)
		}
		fill(t, s)
		if sum, err := s.Data.Query(t.Context(), []string{"things"}, "SELECT sum(price) FROM things", 0); err != nil || string(sum.Rows[0][0]) != "7" {
			t.Errorf("%s: got %s, %v", format, sum.Rows, err)
		}
	}
}

func TestALaterFormatIsLeftAlone(t *testing.T) {
	dir := copyOf(t, "format1")
	db, err := sql.Open("sqlite", filepath.Join(dir, "memory", "default.db"))
	if err != nil {
		t.Fatal(err)
	}
	if _, err := db.Exec("PRAGMA user_version = 99"); errors.Join(err, db.Close()) != nil {
		t.Fatal(err)
	}
	if _, err := openWith(t, dir, "", nil).Memory.List(t.Context(), ada); !errors.Is(err, sqlitedb.ErrNewer) {
		t.Errorf("got %v", err)
	}
}
