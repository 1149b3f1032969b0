package cli

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/triptych/triptych/provider/base/jsontext"
	"github.com/triptych/triptych/session"
	"github.com/triptych/triptych/session/eval"
	"github.com/triptych/triptych/session/store"
	"github.com/triptych/triptych/ui/internal/plain/console"
)

// A runFile keeps the runs of an eval file's last eval, one chat a line, so that
// they fill neither memory nor the list of chats.
type runFile struct {
	app  *app
	path string
	file *os.File // nil until the first run
	err  error
}

func (a *app) newRunFile(suite string) *runFile {
	if absolute, err := filepath.Abs(suite); err == nil {
		suite = absolute
	}
	sum := sha256.Sum256([]byte(a.cfg.User + "\x00" + suite))
	return &runFile{app: a, path: a.cfg.Dirs.DataFile(filepath.Join("evals", fmt.Sprintf("%x.jsonl", sum[:8])))}
}

// runChat is a run, after the history that it went on from, as a chat.
func runChat(title string, entries []session.Entry) store.Chat {
	const longestTitle = 190
	return store.Chat{Info: store.Info{Title: fmt.Sprintf("%.*s", longestTitle, title)}, Entries: entries, Leaf: entries[len(entries)-1].ID}
}

func (f *runFile) add(n int, cell *eval.Cell, trial eval.Trial) {
	if f.app.cfg.NoSave || f.err != nil {
		return
	}
	if f.file == nil {
		if f.err = os.MkdirAll(filepath.Dir(f.path), 0o700); f.err == nil {
			f.file, f.err = os.CreateTemp(filepath.Dir(f.path), "running-*")
		}
	}
	if f.err == nil {
		title := fmt.Sprintf("Run %d: %s, %s, %s", n, cell.Case.Name, cell.Model.Name, cell.Variant.Name)
		f.err = jsontext.NewEncoder(f.file).Encode(runChat(title, slices.Concat(cell.Case.History, trial.Entries)).Redacted(f.app.secrets))
	}
}

func (f *runFile) close() error {
	if f.file == nil {
		return f.err
	}
	if err := errors.Join(f.err, f.file.Close()); err != nil {
		_ = os.Remove(f.path) // Its numbers are those of an earlier eval.
		return errors.Join(err, os.Remove(f.file.Name()))
	}
	return os.Rename(f.file.Name(), f.path)
}

func (f *runFile) read(n int) (chat store.Chat, err error) {
	file, err := os.Open(f.path)
	if errors.Is(err, fs.ErrNotExist) {
		return chat, errors.New("no runs of this file are saved; run it without --open first")
	} else if err != nil {
		return chat, err
	}
	defer file.Close()
	decoder := json.NewDecoder(file)
	for at := 1; ; at++ {
		var line json.RawMessage
		switch err := decoder.Decode(&line); {
		case errors.Is(err, io.EOF):
			return chat, fmt.Errorf("there is no run %d; the last eval of this file had runs 1 to %d", n, at-1)
		case err != nil:
			return chat, fmt.Errorf("%s: %w", f.path, err)
		case at == n:
			err := json.Unmarshal(line, &chat)
			return chat, err
		}
	}
}

// openRun stores a run as a chat, and shows it if there is a terminal.
func (a *app) openRun(ctx context.Context, suite string, n int) error {
	chat, err := a.newRunFile(suite).read(n)
	if err != nil {
		return badUsage(err)
	}
	chat.User = a.cfg.User
	stored, err := a.store().Add(ctx, chat)
	if err != nil {
		return err
	}
	if !console.IsTerminal(os.Stdin) || !console.IsTerminal(os.Stdout) {
		_, err := fmt.Fprintln(a.stdout, stored.ID)
		return err
	}
	a.cfg.Session, a.cfg.Continue, a.opensRun = stored.ID, false, true
	return a.runScreen(ctx)
}
