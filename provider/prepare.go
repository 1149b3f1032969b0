package provider

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/openai/openai-go/v3/packages/param"

	"github.com/triptych/triptych/provider/base/jsontext"
	"github.com/triptych/triptych/provider/internal/jsonobj"
	"github.com/triptych/triptych/provider/lesson"
	"github.com/triptych/triptych/provider/schema"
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

// acceptsID reports whether a call's id can go out as it is. Where no rule is
// known it must, since gateways hide signatures in ids.
func (p *plan) acceptsID(id string) bool {
	switch {
	case id == "":
		return false
	case p.StrictTurns:
		return len(id) == 9 && isName(id) && !strings.ContainsAny(id, "-_")
	case p.format.anyCallID:
		return p.MaxCallID == 0 || len(id) <= p.MaxCallID
	default:
		return len(id) <= maxNameLength && isName(id)
	}
}

// toolName returns a name that the endpoint accepts, and notes the way back.
func (p *plan) toolName(name string) string {
	startsWell := name != "" && (p.Schemas != schema.Gemini || name[0] > '9')
	if startsWell && len(name) <= maxNameLength && isName(name) {
		return name
	}
	sent := strings.Map(func(r rune) rune {
		if isNameRune(r) {
			return r
		}
		return '_'
	}, name)
	if !startsWell {
		sent = "t" + sent
	}
	sent = sent[:min(len(sent), maxNameLength-7)] + "_" + shortHash(name, 6)
	p.ownNames[sent] = name
	return sent
}

func isName(text string) bool {
	return !strings.ContainsFunc(text, func(r rune) bool { return !isNameRune(r) })
}

func isNameRune(r rune) bool {
	return r >= 'a' && r <= 'z' || r >= 'A' && r <= 'Z' || r >= '0' && r <= '9' || r == '_' || r == '-'
}

// shortHash returns n letters and digits that stand for text.
func shortHash(text string, n int) string {
	const alphabet = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789"
	sum := sha256.Sum256([]byte(text))
	for i := range n {
		sum[i] = alphabet[int(sum[i])%len(alphabet)]
	}
	return string(sum[:n])
}

// finishBody adds to an encoded request the fields that its type lacks, and the
// user's own. The tools and the history go last, so that each request begins
// with the one before it.
func (p *plan) finishBody(encoded []byte, err error, extra jsonobj.Object, req Request, historyField string) ([]byte, error) {
	if err != nil {
		return nil, err
	}
	body := append(jsonobj.Parse(string(encoded)), extra...)
	body.SetRaw("stream", "true")
	for _, name := range slices.Sorted(maps.Keys(req.Params)) {
		switch value, err := jsontext.Marshal(req.Params[name]); {
		case err != nil:
			return nil, fmt.Errorf("the parameter %s is not JSON: %w", name, err)
		case string(value) == "null" && body.Has(name):
			body.Delete(name)
		case len(req.Tools) == 0 && (name == "tool_choice" || name == "parallel_tool_calls"):
			// Endpoints refuse these without tools, as in a request for a summary.
		default:
			body.SetRaw(name, string(value))
		}
	}
	if !body.Get("stream").Bool() {
		body.Delete("stream_options")
	}
	place := map[string]int{"model": -2, "stream": -1, "tools": 1, historyField: 2}
	slices.SortStableFunc(body, func(a, b jsonobj.Member) int { return place[a.Name] - place[b.Name] })
	for _, member := range body {
		p.sentFields = append(p.sentFields, member.Name)
	}
	encoded = body.Bytes()
	p.size = len(encoded)
	return encoded, nil
}

// unlessEmpty returns text as an optional field of the SDK's, left out if it is empty.
func unlessEmpty(text string) (field param.Opt[string]) {
	if text != "" {
		field = param.NewOpt(text)
	}
	return field
}
