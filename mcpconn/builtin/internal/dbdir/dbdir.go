// Package dbdir keeps named SQLite databases in one folder, a file each, so
// that a long import into one holds up no other.
package dbdir

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"unicode"

	"github.com/triptych/triptych/mcpconn/builtin/errkind"
	"github.com/triptych/triptych/provider/base/sqlitedb"
	"github.com/triptych/triptych/provider/base/suggest"
)

const (
	maxNameBytes   = 64
	maxIdle        = 16 // databases kept open with nobody using them
	maxConnections = 8  // to each
)

// Schema belongs in every first migration. A database exists for its users
// while this table has its row. Removing one empties it and never unlinks the
// file, which another process may have open and would go on writing to.
const Schema = `CREATE TABLE present (id INTEGER PRIMARY KEY CHECK (id = 1));`

// A Place is where a folder is, and what holds for all of it.
type Place struct {
	Dir   string            // made at the first write
	Warn  func(text string) // may be nil
	Quota *Quota            // may be nil
}

// A Folder is a folder of databases of one kind. It touches nothing until one is used.
type Folder struct {
	Place
	Noun       string // what errors call a database, such as "data set"
	Hint       string // how to make one; %s is its name
	Migrations []string

	mu   sync.Mutex
	open map[string]*DB
}

func (f *Folder) path(name string) (string, error) {
	allowed := func(r rune) bool {
		return unicode.In(r, unicode.Letter, unicode.Digit, unicode.Mark) || strings.ContainsRune("-_.@: ", r)
	}
	if name == "" || len(name) > maxNameBytes || strings.TrimFunc(name, allowed) != "" || strings.Trim(name, ". ") != name {
		return "", errkind.Invalid.Errorf("%.80q cannot name a %s; use up to %d letters, digits, - and _", name, f.Noun, maxNameBytes)
	}
	// Escaping keeps "Docs" and "docs" apart on every file system.
	var file []byte
	for _, c := range []byte(name) {
		if c >= 'a' && c <= 'z' || c >= '0' && c <= '9' || c == '-' || c == '_' {
			file = append(file, c)
		} else {
			file = fmt.Appendf(file, "%%%02x", c)
		}
	}
	return filepath.Abs(filepath.Join(f.Dir, string(file)+".db"))
}

// Create opens a database for writing, making its file if need be. It comes to
// exist with its first successful [DB.Write].
func (f *Folder) Create(ctx context.Context, name string) (*DB, error) {
	return f.acquire(ctx, name, true)
}

// Open opens a database that exists, or fails with [errkind.NotFound].
func (f *Folder) Open(ctx context.Context, name string) (*DB, error) {
	db, err := f.Find(ctx, name)
	if db != nil || err != nil {
		return db, err
	}
	names, _ := f.Names(ctx) // They are only for a hint.
	hint := suggest.Hint(name, names)
	if hint == "" && f.Hint != "" {
		hint = "; " + fmt.Sprintf(f.Hint, name)
	}
	return nil, errkind.NotFound.Errorf("there is no %s %q%s", f.Noun, name, hint)
}

// Find is Open, but returns nil for a database that does not exist.
func (f *Folder) Find(ctx context.Context, name string) (*DB, error) {
	db, err := f.acquire(ctx, name, false)
	if db == nil {
		return nil, err
	}
	var present bool
	if err := db.QueryRowContext(ctx, "SELECT count(*) FROM present").Scan(&present); err != nil || !present {
		db.Release()
		return nil, err
	}
	return db, nil
}

// OpenAll opens each named database once.
func (f *Folder) OpenAll(ctx context.Context, names []string) ([]*DB, func(), error) {
	var dbs []*DB
	release := func() {
		for _, db := range dbs {
			db.Release()
		}
	}
	if len(names) == 0 {
		return nil, nil, errkind.NotFound.Errorf("there is no %s yet; "+f.Hint, f.Noun, "NAME")
	}
	for i, name := range names {
		if slices.Contains(names[:i], name) {
			continue
		}
		db, err := f.Open(ctx, name)
		if err != nil {
			release()
			return nil, nil, err
		}
		dbs = append(dbs, db)
	}
	return dbs, release, nil
}

// Check fails if one of the named databases does not exist.
func (f *Folder) Check(ctx context.Context, names []string) error {
	_, release, err := f.OpenAll(ctx, names)
	if err == nil {
		release()
	}
	return err
}

func (f *Folder) acquire(ctx context.Context, name string, create bool) (*DB, error) {
	path, err := f.path(name)
	if err != nil {
		return nil, err
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	if db := f.open[name]; db != nil {
		db.users++
		return db, nil
	}
	if _, err := os.Stat(path); errors.Is(err, fs.ErrNotExist) {
		if !create {
			return nil, nil
		}
		if _, err := f.Quota.resize(path, emptyBytes, true); err != nil {
			return nil, err
		}
	}
	handle, err := sqlitedb.Open(ctx, path, sqlitedb.Schema{Migrations: f.Migrations, OnDamage: func(movedTo string) {
		if f.Warn != nil {
			f.Warn(fmt.Sprintf("the %s %q was damaged and starts empty; the old file is now %s", f.Noun, name, movedTo))
		}
	}})
	if err != nil {
		return nil, err
	}
	handle.SetMaxOpenConns(maxConnections)
	handle.SetMaxIdleConns(maxConnections)
	if f.open == nil {
		f.open = map[string]*DB{}
	}
	f.open[name] = &DB{DB: handle, Name: name, path: path, folder: f, users: 1, turn: make(chan struct{}, 1)}
	return f.open[name], nil
}

// Names lists the databases that exist, in order.
func (f *Folder) Names(ctx context.Context) ([]string, error) {
	entries, err := os.ReadDir(f.Dir)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	var names []string
	for _, entry := range entries {
		stem, isDB := strings.CutSuffix(entry.Name(), ".db")
		name, err := url.PathUnescape(stem)
		if !isDB || err != nil {
			continue
		}
		db, err := f.Find(ctx, name)
		if err != nil && !errors.Is(err, errkind.Invalid) {
			return nil, err
		}
		if db != nil {
			names = append(names, name)
			db.Release()
		}
	}
	slices.Sort(names)
	return names, nil
}

// Remove runs empty on a database, after which it no longer exists, and gives its space back.
func (f *Folder) Remove(ctx context.Context, name string, empty func(*sql.Tx) error) error {
	db, err := f.Open(ctx, name)
	if err != nil {
		return err
	}
	defer db.Release()
	if err := db.write(ctx, "DELETE FROM present", false, empty); err != nil {
		return err
	}
	_, _ = db.ExecContext(ctx, "VACUUM") // If that fails, say for another process's write, the space is only reused.
	return nil
}

// Close closes every database.
func (f *Folder) Close() (err error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	for _, db := range f.open {
		err = errors.Join(err, db.Close())
	}
	f.open = nil
	return err
}
