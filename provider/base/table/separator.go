package table

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"strings"
)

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
// A headerLine above 0 is the user's word on where the table starts.
func findDelimiter(sample []byte, whole bool, headerLine int) byte {
	if hint, ok := bytes.CutPrefix(bytes.TrimPrefix(sample, []byte(`"`)), []byte("sep=")); ok && len(hint) > 1 && bytes.ContainsAny(hint[:1], ",;|\t") {
		return hint[0]
	}
	best, bestCount, bestWidth := byte('\n'), 0, 0
	for _, candidate := range []byte{'\t', ';', ',', '|'} {
		records := withoutFootnotes(splitSample(sample, candidate, whole, headerLine))
		if len(records) == 0 && isTooWide(sample, candidate) {
			return candidate // to be refused, rather than read as one column
		}
		width, count := commonWidth(records)
		if count == 0 || headerLine > 0 && len(records[0].fields) == 1 || isOneColumn(records) {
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
// a wider table under a title and any lines of export details.
func isOneColumn(records []record) bool {
	if len(records[0].fields) > 1 || strings.HasPrefix(records[0].field(0), "#") {
		return false
	}
	first := true
	for i, r := range records[:min(len(records), maxPreamble)] {
		if len(r.fields) > 1 {
			if startsTable(r, records[i+1:], first) {
				return false
			}
			first = false
		}
	}
	return true
}

// startsTable reports whether header and body are a table rather than lines of a list.
// It takes more to show that if header is not the first line that has the separator.
func startsTable(header record, body []record, first bool) bool {
	regular, cut := 0, 0
	for _, r := range body {
		if len(r.fields) == len(header.fields) {
			regular++
		}
		if isCutText(r) {
			cut++
		}
	}
	setOff := header.afterBlank && regular > 0 && !body[0].afterBlank
	switch {
	case regular == 0:
		return false
	case first && setOff && allWords(header):
		return true
	case regular*10 < len(body)*7 && !setOff:
		return false
	case !isCutText(header):
		return first || cut*2 <= len(body) && (setOff || regular == len(body)) || namesValues(header, body)
	}
	return (first && isProse(header) || setOff) && namesValues(header, body)
}
