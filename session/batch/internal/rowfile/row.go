// Package rowfile reads and writes the rows of JSON Lines, JSON, CSV and
// Parquet files, keeping each cell and the order of the columns. It is no API.
package rowfile

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/parquet-go/parquet-go"
	"github.com/tidwall/gjson"
	"github.com/tidwall/pretty"

	"github.com/triptych/triptych/provider/base/jsontext"
)

// A Format is a kind of file.
type Format int

// The formats.
const (
	JSONLines Format = iota + 1
	JSON
	CSV
	TSV
	Parquet
)

// FormatOf tells a file's format by its extension.
func FormatOf(path string) (Format, error) {
	switch strings.ToLower(filepath.Ext(path)) {
	case ".jsonl", ".ndjson":
		return JSONLines, nil
	case ".json":
		return JSON, nil
	case ".csv":
		return CSV, nil
	case ".tsv", ".tab":
		return TSV, nil
	case ".parquet", ".pq":
		return Parquet, nil
	}
	return 0, fmt.Errorf("%s: the extension tells the format, so end the name in .jsonl, .json, .csv, .tsv or .parquet", path)
}

// HasHeader reports whether a file names its columns before its rows.
func (f Format) HasHeader() bool { return f != JSONLines && f != JSON }

// A Cell is one value of a row.
type Cell struct {
	Column string
	Value  json.RawMessage // on one line
}

// A Row is one record. Copies share their cells, so treat it as read-only.
type Row struct {
	Cells []Cell
	// Untyped says that the file has only text, so text may stand for JSON.
	Untyped bool

	// native is the row as a Parquet file had it, from which another gets it unchanged.
	native parquet.Row
}

// ParseRow reads a JSON object.
func ParseRow(object []byte) (Row, error) {
	if !json.Valid(object) || !gjson.ParseBytes(object).IsObject() {
		return Row{}, errors.New("a row must be a JSON object")
	}
	var row Row
	for name, value := range gjson.ParseBytes(object).ForEach {
		row.Cells = append(row.Cells, Cell{name.Str, OneLine([]byte(value.Raw))})
	}
	return row, nil
}

// Get returns a cell's value, or nil if the row has no such column.
func (r Row) Get(column string) json.RawMessage {
	for i := len(r.Cells) - 1; i >= 0; i-- {
		if r.Cells[i].Column == column {
			return r.Cells[i].Value
		}
	}
	return nil
}

// Find is Get for a name that a person typed, which may differ in case.
func (r Row) Find(column string) json.RawMessage {
	if value := r.Get(column); value != nil {
		return value
	}
	for _, cell := range r.Cells {
		if strings.EqualFold(cell.Column, column) {
			return cell.Value
		}
	}
	return nil
}

// With returns the row with more cells at its end.
func (r Row) With(cells ...Cell) Row {
	r.Cells = append(r.Cells[:len(r.Cells):len(r.Cells)], cells...)
	return r
}

// AppendJSON appends the row as a JSON object.
func (r Row) AppendJSON(dst []byte) []byte {
	dst = append(dst, '{')
	for i, cell := range r.Cells {
		if i > 0 {
			dst = append(dst, ',')
		}
		dst = append(append(appendString(dst, cell.Column), ':'), cell.Value...)
	}
	return append(dst, '}')
}

// Null returns JSON's null.
func Null() json.RawMessage { return json.RawMessage("null") }

// IsNull reports whether a cell is null or absent.
func IsNull(value json.RawMessage) bool { return len(value) == 0 || value[0] == 'n' }

func appendString(dst []byte, text string) []byte { return append(dst, jsontext.Quote(text)...) }

// Text returns a string's content, "" for null, and the JSON of anything else.
func Text(value json.RawMessage) string {
	switch {
	case IsNull(value):
		return ""
	case value[0] == '"':
		return gjson.ParseBytes(value).Str
	}
	return string(value)
}

// OneLine returns valid JSON without line breaks, and otherwise as it is.
func OneLine(value []byte) json.RawMessage {
	if bytes.ContainsAny(value, "\r\n") {
		return pretty.Ugly(value)
	}
	return value
}
