package privatefile

import (
	"io/fs"
	"os"
	"slices"
	"sync"
)

// written holds the files that this process saved last, as it left them.
var written struct {
	sync.Mutex
	files []fs.FileInfo
}

// NoteWritten records a file that this process has just saved by other means than [Write].
func NoteWritten(path string) {
	const kept = 64
	if info, err := os.Stat(path); err == nil {
		written.Lock()
		defer written.Unlock()
		written.files = append(written.files[max(len(written.files)-kept, 0):], info)
	}
}

// WasWritten reports whether a file is as this process lately saved it, so that a watcher can pass over the change.
func WasWritten(file fs.FileInfo) bool {
	written.Lock()
	defer written.Unlock()
	return slices.ContainsFunc(written.files, func(ours fs.FileInfo) bool {
		return os.SameFile(ours, file) && ours.ModTime().Equal(file.ModTime()) && ours.Size() == file.Size()
	})
}
