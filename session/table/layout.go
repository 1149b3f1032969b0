package table

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"
)

// How much of a file is looked at to find its layout.
const (
	sampleBytes   = 256 << 10
	sampleRecords = 200
	maxPreamble   = 30
)

// splitSample returns the sample's first records, less comments, fences and a last one that was cut.
func splitSample(sample []byte, delimiter byte, whole bool) []record {
	s := splitter{in: bufio.NewReader(bytes.NewReader(sample)), delimiter: delimiter}
	var records []record
	for len(records) < sampleRecords {
		rec, err := s.next()
		if err != nil {
			if !whole && len(records) > 1 {
				records = records[:len(records)-1]
			}
			break
		}
		if !isFence(rec) {
			records = append(records, rec)
		}
	}
	return records
}

func isFence(r record) bool {
	first := r.field(0)
	return strings.HasPrefix(first, "```") && r.filled() == 1 && !strings.ContainsAny(first, " \n")
}

// commonWidth returns the most frequent number of fields above one, and how many records have it.
func commonWidth(records []record) (width, count int) {
	counts := map[int]int{}
	for _, r := range records {
		n := len(r.fields)
		if counts[n]++; n > 1 && (counts[n] > count || counts[n] == count && n > width) {
			width, count = n, counts[n]
		}
	}
	return width, count
}

func parseDelimiter(text string) (byte, error) {
	switch {
	case text == "tab" || text == `\t`:
		return '\t', nil
	case text == "none":
		return '\n', nil
	case len(text) == 1 && !strings.ContainsAny(text, "\"\r\n"):
		return text[0], nil
	}
	return 0, fmt.Errorf(`--delimiter %q is not one ASCII character, "tab" or "none"`, text)
}

// findDelimiter picks the separator that gives the most records one width.
func findDelimiter(sample []byte, whole bool) byte {
	if hint, ok := bytes.CutPrefix(bytes.TrimPrefix(sample, []byte(`"`)), []byte("sep=")); ok && len(hint) > 1 && bytes.ContainsAny(hint[:1], ",;|\t") {
		return hint[0]
	}
	best, bestCount, bestWidth := byte('\n'), 0, 0
	for _, candidate := range []byte{'\t', ';', ',', '|'} {
		records := splitSample(sample, candidate, whole)
		if len(records) == 0 && isTooWide(sample, candidate) {
			return candidate // to be refused, rather than read as one column
		}
		width, count := commonWidth(records)
		if count == 0 || isOneColumn(records, width) {
			continue
		}
		// In a tie a comma is more likely part of a name or a number, unless it splits far more.
		if count > bestCount || count == bestCount && candidate == ',' && width > 2*bestWidth {
			best, bestCount, bestWidth = candidate, count, width
		}
	}
	return best
}

func isTooWide(sample []byte, delimiter byte) bool {
	_, err := (&splitter{in: bufio.NewReader(bytes.NewReader(sample)), delimiter: delimiter}).next()
	return errors.Is(err, errTooWide)
}

// isOneColumn tells a list of sentences or decimal commas under one name from
// a wider table under a title.
func isOneColumn(records []record, width int) bool {
	first := slices.IndexFunc(records, func(r record) bool { return len(r.fields) == width })
	if len(records[0].fields) > 1 || strings.HasPrefix(records[0].field(0), "#") {
		return false
	}
	header, body := records[first], records[first+1:]
	regular := 0
	for _, r := range body {
		if len(r.fields) == width {
			regular++
		}
	}
	switch {
	case header.afterBlank && regular > 0 && allWords(header), len(body) == 1 && regular == 1 && hasValuesUnder(header, body):
		return false
	case regular == 0 || regular*10 < len(body)*7:
		return true
	case hasValuesUnder(header, body):
		return false
	}
	return !allWords(header) || strings.HasPrefix(header.fields[1], " ")
}

// isValue reports whether text is a number or a date, which a column's name seldom is.
func isValue(text string) bool {
	if _, ok := parseDate(text); ok {
		return true
	}
	n := parseNumber(text)
	return n.unit == "" && (n.point != "" || n.comma != "" || n.code)
}

func allWords(r record) bool {
	return !slices.ContainsFunc(r.fields, func(f string) bool { return isValue(trim(f)) })
}

