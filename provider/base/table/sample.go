package table

import (
	"bufio"
	"bytes"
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
