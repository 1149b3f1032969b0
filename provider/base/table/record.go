package table

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"strings"
)

// A record is one line of a delimited file, or several if a quoted field has line breaks.
type record struct {
	line       int
	fields     []string
	afterBlank bool
}

// filled counts the fields that hold something.
func (r record) filled() (n int) {
	for _, f := range r.fields {
		if !blank(f) {
			n++
		}
	}
	return n
}

// field returns field i without its padding, or "" if the record is shorter.
func (r record) field(i int) string {
	if i >= len(r.fields) {
		return ""
	}
	return trim(r.fields[i])
}

// firstText returns the first field that holds something.
func (r record) firstText() string {
	for _, f := range r.fields {
		if text := trim(f); text != "" {
			return text
		}
	}
	return ""
}

func trim(s string) string { return strings.TrimSpace(strings.Trim(s, "\x00\x1a\ufeff")) }
func blank(s string) bool  { return trim(s) == "" }

// A splitter cuts delimited text into records. encoding/csv will not do: it
// rewrites line ends inside cells, knows no bare CR, has no size limit, and
// either refuses a stray quote or lets it swallow the rest of the file.
type splitter struct {
	in        *bufio.Reader
	delimiter string
	line      int // lines finished
	size      int // of the record being read
	buf       []byte
}

var errTooWide = fmt.Errorf("the row has more than %d columns", MaxColumns)

var errRowTooLong = fmt.Errorf("the row is longer than %d MiB; is a closing quote missing?", MaxRowBytes>>20)

// next returns the next record that is not blank. On an error it still has the line.
func (s *splitter) next() (record, error) {
	for skipped := false; ; skipped = true {
		rec := record{line: s.line + 1, afterBlank: skipped}
		if _, err := s.in.Peek(1); err != nil {
			return rec, err
		}
		s.size = 0
		for more := true; more; {
			var err error
			if more, err = s.readField(); err != nil {
				return rec, err
			}
			if len(rec.fields) < MaxColumns {
				rec.fields = append(rec.fields, string(s.buf))
			} else if len(s.buf) > 0 {
				return rec, errTooWide
			}
		}
		if rec.filled() > 0 {
			return rec, nil
		}
	}
}

func (s *splitter) readByte() (byte, error) {
	if s.size++; s.size > MaxRowBytes {
		return 0, errRowTooLong
	}
	return s.in.ReadByte()
}

// take consumes the next byte if it is c.
func (s *splitter) take(c byte) bool {
	if next, _ := s.in.Peek(1); len(next) == 0 || next[0] != c {
		return false
	}
	_, _ = s.in.Discard(1) // It is in the buffer.
	return true
}

// takeRestOfDelimiter consumes what follows the first byte of a delimiter, if it is there.
func (s *splitter) takeRestOfDelimiter() bool {
	rest := s.delimiter[1:]
	if rest == "" || s.delimiter == runOfSpaces {
		return true
	}
	if next, _ := s.in.Peek(len(rest)); string(next) != rest {
		return false
	}
	_, _ = s.in.Discard(len(rest)) // It is in the buffer.
	return true
}

// readField leaves a field in s.buf and reports whether the record has another.
func (s *splitter) readField() (more bool, err error) {
	s.buf = s.buf[:0]
	for s.delimiter == runOfSpaces && s.take(' ') {
	}
	onlySpaces, quoted, firstLine := true, -1, s.line
	for {
		c, err := s.readByte()
		if err != nil && !errors.Is(err, io.EOF) {
			return false, err
		}
		switch {
		case err != nil || c == '\n' || c == '\r' || c == s.delimiter[0] && s.takeRestOfDelimiter():
			if quoted >= 0 {
				if err := s.unquote(quoted, s.line > firstLine); err != nil {
					return false, err
				}
			}
			if err == nil && c != '\n' && c != '\r' {
				return true, nil
			}
			if c == '\r' {
				s.take('\n')
			}
			s.line++
			return false, nil
		case c == '"' && onlySpaces:
			s.buf = s.buf[:0]
			if err := s.readQuoted(); err != nil {
				return false, err
			}
			quoted = len(s.buf)
		default:
			s.buf = append(s.buf, c)
		}
		onlySpaces = onlySpaces && c == ' '
	}
}

// unquote settles a field whose first n bytes were in quotes. If text follows
// them, as in `"Stop" he said`, the quotes were part of the text.
func (s *splitter) unquote(n int, manyLines bool) error {
	switch {
	case len(bytes.TrimSpace(s.buf[n:])) == 0:
		s.buf = s.buf[:n]
	case manyLines:
		return fmt.Errorf(`a quote opens here and closes in the middle of a cell on line %d; write a quote inside a cell as ""`, s.line+1)
	default:
		s.buf = fmt.Appendf(nil, `"%s"%s`, s.buf[:n], s.buf[n:])
	}
	return nil
}

func (s *splitter) readQuoted() error {
	for previous := byte(0); ; {
		c, err := s.readByte()
		switch {
		case errors.Is(err, io.EOF):
			return errors.New("a quote opens here and never closes; is the file cut short?")
		case err != nil:
			return err
		case c == '"' && !s.take('"'):
			return nil
		case c == '\r' || c == '\n' && previous != '\r':
			s.line++
		}
		s.buf, previous = append(s.buf, c), c
	}
}
