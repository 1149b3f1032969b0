package rowfile

import (
	"bufio"
	"encoding/csv"
	"io"
	"strings"
)

// A Writer writes rows in one format.
type Writer interface {
	Write(Row) error
	// Close ends the format. It does not close what is written to.
	Close() error
}

// NewWriter returns a Writer for rows that have no other columns than these.
// With rawFormulas, CSV and TSV leave text that a spreadsheet would run as it is.
func NewWriter(w io.Writer, format Format, columns []Column, rawFormulas bool) (Writer, error) {
	switch format {
	case Parquet:
		return newParquetWriter(w, columns), nil
	case CSV, TSV:
		writer := &csvWriter{out: csv.NewWriter(w), columns: columns, rawFormulas: rawFormulas}
		if format == TSV {
			writer.out.Comma = '\t'
		}
		return writer, writer.header()
	default:
		return &jsonWriter{out: bufio.NewWriterSize(w, 64<<10), array: format == JSON}, nil
	}
}

type jsonWriter struct {
	out   *bufio.Writer
	array bool
	rows  int
	line  []byte
}

func (w *jsonWriter) Write(row Row) error {
	switch w.line = w.line[:0]; {
	case !w.array:
		w.line = append(row.AppendJSON(w.line), '\n')
	case w.rows == 0:
		w.line = row.AppendJSON(append(w.line, "[\n"...))
	default:
		w.line = row.AppendJSON(append(w.line, ",\n"...))
	}
	w.rows++
	_, err := w.out.Write(w.line)
	return err
}

func (w *jsonWriter) Close() error {
	// Flush reports the errors of these writes.
	if w.array && w.rows == 0 {
		_, _ = w.out.WriteString("[]\n")
	} else if w.array {
		_, _ = w.out.WriteString("\n]\n")
	}
	return w.out.Flush()
}

type csvWriter struct {
	out         *csv.Writer
	columns     []Column
	rawFormulas bool
}

func (w *csvWriter) header() error {
	names := make([]string, len(w.columns))
	for i, column := range w.columns {
		names[i] = w.guard(column.Name)
	}
	return w.out.Write(names)
}

func (w *csvWriter) Write(row Row) error {
	record := make([]string, len(w.columns))
	for i, column := range w.columns {
		record[i] = w.guard(Text(row.Get(column.Name)))
	}
	return w.out.Write(record)
}

func (w *csvWriter) Close() error {
	w.out.Flush()
	return w.out.Error()
}

// guard puts an apostrophe before text that a spreadsheet would run as a formula.
func (w *csvWriter) guard(text string) string {
	start := strings.TrimLeft(text, " \t\r\n")
	if w.rawFormulas || start == "" || isNumber(start) {
		return text
	}
	if strings.ContainsRune("=+-@", rune(start[0])) || text[0] == '\t' || text[0] == '\r' {
		return "'" + text
	}
	return text
}

// isNumber reports whether text is a signed number, as any locale writes it.
func isNumber(text string) bool {
	mantissa, exponent, _ := strings.Cut(strings.ToLower(strings.TrimRight(text, " %")), "e")
	mantissa, exponent = unsigned(mantissa), unsigned(exponent)
	return strings.ContainsAny(mantissa, digits) && strings.Trim(mantissa, digits+".,' \u00a0\u202f") == "" && strings.Trim(exponent, digits) == ""
}

const digits = "0123456789"

func unsigned(text string) string {
	if text != "" && (text[0] == '+' || text[0] == '-') {
		return text[1:]
	}
	return text
}
