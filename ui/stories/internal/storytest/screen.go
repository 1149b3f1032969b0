package storytest

import (
	"errors"
	"fmt"
	"image/color"
	"io"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"sync"
	"time"

	uv "github.com/charmbracelet/ultraviolet"
	"github.com/charmbracelet/x/ansi"
	"github.com/charmbracelet/x/vt"
	"github.com/creack/pty"
)

// Screen is a program in a terminal. Its actions and checks can be chained.
//
// A check passes as soon as it holds, so it may pass on the screen from before
// the last key: wait for text that only the new state shows.
type Screen struct {
	*child
	pty     *os.File
	output  buffer
	drained chan struct{} // closed once the terminal has shown all there will be

	mu       sync.Mutex
	terminal *vt.Emulator
	text     string // of the terminal, or "" if that has changed; waits ask for it a hundred times a second
}

// Terminal describes the terminal that a screen runs in.
type Terminal struct {
	Width, Height int
	Background    color.Color // what it answers when asked; black if nil
}

// Screen starts triptych in a dark terminal of 150 by 44 cells.
func (h *Home) Screen(args ...string) *Screen {
	h.t.Helper()
	return h.ScreenIn(Terminal{Width: 150, Height: 44}, args...)
}

// ScreenIn starts triptych in the given terminal.
func (h *Home) ScreenIn(terminal Terminal, args ...string) *Screen {
	h.t.Helper()
	return h.StartScreen(terminal, h.Command(Binary(h.t), args...))
}

// StartScreen starts what Command prepared in the given terminal.
func (h *Home) StartScreen(terminal Terminal, cmd *exec.Cmd) *Screen {
	h.t.Helper()
	file, err := pty.StartWithSize(cmd, winsize(terminal.Width, terminal.Height))
	if errors.Is(err, pty.ErrUnsupported) {
		h.t.Skip("this system has no pseudo-terminals")
	} else if err != nil {
		h.t.Fatal(err)
	}
	s := &Screen{pty: file, drained: make(chan struct{}), terminal: vt.NewEmulator(terminal.Width, terminal.Height)}
	if terminal.Background != nil {
		s.terminal.SetDefaultBackgroundColor(terminal.Background)
		s.terminal.SetBackgroundColor(terminal.Background)
	}
	go s.show()
	go s.answer()
	h.t.Cleanup(func() {
		_ = s.terminal.Close()
		_ = file.Close()
	})
	s.child = h.watch(cmd)
	return s
}

func winsize(width, height int) *pty.Winsize {
	return &pty.Winsize{Cols: uint16(width), Rows: uint16(height)} //nolint:gosec // sizes of a terminal
}

// show copies the program's output to the terminal.
func (s *Screen) show() {
	defer close(s.drained)
	chunk := make([]byte, 32<<10)
	for {
		n, err := s.pty.Read(chunk)
		_, _ = s.output.Write(chunk[:n])
		s.mu.Lock()
		_, _ = s.terminal.Write(chunk[:n])
		s.text = ""
		s.mu.Unlock()
		if err != nil {
			return
		}
	}
}

// answer copies the terminal's answers to queries back. The emulator blocks
// until they are read, so they are read even once the program has gone.
func (s *Screen) answer() {
	_, _ = io.Copy(s.pty, s.terminal)
	_, _ = io.Copy(io.Discard, s.terminal)
}

// Resize changes the size of the terminal.
func (s *Screen) Resize(width, height int) *Screen {
	s.t.Helper()
	s.mu.Lock()
	s.terminal.Resize(width, height)
	s.text = ""
	s.mu.Unlock()
	if err := pty.Setsize(s.pty, winsize(width, height)); err != nil {
		s.t.Fatal(err)
	}
	return s
}

// Styled returns the screen with its colours and attributes as SGR sequences.
func (s *Screen) Styled() string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.terminal.Render()
}

// Text returns the screen as plain lines.
func (s *Screen) Text() string {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.text == "" {
		s.text = ansi.Strip(s.terminal.Render())
	}
	return s.text
}

// Output returns every byte that the program has written to the terminal.
func (s *Screen) Output() string { return s.output.String() }

// Cursor returns where the cursor is, from 0, and whether it shows.
func (s *Screen) Cursor() (x, y int, visible bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	at := s.terminal.CursorPosition()
	return at.X, at.Y, !s.terminal.CursorHidden()
}

