package session

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"unicode"

	"github.com/triptych/triptych/mcpconn"
	"github.com/triptych/triptych/mcpconn/builtin/manifest"
	"github.com/triptych/triptych/provider"
)

const (
	searchMatches = 5
	// namingBytes of a prompt are read for the names of tools. The rest is likely pasted.
	namingBytes = 1000
	// usualMaxTools is OpenAI's limit, which gateways to it pass on.
	usualMaxTools = 128
)

func searchTool(available []mcpconn.Tool) mcpconn.Tool {
	var servers []string
	for _, tool := range available {
		if !slices.Contains(servers, tool.Server) {
			servers = append(servers, tool.Server)
		}
	}
	description := fmt.Sprintf("Find tools by keywords; those found can be called from then on. There are %d tools, from: %s.",
		len(available), clip(strings.Join(servers, ", "), 300))
	return ownTool(manifest.ToolSearch.Name, description,
		`{"type":"object","properties":{"query":{"type":"string","description":"What the tool should do"}},"required":["query"]}`)
}

// fitTools returns all the tools if they fit a quarter of the window and the
// provider's count. Else it returns tool_search and those used, found or named most
// recently, in the catalog's order so that the request changes no more than it must.
func fitTools(available []mcpconn.Tool, path []*Entry, limits provider.ModelInfo, needsReader bool) []mcpconn.Tool {
	slots, tokens := cmp.Or(limits.MaxTools, usualMaxTools), cmp.Or(limits.Window/4, math.MaxInt)
	var own []mcpconn.Tool
	offerOwn := func(tool mcpconn.Tool) {
		if !slices.ContainsFunc(available, func(other mcpconn.Tool) bool { return other.Alias == tool.Alias }) {
			own, slots = append(own, tool), slots-1
		}
	}
	if needsReader && len(available) > 0 {
		offerOwn(readTool())
	}
	total := 0
	for _, tool := range available {
		total += ToolTokens(tool)
	}
	if len(available) <= slots && total <= tokens {
		return append(available, own...)
	}

	search := searchTool(available)
	own, slots, tokens = append(own, search), slots-1, tokens-ToolTokens(search)
	byAlias := make(map[string]mcpconn.Tool, len(available))
	for _, tool := range available {
		byAlias[tool.Alias] = tool
	}
	delete(byAlias, manifest.ToolSearch.Name)
	chosen := map[string]bool{}
	for _, alias := range byRecentUse(available, path, tokens) {
		tool, known := byAlias[alias]
		if !known || chosen[alias] || len(chosen) >= slots {
			continue
		}
		// The tool just found is offered even if it alone is over the budget.
		if cost := ToolTokens(tool); cost <= tokens || len(chosen) == 0 && !tool.Builtin {
			chosen[alias], tokens = true, tokens-cost
		}
	}
	return append(slices.DeleteFunc(slices.Clone(available), func(tool mcpconn.Tool) bool { return !chosen[tool.Alias] }), own...)
}

// byRecentUse lists the aliases of the tools called, found or named in a prompt, newest first, and then our
// built-in ones. A name may be a chance word, so it counts only for a tool of at most maxTokens.
func byRecentUse(available []mcpconn.Tool, path []*Entry, maxTokens int) (aliases []string) {
	type identity struct{ server, name string }
	aliasOf := make(map[identity]string, len(available))
	named := make(map[string][]int, len(available))
	for i, tool := range available {
		aliasOf[identity{tool.Server, tool.Name}] = tool.Alias
		named[tool.Name] = append(named[tool.Name], i)
	}
	for _, e := range slices.Backward(path) {
		if e.Kind == KindResult {
			aliases = append(append(aliases, e.Tool.Found...), aliasOf[identity{e.Tool.Server, e.Tool.Name}])
		}
		if text := e.Message.Content; e.Kind == KindPrompt {
			for word := range strings.FieldsSeq(text[:min(len(text), namingBytes)]) {
				for _, i := range named[strings.Trim(word, "\"'`().,:;!?")] {
					if ToolTokens(available[i]) <= maxTokens {
						aliases = append(aliases, available[i].Alias)
					}
				}
			}
		}
	}
	for _, tool := range available {
		if tool.Builtin {
			aliases = append(aliases, tool.Alias)
		}
	}
	return aliases
}

