package table

import (
	"bufio"
	"bytes"
	"slices"
	"strings"
)

// How much of a file is looked at to find its layout.
const (
	sampleBytes   = 256 << 10
	sampleRecords = 200
	maxPreamble   = 30
)

// A sample is the start of a file.
type sample struct {
	text     []byte
	whole    bool // nothing follows it
	fromLine int  // the user's word on where the table starts, or 0
}

// split returns the first records, less fences and a last one that was cut, and the error that ended them.
func (s sample) split(delimiter string) (records []record, err error) {
	lines := splitter{in: bufio.NewReader(bytes.NewReader(s.text)), delimiter: delimiter}
	for len(records) < sampleRecords {
		rec, err := lines.next()
		if err != nil {
			return records[:len(records)-oneIf(!s.whole && len(records) > 1)], err
		}
		if !isFence(rec) && rec.line >= s.fromLine {
			records = append(records, rec)
		}
	}
	return records, nil
}

func isFence(r record) bool {
	first := r.field(0)
	return strings.HasPrefix(first, "```") && r.filled() == 1 && !strings.ContainsAny(first, " \n")
}

// isProse reports whether a space follows a separator, as in "Flow report, March".
func isProse(r record) bool {
	return slices.ContainsFunc(r.fields[1:], func(f string) bool { return strings.HasPrefix(f, " ") })
}

// isValue reports whether text is a number or a date, which a column's name seldom is.
func isValue(text string) bool {
	n := parseNumber(text)
	return n.unit == "" && (n.point != "" || n.comma != "" || n.code) || isDate(text)
}

func isDate(text string) bool {
	_, ok := parseDate(text)
	return ok
}

func isYear(text string) bool {
	return len(text) == 4 && text >= "1800" && text <= "2200" && isDigits(text)
}

func allWords(r record) bool {
	return !slices.ContainsFunc(r.fields, func(f string) bool { return isValue(trim(f)) })
}

// valueColumn reports whether most of what the records have in column i is numbers or dates.
func valueColumn(records []record, i int) bool {
	balance := 0
	for _, r := range records {
		if text := r.field(i); isValue(text) {
			balance++
		} else if !isMissing(text) {
			balance--
		}
	}
	return balance > 0
}
