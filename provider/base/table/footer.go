package table

import (
	"math"
	"strconv"
	"strings"

	"github.com/triptych/triptych/provider/base/lazyregexp"
)

// traits are the ways in which a line can differ from a plain, full row of numbers.
type traits uint8

const (
	short    traits = 1 << iota // It has fewer cells than the header.
	lone                        // It fills only one cell.
	prose                       // A space follows a separator.
	word                        // Its first cell does not start with a digit.
	phrase                      // Its first cell has a space.
	sentence                    // Its first cell has several, or a colon.
)

func traitsOf(r record, width int) (t traits) {
	first := r.firstText()
	spaces := strings.Count(first, " ")
	for i, has := range [...]bool{
		len(r.fields) < width, r.filled() == 1, isProse(r),
		first[0] < '0' || first[0] > '9', spaces > 0, (spaces > 2 || strings.ContainsAny(first, ":：")) && !isDate(first),
	} {
		t |= traits(oneIf(has)) << i
	}
	return t
}

// An endLine is a line that may turn out to have no ordinary row after it.
type endLine struct {
	record
	width  int    // of the header
	rows   int    // above it
	has    traits // its own
	novel  traits // those of its own that no row above has
	setOff bool   // It follows an empty row or a footnote.
}

// A verdict says what becomes of a line at the table's end.
type verdict int

const (
	ordinary verdict = iota
	fence            // It is skipped.
	footnote         // It is skipped, with a note.
	totals           // It is skipped if it adds up.
	cutShort         // It is kept, with a note.
	remark           // It stops the reading, since only the user can tell.
)

var (
	sourceLabel = lazyregexp.New(`(?i)^((data )?sources?|(foot)?notes?|nb|remarks?|quellen?|hinweise?|anmerkung(en)?|stand|källa|kilde|bron|fuente|fonte|notas?|źródło|источник|примечание|(资料|数据)?来源|出典|注)[\s\x{a0}]*[:：]|^©`)
	noteMark    = lazyregexp.New(`^([*†‡¹²³#]|[(\[]?\w[)\]] |(?i:exported|generated|printed|downloaded|updated|copyright) )`)
	totalLabel  = lazyregexp.New(`(?i)^((grand )?totals?|sum|summe|gesamt(ergebnis)?|summa|totalt|totaal|totale|total général|suma|razem|итого|всего|合计|合計|总计|総計|합계)[: ]*$`)
)

// A footerRule recognises one kind of line under a table.
type footerRule struct {
	name    string
	verdict verdict
	matches func(endLine) bool
}

// footerRules are tried in order on each row. A verdict counts only if no ordinary
// row follows. Each has an example in TestEveryRuleHasAnExample.
var footerRules = []footerRule{
	{"the end of a Markdown fence", fence, func(l endLine) bool { return isFence(l.record) }},
	{"a row of totals", totals, func(l endLine) bool {
		return l.width > 1 && l.has&word != 0 && len(l.firstText()) <= 16 && totalLabel().MatchString(l.firstText())
	}},
	{"a source or a note", footnote, func(l endLine) bool {
		unlike := l.novel&prose != 0 || l.novel&sentence != 0 && (l.setOff || l.has&(lone|prose) != 0 || isLabelled(l.record))
		if l.width == 1 {
			unlike = l.novel&word != 0
		}
		return l.rows > 0 && unlike && sourceLabel().MatchString(l.firstText())
	}},
	{"a bare line after an empty row, or a comment", footnote, func(l endLine) bool {
		return l.rows > 0 && l.width > 1 && len(l.fields) == 1 && (l.setOff || strings.HasPrefix(l.field(0), "#"))
	}},
	{"a marked or wordy line after an empty row", footnote, func(l endLine) bool {
		if l.rows == 0 || l.width == 1 || !l.setOff {
			return false
		}
		marked := l.novel&(prose|lone) != 0 && noteMark().MatchString(l.firstText())
		wordy := l.novel&sentence != 0 && (l.novel&prose != 0 || isLabelled(l.record))
		return marked || wordy || l.novel&prose != 0 && l.filled() > l.width
	}},
	{"a caption", footnote, func(l endLine) bool {
		cutAtComma := l.novel&prose != 0 && (l.has&short != 0 || isYear(l.field(len(l.fields)-1))) // as in "Plant data, 2024"
		return l.isUnlikeRows() && (l.afterBlank || !l.setOff) && (l.novel&lone != 0 || cutAtComma)
	}},
	{"a row that was cut off", cutShort, func(l endLine) bool { return l.rows > 1 && l.novel&short != 0 }},
	{"a remark, or a row typed by hand", remark, func(l endLine) bool { return l.isUnlikeRows() && l.novel&prose != 0 && !l.afterBlank }},
}

// isUnlikeRows reports whether the first cell is a phrase where the rows have none. One row sets no pattern.
func (l endLine) isUnlikeRows() bool {
	return l.rows > 1 && l.width > 1 && l.has&phrase != 0 && l.novel&(word|phrase|sentence) != 0
}

func (l endLine) judge() verdict {
	for _, rule := range footerRules {
		if rule.matches(l) {
			return rule.verdict
		}
	}
	return ordinary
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
