// Package suggest finds the name that someone probably meant, or one that is free. It is no API.
package suggest

import (
	"fmt"
	"strings"

	"github.com/agnivade/levenshtein"
)

// longestName keeps a pasted blob from costing a quadratic comparison.
const longestName = 256

// Nearest returns the known name closest to name, or "" if none is close.
func Nearest(name string, known []string) string {
	if name == "" || len(name) > longestName {
		return ""
	}
	name = fold(name)
	best, bestDistance := "", max(2, len(name)/3)+1
	for _, candidate := range known {
		folded := fold(candidate)
		distance := levenshtein.ComputeDistance(name, folded)
		if len(name) >= 3 && strings.Contains(folded, name) {
			distance = min(distance, 2)
		}
		if distance < bestDistance && distance < max(len(name), len(folded)) {
			best, bestDistance = candidate, distance
		}
	}
	return best
}

// Hint returns `; did you mean "x"?` for the end of an error, or "".
func Hint(name string, known []string) string {
	if nearest := Nearest(name, known); nearest != "" {
		return fmt.Sprintf("; did you mean %q?", nearest)
	}
	return ""
}

// OneSlip reports whether typed differs from name by its case, or by one later letter added or left out.
func OneSlip(typed, name string) bool {
	typed, name = fold(typed), fold(name)
	return typed == name || len(typed) != len(name) && strings.HasPrefix(typed, name[:1]) && levenshtein.ComputeDistance(typed, name) == 1
}

func fold(name string) string { return strings.ReplaceAll(strings.ToLower(name), "_", "-") }

// Free returns name, or else name with the separator and the first number from 2 that is not taken.
func Free(name, separator string, taken func(string) bool) string {
	free := name
	for n := 2; taken(free); n++ {
		free = fmt.Sprintf("%s%s%d", name, separator, n)
	}
	return free
}
