package session

import (
	"cmp"
	"math"
	"slices"
	"strings"
	"unicode"

	"github.com/tidwall/gjson"

	"github.com/triptych/triptych/mcpconn"
)

// A word counts for this much, by where a tool has it.
const inName, inDescription, inSchema = 3, 1, 0.3

// stopWords fill English prompts, and say nothing of the tool that is wanted.
const stopWords = " a about also am an and any are as at be been but by can could did do does for from had has have how i if in is it its " +
	"me my of on or our please s should so some t than that the their them then there these they this those to us was we were " +
	"what when where which who why will with would you your "

// A toolIndex ranks tools by their words.
type toolIndex struct {
	tools   []mcpconn.Tool
	holders map[string][]holder // by word
}

// A holder is a tool that has a word, by its place in the index.
type holder struct {
	tool   int
	weight float64
}

// A match is a tool that has some of a query's words.
type match struct {
	tool  *mcpconn.Tool
	score float64
}

func newToolIndex(tools []mcpconn.Tool) toolIndex {
	index := toolIndex{tools, map[string][]holder{}}
	for i, tool := range tools {
		// The weightiest place comes first, and a word counts once.
		add := func(words []string, weight float64) {
			for _, word := range words {
				if holders := index.holders[word]; len(holders) == 0 || holders[len(holders)-1].tool != i {
					index.holders[word] = append(holders, holder{i, weight})
				}
			}
		}
		add(searchWords(tool.Name+" "+tool.Title), inName)
		// A long description has many words by chance, so each counts for less.
		const usualWords = 30
		described := searchWords(tool.Server + " " + tool.Description)
		add(described, inDescription*min(1, math.Sqrt(usualWords/float64(len(described)+1))))
		for name, property := range gjson.GetBytes(tool.InputSchema, "properties").ForEach {
			add(searchWords(name.Str+" "+property.Get("description").Str+" "+property.Get("enum").Raw), inSchema)
		}
	}
	return index
}

// rank returns the tools that have any word of the query, best first. A rare word counts for more than a common one.
func (index toolIndex) rank(query string) (matches []match) {
	scores := make([]float64, len(index.tools))
	words := searchWords(query)
	slices.Sort(words)
	for _, word := range slices.Compact(words) {
		holders := index.holders[word]
		for _, h := range holders {
			scores[h.tool] += h.weight * math.Log(1+float64(len(index.tools))/float64(len(holders)))
		}
	}
	for i, score := range scores {
		tool := &index.tools[i]
		if strings.EqualFold(tool.Name, query) || strings.EqualFold(tool.Alias, query) {
			score = math.Inf(1)
		}
		if score > 0 {
			matches = append(matches, match{tool, score})
		}
	}
	slices.SortStableFunc(matches, func(a, b match) int { return cmp.Compare(b.score, a.score) })
	return matches
}

// searchWords splits at punctuation, at camelCase humps and around each Han
// character. It drops stop words and trims English endings.
func searchWords(text string) (words []string) {
	start, previous := 0, ' '
	cut := func(end int) {
		const longestStopWord = 6
		if end <= start {
			return
		}
		if word := strings.ToLower(text[start:end]); len(word) > longestStopWord || !strings.Contains(stopWords, " "+word+" ") {
			words = append(words, stem(word))
		}
	}
	for i, r := range text {
		switch {
		case !unicode.IsLetter(r) && !unicode.IsDigit(r):
			cut(i)
			start = len(text)
		case start == len(text), unicode.IsUpper(r) && unicode.IsLower(previous), isHan(r), isHan(previous):
			cut(i)
			start = i
		}
		previous = r
	}
	cut(len(text))
	return words
}

func isHan(r rune) bool { return r > unicode.MaxLatin1 && unicode.Is(unicode.Han, r) }

func stem(word string) string {
	for _, ending := range [...]string{"ies", "ing", "ed", "es", "s", "e", "y"} {
		if root, found := strings.CutSuffix(word, ending); found && len(root) >= 3 && !strings.HasSuffix(word, "ss") {
			return root
		}
	}
	return word
}
