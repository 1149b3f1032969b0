package sqlitedb

import (
	"context"
	"errors"
	"fmt"
	"time"

	"modernc.org/sqlite"
	sqlite3 "modernc.org/sqlite/lib"

	"github.com/triptych/triptych/provider/base/backoff"
)

var errLocked = errors.New("another program is setting it up")

// IsLocked reports whether err is from waiting in vain for another process.
func IsLocked(err error) bool { return code(err) == sqlite3.SQLITE_BUSY || errors.Is(err, errLocked) }

// WhileLocked runs try once, and again while it finds the file locked, until wait is over or ctx ends.
func WhileLocked(ctx context.Context, wait time.Duration, try func() error) error {
	for deadline := time.Now().Add(wait); ; {
		err := try()
		if !IsLocked(err) || time.Now().After(deadline) || backoff.Sleep(ctx, 5*time.Millisecond) != nil {
			return err
		}
	}
}

// IsDamaged reports whether err is SQLite finding that its file is corrupt.
func IsDamaged(err error) bool {
	c := code(err)
	return c == sqlite3.SQLITE_CORRUPT || c == sqlite3.SQLITE_NOTADB
}

// Explain puts a failed write to path in a user's words, where SQLite's are not.
func Explain(path string, err error) error {
	switch code(err) {
	case sqlite3.SQLITE_FULL:
		return fmt.Errorf("write %s: the disk is full: %w", path, err)
	case sqlite3.SQLITE_IOERR:
		return fmt.Errorf("write %s: the disk is full or failing: %w", path, err)
	case sqlite3.SQLITE_READONLY:
		return fmt.Errorf("write %s: the file or its folder is read-only: %w", path, err)
	case sqlite3.SQLITE_BUSY:
		return fmt.Errorf("write %s: another program keeps it locked: %w", path, err)
	}
	return err
}

func code(err error) int {
	if e, ok := errors.AsType[*sqlite.Error](err); ok {
		return e.Code() & 0xff
	}
	return sqlite3.SQLITE_OK
}
