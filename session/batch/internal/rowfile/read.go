package rowfile

import (
	"bytes"
	"errors"
	"io"
	"iter"
	"slices"
	"strconv"

	"github.com/triptych/triptych/provider/base/jsontext"
	"github.com/triptych/triptych/provider/base/table"
)

// A Reader reads one file's rows, any number of times.
type Reader interface {
	// Rows yields the rows from the first. It goes on after an error for which
	// IsBadRow holds, and ends after any other.
	Rows() iter.Seq2[Row, error]
	// Columns returns those that the file declares before its rows, if any.
	Columns() []Column
	// Notes says what was skipped, renamed or assumed so far.
	Notes() []string
	io.Closer
}

// Open opens a Parquet file, or text in any form that package table reads.
func Open(path string, opts table.Options) (Reader, error) {
	if format, _ := FormatOf(path); format == Parquet {
		return openParquet(path)
	}
	reader, err := table.Open(path, opts)
	if err != nil {
		return nil, err
	}
	return textReader{reader}, nil
}

// IsBadRow reports whether err concerns one row only.
func IsBadRow(err error) bool {
	_, ok := errors.AsType[*table.RowError](err)
	return ok
}

type textReader struct{ *table.Reader }

func (r textReader) Columns() []Column {
	if r.IsJSON() {
		return nil
	}
	var columns []Column
	for _, name := range r.Reader.Columns() {
		columns = append(columns, Column{Name: name, Type: TextType})
	}
	return columns
}

func (r textReader) Rows() iter.Seq2[Row, error] {
	return func(yield func(Row, error) bool) {
		if err := r.Rewind(); err != nil {
			yield(Row{}, err)
			return
		}
		for record, err := range r.All() {
			row := Row{Cells: make([]Cell, len(record.Cells)), Untyped: !r.IsJSON()}
			for i, cell := range record.Cells {
				if row.Cells[i] = (Cell{cell.Column, OneLine(cell.JSON)}); cell.JSON == nil {
					row.Cells[i].Value = jsontext.Quote(cell.Text)
				}
			}
			if !yield(row, err) {
				return
			}
		}
	}
}

// A Type is what all the cells of a column have in common.
type Type int

// The types. A column of mixed or nested values is of JSONType.
const (
	NullType Type = iota
	BoolType
	smallIntType // a double holds it exactly
	IntType
	FloatType
	TextType
	JSONType
)

// A Column is a name and a type.
type Column struct {
	Name string
	Type Type

	native *parquetColumn // set if it comes from a Parquet file
}

// A Schema collects the columns of the rows that it is shown.
type Schema struct {
	Columns []Column
}

// Add widens the schema to hold row.
func (s *Schema) Add(row Row) {
	for at, cell := range row.Cells {
		if at >= len(s.Columns) || s.Columns[at].Name != cell.Column {
			at = slices.IndexFunc(s.Columns, func(c Column) bool { return c.Name == cell.Column })
		}
		if at < 0 {
			at, s.Columns = len(s.Columns), append(s.Columns, Column{Name: cell.Column})
		}
		s.Columns[at].Type = widen(s.Columns[at].Type, typeOf(cell.Value))
	}
}

// Names returns the columns' names.
func (s *Schema) Names() []string {
	names := make([]string, len(s.Columns))
	for i, column := range s.Columns {
		names[i] = column.Name
	}
	return names
}

func typeOf(value []byte) Type {
	if IsNull(value) {
		return NullType
	}
	switch value[0] {
	case 't', 'f':
		return BoolType
	case '"':
		return TextType
	case '{', '[':
		return JSONType
	}
	if n, err := strconv.ParseInt(string(value), 10, 64); err == nil {
		if -1<<53 <= n && n <= 1<<53 {
			return smallIntType
		}
		return IntType
	}
	if _, err := strconv.ParseFloat(string(value), 64); err == nil && bytes.ContainsAny(value, ".eE") && len(value) <= longestDouble {
		return FloatType
	}
	return JSONType // no number of Parquet's holds it exactly
}

const longestDouble = len("-1.7976931348623157e+308")

func widen(a, b Type) Type {
	a, b = min(a, b), max(a, b)
	if a == b || a == NullType || (a == smallIntType && b <= FloatType) {
		return b
	}
	return JSONType
}