// noteToolSearch says, once, why the model may not use a tool that is switched on.
func (t *turn) noteToolSearch(p plan) {
	if t.conv.searchNoted || !slices.ContainsFunc(p.tools, func(tool mcpconn.Tool) bool { return isOwnTool(tool) && tool.Name == manifest.ToolSearch.Name }) {
		return
	}
	t.conv.searchNoted = true
	t.note(fmt.Sprintf("The %d tools don't all fit, so the model must find some with %s. "+
		"If it does not, name the tool in your message, or offer fewer.", p.available, manifest.ToolSearch.Name))
}

func (t *turn) searchTools(trace *ToolCall) (*mcpconn.Result, error) {
	var args struct {
		Query string `json:"query"`
	}
	if json.Unmarshal([]byte(trace.Arguments), &args) != nil || strings.TrimSpace(args.Query) == "" {
		return nil, errors.New(`give some keywords, as {"query":"…"}`)
	}
	matches := rankTools(t.available(), args.Query)
	if len(matches) == 0 {
		return textResult("No tool matches. Try other words.")
	}
	lines := []string{"These tools can now be called:"}
	for _, tool := range matches[:min(len(matches), searchMatches)] {
		trace.Found = append(trace.Found, tool.Alias)
		summary := strings.Join(strings.Fields(tool.Description), " ")
		lines = append(lines, "- "+tool.Alias+": "+summary[:runeStart(summary, min(len(summary), 120))])
	}
	return textResult(lines...)
}

// rankTools orders the tools that match any word of the query. A rare word
// counts for more than a common one, and a word of the name for more than one of the description.
func rankTools(tools []mcpconn.Tool, query string) []mcpconn.Tool {
	const inName, inDescription, inSchema = 3, 1, 0.3
	type match struct {
		tool    mcpconn.Tool
		weights map[string]float64
		score   float64
	}
	wanted, holders := map[string]bool{}, map[string]int{}
	for _, word := range searchWords(query) {
		wanted[word] = true
	}
	var matches []match
	for _, tool := range tools {
		weights := map[string]float64{}
		weigh := func(text string, weight float64) {
			for _, word := range searchWords(text) {
				if wanted[word] {
					weights[word] = max(weights[word], weight)
				}
			}
		}
		weigh(tool.Name+" "+tool.Title, inName)
		weigh(tool.Server+" "+tool.Description, inDescription)
		weigh(string(tool.InputSchema), inSchema)
		for word := range weights {
			holders[word]++
		}
		if len(weights) > 0 {
			matches = append(matches, match{tool: tool, weights: weights})
		}
	}
	for i := range matches {
		m := &matches[i]
		for word, weight := range m.weights {
			m.score += weight * math.Log(1+float64(len(tools))/float64(holders[word]))
		}
		if strings.EqualFold(m.tool.Name, query) || strings.EqualFold(m.tool.Alias, query) {
			m.score = math.Inf(1)
		}
		m.score = math.Round(m.score * 1e6) // sums in map order differ in their last bits
	}
	slices.SortStableFunc(matches, func(a, b match) int { return cmp.Compare(b.score, a.score) })
	ranked := make([]mcpconn.Tool, len(matches))
	for i, m := range matches {
		ranked[i] = m.tool
	}
	return ranked
}

// searchWords splits at punctuation, at camelCase humps and around each Han character, and trims English endings.
func searchWords(text string) (words []string) {
	start, previous := 0, ' '
	cut := func(end int) {
		if end > start {
			words = append(words, stem(strings.ToLower(text[start:end])))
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
		if root, found := strings.CutSuffix(word, ending); found && len(root) >= 3 {
			return root
		}
	}
	return word
}
