//go:build unix

package native

import (
	"io"
	"os"
	"path/filepath"
	"syscall"
	"testing"
	"time"
)

func TestBash(t *testing.T) {
	t.Setenv("OUR_KEY", "secret")
	dir := workFolder(t, map[string]string{"here.txt": "here"})
	run := func(command string) string { return call(t, Options{Dir: dir, Bash: true}, "bash", "command", command) }
	has(t, run("cat here.txt; printf err >&2; exit 7"), `{"stdout":"here","stderr":"err","exit_code":7}`)
	has(t, run("cat; printf %s ${OUR_KEY-unset}"), `"stdout":"unset"`)
	has(t, run("kill -TERM $$"), `"exit_code":143`)
	has(t, run("sleep 600 & printf done"), `"stdout":"done"`)
	has(t, run("echo first; head -c 1000000 /dev/zero | tr '\\0' x; echo last"), "first", "bytes left out", "last")
	has(t, call(t, Options{Dir: dir}, "bash", "command", "true"), "failed: ")
}

func TestBashKillsItsGroupAtTheLimit(t *testing.T) {
	if testing.Short() {
		t.Skip("it waits out a time limit on a real process")
	}
	dir := workFolder(t, map[string]string{"a.txt": ""})
	pipe := filepath.Join(dir, "pipe")
	if err := syscall.Mkfifo(pipe, 0o600); err != nil {
		t.Fatal(err)
	}
	// The pipe ends only once the grandchild that holds it has.
	ended := make(chan string, 1)
	go func() {
		held, _ := os.Open(pipe)
		text, _ := io.ReadAll(held)
		ended <- string(text)
	}()
	const command = "(trap '' TERM; printf held; sleep 600) > pipe & echo started; wait"
	has(t, call(t, Options{Dir: dir, Bash: true, Timeout: 2 * time.Second}, "bash", "command", command), "failed: ", "timed out", "started")
	select {
	case text := <-ended:
		has(t, text, "held")
	case <-time.After(time.Minute):
		t.Error("the grandchild outlived the command")
	}
}
