package table

import (
	"slices"
	"strings"
	"unicode/utf8"
)

func isFence(r record) bool {
	first := r.field(0)
	return strings.HasPrefix(first, "```") && r.filled() == 1 && !strings.ContainsAny(first, " \n")
}

// isProse reports whether a space follows a separator, as in "Flow report, March".
func isProse(r record) bool {
	return slices.ContainsFunc(r.fields[1:], func(f string) bool { return strings.HasPrefix(f, " ") })
}

// isValue reports whether text is a number or a date, which a column's name seldom is.
func isValue(text string) bool {
	n := parseNumber(text)
	return n.unit == "" && (n.point != "" || n.comma != "" || n.code) || isDate(text)
}

func isDate(text string) bool {
	_, ok := parseDate(text)
	return ok
}

func isYear(text string) bool {
	return len(text) == 4 && text >= "1800" && text <= "2200" && isDigits(text)
}

func allWords(r record) bool {
	return !slices.ContainsFunc(r.fields, func(f string) bool { return isValue(trim(f)) })
}

// valueColumn reports whether most of what the records have in column i is numbers or dates.
func valueColumn(records []record, i int) bool {
	balance := 0
	for _, r := range records {
		if text := r.field(i); isValue(text) {
			balance++
		} else if !isMissing(text) {
			balance--
		}
	}
	return balance > 0
}

// isLabelled recognises a line such as "Exported:,2024-05-01".
func isLabelled(r record) bool {
	return r.filled() <= 2 && strings.HasSuffix(r.field(0), ":") && !strings.HasSuffix(r.field(1), ":")
}

// namesValues reports whether r heads numbers or dates with words, or with years or dates unlike them.
func namesValues(r record, body []record) bool {
	if allWords(r) {
		return hasValuesUnder(r, body)
	}
	if isValue(r.field(0)) || len(body) == 0 || isProse(r) && len(r.fields) < 3 {
		return false
	}
	for i := range r.fields {
		text, below := r.field(i), body[0].field(i)
		isPeriod := isYear(text) && !isYear(below) || isDate(text) && !isDate(below)
		if isValue(text) && (!isPeriod || !valueColumn(body, i)) {
			return false
		}
	}
	return true
}

// looksLikeData reports whether a supposed header has the same kinds of cell as the rows under it.
func looksLikeData(header record, body []record) bool {
	for i := range header.fields {
		if text := header.field(i); isValue(text) && !isYear(text) && valueColumn(body, i) && isDate(text) == isDate(body[0].field(i)) {
			return !hasValuesUnder(header, body)
		}
	}
	return false
}

// hasValuesUnder reports whether some word of r heads a column of numbers or dates.
func hasValuesUnder(r record, body []record) bool {
	for i := range r.fields {
		if text := r.field(i); !isMissing(text) && !isValue(text) && valueColumn(body, i) {
			return true
		}
	}
	return false
}

// isDashes recognises the dashes that Markdown and database shells put under a header.
func isDashes(r record) bool {
	return r.filled() > 1 && strings.Trim(strings.Join(r.fields, ""), "-: ") == "" &&
		slices.ContainsFunc(r.fields, func(f string) bool { return strings.Contains(f, "---") })
}

// isUnitsRow recognises a line such as ",m³/h,bar" between the header and the numbers.
func isUnitsRow(r record, body []record) bool {
	const longestUnit = 12
	units := 0
	for i := range r.fields {
		text := r.field(i)
		switch {
		case text == "":
		case isValue(text) || utf8.RuneCountInString(text) > longestUnit:
			return false
		case valueColumn(body, i):
			units += oneIf(text == "-" || !isMissing(text))
		case text != "-" && text[0] != '[' && text[0] != '(':
			return false
		}
	}
	return units > 0 && len(r.fields) > 1
}

func oneIf(applies bool) int {
	if applies {
		return 1
	}
	return 0
}
