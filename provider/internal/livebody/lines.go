package livebody

import "bytes"

// A joiner holds back the unfinished line.
type joiner struct{ rest, whole []byte }

// take returns the lines that data completes. They are valid until the next call.
func (j *joiner) take(data []byte) []byte {
	end := bytes.LastIndexByte(data, '\n') + 1
	whole := data[:end]
	if end > 0 && len(j.rest) > 0 {
		whole = append(j.rest, whole...)
		j.rest, j.whole = j.whole[:0], whole
	}
	j.rest = append(j.rest, data[end:]...)
	return whole
}
