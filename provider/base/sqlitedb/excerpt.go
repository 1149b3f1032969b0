package sqlitedb

import (
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/triptych/triptych/provider/base/runes"
)

// Span is a range of bytes in a text.
type Span struct{ Start, End int }

// maxSpans bounds the work of marking one text.
const maxSpans = 500

// Spans finds the words of text that query matches, in order. The index keeps
// no text and so cannot tell; this judges stems by their common start.
func Spans(text, query string) []Span {
	wanted := splitWords(strings.Join(queryTerms(query), " "))
	var spans []Span
	for start, end := nextWord(text, 0); start < end && len(spans) < maxSpans; start, end = nextWord(text, end) {
		word := fold(text[start:end])
		if slices.ContainsFunc(wanted, func(want string) bool { return sameStem(word, want) }) {
			spans = append(spans, Span{start, end})
		}
	}
	return spans
}

func sameStem(word, want string) bool {
	common := 0
	for common < len(word) && common < len(want) && word[common] == want[common] {
		common++
	}
	if common == len(want) {
		return common == len(word) || common >= 3
	}
	ending := func(rest string) bool {
		if len(rest) > 3 && rest[0] == word[common-1] { // running
			rest = rest[1:]
		}
		return strings.Contains("||e|y|s|es|ed|ing|ies|ied|er|ers|ly|al|ion|ions|ation|ment|ness|", "|"+rest+"|")
	}
	return common >= 3 && isASCII(want) && ending(word[common:]) && ending(want[common:])
}

// Excerpt returns about size bytes of text, on one line, from where most of
// the query's words are. An ellipsis marks each cut.
func Excerpt(text, query string, size int) string {
	start := 0
	if len(text) > size {
		start = max(0, min(densest(text, Spans(text, query), size*3/4)-size/4, len(text)-size))
	}
	end := min(len(text), start+size)
	// Cut between words where there is a gap nearby, else between characters.
	if start > 0 {
		if n := strings.IndexAny(text[start:start+size/6], " \n"); n >= 0 {
			start += n
		}
	}
	if end < len(text) {
		if n := strings.LastIndexAny(text[end-size/6:end], " \n"); n >= 0 {
			end += n - size/6
		}
	}
	for start < end && !utf8.RuneStart(text[start]) {
		start++
	}
	end = max(runes.Start(text, end), start)
	excerpt := strings.Join(strings.Fields(text[start:end]), " ")
	if start > 0 {
		excerpt = "…" + excerpt
	}
	if end < len(text) {
		excerpt += "…"
	}
	return excerpt
}

// densest returns where the window with the most different matches starts.
func densest(text string, spans []Span, window int) int {
	best, most := 0, 0
	for i, first := range spans {
		seen := map[string]bool{}
		for _, span := range spans[i:] {
			if span.Start-first.Start > window {
				break
			}
			seen[strings.ToLower(text[span.Start:span.End])] = true
		}
		if len(seen) > most {
			best, most = first.Start, len(seen)
		}
	}
	return best
}
