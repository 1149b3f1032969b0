package table

import "strings"

// A shape is a set of the ways in which a line can differ from a plain, full row.
type shape uint8

const (
	shapeShort  shape = 1 << iota // it has fewer cells than the header
	shapeLone                     // it fills only its first cell
	shapeProse                    // a space follows its first separator
	shapePhrase                   // its first cell is several words
	shapeWord                     // its first cell does not start with a digit
)

// shapes is what the rows so far have looked like.
type shapes struct {
	union shape
	rows  int
}

func (s *shapes) add(row shape) { s.union, s.rows = s.union|row, s.rows+1 }

// isOdd reports whether a row is cut or spaced as none before it. One row sets no pattern.
func (s *shapes) isOdd(row shape) bool {
	return s.rows > 1 && row&^s.union&(shapeShort|shapeLone|shapeProse) != 0
}

func (d *delimited) shapeOf(rec record) (s shape) {
	first := rec.field(d.indent)
	if len(rec.fields) < d.indent+len(d.columns) {
		s |= shapeShort
	}
	if first != "" && rec.field(d.indent+1) == "" && rec.filled() == 1 {
		s |= shapeLone
	}
	if isProse(rec) {
		s |= shapeProse
	}
	if strings.Contains(first, " ") {
		s |= shapePhrase
	}
	if first != "" && (first[0] < '0' || first[0] > '9') {
		s |= shapeWord
	}
	return s
}

// keepsOdd decides about a last row of a new shape, which is a caption such as
// "Plant data, 2024", a row that was cut off, or one that was added by hand. It
// is dropped only if its first cell is unlike the others too.
func (d *delimited) keepsOdd(rec record) bool {
	row := d.shapeOf(rec)
	unseen := row &^ d.seen.union
	caption := row&shapePhrase != 0 && unseen&(shapePhrase|shapeWord) != 0
	switch {
	case caption && (row&shapeLone != 0 || unseen&shapeProse != 0 && (row&shapeShort != 0 || isYear(rec.field(len(rec.fields)-1)))):
		d.noteFootnote(rec)
		return false
	case unseen&shapeShort != 0:
		d.note("line %d, the last row, has fewer cells than the others; it was kept, so see whether the file is cut short", rec.line)
	case unseen&shapeProse != 0 && unseen&(shapePhrase|shapeWord) != 0:
		d.note("line %d, the last row, reads like a remark; it was kept, so delete it if it is not data", rec.line)
	}
	return true
}

func (d *delimited) noteFootnote(rec record) {
	d.note("line %d is a note under the table and was skipped (--keep-all-rows keeps it)", rec.line)
}
