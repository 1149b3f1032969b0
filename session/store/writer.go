package store

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"github.com/gofrs/flock"

	"github.com/triptych/triptych/session"
)

// A writer lets other processes tell an entry that is being worked on from one that a kill
// left behind. It holds a lock on a file of its own, which the system frees however it ends.
type writer struct {
	prefix string // of the files' paths

	mu   sync.Mutex
	id   string
	lock *flock.Flock
}

// name returns the writer's ID, or "" if it cannot make its file. The store's folder must exist.
func (w *writer) name() string {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.lock == nil {
		w.removeStale()
		id := newID()
		lock := flock.New(w.prefix+id, flock.SetPermissions(0o600))
		if held, _ := lock.TryLock(); held { // Without it, others take our unfinished entries for interrupted.
			w.id, w.lock = id, lock
		}
	}
	return w.id
}

func (w *writer) close() error {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.lock == nil {
		return nil
	}
	lock := w.lock
	w.lock = nil
	defer os.Remove(lock.Path()) // If this fails, the next writer removes it.
	return lock.Unlock()
}

func (w *writer) alive(id string) bool {
	if !validID(id) {
		return false
	}
	lock := flock.New(w.prefix+id, flock.SetFlag(os.O_RDONLY))
	free, err := lock.TryRLock()
	_ = lock.Unlock() // It fails only if it was never open.
	return err == nil && !free
}

// removeStale spares new files, whose makers may be about to lock them.
func (w *writer) removeStale() {
	folder, prefix := filepath.Split(w.prefix)
	files, _ := os.ReadDir(filepath.Clean(folder)) // They are empty, so leaving them does no harm.
	for _, file := range files {
		id, ours := strings.CutPrefix(file.Name(), prefix)
		if !ours {
			continue
		}
		if info, err := file.Info(); err == nil && time.Since(info.ModTime()) > time.Minute && !w.alive(id) {
			_ = os.Remove(w.prefix + id)
		}
	}
}

var errElsewhere = errors.New("outcome unknown: another window on this chat is handling this call, so it may have taken effect or yet do so")

// markLive returns a row's entry, and says so in it if another process is still working on it.
// With readAgain such a call counts as light, so that a request gets its state of that time.
func (w *writer) markLive(row entryRow, readAgain bool) session.Entry {
	entry := row.Entry
	if !entry.Status.Active() || !w.alive(row.Writer) {
		return entry
	}
	if entry.Tool == nil {
		entry.Status, entry.Error = session.StatusStopped, "another window on this chat was still writing this reply"
		return entry
	}
	var result session.Messages
	result.AddFailure(entry.Message.ToolCallID, errElsewhere)
	entry.Status, entry.Error, entry.Message = session.StatusUnknown, errElsewhere.Error(), result[0]
	if readAgain {
		entry.WholeSize = new(entry.Size())
		entry.WholeSize.Shortened = true
	}
	return entry
}
