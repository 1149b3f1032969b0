package session

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/triptych/triptych/mcpconn"
	"github.com/triptych/triptych/provider"
	"github.com/triptych/triptych/session/attached"
)

// ErrBlocked ends a turn whose prompt an [Interceptor] refused, or that one halted.
var ErrBlocked = errors.New("blocked by a hook")

// A Phase is a point in a turn at which [Interceptor.Review] is called.
type Phase string

// The phases, in the order of a turn.
const (
	PhaseOpen       Phase = "open"        // before the first prompt since the conversation was opened
	PhasePrompt     Phase = "prompt"      // before a prompt joins what the model sees
	PhaseReady      Phase = "ready"       // once the servers are ready, before the first model call
	PhaseCompact    Phase = "compact"     // before older turns are given up
	PhaseBeforeTool Phase = "before tool" // before approval, for a model's call that no rule denies
	PhaseAfterTool  Phase = "after tool"  // before the model gets that call's result or failure
	PhaseAnswer     Phase = "answer"      // before the turn ends on the model's answer
)

// A Moment is what there is to review in a [Phase].
type Moment struct {
	Phase          Phase
	ConversationID string
	// Text is the turn's prompt, or in PhaseAnswer the answer.
	Text string
	// Tool, CallID and Arguments are those of a tool call. After it, either Result or Err is set.
	Tool      mcpconn.Tool
	CallID    string
	Arguments json.RawMessage
	Result    *mcpconn.Result
	Err       error
	// Again says that the conversation has earlier turns, or in PhaseAnswer that a verdict has already sent this turn back.
	Again bool
	// ByHand says that the user asked for the compaction.
	ByHand bool
	// Window returns the model's window in tokens, or 0. It may ask the endpoint.
	Window func() int
	// History returns the entries that the model still sees, after their summary if there is one. It may wait for an [Archive].
	History func() []Entry
	// Trace runs work as an entry of [KindHook], with its input, output and time. Input is JSON.
	Trace func(name, input string, work func() (output string, err error))
}

// A Verdict is the outcome of a review. The zero value changes nothing, and a phase ignores what it has no use for.
type Verdict struct {
	// Block says why a prompt or a call is refused, what is wrong with a result, or why the model must go on after its answer.
	Block string
	// Halt says why the turn ends, with [ErrBlocked].
	Halt string
	// Ask, if set, says why the user must be asked about a call, even an allowed one. Otherwise Allow runs the
	// call without asking.
	Ask   string
	Allow bool
	// Arguments and Result, if set, replace a call's.
	Arguments json.RawMessage
	Result    *mcpconn.Result
	// Context goes to the model with the prompt or the result. Notes are for the user.
	Context string
	Notes   []string
}

// Add returns both verdicts as one. Of two replacements the later holds.
func (v Verdict) Add(later Verdict) Verdict {
	join := func(a, b string) string { return strings.TrimSpace(a + "\n" + b) }
	if later.Arguments == nil {
		later.Arguments = v.Arguments
	}
	return Verdict{
		Block: join(v.Block, later.Block), Halt: join(v.Halt, later.Halt), Ask: join(v.Ask, later.Ask), Allow: v.Allow || later.Allow,
		Arguments: later.Arguments, Result: cmp.Or(later.Result, v.Result), Context: join(v.Context, later.Context), Notes: slices.Concat(v.Notes, later.Notes),
	}
}

// maxSentBack keeps a reviewer that is never content from holding a turn for ever.
const maxSentBack = 5

func (t *turn) review(ctx context.Context, m Moment) (v Verdict) {
	m.ConversationID, m.Trace, m.Window = t.conv.id, t.traceHook, func() int { return t.limits(ctx).Window }
	m.History = func() []Entry { return t.history(ctx) }
	for _, interceptor := range t.agent.Interceptors {
		if interceptor.Review != nil && ctx.Err() == nil {
			if v = v.Add(interceptor.Review(ctx, m)); v.Arguments != nil {
				m.Arguments = v.Arguments
			}
		}
	}
	for _, note := range v.Notes {
		t.note(t.agent.Secrets.String(note))
	}
	v.Block, v.Halt, v.Context = t.agent.Secrets.String(v.Block), t.agent.Secrets.String(v.Halt), t.agent.Secrets.String(v.Context)
	if v.Halt != "" {
		t.halted.CompareAndSwap(nil, &v.Halt)
	}
	return v
}

func (t *turn) history(ctx context.Context) []Entry {
	seen := viewOf(t.conv.heldPath())
	if seen.summary != nil {
		seen.entries = slices.Insert(seen.entries, 0, seen.summary)
	}
	entries := values(seen.entries)
	for i, e := range entries {
		if e.WholeSize != nil && e.WholeSize.Shortened {
			entries[i], _ = t.conv.load(ctx, e) // What is missing says so in its text.
		}
	}
	return entries
}

// haltedErr is not nil once a verdict has ended the turn.
func (t *turn) haltedErr() error {
	if reason := t.halted.Load(); reason != nil {
		return fmt.Errorf("%w: %s", ErrBlocked, *reason)
	}
	return nil
}

// traceHook saves nothing, so that a prompt under review is not stored as one that passed.
func (t *turn) traceHook(name, input string, work func() (string, error)) {
	e := t.add(Entry{Kind: KindHook, Status: StatusRunning, Started: time.Now(), Tool: &ToolCall{Name: name, Arguments: input}})
	output, err := work()
	e.Status, e.Ended, e.Message = StatusDone, time.Now(), provider.Message{Role: provider.RoleTool, Content: t.agent.Secrets.String(output)}
	if errors.Is(err, context.Canceled) {
		e.Status = StatusStopped
	} else if err != nil {
		e.Status, e.Error = StatusFailed, t.agent.Secrets.String(err.Error())
	}
	t.update(e)
}

