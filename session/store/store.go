// Package store keeps chats in a SQLite file, with their branches and traces.
// It is no API.
//
// A conversation saves itself through the [Store.Recorder] of its [Chat]:
//
//	chat, err := chats.Load(ctx, user, id) // or store.NewChat(user)
//	conversation, err := agent.Open(session.ConversationOptions{
//		ID: chat.ID, Entries: chat.Entries, Leaf: chat.Leaf, Recorder: chats.Recorder(chat),
//	})
//
// Any number of goroutines and processes may use one file at once. Every chat
// belongs to a user, and no method reaches the chats of another; the empty
// name is a user like any other.
package store

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"sync"

	"github.com/triptych/triptych/provider/base/sqlitedb"
	"github.com/triptych/triptych/provider/redact"
)

var (
	// ErrNotFound means that the user has no such chat.
	ErrNotFound = errors.New("no such chat")
	// ErrNewer means that a later version of triptych wrote a store or an export.
	ErrNewer = sqlitedb.ErrNewer
)

// migrations lead from an empty file to the current format. Append; never edit.
var migrations = []string{format1}

// The search index holds no text of its own. Its rowid is an entry's key, or
// minus a chat's key for that chat's title. Times are in Unix microseconds.
const format1 = `
CREATE TABLE chats (
	key     INTEGER PRIMARY KEY AUTOINCREMENT,
	id      TEXT NOT NULL UNIQUE,
	user    TEXT NOT NULL,
	title   TEXT NOT NULL DEFAULT '',
	model   TEXT NOT NULL DEFAULT '',
	turns   INTEGER NOT NULL DEFAULT 0,
	leaf    TEXT NOT NULL DEFAULT '',
	created INTEGER NOT NULL,
	updated INTEGER NOT NULL
);
CREATE INDEX chats_by_recency ON chats (user, updated);
CREATE TABLE entries (
	key    INTEGER PRIMARY KEY,
	chat   INTEGER NOT NULL REFERENCES chats ON DELETE CASCADE,
	id     TEXT NOT NULL,
	parent TEXT NOT NULL,
	body   TEXT NOT NULL,
	UNIQUE (chat, id)
);
CREATE INDEX entries_in_order ON entries (chat);
CREATE VIRTUAL TABLE search USING fts5(text, content='', contentless_delete=1, ` + sqlitedb.Tokenize + `);
`

// Options are a store's settings. The zero value works.
type Options struct {
	// Secrets are blanked out of everything that is saved.
	Secrets *redact.Secrets
	// OnDamage is told where the file was moved if it turns out to be damaged.
	// A new file takes its place, and chats that are being recorded move into it.
	OnDamage func(movedTo string)
}

// A Store is one file of chats. It is safe for concurrent use.
type Store struct {
	path    string
	options Options

	mu     sync.Mutex
	db     *sql.DB     // nil until the first use, and after damage
	file   fs.FileInfo // what db has open
	closed bool
}

// New returns the store at path. The file is opened at the first use, and made,
// private to the user, when there is something to save. One of an earlier format
// is brought up to date; one of a later format is left untouched, with an error
// that wraps [ErrNewer]. If opening fails, the next use tries again.
func New(path string, options Options) *Store {
	return &Store{path: path, options: options}
}

// Close releases the file.
func (s *Store) Close() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.closed = true
	if s.db == nil {
		return nil
	}
	return s.db.Close()
}

func (s *Store) database(ctx context.Context) (*sql.DB, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.closed {
		return nil, fmt.Errorf("%s: %w", s.path, fs.ErrClosed)
	}
	if s.db != nil {
		return s.db, nil
	}
	db, err := sqlitedb.Open(ctx, s.path, sqlitedb.Schema{Migrations: migrations, OnDamage: s.options.OnDamage})
	if err != nil {
		return nil, err
	}
	if s.file, err = os.Stat(s.path); err != nil {
		return nil, errors.Join(err, db.Close())
	}
	s.db = db
	return db, nil
}

// read runs query on one snapshot of the file. If there is no file yet it makes
// none, and does not run query.
func (s *Store) read(ctx context.Context, query func(*sql.Tx) error) error {
	if _, err := os.Stat(s.path); errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	db, err := s.database(ctx)
	if err != nil {
		return err
	}
	tx, err := db.BeginTx(ctx, &sql.TxOptions{ReadOnly: true})
	if err == nil {
		defer tx.Rollback() //nolint:errcheck // Nothing was written.
		err = query(tx)
	}
	if sqlitedb.IsDamaged(err) {
		return errors.Join(fmt.Errorf("%s is damaged: %w", s.path, err), s.setAside(ctx, db))
	}
	return err
}

// write runs change in a transaction, and again on a new file if this one is damaged.
func (s *Store) write(ctx context.Context, change func(*sql.Tx) error) (err error) {
	defer func() { err = sqlitedb.Explain(s.path, err) }()
	db, err := s.database(ctx)
	if err != nil {
		return err
	}
	if err = sqlitedb.Write(ctx, db, change); !sqlitedb.IsDamaged(err) {
		return err
	}
	if err := s.setAside(ctx, db); err != nil {
		return err
	}
	if db, err = s.database(ctx); err != nil {
		return err
	}
	return sqlitedb.Write(ctx, db, change)
}

func (s *Store) setAside(ctx context.Context, damaged *sql.DB) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.db != damaged {
		return nil
	}
	_ = s.db.Close()
	s.db = nil
	movedTo, err := sqlitedb.SetAside(ctx, s.path, s.file)
	if movedTo != "" && s.options.OnDamage != nil {
		s.options.OnDamage(movedTo)
	}
	return err
}
