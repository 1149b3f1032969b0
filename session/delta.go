package session

import (
	"bytes"
	"slices"
	"strings"
	"unicode/utf8"
)

// sharedEnds counts the bytes that start and that end both. It stops between
// characters, since what lies between is stored as text.
func sharedEnds(old, body []byte) (prefix, suffix int) {
	most := min(len(old), len(body))
	for prefix < most && old[prefix] == body[prefix] {
		prefix++
	}
	for prefix > 0 && prefix < len(body) && !utf8.RuneStart(body[prefix]) {
		prefix--
	}
	for suffix < most-prefix && old[len(old)-1-suffix] == body[len(body)-1-suffix] {
		suffix++
	}
	for suffix > 0 && !utf8.RuneStart(body[len(body)-suffix]) {
		suffix--
	}
	return prefix, suffix
}

// sharedRuns takes out of body the long runs that old has too, in the same
// order. That is the history, when something before it has changed, such as the tools.
func sharedRuns(old, body []byte) (rest string, kept [][3]int) {
	const probe, shortestRun = 128, 512
	var out strings.Builder
	used := 0 // of old
	// Each miss doubles the stride, so unlike texts cost a few passes over body.
	for at, stride := 0, probe; at+probe <= len(old); {
		found := bytes.Index(body, old[at:at+probe])
		start, end := found, found
		if found >= 0 {
			for start > 0 && at-(found-start) > used && body[start-1] == old[at-(found-start)-1] {
				start--
			}
			for start < len(body) && !utf8.RuneStart(body[start]) {
				start++
			}
			after, _ := sharedEnds(old[at:], body[found:])
			end += after
		}
		if end-start < shortestRun {
			at, stride = at+stride, min(2*stride, max(len(old)/64, probe))
			continue
		}
		out.Write(body[:start])
		kept = append(kept, [3]int{out.Len(), at - (found - start), end - start})
		used = at + end - found
		body, at, stride = body[end:], used, probe
	}
	out.Write(body)
	return out.String(), kept
}

// apply turns the base's body into this one, in place.
func (w *Wire) apply(base []byte) ([]byte, error) {
	if w.Prefix < 0 || w.Suffix < 0 || w.Prefix > len(base) || w.Suffix > len(base)-w.Prefix {
		return nil, errBrokenWire
	}
	old := base[w.Prefix : len(base)-w.Suffix]
	var middle []byte
	written, used := 0, 0
	for _, run := range w.Kept {
		at, from, length := run[0], run[1], run[2]
		if at < written || at > len(w.Middle) || from < used || from > len(old) || length < 0 || length > len(old)-from {
			return nil, errBrokenWire
		}
		middle = append(append(middle, w.Middle[written:at]...), old[from:from+length]...)
		written, used = at, from+length
	}
	return slices.Replace(base, w.Prefix, len(base)-w.Suffix, append(middle, w.Middle[written:]...)...), nil
}
