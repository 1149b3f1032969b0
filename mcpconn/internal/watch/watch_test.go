package watch

import (
	"path/filepath"
	"testing"

	"github.com/fsnotify/fsnotify"
)

func TestWhatRestartsAServer(t *testing.T) {
	dir, _ := filepath.EvalSymlinks(t.TempDir())
	w, err := New([]string{dir})
	if err != nil {
		t.Fatal(err)
	}
	defer w.events.Close()
	warned := 0
	warn := func(error) { warned++ }
	for range maxSelfWrites {
		w.countSelfWrites([]string{filepath.Join(dir, "state.json"), filepath.Join(dir, "server.py")}, true, warn)
	}
	for name, want := range map[string]bool{
		"server.py": true, "tools.json": true, ".env": true,
		"state.json": false, "server.log": false, ".server.py.swp": false, "server.py~": false, "__pycache__": false, "node_modules/a.js": false,
	} {
		if got := w.matters(fsnotify.Event{Name: filepath.Join(dir, name), Op: fsnotify.Write}, warn); got != want {
			t.Errorf("%s: %t", name, got)
		}
	}
	if warned != 1 {
		t.Errorf("%d warnings about the server's own output", warned)
	}
}
