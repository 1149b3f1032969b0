package table

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"github.com/triptych/triptych/provider/base/suggest"
)

// delimited reads the rows of a CSV or TSV file.
type delimited struct {
	*Reader
	split    splitter
	indent   int      // empty columns to the left of the table
	padded   bool     // a space follows each separator
	header   []string // as written; nil if a row that repeats it is data
	repeated bool
	keptNote bool
	// Rows that may be a footer are held back until an ordinary one shows that they are not.
	held  []heldRow
	ready []record
	ended error
	rows  int    // handed on so far
	seen  traits // of those rows
}

type heldRow struct {
	record
	verdict verdict
}

const maxFooter = 20

func (r *Reader) startDelimited(in *bufio.Reader, start sample) (err error) {
	if r.opts.Delimiter == "" {
		r.delimiter, err = start.findDelimiter()
	} else {
		r.delimiter, err = parseDelimiter(r.opts.Delimiter)
	}
	if err != nil {
		return fmt.Errorf("%s: %w", r.name, err)
	}
	d := &delimited{Reader: r, split: splitter{in: in, delimiter: r.delimiter}}
	r.next = d.nextRow
	records, _ := start.split(r.delimiter) // An error shows again when its row is read.
	headerLine := r.opts.HeaderRow
	if headerLine <= 0 && len(records) > 0 {
		at, sure := 0, true
		if !r.opts.NoHeader {
			at, sure = findHeader(records)
		}
		if headerLine = records[at].line; !sure {
			return r.errorf(headerLine, "this line may be the header or a title; pass --header-row %d if it is the header, or else the header's line", headerLine)
		} else if at > 0 {
			r.note("the header is on line %d, and the lines above it were skipped (--header-row names another)", headerLine)
		}
	}
	header, err := d.split.next()
	for err == nil && header.line < headerLine {
		header, err = d.split.next()
	}
	if errors.Is(err, io.EOF) {
		return r.errorf(max(headerLine, 1), "there is no header here or below")
	} else if err != nil {
		return r.errorf(header.line, "%w", err)
	}
	body := slices.DeleteFunc(records, func(rec record) bool { return rec.line <= header.line })
	return d.readHeader(header, body)
}

func (d *delimited) readHeader(header record, body []record) error {
	switch {
	case d.opts.NoHeader:
		d.ready, body = []record{header}, append(body, header)
		header = record{fields: make([]string, len(header.fields))}
	case d.opts.HeaderRow <= 0 && looksLikeData(header, body):
		return d.errorf(header.line, "this line looks like data, not column names; pass --no-header, or --header-row %d if it is the header", header.line)
	case !d.opts.KeepAllRows && len(body) > 1 && (isDashes(body[0]) || isUnitsRow(body[0], body[1:])):
		if _, err := d.split.next(); err != nil {
			return d.errorf(body[0].line, "%w", err)
		}
		if !isDashes(body[0]) {
			d.note("line %d holds units and was skipped (--keep-all-rows keeps it)", body[0].line)
		}
	}
	unused := func(i int) bool {
		return header.field(i) == "" && !slices.ContainsFunc(body, func(r record) bool { return r.field(i) != "" })
	}
	end := len(header.fields)
	for end > 1 && unused(end-1) {
		end--
	}
	for d.indent < end-1 && unused(d.indent) {
		d.indent++
	}
	names := header.fields[d.indent:end]
	d.padded = len(names) > 1 && strings.HasPrefix(names[1], " ") && strings.HasPrefix(names[len(names)-1], " ")
	if len(names) > 1 && !d.opts.KeepAllRows {
		d.header = header.fields
	}
	if d.padded {
		d.seen = prose
	}
	d.nameColumns(names)
	return nil
}

// nameColumns gives each column a name of its own, never one that a later column has.
func (d *delimited) nameColumns(names []string) {
	written, used := map[string]bool{}, map[string]bool{}
	for _, name := range names {
		written[trim(name)] = true
	}
	for i, name := range names {
		name = trim(name)
		base := name
		if base == "" {
			base = "column_" + strconv.Itoa(i+1)
		}
		unique := suggest.Free(base, "_", func(other string) bool { return used[other] || other != name && written[other] })
		if name != "" && unique != name {
			d.note("column %d repeats the name %q and is called %q", i+1, name, unique)
		}
		used[unique] = true
		d.columns = append(d.columns, unique)
	}
}

