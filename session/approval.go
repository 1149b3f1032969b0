package session

import (
	"encoding/json"
	"slices"
	"strings"

	"github.com/triptych/triptych/mcpconn"
	"github.com/triptych/triptych/mcpconn/builtin/manifest"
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
	// EntryID names the call's entry.
	EntryID string
	// Of the calls of one reply that need approval, this is number Position, from 1, of Total.
	Position, Total int
	// AskReason, if set, is why a [Verdict] wants the user asked, whatever has been granted.
	AskReason string
}

// A DecisionSource is where the decision on a tool call came from.
type DecisionSource string

// The sources of a decision.
const (
	SourceUser    DecisionSource = "user"    // the user was asked about this call, or made it by hand
	SourceGrant   DecisionSource = "grant"   // an earlier answer of the user's covers it
	SourceRule    DecisionSource = "rule"    // one of the agent's [Rules]
	SourceDefault DecisionSource = "default" // the tool needs no approval, or there was nobody to ask
	SourceHook    DecisionSource = "hook"    // an interceptor's [Verdict]
)

// A Decision answers an [Approval].
type Decision struct {
	Allow bool
	// Arguments, if set, replace the model's.
	Arguments json.RawMessage
	// Source is what kind of decision this is. If it is empty, the user was asked.
	Source DecisionSource
	// By says who decided in words, for the trace.
	By string
	// Reason is what the model is told of a refusal.
	Reason string
}

// decide applies the rules; decided is false if none covers the tool.
func (r Rules) decide(tool mcpconn.Tool) (d Decision, decided bool) {
	for _, glob := range r.Deny {
		if matchesTool(glob, tool) {
			return Decision{Source: SourceRule, By: "deny rule " + glob, Reason: "the user's rules forbid this tool"}, true
		}
	}
	for _, glob := range r.Allow {
		if allowsTool(glob, tool) {
			return Decision{Allow: true, Source: SourceRule, By: "allow rule " + glob}, true
		}
	}
	return Decision{Allow: true, Source: SourceRule, By: "all are allowed"}, r.AllowAll
}

// allowsTool is stricter than matchesTool, because a server picks its tools' names.
func allowsTool(glob string, tool mcpconn.Tool) bool {
	switch _, builtin := manifest.Find(glob); {
	case builtin: // The name is ours even while that tool is off.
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
// One that is meant only for an app is never offered.
func (a Agent) Offers(tool mcpconn.Tool) bool {
	if tool.AppOnly || len(a.Hidden) > 0 && slices.Contains(a.Hidden, tool.FullName()) {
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
