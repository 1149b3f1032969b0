package session

import (
	"context"
	"errors"
	"strings"
	"sync"
	"time"

	"github.com/triptych/triptych/provider"
)

const checkpointEvery = time.Second

// callForReply gets the next reply, and asks again if the user cuts its thought short.
func (t *turn) callForReply(ctx context.Context, request provider.Request) (Entry, error) {
	request.TextTools = !t.agent.NoTextCalls
	for {
		e, err := t.callModel(ctx, Entry{Kind: KindReply}, request)
		if !errors.Is(err, errAnswerNow) {
			return e, err
		}
		request = afterThought(request, e.Message.Reasoning)
		t.agent.Effort = request.Effort
	}
}

// callModel adds e as a model call, streams the reply into it and returns it finished.
func (t *turn) callModel(ctx context.Context, e Entry, request provider.Request) (Entry, error) {
	e.Status, e.Message = StatusWaiting, provider.Message{Role: provider.RoleAssistant}
	e.Model = &ModelCall{Name: t.agent.Model.Name(), Counted: requestTokens(request)}
	s := &stream{turn: t, entry: t.add(e), remote: map[string]Entry{}}

	var reply provider.Reply
	err := t.beforeStart(ctx, s.entry)
	if err == nil {
		s.entry.Status, s.entry.Started = StatusRunning, time.Now()
		t.update(s.entry)
		reply, err = s.receive(ctx, request)
	}
	if err != nil && ctx.Err() != nil {
		err = ctx.Err()
	}
	if err == nil && e.Kind == KindReply {
		reply = t.readCalls(reply)
	}
	e = s.finish(reply, err)
	t.result.Usage = t.result.Usage.Add(reply.Usage)
	t.update(e)
	s.endRemoteCalls()
	// A reply with calls is saved along with their entries, so that no other process reads the reply without its
	// calls.
	if len(e.Message.ToolCalls) == 0 {
		t.save()
	}
	return e, err
}

// A stream follows one reply as it arrives, and saves it from a timer so that
// neither a slow disk holds up the text nor a stalled endpoint leaves it unsaved.
type stream struct {
	turn   *turn
	wire   wireRecorder
	remote map[string]Entry

	mu              sync.Mutex
	entry           Entry
	text, reasoning strings.Builder
	timer           *time.Timer
	saving          sync.WaitGroup
	cancel          context.CancelCauseFunc // set while the thought may be cut short
}

func (s *stream) receive(ctx context.Context, request provider.Request) (provider.Reply, error) {
	if s.entry.Kind == KindReply {
		var release func()
		ctx, release = s.allowAnswerNow(ctx)
		defer release()
	}
	reply, err := s.turn.interceptModel(ctx, request, s.observe)
	if err != nil && errors.Is(context.Cause(ctx), errAnswerNow) {
		reply.Message.Content, err = "", errAnswerNow // The next reply replaces any words that slipped in.
	}
	return reply, err
}

func (s *stream) observe(event provider.Event) {
	id := s.entry.ID
	switch event := event.(type) {
	case provider.TextDelta:
		s.write(&s.text, event.Text)
		s.turn.emit(TextDelta{id, event.Text})
	case provider.ReasoningDelta:
		s.write(&s.reasoning, event.Text)
		s.turn.emit(ReasoningDelta{id, event.Text})
	case provider.CallDelta:
		s.write(&s.text, "") // A call ends the thinking, as the answer does.
		s.turn.emit(CallDelta{EntryID: id, Index: event.Index, Name: event.Name, Arguments: event.Arguments})
	case provider.Silence:
		s.turn.emit(Silence{EntryID: id, Since: event.Since})
	case provider.PromptProgress:
		s.turn.emit(Progress{EntryID: id, Done: float64(event.Done), Total: float64(event.Total)})
	case provider.Retry:
		s.restart()
		s.turn.emit(Retrying{EntryID: id, Attempt: event.Attempt, Until: time.Now().Add(event.Wait), Err: event.Err})
	case provider.Notice:
		s.turn.note(event.Text)
	case provider.Sent:
		s.wire.sent(event)
	case provider.Received:
		s.wire.received(event)
	case provider.RemoteCall:
		s.forbidAnswerNow() // Asking again could run the remote tool twice.
		s.remoteCall(event)
	}
}