// Until waits for a condition on the screen's text; what completes "gave up
// waiting until …". It gives up at once if the program has exited.
func (s *Screen) Until(what string, holds func(text string) bool) *Screen {
	s.t.Helper()
	held := false
	eventually(func() bool {
		final := s.isDrained()
		held = holds(s.Text())
		return held || final
	})
	if !held {
		s.fail("gave up waiting until %s", what)
	}
	return s
}

func (s *Screen) isDrained() bool {
	select {
	case <-s.drained:
		return true
	default:
		return false
	}
}

// See waits until all the texts are on screen together.
func (s *Screen) See(texts ...string) *Screen {
	s.t.Helper()
	return s.Until(fmt.Sprintf("the screen shows %q", texts), func(screen string) bool {
		_, lacking := missing(screen, texts)
		return !lacking
	})
}

// Match waits until the screen matches a regular expression.
func (s *Screen) Match(pattern string) *Screen {
	s.t.Helper()
	return s.Until("the screen matches /"+pattern+"/", regexp.MustCompile(pattern).MatchString)
}

// Gone waits until text is not on screen.
func (s *Screen) Gone(text string) *Screen {
	s.t.Helper()
	return s.Until(fmt.Sprintf("%q is gone", text), func(screen string) bool { return !strings.Contains(screen, text) })
}

// Lacks checks that none of the texts is on screen now.
func (s *Screen) Lacks(texts ...string) *Screen {
	s.t.Helper()
	screen := s.Text()
	for _, text := range texts {
		if strings.Contains(screen, text) {
			s.fail("the screen shows %q", text)
		}
	}
	return s
}

// Find waits for text and returns the cell, from 0, at which it first starts.
func (s *Screen) Find(text string) (x, y int) {
	s.t.Helper()
	s.Until(fmt.Sprintf("the screen shows %q", text), func(screen string) bool {
		before, _, found := strings.Cut(screen, text)
		x, y = cellAfter(before)
		return found
	})
	return x, y
}

// cellAfter returns the cell that follows a start of the screen's text.
func cellAfter(start string) (x, y int) {
	return ansi.StringWidth(start[strings.LastIndexByte(start, '\n')+1:]), strings.Count(start, "\n")
}

// Style is how a cell is drawn. A nil colour is the terminal's own.
type Style struct {
	Foreground, Background                  color.Color
	Bold, Faint, Italic, Underline, Reverse bool
}

// StyleOf waits for text and returns the style of its first cell.
func (s *Screen) StyleOf(text string) Style {
	s.t.Helper()
	return s.styleAt(s.Find(text))
}

func (s *Screen) styleAt(x, y int) Style {
	s.mu.Lock()
	defer s.mu.Unlock()
	cell := s.terminal.CellAt(x, y)
	if cell == nil {
		return Style{}
	}
	return Style{
		Foreground: cell.Style.Fg, Background: cell.Style.Bg,
		Bold: cell.Style.Attrs&uv.AttrBold != 0, Faint: cell.Style.Attrs&uv.AttrFaint != 0,
		Italic: cell.Style.Attrs&uv.AttrItalic != 0, Reverse: cell.Style.Attrs&uv.AttrReverse != 0,
		Underline: cell.Style.Underline != uv.UnderlineNone,
	}
}

// Exits waits for the program to exit, and checks its exit code and that it
// left the terminal as it found it.
func (s *Screen) Exits(code int) *Screen {
	s.t.Helper()
	if got := s.Wait(); got != code {
		s.fail("exit code %d, want %d", got, code)
	}
	s.mu.Lock()
	restored := !s.terminal.IsAltScreen() && !s.terminal.CursorHidden()
	s.mu.Unlock()
	if !restored {
		s.fail("the terminal was not restored")
	}
	return s
}

// Wait waits for the program to exit and returns its code, -1 if a signal killed it.
func (s *Screen) Wait() int {
	s.t.Helper()
	if !s.exitsWithin(Patience) {
		s.fail("it did not exit")
	}
	select {
	case <-s.drained:
	case <-time.After(5 * time.Second): // a leaked grandchild holds the terminal open
	}
	return s.cmd.ProcessState.ExitCode()
}

// Quit leaves the chat from an empty input and checks for a clean exit.
func (s *Screen) Quit() {
	s.t.Helper()
	s.Press("ctrl+d").Exits(0)
}

func (s *Screen) fail(format string, args ...any) {
	s.t.Helper()
	state := "still running"
	if !s.Running() {
		state = s.cmd.ProcessState.String()
	}
	s.t.Fatalf("%s\n--- screen of %q (%s)\n%s", fmt.Sprintf(format, args...), s.cmd.Args[1:], state, strings.TrimRight(s.Text(), " \n"))
}
