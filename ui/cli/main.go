// Package cli holds the commands and flags, and is the one place where objects
// are built from settings. It is no API.
package cli

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"os/signal"
	"syscall"
	"time"

	"github.com/triptych/triptych/session"
)

// The exit codes.
const (
	exitFailed      = 1
	exitUsage       = 2
	exitIterations  = 3
	exitInterrupted = 130
)

// windDown is how long a command has to return after a signal, before we clean up without it.
const windDown = 15 * time.Second

// Main runs one command line and returns its exit code.
func Main(args []string) int {
	ctx, stop := signal.NotifyContext(context.Background(),
		os.Interrupt, syscall.SIGTERM, syscall.SIGHUP, syscall.SIGQUIT, syscall.SIGABRT)
	defer stop()
	// Once SIGPIPE is caught, a closed stdout is an error rather than a death that skips clean-up.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	// Libraries warn through the default logger, which would write over the screen.
	slog.SetDefault(slog.New(slog.DiscardHandler))

	a := newApp()
	defer a.close()
	root := rootCommand(a)
	root.SetArgs(args)

	done := make(chan error, 1)
	go func() {
		defer a.recoverInto(done)
		done <- root.ExecuteContext(ctx)
	}()
	select {
	case err := <-done:
		return a.exitCode(ctx, err)
	case <-ctx.Done():
	}
	select {
	case err := <-done:
		return a.exitCode(ctx, err)
	case <-time.After(windDown):
		return exitInterrupted
	}
}

func (a *app) exitCode(ctx context.Context, err error) int {
	switch {
	case err == nil:
		return 0
	case ctx.Err() != nil && errors.Is(err, context.Canceled):
		return exitInterrupted
	}
	code := exitFailed
	if errors.Is(err, session.ErrMaxCost) {
		code = exitIterations
	}
	if coded, ok := errors.AsType[*exitError](err); ok {
		if code = coded.code; coded.err == nil {
			return code
		}
	}
	a.notify("%v", err)
	if ctx.Err() != nil {
		return exitInterrupted
	}
	return code
}

// An exitError sets the exit code. With no err, the command has already said why.
type exitError struct {
	code int
	err  error
}

func (e *exitError) Error() string {
	if e.err == nil {
		return fmt.Sprintf("exit code %d", e.code)
	}
	return e.err.Error()
}

func (e *exitError) Unwrap() error { return e.err }

// errReported fails a command that has printed its own failures.
var errReported error = &exitError{code: exitFailed}

// badUsage marks err, if there is one, as a fault in the command line or the settings.
func badUsage(err error) error {
	if err == nil {
		return nil
	}
	return &exitError{exitUsage, err}
}

func badUsagef(format string, args ...any) error { return badUsage(fmt.Errorf(format, args...)) }
