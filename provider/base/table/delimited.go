package table

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"strconv"
	"strings"
)

// delimited reads the rows of a CSV or TSV file.
type delimited struct {
	*Reader
	split    splitter
	indent   int      // empty columns to the left of the table
	padded   bool     // a space follows each separator
	header   []string // as written; nil if a row that repeats it is data
	repeated bool
	style    rowStyle
	keptNote bool
	// Rows that may be a footer are held back until an ordinary one shows that they are not.
	held, ready []record
	ended       error
	// odd is a row of a shape that no row before it had. It comes before those held.
	odd  *record
	seen shapes
}

const maxFooter = 20

func (r *Reader) startDelimited(in *bufio.Reader, sample []byte, whole bool) (err error) {
	if r.opts.Delimiter == "" {
		r.delimiter = findDelimiter(sample, whole, r.opts.HeaderRow)
	} else if r.delimiter, err = parseDelimiter(r.opts.Delimiter); err != nil {
		return err
	}
	d := &delimited{Reader: r, split: splitter{in: in, delimiter: r.delimiter}}
	r.next = d.nextRow
	records := splitSample(sample, r.delimiter, whole, r.opts.HeaderRow)
	headerLine := r.opts.HeaderRow
	if headerLine <= 0 && len(records) > 0 {
		at := 0
		if !r.opts.NoHeader {
			at = findHeader(withoutFootnotes(records))
		}
		if headerLine = records[at].line; at > 0 {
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
	case !d.opts.KeepAllRows && len(body) > 1 && (isRule(body[0]) || isUnitsRow(body[0], body[1:])):
		if _, err := d.split.next(); err != nil {
			return d.errorf(body[0].line, "%w", err)
		}
		if !isRule(body[0]) {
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
	d.style = styleOf(header, body)
	d.style.width = len(names)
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
		unique := base
		for n := 2; used[unique] || unique != name && written[unique]; n++ {
			unique = base + "_" + strconv.Itoa(n)
		}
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
		if d.ended = io.EOF; d.odd != nil && d.keepsOdd(*d.odd) {
			d.ready = append(d.ready, *d.odd)
		}
		for _, rec := range d.held {
			if d.keepsAtEnd(rec) {
				d.ready = append(d.ready, rec)
			}
		}
	case err != nil:
		d.ended = d.errorf(rec.line, "%w", err)
		d.release()
	case d.header != nil && slices.EqualFunc(rec.fields, d.header, func(a, b string) bool { return trim(a) == trim(b) }):
		if !d.repeated { // Files were joined, or each page has its header.
			d.note("line %d repeats the header, and every such line was skipped (--keep-all-rows keeps them)", rec.line)
		}
		d.repeated = true
	case len(d.held) < maxFooter && d.mayBeFooter(rec):
		d.held = append(d.held, rec)
	default:
		for _, held := range d.held {
			if !d.keptNote && sourceLabel().MatchString(held.firstText()) {
				d.keptNote = true
				d.note("line %d looks like a note, but rows follow it, so it was kept; delete it if it is not data", held.line)
			}
		}
		d.release()
		if shape := d.shapeOf(rec); d.header != nil && d.seen.isOdd(shape) {
			d.odd = new(rec)
		} else {
			d.seen.add(shape)
			d.ready = append(d.ready, rec)
		}
	}
}

// release hands on the rows that were held back, which have turned out to be data.
func (d *delimited) release() {
	if d.odd != nil {
		d.seen.add(d.shapeOf(*d.odd))
		d.ready = append(d.ready, *d.odd)
	}
	d.ready, d.odd, d.held = append(d.ready, d.held...), nil, nil
}

func (d *delimited) mayBeFooter(rec record) bool {
	switch {
	case d.opts.KeepAllRows:
		return false
	case isFence(rec), d.hasTotalLabel(rec):
		return true
	}
	return d.style.isFootnote(rec, rec.afterBlank || len(d.held) > 0)
}

func (d *delimited) hasTotalLabel(rec record) bool {
	return len(d.columns) > 1 && isTotalLabel(rec.firstText())
}

// keepsAtEnd decides about a held row that nothing ordinary follows.
func (d *delimited) keepsAtEnd(rec record) bool {
	switch {
	case isFence(rec):
	case !d.hasTotalLabel(rec):
		d.noteFootnote(rec)
	case d.addsUp(rec):
		d.note("line %d holds the totals and was skipped (--keep-all-rows keeps it)", rec.line)
	default:
		d.note("line %d looks like totals but is not the sum of the rows above, so it was kept", rec.line)
		return true
	}
	return false
}

// addsUp reads the file again to see whether a number in total is the sum of
// its column. A row may be about a company called Total.
func (d *delimited) addsUp(total record) bool {
	opts := d.opts
	opts.KeepAllRows = true
	again, err := NewReader(d.name, d.source, opts)
	if err != nil {
		return false
	}
	type sum struct{ point, comma float64 }
	sums := make([]sum, len(d.columns))
	value := func(text string) (s sum) {
		n := parseNumber(trim(text))
		s.point, _ = strconv.ParseFloat(n.point, 64) // What is no number adds nothing.
		s.comma, _ = strconv.ParseFloat(n.comma, 64)
		return s
	}
	for row, err := range again.All() {
		if err != nil || row.Line >= total.line {
			break
		}
		for i, cell := range row.Cells {
			v := value(cell.Text)
			sums[i] = sum{sums[i].point + v.point, sums[i].comma + v.comma}
		}
	}
	near := func(a, b float64) bool { return a != 0 && math.Abs(a-b) <= math.Abs(a)*1e-3 }
	for i, s := range sums {
		if v := value(total.field(d.indent + i)); near(v.point, s.point) || near(v.comma, s.comma) {
			return true
		}
	}
	return false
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
				i+1, text, len(d.columns), string(d.delimiter))}
		}
	}
	return row, nil
}
