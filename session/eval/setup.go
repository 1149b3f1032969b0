package eval

import (
	"bytes"
	"context"
	"encoding/json"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/triptych/triptych/mcpconn"
	"github.com/triptych/triptych/mcpconn/builtin/manifest"
	"github.com/triptych/triptych/provider"
	"github.com/triptych/triptych/provider/schema"
	"github.com/triptych/triptych/session"
)

// A Setup is what a recorded request had beside its history. A run that has one sends that
// request again, whatever has changed since. [Differences] tells whether it succeeded.
type Setup struct {
	model string
	// system is the whole system message, or nil if it is unknown. It starts with prompt.
	system *string
	prompt string
	tools  []provider.Tool // nil if they are unknown

	effort      string
	temperature *float64
	maxTokens   int
}

// ReadSetup reads the body of a request in any wire format. What that does not tell is as the agent has it.
func ReadSetup(body []byte, agent session.Agent) *Setup {
	fields := gjson.ParseBytes(body).Map()
	s := &Setup{model: fields["model"].Str, effort: agent.Effort, temperature: agent.Temperature, maxTokens: agent.MaxTokens}
	// The agent's parameters replace our fields, so those fields say nothing of its settings.
	ours := func(names ...string) bool {
		return !slices.ContainsFunc(names, func(name string) bool { return agent.Params[name] != nil })
	}
	if ours("temperature") {
		if s.temperature = nil; fields["temperature"].Exists() {
			s.temperature = new(fields["temperature"].Num)
		}
	}
	if limits := []string{"max_tokens", "max_completion_tokens", "max_output_tokens"}; ours(limits...) {
		s.maxTokens = 0
		for _, name := range limits {
			s.maxTokens += int(fields[name].Int())
		}
	}
	if ours("reasoning_effort", "reasoning", "output_config", "thinking", "chat_template_kwargs") {
		s.effort = readEffort(fields, agent.Effort)
	}

	// A record has no secrets, and an endpoint that cannot carry tools has them in the system message.
	system := readSystem(fields)
	toolsAsText := !fields["tools"].Exists() && strings.Contains(system, "<tools>")
	const hidden = "[redacted]"
	if !toolsAsText && ours("system") && !strings.Contains(system, hidden) {
		s.system, s.prompt = &system, system
		if agent.SystemPrompt != "" && strings.HasPrefix(system, agent.SystemPrompt+"\n") {
			s.prompt = agent.SystemPrompt
		}
	}
	if !toolsAsText && ours("tools") && !strings.Contains(fields["tools"].Raw, hidden) {
		s.tools = readTools(fields["tools"])
	}
	return s
}

func readEffort(fields map[string]gjson.Result, otherwise string) string {
	for _, level := range []gjson.Result{fields["reasoning_effort"], fields["reasoning"].Get("effort"), fields["output_config"].Get("effort")} {
		if level.Str != "" {
			return level.Str
		}
	}
	switch {
	case fields["thinking"].Get("type").Str == "disabled", fields["reasoning"].Get("enabled").Raw == "false",
		fields["chat_template_kwargs"].Get("enable_thinking").Raw == "false":
		return "none"
	case fields["thinking"].Exists() || fields["reasoning"].Exists(): // It is a budget in tokens.
		return otherwise
	}
	return "off"
}

func readSystem(fields map[string]gjson.Result) string {
	for _, history := range []string{"messages", "input"} {
		if first := fields[history].Get("0"); first.Get("role").Str == string(provider.RoleSystem) {
			return first.Get("content").Str
		}
	}
	return fields["system"].Get("0.text").Str
}

func readTools(sent gjson.Result) []provider.Tool {
	tools := []provider.Tool{}
	for _, tool := range sent.Array() {
		if function := tool.Get("function"); function.Exists() {
			tool = function
		}
		parameters := tool.Get("parameters").Raw + tool.Get("input_schema").Raw
		tools = append(tools, provider.Tool{Name: tool.Get("name").Str, Description: tool.Get("description").Str, Parameters: json.RawMessage(parameters)})
	}
	return tools
}

// HasTools reports whether the request's tools are known.
func (s *Setup) HasTools() bool { return s != nil && s.tools != nil }

// WithoutTools returns a set-up that takes the servers' tools as they are now. If the
// agent's prompt is the recorded one, it takes the servers' instructions too.
func (s *Setup) WithoutTools(agent session.Agent) *Setup {
	if s == nil {
		return nil
	}
	without := *s
	if without.tools = nil; s.prompt == agent.SystemPrompt {
		without.system = nil
	}
	return &without
}

