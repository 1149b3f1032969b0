package table

import (
	"regexp"
	"slices"
	"strings"
	"sync"
)

var (
	// sourceLabel is how a note under a table most often begins.
	sourceLabel = lazyPattern(`(?i)^((data )?sources?|(foot)?notes?|nb|remarks?|quellen?|hinweise?|anmerkung(en)?|stand|källa|kilde|bron|fuente|fonte|notas?|źródło|источник|примечание|(资料|数据)?来源|出典|注)[\s\x{a0}]*[:：]|^©`)
	// noteMark is a reference mark or any other label, which a real cell may have too.
	noteMark = lazyPattern(`^([*†‡¹²³#]|[(\[]?\w[)\]] |\pL[\pL ]*:( |$)|(?i:exported|generated|printed|downloaded|updated|copyright) )`)
)

// A rowStyle is what a table's own rows look like, and so what does not mark a footnote.
type rowStyle struct {
	width   int
	padded  bool // a space follows the separator
	wordy   bool // first cells are sentences or have marks
	figures bool // some cell is a number or a date
	numbers bool // first cells are numbers or dates
}

// styleOf goes by the first run of rows, less the last, which may be the note.
func styleOf(header record, body []record) rowStyle {
	style := rowStyle{width: header.filled(), padded: isProse(header)}
	for i, r := range body {
		if i > 0 && (r.afterBlank || i == len(body)-1 || sourceLabel().MatchString(r.firstText())) {
			break
		}
		first := r.firstText()
		style.padded = style.padded || isProse(r)
		style.wordy = style.wordy || isSentence(first) || noteMark().MatchString(first) || sourceLabel().MatchString(first)
		style.figures = style.figures || !allWords(r)
		style.numbers = style.numbers || isValue(first)
	}
	return style
}

func isSentence(text string) bool { return len(strings.Fields(text)) > 3 && !isValue(text) }

// isFootnote reports whether r, if no ordinary row follows it, is a note and not data.
func (s rowStyle) isFootnote(r record, setOff bool) bool {
	first := r.firstText()
	if !setOff && !strings.ContainsAny(first, ":：©#") {
		return false // Most rows end here, before any pattern is tried.
	}
	prose := !s.padded && isProse(r)
	switch {
	case s.width == 1:
		return s.numbers && sourceLabel().MatchString(first)
	case len(r.fields) == 1 && (setOff || strings.HasPrefix(first, "#")):
		return true
	case sourceLabel().MatchString(first):
		return prose || !s.wordy && (setOff || r.filled() != s.width || isProse(r) || strings.HasSuffix(first, ":"))
	case !setOff || s.wordy:
		return false
	}
	unlikeRows := prose || r.filled() == 1 || strings.HasSuffix(first, ":")
	return unlikeRows && (noteMark().MatchString(first) || isSentence(first) && (prose || s.figures) || prose && r.filled() > s.width)
}

// withoutFootnotes drops the notes that end a sample, whose commas say nothing of the table's shape.
func withoutFootnotes(records []record) []record {
	for i := max(2, len(records)-maxFooter); i < len(records); i++ {
		style := styleOf(records[i-2], records[i-1:i])
		style.width = max(style.width, records[i-1].filled())
		if records[i-2].filled() > 1 && style.isFootnote(records[i], records[i].afterBlank) &&
			!slices.ContainsFunc(records[i+1:], func(r record) bool { return !style.isFootnote(r, true) }) {
			return records[:i]
		}
	}
	if n := len(records); n > 3 {
		last, above := records[n-1], records[n-3:n-1]
		if len(last.fields) < len(above[0].fields) && len(above[0].fields) == len(above[1].fields) && strings.Contains(last.field(0), " ") &&
			!strings.Contains(above[0].field(0)+above[1].field(0), " ") && !isProse(above[1]) {
			return records[:n-1] // a caption
		}
	}
	return records
}

// lazyPattern keeps the compiling out of the program's start.
func lazyPattern(pattern string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(pattern) })
}
