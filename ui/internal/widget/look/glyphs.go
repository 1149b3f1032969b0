package look

import (
	"strconv"
	"strings"
	"sync"
	"time"

	"charm.land/bubbles/v2/progress"
	"charm.land/bubbles/v2/spinner"
	"charm.land/lipgloss/v2"
)

// Glyphs are the symbols of the interface. Each is one cell wide, but for
// Ellipsis and Sep.
type Glyphs struct {
	Done, Failed, Refused, Stopped, Waiting, Unknown string // how a call stands
	Warning, Info, Edited, Branch                    string
	Open, Closed                                     string // a fold
	Dot, Off                                         string // on and off
	Ellipsis                                         string
	Sep                                              string // between facts on a line, with its spaces
	Pointer, Quote, Bullet, Bar                      string
	Down, Left, Right                                string
	Box                                              lipgloss.Border
	H, V                                             string // the box's lines
	Full                                             string // a whole cell of a timeline's bar
	Eighths                                          [8]string
	GaugeOn, GaugeOff                                rune
	Thumb                                            string // of a scroll bar
	Spinner                                          []string
}

func unicodeGlyphs() Glyphs {
	box := lipgloss.RoundedBorder()
	return Glyphs{
		Done: "✓", Failed: "✗", Refused: "⊘", Stopped: "■", Waiting: "◌", Unknown: "?",
		Warning: "!", Info: "•", Edited: "✎", Branch: "⇄",
		Open: "▾", Closed: "▸", Dot: "●", Off: "○", Ellipsis: "…", Sep: " · ",
		Pointer: "›", Quote: "┆", Bullet: "•", Bar: "▌",
		Down: "↓", Left: "←", Right: "→",
		Box: box, H: box.Top, V: box.Left,
		Full: "█", Eighths: [8]string{"▏", "▎", "▍", "▌", "▋", "▊", "▉", "█"},
		GaugeOn: '▰', GaugeOff: '▱', Thumb: "┃",
		Spinner: spinner.MiniDot.Frames,
	}
}

func asciiGlyphs() Glyphs {
	box := lipgloss.ASCIIBorder()
	return Glyphs{
		Done: "+", Failed: "x", Refused: "-", Stopped: "#", Waiting: ".", Unknown: "?",
		Warning: "!", Info: "*", Edited: "~", Branch: "=",
		Open: "v", Closed: "^", Dot: "*", Off: "o", Ellipsis: "...", Sep: " - ",
		Pointer: ">", Quote: ":", Bullet: "*", Bar: "|",
		Down: "v", Left: "<", Right: ">",
		Box: box, H: box.Top, V: box.Left,
		Full: "#", Eighths: [8]string{"|", "|", "|", "=", "=", "=", "#", "#"},
		GaugeOn: '#', GaugeOff: '-', Thumb: "#",
		Spinner: spinner.Line.Frames,
	}
}

// SpinnerStep is how long each frame of the spinner shows.
const SpinnerStep = 100 * time.Millisecond

// Spinner returns the spinner's frame for a moment, unpainted.
func (l *Look) Spinner(now time.Time) string {
	step := uint64(now.UnixMilli() / SpinnerStep.Milliseconds())
	return l.Glyph.Spinner[step%uint64(len(l.Glyph.Spinner))]
}

// Gauge draws a fraction from 0 to 1 in so many cells, unpainted.
func (l *Look) Gauge(fraction float64, cells int) string {
	cells = max(cells, 0)
	on := 0
	if fraction > 0 {
		on = min(max(int(min(fraction, 1)*float64(cells)+0.5), 1), cells)
	}
	return l.Cached("gauge "+strconv.Itoa(on)+"/"+strconv.Itoa(cells), func() string { return Bar(on, cells, l.Glyph.GaugeOn, l.Glyph.GaugeOff) })
}

// Bar draws a progress bar with no colour, of which so many cells are filled.
func Bar(filled, cells int, full, empty rune) string {
	bar := progress.New(progress.WithWidth(cells), progress.WithFillCharacters(full, empty), progress.WithoutPercentage())
	bar.FullColor, bar.EmptyColor = lipgloss.NoColor{}, lipgloss.NoColor{}
	return bar.ViewAs(float64(filled) / float64(max(cells, 1)))
}

// Frame is the last step of drawing, and changes no width. In ASCII mode it replaces
// typographic punctuation, so that messages need not be written twice.
func (l *Look) Frame(frame string) string {
	if frame = AsDrawn(frame); !l.options.ASCII {
		return frame
	}
	return plainPunctuation().Replace(frame)
}

var plainPunctuation = sync.OnceValue(func() *strings.Replacer {
	return strings.NewReplacer("·", "-", "…", "~", "–", "-", "—", "-", "•", "*", "×", "x", "≈", "~",
		"↵", "$", "↑", "^", "↓", "v", "←", "<", "→", ">", "‹", "<", "›", ">", "‘", "'", "’", "'", "“", `"`, "”", `"`, "\u00a0", " ")
})
