package session

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"runtime/debug"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/triptych/triptych/mcpconn"
	"github.com/triptych/triptych/mcpconn/builtin/manifest"
	"github.com/triptych/triptych/provider"
)

// A pendingCall is a tool call on its way from the model's words to a result.
type pendingCall struct {
	entry Entry
	tool  mcpconn.Tool
	// approved says that it may run without asking anyone.
	approved bool
	// context is what reviewers have to say to the model about it.
	context string
	// onProgress, if set, is told of each report of progress.
	onProgress func()
}

// record notes who decided on the call.
func (p *pendingCall) record(d Decision) {
	p.approved = d.Allow
	p.entry.Tool.DecidedBy, p.entry.Tool.ApprovedBy = cmp.Or(d.Source, SourceUser), cmp.Or(d.By, "the user")
}

func traceOf(tool mcpconn.Tool, arguments string) *ToolCall {
	return &ToolCall{Server: tool.Server, Name: tool.Name, Location: tool.Location, Arguments: arguments}
}

// runCalls answers every call of one reply, even if the turn is stopped meanwhile.
func (t *turn) runCalls(ctx context.Context, calls []provider.ToolCall) error {
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)

	pending := make([]*pendingCall, len(calls))
	question := Approval{}
	for i, call := range calls {
		if pending[i] = t.admit(call, t.written[i]); pending[i].entry.Status.Active() && !pending[i].approved {
			question.Total++
		}
	}
	var running group
	start := func(call *pendingCall) {
		var err error
		if !call.approved {
			question.Total-- // The review may change whether it needs approval.
		}
		if question.AskReason = t.reviewCall(ctx, call); !call.entry.Status.Active() {
			return
		}
		if !call.approved {
			question.Position, question.Total = question.Position+1, question.Total+1
			err = t.askApproval(ctx, call, question)
		}
		if err == nil && call.approved {
			err = t.beforeStart(ctx, call.entry)
		}
		if err != nil {
			stop(err)
			t.endCall(call, StatusStopped, "not run: the user stopped the turn")
		}
		if !call.entry.Status.Active() {
			return
		}
		// A failure is in the entry, for the model to recover from.
		running.Go(func() { _ = t.execute(ctx, call, len(calls)) })
		if t.agent.Sequential {
			running.Wait()
		}
	}
	// What needs no approval doesn't wait behind what does.
	var later []*pendingCall
	for _, call := range pending {
		switch {
		case !call.entry.Status.Active():
		case call.approved && !t.agent.Sequential:
			start(call)
		default:
			later = append(later, call)
		}
	}
	for _, call := range later {
		start(call)
	}
	running.Wait()
	t.noteRepeats(pending)
	return context.Cause(ctx)
}

// A group is a wait group that hands a panic to the goroutine that waits, whose caller can recover.
type group struct {
	running  sync.WaitGroup
	panicked atomic.Pointer[string]
}

func (g *group) Go(work func()) {
	g.running.Go(func() {
		defer func() {
			if cause := recover(); cause != nil {
				g.panicked.Store(new(fmt.Sprintf("%v\n\n%s", cause, debug.Stack())))
			}
		}()
		work()
	})
}

func (g *group) Wait() {
	g.running.Wait()
	if report := g.panicked.Load(); report != nil {
		panic(*report)
	}
}

// admit adds a call's entry, already ended if its tool, its arguments or a rule stop it.
func (t *turn) admit(call provider.ToolCall, written writtenCall) *pendingCall {
	arguments := strings.TrimSpace(call.Arguments)
	if arguments == "" || arguments == "null" {
		arguments = "{}"
	}
	tool, err := t.resolve(call.Name)
	if err != nil {
		tool = mcpconn.Tool{Name: call.Name}
	}
	p := &pendingCall{tool: tool, entry: Entry{
		Kind: KindResult, Status: StatusWaiting, Tool: traceOf(tool, arguments),
		Message: provider.Message{Role: provider.RoleTool, ToolCallID: call.ID},
	}}
	p.entry.Tool.Called, p.entry.Tool.MendedFrom, p.entry.Tool.Recovered = written.name, written.mendedFrom, written.printed

	if err == nil {
		err = checkArguments(arguments)
	}
	if err != nil {
		p.entry.fail(StatusFailed, err.Error())
	} else {
		t.applyRules(p)
	}
	p.entry = t.add(p.entry)
	return p
}

