package rowfile

import (
	"errors"
	"io"
	"iter"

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
