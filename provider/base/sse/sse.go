// Package sse reads server-sent events as servers really send them. It is no
// API.
//
// Beyond the standard, it delivers a last event that lacks its blank line,
// parts JSON events that only a single newline divides, and takes bare JSON
// with no "data:" prefix as an event.
package sse

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"strconv"
	"time"

	"github.com/tidwall/gjson"
)

// MaxEvent is the size of the largest event, in bytes.
const MaxEvent = 64 << 20

// ErrTooLarge reports an event above MaxEvent.
var ErrTooLarge = errors.New("an event in the stream is larger than 64 MiB")

// An Event is one message of a stream.
type Event struct {
	Name string // the "event" field, if any
	Data []byte // never empty; valid until the next call of Next
}

// A Reader splits a stream into events.
type Reader struct {
	lines   *bufio.Scanner
	started bool
	afterCR bool   // the last line ended in CR, so an LF that follows belongs to it
	scanned int    // bytes of the unfinished line known to hold no line end
	held    []byte // a line that ended one event and starts the next
	id      string
	retry   time.Duration
	data    []byte
}

// NewReader returns a Reader of the events in r.
func NewReader(r io.Reader) *Reader {
	reader := &Reader{lines: bufio.NewScanner(r)}
	reader.lines.Buffer(make([]byte, 16<<10), MaxEvent)
	reader.lines.Split(reader.splitLine)
	return reader
}

// LastID returns the last "id" field seen, even in an event with no data.
func (r *Reader) LastID() string { return r.id }

// Retry returns the last wait that the server asked for before reconnecting, or 0.
func (r *Reader) Retry() time.Duration { return r.retry }

// reusedBytes is the most room that a Reader keeps for the next event's data.
const reusedBytes = 64 << 10

// Next returns the next event that has data, or io.EOF after the last one.
// Data of more than 64 KiB is the caller's to keep.
func (r *Reader) Next() (Event, error) {
	var (
		name      string
		dataLines int
		bare      bool // inside JSON that has no field names
	)
	if r.data = r.data[:0]; cap(r.data) > reusedBytes {
		r.data = nil
	}
	for {
		line, ok := r.nextLine()
		if len(line) == 0 {
			if len(bytes.TrimSpace(r.data)) > 0 && !errors.Is(r.lines.Err(), bufio.ErrTooLong) {
				return Event{name, r.data}, nil
			}
			if !ok {
				return Event{}, r.err()
			}
			name, dataLines, bare, r.data = "", 0, false, r.data[:0]
			continue
		}

		field, value, _ := bytes.Cut(line, []byte(":"))
		value = bytes.TrimPrefix(value, []byte(" "))
		if bare || line[0] == '{' || line[0] == '[' {
			field, value, bare = []byte("data"), line, true
		}
		startsEvent := string(field) == "data" || string(field) == "event" && name != ""
		if startsEvent && dataLines == 1 && isWhole(r.data) {
			r.held = line
			return Event{name, r.data}, nil
		}
		switch string(field) {
		case "event":
			name = string(value)
		case "id":
			r.id = string(value)
		case "retry":
			if ms, err := strconv.ParseUint(string(value), 10, 31); err == nil {
				r.retry = time.Duration(ms) * time.Millisecond
			}
		case "data":
			if len(r.data)+len(value) > MaxEvent {
				return Event{}, ErrTooLarge
			}
			if len(r.data) > 0 {
				r.data = append(r.data, '\n')
			} else if len(value) == 0 {
				continue
			}
			r.data = append(r.data, value...)
			dataLines++
		}
	}
}

// isWhole reports whether data is an event that no further line could extend.
func isWhole(data []byte) bool {
	return string(data) == "[DONE]" || (data[0] == '{' || data[0] == '[') && gjson.ValidBytes(data)
}

func (r *Reader) nextLine() ([]byte, bool) {
	if line := r.held; line != nil {
		r.held = nil
		return line, true
	}
	if !r.lines.Scan() {
		return nil, false
	}
	if !r.started {
		r.started = true
		return bytes.TrimPrefix(r.lines.Bytes(), []byte("\xef\xbb\xbf")), true
	}
	return r.lines.Bytes(), true
}

func (r *Reader) err() error {
	switch err := r.lines.Err(); {
	case err == nil:
		return io.EOF
	case errors.Is(err, bufio.ErrTooLong):
		return ErrTooLarge
	default:
		return err
	}
}

// splitLine ends lines at LF, CRLF or CR, and never waits to see what follows a CR.
func (r *Reader) splitLine(data []byte, atEOF bool) (advance int, line []byte, err error) {
	start := 0
	if r.afterCR && len(data) > 0 && data[0] == '\n' {
		start = 1
	}
	from := min(max(start, r.scanned), len(data)) // after the end, the scanner offers no data
	end := bytes.IndexByte(data[from:], '\n')
	if end < 0 {
		end = len(data) - from
	}
	if cr := bytes.IndexByte(data[from:from+end], '\r'); cr >= 0 {
		end = cr
	}
	end += from
	switch {
	case end < len(data):
		r.afterCR, r.scanned = data[end] == '\r', 0
		return end + 1, data[start:end], nil
	case atEOF && start < end:
		r.afterCR, r.scanned = false, 0
		return end, data[start:], nil
	default:
		r.scanned = len(data)
		return 0, nil, nil
	}
}
