package session

import (
	"fmt"
	"regexp"
	"strings"

	"github.com/triptych/triptych/provider"
	"github.com/triptych/triptych/session/lenient"
)

// fewTokens is more than the markers round an empty reply take.
const fewTokens = 10

// diagnose says what is wrong with a reply that arrived whole, or "".
func (t *turn) diagnose(reply Entry, offered []provider.Tool) string {
	m := reply.Message
	empty := strings.TrimSpace(m.Content) == ""
	var unrun string
	if len(offered) > 0 {
		unrun = t.whyUnrun(*lastText(&m))
	}
	switch {
	case reply.Model.Finish == provider.FinishLength && empty && m.Reasoning != "":
		return "The model reached its token limit while still thinking. Raise --max-tokens, or lower --reasoning-effort."
	case reply.Model.Finish == provider.FinishLength:
		return "The reply was cut off at the model's token limit. Raise --max-tokens, or ask it to continue."
	case reply.Model.Refusal != "" && strings.Contains(m.Content, reply.Model.Refusal):
		return "The model refused the request." // Its own words are the reply.
	case reply.Model.Refusal != "":
		return "The provider refused the request: " + reply.Model.Refusal
	case reply.Model.Finish == provider.FinishFiltered:
		return "The provider's content filter withheld the rest of the reply."
	case len(m.ToolCalls) > 0:
		return ""
	case unrun != "":
		return "The model wrote a tool call as text, but nothing ran: " + unrun
	case empty && m.Reasoning != "":
		return "The model thought but returned an empty answer. Retry, or lower --reasoning-effort."
	case empty && !reply.Model.Estimated && reply.Model.Usage.Output > fewTokens && reply.Model.Usage.Reasoning == 0:
		return fmt.Sprintf("The model wrote %d tokens, but the server returned nothing. It may have dropped a tool call that it could not read. Retry.", reply.Model.Usage.Output)
	case empty:
		return "The model returned nothing: an empty reply. Retry, or check the model's chat template."
	}
	return ""
}

var opensAsCall = regexp.MustCompile(`^\s*\{\s*"name":\s*"[^"]+",\s*"arguments":`)

// whyUnrun says why a call that a reply prints was not recovered, or "" if it prints none.
func (t *turn) whyUnrun(text string) string {
	_, calls := lenient.FindCalls(text)
	switch tagged := lenient.HasTag(text); {
	case t.agent.NoTextCalls && t.allOnOffer(calls):
		return "--no-text-calls is set. Unset it, or give the model's server a tool-call parser."
	case tagged && len(calls) > 0:
		return "it names a tool that is not on offer. Retry, or check --tools."
	case tagged, len(calls) == 0 && opensAsCall.MatchString(text):
		return "the call is malformed, or the reply goes on after it. Retry, or try another model."
	}
	if block, fenced := strings.CutPrefix(strings.TrimSpace(text), "```json"); fenced {
		if _, calls := lenient.FindCalls(strings.TrimSuffix(block, "```")); t.allOnOffer(calls) {
			return "a call in a code block counts as an example. Ask for it without one."
		}
	}
	return ""
}

type repeatedCall struct{ server, name, arguments string }

// noteRepeats tells the user, once, when the model keeps making one call that fails.
func (t *turn) noteRepeats(calls []*pendingCall) {
	const tooMany = 3
	for _, call := range calls {
		trace := call.entry.Tool
		key := repeatedCall{trace.Server, trace.Name, trace.Arguments}
		if call.entry.Status != StatusFailed {
			delete(t.repeats, key)
			continue
		}
		if t.repeats[key]++; t.repeats[key] == tooMany {
			t.note(fmt.Sprintf("The model has repeated the same failing call to %s %d times. "+
				"Stop it and tell it what to change, or check the tool's description and its error.", trace.Name, tooMany))
		}
	}
}
