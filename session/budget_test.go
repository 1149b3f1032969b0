package session_test

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/triptych/triptych/mcpconn"
	"github.com/triptych/triptych/provider"
	"github.com/triptych/triptych/provider/providertest"
	"github.com/triptych/triptych/session"
)

func reportTools(n int) (tools []mcpconn.FuncTool) {
	for i := range n {
		tools = append(tools, mcpconn.Func(fmt.Sprint("report_", i), strings.Repeat(fmt.Sprintf("Builds report number %d. ", i), 4),
			func(context.Context, nothing) (string, error) { return fmt.Sprint("report ", i), nil }))
	}
	return tools
}

func TestAThousandToolsWorkInASmallWindow(t *testing.T) {
	if testing.Short() {
		t.Skip("it is large")
	}
	script := []providertest.Reply{calling(`tool_search {"query":"reports numbered 777"}`), calling("report_777 {}")}
	for i := range 30 {
		script = append(script, calling(fmt.Sprintf(`tool_search {"query":"report_%d"}`, 100+i*10)))
	}
	model := providertest.New(t, append(script, providertest.Text("ok"))...)
	model.SetModels(provider.ModelInfo{ID: providertest.Model, Window: 8192})
	agent := agentWith(t, model, reportTools(1000)...)
	agent.MaxIterations = 40
	conv := open(t, agent)
	send(t, conv, "go")

	requests := model.Requests()
	expect(t, "the tools at first", requests[0].ToolNames(), []string{"tool_search"})
	expect(t, "the found tool is offered", slices.Contains(requests[1].ToolNames(), "report_777"), true)
	expect(t, "its result", requests[2].Results()[1], "report 777")
	last := lastRequest(model).ToolNames()
	if !slices.Contains(last, "report_390") {
		t.Errorf("the newest find is not among %v", last)
	}
	budget, cost := conv.Budget(t.Context()), 0
	for _, tool := range budget.Tools {
		cost += session.ToolTokens(tool)
	}
	if cost > 8192/4 || budget.Searchable+len(budget.Tools)-1 != 1000 {
		t.Errorf("the tools cost %d tokens, with %d more to search", cost, budget.Searchable)
	}
}

func TestTheLeastRecentlyUsedToolMakesRoom(t *testing.T) {
	model := providertest.New(t, calling("report_1 {}"), calling("report_2 {}"), calling("report_1 {}"), calling("report_3 {}"), providertest.Text("ok"))
	agent := agentWith(t, model, reportTools(50)...)
	agent.ContextWindow, agent.Compaction = 4*(90+2*session.ToolTokens(agent.Hub.Tools()[1])), session.CompactOff
	send(t, open(t, agent), "go")
	expect(t, "the tools", lastRequest(model).ToolNames(), []string{"report_1", "report_3", "tool_search"})
}

func TestAToolThatAPromptNamesIsOfferedIfItFits(t *testing.T) {
	model := providertest.New(t)
	huge := mcpconn.Func("please", strings.Repeat("Does it all. ", 400), func(context.Context, nothing) (string, error) { return "", nil })
	agent := agentWith(t, model, append(reportTools(50), huge)...)
	agent.ContextWindow = 2000
	conv := open(t, agent)
	send(t, conv, "please run `report_7`.")
	expect(t, "the tools", lastRequest(model).ToolNames(), []string{"report_7", "tool_search"})
	send(t, conv, "Again")
	expect(t, "the tools in the next turn", lastRequest(model).ToolNames(), []string{"report_7", "tool_search"})
	if notes := ofKind(conv, session.KindNote); len(notes) != 1 || !strings.Contains(notes[0].Message.Content, "The 51 tools don't all fit") {
		t.Errorf("the notes are %+v", notes)
	}
}

func TestMoreToolsThanAProviderTakes(t *testing.T) {
	for count, want := range map[int]int{128: 128, 129: 1} {
		model := providertest.New(t)
		send(t, open(t, agentWith(t, model, reportTools(count)...)), "go")
		expect(t, "the tools offered", len(lastRequest(model).Tools), want)
	}
}

func TestAnOversizedResultIsClippedAndCanBeReadOn(t *testing.T) {
	whole := "HEAD" + strings.Repeat("é", 3000) + "MIDDLE" + strings.Repeat("x", 1_000_000) + "TAIL"
	flood := mcpconn.Func("flood", "", func(context.Context, nothing) (string, error) { return whole, nil })
	model := providertest.New(t, calling("flood {}"), providertest.Func(func(r providertest.Request) providertest.Reply {
		return calling("read_result " + regexp.MustCompile(`\{"id".*?\}`).FindString(r.Last()))
	}), providertest.Text("ok"))
	agent := agentWith(t, model, flood)
	agent.ContextWindow = 8192
	conv := open(t, agent)
	send(t, conv, "go")

	results := lastRequest(model).Results()
	if first := results[0]; len(first) > 8192 || !strings.HasPrefix(first, "HEAD") || !strings.HasSuffix(first, "TAIL") || strings.Contains(first, "MIDDLE") {
		t.Errorf("the model received %d bytes: %.80q", len(first), first)
	}
	expectIn(t, results[1], "MIDDLE", "read_result")
	kept, err := mcpconn.ParseResult(ofKind(conv, session.KindResult)[0].Tool.Result)
	if err != nil || kept.Text() != whole {
		t.Errorf("the trace lost some of it: %v", err)
	}
}

