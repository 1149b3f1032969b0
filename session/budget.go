package session

import (
	"context"
	"slices"

	"github.com/triptych/triptych/mcpconn"
	"github.com/triptych/triptych/provider"
)

// No tokenizer suits every model, so we count bytes and let reported usage correct us.
const (
	messageOverhead = 4
	toolOverhead    = 12
	imageTokens     = 1000
	// smallRequest fits any window, so it is sent without first asking the endpoint for that.
	smallRequest = 500
)

func bytesToTokens(bytes int) int { return (bytes*2 + 6) / 7 }

func textTokens(text string) int { return bytesToTokens(len(text)) }

// ToolTokens estimates what offering a tool adds to each request.
func ToolTokens(tool mcpconn.Tool) int {
	return toolOverhead + bytesToTokens(len(tool.Alias)+len(tool.Description)+len(tool.InputSchema))
}

func messageTokens(m provider.Message) int {
	tokens := messageOverhead + textTokens(m.Content) + len(m.Images)*imageTokens
	for _, call := range m.ToolCalls {
		tokens += toolOverhead + bytesToTokens(len(call.Name)+len(call.Arguments))
	}
	if len(m.ToolCalls) > 0 { // the reasoning behind calls is sent back
		tokens += textTokens(m.Reasoning)
	}
	return tokens
}

func requestTokens(request provider.Request) (tokens int) {
	for _, m := range request.Messages {
		tokens += messageTokens(m)
	}
	for _, tool := range request.Tools {
		tokens += toolOverhead + bytesToTokens(len(tool.Name)+len(tool.Description)+len(tool.Parameters))
	}
	return tokens
}

// calibratedTokens corrects our estimate by the ratio of the last request's reported tokens to its estimated ones.
func calibratedTokens(counted int, path []*Entry, model string) int {
	for _, e := range slices.Backward(path) {
		call := e.Model
		if e.Kind != KindReply || call.Name != model || call.Estimated || call.Counted == 0 || call.Usage.Input == 0 {
			continue
		}
		// An endpoint that silently cuts prompts reports too little.
		reported := max(call.Usage.Input, call.Counted/2)
		ratio := float64(reported) / float64(call.Counted)
		if counted <= call.Counted {
			return int(float64(counted) * ratio)
		}
		return reported + int(float64(counted-call.Counted)*min(max(ratio, 0.75), 1.5))
	}
	return counted
}

// limits asks the endpoint about the model, and adds what the agent and past overflows say.
func (t *turn) limits(ctx context.Context) provider.ModelInfo {
	var info provider.ModelInfo
	if describer, ok := t.agent.Model.(provider.Describer); ok {
		info, _ = describer.Describe(ctx) // an endpoint that won't say leaves it unknown
	}
	info.Window = smallestKnown(info.Window, t.knownWindow())
	return info
}

func (t *turn) knownWindow() int {
	return smallestKnown(t.agent.ContextWindow, t.learnt().window)
}

func (t *turn) modelName() string {
	if t.agent.Model == nil {
		return ""
	}
	return t.agent.Model.Name()
}

func smallestKnown(a, b int) int {
	if a <= 0 || b > 0 && b < a {
		return max(b, 0)
	}
	return a
}

// A plan is the next request, and how it was arrived at.
type plan struct {
	path         []*Entry
	limits       provider.ModelInfo
	view         view
	images       imageSet
	instructions []Instruction

	fitted    view // the view, with its results and images as they are sent
	readable  bool // read_result has something to give
	request   provider.Request
	tools     []mcpconn.Tool
	available int // tools that could be offered
	tokens    int
	window    int
}

func (t *turn) plan(ctx context.Context) plan {
	p := t.planFor(ctx, provider.ModelInfo{Window: t.knownWindow()})
	if p.tokens > smallRequest {
		if info := t.limits(ctx); info.Window != p.window || info.MaxTools != 0 && p.available > min(info.MaxTools, usualMaxTools) {
			p = t.planFor(ctx, info)
		}
	}
	return p
}

func (t *turn) planFor(ctx context.Context, limits provider.ModelInfo) plan {
	p := plan{path: t.conv.heldPath(), limits: limits, window: limits.Window}
	p.view = viewOf(p.path)
	p.images = chooseImages(p.view.entries, p.window, t.learnt().imageBytes)
	if t.loadWindow(ctx, p) {
		p.view = viewOf(p.path)
	}
	p.instructions = t.instructions(ctx, p)
	return t.withResultRoom(p, resultRoom(p.window))
}

// withResultRoom makes the plan's request, in which the results of one reply share so many bytes.
func (t *turn) withResultRoom(p plan, room int) plan {
	agent, available := t.agent, t.available()
	p.fitted = view{p.view.summary, slices.Clone(p.view.entries)}
	clipped := fitResults(p.fitted.entries, room)
	hidden := p.images.apply(p.fitted.entries, len(available) > 0)
	p.readable = clipped || hidden || t.conv.readerOffered.Load() || slices.ContainsFunc(p.path, needsReader)
	p.available, p.tools = len(available), fitTools(available, p.path, p.limits, p.readable)
	p.request = provider.Request{
		Messages: instructed(withSystem(agent, p.path, p.fitted.forModel()), p.instructions), Tools: ToolsFor(p.tools), ConversationID: t.conv.id, Branch: t.conv.branchName(),
		Effort: agent.Effort, ThinkingBudget: agent.ThinkingBudget, Temperature: agent.Temperature, MaxTokens: agent.MaxTokens, Params: agent.Params,
	}
	p.tokens = calibratedTokens(requestTokens(p.request), p.path, t.modelName())
	return p
}

func (t *turn) available() []mcpconn.Tool {
	return slices.DeleteFunc(slices.Clone(t.agent.catalog()), func(tool mcpconn.Tool) bool { return !t.agent.Offers(tool) })
}

func (p plan) byAlias() map[string]mcpconn.Tool {
	tools := make(map[string]mcpconn.Tool, len(p.tools))
	for _, tool := range p.tools {
		tools[tool.Alias] = tool
	}
	return tools
}

func (p plan) measured() Measured {
	return Measured{Tokens: p.tokens, Window: p.window, Estimated: true}
}

func (t *turn) measure(ctx context.Context) { t.emit(t.plan(ctx).measured()) }

// A Budget is an estimate of what the next request holds, in tokens.
type Budget struct {
	Window int // 0 if unknown
	// Total is corrected by the usage last reported, so the parts may not add up to it.
	Total                    int
	System, Summary, History int
	// Instructions are part of System.
	Instructions []Instruction
	// Tools are those offered; [ToolTokens] gives the cost of each.
	Tools []mcpconn.Tool
	// Searchable counts the further tools that the model reaches through tool_search.
	Searchable int
}

// Budget breaks down the next request. It may ask the endpoint for the window.
func (c *Conversation) Budget(ctx context.Context) Budget {
	t := c.newTurn(ctx, nil)
	p := t.planFor(ctx, t.limits(ctx))
	b := Budget{Window: p.window, Total: p.tokens, Summary: textTokens(p.view.summaryText()), Tools: p.tools, Searchable: p.available, Instructions: p.instructions}
	for _, m := range p.request.Messages {
		if m.Role == provider.RoleSystem {
			b.System += messageTokens(m)
		} else {
			b.History += messageTokens(m)
		}
	}
	b.History -= b.Summary
	for _, tool := range p.tools {
		if !isOwnTool(tool) {
			b.Searchable--
		}
	}
	return b
}
