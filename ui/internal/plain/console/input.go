package console

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"sync"

	"github.com/triptych/triptych/provider/base/textfile"
)

// Interactive reports whether there is somebody to ask on the plain terminal.
func (c *Console) Interactive() bool {
	return c.Screen == nil && IsTerminal(os.Stdin) && IsTerminal(os.Stderr)
}

// Line prints a question on stderr and returns the line typed. Check Interactive first.
func (c *Console) Line(ctx context.Context, question string) (string, error) {
	c.oneQuestion.Lock()
	defer c.oneQuestion.Unlock()
	if err := ctx.Err(); err != nil {
		return "", err
	}
	fmt.Fprint(c.Err, question)
	if c.nextLine == nil {
		c.nextLine = sync.OnceValues(readLine)
	}
	line, err := unlessCancelled(ctx, c.nextLine)
	if err == nil || ctx.Err() == nil {
		c.nextLine = nil
	}
	if err != nil {
		fmt.Fprintln(c.Err)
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

// YesNo asks a question whose answer is no unless the user says yes.
func (c *Console) YesNo(ctx context.Context, question string) (bool, error) {
	answer, err := c.Line(ctx, question+" [y/N] ")
	if errors.Is(err, io.EOF) {
		return false, nil
	}
	return strings.EqualFold(answer, "y") || strings.EqualFold(answer, "yes"), err
}

// ReadStdin returns all of standard input as text.
func ReadStdin(ctx context.Context, limit int64) (string, error) {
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
