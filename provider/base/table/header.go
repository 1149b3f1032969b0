package table

import (
	"slices"
	"strings"
)

// A topLine is a line that may be the header, or something above it.
type topLine struct {
	record
	below []record // never empty
	width int      // how many cells the table's rows fill
}

// A headerRule returns how many lines, from this one on, come before the header.
// It returns 0 where it does not apply, and unsure where only the user can tell.
type headerRule struct {
	name string
	skip func(topLine) int
}

const unsure = -1

// headerRules are tried on each line from the top, and the first line to which none
// applies is the header. Each has an example in TestEveryRuleHasAnExample.
var headerRules = []headerRule{
	{"a comment or Excel's sep= line", skipComment},
	{"a title above a single column", skipListTitle},
	{"a label and its value", func(l topLine) int { return oneIf(l.width > 1 && isLabelled(l.record)) }},
	{"a line that is narrower than a header below it", skipNarrowTitle},
	{"details of the export above an empty row", skipDetails},
	{"a title with as many commas as the header, or more", skipWideTitle},
}

func skipComment(l topLine) int {
	first := l.field(0)
	alone := l.filled() == 1 && (strings.HasPrefix(first, "sep=") || strings.HasPrefix(first, "# "))
	inBlock := l.width > 1 && strings.HasPrefix(l.below[0].field(0), "# ")
	return oneIf(alone || strings.HasPrefix(first, "#") && (l.filled() < l.width || inBlock))
}

func skipListTitle(l topLine) int {
	return oneIf(l.width == 1 && len(l.below) > 1 && l.below[0].afterBlank && !l.below[1].afterBlank && !isValue(l.below[0].field(0)))
}

// skipNarrowTitle leaves a header with gaps alone, unless a better one follows.
func skipNarrowTitle(l topLine) int {
	at := slices.IndexFunc(l.below, func(r record) bool {
		return r.filled() > l.width/2 && (r.filled() > l.filled() || len(r.fields) > len(l.fields))
	})
	unnamedIndex := l.field(0) == "" && l.filled() == l.width-1 && l.filled() > 1
	if l.filled() >= l.width || at < 0 || unnamedIndex {
		return 0
	}
	next := l.below[at]
	names := namesValues(next, l.below[at+1:]) && (allWords(next) || l.filled() == 1 || isProse(l.record))
	sparse := l.filled()*2 <= l.width && (len(l.fields) < l.width || l.field(0) != "" && allWords(next))
	return oneIf(len(l.fields) == 1 || next.afterBlank || names || sparse)
}

// skipDetails recognises lines such as "Author,Ada" that are as wide as a table of two columns.
func skipDetails(l topLine) int {
	const mostDetails = 8
	n := 1 + slices.IndexFunc(l.below[:min(len(l.below), mostDetails)], func(r record) bool { return r.afterBlank })
	if n == 0 || n == len(l.below) || l.filled() > 2 {
		return 0
	}
	details, header, body := l.below[:n-1], l.below[n-1], l.below[n:]
	// Rows of the table itself would have its kind of value in that column, or none.
	hasRow := slices.ContainsFunc(details, func(r record) bool {
		return isMissing(r.field(1)) || isValue(r.field(1)) && isDate(r.field(1)) == isDate(body[0].field(1))
	})
	dated, names := isDate(l.field(1)), n > 1 && namesValues(header, body)
	return n * oneIf(!hasRow && (dated && names || allWords(header) && (dated || names)))
}

// skipWideTitle weighs the line against the next one as the header.
func skipWideTitle(l topLine) int {
	next, body := l.below[0], l.below[1:]
	sentence := isProse(l.record) && !isProse(next) && (len(body) == 0 || !isProse(body[0]))
	widest := !slices.ContainsFunc(l.below, func(r record) bool { return len(r.fields) >= l.filled() })
	names := namesValues(next, body) && (allWords(next) || sentence)
	full := l.width > 1 && len(next.fields) >= l.width && next.filled()*2 > l.width
	rival := full && !isDashes(next) && (names || allWords(next))
	switch {
	case rival && names && (sentence || next.afterBlank), rival && sentence && !allWords(l.record):
		return 1
	case rival && widest, rival && sentence && next.afterBlank, widest && len(body) > 0 && (sentence || len(next.fields) == 1):
		return unsure
	}
	return 0
}

// findHeader returns the index of the record that names the columns.
// If it is not sure, that record may be a title with the header under it.
func findHeader(records []record) (at int, sure bool) {
	common, _ := commonWidth(records)
	width, seen := 1, map[int]int{} // Rows may leave out their last cells, so any width that recurs counts.
	for _, r := range records {
		if seen[len(r.fields)] += oneIf(!isProse(r)); len(r.fields) == common || seen[len(r.fields)] > 1 {
			width = max(width, r.filled())
		}
	}
	for at < len(records)-1 {
		skip := 0
		for i := 0; i < len(headerRules) && skip == 0; i++ {
			skip = headerRules[i].skip(topLine{records[at], records[at+1:], width})
		}
		if skip <= 0 {
			return at, skip != unsure
		}
		if at += skip; at > maxPreamble {
			return 0, false
		}
	}
	return at, true
}
