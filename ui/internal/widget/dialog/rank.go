package dialog

import (
	"cmp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/sahilm/fuzzy"
)

// A hit is an item that matches the query.
type hit struct{ index, score int }

// entry is an item's text, cleaned, and in lower case for matching.
type entry struct{ label, detail, right, foldedLabel, foldedDetail string }

// What a word of the query scores, by where it is found.
const (
	scoreWhole     = 4000
	scoreStart     = 3000
	scoreWordStart = 2000
	scoreInside    = 1000
	scoreDetail    = 500 // above any scattered match
)

// rank returns the entries that match every word of query, best first, else in their own order.
func rank(entries []entry, query string) []hit {
	hits := make([]hit, len(entries))
	for i := range hits {
		hits[i].index = i
	}
	for word := range strings.FieldsSeq(fold(query)) {
		kept := hits[:0]
		for _, h := range hits {
			if score, ok := entries[h.index].score(word); ok {
				kept = append(kept, hit{h.index, h.score + score})
			}
		}
		hits = kept
	}
	slices.SortFunc(hits, func(a, b hit) int { return cmp.Or(b.score-a.score, a.index-b.index) })
	return hits
}

func (e entry) score(word string) (score int, ok bool) {
	if at := strings.Index(e.foldedLabel, word); at >= 0 {
		before, _ := utf8.DecodeLastRuneInString(e.foldedLabel[:at])
		switch name := strings.TrimLeft(e.foldedLabel, "/@"); {
		case name == word || e.foldedLabel == word:
			return scoreWhole, true
		case at == 0 || strings.HasPrefix(name, word):
			return scoreStart, true
		case !inWord(before) || before == '_':
			return scoreWordStart, true
		default:
			return scoreInside, true
		}
	}
	if strings.Contains(e.foldedDetail, word) {
		return scoreDetail, true
	}
	if match, ok := scattered(e.foldedLabel, word); ok {
		return min(match.Score, scoreDetail-1), true
	}
	return 0, false
}

// scattered matches the letters of word in order, with anything between them.
func scattered(label, word string) (fuzzy.Match, bool) {
	rest := label
	for _, r := range word { // Most labels fail this, which allocates nothing.
		var found bool
		if _, rest, found = strings.Cut(rest, string(r)); !found {
			return fuzzy.Match{}, false
		}
	}
	if matches := fuzzy.FindNoSort(word, []string{label}); len(matches) > 0 {
		return matches[0], true
	}
	return fuzzy.Match{}, false
}

// matched reports, for each byte of label, whether query matches there.
func matched(label, query string) []bool {
	marks := make([]bool, len(label))
	label = fold(label)
	for word := range strings.FieldsSeq(fold(query)) {
		if at := strings.Index(label, word); at >= 0 {
			for i := range len(word) {
				marks[at+i] = true
			}
		} else if match, ok := scattered(label, word); ok {
			for _, at := range match.MatchedIndexes {
				marks[at] = true
			}
		}
	}
	return marks
}