func (s *Setup) find(alias string) (provider.Tool, bool) {
	if s != nil {
		if at := slices.IndexFunc(s.tools, func(t provider.Tool) bool { return t.Name == alias }); at >= 0 {
			return s.tools[at], true
		}
	}
	return provider.Tool{}, false
}

// Tool returns a tool as it was defined then. A schema that was only mended for the endpoint stays as its author wrote it.
func (s *Setup) Tool(now mcpconn.Tool) mcpconn.Tool {
	sent, found := s.find(now.Alias)
	if !found {
		return now
	}
	now.Description = sent.Description
	for dialect := schema.Common; dialect <= schema.Plain; dialect++ {
		if canonical(gjson.ParseBytes(schema.Mend(now.InputSchema, dialect))) == canonical(gjson.ParseBytes(sent.Parameters)) {
			return now
		}
	}
	now.InputSchema = sent.Parameters
	return now
}

// Outdated reports whether a tool of the request has changed or gone.
func (s *Setup) Outdated(now []mcpconn.Tool) bool {
	return s.HasTools() && slices.ContainsFunc(s.tools, func(sent provider.Tool) bool {
		at := slices.IndexFunc(now, func(t mcpconn.Tool) bool { return t.Alias == sent.Name })
		if at < 0 {
			return !isLoopTool(sent.Name)
		}
		then := s.Tool(now[at])
		return then.Description != now[at].Description || !bytes.Equal(then.InputSchema, now[at].InputSchema)
	})
}

// Apply returns the agent with the recorded settings, which the variant is then to change. A nil set-up changes nothing.
func (s *Setup) Apply(agent session.Agent, v Variant) session.Agent {
	if s == nil {
		return agent
	}
	// The limit of tokens, and the lack of an effort, may be ways of the model's own.
	sameModel := agent.Model != nil && agent.Model.Name() == s.model
	if agent.Temperature = s.temperature; sameModel || s.effort != "off" {
		agent.Effort = s.effort
	}
	if s.system != nil {
		agent.SystemPrompt = s.prompt
	}
	if _, searching := s.find(manifest.ToolSearch.Name); s.tools != nil && !searching {
		agent.Tools, agent.Hidden = []string{}, nil
		for _, tool := range s.tools {
			agent.Tools = append(agent.Tools, tool.Name)
		}
	}
	if agent.Compaction != session.CompactOff {
		agent.Compaction = session.CompactWindow // A summary would be a model call that nobody asked for.
	}
	agent.Interceptors = append(slices.Clip(agent.Interceptors), session.Interceptor{
		Model: func(ctx context.Context, request provider.Request, next session.ModelFunc) (provider.Reply, error) {
			if sameModel {
				request.MaxTokens = s.maxTokens
			}
			request.Messages, request.Tools = s.withSystem(request.Messages, v), s.withTools(request.Tools, v)
			return next(ctx, request)
		},
	})
	return agent
}

func (s *Setup) withSystem(messages []provider.Message, v Variant) []provider.Message {
	if s.system == nil {
		return messages
	}
	if len(messages) > 0 && messages[0].Role == provider.RoleSystem {
		messages = messages[1:]
	}
	system := *s.system
	if v.SystemPrompt != nil {
		system = strings.TrimLeft(*v.SystemPrompt+system[len(s.prompt):], "\n")
	}
	if system == "" {
		return messages
	}
	return slices.Concat([]provider.Message{{Role: provider.RoleSystem, Content: system}}, messages)
}

func (s *Setup) withTools(planned []provider.Tool, v Variant) []provider.Tool {
	if s.tools != nil && v.Offer == nil {
		return s.tools
	}
	planned = slices.Clone(planned)
	for i, tool := range planned {
		if sent, found := s.find(tool.Name); found {
			planned[i] = sent
		}
	}
	return planned
}

// Differences names the fields in which two requests' bodies differ. It is empty only if they are the same bytes.
func Differences(a, b string) (fields []string) {
	if a == b {
		return nil
	}
	these, those := gjson.Parse(a).Map(), gjson.Parse(b).Map()
	for _, side := range []map[string]gjson.Result{these, those} {
		for name := range side {
			if these[name].Raw != those[name].Raw {
				fields = append(fields, name)
			}
		}
	}
	if fields == nil {
		return []string{"the order of its fields"}
	}
	slices.Sort(fields)
	return slices.Compact(fields)
}
