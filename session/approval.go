package session

import (
	"encoding/json"
	"slices"
	"strings"

	"github.com/triptych/triptych/mcpconn"
)

// Rules decide tool calls without asking. Each is a glob on "tool" or
// "server/tool", in which * matches any characters. Deny wins over the rest.
type Rules struct {
	Allow, Deny []string
	AllowAll    bool
}

// An Approval is a call that waits for a [Decision].
type Approval struct {
	Tool      mcpconn.Tool
	Arguments json.RawMessage
}

// A Decision answers an [Approval].
type Decision struct {
	Allow bool
	// Arguments, if set, replace the model's.
	Arguments json.RawMessage
	// By says who decided, for the trace.
	By string
	// Reason is what the model is told of a refusal.
	Reason string
}

// builtinNames mean our own tools in an allow rule even while those are off, so
// that no server gains by naming a tool after one.
var builtinNames = []string{
	"bash", "readfile", "webfetch", searchToolName, readToolName,
	"memory.add", "memory.search", "knowledge.search", "knowledge.query", "data.query", "data.search",
}

// decide applies the rules; decided is false if none covers the tool.
func (r Rules) decide(tool mcpconn.Tool) (d Decision, decided bool) {
	for _, glob := range r.Deny {
		if matchesTool(glob, tool) {
			return Decision{By: "deny rule " + glob, Reason: "the user's rules forbid this tool"}, true
		}
	}
	for _, glob := range r.Allow {
		if allowsTool(glob, tool) {
			return Decision{Allow: true, By: "allow rule " + glob}, true
		}
	}
	return Decision{Allow: true, By: "all are allowed"}, r.AllowAll
}

// allowsTool is stricter than matchesTool, because a server picks its tools' names.
func allowsTool(glob string, tool mcpconn.Tool) bool {
	switch {
	case slices.Contains(builtinNames, glob):
		return tool.Builtin && tool.Name == glob
	case strings.Contains(glob, "/"):
		server, name, _ := strings.Cut(glob, "/")
		return matchGlob(server, tool.Server) && matchGlob(name, tool.Name)
	}
	return matchesTool(glob, tool)
}

func matchesTool(glob string, tool mcpconn.Tool) bool {
	return matchGlob(glob, tool.Name) || matchGlob(glob, tool.Alias) ||
		strings.Contains(glob, "/") && matchGlob(glob, tool.FullName())
}

// Offers reports whether [Agent.Tools] and [Agent.Hidden] let a model use the tool.
func (a Agent) Offers(tool mcpconn.Tool) bool {
	if len(a.Hidden) > 0 && slices.Contains(a.Hidden, tool.FullName()) {
		return false
	}
	return a.Tools == nil || slices.ContainsFunc(a.Tools, func(glob string) bool { return matchesTool(glob, tool) })
}

// matchGlob differs from path.Match in that * crosses slashes and nothing else is special.
func matchGlob(glob, text string) bool {
	head, rest, wild := strings.Cut(glob, "*")
	if !wild {
		return glob == text
	}
	text, found := strings.CutPrefix(text, head)
	for found {
		if head, rest, wild = strings.Cut(rest, "*"); !wild {
			return strings.HasSuffix(text, head)
		}
		_, text, found = strings.Cut(text, head)
	}
	return false
}
