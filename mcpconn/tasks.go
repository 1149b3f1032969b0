package mcpconn

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/mark3labs/mcp-go/mcp"
	"github.com/tidwall/gjson"

	"github.com/triptych/triptych/mcpconn/internal/wire"
	"github.com/triptych/triptych/provider/base/backoff"
)

const (
	tasksExtension = "io.modelcontextprotocol/tasks"

	defaultPoll, minPoll, maxPoll = time.Second, 50 * time.Millisecond, 5 * time.Minute
	maxTaskQuestions              = 1000
)

// The statuses of a task.
const (
	taskWorking       = "working"
	taskInputRequired = "input_required"
	taskCompleted     = "completed"
	taskFailed        = "failed"
	taskCancelled     = "cancelled"
)

// ErrUnknownTask is matched, beside [ErrMayHaveRun], by the error for a task that its server no longer has.
var ErrUnknownTask = errors.New("the server no longer has the task")

type leaveTasksKey struct{}

// LeaveTasksRunning returns a context whose end leaves the tasks of its calls running, so that a later [Call.Task]
// can resume them. Cancelling only a context derived from it still cancels them.
func LeaveTasksRunning(ctx context.Context) context.Context {
	return context.WithValue(ctx, leaveTasksKey{}, ctx)
}

func leavesTasks(ctx context.Context) bool {
	outer, ok := ctx.Value(leaveTasksKey{}).(context.Context)
	return ok && outer.Err() != nil
}

// task is a call that a server of revision 2026-07-28 works on while we poll.
// It outlives the connection, so each request goes to whichever session is live.
type task struct {
	conn    *Conn
	request *request
	id      string

	news    string          // the status and message last reported
	asked   map[string]bool // the keys of the questions that were put to the user
	answers wire.Params     // those not yet delivered
}

// followTask waits for a task's result. State is the task as the server first gave it, if it just has.
func (c *Conn) followTask(ctx context.Context, r *request, id string, state gjson.Result) (json.RawMessage, error) {
	t := &task{conn: c, request: r, id: id, asked: map[string]bool{}, answers: wire.Params{}}
	state, err := t.await(ctx, state)
	if err == nil {
		return t.outcome(state)
	}
	switch cause := context.Cause(ctx); {
	case leavesTasks(ctx):
		err = &mayHaveRunError{c.failure(cause), "its task was left running"}
	case errors.Is(cause, ErrTimeout):
		t.cancel(ctx)
		err = &mayHaveRunError{c.failure(cause), "its task was cancelled, and may have taken effect"}
	case cause != nil:
		t.cancel(ctx)
		err = c.failure(cause)
	case errors.Is(err, ErrUnknownTask), errors.Is(err, ErrUnauthorized), errors.Is(err, errSwitchedOff):
		err = &mayHaveRunError{err, "the call may have run, but its result cannot be fetched"}
	}
	return nil, err
}

// await polls until the task has ended, and returns its last state.
func (t *task) await(ctx context.Context, state gjson.Result) (gjson.Result, error) {
	var wait time.Duration
	if state.Get("status").Str == taskWorking {
		t.report(state)
		wait = pollInterval(state.Get("pollIntervalMs"))
		t.request.renew(wait)
	}
	for ; ; wait = pollInterval(state.Get("pollIntervalMs")) {
		if err := backoff.Sleep(ctx, wait); err != nil {
			return state, err
		}
		result, err := t.send(ctx, "tasks/get", wire.Params{})
		if err == nil {
			if state = gjson.ParseBytes(result); isFinal(state) {
				return state, nil
			}
			t.report(state)
			err = t.answerQuestions(ctx, state.Get("inputRequests"))
			t.request.renew(pollInterval(state.Get("pollIntervalMs")))
		}
		// A task that we have seen is worth waiting out an outage for, up to the time limit.
		_, unavailable := errors.AsType[*UnavailableError](err)
		if err != nil && (!state.Exists() || !unavailable && !errors.Is(err, ErrMayHaveRun)) {
			return state, err
		}
	}
}

func isFinal(state gjson.Result) bool {
	status := state.Get("status").Str
	return status != taskWorking && status != taskInputRequired
}

func pollInterval(milliseconds gjson.Result) time.Duration {
	if milliseconds.Type != gjson.Number {
		return defaultPoll
	}
	return min(max(backoff.Parse(milliseconds.Raw, time.Millisecond), minPoll), maxPoll)
}

// report passes a change of status on as progress.
func (t *task) report(state gjson.Result) {
	message := "task working"
	if state.Get("status").Str == taskInputRequired {
		message = "task waiting for input"
	}
	if message = cmp.Or(state.Get("statusMessage").Str, message); message != t.news {
		t.news = message
		t.request.progress(Progress{Message: message})
	}
}

