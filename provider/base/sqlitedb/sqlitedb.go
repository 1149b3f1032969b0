// Package sqlitedb opens the SQLite files that triptych keeps, and holds the
// one rule by which they are searched. It is no API: it may change at any time.
package sqlitedb

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/gofrs/flock"

	"github.com/triptych/triptych/provider/base/suggest"
	"github.com/triptych/triptych/provider/base/userpath"
)

// ErrNewer means that a later version of triptych wrote the file.
var ErrNewer = errors.New("written by a newer triptych")

// LockWait is how long a write waits for another process's to end.
const LockWait = 20 * time.Second

// Schema describes the format of one kind of file.
type Schema struct {
	// Migrations[n] is the SQL that takes a file from format n to format n+1,
	// so the current format is their count. Append to them; never edit one.
	Migrations []string
	// Convert[n], if set, follows the SQL that leads to format n, in the same transaction.
	Convert map[int]func(context.Context, *sql.Tx) error

	// LockWait replaces the package's for this file. Nothing can cancel SQLite's
	// own waiting, so a caller that must stop at once sets a short one and uses [WhileLocked].
	LockWait time.Duration

	// OnDamage, if set, is told where a damaged file was moved.
	OnDamage func(movedTo string)
}

func (s Schema) lockWait() time.Duration { return cmp.Or(s.LockWait, LockWait) }

// Open opens or creates the database at path, private to the user, and brings
// it to the schema's format. Any number of processes may do so at once.
//
// A file of a later format is left as it is, with an error that wraps
// [ErrNewer]. A damaged one is moved aside and a new one takes its place. One
// in a read-only folder opens, and only its writes fail.
//
// Foreign keys are on. A transaction takes the write lock as it begins, unless
// it is [sql.TxOptions.ReadOnly], so two writers queue and never deadlock.
func Open(ctx context.Context, path string, schema Schema) (*sql.DB, error) {
	path, err := filepath.Abs(path)
	if err != nil {
		return nil, err
	}
	db, err := openCurrent(ctx, path, schema)
	if db == nil && err == nil {
		db, err = setUp(ctx, path, schema)
	}
	if err != nil && !errors.Is(err, ErrNewer) && !IsLocked(err) {
		if db, version := openImmutable(ctx, path, schema); version == len(schema.Migrations) {
			return db, nil
		} else if db != nil {
			_ = db.Close()
		}
	}
	if err != nil {
		return nil, fmt.Errorf("open %s: %w", path, err)
	}
	return db, nil
}

// openCurrent is the usual case, which takes no lock. It returns nothing at all
// if the file must first be created, migrated or replaced.
func openCurrent(ctx context.Context, path string, schema Schema) (*sql.DB, error) {
	if info, err := os.Stat(path); err != nil || info.Size() == 0 {
		return nil, nil //nolint:nilerr // setUp meets the same error and reports it.
	}
	db, version, err := connect(ctx, source(path, schema), schema)
	switch {
	case errors.Is(err, ErrNewer):
		return nil, err
	case err != nil:
		return nil, nil //nolint:nilerr // As above.
	case version < len(schema.Migrations):
		return nil, db.Close()
	}
	return db, nil
}

// OpenUnmigrated opens a file for reading in whatever earlier format it has, such as
// when a full disk keeps [Open] from migrating it. It returns nil if it cannot.
func OpenUnmigrated(ctx context.Context, path string, schema Schema) *sql.DB {
	path, err := filepath.Abs(path)
	if err != nil {
		return nil
	}
	db, version, err := connect(ctx, source(path, schema)+"&_pragma=query_only(1)", schema)
	if err != nil && !IsLocked(err) {
		db, version = openImmutable(ctx, path, schema)
	}
	if db != nil && version == 0 {
		_ = db.Close()
		return nil
	}
	return db
}

// openImmutable opens a file in a folder where SQLite cannot make its side files,
// which it needs even to read. With no log there, nobody else has it open.
func openImmutable(ctx context.Context, path string, schema Schema) (db *sql.DB, version int) {
	if _, err := os.Stat(path + "-wal"); !errors.Is(err, fs.ErrNotExist) {
		return nil, 0
	}
	db, version, _ = connect(ctx, source(path, schema)+"&immutable=1", schema) // The caller has the first error to report.
	return db, version
}

// setUp works under a lock of its own, because SQLite does not wait for other
// processes while it switches to WAL, and cannot guard a file that is moved.
func setUp(ctx context.Context, path string, schema Schema) (*sql.DB, error) {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return nil, err
	}
	unlock, err := lock(ctx, path, schema.lockWait())
	if err != nil {
		return nil, err
	}
	defer unlock()

	db, err := migrate(ctx, path, schema)
	if !IsDamaged(err) {
		return db, err
	}
	movedTo, err := moveAside(path)
	if err != nil {
		return nil, err
	}
	if schema.OnDamage != nil {
		schema.OnDamage(movedTo)
	}
	return migrate(ctx, path, schema)
}

