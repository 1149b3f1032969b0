package sqlitedb

import (
	"bytes"
	"database/sql"
	"errors"
	"os"
	"path/filepath"
	"runtime"
	"testing"

	"golang.org/x/sync/errgroup"
)

var steps = []string{"CREATE TABLE t (a); INSERT INTO t VALUES (1)", "ALTER TABLE t ADD b DEFAULT 2"}

func mustOpen(t *testing.T, path string, schema Schema) *sql.DB {
	t.Helper()
	db, err := Open(t.Context(), path, schema)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { db.Close() })
	return db
}

func TestMigratesAndStaysPrivate(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "odd #name%20 é")
	path := filepath.Join(dir, "x.db")
	mustOpen(t, path, Schema{Migrations: steps[:1]}).Close()
	var sum int
	if err := mustOpen(t, path, Schema{Migrations: steps}).QueryRow("SELECT a + b FROM t").Scan(&sum); err != nil || sum != 3 {
		t.Fatalf("got %d, %v", sum, err)
	}
	if runtime.GOOS == "windows" {
		return
	}
	for _, name := range []string{dir, path, path + "-wal", path + "-shm", path + ".lock"} {
		if info, err := os.Stat(name); err != nil || info.Mode().Perm()&0o077 != 0 {
			t.Errorf("%s is not private: %v, %v", name, info, err)
		}
	}
}

func TestNewerFileIsLeftUntouched(t *testing.T) {
	path := filepath.Join(t.TempDir(), "x.db")
	mustOpen(t, path, Schema{Migrations: steps}).Close()
	before, _ := os.ReadFile(path)
	if _, err := Open(t.Context(), path, Schema{Migrations: steps[:1]}); !errors.Is(err, ErrNewer) {
		t.Fatalf("got %v", err)
	}
	if after, _ := os.ReadFile(path); !bytes.Equal(before, after) {
		t.Error("the file changed")
	}
}

func TestDamagedFileIsSetAside(t *testing.T) {
	for name, damage := range map[string]func([]byte) []byte{
		"not SQLite": func([]byte) []byte { return []byte("these were my notes, and they are not a database at all") },
		"cut short":  func(b []byte) []byte { return b[:4096] },
	} {
		t.Run(name, func(t *testing.T) {
			path := filepath.Join(t.TempDir(), "x.db")
			mustOpen(t, path, Schema{Migrations: steps}).Close()
			whole, _ := os.ReadFile(path)
			if err := os.WriteFile(path, damage(whole), 0o600); err != nil {
				t.Fatal(err)
			}
			var movedTo string
			db := mustOpen(t, path, Schema{Migrations: steps, OnDamage: func(to string) { movedTo = to }})
			if kept, _ := os.ReadFile(movedTo); !bytes.Equal(kept, damage(whole)) {
				t.Errorf("%q does not hold the damaged file", movedTo)
			}
			if _, err := db.Exec("INSERT INTO t VALUES (3, 4)"); err != nil {
				t.Error(err)
			}
		})
	}
}

func TestManyOpenANewFileAtOnce(t *testing.T) {
	path := filepath.Join(t.TempDir(), "x.db")
	var group errgroup.Group
	for range 12 {
		group.Go(func() error {
			db, err := Open(t.Context(), path, Schema{Migrations: steps})
			if err != nil {
				return err
			}
			defer db.Close()
			_, err = db.Exec("INSERT INTO t VALUES (0, 0)")
			return err
		})
	}
	if err := group.Wait(); err != nil {
		t.Fatal(err)
	}
	var rows int
	if err := mustOpen(t, path, Schema{Migrations: steps}).QueryRow("SELECT count(*) FROM t").Scan(&rows); err != nil || rows != 13 {
		t.Errorf("got %d rows, %v", rows, err)
	}
}
