package shell

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"os"
	"os/exec"
	"runtime"
	"strings"
	"time"

	tea "charm.land/bubbletea/v2"

	"github.com/triptych/triptych/provider/base/proc"
	"github.com/triptych/triptych/provider/base/textfile"
	"github.com/triptych/triptych/ui/internal/widget/look"
)

const (
	// maxTerminalCopy is the most that is sent through the terminal; many drop more in silence.
	maxTerminalCopy = 1 << 20
	maxEditedText   = 64 << 20
	clipboardWait   = 3 * time.Second
)

// Copy puts text on the clipboard and says so. It goes through the terminal
// (OSC 52), which works over SSH, and through the system's clipboard program.
func (s *Shell) Copy(text string) {
	if text == "" {
		s.Say("Nothing to copy")
		return
	}
	fits := len(text) <= maxTerminalCopy
	if fits {
		s.Run(tea.SetClipboard(text))
	}
	s.Say("Copied " + look.Bytes(len(text)))
	s.Run(func() tea.Msg {
		if err := copyToSystem(s.ctx, text); err == nil || fits {
			return nil
		}
		return Done(func() {
			s.Warn(fmt.Errorf("%s is too large for the terminal's clipboard; save it to a file", look.Bytes(len(text))))
		})
	})
}

func copyToSystem(ctx context.Context, text string) error {
	ctx, cancel := context.WithTimeout(ctx, clipboardWait)
	defer cancel()
	err := errors.New("no clipboard program")
	for _, program := range clipboardPrograms() {
		cmd := exec.CommandContext(ctx, program[0], program[1:]...)
		cmd.Stdin = strings.NewReader(text)
		if err = cmd.Run(); err == nil {
			break
		}
	}
	return err
}

func clipboardPrograms() [][]string {
	switch {
	case runtime.GOOS == "darwin":
		return [][]string{{"pbcopy"}}
	case runtime.GOOS == "windows":
		// clip.exe reads the console's code page, which loses most characters.
		return [][]string{{"powershell", "-NoProfile", "-Command",
			"[Console]::InputEncoding = [Text.Encoding]::UTF8; Set-Clipboard ([Console]::In.ReadToEnd())"}}
	case os.Getenv("WAYLAND_DISPLAY") != "":
		return [][]string{{"wl-copy"}, {"xclip", "-selection", "clipboard"}}
	case os.Getenv("DISPLAY") != "":
		return [][]string{{"xclip", "-selection", "clipboard"}, {"xsel", "--input", "--clipboard"}}
	default:
		return nil
	}
}

// Browse opens an http or https address in the user's browser, or warns that it could not.
func (s *Shell) Browse(address string) {
	s.Go(func(context.Context) func() {
		if err := OpenBrowser(address); err != nil {
			return func() { s.Warn(fmt.Errorf("could not open a browser: %w; copy the link instead", err)) }
		}
		return nil
	})
}

// OpenBrowser opens an http or https address in the user's browser.
func OpenBrowser(address string) error {
	// Any other scheme would have the system start a program of the server's choosing.
	if u, err := url.Parse(address); err != nil || u.Scheme != "http" && u.Scheme != "https" {
		return errors.New("it is not an http or https address")
	}
	return launch(programFromEnv(systemOpener(), "BROWSER"), address)
}

func systemOpener() []string {
	switch runtime.GOOS {
	case "darwin":
		return []string{"open"}
	case "windows":
		return []string{"rundll32", "url.dll,FileProtocolHandler"}
	}
	return []string{"xdg-open"}
}

// launch starts a program that shows something, and waits only long enough to hear of a failure.
func launch(program []string, target string) error {
	cmd := exec.Command(program[0], append(program[1:], target)...) //nolint:noctx // The program outlives us.
	if err := cmd.Start(); err != nil {
		return err
	}
	exited := make(chan error, 1)
	go func() { exited <- cmd.Wait() }()
	select {
	case err := <-exited:
		return err
	case <-time.After(time.Second): // Still running: it is the window itself.
		return nil
	}
}

// EditExternally hands the terminal to the user's editor, on a private file
// whose name ends in extension, and gives done what was saved.
func (s *Shell) EditExternally(text, extension string, done func(text string)) {
	s.Go(func(context.Context) func() {
		path, err := writeTemporary(text, extension)
		if err != nil {
			return func() { s.Warn(err) }
		}
		editor := []string{"vi"}
		if runtime.GOOS == "windows" {
			editor = []string{"notepad"}
		}
		editor = programFromEnv(editor, "VISUAL", "EDITOR")
		cmd := exec.CommandContext(s.ctx, editor[0], append(editor[1:], path)...)
		run := tea.ExecProcess(cmd, func(err error) tea.Msg {
			defer os.Remove(path)
			if err != nil {
				return Done(func() { s.Warn(editorFailure(editor[0], err)) })
			}
			edited, err := textfile.ReadAs(path, "the saved file", maxEditedText)
			if err != nil {
				return Done(func() { s.Warn(fmt.Errorf("the text stays as it was: %w", err)) })
			}
			return Done(func() { done(strings.TrimSuffix(strings.ReplaceAll(edited, "\r\n", "\n"), "\n")) })
		})
		return func() { s.Run(run) }
	})
}

func editorFailure(editor string, err error) error {
	if errors.Is(err, exec.ErrNotFound) {
		return fmt.Errorf("%s was not found; set $VISUAL or $EDITOR to your editor", editor)
	}
	return fmt.Errorf("the text stays as it was, since %s failed: %w", editor, err)
}

func writeTemporary(text, extension string) (path string, err error) {
	file, err := os.CreateTemp("", "triptych-*"+extension)
	if err != nil {
		return "", err
	}
	_, err = file.WriteString(text)
	return file.Name(), errors.Join(err, file.Close())
}

// programFromEnv returns the command line in the first of variables that has one, else fallback.
func programFromEnv(fallback []string, variables ...string) []string {
	for _, variable := range variables {
		line := os.Getenv(variable)
		if _, err := exec.LookPath(line); err == nil {
			return []string{line} // It may hold spaces or backslashes.
		}
		if words, err := proc.Split(line); err == nil && len(words) > 0 {
			return words
		}
	}
	return fallback
}
