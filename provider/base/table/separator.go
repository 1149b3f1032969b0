package table

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

// The delimiters that are not one character of the text.
const (
	oneColumn   = "\n"
	runOfSpaces = "  "
)

func parseDelimiter(text string) (string, error) {
	named := map[string]string{"tab": "\t", "none": oneColumn, "spaces": runOfSpaces}[text]
	if escaped, err := strconv.Unquote(`"` + text + `"`); err == nil {
		text = escaped // It may be written as \t or \x01.
	}
	if named == "" && (utf8.RuneCountInString(text) != 1 || strings.ContainsAny(text, "\"\r\n")) {
		return "", fmt.Errorf(`--delimiter %q is not one character, "tab", "spaces" or "none"`, text)
	}
	return cmp.Or(named, text), nil
}

// commonWidth returns the number of fields above one that most records have, and its votes.
// A line that reads like a sentence has half a row's vote, and a label has none.
func commonWidth(records []record) (width, most int) {
	votes := map[int]int{}
	for _, r := range records {
		if n := len(r.fields); n > 1 && !isLabelled(r) {
			if votes[n] += 2 - oneIf(isProse(r)); votes[n] > most || votes[n] == most && n > width {
				width, most = n, votes[n]
			}
		}
	}
	return width, most
}

// findDelimiter picks the usual separator that gives the most records one width.
// It fails if another character does better, since that may be part of the cells.
func (s sample) findDelimiter() (string, error) {
	if hint, ok := bytes.CutPrefix(bytes.TrimPrefix(s.text, []byte(`"`)), []byte("sep=")); ok && len(hint) > 1 && bytes.ContainsAny(hint[:1], ",;|\t") {
		return string(hint[:1]), nil
	}
	best, bestVotes, bestWidth := oneColumn, 0, 0
	for _, candidate := range []string{"\t", ";", ",", "|"} {
		records, err := s.split(candidate)
		if len(records) == 0 && errors.Is(err, errTooWide) {
			return candidate, nil // It will be refused, rather than read as one column.
		}
		width, votes := commonWidth(records)
		if votes == 0 || len(records[0].fields) == 1 && (s.fromLine > 0 || isList(records)) {
			continue
		}
		// In a tie a comma is more likely part of a name or a number, unless it splits far more.
		if votes > bestVotes || votes == bestVotes && candidate == "," && width > 2*bestWidth {
			best, bestVotes, bestWidth = candidate, votes, width
		}
	}
	if records, _ := s.split(best); len(records) > 1 && len(records[0].fields) == 1 {
		return best, s.refuseOtherSeparator(records, bestVotes)
	}
	return best, nil
}

// isList tells sentences or decimal commas under one name from a wider table under a title.
func isList(records []record) bool {
	at, _ := findHeader(records)
	header, body := records[at], records[at+1:]
	if strings.HasPrefix(records[0].field(0), "#") || len(header.fields) > 1 && namesValues(header, body) && (isProse(header) || !mayBeOneCell(header)) {
		return false
	}
	rows, regular, cut := 0, 0, 0
	for ; rows < len(body) && (rows == 0 || !body[rows].afterBlank); rows++ {
		regular += oneIf(len(body[rows].fields) == len(header.fields))
		cut += oneIf(mayBeOneCell(body[rows]))
	}
	if header.afterBlank && allWords(header) && regular > 0 && !body[0].afterBlank {
		return false
	}
	return len(header.fields) == 1 || regular*2 <= rows || mayBeOneCell(header) || at > 1 && cut*2 > rows
}

// mayBeOneCell reports whether each separator in r could be a comma in a sentence or in a number.
func mayBeOneCell(r record) bool {
	for i := 1; i < len(r.fields); i++ {
		before, after := r.fields[i-1], r.fields[i]
		inNumber := strings.TrimRightFunc(before, unicode.IsDigit) != before && strings.TrimLeftFunc(after, unicode.IsDigit) != after
		if !inNumber && !strings.HasPrefix(after, " ") {
			return false
		}
	}
	return len(r.fields) > 1
}

// refuseOtherSeparator tries the punctuation of the first lines, and spaces. It fails if
// one of them cuts the header and nearly all rows alike, with more votes than those to beat.
func (s sample) refuseOtherSeparator(lines []record, toBeat int) error {
	var candidates []string
	for _, line := range lines[:min(len(lines), 5)] {
		for _, r := range line.fields[0] {
			isMark := !unicode.In(r, unicode.Letter, unicode.Number, unicode.Mark) && !strings.ContainsRune(",;|\t\r\n \x00\"'_-./@?()[]{}", r)
			if isMark && len(candidates) < 20 && !slices.Contains(candidates, string(r)) {
				candidates = append(candidates, string(r))
			}
		}
	}
	for _, candidate := range append(candidates, runOfSpaces) {
		records, _ := s.split(candidate)
		width, votes := commonWidth(records)
		if votes <= toBeat || votes*10 < len(records)*12 { // A row has two votes.
			continue
		}
		at, _ := findHeader(records)
		header, body := records[at], records[at+1:]
		figures := len(body) > 0 && !slices.ContainsFunc(body[0].fields, func(f string) bool { return !isValue(f) })
		// Sentences have spaces too, and addresses have colons, so words alone show less.
		words := at == 0 && votes == 2*len(records) && !strings.HasPrefix(header.field(1), "//") && (candidate != runOfSpaces || width > 2 && len(body) > 2)
		if len(header.fields) == width && len(body) > 0 && (words || namesValues(header, body) && (at == 0 || figures || candidate != runOfSpaces)) {
			name := strings.Replace(strings.Trim(strconv.Quote(candidate), `"`), runOfSpaces, "spaces", 1)
			return fmt.Errorf("the cells seem to be separated by %q; pass --delimiter '%s', or --delimiter none for a single column", name, name)
		}
	}
	return nil
}
