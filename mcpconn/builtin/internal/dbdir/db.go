package dbdir

import (
	"context"
	"database/sql"
	"errors"
	"net/url"

	"github.com/triptych/triptych/mcpconn/builtin/errkind"
	"github.com/triptych/triptych/provider/base/sqlitedb"
)

// A DB is an open database. Call Release when done with it, never Close.
type DB struct {
	*sql.DB
	Name string

	path   string
	folder *Folder
	users  int           // guarded by folder.mu
	turn   chan struct{} // SQLite's own wait for a lock is not fair, so writers queue here
}

// Release ends one use of the database.
func (db *DB) Release() {
	f := db.folder
	f.mu.Lock()
	defer f.mu.Unlock()
	if db.users--; len(f.open) <= maxIdle {
		return
	}
	for name, other := range f.open {
		if other.users == 0 && other != db {
			_ = other.Close() // Every write to it has been committed.
			delete(f.open, name)
			return
		}
	}
}

// Write runs change in one transaction, after which the database exists. It fails if that passes the quota.
func (db *DB) Write(ctx context.Context, change func(*sql.Tx) error) error {
	return db.write(ctx, "INSERT OR IGNORE INTO present VALUES (1)", true, change)
}

// Update is Write for a change that must not bring back a removed database, nor fail for the quota.
func (db *DB) Update(ctx context.Context, change func(*sql.Tx) error) error {
	return db.write(ctx, "SELECT 1", false, change)
}

// Extend is Update for a change that adds much, and so fails if that passes the quota.
func (db *DB) Extend(ctx context.Context, change func(*sql.Tx) error) error {
	return db.write(ctx, "SELECT 1", true, change)
}

func (db *DB) write(ctx context.Context, presence string, withinQuota bool, change func(*sql.Tx) error) error {
	select {
	case db.turn <- struct{}{}:
		defer func() { <-db.turn }()
	case <-ctx.Done():
		return ctx.Err()
	}
	var refund func()
	err := sqlitedb.Write(ctx, db.DB, func(tx *sql.Tx) (err error) {
		if _, err := tx.ExecContext(ctx, presence); err != nil {
			return err
		}
		if err := change(tx); err != nil {
			return err
		}
		refund, err = db.folder.Quota.charge(ctx, tx, db.path, withinQuota)
		return err
	})
	if err != nil && refund != nil {
		refund()
	}
	if errors.Is(err, errkind.Full) {
		_, _ = db.ExecContext(ctx, "PRAGMA wal_checkpoint(TRUNCATE)") // What was refused is still in the log.
	}
	return sqlitedb.Explain(db.path, err)
}

// ReadOnlyURI is how another connection attaches the database.
func (db *DB) ReadOnlyURI() string { return sqlitedb.URI(db.path, url.Values{"mode": {"ro"}}) }
