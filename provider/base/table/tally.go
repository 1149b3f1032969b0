package table

import (
	"cmp"
	"strings"
)

// An example is the first cell of some kind. Its line is 0 if there was none.
type example struct {
	line int
	text string
}

// readings is the evidence between two conventions: decimal point (first) and
// comma (second), or day first and month first.
type readings struct {
	first, second example // cells that only one convention can read
	either        example // a cell that they read differently
}

func (r *readings) add(cell example, first, second string) {
	switch {
	case second == "":
		r.first = cmp.Or(r.first, cell)
	case first == "":
		r.second = cmp.Or(r.second, cell)
	case first != second:
		r.either = cmp.Or(r.either, cell)
	}
}

func (r *readings) merge(other readings) {
	r.first, r.second = cmp.Or(r.first, other.first), cmp.Or(r.second, other.second)
}

func (r *readings) clash() bool { return r.first.line > 0 && r.second.line > 0 }

// settled reports whether the second convention holds, going by the column's
// own cells or else by the rest of the file, and whether that is known.
func (r *readings) settled(file readings) (second, ok bool) {
	if r.first.line > 0 || r.second.line > 0 || r.either.line == 0 {
		return r.second.line > 0, true
	}
	return file.second.line > 0, (file.first.line > 0) != (file.second.line > 0)
}

// A tally counts the kinds of cell in one column.
type tally struct {
	asText                                    bool
	values, booleans, numbers, dates, serials int
	pointFraction, commaFraction              bool
	unit                                      string
	marks, orders                             readings
	word, missing                             example
}

func (t *tally) add(line int, cell Cell) {
	if t.asText {
		return
	}
	text := cell.meant()
	seen := example{line, text}
	if isMissing(text) {
		if text != "" {
			t.missing = cmp.Or(t.missing, seen)
		}
		return
	}
	t.values++
	if strings.EqualFold(text, "true") || strings.EqualFold(text, "false") {
		t.booleans++
		return
	}
	n := numberIn(cell, text)
	if n.code {
		t.asText = true
	} else if n.point != "" || n.comma != "" {
		t.addNumber(seen, n)
	} else if d, ok := parseDate(text); ok {
		t.dates++
		t.orders.add(seen, d.dayFirst, d.monthFirst)
	} else {
		t.word = cmp.Or(t.word, seen)
	}
}

func (t *tally) addNumber(seen example, n number) {
	if t.unit = cmp.Or(t.unit, n.unit); n.unit != "" && n.unit != t.unit {
		t.asText = true // Dollars and euros do not add up.
		return
	}
	t.numbers++
	t.marks.add(seen, n.point, n.comma)
	t.pointFraction = t.pointFraction || strings.ContainsAny(n.point, ".eE")
	t.commaFraction = t.commaFraction || strings.ContainsAny(n.comma, ".eE")
	if len(n.point) == 5 && n.point >= "25569" && n.point < "55000" { // 1970 to 2050
		t.serials++
	}
}

// A stray word does not turn a column of numbers or dates into text.
func (t *tally) mostly(count int) bool { return !t.asText && count > 0 && count*3 >= t.values*2 }
func (t *tally) isNumeric() bool       { return t.mostly(t.numbers) }
func (t *tally) isDates() bool         { return t.mostly(t.dates) }
