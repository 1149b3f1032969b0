// Package table reads CSV, TSV, JSON and JSON Lines as people save them, a row
// at a time. It is part of triptych's implementation and is no API.
//
// A [Reader] finds the encoding, the separator and the header, and gives each
// cell exactly as it was written. [Infer] works out what the cells mean.
package table

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"iter"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/triptych/triptych/provider/base/textfile"
)

// Size limits.
const (
	maxFileBytes = 32 << 30
	MaxRowBytes  = 32 << 20
	MaxColumns   = 1000
	// maxPipedBytes bounds input that cannot be read twice, and so is held in memory.
	maxPipedBytes = 256 << 20
)

// Options settle what a file leaves ambiguous. The zero value detects everything.
// Errors name them as the flags --encoding, --delimiter, --header-row,
// --no-header, --keep-all-rows, --decimal, --date-order and --text.
type Options struct {
	Encoding    string // a WHATWG label, such as "shift_jis"
	Delimiter   string // one character, "tab", "spaces" or "none"
	HeaderRow   int    // the line that holds the column names, from 1
	NoHeader    bool   // name the columns column_1, column_2…
	KeepAllRows bool   // read rows of units, totals and footnotes as data

	// These matter only to Infer.
	Decimal   string   // "point" or "comma"
	DateOrder string   // "dmy" or "mdy"
	Text      []string // columns to keep as text
	Literal   bool     // a program wrote the JSON, so its strings are text and nothing else
}

// Check refuses an option whose value is none of those allowed.
func (o Options) Check() (err error) {
	switch {
	case o.Decimal != "" && o.Decimal != "point" && o.Decimal != "comma":
		return fmt.Errorf("--decimal is point or comma, not %q", o.Decimal)
	case o.DateOrder != "" && o.DateOrder != "dmy" && o.DateOrder != "mdy":
		return fmt.Errorf("--date-order is dmy or mdy, not %q", o.DateOrder)
	case o.HeaderRow < 0:
		return fmt.Errorf("--header-row counts lines from 1, so it cannot be %d", o.HeaderRow)
	case o.Delimiter != "":
		_, err = parseDelimiter(o.Delimiter)
	}
	return err
}

// A Cell is one value of a row.
type Cell struct {
	Column string
	// Text is a CSV cell's exact text, a JSON string's content, "" for null,
	// and the JSON text of any other value.
	Text string
	// JSON is the value as a JSON file has it. It is nil for CSV and TSV.
	JSON json.RawMessage
}

// A Row is one record. From CSV it has a cell for each column; from JSON, the
// object's own members in their own order.
type Row struct {
	Line  int // where it starts, from 1
	Cells []Cell
}

// A RowError reports one bad row. Reading can go on after it.
type RowError struct {
	Name  string // the file
	Line  int
	Cause string
}

func (e *RowError) Error() string { return fmt.Sprintf("%s:%d: %s", e.Name, e.Line, e.Cause) }

// A Reader reads the rows of one table.
type Reader struct {
	name   string
	source *io.SectionReader
	closer io.Closer
	opts   Options

	bytes     *io.SectionReader // what the decoder reads
	decoder   *textfile.Decoder
	next      func() (Row, error)
	delimiter string // "" for JSON
	columns   []string
	notes     []string
}

// Open opens a file and reads as far as its header.
func Open(path string, opts Options) (*Reader, error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	source, err := SectionOf(f)
	if err != nil {
		return nil, errors.Join(err, f.Close())
	}
	r, err := NewReader(path, source, opts)
	if err != nil {
		return nil, errors.Join(err, f.Close())
	}
	r.closer = f
	return r, nil
}

