package rowfile

import (
	"bytes"
	"slices"
	"strconv"
	"strings"
)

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

// Listed names the first columns, for an error.
func Listed(names []string) string {
	const most = 20
	if len(names) > most {
		return strings.Join(names[:most], ", ") + ", …"
	}
	return strings.Join(names, ", ")
}
