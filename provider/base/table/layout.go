package table

import (
	"bufio"
	"bytes"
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

// splitSample returns the sample's first records from a line on, less fences and a last one that was cut.
func splitSample(sample []byte, delimiter byte, whole bool, fromLine int) []record {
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
		if !isFence(rec) && rec.line >= fromLine {
			records = append(records, rec)
		}
	}
	return records
}

func isFence(r record) bool {
	first := r.field(0)
	return strings.HasPrefix(first, "```") && r.filled() == 1 && !strings.ContainsAny(first, " \n")
}

// isCutText reports whether each separator in r could be a comma in a sentence or in a number.
func isCutText(r record) bool {
	for i := 1; i < len(r.fields); i++ {
		before, after := r.fields[i-1], r.fields[i]
		inNumber := strings.TrimRight(before, digits) != before && strings.TrimLeft(after, digits) != after
		if isYear(after) && (isYear(before) || !isValue(before)) {
			return false
		}
		if !inNumber && !strings.HasPrefix(after, " ") {
			return false
		}
	}
	return len(r.fields) > 1
}

const digits = "0123456789"

func isYear(text string) bool {
	return len(text) == 4 && text >= "1800" && text <= "2200" && strings.Trim(text, digits) == ""
}

// namesValues reports whether r heads numbers or dates with words, or with years or dates unlike them.
func namesValues(r record, body []record) bool {
	if allWords(r) {
		return hasValuesUnder(r, body)
	}
	if isValue(r.field(0)) || len(body) == 0 || isProse(r) && len(r.fields) < 3 {
		return false
	}
	for i := range r.fields {
		text, below := r.field(i), firstField(body, i)
		_, isDate := parseDate(text)
		_, overDate := parseDate(below)
		isPeriod := isYear(text) && !isYear(below) || isDate && !overDate
		if isValue(text) && (!isPeriod || !valueColumn(body, i)) {
			return false
		}
	}
	return true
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
	if len(records) > 1 && isRule(records[1]) && records[0].filled() == records[1].filled() {
		return 0
	}
	fullest := 0
	for _, r := range records {
		fullest = max(fullest, r.filled())
	}
	for i := range min(len(records)-1, maxPreamble) {
		if !isPreamble(records[i], records[i+1:], fullest) {
			return i + countDetails(records[i:], i > 0, fullest)
		}
	}
	if len(records) > maxPreamble {
		return 0
	}
	return len(records) - 1
}

// countDetails returns how many records are export details as wide as the
// table, such as "Author,Ada", which an empty row parts from the real header.
func countDetails(records []record, titled bool, fullest int) int {
	const mostDetails = 8
	n := 1 + slices.IndexFunc(records[1:], func(r record) bool { return r.afterBlank })
	if n == 0 || n > mostDetails || n+1 == len(records) {
		return 0
	}
	top, details, header, body := records[0], records[1:n], records[n], records[n+1:]
	if header.filled() != fullest || top.filled() > 2 && !isProse(top) {
		return 0
	}
	// A header seldom has a date or a number for its second and last name.
	under := details
	if len(under) == 0 {
		under = records[1:]
	}
	dated := isValue(top.field(1)) && !namesValues(top, under)
	if !namesValues(header, body) {
		sentence := isProse(top) && (titled || dated) && !isProse(header) && !isProse(body[0])
		if _, isDate := parseDate(top.field(1)); allWords(header) && (sentence || dated && isDate) {
			return n
		}
		return 0
	}
	// Rows of the table itself would have numbers, or the same stray word, in that column.
	_, overDates := parseDate(firstField(body, 1))
	isRow := func(r record) bool {
		_, isDate := parseDate(r.field(1))
		return isValue(r.field(1)) && (!isDate || overDates && !dated) || isMissing(r.field(1)) || r.field(1) == header.field(1)
	}
	if (dated || isProse(top) && !isProse(header)) && !valueColumn(details, 1) || (titled && allWords(header) || dated) && !slices.ContainsFunc(details, isRow) {
		return n
	}
	return 0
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
		if !setOff || next.filled() != fullest {
			return false
		}
		dated := isProse(r) && !isProse(next) && !allWords(r) // "Exported 3 March, 2024"
		return dated && allWords(next) || namesValues(next, rest[1:]) && (allWords(next) || isProse(r))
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
		if !allWords(below) {
			return first != "" && (filled == 1 || isProse(r) && !isProse(below)) && namesValues(below, rest[i+1:])
		}
		return first != "" && filled*2 <= fullest || hasValuesUnder(below, rest[i+1:])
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
		if isValue(text) && !isYear(text) && isDate == overDate && valueColumn(body, i) {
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

// isRule recognises the dashes that Markdown and database shells put under a header.
func isRule(r record) bool {
	return r.filled() > 1 && strings.Trim(strings.Join(r.fields, ""), "-: ") == "" &&
		slices.ContainsFunc(r.fields, func(f string) bool { return strings.Contains(f, "---") })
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