// SectionOf returns an open file in the form that [NewReader] takes. A pipe is read to its end.
func SectionOf(f *os.File) (*io.SectionReader, error) {
	info, err := f.Stat()
	switch {
	case err != nil:
		return nil, err
	case info.IsDir():
		return nil, fmt.Errorf("%s is a folder; name a CSV, TSV, JSON or JSON Lines file", f.Name())
	case info.Mode().IsRegular():
		return io.NewSectionReader(f, 0, info.Size()), nil
	}
	data, err := io.ReadAll(io.LimitReader(f, maxPipedBytes+1))
	if err != nil {
		return nil, err
	}
	if len(data) > maxPipedBytes {
		return nil, fmt.Errorf("%s gives more than %d MiB; save it as a file first", f.Name(), maxPipedBytes>>20)
	}
	return io.NewSectionReader(bytes.NewReader(data), 0, int64(len(data))), nil
}

// NewReader reads a table from source. The name appears in errors, and its
// extension is a hint of the format.
func NewReader(name string, source *io.SectionReader, opts Options) (*Reader, error) {
	if err := opts.Check(); err != nil {
		return nil, err
	}
	if source.Size() > maxFileBytes {
		return nil, fmt.Errorf("%s is larger than %d GiB; split it", name, maxFileBytes>>30)
	}
	r := &Reader{name: name, source: source, opts: opts}
	if err := r.Rewind(); err != nil {
		return nil, err
	}
	return r, nil
}

// Rewind goes back to the first row.
func (r *Reader) Rewind() error {
	r.columns, r.notes = nil, nil
	in, err := r.decode()
	if err != nil {
		return fmt.Errorf("%s: %w", r.name, err)
	}
	head, err := in.Peek(sampleBytes)
	if err != nil && !errors.Is(err, io.EOF) {
		return fmt.Errorf("%s: %w", r.name, err)
	}
	if len(bytes.TrimSpace(head)) == 0 && err != nil {
		return fmt.Errorf("%s is empty; export it again", r.name)
	}
	if isBinary(head, err != nil) {
		return fmt.Errorf("%s is a binary file, not text; export the table as CSV", r.name)
	}
	extension := strings.ToLower(filepath.Ext(r.name))
	switch {
	case extension == ".jsonl" || extension == ".ndjson":
		return r.startJSON(in, true)
	case extension == ".json" || r.opts.Delimiter == "" && looksLikeJSON(head):
		return r.startJSON(in, false)
	}
	return r.startDelimited(in, sample{head, err != nil, r.opts.HeaderRow})
}

// All yields the remaining rows. It goes on after a [RowError] and ends after any other.
func (r *Reader) All() iter.Seq2[Row, error] {
	return func(yield func(Row, error) bool) {
		for {
			row, err := r.next()
			if errors.Is(err, io.EOF) || !yield(row, err) {
				return
			}
			if _, oneRow := errors.AsType[*RowError](err); err != nil && !oneRow {
				return
			}
		}
	}
}

// Columns returns the unique column names in order. For JSON they are those
// seen so far, which at first are those of the first row.
func (r *Reader) Columns() []string { return slices.Clone(r.columns) }

// IsJSON reports whether the file is JSON or JSON Lines.
func (r *Reader) IsJSON() bool { return r.delimiter == "" }

// Notes says what was skipped, renamed or assumed so far. Show them to the user.
func (r *Reader) Notes() []string {
	if r.decoder.Guessed {
		return append([]string{"the text is not UTF-8, so it was read as Windows-1252 (--encoding names another)"}, r.notes...)
	}
	return r.notes
}

// Progress returns how many of the file's bytes have been read, and its size.
func (r *Reader) Progress() (done, total int64) {
	done, _ = r.bytes.Seek(0, io.SeekCurrent) // It cannot fail.
	return done, r.source.Size()
}

// Close closes the file that Open opened.
func (r *Reader) Close() error {
	if r.closer == nil {
		return nil
	}
	return r.closer.Close()
}

func (r *Reader) note(format string, args ...any) {
	r.notes = append(r.notes, fmt.Sprintf(format, args...))
}

func (r *Reader) errorf(line int, format string, args ...any) error {
	return fmt.Errorf("%s:%d: %w", r.name, line, fmt.Errorf(format, args...))
}
