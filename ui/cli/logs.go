package cli

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"runtime/debug"
	"time"

	"github.com/triptych/triptych/provider/base/privatefile"
	"github.com/triptych/triptych/ui/internal/app/config"
	"github.com/triptych/triptych/ui/internal/plain/console"
)

// debugLog is where the --debug flags write: stderr, or a file while the screen is up.
// It shows no secret, and takes whole lines from any goroutine.
func (a *app) debugLog() io.Writer {
	a.debugOnce.Do(func() {
		if a.debugOut = a.stderr; a.screen == nil {
			return
		}
		file, err := createLog(logPath(a.cfg.Dirs, "debug"))
		if err != nil {
			a.debugOut = io.Discard
			a.notify("cannot write the debug log: %v", err)
			return
		}
		// The file stays open to the end, since servers log as they close.
		a.debugOut = console.Writer(file, a.secrets)
		a.notify("The debug log is %s", file.Name())
		a.onExit(func() { fmt.Fprintln(a.stderr, "triptych: the debug log is", file.Name()) })
	})
	return a.debugOut
}

func logPath(dirs config.Dirs, kind string) string {
	name := fmt.Sprintf("%s-%s-%d.log", kind, time.Now().Format("20060102-150405"), os.Getpid())
	return filepath.Join(dirs.DataFile("logs"), name)
}

func createLog(path string) (*os.File, error) {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return nil, err
	}
	return os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
}

// recoverInto turns a command's panic into an error, so that clean-up still runs.
func (a *app) recoverInto(done chan<- error) {
	if cause := recover(); cause != nil {
		done <- a.crashReport(fmt.Sprint(cause), debug.Stack())
	}
}

// crashReport saves a panic's stack and returns an error that says where.
func (a *app) crashReport(cause string, stack []byte) error {
	report := a.secrets.String(fmt.Sprintf("triptych %s\npanic: %s\n\n%s", version(), cause, stack))
	dirs, err := config.FindDirs()
	path := logPath(dirs, "crash")
	if err != nil || privatefile.Write(path, []byte(report)) != nil {
		return fmt.Errorf("stopped by a bug in triptych:\n%s", report)
	}
	return fmt.Errorf("stopped by a bug in triptych: %s\nThe report is in %s\nA saved chat is kept, and --continue reopens it", cause, path)
}
