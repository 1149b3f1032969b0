package table

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/tailscale/hujson"
	"github.com/tidwall/gjson"
)

func looksLikeJSON(sample []byte) bool {
	rest := bytes.TrimSpace(sample)
	rest = bytes.TrimSpace(bytes.TrimPrefix(rest, []byte("[")))
	rest, ok := bytes.CutPrefix(rest, []byte("{"))
	return ok && bytes.HasPrefix(bytes.TrimSpace(rest), []byte(`"`))
}

// objects reads rows from JSON objects: in an array, one a line, or one after
// another. It finds each object's end itself, so that a bad one costs one row.
type objects struct {
	*Reader
	in       *bufio.Reader
	line     int
	previous byte
	inArray  bool
	oneALine bool
	known    map[string]bool
	buf      []byte
}

func (r *Reader) startJSON(in *bufio.Reader, lines bool) error {
	r.delimiter = ""
	o := &objects{Reader: r, in: in, line: 1, known: map[string]bool{}}
	if lines {
		// An indented file is not one object a line, whatever its name says.
		head, _ := in.Peek(sampleBytes)
		first, _, _ := bytes.Cut(bytes.TrimSpace(head), []byte("\n"))
		o.oneALine = len(bytes.TrimSpace(first)) > len("[{")
	}
	first, err := o.nextRow()
	if err == nil && !lines && !o.inArray {
		if _, end := o.skipFiller(); errors.Is(end, io.EOF) && o.unwrap(first) {
			first, err = o.nextRow()
		}
	}
	if _, oneRow := errors.AsType[*RowError](err); err != nil && !oneRow && !errors.Is(err, io.EOF) {
		return err
	}
	r.next = func() (Row, error) {
		r.next = o.nextRow
		return first, err
	}
	return nil
}

// unwrap turns to the rows inside a file such as {"count": 2, "items": [{…}, {…}]}.
func (o *objects) unwrap(only Row) bool {
	var lists []Cell
	for _, cell := range only.Cells {
		if cell.JSON[0] == '[' && looksLikeJSON(cell.JSON) {
			lists = append(lists, cell)
		}
	}
	if len(lists) != 1 {
		return false
	}
	o.note("the rows are those under %q", lists[0].Column)
	before, _, _ := bytes.Cut(o.buf, lists[0].JSON)
	o.line = only.Line + bytes.Count(before, []byte("\n"))
	o.in, o.columns, o.known = bufio.NewReader(bytes.NewReader(lists[0].JSON)), nil, map[string]bool{}
	return true
}

func (o *objects) readByte() (byte, error) {
	c, err := o.in.ReadByte()
	if c == '\r' || c == '\n' && o.previous != '\r' {
		o.line++
	}
	o.previous = c
	return c, err
}

func (o *objects) skipLine() {
	for {
		if c, err := o.readByte(); err != nil || c == '\n' || c == '\r' {
			return
		}
	}
}

// skipFiller passes over what may stand between rows and returns the next byte, unread.
func (o *objects) skipFiller() (byte, error) {
	for {
		ahead, err := o.in.Peek(3)
		if len(ahead) == 0 {
			return 0, err
		}
		switch c := ahead[0]; {
		case c == '#' || string(ahead) == "```" || bytes.HasPrefix(ahead, []byte("//")):
			o.skipLine()
			continue
		case c == '[' && !o.inArray, c == ']' && o.inArray:
			o.inArray = c == '['
		case string(ahead) == "\ufeff": // Files were joined.
			_, _ = o.in.Discard(2)
		case c > ' ' && c != ',':
			return c, nil
		}
		_, _ = o.readByte() // It was peeked.
	}
}

