package rowfile

import (
	"io"
	"strconv"

	"github.com/parquet-go/parquet-go"
)

// rowGroupBytes bounds what is held in memory before it is written.
const rowGroupBytes = 8 << 20

// parquetWriter copies the columns that came from a Parquet file, which are the
// first ones, value for value. It gives the others a type of their own.
type parquetWriter struct {
	out       *parquet.GenericWriter[any]
	added     []Column
	firstLeaf int // the index of added[0] among the file's leaf columns
	pending   int
	values    parquet.Row
}

func newParquetWriter(w io.Writer, columns []Column) *parquetWriter {
	writer := &parquetWriter{}
	var root orderedGroup
	for _, column := range columns {
		if column.native != nil {
			root.fields = append(root.fields, column.native)
			continue
		}
		writer.added = append(writer.added, column)
		root.fields = append(root.fields, parquet.Group{column.Name: parquet.Optional(column.Type.node())}.Fields()...)
	}
	schema := parquet.NewSchema("rows", root)
	writer.firstLeaf = len(schema.Columns()) - len(writer.added)
	// Version 1 pages and plain text are what every reader takes.
	writer.out = parquet.NewGenericWriter[any](w, schema, parquet.Compression(&parquet.Snappy), parquet.DataPageVersion(1),
		parquet.DefaultEncodingFor(parquet.ByteArray, &parquet.Plain))
	return writer
}

// orderedGroup is a group whose fields are not sorted by name.
type orderedGroup struct {
	parquet.Group
	fields []parquet.Field
}

func (g orderedGroup) Fields() []parquet.Field { return g.fields }

func (t Type) node() parquet.Node {
	switch t {
	case BoolType:
		return parquet.Leaf(parquet.BooleanType)
	case smallIntType, IntType:
		return parquet.Int(64)
	case FloatType:
		return parquet.Leaf(parquet.DoubleType)
	case JSONType:
		return parquet.JSON()
	default:
		return parquet.String()
	}
}

// value converts a cell that is not null, of a column that Schema found to be of this type.
func (t Type) value(cell []byte) (parquet.Value, error) {
	switch t {
	case BoolType:
		return parquet.BooleanValue(cell[0] == 't'), nil
	case smallIntType, IntType:
		n, err := strconv.ParseInt(string(cell), 10, 64)
		return parquet.Int64Value(n), err
	case FloatType:
		f, err := strconv.ParseFloat(string(cell), 64)
		return parquet.DoubleValue(f), err
	case JSONType:
		return parquet.ByteArrayValue(cell), nil
	default:
		return parquet.ByteArrayValue([]byte(Text(cell))), nil
	}
}

func (w *parquetWriter) Write(row Row) error {
	w.values = append(w.values[:0], row.native...)
	for i, column := range w.added {
		cell := row.Get(column.Name)
		if IsNull(cell) {
			w.values = append(w.values, parquet.NullValue().Level(0, 0, w.firstLeaf+i))
			continue
		}
		value, err := column.Type.value(cell)
		if err != nil {
			return err
		}
		w.values = append(w.values, value.Level(0, 1, w.firstLeaf+i))
	}
	if _, err := w.out.WriteRows([]parquet.Row{w.values}); err != nil {
		return err
	}
	if w.pending += row.size(); w.pending < rowGroupBytes {
		return nil
	}
	w.pending = 0
	return w.out.Flush()
}

func (w *parquetWriter) Close() error { return w.out.Close() }