// smallModel has a window of so many tokens of four bytes, and refuses more in the given words.
func smallModel(window int, refusal string, otherwise func(providertest.Request) providertest.Reply) providertest.Reply {
	return providertest.Func(func(r providertest.Request) providertest.Reply {
		switch {
		case len(r.Body) > window*4:
			return providertest.Fail(400, refusal)
		case strings.HasPrefix(r.Messages[0].Content, "You summarise"):
			return providertest.Text("THE GIST")
		}
		return otherwise(r)
	})
}

func wordy(providertest.Request) providertest.Reply {
	return providertest.Text(strings.Repeat("word ", 200))
}

func TestALongChatKeepsFitting(t *testing.T) {
	for name, c := range map[string]struct {
		window     int
		compaction session.Compaction
		refusal    string
		summarised bool
	}{
		"a known window":           {2000, session.CompactSummary, "must not happen", true},
		"a sliding window":         {2000, session.CompactWindow, "must not happen", false},
		"an overflow that says":    {0, "", "This model's maximum context length is 2000 tokens", true},
		"an overflow that doesn't": {0, "", "Please reduce the length of the messages", true},
	} {
		t.Run(name, func(t *testing.T) {
			model := providertest.New(t, smallModel(2000, c.refusal, wordy))
			agent := agentWith(t, model, echoTool())
			agent.ContextWindow, agent.Compaction = c.window, c.compaction
			conv := open(t, agent)
			for i := range 30 {
				send(t, conv, fmt.Sprint("prompt ", i))
			}
			body := string(lastRequest(model).Body)
			expect(t, "has the summary, the first prompt, the last two",
				[]bool{strings.Contains(body, "THE GIST"), strings.Contains(body, "prompt 0"), strings.Contains(body, "prompt 28"), strings.Contains(body, "prompt 29")},
				[]bool{c.summarised, false, true, true})
			expect(t, "the whole history", len(conv.Messages()), 60)
			if n := len(ofKind(conv, session.KindSummary)); n > 10 {
				t.Errorf("it compacted %d times", n)
			}
		})
	}
}

func TestOneLongTurnKeepsItsPromptAndItsCallsWhole(t *testing.T) {
	calls := 0
	model := providertest.New(t, smallModel(2000, "must not happen", func(providertest.Request) providertest.Reply {
		if calls++; calls == 25 {
			return providertest.Text("done")
		}
		return calling(`echo {"text":"` + strings.Repeat("x", 300) + `"}`)
	}))
	agent := agentWith(t, model, echoTool())
	agent.ContextWindow, agent.MaxIterations = 2000, 25
	expect(t, "the answer", send(t, open(t, agent), "THE TASK").Text, "done")
	expectIn(t, lastRequest(model).Messages[0].Content, "THE GIST", "THE TASK")
}

func TestAnOverflowThatNothingCuresIsAnError(t *testing.T) {
	model := providertest.New(t, smallModel(500, "maximum context length is 500 tokens", wordy))
	_, err := open(t, agentWith(t, model, echoTool())).Chat(t.Context(), strings.Repeat("long ", 2000))
	if !errors.Is(err, provider.ErrOverflow) || len(model.Requests()) != 1 {
		t.Errorf("got %v after %d requests", err, len(model.Requests()))
	}
}

func TestReportedUsageCorrectsTheEstimate(t *testing.T) {
	model := providertest.New(t, providertest.Text("ok").Usage(provider.Usage{Input: 3000, Output: 1}))
	conv := open(t, agentWith(t, model, echoTool()))
	send(t, conv, "hi")
	if total := conv.Budget(t.Context()).Total; total < 3000 || total > 3020 {
		t.Errorf("the next request is put at %d tokens", total)
	}
}

func TestCompactByHand(t *testing.T) {
	model := providertest.New(t, smallModel(100_000, "", wordy))
	conv := open(t, agentWith(t, model, echoTool()))
	if err := conv.Compact(t.Context(), nil); !errors.Is(err, session.ErrNothingToDo) {
		t.Errorf("on an empty chat, got %v", err)
	}
	send(t, conv, "the valve is mauve")
	if err := conv.Compact(t.Context(), nil); err != nil {
		t.Fatal(err)
	}
	expectIn(t, lastRequest(model).Last(), "the valve is mauve")
	send(t, conv, "next")
	expect(t, "the request", session.Messages(lastRequest(model).Messages).String(),
		"user: [Summary of the earlier conversation]\nTHE GIST\n[End of the summary]\n\nnext\n")
}
