package session

import (
	"crypto/rand"
	"slices"
	"strings"

	"github.com/triptych/triptych/provider"
	"github.com/triptych/triptych/session/lenient"
)

// A writtenCall is a call as it left the model.
type writtenCall struct {
	name       string
	mendedFrom string // its arguments, if they were mended
	printed    bool   // it came as text
}

// readCalls returns a reply with the calls that the model meant: printed ones recovered, and
// near misses mended. The history gets those forms, since a model imitates its earlier calls.
func (t *turn) readCalls(reply provider.Reply) provider.Reply {
	printed := len(reply.Message.ToolCalls) == 0
	if printed && reply.Finish == provider.FinishStop && len(t.offered) > 0 && !t.agent.NoTextCalls {
		reply = t.recoverCalls(reply)
	}
	calls := slices.Clone(reply.Message.ToolCalls)
	t.written = make([]writtenCall, len(calls))
	for i, call := range calls {
		t.written[i] = writtenCall{name: call.Name, printed: printed}
		if name, schema, found := t.meantTool(call.Name); found {
			calls[i].Name, calls[i].Arguments = name, lenient.MendArguments(call.Arguments, schema)
		}
		if calls[i].Arguments != call.Arguments {
			t.written[i].mendedFrom = call.Arguments
		}
	}
	reply.Message.ToolCalls = calls
	return reply
}

// recoverCalls turns the calls that a reply's text ends in into real ones, if each is to a tool on offer.
func (t *turn) recoverCalls(reply provider.Reply) provider.Reply {
	m := reply.Message
	text := lastText(&m)
	before, calls := lenient.FindCalls(*text)
	if !t.allOnOffer(calls) {
		return reply
	}
	for _, call := range calls {
		if _, schema, _ := t.meantTool(call.Name); call.Untyped {
			call.Arguments = lenient.MendArguments(call.Arguments, schema)
		}
		// Nine letters and digits are the one form of id that every provider takes.
		m.ToolCalls = append(m.ToolCalls, provider.ToolCall{ID: rand.Text()[:9], Name: call.Name, Arguments: call.Arguments})
	}
	*text, m.Replay = before, nil // The endpoint's own record of the reply has no calls.
	reply.Message, reply.Finish = m, provider.FinishToolCalls
	return reply
}

func (t *turn) allOnOffer(calls []lenient.Call) bool {
	return len(calls) > 0 && !slices.ContainsFunc(calls, func(call lenient.Call) bool {
		_, _, found := t.meantTool(call.Name)
		return !found
	})
}

// lastText is a reply's answer, or else its reasoning, since some models make a call before they end their thought.
func lastText(m *provider.Message) *string {
	if strings.TrimSpace(m.Content) == "" {
		return &m.Reasoning
	}
	return &m.Content
}

// meantTool finds the tool that a model's name for it means, and returns a name that resolves to it.
func (t *turn) meantTool(written string) (name string, schema []byte, found bool) {
	for _, name := range [...]string{written, lenient.MendName(written)} {
		if tool, err := t.resolve(name); err == nil {
			return name, tool.InputSchema, true
		}
	}
	return "", nil, false
}
