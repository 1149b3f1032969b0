// Package lines regroups a stream into whole lines, so that no piece of it ends
// in half a secret. It is no API.
package lines

import "bytes"

// A Joiner holds back the unfinished line.
type Joiner struct{ rest, whole []byte }

// Take returns the lines that data completes. They are valid until the next call.
func (j *Joiner) Take(data []byte) []byte {
	end := bytes.LastIndexByte(data, '\n') + 1
	whole := data[:end]
	if end > 0 && len(j.rest) > 0 {
		whole = append(j.rest, whole...)
		j.rest, j.whole = j.whole[:0], whole
	}
	j.rest = append(j.rest, data[end:]...)
	return whole
}

// Rest returns the unfinished line.
func (j *Joiner) Rest() []byte { return j.rest }