// applyRules approves or refuses a call, if that needs nobody's word.
func (t *turn) applyRules(p *pendingCall) {
	switch decision, decided := t.agent.Rules.decide(p.tool); {
	case decided && !decision.Allow:
		p.record(decision)
		p.entry.fail(StatusRefused, decision.Reason)
	case isOwnTool(p.tool) || !t.agent.Hub.NeedsApproval(p.tool, json.RawMessage(p.entry.Tool.Arguments)):
		p.record(Decision{Allow: true, Source: SourceDefault, By: "needs no approval"})
	case decided:
		p.record(decision)
	}
}

func (t *turn) resolve(name string) (mcpconn.Tool, error) {
	if t.agent.Hub == nil {
		return mcpconn.Tool{}, fmt.Errorf("there is no tool %q: %w", name, errNoTools)
	}
	if own, found := t.offered[name]; found {
		return own, nil
	}
	tool, err := t.agent.Hub.Resolve(name)
	if err == nil && !t.agent.Offers(tool) {
		err = fmt.Errorf("the tool %q is not available in this turn", name)
	}
	return tool, err
}

func (t *turn) resolveByHand(ctx context.Context, name string) (mcpconn.Tool, error) {
	hub := t.agent.Hub
	if hub == nil {
		return mcpconn.Tool{}, fmt.Errorf("there is no tool %q: %w", name, errNoTools)
	}
	tool, err := hub.Resolve(name)
	if err == nil {
		return tool, nil
	}
	for _, own := range []mcpconn.Tool{searchTool(nil), readTool()} {
		if name == own.Name || name == own.FullName() {
			return own, nil
		}
	}
	// Its server may still be connecting, or its list be stale.
	hub.Refresh(ctx)
	waitFor(ctx, hub, cmp.Or(t.agent.ServerWait, defaultServerWait))
	return hub.Resolve(name)
}

func checkArguments(arguments string) error {
	var object map[string]json.RawMessage
	err := json.Unmarshal([]byte(arguments), &object)
	if _, wrongType := errors.AsType[*json.UnmarshalTypeError](err); wrongType {
		return errors.New("the arguments must be a JSON object")
	}
	if err != nil {
		return fmt.Errorf("the arguments are not valid JSON: %w", err)
	}
	return nil
}

// askApproval gets a call approved, or ends it as refused. An error stops the turn.
func (t *turn) askApproval(ctx context.Context, call *pendingCall, question Approval) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	trace := call.entry.Tool
	decision := Decision{Source: SourceDefault, By: "nobody to ask", Reason: "this tool needs the user's approval, and there is nobody to ask"}
	if t.agent.Approve != nil {
		t.save()
		question.Tool, question.Arguments, question.EntryID = call.tool, json.RawMessage(trace.Arguments), call.entry.ID
		var err error
		if decision, err = t.agent.Approve(ctx, question); err != nil {
			return err
		}
	}
	call.record(decision)
	if !decision.Allow {
		t.endCall(call, StatusRefused, cmp.Or(decision.Reason, "the user refused this call"))
		return nil
	}
	if decision.Arguments != nil && !sameJSON(decision.Arguments, []byte(trace.Arguments)) {
		trace.Arguments, trace.ArgumentsEdited = string(decision.Arguments), true
	}
	return nil
}

func sameJSON(a, b []byte) bool {
	var left, right bytes.Buffer
	return json.Compact(&left, a) == nil && json.Compact(&right, b) == nil && bytes.Equal(left.Bytes(), right.Bytes())
}