func (d *delimited) nextRow() (Row, error) {
	for len(d.ready) == 0 {
		if d.ended != nil {
			return Row{}, d.ended
		}
		d.advance()
	}
	rec := d.ready[0]
	d.ready = slices.Delete(d.ready, 0, 1)
	return d.row(rec)
}

func (d *delimited) advance() {
	rec, err := d.split.next()
	switch {
	case errors.Is(err, io.EOF):
		d.ended = cmp.Or(d.settleFooter(), io.EOF)
	case err != nil:
		d.ended = d.errorf(rec.line, "%w", err)
		d.release()
	case d.opts.KeepAllRows:
		d.ready = append(d.ready, rec)
	case d.header != nil && slices.EqualFunc(rec.fields, d.header, func(a, b string) bool { return trim(a) == trim(b) }):
		if !d.repeated { // Files were joined, or each page has its header.
			d.note("line %d repeats the header, and every such line was skipped (--keep-all-rows keeps them)", rec.line)
		}
		d.repeated = true
	default:
		if len(d.held) > 0 && slices.Contains([]verdict{cutShort, remark}, d.held[len(d.held)-1].verdict) {
			d.release() // It was not the last line.
		}
		has := traitsOf(rec, d.indent+len(d.columns))
		verdict := endLine{rec, len(d.columns), d.rows, has, has &^ d.seen, rec.afterBlank || len(d.held) > 0}.judge()
		if d.held = append(d.held, heldRow{rec, verdict}); verdict == ordinary || len(d.held) > maxFooter {
			d.release()
		}
	}
}

// release hands on the rows that were held back, which have turned out to be data.
func (d *delimited) release() {
	for _, row := range d.held {
		if row.verdict == footnote && !d.keptNote && sourceLabel().MatchString(row.firstText()) {
			d.keptNote = true
			d.note("line %d looks like a note, but rows follow it, so it was kept; delete it if it is not data", row.line)
		}
		d.ready, d.rows, d.seen = append(d.ready, row.record), d.rows+1, d.seen|traitsOf(row.record, d.indent+len(d.columns))
	}
	d.held = d.held[:0]
}

// settleFooter carries out the verdicts on the rows that nothing ordinary follows.
func (d *delimited) settleFooter() error {
	for _, row := range d.held {
		switch {
		case row.verdict == remark:
			return d.errorf(row.line, "this line reads like a remark under the table; delete it, or pass --keep-all-rows if it is data")
		case row.verdict == footnote:
			d.note("line %d is a note under the table and was skipped (--keep-all-rows keeps it)", row.line)
		case row.verdict == cutShort:
			d.note("line %d, the last row, has fewer cells than the others; it was kept, so see whether the file is cut short", row.line)
			d.ready = append(d.ready, row.record)
		case row.verdict == totals && d.addsUp(row.record):
			d.note("line %d holds the totals and was skipped (--keep-all-rows keeps it)", row.line)
		case row.verdict == totals:
			d.note("line %d looks like totals but is not the sum of the rows above, so it was kept", row.line)
			d.ready = append(d.ready, row.record)
		}
	}
	return nil
}

func (d *delimited) row(rec record) (Row, error) {
	row := Row{Line: rec.line, Cells: make([]Cell, len(d.columns))}
	for i, name := range d.columns {
		row.Cells[i].Column = name
	}
	for i, text := range rec.fields {
		if d.padded && i > 0 {
			text = strings.TrimPrefix(text, " ")
		}
		if at := i - d.indent; at >= 0 && at < len(row.Cells) {
			row.Cells[at].Text = text
		} else if !blank(text) {
			return Row{Line: rec.line}, &RowError{d.name, rec.line, fmt.Sprintf(
				"cell %d (%.40q) is outside the header's %d columns; put quotes around a cell that has %q in it, or pass --delimiter or --header-row",
				i+1, text, len(d.columns), d.delimiter)}
		}
	}
	return row, nil
}
