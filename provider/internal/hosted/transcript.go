package hosted

import (
	"slices"
	"strings"

	"github.com/triptych/triptych/provider"
)

// A Transcript turns the steps of an agent's run into events and one reply.
// Everything that the agent says streams, but only its last text is the answer:
// what it said on the way is kept as reasoning.
type Transcript struct {
	Usage provider.Usage

	observe   func(provider.Event)
	steps     []string        // what it said before the current text
	text      strings.Builder // the current text
	ended     bool            // the next text starts a new step
	reasoning strings.Builder
	calls     []provider.RemoteCall
	callIndex map[string]int
}

// NewTranscript returns an empty transcript. observe may be nil.
func NewTranscript(observe func(provider.Event)) *Transcript {
	if observe == nil {
		observe = func(provider.Event) {}
	}
	return &Transcript{observe: observe, callIndex: map[string]int{}}
}

// Observe passes an event on.
func (t *Transcript) Observe(event provider.Event) { t.observe(event) }

// Say adds to the current text.
func (t *Transcript) Say(text string) {
	if text == "" {
		return
	}
	if t.ended && t.text.Len() > 0 {
		t.steps = append(t.steps, t.text.String())
		t.text.Reset()
		t.observe(provider.TextDelta{Text: "\n\n"})
	}
	t.ended = false
	t.text.WriteString(text)
	t.observe(provider.TextDelta{Text: text})
}

// Think adds to the reasoning.
func (t *Transcript) Think(text string) {
	if text != "" {
		t.reasoning.WriteString(text)
		t.observe(provider.ReasoningDelta{Text: text})
	}
}

// EndStep makes the next text a new one.
func (t *Transcript) EndStep() { t.ended = true }

// Conclude makes answer the last text, unless it is what has streamed already,
// as the last step or as all of them run together.
func (t *Transcript) Conclude(answer string) {
	last, all := t.text.String(), strings.Join(t.steps, "")+t.text.String()
	if trimmed := strings.TrimSpace(answer); trimmed == strings.TrimSpace(last) || trimmed == strings.TrimSpace(all) {
		return
	}
	rest, continues := strings.CutPrefix(answer, last)
	t.ended = !continues
	t.Say(rest)
}

// Call reports one of the agent's tool calls once as started and once as done,
// however often the server repeats it.
func (t *Transcript) Call(call provider.RemoteCall) {
	i, known := t.callIndex[call.ID]
	if !known {
		i = len(t.calls)
		t.callIndex[call.ID] = i
		t.calls = append(t.calls, provider.RemoteCall{ID: call.ID, Name: call.Name, Arguments: "{}"})
	}
	seen := &t.calls[i]
	if call.Arguments != "" {
		seen.Arguments = call.Arguments
	}
	if !known {
		t.EndStep()
		t.observe(*seen)
	}
	if call.Done && !seen.Done {
		seen.Done, seen.Failed, seen.Result = true, call.Failed, call.Result
		t.observe(*seen)
	}
}

// Reply returns what the run has given, which ended with err.
func (t *Transcript) Reply(err error) (provider.Reply, error) {
	thoughts := slices.Clone(t.steps)
	if t.reasoning.Len() > 0 {
		thoughts = slices.Insert(thoughts, 0, t.reasoning.String())
	}
	reply := provider.Reply{Usage: t.Usage, Message: provider.Message{
		Role: provider.RoleAssistant, Content: t.text.String(), Reasoning: strings.Join(thoughts, "\n\n"),
	}}
	if err != nil {
		return reply, err
	}
	for _, call := range t.calls {
		t.Call(provider.RemoteCall{ID: call.ID, Done: true, Failed: true, Result: "the run ended before this call gave a result"})
	}
	reply.Finish = provider.FinishStop
	return reply, nil
}