func (o *objects) nextRow() (Row, error) {
	c, err := o.skipFiller()
	line := o.line
	switch {
	case errors.Is(err, io.EOF) && o.inArray:
		return Row{}, o.errorf(line, "the array never closes; is the file cut short?")
	case errors.Is(err, io.EOF):
		return Row{}, io.EOF
	case err != nil:
		return Row{}, o.errorf(line, "%w", err)
	case c != '{':
		ahead, _ := o.in.Peek(20)
		found, _, _ := strings.Cut(string(ahead), "\n")
		cause := fmt.Sprintf(`a row must be an object such as {"name": "value"}, but this starts with %q`, found)
		if !o.oneALine {
			return Row{}, o.errorf(line, "%s", cause)
		}
		o.skipLine()
		o.inArray = false
		return Row{Line: line}, &RowError{o.name, line, cause}
	}
	if err := o.readObject(); err != nil {
		return Row{}, o.errorf(line, "%w", err)
	}
	text, err := standardize(o.buf)
	if err != nil {
		at := line
		if syntax, ok := errors.AsType[*json.SyntaxError](err); ok && !o.oneALine {
			at += bytes.Count(o.buf[:min(int(syntax.Offset), len(o.buf))], []byte("\n"))
		}
		return Row{Line: line}, &RowError{o.name, at, "this is not valid JSON: " + err.Error()}
	}
	return o.row(line, text)
}

// readObject reads into o.buf as far as the brace that closes the next object.
func (o *objects) readObject() error {
	o.buf = o.buf[:0]
	depth, inString, escaped := 0, false, false
	for {
		c, err := o.readByte()
		if errors.Is(err, io.EOF) || o.oneALine && !o.inArray && (c == '\n' || c == '\r') {
			return nil // The JSON parser will say what is missing.
		} else if err != nil {
			return err
		}
		if o.buf = append(o.buf, c); len(o.buf) > MaxRowBytes {
			return fmt.Errorf("the object is longer than %d MiB; save the rows as a plain array or as JSON Lines", MaxRowBytes>>20)
		}
		switch {
		case escaped:
			escaped = false
		case inString:
			inString, escaped = c != '"', c == '\\'
		case c == '"':
			inString = true
		case c == '{':
			depth++
		case c == '}':
			if depth--; depth == 0 {
				return nil
			}
		case c == '/' && o.startsComment():
			o.skipLine()
			o.buf[len(o.buf)-1] = '\n'
		case c == 'N':
			o.nullFor("aN")
		case c == 'I':
			o.nullFor("nfinity")
		}
	}
}

func (o *objects) startsComment() bool {
	ahead, _ := o.in.Peek(1)
	return string(ahead) == "/"
}

// nullFor replaces Python's NaN and Infinity, whose first letter has been read.
func (o *objects) nullFor(rest string) {
	if ahead, _ := o.in.Peek(len(rest)); string(ahead) == rest {
		_, _ = o.in.Discard(len(rest)) // It was peeked.
		o.buf = append(bytes.TrimSuffix(o.buf[:len(o.buf)-1], []byte("-")), "null"...)
	}
}

// standardize returns an object as strict JSON, without comments and trailing commas.
func standardize(object []byte) (string, error) {
	if json.Valid(object) {
		return string(object), nil
	}
	// The lenient parser recurses, so it gets only what cannot be deep.
	if bytes.Count(object, []byte("["))+bytes.Count(object, []byte("{")) < 100_000 {
		if strict, err := hujson.Standardize(bytes.Clone(object)); err == nil && json.Valid(strict) {
			return string(strict), nil
		}
	}
	return "", json.Unmarshal(object, new(json.RawMessage))
}

func (o *objects) row(line int, object string) (Row, error) {
	row := Row{Line: line, Cells: make([]Cell, 0, min(len(o.columns), 32))}
	for key, value := range gjson.Parse(object).ForEach {
		cell := Cell{Column: key.Str, Text: value.Raw, JSON: json.RawMessage(value.Raw)}
		if value.Type == gjson.String || value.Type == gjson.Null {
			cell.Text = value.Str
		}
		if !o.known[cell.Column] {
			if len(o.columns) == MaxColumns {
				return Row{}, o.errorf(line, "the rows have more than %d different keys", MaxColumns)
			}
			o.known[cell.Column] = true
			o.columns = append(o.columns, cell.Column)
		}
		row.Cells = append(row.Cells, cell)
	}
	return row, nil
}
