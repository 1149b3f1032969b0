// Package store keeps chats in a SQLite file, with their branches and traces.
// It is no API.
//
// A conversation saves itself through the [Store.Archive] of its [Chat]:
//
//	chat, err := chats.Outline(ctx, user, id) // or store.NewChat(user)
//	conversation, err := agent.Open(session.ConversationOptions{
//		ID: chat.ID, Entries: chat.Entries, Leaf: chat.Leaf, Archive: chats.Archive(chat),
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
	"time"

	"github.com/triptych/triptych/provider/base/sqlitedb"
	"github.com/triptych/triptych/provider/redact"
)

var (
	// ErrNotFound means that the user has no such chat.
	ErrNotFound = errors.New("no such chat")
	// ErrNewer means that a later version of triptych wrote a store or an export.
	ErrNewer = sqlitedb.ErrNewer
)

// Options are a store's settings. The zero value works.
type Options struct {
	// Secrets are blanked out of everything that is saved.
	Secrets *redact.Secrets
	// OnDamage is told where the file was moved if it turns out to be damaged.
	// A new file takes its place, and chats that are being recorded move into it.
	OnDamage func(movedTo string)
	// OnMigrate is told when a file large enough to keep the user waiting is being brought up to date.
	OnMigrate func()
}

// A Store is one file of chats. It is safe for concurrent use.
type Store struct {
	path    string
	options Options

	writer writer

	mu     sync.Mutex
	db     *database   // nil until the first use, and after damage
	file   fs.FileInfo // what db has open
	closed bool
	// A file that could not be migrated is read as it is, and tried again only after a while.
	unmigrated *sql.DB
	openErr    error
	reopenAt   time.Time
}

// New returns the store at path. The file is opened at the first use, and made,
// private to the user, when there is something to save. One of an earlier format
// is brought up to date; one of a later format is left untouched, with an error
// that wraps [ErrNewer]. If opening fails, the next use tries again.
func New(path string, options Options) *Store {
	return &Store{path: path, options: options, writer: writer{prefix: path + ".writer-"}}
}

// Close releases the file.
func (s *Store) Close() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.closed = true
	errs := []error{s.writer.close()}
	if s.unmigrated != nil {
		errs = append(errs, s.unmigrated.Close())
	}
	if s.db != nil {
		errs = append(errs, s.db.Close())
	}
	return errors.Join(errs...)
}

func (s *Store) database(ctx context.Context) (*database, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	switch {
	case s.closed:
		return nil, fmt.Errorf("%s: %w", s.path, fs.ErrClosed)
	case s.db != nil:
		return s.db, nil
	case time.Now().Before(s.reopenAt):
		return nil, s.openErr
	}
	began := time.Now()
	db, err := sqlitedb.Open(ctx, s.path, s.schema())
	if err != nil {
		if took := time.Since(began); took > time.Second && ctx.Err() == nil {
			s.openErr, s.reopenAt = err, time.Now().Add(50*took)
		}
		return nil, err
	}
	if s.file, err = os.Stat(s.path); err != nil {
		return nil, errors.Join(err, db.Close())
	}
	s.db = &database{DB: db}
	return s.db, nil
}

// reopenNow ends the pause after a migration that failed.
func (s *Store) reopenNow() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.reopenAt = time.Time{}
}

// readable returns the database, or failing that the file in its earlier format,
// whose rows are all valid in the current one.
func (s *Store) readable(ctx context.Context) (*sql.DB, error) {
	db, err := s.database(ctx)
	if err == nil {
		return db.DB, nil
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.unmigrated == nil && !s.closed {
		s.unmigrated = sqlitedb.OpenUnmigrated(ctx, s.path, s.schema())
	}
	if s.unmigrated == nil || s.closed {
		return nil, err
	}
	return s.unmigrated, nil
}

// read runs query on one snapshot of the file. If there is no file yet it makes
// none, and does not run query.
func (s *Store) read(ctx context.Context, query func(querier) error) error {
	if _, err := os.Stat(s.path); errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return sqlitedb.WhileLocked(ctx, sqlitedb.LockWait, func() error {
		db, err := s.readable(ctx)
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
	})
}

// write runs change in a transaction, once other processes let it.
func (s *Store) write(ctx context.Context, change func(querier) error) error {
	return sqlitedb.WhileLocked(ctx, sqlitedb.LockWait, func() error { return s.tryWrite(ctx, ctx, change) })
}

// tryWrite runs change in a transaction, and again on a new file if this one is damaged.
// Opening has a context of its own, since it may take as long as a migration.
func (s *Store) tryWrite(ctx, opening context.Context, change func(querier) error) (err error) {
	defer func() { err = sqlitedb.Explain(s.path, err) }()
	db, err := s.database(opening)
	if err != nil {
		return err
	}
	if err = db.write(ctx, change); !sqlitedb.IsDamaged(err) {
		return err
	}
	if err := s.setAside(opening, db.DB); err != nil {
		return err
	}
	if db, err = s.database(opening); err != nil {
		return err
	}
	return db.write(ctx, change)
}

// trimLog gives back the room that a failed write took in SQLite's log.
func (s *Store) trimLog(ctx context.Context) {
	if db, err := s.database(ctx); err == nil {
		_, _ = db.ExecContext(ctx, "PRAGMA wal_checkpoint(TRUNCATE)") // The log is as valid if this fails.
	}
}

func (s *Store) setAside(ctx context.Context, damaged *sql.DB) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.db == nil || s.db.DB != damaged {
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
