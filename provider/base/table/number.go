package table

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/width"
)

// A number is what a cell means under each decimal mark, in Go's spelling.
// "1,5" has only a comma reading, "1.234" two that differ, and a word none.
type number struct {
	point, comma string
	unit         string // a currency, % or a short unit that was written with it
	code         bool   // digits that name something, such as 007 or +4712345678
}

const (
	longestNumber = 48
	currencies    = "$€£¥₹₩₽₺"
)

func parseNumber(text string) (n number) {
	if len(text) > longestNumber || !strings.ContainsFunc(text, unicode.IsDigit) {
		return n
	}
	if !isDigits(text) {
		text = strings.Map(plainNumeral, width.Narrow.String(text))
	}
	phone := text[0] == '+' && len(text) > 7 && isDigits(strings.ReplaceAll(text[1:], " ", ""))
	if phone || isDigits(text) && (len(text) > 1 && text[0] == '0' || len(text) > 18) {
		return number{code: true}
	}
	sign, text := cutSign(text)
	if text, n.unit = cutUnit(text); sign == "" && n.unit != "" {
		sign, text = cutSign(text)
	}
	exponent := ""
	if at := strings.IndexAny(text, "eE"); at > 0 {
		digits := strings.TrimPrefix(strings.TrimPrefix(text[at+1:], "+"), "-")
		partNumber := text[at] == 'E' && isDigits(text[:at]) && isDigits(text[at+1:]) // such as 12E3
		if !isDigits(digits) || len(digits) > 2 || partNumber {
			return number{}
		}
		text, exponent = text[:at], text[at:]
	}
	if plain, ok := ungroup(text, '.', ','); ok {
		n.point = sign + plain + exponent
	}
	if plain, ok := ungroup(text, ',', '.'); ok {
		n.comma = sign + plain + exponent
	}
	return n
}

func plainNumeral(r rune) rune {
	switch r {
	case '−', '–':
		return '-'
	case '\u00a0', '\u202f', '\u2009':
		return ' '
	case '’':
		return '\''
	}
	return r
}

func isDigits(s string) bool {
	for i := range len(s) {
		if s[i] < '0' || s[i] > '9' {
			return false
		}
	}
	return s != ""
}

// cutSign knows -5, 5- and the accountant's (5).
func cutSign(text string) (sign, rest string) {
	switch {
	case len(text) < 2:
		return "", text
	case text[0] == '-':
		return "-", text[1:]
	case text[0] == '(' && text[len(text)-1] == ')':
		return "-", text[1 : len(text)-1]
	case text[len(text)-1] == '-':
		return "-", text[:len(text)-1]
	}
	return "", strings.TrimPrefix(text, "+")
}

func cutUnit(text string) (rest, unit string) {
	if r, size := utf8.DecodeRuneInString(text); strings.ContainsRune(currencies, r) {
		return strings.TrimSpace(text[size:]), text[:size]
	}
	if r, size := utf8.DecodeLastRuneInString(text); strings.ContainsRune(currencies+"%", r) {
		return strings.TrimSpace(text[:len(text)-size]), text[len(text)-size:]
	}
	if at := strings.LastIndexByte(text, ' '); at > 0 && isUnit(text[at+1:]) {
		return text[:at], text[at+1:]
	}
	return text, ""
}

// isUnit tells the "kg" of "12 kg" from the street of "12 Main".
func isUnit(word string) bool {
	const units = " mm cm m km in ft mi mg g kg t lb lbs oz ml l gal m2 m² m3 m³ ms s sec min h hr hrs d days pcs units k °c °f pa kpa mpa bar mbar psi " +
		"w kw mw wh kwh mwh v kv mv a ma hz khz mhz ghz rpm ppm db n nm b kb mb gb tb kr zł kč usd eur gbp chf sek nok dkk pln czk jpy cny inr cad aud brl "
	measure, per, _ := strings.Cut(strings.ToLower(word), "/")
	return strings.Contains(units, " "+measure+" ") && (per == "" || strings.Contains(units, " "+per+" "))
}

// ungroup reads unsigned digits with the given decimal mark and thousands separator.
func ungroup(text string, mark, separator byte) (string, bool) {
	whole, fraction, hasMark := strings.Cut(text, string(rune(mark)))
	if hasMark && !isDigits(fraction) {
		return "", false
	}
	switch {
	case whole == "" && hasMark:
		whole = "0"
	case len(whole) > 1 && whole[0] == '0':
		return "", false
	case !isDigits(whole):
		at := strings.IndexAny(whole, string(rune(separator))+" '")
		if at < 1 || at > 3 {
			return "", false
		}
		groups := strings.Split(whole, whole[at:at+1])
		for i, group := range groups[1:] {
			lakh := len(group) == 2 && whole[at] == ',' && i < len(groups)-2 // 12,34,567
			if len(group) != 3 && !lakh {
				return "", false
			}
		}
		// Four dotted groups are far more often an IP address than billions.
		if address := whole[at] == '.' && len(groups) == 4 && !hasMark; address || !isDigits(strings.Join(groups, "")) {
			return "", false
		}
		whole = strings.Join(groups, "")
	}
	if hasMark {
		return whole + "." + fraction, true
	}
	return whole, true
}

// isMissing recognises what people and programs write where there is no value.
func isMissing(text string) bool {
	if len(text) > 9 || text != "" && text[0] >= '0' && text[0] <= '9' {
		return false
	}
	switch strings.ToLower(text) {
	case "", "-", "--", "–", "—", "?", ".", `\n`, "na", "n/a", "n.a.", "nan", "null", "none", "nil", "inf", "-inf", "infinity", "-infinity",
		"#n/a", "#div/0!", "#value!", "#ref!", "#name?", "#num!", "#null!":
		return true
	}
	return false
}
