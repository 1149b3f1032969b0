// Package watch tells when a server's source has changed. It is no API.
package watch

import (
	"context"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/fsnotify/fsnotify"

	"github.com/triptych/triptych/provider/base/privatefile"
)

const (
	// debounce lets an editor or compiler finish writing.
	debounce   = 200 * time.Millisecond
	maxFolders = 4000
	// A file that changes within selfWriteTime of each of maxSelfWrites restarts is the server's own output.
	selfWriteTime = 3 * time.Second
	maxSelfWrites = 4
)

// Watcher watches files, and folders with all that is in them.
type Watcher struct {
	events     *fsnotify.Watcher
	files      map[string]bool
	trees      map[string]bool // each folder of them
	selfWrites map[string]int
}

// New starts watching. Call Run next.
func New(paths []string) (*Watcher, error) {
	events, err := fsnotify.NewWatcher()
	if err != nil {
		return nil, err
	}
	w := &Watcher{events: events, files: map[string]bool{}, trees: map[string]bool{}, selfWrites: map[string]int{}}
	for _, path := range paths {
		if err := w.add(path); err != nil {
			_ = events.Close()
			return nil, err
		}
	}
	return w, nil
}

func (w *Watcher) add(path string) error {
	path, err := filepath.Abs(path)
	if err == nil {
		path, err = filepath.EvalSymlinks(path)
	}
	if err != nil {
		return err
	}
	if info, err := os.Stat(path); err == nil && info.IsDir() {
		return w.addTree(path)
	}
	// Editors save by putting a new file in the old one's place.
	w.files[path] = true
	return w.events.Add(filepath.Dir(path))
}

func (w *Watcher) addTree(root string) error {
	return filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil || !entry.IsDir():
			return nil //nolint:nilerr // what cannot be read cannot be edited either
		case path != root && isIgnored(entry.Name()):
			return fs.SkipDir
		case len(w.trees) >= maxFolders:
			return fmt.Errorf("%s has more than the limit of %d folders; name the one with the source", root, maxFolders)
		}
		w.trees[path] = true
		return w.events.Add(path)
	})
}

// isIgnored reports whether a name is that of something other than source.
func isIgnored(name string) bool {
	return name[0] == '.' && name != ".env" || name[0] == '#' || strings.HasSuffix(name, "~") ||
		slices.Contains([]string{"node_modules", "__pycache__", "venv", "target", "4913"}, name) ||
		slices.Contains([]string{".log", ".pyc", ".swp", ".tmp", ".pid", ".db", ".db-wal", ".db-shm", ".db-journal", ".sqlite"}, filepath.Ext(name))
}

// Run calls changed with a changed path after each burst of changes, and warn
// with what it stops watching, until ctx ends.
func (w *Watcher) Run(ctx context.Context, changed func(path string), warn func(error)) {
	defer w.events.Close()
	var due <-chan time.Time
	var last time.Time
	var burst []string
	for {
		select {
		case <-ctx.Done():
			return
		case err := <-w.events.Errors:
			warn(err)
		case event := <-w.events.Events:
			if w.matters(event, warn) {
				if len(burst) < 100 && !slices.Contains(burst, event.Name) {
					burst = append(burst, event.Name)
				}
				if due == nil {
					due = time.After(debounce)
				}
			}
		case <-due:
			if burst = slices.DeleteFunc(burst, isOurs); len(burst) > 0 {
				w.countSelfWrites(burst, time.Since(last) < selfWriteTime, warn)
				changed(burst[max(slices.IndexFunc(burst, exists), 0)]) // An editor's temporary file has gone by now.
				last = time.Now()
			}
			due, burst = nil, nil
		}
	}
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

// isOurs reports whether this program saved a file, such as a check or an export, or all that a new folder holds.
func isOurs(path string) bool {
	info, err := os.Lstat(path)
	if err != nil || !info.IsDir() {
		return err == nil && privatefile.WasWritten(info)
	}
	entries, _ := os.ReadDir(path) // What cannot be read holds no source.
	return !slices.ContainsFunc(entries, func(entry fs.DirEntry) bool {
		return !isIgnored(entry.Name()) && !isOurs(filepath.Join(path, entry.Name()))
	})
}

func (w *Watcher) matters(event fsnotify.Event, warn func(error)) bool {
	if w.files[event.Name] {
		return true // even a touch
	}
	if event.Op == fsnotify.Chmod || !w.trees[filepath.Dir(event.Name)] || isIgnored(filepath.Base(event.Name)) {
		return false
	}
	if event.Has(fsnotify.Create) {
		if err := w.addTree(event.Name); err != nil {
			warn(err)
		}
	}
	return w.selfWrites[event.Name] < maxSelfWrites
}

func (w *Watcher) countSelfWrites(burst []string, soon bool, warn func(error)) {
	source := []string{".py", ".js", ".mjs", ".cjs", ".ts", ".go", ".rs", ".rb", ".sh", ".java", ".kt", ".cs", ".php"}
	for _, path := range burst {
		if !soon || w.files[path] || slices.Contains(source, filepath.Ext(path)) {
			delete(w.selfWrites, path)
		} else if w.selfWrites[path]++; w.selfWrites[path] == maxSelfWrites {
			warn(fmt.Errorf("%s changes at every start, so it is no longer watched", path))
		}
	}
}
