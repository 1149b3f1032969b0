package session

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/triptych/triptych/mcpconn"
	"github.com/triptych/triptych/mcpconn/builtin/manifest"
	"github.com/triptych/triptych/provider"
	"github.com/triptych/triptych/provider/base/runes"
)

const (
	searchMatches = 5
	promptMatches = 8
	// The tools that match the prompts of matchedTurns stay on offer while there is room.
	matchedTurns   = 16
	promptEndBytes = 1000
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
// provider's count. Else it returns tool_search and those most likely to be
// needed, in the catalog's order so that the request changes no more than it must.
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
	for _, alias := range byNeed(available, path, tokens) {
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

// byNeed lists the aliases of the tools that are likely to be needed, likeliest first: those called, found,
// named in a prompt or matching the turn's prompt, newest first; our built-in ones; and those matching
// earlier prompts. Words may match by chance, so they count only for a tool of at most maxTokens.
func byNeed(available []mcpconn.Tool, path []*Entry, maxTokens int) (aliases []string) {
	type identity struct{ server, name string }
	aliasOf := make(map[identity]string, len(available))
	named := make(map[string][]string, len(available))
	var fitting []mcpconn.Tool
	var builtin, earlier []string
	for _, tool := range available {
		aliasOf[identity{tool.Server, tool.Name}] = tool.Alias
		if ToolTokens(tool) <= maxTokens {
			named[tool.Name], fitting = append(named[tool.Name], tool.Alias), append(fitting, tool)
		}
		if tool.Builtin {
			builtin = append(builtin, tool.Alias)
		}
	}
	index, turns := newToolIndex(fitting), 0
	for _, e := range slices.Backward(path) {
		if e.Kind == KindResult {
			aliases = append(append(aliases, e.Tool.Found...), aliasOf[identity{e.Tool.Server, e.Tool.Name}])
		}
		if e.Kind != KindPrompt {
			continue
		}
		text := ownWords(e.Message.Content)
		for word := range strings.FieldsSeq(text) {
			aliases = append(aliases, named[strings.Trim(word, "\"'`().,:;!?")]...)
		}
		// A message that joins a turn brings no matches, since a change of tools empties the prompt cache.
		if e.Steered {
			continue
		}
		if turns++; turns == 1 {
			aliases = append(aliases, bestMatches(index, text)...)
		} else if turns <= matchedTurns {
			earlier = append(earlier, bestMatches(index, text)...)
		}
	}
	return slices.Concat(aliases, builtin, earlier)
}

// ownWords returns a prompt's two ends. What lies between is likely pasted.
func ownWords(prompt string) string {
	if len(prompt) <= 2*promptEndBytes {
		return prompt
	}
	return prompt[:promptEndBytes] + "\n" + prompt[len(prompt)-promptEndBytes:]
}

// bestMatches leaves out what is far behind the best, since each stray tool can mislead a small model.
func bestMatches(index toolIndex, prompt string) (aliases []string) {
	matches := index.rank(prompt)
	for _, m := range matches[:min(len(matches), promptMatches)] {
		if m.score >= matches[0].score/5 {
			aliases = append(aliases, m.tool.Alias)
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
	t.note(fmt.Sprintf("The %d tools don't all fit, so the model gets those that match your message, and %s. "+
		"If it misses one, name the tool in your message, or offer fewer.", p.available, manifest.ToolSearch.Name))
}

func (t *turn) searchTools(trace *ToolCall) (*mcpconn.Result, error) {
	var args struct {
		Query string `json:"query"`
	}
	if json.Unmarshal([]byte(trace.Arguments), &args) != nil || strings.TrimSpace(args.Query) == "" {
		return nil, errors.New(`give some keywords, as {"query":"…"}`)
	}
	matches := newToolIndex(t.available()).rank(args.Query)
	if len(matches) == 0 {
		return textResult("No tool matches. Try other words.")
	}
	lines := []string{"These tools can now be called:"}
	for _, m := range matches[:min(len(matches), searchMatches)] {
		tool := m.tool
		trace.Found = append(trace.Found, tool.Alias)
		summary := strings.Join(strings.Fields(tool.Description), " ")
		lines = append(lines, "- "+tool.Alias+": "+runes.Head(summary, 120))
	}
	return textResult(lines...)
}
