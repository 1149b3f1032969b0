// Package eval measures how often a model does the right thing. It runs a case many
// times on the session's loop, with one thing changed or none, and judges each run. It is no API.
package eval

import (
	"cmp"
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/triptych/triptych/mcpconn"
	"github.com/triptych/triptych/provider/base/suggest"
	"github.com/triptych/triptych/session"
)

const (
	// Base is the name of the variant that changes nothing.
	Base = "base"
	// MaxRuns bounds how often one case runs on one model and variant.
	MaxRuns     = 100_000
	defaultRuns = 10
)

// A Suite is an eval file.
type Suite struct {
	File     string
	Runs     int
	Models   []string
	Variants []Variant // the first is [Base]
	Cases    []Case

	mentions []mention
}

// A mention is a tool's name, or a glob, on a line of the file.
type mention struct {
	name string
	line int
}

// A Case is a history for the model to go on from, and what it should then do.
type Case struct {
	Name    string
	History []session.Entry
	// Setup, if set, is what the first request had when it was recorded.
	Setup *Setup
	// FirstReply ends a run after one model call, and runs no tool.
	FirstReply bool
	// Results, unless nil, answer every call.
	Results []Recorded
	// Exact keeps a result from a call with further arguments, which might have changed it.
	Exact bool
	// Live lets a call that has no recorded result really run.
	Live   bool
	Expect Expect
	// Pass is the share of judged runs that must pass.
	Pass float64
}

// A Pattern matches the calls of a tool that have at least these arguments.
type Pattern struct {
	Tool      string `json:"tool"`
	Arguments string `json:"arguments,omitempty"` // a JSON object
}

// A Recorded result stands in for the calls that it matches.
type Recorded struct {
	Pattern
	Text    string
	IsError bool
}

// Expect is what a run must do to pass. The zero value passes every run.
type Expect struct {
	Calls    []Pattern      `json:"calls,omitempty"`
	InOrder  bool           `json:"in_order,omitempty"`
	Never    []string       `json:"never,omitempty"`
	Contains []string       `json:"contains,omitempty"`
	Matches  *regexp.Regexp `json:"matches,omitempty"`
	MaxCalls *int           `json:"max_calls,omitempty"`
}

// A Variant is a change to what the model is sent. What it leaves unset stays as the agent has it.
type Variant struct {
	Name         string   `json:"name"`
	SystemPrompt *string  `json:"system_prompt,omitempty"`
	Tools        Edits    `json:"tools,omitempty"`
	Offer        []string `json:"offer,omitzero"` // as [session.Agent.Tools]
	Effort       string   `json:"reasoning_effort,omitempty"`
	Temperature  *float64 `json:"temperature,omitempty"`
}

// Edits are changes to tools, by "tool" or "server/tool".
type Edits map[string]Edit

// An Edit replaces parts of a tool's definition.
type Edit struct {
	Description *string         `json:"description,omitempty"`
	InputSchema json.RawMessage `json:"input_schema,omitempty"`
}

// Apply returns tool as the model is to see it.
func (e Edits) Apply(tool mcpconn.Tool) mcpconn.Tool {
	for _, name := range [...]string{tool.Name, tool.Alias, tool.FullName()} {
		if edit := e[name]; edit.Description != nil {
			tool.Description = *edit.Description
		}
		if edit := e[name]; edit.InputSchema != nil {
			tool.InputSchema = edit.InputSchema
		}
	}
	return tool
}

// names reports whether a name or glob means the tool, as it would in --deny.
func names(glob string, tool mcpconn.Tool) bool {
	tool.AppOnly = false
	return session.Agent{Tools: []string{glob}}.Offers(tool)
}

// Check returns the first thing that one of the models cannot do, or the first mention of a tool that is
// not among tools, with its line. A misspelt name would make a case that can never pass, or never fail.
func (s *Suite) Check(models []Model, tools []mcpconn.Tool) error {
	if at := slices.IndexFunc(models, func(m Model) bool { return m.Remote }); at >= 0 {
		return s.checkRemote(models[at]) // Such an agent does not list its tools.
	}
	var known []string
	for _, tool := range tools {
		known = append(known, tool.Name)
	}
	for _, m := range s.mentions {
		if strings.Contains(m.name, "*") || isLoopTool(m.name) || slices.ContainsFunc(tools, func(t mcpconn.Tool) bool { return names(m.name, t) }) {
			continue
		}
		hint := suggest.Hint(m.name[strings.LastIndex(m.name, "/")+1:], known)
		return fmt.Errorf("%s:%d: no server has the tool %.60q%s", s.File, m.line, m.name, cmp.Or(hint, "; name its server with --mcp"))
	}
	return nil
}
