// Package delta describes bytes by the long runs that they share with other bytes.
package delta

import (
	"bytes"
	"errors"
	"strings"
	"unicode/utf8"
)

// Ends counts the bytes that start and that end both. It stops between
// characters, since what lies between is stored as text.
func Ends(old, body []byte) (prefix, suffix int) {
	most := min(len(old), len(body))
	const block = 256 // Comparing blocks is many times faster than comparing bytes.
	for prefix+block <= most && bytes.Equal(old[prefix:prefix+block], body[prefix:prefix+block]) {
		prefix += block
	}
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

// Runs takes out of body the long runs that old has too, in the same
// order. Each is given as its place in rest, its start in old, and its length.
func Runs(old, body []byte) (rest string, kept [][3]int) {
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
			after, _ := Ends(old[at:], body[found:])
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

// ErrMismatch means that runs were not made from the bytes that they were given.
var ErrMismatch = errors.New("its parts do not fit together")

// Join returns the body that [Runs] took apart.
func Join(old []byte, rest string, kept [][3]int) ([]byte, error) {
	var body []byte
	written, used := 0, 0
	for _, run := range kept {
		at, from, length := run[0], run[1], run[2]
		if at < written || at > len(rest) || from < used || from > len(old) || length < 0 || length > len(old)-from {
			return nil, ErrMismatch
		}
		body = append(append(body, rest[written:at]...), old[from:from+length]...)
		written, used = at, from+length
	}
	return append(body, rest[written:]...), nil
}