func (s *stream) write(to *strings.Builder, text string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	to.WriteString(text)
	trace := s.entry.Model
	if trace.FirstToken.IsZero() {
		trace.FirstToken = time.Now()
	}
	if to == &s.text && trace.FirstText.IsZero() {
		trace.FirstText = time.Now()
	}
	if s.timer == nil {
		s.saving.Add(1)
		s.timer = time.AfterFunc(checkpointEvery, s.checkpoint)
	}
}

func (s *stream) restart() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.text.Reset()
	s.reasoning.Reset()
	s.entry.Model.Retries++
	s.entry.Model.FirstToken, s.entry.Model.FirstText = time.Time{}, time.Time{}
}

func (s *stream) checkpoint() {
	defer s.saving.Done()
	s.mu.Lock()
	s.timer = nil
	s.entry.Message.Content, s.entry.Message.Reasoning = s.text.String(), s.reasoning.String()
	s.turn.conv.replace(s.entry)
	s.mu.Unlock()
	s.turn.save()
}

func (s *stream) finish(reply provider.Reply, err error) Entry {
	ended := time.Now()
	s.mu.Lock()
	if s.timer != nil && s.timer.Stop() {
		s.saving.Done()
	}
	s.mu.Unlock()
	s.saving.Wait()

	e := s.entry
	e.Ended, e.Status = ended, StatusDone
	e.Message = reply.Message
	e.Message.Role, e.Message.Replay = provider.RoleAssistant, nil
	e.Model.Finish, e.Model.Usage, e.Model.Replay = reply.Finish, reply.Usage, reply.Message.Replay
	e.Model.Sources, e.Model.Refusal, e.Model.Speed = reply.Sources, reply.Refusal, reply.Speed
	e.Model.Wire = s.wire.pack(s.turn.conv, e.ID)
	if err != nil {
		e.Message.ToolCalls, e.Model.Replay = nil, nil
		e.Status, e.Error = StatusFailed, s.turn.agent.Secrets.String(err.Error())
		e.Model.CutShort = errors.Is(err, errAnswerNow)
		if errors.Is(err, context.Canceled) || errors.Is(err, ErrStopped) || e.Model.CutShort {
			e.Status, e.Error = StatusStopped, ""
		}
	}
	if reply.Usage.Input == 0 && (err == nil || !e.Model.FirstToken.IsZero()) {
		e.Model.Estimated = true
		e.Model.Usage = provider.Usage{Input: e.Model.Counted, Output: textTokens(e.Message.Reasoning) + messageTokens(e.Message)}
	}
	return e
}

func (s *stream) remoteCall(call provider.RemoteCall) {
	e, known := s.remote[call.ID]
	if !known {
		e = Entry{Kind: KindRemote, Status: StatusRunning, Started: time.Now(), Tool: &ToolCall{Location: "remote"}}
		e.Message.Role = provider.RoleTool
		if call.ByProvider {
			e.Tool.Location = LocationProvider
		}
	}
	if call.Name != "" {
		e.Tool.Name = call.Name
	}
	if call.Arguments != "" {
		e.Tool.Arguments = call.Arguments
	}
	if call.Done || call.Failed {
		e.Status, e.Ended, e.Message.Content = StatusDone, time.Now(), call.Result
	}
	if call.Failed {
		e.Status, e.Error = StatusFailed, call.Result
	}
	if known {
		s.turn.update(e)
	} else {
		e = s.turn.add(e)
	}
	s.remote[call.ID] = e
}

func (s *stream) endRemoteCalls() {
	for _, e := range s.remote {
		if e.Status.Active() {
			e.Status, e.Error, e.Ended = StatusUnknown, "outcome unknown: the remote side never reported it", time.Now()
			s.turn.update(e)
		}
	}
}
