package sqlitedb

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
)

// Tokenize is the option for an FTS5 table that is filled with [IndexText] and
// searched with [Match]:
//
//	CREATE VIRTUAL TABLE t USING fts5(text, content='', contentless_delete=1, ` + Tokenize + `)
const Tokenize = `tokenize='porter unicode61 remove_diacritics 2 categories ''L* N* Co M*'''`

// maxTerms bounds the work of one query; later words are ignored.
const maxTerms = 256

// IndexText returns text in the form to index: accents and width folded, and
// each character of a script that is written without spaces made a word.
func IndexText(text string) string {
	if isASCII(text) {
		return text
	}
	var b strings.Builder
	b.Grow(len(text) + len(text)/4)
	for _, r := range fold(text) {
		if unspaced(r) {
			b.WriteByte(' ')
			b.WriteRune(r)
			b.WriteByte(' ')
		} else {
			b.WriteRune(r)
		}
	}
	return b.String()
}

// Match turns what a person or a model typed into an FTS5 expression that
// matches any of its words. Nothing in query is an operator. The result is
// empty if query has no word, and FTS5 refuses that: return no hits instead.
func Match(query string) string {
	terms := queryTerms(query)
	for i, term := range terms {
		terms[i] = `"` + term + `"`
	}
	return strings.Join(terms, " OR ")
}

// MatchPrefix is [Match] for a query that is still being typed: its last word
// also matches the words that start with it.
func MatchPrefix(query string) string {
	match := Match(query)
	last, _ := utf8.DecodeLastRuneInString(query)
	if match == "" || !inWord(last) || unspaced(last) {
		return match
	}
	words := strings.FieldsFunc(fold(query), func(r rune) bool { return !inWord(r) || unspaced(r) })
	if len(words) == 0 || len(words[len(words)-1]) < 2 {
		return match
	}
	return match + ` OR "` + words[len(words)-1] + `"*`
}

// queryTerms lists the words and phrases to look for. "P2.FLOW" gives the
// phrase, so that it ranks first, and its parts. A run of Chinese or Japanese
// gives each pair of neighbours, since it does not show where its words end.
func queryTerms(query string) []string {
	var terms []string
	add := func(words ...string) {
		if term := strings.Join(words, " "); len(terms) < maxTerms && !slices.Contains(terms, term) {
			terms = append(terms, term)
		}
	}
	for field := range strings.FieldsSeq(fold(query)) {
		if len(terms) == maxTerms {
			break
		}
		words := splitWords(field)
		if len(words) == 0 {
			continue
		}
		if len(words) <= 16 {
			add(words...)
		}
		for i, word := range words {
			switch {
			case !isUnspaced(word):
				if len(word) > 1 { // not the "t" of "don't"
					add(word)
				}
			case i+1 < len(words) && isUnspaced(words[i+1]):
				add(word, words[i+1])
			case i == 0 || !isUnspaced(words[i-1]):
				add(word)
			}
			if isLoneHan(words, i) {
				add(word)
			}
		}
	}
	return terms
}

// isLoneHan reports a kanji between kana, which in Japanese is a whole word.
func isLoneHan(words []string, i int) bool {
	han := func(i int) bool {
		if i < 0 || i >= len(words) {
			return false
		}
		r, _ := utf8.DecodeRuneInString(words[i])
		return unicode.Is(unicode.Han, r)
	}
	return han(i) && !han(i-1) && !han(i+1)
}

func splitWords(text string) []string {
	var words []string
	for start, end := nextWord(text, 0); start < end; start, end = nextWord(text, end) {
		words = append(words, text[start:end])
	}
	return words
}

// nextWord finds the first word at or after from. It is empty at the end.
func nextWord(text string, from int) (start, end int) {
	n := strings.IndexFunc(text[from:], inWord)
	if n < 0 {
		return len(text), len(text)
	}
	start = from + n
	if r, size := utf8.DecodeRuneInString(text[start:]); unspaced(r) {
		return start, start + size
	}
	n = strings.IndexFunc(text[start:], func(r rune) bool { return !inWord(r) || unspaced(r) })
	if n < 0 {
		return start, len(text)
	}
	return start, start + n
}

// plainLetters spells the letters that Unicode does not take apart into a letter and an accent.
var plainLetters = strings.NewReplacer("ß", "ss", "æ", "ae", "œ", "oe", "ø", "o", "ł", "l", "đ", "d", "ı", "i")

// fold lowers the case, drops accents and maps variant forms to the usual ones.
func fold(text string) string {
	if isASCII(text) {
		return strings.ToLower(text)
	}
	unaccented := strings.Map(func(r rune) rune {
		if r >= 0x300 && r <= 0x36f || unicode.Is(unicode.Variation_Selector, r) { // marks that other scripts need stay
			return -1
		}
		return unicode.ToLower(r)
	}, norm.NFKD.String(strings.ToValidUTF8(text, " ")))
	return norm.NFC.String(plainLetters.Replace(unaccented))
}

func inWord(r rune) bool {
	return unicode.IsLetter(r) || unicode.IsNumber(r) || unicode.IsMark(r)
}

// unspaced includes Korean, which has spaces but joins particles to its words.
func unspaced(r rune) bool {
	return r >= 0xe00 && (r == 'ー' || inWord(r) && unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana,
		unicode.Hangul, unicode.Thai, unicode.Lao, unicode.Khmer, unicode.Myanmar))
}

func isUnspaced(word string) bool {
	r, _ := utf8.DecodeRuneInString(word)
	return unspaced(r)
}

func isASCII(text string) bool {
	for i := range len(text) {
		if text[i] >= utf8.RuneSelf {
			return false
		}
	}
	return true
}