func lock(ctx context.Context, path string, wait time.Duration) (unlock func(), err error) {
	ctx, cancel := context.WithTimeoutCause(ctx, wait, errLocked)
	defer cancel()
	file := flock.New(path+".lock", flock.SetPermissions(0o600))
	if _, err := file.TryLockContext(ctx, 5*time.Millisecond); err != nil {
		return nil, cmp.Or(context.Cause(ctx), err)
	}
	return func() { _ = file.Unlock() }, nil
}

func migrate(ctx context.Context, path string, schema Schema) (*sql.DB, error) {
	// SQLite gives its side files the mode of the main one. An existing file is
	// not opened here: closing it would drop this process's locks on it.
	file, err := os.OpenFile(path, os.O_CREATE|os.O_EXCL|os.O_WRONLY, 0o600)
	if err == nil {
		err = file.Close()
	}
	if err != nil && !errors.Is(err, fs.ErrExist) {
		return nil, err
	}
	db, version, err := connect(ctx, source(path, schema), schema)
	if err != nil || version == len(schema.Migrations) {
		return db, err
	}
	// SQLite does not wait by itself while another process reads the file's format.
	err = WhileLocked(ctx, schema.lockWait(), func() error {
		_, err := db.ExecContext(ctx, "PRAGMA journal_mode = WAL")
		return err
	})
	if err == nil {
		err = Write(ctx, db, func(tx *sql.Tx) error {
			for n := version + 1; n <= len(schema.Migrations); n++ {
				_, err := tx.ExecContext(ctx, schema.Migrations[n-1])
				if convert := schema.Convert[n]; err == nil && convert != nil {
					err = convert(ctx, tx)
				}
				if err != nil {
					return fmt.Errorf("migrate to format %d: %w", n, err)
				}
			}
			_, err := tx.ExecContext(ctx, fmt.Sprintf("PRAGMA user_version = %d", len(schema.Migrations)))
			return err
		})
	}
	if err != nil {
		_ = db.Close()
		return nil, err
	}
	return db, nil
}

// connect opens an existing file and reads its format, writing nothing.
func connect(ctx context.Context, source string, schema Schema) (db *sql.DB, version int, err error) {
	if db, err = sql.Open("sqlite", source); err != nil {
		return nil, 0, err
	}
	// Reading the list of tables as well finds a file that was cut short.
	err = db.QueryRowContext(ctx,
		"SELECT user_version FROM pragma_user_version, (SELECT count(*) FROM sqlite_schema)").Scan(&version)
	if known := len(schema.Migrations); err == nil && (version > known || version < 0) {
		err = fmt.Errorf("%w (format %d, and this one knows up to %d); it was left as it is: upgrade triptych to use it",
			ErrNewer, version, known)
	}
	if err != nil {
		_ = db.Close()
		return nil, 0, err
	}
	return db, version, nil
}

// URI is how SQLite is given an absolute path, with options.
func URI(path string, options url.Values) string {
	path = "/" + strings.TrimPrefix(filepath.ToSlash(path), "/") // A Windows drive has no slash before it.
	return (&url.URL{Scheme: "file", Path: path, RawQuery: options.Encode()}).String()
}

func source(path string, schema Schema) string {
	return URI(path, url.Values{
		"mode":    {"rw"},
		"_txlock": {"immediate"},
		"_pragma": {
			fmt.Sprintf("busy_timeout(%d)", schema.lockWait().Milliseconds()),
			"foreign_keys(1)",
			"synchronous(NORMAL)",
			"secure_delete(1)",
			"journal_size_limit(8388608)",
		},
	})
}

// Write runs change in one transaction, which it commits unless change fails.
func Write(ctx context.Context, db *sql.DB, change func(*sql.Tx) error) error {
	tx, err := db.BeginTx(ctx, nil)
	if err != nil {
		return err
	}
	defer tx.Rollback() //nolint:errcheck // It fails only after a commit.
	if err := change(tx); err != nil {
		return err
	}
	return tx.Commit()
}

// SetAside moves a file whose damage showed only after it was opened, so that
// the next [Open] starts a new one. The caller has closed it. opened is the
// file as it was then: if another process has replaced it since, it stays and
// movedTo is empty.
func SetAside(ctx context.Context, path string, opened fs.FileInfo) (movedTo string, err error) {
	unlock, err := lock(ctx, path, LockWait)
	if err != nil {
		return "", err
	}
	defer unlock()
	if now, err := os.Stat(path); err != nil || !os.SameFile(now, opened) {
		return "", nil //nolint:nilerr // It is gone already.
	}
	return moveAside(path)
}

func moveAside(path string) (string, error) {
	movedTo := suggest.Free(path+".damaged-"+time.Now().Format("20060102-150405"), "-", userpath.Exists)
	// The log goes first, so that a new file never meets the old one's.
	for _, suffix := range []string{"-wal", "-shm", ""} {
		if err := os.Rename(path+suffix, movedTo+suffix); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return "", fmt.Errorf("the file is damaged and cannot be set aside: %w", err)
		}
	}
	return movedTo, nil
}
