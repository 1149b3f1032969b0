package look

import (
	"strings"
	"sync/atomic"
	"unicode"
	"unicode/utf8"

	"github.com/charmbracelet/x/ansi"

	"github.com/triptych/triptych/ui/internal/app/termtext"
)

// byGrapheme is set once the terminal says that it draws a joined emoji as one
// character. A process has one terminal, and all measures must agree with the
// renderer's, or borders shift.
var byGrapheme atomic.Bool

// Next returns the bytes and the cells of the first character or escape
// sequence in s, which must not be empty.
func Next(s string) (size, cells int) {
	switch c := s[0]; {
	case c == esc:
		return termtext.SequenceLen(s), 0
	case c < ' ' || c == 0x7f:
		return 1, 0
	case c < utf8.RuneSelf && (len(s) == 1 || s[1] < utf8.RuneSelf):
		return 1, 1
	case c == 0xe2 && len(s) >= 3 && (s[1] == 0x94 || s[1] == 0x95) && utf8.ValidString(s[:3]) && boxFollowedByBase(s[3:]):
		return 3, 1 // box drawing is common, and segmenting is slow
	}
	method := ansi.WcWidth
	if byGrapheme.Load() {
		method = ansi.GraphemeWidth
	}
	cluster, cells := ansi.FirstGraphemeCluster(s, method)
	return max(len(cluster), 1), cells
}

// boxFollowedByBase reports whether rest surely starts a new character.
func boxFollowedByBase(rest string) bool {
	return rest == "" || rest[0] < utf8.RuneSelf || strings.HasPrefix(rest, "\xe2\x94")
}

// advance returns the length and the width of the longest start of s that fits in limit cells.
func advance(s string, limit int) (end, width int) {
	for end < len(s) {
		size, cells := 1, 1
		if c := s[end]; c < ' ' || c >= 0x7f || end+1 < len(s) && s[end+1] >= utf8.RuneSelf {
			size, cells = Next(s[end:])
		}
		if width+cells > limit {
			break
		}
		end, width = end+size, width+cells
	}
	return end, width
}

// Width is the number of cells that one line takes.
func Width(styled string) int {
	_, width := advance(styled, 2*len(styled))
	return width
}

// Fit cuts or pads a line to exactly width cells.
func Fit(styled string, width int) string {
	if width <= 0 {
		return ""
	}
	end, used := advance(styled, width)
	if end < len(styled) {
		styled = new(pen).draw(styled[:end])
	}
	return styled + Spaces(width-used)
}

// Truncate cuts a line that is wider than width, and then ends it with an ellipsis.
func (l *Look) Truncate(styled string, width int) string {
	if end, _ := advance(styled, width); end == len(styled) {
		return styled
	}
	room := width - Width(l.Glyph.Ellipsis)
	if room < 1 {
		return Fit(styled, width)
	}
	end, _ := advance(styled, room)
	return new(pen).draw(styled[:end] + l.Glyph.Ellipsis)
}

// Spread puts left and right at the two ends of exactly width cells. Left gives way first.
func (l *Look) Spread(left, right string, width int) string {
	room := width - Width(right) - 1
	if right == "" || room < 1 {
		return Fit(l.Truncate(left, width), width)
	}
	return Fit(l.Truncate(left, room), room+1) + right
}

// Cut returns the cells of a line from one column up to another, with their
// styles. Half a wide character becomes a space.
func Cut(styled string, from, to int) string {
	if from = max(from, 0); to <= from {
		return ""
	}
	var before, after string
	start, column := advance(styled, from)
	if column < from && start < len(styled) {
		size, cells := Next(styled[start:])
		start, column = start+size, min(column+cells, to)
		before = Spaces(column - from)
	}
	var p pen
	p.pass(styled[:start])
	styled = styled[start:]
	end, width := advance(styled, to-column)
	if end < len(styled) {
		after = Spaces(to - column - width)
	}
	return p.draw(before + styled[:end] + after)
}

const blanks = "                                                                                                                                "

// Spaces returns n spaces, or none if n is negative.
func Spaces(n int) string {
	if n <= len(blanks) {
		return blanks[:max(n, 0)]
	}
	return strings.Repeat(" ", n)
}

// Block returns exactly height lines of exactly width cells.
func Block(lines []string, width, height int) []string {
	block := make([]string, max(height, 0))
	for i := range block {
		if i < len(lines) {
			block[i] = Fit(lines[i], width)
		} else {
			block[i] = Spaces(width)
		}
	}
	return block
}

// AsDrawn takes composed emoji apart, cell for cell, unless the terminal says that it
// composes them. Some do so without saying, as tmux does, and the rest of the row would
// shift. Lipgloss always measures them as composed, so text for it to lay out needs this first.
func AsDrawn(frame string) string {
	const joiner, asEmoji, toneStart = '\u200d', '\ufe0f', "\xf0\x9f\x8f"
	if byGrapheme.Load() || !strings.ContainsRune(frame, joiner) && !strings.ContainsRune(frame, asEmoji) && !strings.Contains(frame, toneStart) {
		return frame
	}
	var plain strings.Builder
	plain.Grow(len(frame))
	for frame != "" {
		size, cells := Next(frame)
		character := frame[:size]
		if first, _ := utf8.DecodeRuneInString(character); size > 1 && first != esc && !unicode.IsLetter(first) {
			character = strings.Map(func(r rune) rune {
				if r == joiner || r == asEmoji || '\U0001f3fb' <= r && r <= '\U0001f3ff' { // or a skin tone
					return -1
				}
				return r
			}, character)
			character = Fit(character, cells)
		}
		plain.WriteString(character)
		frame = frame[size:]
	}
	return plain.String()
}

// ExpandTabs replaces the tabs in one line of plain text, with a stop every four cells.
func ExpandTabs(line string) string {
	const stop = 4
	if strings.IndexByte(line, '\t') < 0 {
		return line
	}
	var b strings.Builder
	for {
		before, after, found := strings.Cut(line, "\t")
		b.WriteString(before)
		if !found {
			return b.String()
		}
		b.WriteString(Spaces(stop - Width(before)%stop))
		line = after
	}
}
