package session

import (
	"fmt"
	"slices"
	"strings"

	"github.com/triptych/triptych/provider"
)

// diagnose says what is wrong with a reply that arrived whole, or "".
func (t *turn) diagnose(reply Entry, offered []provider.Tool) string {
	m := reply.Message
	empty := strings.TrimSpace(m.Content) == ""
	switch {
	case reply.Model.Finish == provider.FinishLength && empty && m.Reasoning != "":
		return "The model reached its token limit while still thinking. Raise --max-tokens, or lower --reasoning-effort."
	case reply.Model.Finish == provider.FinishLength:
		return "The reply was cut off at the model's token limit. Raise --max-tokens, or ask it to go on."
	case reply.Model.Finish == provider.FinishFiltered:
		return "The provider's content filter withheld the rest of the reply."
	case len(m.ToolCalls) > 0:
		return ""
	case printsCall(m.Content, offered) || empty && printsCall(m.Reasoning, offered):
		return "The model wrote a tool call as text, so nothing ran. Its server needs a tool-call parser for it " +
			"(llama.cpp: --jinja; vLLM: --enable-auto-tool-choice --tool-call-parser), or try another model."
	case empty && m.Reasoning != "":
		return "The model thought but returned an empty answer. Retry, or lower --reasoning-effort."
	case empty:
		return "The model returned nothing: an empty reply. Retry, or check the model's chat template."
	}
	return ""
}

// printsCall recognises the forms in which models write calls, where they name an offered tool.
func printsCall(text string, offered []provider.Tool) bool {
	contains := func(marks ...string) bool {
		return slices.ContainsFunc(marks, func(mark string) bool { return strings.Contains(text, mark) })
	}
	if len(offered) == 0 {
		return false
	}
	if contains("<tool_call>", "<function=", "[TOOL_CALLS]", "[TOOL_REQUEST]", "<|python_tag|>", "<function_calls>", "```tool_code") {
		return true
	}
	return contains(`"name"`, `"tool"`) && contains(`"arguments"`, `"parameters"`) &&
		slices.ContainsFunc(offered, func(tool provider.Tool) bool { return contains(`"` + tool.Name + `"`) })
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
