// Package textdiff finds the lines in which two texts differ. It is no API.
package textdiff

import (
	"slices"
	"sort"
	"strings"

	"github.com/aymanbagabas/go-udiff"
)

// An anchor is a line that each text has just once.
type anchor struct{ before, after, length int }

// Edits returns the edits of whole lines that turn one text into the other. It
// compares only what lies between anchors. By itself udiff gives up
// after some dozens of edits, and calls all between the first and the last changed.
func Edits(before, after string) (edits []udiff.Edit) {
	from, to := 0, 0
	for _, next := range append(inOrder(anchors(before, after)), anchor{len(before), len(after), 0}) {
		if old, changed := before[from:next.before], after[to:next.after]; old != changed {
			for _, edit := range udiff.Lines(old, changed) {
				edits = append(edits, udiff.Edit{Start: from + edit.Start, End: from + edit.End, New: edit.New})
			}
		}
		from, to = next.before+next.length, next.after+next.length
	}
	return edits
}

func anchors(before, after string) (found []anchor) {
	const repeated = -1
	offsets := func(text string) map[string]int {
		at, offset := map[string]int{}, 0
		for line := range strings.Lines(text) {
			if _, seen := at[line]; seen {
				at[line] = repeated
			} else {
				at[line] = offset
			}
			offset += len(line)
		}
		return at
	}
	inAfter := offsets(after)
	for line, from := range offsets(before) {
		if to, shared := inAfter[line]; shared && from != repeated && to != repeated {
			found = append(found, anchor{from, to, len(line)})
		}
	}
	slices.SortFunc(found, func(a, b anchor) int { return a.before - b.before })
	return found
}

// inOrder keeps the most anchors that come in the same order in both texts.
func inOrder(all []anchor) []anchor {
	var ends []int // ends[n] is the last anchor of the best chain of n+1
	previous := make([]int, len(all))
	for i, a := range all {
		n := sort.Search(len(ends), func(n int) bool { return all[ends[n]].after > a.after })
		if n > 0 {
			previous[i] = ends[n-1]
		}
		if n == len(ends) {
			ends = append(ends, i)
		}
		ends[n] = i
	}
	chain := make([]anchor, len(ends))
	for n := len(ends) - 1; n >= 0; n-- {
		if n < len(ends)-1 {
			ends[n] = previous[ends[n+1]]
		}
		chain[n] = all[ends[n]]
	}
	return chain
}
