package cli

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"sync"

	"golang.org/x/term"

	"github.com/triptych/triptych/mcpconn/textfile"
	"github.com/triptych/triptych/provider/redact"
	"github.com/triptych/triptych/ui/internal/look"
)

// A textWriter keeps other people's text from steering a terminal. To a pipe or file it is exact.
type textWriter struct {
	file     *os.File
	terminal bool
	secrets  *redact.Secrets
}

func (w *textWriter) Write(data []byte) (int, error) {
	if _, err := w.file.WriteString(w.safe(string(data))); err != nil {
		return 0, err
	}
	return len(data), nil
}

func (w *textWriter) safe(text string) string {
	if w.terminal {
		text = look.Clean(text)
	}
	return w.secrets.String(text)
}

func isTerminal(file *os.File) bool { return term.IsTerminal(int(file.Fd())) }

// interactive reports whether there is somebody to ask on the plain terminal.
func (a *app) interactive() bool {
	return a.screen == nil && isTerminal(os.Stdin) && isTerminal(os.Stderr)
}

// notify tells the user something: on stderr, or on the screen while that is up.
func (a *app) notify(format string, args ...any) {
	text := fmt.Sprintf(format, args...)
	if a.screen == nil || !a.screen.note(a.secrets.String(text)) {
		fmt.Fprintln(a.stderr, "triptych:", text)
	}
}

// printDim writes to stderr, faintly on a terminal.
func (a *app) printDim(text string) {
	if isTerminal(os.Stderr) && !a.cfg.NoColor {
		fmt.Fprint(os.Stderr, "\x1b[2m", a.secrets.String(look.Clean(text)), "\x1b[22m")
		return
	}
	fmt.Fprint(a.stderr, text)
}

// printJSON writes a result to stdout, indented.
func printJSON[T any](a *app, value T) error {
	encoder := json.NewEncoder(a.stdout)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	return encoder.Encode(value)
}

// oneQuestion keeps the questions of calls that run together apart.
var oneQuestion sync.Mutex

// nextLine is the read in hand. One that a withdrawn question left goes to the next question.
var nextLine func() (string, error)

// askLine prints a question on stderr and returns the line typed. Check interactive first.
func (a *app) askLine(ctx context.Context, question string) (string, error) {
	oneQuestion.Lock()
	defer oneQuestion.Unlock()
	if err := ctx.Err(); err != nil {
		return "", err
	}
	fmt.Fprint(a.stderr, question)
	if nextLine == nil {
		nextLine = sync.OnceValues(readLine)
	}
	line, err := unlessCancelled(ctx, nextLine)
	if err == nil || ctx.Err() == nil {
		nextLine = nil
	}
	if err != nil {
		fmt.Fprintln(a.stderr)
	}
	return strings.TrimSpace(line), err
}

// readLine takes no byte past the line's end, since the screen may read next.
func readLine() (string, error) {
	var line []byte
	for next := make([]byte, 1); ; line = append(line, next[0]) {
		if _, err := io.ReadFull(os.Stdin, next); err != nil || next[0] == '\n' {
			return string(line), err
		}
	}
}

// confirm asks a yes-or-no question. --yes answers it; with nobody to ask it is bad usage.
func (a *app) confirm(ctx context.Context, question string) (bool, error) {
	if a.cfg.Yes {
		return true, nil
	}
	if !a.interactive() {
		return false, badUsagef("%s There is nobody to ask; pass --yes to go ahead", question)
	}
	return a.askYesNo(ctx, question)
}

func (a *app) askYesNo(ctx context.Context, question string) (bool, error) {
	answer, err := a.askLine(ctx, question+" [y/N] ")
	if errors.Is(err, io.EOF) {
		return false, nil
	}
	return strings.EqualFold(answer, "y") || strings.EqualFold(answer, "yes"), err
}

// readStdin returns all of standard input as text.
func readStdin(ctx context.Context, limit int64) (string, error) {
	return unlessCancelled(ctx, func() (string, error) { return textfile.ReadFrom(os.Stdin, "the piped input", limit) })
}

// unlessCancelled waits for a read that can't itself be interrupted.
func unlessCancelled(ctx context.Context, read func() (string, error)) (string, error) {
	type outcome struct {
		text string
		err  error
	}
	done := make(chan outcome, 1)
	go func() {
		text, err := read()
		done <- outcome{text, err}
	}()
	select {
	case got := <-done:
		return got.text, got.err
	case <-ctx.Done():
		return "", ctx.Err()
	}
}
