package table

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/text/unicode/norm"
)

// A Type is what a column holds.
type Type string

// The types of column.
const (
	Empty   Type = "empty" // no cell has a value
	Text    Type = "text"
	Integer Type = "integer"
	Real    Type = "real"
	Boolean Type = "boolean"
	Date    Type = "date" // ISO 8601, with the time of day if there is one
)

// A Column says how to read the cells under one name.
type Column struct {
	Name string
	Type Type
	Unit string // what every number was written with, such as "$" or "%"

	decimalComma, monthFirst bool
	literal                  bool // strings stay exactly as they are
}

// Value returns a cell as nil, an int64, a float64 or a string. True is 1.
// A stray word among numbers stays a string.
func (c Column) Value(cell Cell) any {
	if c.literal && c.Type == Text && bytes.HasPrefix(cell.JSON, []byte(`"`)) {
		return cell.Text
	}
	text := cell.meant()
	if text == "" || c.Type != Text && isMissing(text) {
		return nil
	}
	switch c.Type {
	case Boolean:
		if strings.EqualFold(text, "true") {
			return int64(1)
		}
		return int64(0)
	case Date:
		d, _ := parseDate(text)
		if c.monthFirst {
			return cmp.Or(d.monthFirst, text)
		}
		return cmp.Or(d.dayFirst, text)
	case Integer, Real:
		n := numberIn(cell, text)
		if c.decimalComma {
			n.point = n.comma
		}
		if n.unit != "" && n.unit != c.Unit {
			break
		}
		if c.Type == Integer {
			if v, err := strconv.ParseInt(n.point, 10, 64); err == nil {
				return v
			}
		}
		if v, err := strconv.ParseFloat(n.point, 64); err == nil {
			return v
		}
	case Text, Empty:
	}
	return norm.NFC.String(strings.ReplaceAll(text, "\x00", ""))
}

// meant is a cell's text without its padding, or the ="007" by which exports keep Excel from dropping zeros.
func (c Cell) meant() string {
	text := trim(c.Text)
	if c.JSON == nil && len(text) > len(`=""`) && strings.HasPrefix(text, `="`) && strings.IndexByte(text[2:], '"') == len(text)-3 {
		return text[2 : len(text)-1]
	}
	return text
}

func numberIn(cell Cell, text string) number {
	if len(cell.JSON) > 0 && (cell.JSON[0] == '-' || isDigits(text[:1]) && cell.JSON[0] != '"') {
		if _, err := strconv.ParseInt(text, 10, 64); err != nil && isDigits(text) {
			return number{code: true} // A float would lose its last digits.
		}
		return number{point: text, comma: text}
	}
	return parseNumber(text)
}

// Infer reads every row to find the columns' types, then rewinds r. It returns
// notes for the user, the reader's own among them, and fails where numbers or
// dates can be read in two ways.
func Infer(ctx context.Context, r *Reader) (columns []Column, notes []string, err error) {
	tallies := map[string]*tally{}
	of := func(name string) *tally {
		if tallies[name] == nil {
			tallies[name] = &tally{asText: slices.Contains(r.opts.Text, name)}
		}
		return tallies[name]
	}
	for row, err := range r.All() {
		if err = cmp.Or(err, ctx.Err()); err != nil {
			return nil, nil, err
		}
		for _, cell := range row.Cells {
			t := of(cell.Column)
			if r.opts.Literal && len(cell.JSON) > len(`""`) && cell.JSON[0] == '"' {
				t.asText = true
			}
			t.add(row.Line, cell)
		}
	}
	for _, name := range r.opts.Text {
		if !slices.Contains(r.columns, name) {
			return nil, nil, fmt.Errorf("%s: --text names %q, but the columns are %s", r.name, name, strings.Join(r.columns, ", "))
		}
	}
	// A file is written in one locale, so a column that is clear settles those that are not.
	var marks, orders readings
	for _, t := range tallies {
		if t.isNumeric() {
			marks.merge(t.marks)
		} else if t.isDates() {
			orders.merge(t.orders)
		}
	}
	for _, name := range r.columns {
		column, err := r.settle(name, of(name), marks, orders)
		if err != nil {
			return nil, nil, err
		}
		columns = append(columns, column)
	}
	notes = r.Notes()
	return columns, notes, r.Rewind()
}

func (r *Reader) settle(name string, t *tally, marks, orders readings) (c Column, err error) {
	c = Column{Name: name, Type: Text, literal: r.opts.Literal}
	switch {
	case t.asText || t.values == 0 && t.missing.line > 0:
		return c, nil
	case t.values == 0:
		c.Type = Empty
	case t.booleans == t.values:
		c.Type = Boolean
	case t.isDates():
		c.Type = Date
		c.monthFirst, err = r.dateOrder(name, t.orders, orders)
	case t.isNumeric():
		c.Type, c.Unit = Integer, t.unit
		c.decimalComma, err = r.decimalMark(name, t.marks, marks)
		if c.decimalComma && t.commaFraction || !c.decimalComma && t.pointFraction {
			c.Type = Real
		}
		if lower := strings.ToLower(name); t.serials == t.values && (strings.Contains(lower, "date") || strings.HasSuffix(lower, "day")) {
			r.note("column %q may hold a spreadsheet's day numbers, which were kept as numbers; in SQL, date(%q + 2415018.5) gives the dates", name, name)
		}
	default:
		return c, nil
	}
	if t.word.line > 0 {
		r.note("column %q is of type %s, but %d of its cells are not and were kept as text, such as %.40q on line %d",
			name, c.Type, t.values-max(t.numbers, t.dates), t.word.text, t.word.line)
	}
	if t.missing.line > 0 {
		r.note("in column %q, cells such as %q on line %d were read as empty", name, t.missing.text, t.missing.line)
	}
	return c, err
}

// decimalMark reports whether a column's decimal mark is the comma.
func (r *Reader) decimalMark(name string, own, file readings) (bool, error) {
	const advice = "pass --decimal point or --decimal comma, or --text %q to keep the column as it is"
	if r.opts.Decimal != "" && (own.either.line > 0 || own.clash()) {
		return r.opts.Decimal == "comma", nil
	}
	if own.clash() {
		return false, r.errorf(own.second.line, "column %q has %q here but %q on line %d; "+advice, name, own.second.text, own.first.text, own.first.line, name)
	}
	if comma, ok := own.settled(file); ok {
		return comma, nil
	}
	// The mark that usually goes with the separator is taken as the decimal one.
	if hasComma := strings.Contains(own.either.text, ","); hasComma == (r.delimiter == ";") {
		return hasComma, nil
	}
	return false, r.errorf(own.either.line, "%q in column %q is ambiguous: its mark may separate decimals or thousands; "+advice, own.either.text, name, name)
}

// dateOrder reports whether a column's dates have the month first.
func (r *Reader) dateOrder(name string, own, file readings) (bool, error) {
	const advice = "pass --date-order dmy or --date-order mdy, or --text %q to keep the column as it is"
	if r.opts.DateOrder != "" && (own.either.line > 0 || own.clash()) {
		return r.opts.DateOrder == "mdy", nil
	}
	if own.clash() {
		return false, r.errorf(own.second.line, "column %q has %q here but %q on line %d; "+advice, name, own.second.text, own.first.text, own.first.line, name)
	}
	if monthFirst, ok := own.settled(file); ok {
		return monthFirst, nil
	}
	return false, r.errorf(own.either.line, "%q in column %q may have the day or the month first; "+advice, own.either.text, name, name)
}