// valueColumn reports whether most of what the records have in column i is numbers or dates.
func valueColumn(records []record, i int) bool {
	balance := 0
	for _, r := range records {
		switch text := r.field(i); {
		case isValue(text):
			balance++
		case !isMissing(text):
			balance--
		}
	}
	return balance > 0
}

// hasValuesUnder reports whether some word of r heads a column of numbers or dates.
func hasValuesUnder(r record, body []record) bool {
	for i := range r.fields {
		if text := r.field(i); !isMissing(text) && !isValue(text) && valueColumn(body, i) {
			return true
		}
	}
	return false
}

// findHeader returns the index of the record that names the columns.
func findHeader(records []record) int {
	fullest := 0
	for _, r := range records {
		fullest = max(fullest, r.filled())
	}
	for i := range min(len(records)-1, maxPreamble) {
		if !isPreamble(records[i], records[i+1:], fullest) {
			return i
		}
	}
	if len(records) > maxPreamble {
		return 0
	}
	return len(records) - 1
}

// isPreamble recognises titles, export details and group names above a header.
func isPreamble(r record, rest []record, fullest int) bool {
	first, filled, next := r.field(0), r.filled(), rest[0]
	switch {
	case strings.HasPrefix(first, "sep=") && filled == 1:
		return true
	case fullest == 1:
		return strings.HasPrefix(first, "# ") || len(rest) > 1 && next.afterBlank && !rest[1].afterBlank && !isValue(next.field(0))
	case len(r.fields) == 1, strings.HasPrefix(first, "#") && filled < fullest:
		return true
	case filled <= 2 && strings.HasSuffix(first, ":") && !strings.HasSuffix(r.field(1), ":"):
		return true
	case filled >= fullest:
		// As wide as the table, but set off from a line that looks more like its header.
		setOff := next.afterBlank || isProse(r) && !isProse(next)
		return setOff && allWords(next) && next.filled() == fullest && hasValuesUnder(next, rest[1:])
	case first == "" && filled == fullest-1 && filled > 1:
		return false // An index column has no name.
	}
	// A partial line is a header with gaps unless a better one follows.
	for i, below := range rest[:min(len(rest), maxPreamble)] {
		if below.filled() <= filled || below.filled()*2 <= fullest {
			continue
		}
		if below.afterBlank || len(r.fields) < fullest && filled*2 <= fullest {
			return true
		}
		return allWords(below) && (first != "" && filled*2 <= fullest || hasValuesUnder(below, rest[i+1:]))
	}
	return false
}

// isProse reports whether a space follows the first separator, as in "Flow report, March".
func isProse(r record) bool { return len(r.fields) > 1 && strings.HasPrefix(r.fields[1], " ") }

// looksLikeData reports whether a supposed header has the same kinds of cell as the rows under it.
func looksLikeData(header record, body []record) bool {
	if hasValuesUnder(header, body) {
		return false
	}
	for i := range header.fields {
		text := header.field(i)
		_, isDate := parseDate(text)
		_, overDate := parseDate(firstField(body, i))
		isYear := len(text) == 4 && text >= "1800" && text <= "2200"
		if isValue(text) && !isYear && isDate == overDate && valueColumn(body, i) {
			return true
		}
	}
	return false
}

func firstField(records []record, i int) string {
	if len(records) == 0 {
		return ""
	}
	return records[0].field(i)
}

// isUnitsRow recognises a line such as ",m³/h,bar" between the header and the numbers.
func isUnitsRow(r record, body []record) bool {
	const longestUnit = 12
	units := 0
	for i := range r.fields {
		text := r.field(i)
		switch {
		case text == "":
		case isValue(text) || utf8.RuneCountInString(text) > longestUnit:
			return false
		case valueColumn(body, i):
			if text == "-" || !isMissing(text) {
				units++
			}
		case text != "-" && text[0] != '[' && text[0] != '(':
			return false
		}
	}
	return units > 0 && len(r.fields) > 1
}

// isTotalLabel reports whether text is what spreadsheets put before a sum.
func isTotalLabel(text string) bool {
	if len(text) > 16 {
		return false
	}
	switch strings.ToLower(strings.TrimRight(text, ": ")) {
	case "total", "totals", "grand total", "sum", "summe", "gesamt", "gesamtergebnis", "summa", "totalt",
		"totaal", "totale", "total général", "suma", "razem", "итого", "всего", "合计", "合計", "总计", "総計", "합계":
		return true
	}
	return false
}
