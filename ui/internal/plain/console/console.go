// Package console is the plain terminal, for the commands that have no screen: results
// to stdout, all else to stderr, and questions if somebody is there. It is no API.
package console

import (
	"fmt"
	"io"
	"os"
	"strings"
	"sync"
	"text/tabwriter"

	"github.com/charmbracelet/x/ansi"

	"golang.org/x/term"

	"github.com/triptych/triptych/provider/redact"
	"github.com/triptych/triptych/ui/internal/app/termtext"
)

// A Console is the standard streams.
type Console struct {
	// Out takes results and Err all else. On a terminal both drop control
	// sequences, and Err never shows a secret.
	Out, Err io.Writer
	// NoColor keeps Dim from dimming.
	NoColor bool
	// Screen is set while the full-screen chat owns the terminal. It shows a
	// notice, or reports false if it is gone.
	Screen func(notice string) bool

	secrets *redact.Secrets
	// oneQuestion keeps the questions of calls that run together apart, and oneForm their forms.
	oneQuestion, oneForm sync.Mutex
	// nextLine is the read in progress. If its question is withdrawn, the next question gets the line.
	nextLine func() (string, error)
}

// New returns the console of this process.
func New(secrets *redact.Secrets) *Console {
	return &Console{Out: Writer(os.Stdout, nil), Err: Writer(os.Stderr, secrets), secrets: secrets}
}

// Writer keeps secrets, which may be nil, out of a file, and other people's text
// from steering a terminal. To a pipe or file it is otherwise exact.
func Writer(file *os.File, secrets *redact.Secrets) io.Writer {
	return &textWriter{file, IsTerminal(file), secrets}
}

type textWriter struct {
	file     *os.File
	terminal bool
	secrets  *redact.Secrets
}

func (w *textWriter) Write(data []byte) (int, error) {
	text := string(data)
	if w.terminal {
		text = termtext.Clean(text)
	}
	if _, err := w.file.WriteString(w.secrets.String(text)); err != nil {
		return 0, err
	}
	return len(data), nil
}

// IsTerminal reports whether a person reads or types what passes through file.
func IsTerminal(file *os.File) bool { return term.IsTerminal(int(file.Fd())) }

// Notify tells the user something: on stderr, or on the screen while that is up.
func (c *Console) Notify(format string, args ...any) {
	text := fmt.Sprintf(format, args...)
	if c.Screen == nil || !c.Screen(c.secrets.String(text)) {
		fmt.Fprintln(c.Err, "triptych:", text)
	}
}

// Dim writes to stderr, faintly on a terminal.
func (c *Console) Dim(text string) {
	if IsTerminal(os.Stderr) && !c.NoColor {
		fmt.Fprint(os.Stderr, ansi.NewStyle().Faint(), c.secrets.String(termtext.Clean(text)), ansi.NewStyle().Normal())
		return
	}
	fmt.Fprint(c.Err, text)
}

// Text writes a result that ends in a line break.
func (c *Console) Text(text string) error {
	if !strings.HasSuffix(text, "\n") {
		text += "\n"
	}
	_, err := io.WriteString(c.Out, text)
	return err
}

// Rows prints columns, each cell on one line.
func (c *Console) Rows(rows [][]string) error {
	var text strings.Builder
	table := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	for _, row := range rows {
		for i, cell := range row {
			row[i] = strings.Join(strings.Fields(cell), " ")
		}
		fmt.Fprintln(table, strings.Join(row, "\t"))
	}
	_ = table.Flush() // it writes to memory
	for line := range strings.Lines(text.String()) {
		if _, err := fmt.Fprintln(c.Out, strings.TrimRight(line, " \n")); err != nil {
			return err
		}
	}
	return nil
}