// answerQuestions asks each question once, however many polls repeat it.
func (t *task) answerQuestions(ctx context.Context, questions gjson.Result) error {
	for key, question := range questions.ForEach {
		if key.Type != gjson.String || t.asked[key.Str] || ctx.Err() != nil {
			continue
		}
		t.asked[key.Str] = true
		answer, err := t.conn.answerWithin(ctx, question)
		if len(t.asked) > maxTaskQuestions {
			err = fmt.Errorf("it asked more than the limit of %d questions", maxTaskQuestions)
		}
		if err != nil {
			t.cancel(ctx)
			return t.conn.failure(err)
		}
		t.answers[key.Str] = answer
	}
	if len(t.answers) == 0 {
		return nil
	}
	_, err := t.send(ctx, "tasks/update", wire.Params{"inputResponses": wire.JSON(t.answers)})
	if err == nil {
		clear(t.answers)
	}
	return err
}

func (t *task) outcome(state gjson.Result) (json.RawMessage, error) {
	status, detail := state.Get("status").Str, state.Get("statusMessage").Str
	switch failure := state.Get("error"); {
	case status == taskCompleted && state.Get("result").IsObject():
		return raw(state.Get("result")), nil
	case status == taskCompleted:
		detail = "it has no result"
	case status == taskFailed && failure.IsObject():
		detail = (&wire.RPCError{Code: int(failure.Get("code").Int()), Message: cmp.Or(failure.Get("message").Str, detail), Data: raw(failure.Get("data"))}).Error()
	case status != taskFailed && status != taskCancelled:
		return nil, t.conn.failure(fmt.Errorf("its task has the status %.100q, which triptych does not know", status))
	}
	return nil, t.conn.failure(fmt.Errorf("its task ended as %s: %s", status, cmp.Or(detail, "it gives no reason")))
}

func (t *task) send(ctx context.Context, method string, params wire.Params) (json.RawMessage, error) {
	params["taskId"] = wire.JSON(t.id)
	return t.conn.withSession(ctx, t.request, func(ctx context.Context, x exchange) (json.RawMessage, error) {
		result, err := x.send(ctx, wire.Request{Method: method, Params: params})
		if code := wire.CodeOf(err); code == mcp.INVALID_PARAMS && method == "tasks/get" || code == mcp.METHOD_NOT_FOUND {
			err = fmt.Errorf("%w: %w", ErrUnknownTask, err)
		}
		return result, err
	})
}

func (t *task) cancel(ctx context.Context) {
	if s := t.conn.liveSession(); s != nil {
		exchange{s, t.request}.cancelTask(ctx, wire.JSON(t.id))
	}
}

// cancelTask waits only briefly, since the call is over either way.
func (x exchange) cancelTask(ctx context.Context, id json.RawMessage) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), time.Second)
	defer cancel()
	_, _ = x.send(ctx, wire.Request{Method: "tasks/cancel", Params: wire.Params{"taskId": id}})
}

// runLegacyTask runs a call as a task of revision 2025-11-25, which ends with its session.
func (x exchange) runLegacyTask(ctx context.Context, r wire.Request) (json.RawMessage, error) {
	r.Params["task"] = json.RawMessage("{}")
	created, err := x.sendWithInput(ctx, r)
	state := gjson.GetBytes(created, "task")
	id := raw(state.Get("taskId"))
	if err != nil || id == nil {
		return created, err
	}
	x.conn.dequeue(x.request, true)
	result, err := x.awaitLegacyTask(ctx, wire.Params{"taskId": id}, state)
	if err == nil {
		return result, nil
	}
	if ctx.Err() != nil {
		x.cancelTask(ctx, id)
	}
	return nil, startedError{err}
}

// awaitLegacyTask takes any news of the task for progress.
func (x exchange) awaitLegacyTask(ctx context.Context, id wire.Params, state gjson.Result) (json.RawMessage, error) {
	for news := ""; state.Get("status").Str == taskWorking; {
		if now := state.Get("[statusMessage,lastUpdatedAt]").Raw; now != news {
			news = now
			x.request.progress(Progress{Message: state.Get("statusMessage").Str})
		}
		if backoff.Sleep(ctx, min(pollInterval(state.Get("pollInterval")), x.request.limit/2)) != nil {
			return nil, context.Cause(ctx)
		}
		status, err := x.send(ctx, wire.Request{Method: "tasks/get", Params: id})
		if err != nil {
			return nil, err
		}
		state = gjson.ParseBytes(status)
	}
	// This waits for the end, and carries the questions of a task that needs input.
	result, err := x.send(ctx, wire.Request{Method: "tasks/result", Params: id})
	if status := state.Get("status").Str; err != nil && (status == taskFailed || status == taskCancelled) {
		return nil, fmt.Errorf("the task %s (%s): %w", status, state.Get("statusMessage").Str, err)
	}
	return result, err
}
