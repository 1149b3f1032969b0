// Package progress shows on the plain terminal how far a long job has come. It is no API.
package progress

import (
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/charmbracelet/x/ansi"
	"golang.org/x/term"

	"github.com/triptych/triptych/ui/internal/app/termtext"
	"github.com/triptych/triptych/ui/internal/widget/look"
)

const (
	maxCells    = 24
	minCells    = 8
	redrawAfter = 100 * time.Millisecond
)

// A Bar is one line of stderr that is drawn over and over. Off a terminal it draws nothing.
type Bar struct {
	ASCII bool
	drawn time.Time // zero while the line is empty
}

// Visible reports whether a bar can be drawn.
func Visible() bool { return term.IsTerminal(int(os.Stderr.Fd())) && os.Getenv("TERM") != "dumb" }

// Show draws the bar and its label, unless it was drawn a moment ago and is not yet full.
func (b *Bar) Show(fraction float64, label string) {
	if fraction < 1 && time.Since(b.drawn) < redrawAfter || !Visible() {
		return
	}
	width, _, err := term.GetSize(int(os.Stderr.Fd()))
	if err != nil || width < 2 {
		width = 80
	}
	fmt.Fprint(os.Stderr, "\r", b.line(fraction, label, width-1), ansi.EraseLineRight)
	b.drawn = time.Now()
}

// Percent is Show with the percentage before the label.
func (b *Bar) Percent(fraction float64, label string) {
	b.Show(fraction, fmt.Sprintf("%3.0f%% %s", 100*fraction, label))
}

// line fits width, since a line that wrapped could not be drawn over.
func (b *Bar) line(fraction float64, label string, width int) string {
	label = strings.NewReplacer("\n", " ", "\t", " ").Replace(termtext.Clean(label))
	cells, filled := min(max(width-1-ansi.StringWidth(label), minCells), maxCells), 0
	if fraction > 0 {
		filled = int(min(fraction, 1) * float64(cells))
	}
	full, empty := '█', '░'
	if b.ASCII {
		full, empty = '#', '-'
	}
	return ansi.Truncate(look.Bar(filled, cells, full, empty)+" "+label, width, "")
}

// Clear erases the bar until the next Show.
func (b *Bar) Clear() { b.end("\r" + ansi.EraseLineRight) }

// Keep leaves the bar as it stands, and moves to the next line.
func (b *Bar) Keep() { b.end("\n") }

func (b *Bar) end(with string) {
	if !b.drawn.IsZero() {
		fmt.Fprint(os.Stderr, with)
	}
	b.drawn = time.Time{}
}
