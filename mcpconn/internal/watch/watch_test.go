package watch

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/fsnotify/fsnotify"

	"github.com/triptych/triptych/provider/base/privatefile"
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

func TestWhatWeSavedIsOursUntilSomeoneElseChangesIt(t *testing.T) {
	folder := filepath.Join(t.TempDir(), "checks")
	path := filepath.Join(folder, "checks.yaml")
	if err := privatefile.Write(path, []byte("ours")); err != nil || !isOurs(path) || !isOurs(folder) {
		t.Fatalf("a saved check, or its new folder, would restart the server: %v", err)
	}
	if err := os.WriteFile(path, []byte("edited"), 0o600); err != nil || isOurs(path) || isOurs(folder) {
		t.Errorf("an edit would not: %v", err)
	}
}

func TestAChangeIsNamedByTheFileAndNotByTheEditorsCopy(t *testing.T) {
	dir := t.TempDir()
	w, err := New([]string{dir})
	if err != nil {
		t.Fatal(err)
	}
	if err := errors.Join(os.WriteFile(filepath.Join(dir, "sedX1"), nil, 0o600), os.Rename(filepath.Join(dir, "sedX1"), filepath.Join(dir, "server.py"))); err != nil {
		t.Fatal(err)
	}
	ctx, stop := context.WithTimeout(t.Context(), time.Minute)
	defer stop()
	var named string
	w.Run(ctx, func(path string) { named = filepath.Base(path); stop() }, func(err error) { t.Error(err) })
	if named != "server.py" {
		t.Errorf("%q was named", named)
	}
}
