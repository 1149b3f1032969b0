package dialog

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/triptych/triptych/provider/base/runes"
	"github.com/triptych/triptych/ui/internal/widget/look"
)

// Text is wrapped where it is looked at, never as a whole: a place in it is a
// byte offset, and a row is found from the nearest line break. So that the
// nearest one is always near, a huge line also breaks at each multiple of
// segmentSize that no line break comes within segmentSize before.
const segmentSize = 8 << 10

const tabCells = 4

// A row is the part of a text that takes one line of the screen.
type row struct {
	start, end int
	next       int // where the following row starts; past the text's end for the last one
}

// cell returns the length of the character that text starts with, and the cells that it takes.
func cell(text string) (size, width int) {
	switch b := text[0]; {
	case b == '\t':
		return 1, tabCells
	case b < ' ' || b == 0x7f, b < utf8.RuneSelf && (len(text) == 1 || text[1] < utf8.RuneSelf):
		return 1, 1
	}
	if r, size := utf8.DecodeRuneInString(text); unprintable(r) {
		return size, 1
	}
	const longestCluster = 64 // A run of combining marks must not make one cell of a megabyte.
	text = runes.Head(text, longestCluster)
	if text == "" {
		return 1, 1
	}
	size, width = look.Next(text) // as the terminal measures it
	cluster := text[:size]
	if cut := strings.IndexFunc(cluster, unprintable); cut > 0 {
		cluster = cluster[:cut]
	}
	return max(1, len(cluster)), width
}

// unprintable reports whether r would act on the terminal or reorder the text around it.
func unprintable(r rune) bool {
	return r == utf8.RuneError || unicode.IsControl(r) || r > unicode.MaxLatin1 && unicode.In(r, unicode.Bidi_Control, unicode.Zl, unicode.Zp)
}

// printable returns text as cell measures it: tabs expanded, and a mark for what is unprintable.
func printable(text string) string {
	if strings.IndexFunc(text, unprintable) < 0 {
		return text
	}
	return strings.Map(func(r rune) rune {
		if unprintable(r) {
			return '?'
		}
		return r
	}, strings.ReplaceAll(text, "\t", strings.Repeat(" ", tabCells)))
}

// cells returns the width of text, which should be short.
func cells(text string) (total int) {
	for text != "" {
		size, width := cell(text)
		text, total = text[size:], total+width
	}
	return total
}

// offsetAt returns the length of the longest start of text that fits in column cells.
func offsetAt(text string, column int) (at int) {
	for at < len(text) {
		size, width := cell(text[at:])
		if column -= width; column < 0 {
			break
		}
		at += size
	}
	return at
}

// forcedBreak returns where a huge line breaks for the given multiple of segmentSize, or -1.
func forcedBreak(text string, multiple int) int {
	if multiple < segmentSize || multiple >= len(text) || strings.IndexByte(text[multiple-segmentSize:multiple+1], '\n') >= 0 {
		return -1
	}
	return runes.Start(text, multiple)
}

// rowFrom returns the row that starts at start. It breaks after a space if one is in its second half.
func rowFrom(text string, start, width int) row {
	multiple := (start/segmentSize + 1) * segmentSize
	if runes.Start(text, multiple) <= start {
		multiple += segmentSize
	}
	limit := runes.Start(text, multiple)
	used, afterSpace := 0, 0
	for at := start; at < len(text); {
		if text[at] == '\n' {
			return row{start, at, at + 1}
		}
		if at >= limit {
			if forcedBreak(text, multiple) >= 0 {
				return row{start, limit, limit}
			}
			multiple += segmentSize
			limit = runes.Start(text, multiple)
		}
		size, cellWidth := cell(text[at:])
		if used += cellWidth; used > width && at > start {
			if afterSpace > 0 {
				at = afterSpace
			}
			return row{start, at, at}
		}
		if text[at] == ' ' && used > width/2 {
			afterSpace = at + size
		}
		at += size
	}
	return row{start, len(text), len(text) + 1}
}

// segmentStart returns the last line break, real or forced, at or before at.
func segmentStart(text string, at int) int {
	multiple := (at + utf8.UTFMax - 1) / segmentSize * segmentSize
	for ; multiple > 0; multiple -= segmentSize {
		if i := strings.LastIndexByte(text[min(multiple, at):at], '\n'); i >= 0 {
			return min(multiple, at) + i + 1
		}
		if forced := forcedBreak(text, multiple); forced >= 0 && forced <= at {
			return forced
		}
	}
	return strings.LastIndexByte(text[:at], '\n') + 1
}

// rowsTo returns the rows from the start of at's segment to the row that holds at.
func rowsTo(text string, at, width int) []row {
	at = min(max(at, 0), len(text))
	rows := []row{rowFrom(text, segmentStart(text, at), width)}
	for last := rows[0]; last.next <= at; last = rows[len(rows)-1] {
		rows = append(rows, rowFrom(text, last.next, width))
	}
	return rows
}

// rowAt returns the row that holds the offset at.
func rowAt(text string, at, width int) row {
	rows := rowsTo(text, at, width)
	return rows[len(rows)-1]
}

// rowBy returns the row that is n rows below r, or above it for a negative n, stopping at the text's ends.
func rowBy(text string, r row, n, width int) row {
	for ; n > 0 && r.next <= len(text); n-- {
		r = rowFrom(text, r.next, width)
	}
	for n < 0 && r.start > 0 {
		above := rowsTo(text, r.start-1, width)
		step := min(-n, len(above))
		r, n = above[len(above)-step], n+step
	}
	return r
}

// rowsFrom returns up to n rows, the first of which starts at start.
func rowsFrom(text string, start, n, width int) []row {
	var rows []row
	for len(rows) < n && start <= len(text) {
		r := rowFrom(text, start, width)
		rows, start = append(rows, r), r.next
	}
	return rows
}