func (t *turn) endCall(call *pendingCall, status Status, reason string) {
	call.entry.fail(status, reason)
	call.entry.Ended = time.Now()
	t.update(call.entry)
}

// execute runs an approved call. Sharing is the number of calls whose results must fit the window together. It
// returns why the server could not answer, if it couldn't.
func (t *turn) execute(ctx context.Context, call *pendingCall, sharing int) error {
	call.entry.Status, call.entry.Started = StatusRunning, cmp.Or(call.entry.Started, time.Now())
	t.update(call.entry)
	t.save()
	defer t.save()

	result, err := t.interceptTool(ctx, call)
	ended := time.Now()
	result, err = t.reviewResult(ctx, call, result, err)
	switch {
	case t.endUnfetched(ctx, call, err):
		return cmp.Or(ctx.Err(), err)
	case err != nil && ctx.Err() != nil:
		t.endCall(call, StatusStopped, "the user stopped this call while it ran; it may have taken effect")
		return ctx.Err()
	case err != nil:
		t.endCall(call, StatusFailed, clipError(t.agent.Secrets.String(err.Error()))+call.remarks())
		return err
	}
	call.entry.Ended = ended
	t.deliver(ctx, &call.entry, result, sharing)
	call.addRemarks()
	t.update(call.entry)
	return nil
}

func (t *turn) invoke(ctx context.Context, call *pendingCall) (*mcpconn.Result, error) {
	id, trace := call.entry.ID, call.entry.Tool
	switch {
	case isOwnTool(call.tool) && call.tool.Name == manifest.ToolSearch.Name:
		return t.searchTools(trace)
	case isOwnTool(call.tool):
		return t.readResult(ctx, trace)
	case t.repeatsSkill(&call.entry):
		return textResult("This skill is loaded already; follow its instructions above.")
	}
	if t.conv.user != "" {
		ctx = mcpconn.WithUser(ctx, t.conv.user)
	}
	var frames frameLog
	for _, earlier := range trace.Frames { // A task that is taken up again has some.
		frames.add(earlier)
	}
	result, err := t.agent.Hub.Call(ctx, mcpconn.Call{
		Server: call.tool.Server, Tool: call.tool.Name, Arguments: json.RawMessage(trace.Arguments),
		OnFrame: func(frame mcpconn.Frame) {
			if frames.add(frame); frame.Kind == mcpconn.FrameLog || frame.Kind == mcpconn.FrameStderr {
				t.emit(Log{id, strings.TrimRight(frame.Data, "\n")})
			}
		},
		OnProgress: func(p mcpconn.Progress) {
			if t.emit(Progress{id, p.Done, p.Total, p.Message}); call.onProgress != nil {
				call.onProgress()
			}
		},
		Task: trace.Task,
		OnTask: func(task string) {
			trace.Task = task
			t.update(call.entry)
			t.save()
		},
	})
	all, dropped := frames.take()
	trace.Frames, trace.FramesDropped = all, trace.FramesDropped+dropped
	return result, err
}

// A frameLog keeps the start and the end of a call's frames, so that a flood of logs costs little.
type frameLog struct {
	mu           sync.Mutex
	first, last  []mcpconn.Frame
	bytes, total int
}

func (l *frameLog) add(frame mcpconn.Frame) {
	const maxFirst, maxFirstBytes, maxLast = 200, 256 << 10, 20
	l.mu.Lock()
	defer l.mu.Unlock()
	l.total++
	if len(l.first) < maxFirst && l.bytes < maxFirstBytes {
		l.first, l.bytes = append(l.first, frame), l.bytes+len(frame.Data)
	} else if l.last = append(l.last, frame); len(l.last) > maxLast {
		l.last = l.last[1:]
	}
}

func (l *frameLog) take() (frames []mcpconn.Frame, dropped int) {
	l.mu.Lock()
	defer l.mu.Unlock()
	frames = append(append(frames, l.first...), l.last...)
	return frames, l.total - len(frames)
}
