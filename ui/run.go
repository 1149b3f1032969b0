package ui

import (
	"context"
	"errors"
	"fmt"
	"runtime/debug"

	tea "charm.land/bubbletea/v2"

	"github.com/triptych/triptych/ui/internal/app/footprint"
)

// The first frame waits for a tick of this clock, and so does a key that closely follows a frame.
// A faster clock costs more during a stream, since its empty ticks wake the program too.
const frameRate = 90

// A Crash is a panic on the screen, which ended it with the terminal restored.
type Crash struct {
	Cause string
	Stack []byte
}

func (c *Crash) Error() string { return "panic: " + c.Cause }

// Run shows the screen until the user quits or ctx ends. It then calls stopWork,
// which must end the shell's context, and waits for the turn to be saved.
func (m *Model) Run(ctx context.Context, stopWork func(), options ...tea.ProgramOption) error {
	tidier := footprint.NewTidier()
	defer tidier.Stop()
	guard := &guard{model: m, busy: tidier.Busy}
	// The caller catches signals.
	program := tea.NewProgram(guard, append(options, tea.WithContext(ctx), tea.WithoutSignalHandler(), tea.WithFPS(frameRate))...)
	guard.quit = program.Quit
	m.s.SetSender(program.Send)
	_, err := program.Run()
	stopWork()
	m.runner.Wait()
	m.lab.Wait()
	switch {
	case guard.crash != nil:
		return guard.crash
	case ctx.Err() != nil:
		return ctx.Err()
	case errors.Is(err, tea.ErrInterrupted):
		return context.Canceled
	}
	return errors.Join(m.failure, err)
}

// A guard turns a panic in the model or in one of its commands into a Crash and an orderly quit.
type guard struct {
	model tea.Model
	crash *Crash
	quit  func()
	busy  func() // told of every message
}

func crashOf(cause any) *Crash { return &Crash{Cause: fmt.Sprint(cause), Stack: debug.Stack()} }

func (g *guard) Init() tea.Cmd { return guarded(g.model.Init()) }

func (g *guard) Update(msg tea.Msg) (model tea.Model, cmd tea.Cmd) {
	g.busy()
	if crash, ok := msg.(*Crash); ok && g.crash == nil {
		g.crash = crash
	}
	if g.crash != nil {
		return g, tea.Quit
	}
	defer func() {
		if cause := recover(); cause != nil {
			g.crash, model, cmd = crashOf(cause), g, tea.Quit
		}
	}()
	_, cmd = g.model.Update(msg)
	return g, guarded(cmd)
}

func (g *guard) View() (view tea.View) {
	if g.crash != nil {
		return view
	}
	defer func() {
		if cause := recover(); cause != nil {
			g.crash = crashOf(cause)
			go g.quit()
		}
	}()
	return g.model.View()
}

func guarded(cmd tea.Cmd) tea.Cmd {
	if cmd == nil {
		return nil
	}
	return func() (msg tea.Msg) {
		defer func() {
			if cause := recover(); cause != nil {
				msg = crashOf(cause)
			}
		}()
		msg = cmd()
		if batch, ok := msg.(tea.BatchMsg); ok {
			for i := range batch {
				batch[i] = guarded(batch[i])
			}
		}
		return msg
	}
}
