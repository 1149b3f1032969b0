package frame

import (
	"slices"
	"strings"

	"github.com/triptych/triptych/ui/internal/widget/look"
)

// A Cell is a place inside a box.
type Cell struct{ X, Y int }

// A Selection is the text between two cells of a view, which holds still meanwhile.
type Selection struct {
	Lines    []string
	From, To Cell
}

// columns returns the selected cells of line y, without its padding.
func (s *Selection) columns(y int) (from, to int, selected bool) {
	first, last := s.From, s.To
	if first.Y > last.Y || first.Y == last.Y && first.X > last.X {
		first, last = last, first
	}
	if y < first.Y || y > last.Y {
		return 0, 0, false
	}
	to = look.Width(strings.TrimRight(look.Strip(s.Lines[y]), " "))
	if y == first.Y {
		from = max(first.X, 0)
	}
	if y == last.Y {
		to = min(to, last.X+1)
	}
	return from, max(from, to), true
}

// Marked returns the lines with the selection shown.
func (s *Selection) Marked(l *look.Look) []string {
	lines := slices.Clone(s.Lines)
	for y, line := range lines {
		if from, to, _ := s.columns(y); from < to {
			lines[y] = l.CurrentMatch.Span(line, from, to)
		}
	}
	return lines
}

// Text returns what is selected. Separator gives what stands between line y and the one above.
func (s *Selection) Text(separator func(y int) string) string {
	var text strings.Builder
	for y, line := range s.Lines {
		if from, to, selected := s.columns(y); selected {
			if text.Len() > 0 {
				text.WriteString(separator(y))
			}
			text.WriteString(look.Strip(look.Cut(line, from, to)))
		}
	}
	return strings.TrimRight(text.String(), "\n")
}
