package rowfile

import (
	"errors"
	"fmt"
	"io"
	"iter"
	"os"
	"strings"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/format"

	"github.com/triptych/triptych/provider/base/table"
)

type parquetColumn = parquet.Column

type parquetReader struct {
	*os.File
	file *parquet.File
}

func openParquet(path string) (_ Reader, err error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	reader := &parquetReader{File: file}
	err = reader.guarded(func() error {
		info, err := file.Stat()
		if err != nil {
			return err
		}
		reader.file, err = parquet.OpenFile(file, info.Size(), parquet.SkipPageIndex(true), parquet.SkipBloomFilters(true))
		return err
	})
	if err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return reader, nil
}

// guarded runs a call into the Parquet library, which panics on some damaged files.
func (r *parquetReader) guarded(call func() error) (err error) {
	defer func() {
		if problem := recover(); problem != nil {
			err = fmt.Errorf("%v", problem)
		}
		if err != nil {
			err = fmt.Errorf("%s is damaged or is not a Parquet file: %w", r.Name(), err)
		}
	}()
	return call()
}

func (r *parquetReader) Notes() []string { return nil }

func (r *parquetReader) Columns() []Column {
	var columns []Column
	for _, column := range r.file.Root().Columns() {
		columns = append(columns, Column{Name: column.Name(), native: column})
	}
	return columns
}

func (r *parquetReader) Rows() iter.Seq2[Row, error] {
	return func(yield func(Row, error) bool) {
		for _, group := range r.file.RowGroups() {
			if !r.yieldGroup(group, yield) {
				return
			}
		}
	}
}

func (r *parquetReader) yieldGroup(group parquet.RowGroup, yield func(Row, error) bool) bool {
	var rows parquet.Rows
	if err := r.guarded(func() error { rows = group.Rows(); return nil }); err != nil {
		yield(Row{}, err)
		return false
	}
	defer rows.Close()
	buffer := make([]parquet.Row, 1)
	for range group.NumRows() {
		var row Row
		err := r.guarded(func() error {
			if n, err := rows.ReadRows(buffer); n == 0 {
				return errors.Join(io.ErrUnexpectedEOF, err)
			}
			row = assemble(r.file.Root(), buffer[0].Clone())
			return nil
		})
		if size := row.size(); size > table.MaxRowBytes {
			err = fmt.Errorf("%s has a row of more than 32 MiB", r.Name())
		}
		if !yield(row, err) || err != nil {
			return false
		}
	}
	return true
}

func (r Row) size() (bytes int) {
	for _, cell := range r.Cells {
		bytes += len(cell.Value)
	}
	return bytes
}

// assemble turns a row's flat values back into nested cells.
func assemble(root *parquet.Column, native parquet.Row) Row {
	var leaves cursors
	for _, values := range native.Range {
		leaves = append(leaves, values)
	}
	row := Row{native: native}
	for _, column := range root.Columns() {
		row.Cells = append(row.Cells, Cell{column.Name(), leaves.field(nil, column)})
	}
	return row
}

// cursors holds the values that each leaf column has yet to give.
type cursors [][]parquet.Value

// field appends a column's next value: a list if it repeats, null if it is absent.
func (c cursors) field(dst []byte, column *parquet.Column) []byte {
	switch {
	case column.Repeated():
		return append(c.repeat(append(dst, '['), column, c.value), ']')
	case c.skipAbsent(column):
		return append(dst, "null"...)
	}
	return c.value(dst, column)
}

// repeat appends each occurrence of a repeated column, with commas between.
func (c cursors) repeat(dst []byte, column *parquet.Column, item func([]byte, *parquet.Column) []byte) []byte {
	if c.skipAbsent(column) {
		return dst
	}
	for leaf := firstLeaf(column); ; dst = append(dst, ',') {
		dst = item(dst, column)
		if len(c[leaf]) == 0 || c[leaf][0].RepetitionLevel() < column.MaxRepetitionLevel() {
			return dst
		}
	}
}

// skipAbsent passes over the placeholder that an absent column leaves in each of its leaves.
func (c cursors) skipAbsent(column *parquet.Column) bool {
	if c[firstLeaf(column)][0].DefinitionLevel() >= column.MaxDefinitionLevel() {
		return false
	}
	c.skip(column)
	return true
}

func (c cursors) skip(column *parquet.Column) {
	if column.Leaf() {
		c[column.Index()] = c[column.Index()][1:]
	}
	for _, child := range column.Columns() {
		c.skip(child)
	}
}

func firstLeaf(column *parquet.Column) int {
	for !column.Leaf() {
		column = column.Columns()[0]
	}
	return column.Index()
}

// value appends a column's next value, which is known to be there.
func (c cursors) value(dst []byte, column *parquet.Column) []byte {
	if column.Leaf() {
		dst = appendScalar(dst, c[column.Index()][0], column.Type())
		c.skip(column)
		return dst
	}
	children := column.Columns()
	if len(children) == 1 && children[0].Repeated() {
		switch logicalType(column.Type()).(type) {
		case *format.ListType:
			return append(c.repeat(append(dst, '['), children[0], c.element), ']')
		case *format.MapType:
			if len(children[0].Columns()) == 2 {
				return append(c.repeat(append(dst, '{'), children[0], c.entry), '}')
			}
		}
	}
	dst = append(dst, '{')
	for i, child := range children {
		if i > 0 {
			dst = append(dst, ',')
		}
		dst = c.field(append(appendString(dst, child.Name()), ':'), child)
	}
	return append(dst, '}')
}

// element appends one item of a list. Old writers leave out the group around it.
func (c cursors) element(dst []byte, repeated *parquet.Column) []byte {
	name := repeated.Name()
	if children := repeated.Columns(); len(children) == 1 && name != "array" && !strings.HasSuffix(name, "_tuple") {
		return c.field(dst, children[0])
	}
	return c.value(dst, repeated)
}

func (c cursors) entry(dst []byte, pair *parquet.Column) []byte {
	key := Text(c.field(nil, pair.Columns()[0]))
	return c.field(append(appendString(dst, key), ':'), pair.Columns()[1])
}

func logicalType(t parquet.Type) format.LogicalTypeValue {
	if logical := t.LogicalType(); logical != nil {
		return logical.Value
	}
	return nil
}
