// Package status draws the line at the bottom of the screen. It is no API.
package status

import (
	"slices"
	"strings"

	"github.com/triptych/triptych/ui/internal/widget/dialog"
	"github.com/triptych/triptych/ui/internal/widget/keys"
	"github.com/triptych/triptych/ui/internal/widget/look"
	"github.com/triptych/triptych/ui/internal/widget/shell"
)

// Line puts the facts, or a passing notice, at the left and as many hints as fit at
// the right. Hints give way from the middle, so the first and the last stay longest.
// Facts give way whole. The last of several does so before any hint, and in a dialog all but the first do.
// A dialog whose hints do not all fit names the key that lists the rest.
func Line(s *shell.Shell, facts []string, hints []shell.Hint, width int) string {
	l := s.Look
	separator := l.Dim.Paint(l.Glyph.Sep)
	kept := max(min(len(facts), 2), len(facts)-1)
	if s.Top() != nil {
		kept = min(len(facts), 1)
	}
	reserved := min(1+look.Width(strings.Join(facts[:kept], separator)), width*3/5)
	if notice, warning := s.Notice(); notice != "" {
		if facts = []string{l.Accent.Paint(notice)}; warning {
			facts[0] = l.Error.Paint(l.Glyph.Failed + " " + notice)
		}
		kept, reserved = 1, 1+look.Width(facts[0])
	}

	const gap = 2
	hints = slices.Clone(hints)
	right := dialog.Hints(l, hints, l.Glyph.Sep) + " "
	ending := 1
	if s.Top() != nil && len(hints) > 2 && reserved+gap+look.Width(right) > width {
		hints, ending = slices.Insert(hints, len(hints)-1, s.Hint(keys.Help, "more")), 2
	}
	for len(hints) > 0 && reserved+gap+look.Width(right) > width {
		drop := max(len(hints)-1-ending, min(len(hints)-1, 1))
		hints = slices.Delete(hints, drop, drop+1)
		right = dialog.Hints(l, hints, l.Glyph.Sep) + " "
	}
	left := " " + strings.Join(facts, separator)
	for len(facts) > min(kept, 2) && look.Width(left+right)+gap > width {
		facts = facts[:len(facts)-1]
		left = " " + strings.Join(facts, separator)
	}
	return l.Spread(left, right, width)
}
