package provider

import (
	"math"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/triptych/triptych/provider/internal/errtext"
)

func (d *chatDecoder) citeAll(citations gjson.Result) {
	for _, citation := range citations.Array() {
		d.cite(citation)
	}
}

// readExecuted reports the tools that Groq runs itself. Each comes once as it starts, and again with its output.
func (d *chatDecoder) readExecuted(tools gjson.Result) {
	for _, tool := range tools.Array() {
		output := tool.Get("output")
		d.remoteCall(RemoteCall{
			ID: "executed-" + tool.Get("index").Raw, Name: tool.Get("type").Str, Arguments: tool.Get("arguments").String(),
			Result: output.String(), Done: output.Type != gjson.Null,
		})
		d.citeAll(tool.Get("search_results.results"))
	}
}

// filteredFor names the categories for which Azure's filter withheld a reply.
func filteredFor(results gjson.Result) string {
	var categories []string
	for category, result := range results.ForEach {
		if result.Get("filtered").Bool() {
			categories = append(categories, category.Str)
		}
	}
	if len(categories) == 0 {
		return ""
	}
	return errtext.OneLine("filtered for " + strings.Join(categories, ", "))
}

// perSecond returns 0 for figures that make no sense, so that a speed can always be stored as JSON.
func perSecond(tokens, seconds float64) float64 {
	if speed := tokens / seconds; speed > 0 && speed < math.MaxInt32 {
		return speed
	}
	return 0
}
