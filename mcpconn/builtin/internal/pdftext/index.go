package pdftext

import (
	"bytes"
	"errors"
	"regexp"
	"strconv"
)

// maxCount is the most objects that the format allows in a file.
const maxCount = 1<<23 - 1

var errIndex = errors.New("its index of objects is damaged")

// checkIndex refuses the numbers by which the parser would allocate without
// looking. Running out of memory ends the program, where a panic only ends the file.
func checkIndex(data []byte) error {
	var (
		start    = regexp.MustCompile(`^startxref\s*(\d+)`)
		previous = regexp.MustCompile(`/Prev\s*(\d+)`)
		counts   = regexp.MustCompile(`/(?:Size|Columns)\s*\+?\d+|/(?:Index|W)\s*\[[^\]]*`)
		number   = regexp.MustCompile(`\d+`)
		seen     = map[int]bool{}
	)
	next := start.FindSubmatch(data[max(bytes.LastIndex(data, []byte("startxref")), 0):])
	for next != nil {
		offset, err := strconv.Atoi(string(next[1]))
		if err != nil || offset >= len(data) || seen[offset] {
			return errIndex
		}
		seen[offset] = true
		section, end := bytes.TrimSpace(data[offset:]), "stream"
		if table, ok := bytes.CutPrefix(section, []byte("xref")); ok {
			table, section, _ = bytes.Cut(table, []byte("trailer"))
			if end = "startxref"; !tableFits(table) {
				return errIndex
			}
		}
		dictionary, _, _ := bytes.Cut(section, []byte(end))
		for _, count := range counts.FindAll(dictionary, -1) {
			for _, digits := range number.FindAll(count, -1) {
				if !fits(digits) {
					return errIndex
				}
			}
		}
		next = previous.FindSubmatch(dictionary)
	}
	return nil
}

// tableFits checks the first object's number in each part of a table: "first count", then three fields an object.
func tableFits(table []byte) bool {
	skip, isCount := 0, false
	for field := range bytes.FieldsSeq(table) {
		switch {
		case skip > 0:
			skip--
			continue
		case !fits(field):
			return false
		case isCount:
			count, _ := strconv.Atoi(string(field))
			skip = 3 * count
		}
		isCount = !isCount
	}
	return true
}

// fits leaves what is no number for the parser to judge.
func fits(digits []byte) bool {
	n, _ := strconv.Atoi(string(digits)) // Out of range, it is the largest int.
	return n <= maxCount
}
