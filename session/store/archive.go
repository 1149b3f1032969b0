package store

import (
	"cmp"
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/triptych/triptych/provider/base/sqlitedb"
	"github.com/triptych/triptych/session"
)

// Archive returns what saves a conversation into chat, which is from [NewChat], [Store.Outline]
// or [Store.Load]. Two conversations on one chat each make their own branch.
func (s *Store) Archive(chat Chat) session.Archive {
	return s.ArchiveWith(chat, nil)
}

type archive struct {
	store    *Store
	info     Info
	settings func() json.RawMessage // may be nil

	// Only Save touches these.
	order   []string // of unsaved, parents first
	leaf    string   // if unsaved
	stored  bool     // the file has had the chat
	lost    bool     // and no longer has it
	failing bool
	waited  bool // for a lock that is still held
	recent  recent

	mu      sync.Mutex // is never held while the disk works
	unsaved map[string]*unsavedEntry
}

type unsavedEntry struct {
	entry session.Entry
	// retryAt is set once the entry's light form is saved, but the whole did not fit.
	retryAt time.Time
}

// retryAfter keeps an entry that is too large from being encoded at every save.
const retryAfter = 5 * time.Minute

func (a *archive) Load(ctx context.Context, id string) (session.Entry, error) {
	a.mu.Lock()
	unsaved := a.unsaved[id]
	a.mu.Unlock()
	if unsaved != nil {
		return unsaved.entry, nil
	}
	var row entryRow
	err := a.store.read(ctx, func(tx querier) (err error) {
		if row, err = findEntry(ctx, tx, "chat = (SELECT key FROM chats WHERE id = ? AND user = ?) AND id = ?", a.info.ID, a.info.User, id); err == nil {
			row.Entry, err = row.whole(ctx, tx)
		}
		return err
	})
	if errors.Is(err, sql.ErrNoRows) || err == nil && row.ID == "" {
		err = errors.New("it is no longer stored")
	}
	return a.store.writer.markLive(row, false), err
}

func (a *archive) Save(ctx context.Context, changes session.Changes) error {
	a.take(changes)
	if changes.RetryAll {
		a.store.reopenNow()
	}
	var due []*unsavedEntry
	for _, id := range a.order {
		if u := a.unsaved[id]; changes.RetryAll || !time.Now().Before(u.retryAt) {
			due = append(due, u)
		}
	}
	if len(due) == 0 && a.leaf == "" {
		return nil
	}
	var err error
	if !a.failing {
		err = a.commit(ctx, due, a.leaf)
	}
	if a.failing || err != nil && !concernsAll(err) {
		err = a.commitEach(ctx, due)
	}
	a.order = slices.DeleteFunc(a.order, func(id string) bool { return a.unsaved[id] == nil })
	a.failing = err != nil
	return err
}

// concernsAll reports whether a smaller write would fail in the same way.
func concernsAll(err error) bool {
	return sqlitedb.IsLocked(err) || errors.Is(err, session.ErrArchiveEmpty)
}

func (a *archive) take(changes session.Changes) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.lost {
		a.order = nil // Every entry is about to come again.
	}
	for _, entry := range changes.Entries {
		delete(a.recent, entry.ID)
		known := a.unsaved[entry.ID]
		if known == nil || a.lost {
			a.order = append(a.order, entry.ID)
		}
		if known != nil && entry.WholeSize != nil {
			entry = known.entry
		}
		a.unsaved[entry.ID] = &unsavedEntry{entry: entry}
	}
	a.leaf, a.lost = cmp.Or(changes.Leaf, a.leaf), false
}

// commitEach saves each entry light and then whole. If the light form fails, nothing fits and
// no more is tried. If only the whole does, the entry waits and later ones go ahead.
func (a *archive) commitEach(ctx context.Context, due []*unsavedEntry) (firstErr error) {
	for _, u := range due {
		if u.retryAt.IsZero() {
			if err := a.write(ctx, []session.Entry{a.redacted(u).Light()}, ""); err != nil {
				return err
			}
		}
		err := a.commit(ctx, []*unsavedEntry{u}, "")
		if concernsAll(err) {
			return err
		}
		if err != nil {
			u.retryAt, firstErr = time.Now().Add(retryAfter), cmp.Or(firstErr, err)
			a.store.trimLog(ctx)
		}
	}
	if a.leaf != "" {
		firstErr = cmp.Or(a.commit(ctx, nil, a.leaf), firstErr)
	}
	return firstErr
}

func (a *archive) redacted(u *unsavedEntry) session.Entry {
	return redacted(u.entry, a.store.options.Secrets)
}

// commit saves entries whole, and any new leaf, in one transaction.
func (a *archive) commit(ctx context.Context, batch []*unsavedEntry, leaf string) error {
	entries := make([]session.Entry, len(batch))
	for i, u := range batch {
		entries[i] = a.redacted(u)
	}
	if err := a.write(ctx, entries, leaf); err != nil {
		return err
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	for _, entry := range entries {
		delete(a.unsaved, entry.ID)
		a.recent.add(entry)
	}
	if leaf != "" {
		a.leaf = ""
	}
	return nil
}

// write waits for another process's lock only once, and only until ctx ends. The
// writing itself goes on regardless, since a turn that was stopped must be saved too.
func (a *archive) write(ctx context.Context, entries []session.Entry, leaf string) error {
	lasting := context.WithoutCancel(ctx)
	opening, cancel := context.WithCancel(lasting)
	defer cancel()
	defer context.AfterFunc(ctx, func() { time.AfterFunc(time.Second, cancel) })()

	wait := sqlitedb.LockWait
	if a.waited {
		wait = 0
	}
	err := sqlitedb.WhileLocked(ctx, wait, func() error {
		return a.store.tryWrite(lasting, opening, func(tx querier) error { return a.writeIn(lasting, tx, entries, leaf) })
	})
	a.waited, a.lost = sqlitedb.IsLocked(err), errors.Is(err, session.ErrArchiveEmpty)
	a.stored = err == nil || a.stored && !a.lost
	return err
}

func (a *archive) writeIn(ctx context.Context, tx querier, entries []session.Entry, leaf string) error {
	row, err := scanChat(tx.QueryRowContext(ctx, "SELECT "+chatColumns+" FROM chats c WHERE id = ?", a.info.ID).Scan)
	if errors.Is(err, sql.ErrNoRows) {
		if a.stored {
			return session.ErrArchiveEmpty
		}
		info := a.info
		info.Title = a.store.options.Secrets.String(info.Title)
		row, err = insertChat(ctx, tx, info)
	}
	if err != nil {
		return err
	}
	if row.User != a.info.User {
		return fmt.Errorf("chat %s belongs to another user", a.info.ID)
	}

	title := row.Title
	for _, entry := range entries {
		writer := ""
		if entry.Status.Active() {
			writer = a.store.writer.name()
		}
		added, err := putEntry(ctx, tx, row.key, entry, writer, a.recent)
		if err != nil {
			return err
		}
		if row.count(entry, added); added {
			row.leaf = entry.ID
		}
	}
	row.leaf = cmp.Or(leaf, row.leaf)
	if row.Title != title {
		if err := index(ctx, tx, -row.key, row.Title); err != nil {
			return err
		}
	}
	batch := indexBatch
	if slices.ContainsFunc(entries, endsTurn) {
		batch = 1
	}
	if err := indexWaiting(ctx, tx, batch, a.recent); err != nil {
		return err
	}
	if err := a.keepSettings(ctx, tx, row.key); err != nil {
		return err
	}
	return updateChat(ctx, tx, &row)
}
