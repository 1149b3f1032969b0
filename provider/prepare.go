package provider

import (
	"encoding/json"
	"slices"
	"strings"

	"github.com/triptych/triptych/provider/lesson"
)

const (
	maxNameLength = 64

	noText   = "(empty)"
	noResult = `{"success":false,"error":"the call was interrupted"}`
)

// prepare returns req in a form that the endpoint accepts, whatever its history
// has been through. It changes a message the same way each time, so that one
// request stays a prefix of the next.
func (p *plan) prepare(req Request) Request {
	if p.lessons.Has(lesson.NoTools) {
		req = withoutTools(req)
	}
	if p.lessons.Has(lesson.NoTemperature) {
		req.Temperature = nil
	}
	p.prepareThinking(&req)
	req.Tools = p.prepareTools(req.Tools)
	req.Messages = p.prepareMessages(req.Messages)
	return req
}

func (p *plan) prepareMessages(messages []Message) []Message {
	var (
		out     = make([]Message, 0, len(messages))
		used    = map[string]bool{}
		waiting []pendingCall
	)
	answerWaiting := func() {
		for _, call := range waiting {
			out = append(out, Message{Role: RoleTool, ToolCallID: call.sent, Content: noResult})
		}
		waiting = nil
	}
	var orphans []Message // results that answer no call wait until the real ones are through
	for _, m := range messages {
		m = p.prepareImages(m)
		blank := strings.TrimSpace(m.Content) == "" && len(m.Images) == 0
		if blank && (m.Role == RoleTool || m.Role == RoleUser) {
			m.Content = noText
		}
		if m.Role == RoleTool {
			if i := slices.IndexFunc(waiting, func(c pendingCall) bool { return c.own == m.ToolCallID }); i >= 0 {
				m.ToolCallID = waiting[i].sent
				out, waiting = append(out, m), slices.Delete(waiting, i, i+1)
			} else {
				orphans = append(orphans, Message{Role: RoleUser, Content: "A tool returned:\n" + m.Content, Images: m.Images})
			}
			continue
		}
		answerWaiting()
		out, orphans = append(out, orphans...), nil
		if m.Role == RoleAssistant {
			m, waiting = p.prepareAssistant(m, used)
		}
		if !blank || m.Role == RoleUser || len(waiting) > 0 {
			out = append(out, m)
		}
	}
	answerWaiting()
	return append(out, orphans...)
}

// A pendingCall is a call's id in the history and on the wire.
type pendingCall struct{ own, sent string }

func (p *plan) prepareAssistant(m Message, used map[string]bool) (Message, []pendingCall) {
	if m.Replay != nil && (m.Replay.Origin != p.origin || p.lessons.Has(lesson.NoReplay)) {
		m.Replay, m.Reasoning = nil, ""
	}
	var waiting []pendingCall
	m.ToolCalls = slices.Clone(m.ToolCalls)
	for i, call := range m.ToolCalls {
		id := call.ID
		for used[id] || !p.acceptsID(id) {
			id = shortHash(id, 9)
		}
		used[id] = true
		waiting = append(waiting, pendingCall{call.ID, id})
		if arguments := strings.TrimSpace(call.Arguments); !strings.HasPrefix(arguments, "{") || !json.Valid([]byte(call.Arguments)) {
			call.Arguments = "{}"
		}
		m.ToolCalls[i] = ToolCall{id, p.toolName(call.Name), p.renamed[call.Name].Apply(call.Arguments)}
	}
	return m, waiting
}