// admitPrompt adds a prompt and has it reviewed. One that does not pass stays in the history, unseen by the model.
func (t *turn) admitPrompt(ctx context.Context, e Entry) error {
	e = t.add(e)
	t.prompt = e.Message.Content
	if !slices.ContainsFunc(t.agent.Interceptors, func(i Interceptor) bool { return i.Review != nil }) {
		return nil
	}
	var opening Verdict
	if !t.conv.opened {
		opening = t.review(ctx, Moment{Phase: PhaseOpen, Again: len(modelEntries(t.conv.heldPath())) > 1})
		t.conv.opened, t.conv.opening = ctx.Err() == nil, opening.Context
	}
	v := t.review(ctx, Moment{Phase: PhasePrompt, Text: t.prompt})
	var err error
	switch reason, added := cmp.Or(v.Block, v.Halt, opening.Halt), strings.TrimSpace(t.conv.opening+"\n"+v.Context); {
	case ctx.Err() != nil:
		e.Status, e.Error, err = StatusRefused, "not sent: stopped before it was checked", ctx.Err()
	case reason != "":
		e.Status, e.Error, err = StatusRefused, reason, fmt.Errorf("%w: %s", ErrBlocked, reason)
	case added == "":
		return nil
	default:
		e.Message.Content += "\n\n" + attached.File{Name: "hook", Text: added}.String()
		t.conv.opening = ""
	}
	t.update(e)
	return err
}

// reviewCall may change a call's arguments or its need for approval, or end it. It returns why the user must be asked, if so.
func (t *turn) reviewCall(ctx context.Context, call *pendingCall) (ask string) {
	trace := call.entry.Tool
	v := t.review(ctx, call.moment(PhaseBeforeTool))
	if reason := cmp.Or(v.Block, v.Halt); reason != "" {
		call.record(Decision{Source: SourceHook, By: "a hook"})
		t.endCall(call, StatusRefused, reason)
		return ""
	}
	call.context = v.Context
	if v.Arguments != nil && !sameJSON(v.Arguments, []byte(trace.Arguments)) {
		trace.HookedFrom, trace.Arguments = trace.Arguments, string(v.Arguments)
		call.approved = false
		t.applyRules(call) // Other arguments may need approval.
		t.update(call.entry)
	}
	if v.Ask != "" {
		call.approved, trace.DecidedBy, trace.ApprovedBy = false, "", ""
	} else if v.Allow && !call.approved {
		call.record(Decision{Allow: true, Source: SourceHook, By: "a hook"})
	}
	return t.agent.Secrets.String(v.Ask)
}

func (p *pendingCall) moment(phase Phase) Moment {
	return Moment{Phase: phase, Tool: p.tool, CallID: p.entry.Message.ToolCallID, Arguments: json.RawMessage(p.entry.Tool.Arguments)}
}

// reviewResult returns the outcome of a model's call as the reviewers leave it.
func (t *turn) reviewResult(ctx context.Context, call *pendingCall, result *mcpconn.Result, err error) (*mcpconn.Result, error) {
	if call.entry.Kind != KindResult {
		return result, err
	}
	m := call.moment(PhaseAfterTool)
	m.Result, m.Err = result, err
	stoppedBefore := ctx.Err() != nil
	v := t.review(ctx, m)
	if !stoppedBefore && ctx.Err() != nil { // The review was cut short, and might have withheld the result.
		return nil, ctx.Err()
	}
	call.context = Verdict{Context: call.context}.Add(Verdict{Context: v.Block}).Add(v).Context
	if err == nil && v.Result != nil {
		return v.Result, nil
	}
	return result, err
}

// remarks tell the model what reviewers changed, or had to say of a call.
func (p *pendingCall) remarks() (text string) {
	if p.entry.Tool.HookedFrom != "" && !p.entry.Tool.ArgumentsEdited {
		text = "\n\n[A hook changed the arguments to " + clipError(p.entry.Tool.Arguments) + "]"
	}
	if p.context != "" {
		text += "\n\n[From a hook: " + p.context + "]"
	}
	return text
}

func (p *pendingCall) addRemarks() {
	if remarks := p.remarks(); p.entry.Error == "" {
		p.entry.Message.Content += remarks
	} else if remarks != "" {
		p.entry.fail(p.entry.Status, p.entry.Error+remarks) // A failure stays JSON.
	}
}

// sendsBack reports whether a reviewer rejects this answer. If so, it adds the reason as a prompt.
func (t *turn) sendsBack(ctx context.Context, answer string) bool {
	v := t.review(ctx, Moment{Phase: PhaseAnswer, Text: answer, Again: t.sentBack > 0})
	if v.Halt != "" {
		t.note(v.Halt)
	}
	if v.Block == "" || v.Halt != "" {
		return false
	}
	if t.sentBack++; t.sentBack > maxSentBack {
		t.note(fmt.Sprintf("A hook has made the model continue %d times, which is the limit, so the turn ends. The hook said: %s", maxSentBack, v.Block))
		return false
	}
	e := Prompt{Text: "[From a hook: " + v.Block + "]"}.entry()
	e.Steered = true
	t.add(e)
	return true
}
