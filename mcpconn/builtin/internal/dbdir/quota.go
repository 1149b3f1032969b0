package dbdir

import (
	"context"
	"database/sql"
	"io/fs"
	"path/filepath"
	"sync"

	"github.com/dustin/go-humanize"

	"github.com/triptych/triptych/mcpconn/builtin/errkind"
)

// emptyBytes is about the size of a database with nothing in it.
const emptyBytes = 64 << 10

// A Quota limits what the databases under one folder hold together, as far as
// one process writes them. A nil Quota is no limit.
type Quota struct {
	Dir   string
	Bytes int64

	mu       sync.Mutex
	sizes    map[string]int64 // by path
	total    int64
	reserved int64 // for uploads under way
}

// resize records a database's size and returns the one before. With enforce, growing past the limit is refused.
func (q *Quota) resize(path string, size int64, enforce bool) (before int64, err error) {
	if q == nil {
		return 0, nil
	}
	q.mu.Lock()
	defer q.mu.Unlock()
	q.survey()
	before = q.sizes[path]
	if enforce && size > before && q.total+size-before > q.Bytes {
		return before, q.refusal()
	}
	q.sizes[path], q.total = size, q.total+size-before
	return before, nil
}

func (q *Quota) refusal() error {
	return errkind.Full.Errorf("this would exceed the key's quota of %s, so it was not stored; remove something, or have the quota raised",
		humanize.IBytes(uint64(q.Bytes)))
}

// A Reservation is room for an upload, which lies on disk before it enters its database.
type Reservation struct {
	quota *Quota
	path  string
	bytes int64
}

// Reserve returns an empty reservation for an upload to the named database.
func (f *Folder) Reserve(name string) (*Reservation, error) {
	path, err := f.path(name)
	return &Reservation{quota: f.Quota, path: path}, err
}

// Grow makes the room at least size bytes. All uploads under way share what is free,
// and what the database holds now counts as free, since the upload may replace it.
func (r *Reservation) Grow(size int64) error {
	q := r.quota
	if q == nil || size <= r.bytes {
		return nil
	}
	q.mu.Lock()
	defer q.mu.Unlock()
	q.survey()
	if size-r.bytes > q.Bytes-q.total+q.sizes[r.path]-q.reserved {
		return q.refusal()
	}
	q.reserved, r.bytes = q.reserved+size-r.bytes, size
	return nil
}

// Release gives the room back.
func (r *Reservation) Release() {
	if q := r.quota; q != nil {
		q.mu.Lock()
		defer q.mu.Unlock()
		q.reserved, r.bytes = q.reserved-r.bytes, 0
	}
}

// survey starts from the files' sizes, the first time. A file's next write takes its free pages off.
func (q *Quota) survey() {
	if q.sizes != nil {
		return
	}
	q.sizes = map[string]int64{}
	dir, _ := filepath.Abs(q.Dir) // The folder has done the same.
	_ = filepath.Walk(dir, func(path string, info fs.FileInfo, err error) error {
		if err == nil && filepath.Ext(path) == ".db" {
			q.sizes[path], q.total = info.Size(), q.total+info.Size()
		}
		return nil // What cannot be read cannot be written either.
	})
}

// charge counts what a transaction will leave in the database, and returns how to undo that if it fails.
func (q *Quota) charge(ctx context.Context, tx *sql.Tx, path string, enforce bool) (refund func(), err error) {
	if q == nil {
		return nil, nil
	}
	// The savepoint makes the word index write out what it holds in memory.
	if _, err := tx.ExecContext(ctx, "SAVEPOINT measured"); err != nil {
		return nil, err
	}
	var size int64
	err = tx.QueryRowContext(ctx, "SELECT (page_count - freelist_count) * page_size FROM pragma_page_count, pragma_freelist_count, pragma_page_size").Scan(&size)
	if err != nil {
		return nil, err
	}
	before, err := q.resize(path, size, enforce)
	if err != nil {
		return nil, err
	}
	return func() { _, _ = q.resize(path, before, false) }, nil
}
