package session

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/triptych/triptych/mcpconn"
	"github.com/triptych/triptych/provider"
)

func rankedTool(name, description, properties string) mcpconn.Tool {
	return mcpconn.Tool{Server: "s", Name: name, Alias: name, Description: description, InputSchema: []byte(`{"type":"object","properties":{` + properties + `}}`)}
}

// rankedCatalog is too large for the windows of these tests.
func rankedCatalog() []mcpconn.Tool {
	tools := []mcpconn.Tool{
		rankedTool("manual", "Covers the invoice. "+strings.Repeat("It says much more besides. ", 30), ""),
		rankedTool("pack_bag", "Suggests clothes for the weather.", ""),
		rankedTool("get_weather", "Gives the forecast for a city.", `"unit":{"type":"string","enum":["celsius"]}`),
		rankedTool("listAddresses", "Shows what is in the book.", ""),
		rankedTool("pay", "Settles an invoice.", `"iban":{"type":"string","description":"The account"}`),
		rankedTool("translate", "翻译文本", ""),
	}
	for i := range 200 {
		tools = append(tools, rankedTool(fmt.Sprint("get_report_", i), "Gets a report.", ""))
	}
	return tools
}

func TestPromptsMatchTools(t *testing.T) {
	index := newToolIndex(rankedCatalog())
	for _, c := range []struct{ why, prompt, want string }{
		{"a name outranks a description", "What is the weather?", "get_weather pack_bag"},
		{"a common word brings no crowd", "Get me the forecast and the weather", "get_weather pack_bag"},
		{"endings and humps", "Her address", "listAddresses"},
		{"plurals", "Two cities", "get_weather"},
		{"a short description outranks a long one", "The invoices", "pay manual"},
		{"a parameter's name", "Use this IBAN", "pay"},
		{"a parameter's values", "In Celsius", "get_weather"},
		{"Chinese", "请翻译这句话", "translate"},
		{"stop words", "What is it for?", ""},
		{"a schema's keywords", "A string of the object type", ""},
		{"an exact name", "get_report_77", "get_report_77"},
	} {
		if got := strings.Join(bestMatches(index, c.prompt), " "); got != c.want {
			t.Errorf("%s: %q matches %q, want %q", c.why, c.prompt, got, c.want)
		}
	}
	if got := bestMatches(index, "A report"); len(got) != promptMatches {
		t.Errorf("200 equal tools gave %q", got)
	}
}

func TestTheOfferFollowsPromptsAndHoldsWithinATurn(t *testing.T) {
	var path []*Entry
	prompt := func(text string) Entry { return Prompt{Text: text}.entry() }
	steered := prompt("Mind the invoice too")
	steered.Steered = true
	pasted := strings.Repeat("zz ", promptEndBytes)
	for _, step := range []struct {
		why   string
		entry Entry
		want  string
	}{
		{"a greeting", prompt("Hello"), ""},
		{"a question after a paste", prompt(pasted + "invoice " + pasted + "What is the weather?"), "pack_bag get_weather"},
		{"a call within the turn", Entry{Kind: KindResult, Tool: &ToolCall{Server: "s", Name: "pack_bag"}}, "pack_bag get_weather"},
		{"a message within the turn", steered, "pack_bag get_weather"},
		{"a follow-up", prompt("And in Rome?"), "pack_bag get_weather"},
		{"a used tool outlasts a matched one", prompt("Her address, then pay"), "pack_bag listAddresses pay"},
	} {
		path = append(path, &step.entry)
		var offered []string
		for _, tool := range fitTools(rankedCatalog(), path, provider.ModelInfo{MaxTools: 4}, false) {
			offered = append(offered, tool.Alias)
		}
		if want := append(strings.Fields(step.want), "tool_search"); !slices.Equal(offered, want) {
			t.Errorf("%s: %q are offered, want %q", step.why, offered, want)
		}
	}
}

func BenchmarkFitTools(b *testing.B) {
	var tools []mcpconn.Tool
	for i := range 1000 {
		tools = append(tools, rankedTool(fmt.Sprint("report_", i), strings.Repeat(fmt.Sprintf("Builds report number %d for a region. ", i), 4), `"region":{"type":"string"}`))
	}
	path := []*Entry{new(Prompt{Text: "Build the report for the north"}.entry())}
	for b.Loop() {
		fitTools(tools, path, provider.ModelInfo{Window: 8192}, false)
	}
}
