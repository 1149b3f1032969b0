package mcpconn

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/mark3labs/mcp-go/mcp"
	"github.com/tidwall/gjson"

	"github.com/triptych/triptych/mcpconn/internal/wire"
	"github.com/triptych/triptych/provider/base/backoff"
)

// maxRounds bounds how often one request may come back for more input.
const maxRounds = 10

// Call is a call of a tool. Its functions run one at a time, never after the
// call has returned, and must not block.
type Call struct {
	// Server and Tool are own names, as in [Tool]. A [Conn] ignores Server.
	Server, Tool string
	// Arguments is sent as it is. If empty, it is {}.
	Arguments  json.RawMessage
	OnProgress func(Progress)
	// OnFrame sees the call's own frames, and its server's stderr and logs meanwhile.
	OnFrame func(Frame)
}

// Progress is how far a call has come. Total is 0 if unknown.
type Progress struct {
	Done, Total float64
	Message     string
}

// Call runs a tool. The tool's own failure is [Result.IsError], not an error.
func (c *Conn) Call(ctx context.Context, call Call) (*Result, error) {
	arguments := bytes.TrimSpace(call.Arguments)
	if len(arguments) == 0 {
		arguments = []byte("{}")
	}
	if !gjson.ValidBytes(arguments) {
		return nil, fmt.Errorf("the arguments are not JSON: %w", json.Unmarshal(arguments, new(json.RawMessage)))
	}
	var tool Tool
	answer, err := c.withSession(ctx, call, func(ctx context.Context, x exchange) (json.RawMessage, error) {
		tools := c.Status().Tools
		if i := slices.IndexFunc(tools, func(t Tool) bool { return t.Name == call.Tool }); i >= 0 {
			tool = tools[i]
		}
		r := wire.Request{
			Method: "tools/call", Tool: x.headerTool(tool),
			Params: wire.Params{"name": wire.JSON(call.Tool), "arguments": arguments},
			Meta:   wire.Params{"progressToken": wire.JSON(x.request.token)},
		}
		if !x.hello.Modern() && gjson.GetBytes(tool.Raw, "execution.taskSupport").Str == "required" {
			return x.runTask(ctx, r)
		}
		return x.sendWithInput(ctx, r)
	})
	if err != nil {
		return nil, err
	}
	result, err := ParseResult(answer)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", c.server.Name, err)
	}
	if fault := c.outputs.check(tool, result); fault != "" {
		result.Warnings = append(result.Warnings, fault)
	}
	return result, nil
}

// Request sends any request and returns its raw result, with the same time limit,
// questions to the user and mending as a call. The params are a JSON object, or empty.
func (c *Conn) Request(ctx context.Context, method string, params json.RawMessage) (json.RawMessage, error) {
	r := wire.Request{Method: method}
	if len(params) > 0 {
		if err := json.Unmarshal(params, &r.Params); err != nil {
			return nil, fmt.Errorf("the params are not a JSON object: %w", err)
		}
	}
	return c.withSession(ctx, Call{}, func(ctx context.Context, x exchange) (json.RawMessage, error) { return x.sendWithInput(ctx, r) })
}

// exchange is a request on the session that carries it.
type exchange struct {
	*session
	request *request
}

// withSession runs work on the live session, and again only where the server cannot
// have acted: it had forgotten the session, was unreachable, or wanted a sign-in.
func (c *Conn) withSession(ctx context.Context, call Call, work func(context.Context, exchange) (json.RawMessage, error)) (json.RawMessage, error) {
	ctx, r, end := c.requests.begin(ctx, c.options.Timeout, call)
	defer end()
	for resent, logins := false, 0; ; {
		s, err := c.ready(ctx)
		if err == nil {
			var result json.RawMessage
			before := s.link.Received()
			if result, err = work(ctx, exchange{s, r}); err == nil {
				return result, nil
			}
			if errors.Is(err, ErrTimeout) && s.link.Received() == before {
				s.checkAlive()
			}
		}
		_, started := errors.AsType[startedError](err)
		switch {
		case started || ctx.Err() != nil:
		case s != nil && wire.IsNotRun(err) && !resent:
			resent = true
			continue
		case needsLogin(err) && c.canLogin() && logins < maxLogins:
			logins++
			resume := r.pause()
			err = c.authorize(ctx, err, logins > 1)
			if resume(); err == nil {
				continue
			}
		case c.account != nil && missingScope(err) != "":
			err = errors.Join(err, c.account.RememberMissingScope(missingScope(err)))
		case s != nil && (s.link.Err() != nil || wire.IsCutOff(err)) && !wire.IsNotRun(err):
			err = &lostError{err}
		}
		return nil, fmt.Errorf("%s: %w", c.server.Name, c.explain(err))
	}
}

// startedError is a failure after the server has taken the work on.
type startedError struct{ error }

func (e startedError) Unwrap() error { return e.error }

func (x exchange) send(ctx context.Context, r wire.Request) (json.RawMessage, error) {
	r.OnID = func(id string) { x.conn.requests.addID(x.request, id) }
	return x.link.Do(ctx, r)
}

// sendWithInput sends a request until the server has all the input that it asks for.
func (x exchange) sendWithInput(ctx context.Context, r wire.Request) (json.RawMessage, error) {
	own := r.Params
	for round := range maxRounds {
		result, err := x.send(ctx, r)
		if refusal, ok := errors.AsType[*wire.RPCError](err); ok && refusal.Code == mcp.URL_ELICITATION_REQUIRED && x.elicitURLs(ctx, refusal.Data) {
			continue
		}
		if err != nil && round > 0 {
			return nil, startedError{err}
		}
		if err != nil || !x.hello.Modern() || gjson.GetBytes(result, "resultType").Str != "input_required" {
			return result, err
		}

		r.Params = wire.Params{}
		maps.Copy(r.Params, own)
		if state := raw(gjson.GetBytes(result, "requestState")); state != nil {
			r.Params["requestState"] = state
		}
		responses := wire.Params{}
		for key, asked := range gjson.GetBytes(result, "inputRequests").ForEach {
			if responses[key.Str], err = x.conn.answer(ctx, asked.Get("method").Str, raw(asked.Get("params"))); err != nil {
				return nil, startedError{fmt.Errorf("it asked for %s: %w", asked.Get("method").Str, err)}
			}
		}
		if len(responses) > 0 {
			r.Params["inputResponses"] = wire.JSON(responses)
		} else if backoff.Sleep(ctx, time.Duration(round+1)*100*time.Millisecond) != nil { // it is busy, and asks us to come back
			return nil, context.Cause(ctx)
		}
	}
	return nil, fmt.Errorf("it still asked for more input after %d rounds", maxRounds)
}

// elicitURLs reports whether the user agreed to visit every page that an error names.
func (x exchange) elicitURLs(ctx context.Context, data json.RawMessage) bool {
	pages := gjson.GetBytes(data, "elicitations").Array()
	for _, page := range pages {
		answer, err := x.conn.elicit(ctx, raw(page))
		if err != nil || gjson.GetBytes(answer, "action").Str != string(ElicitAccept) {
			return false
		}
	}
	return len(pages) > 0
}

// runTask runs a call as a task of revision 2025-11-25. Any news of it is progress.
func (x exchange) runTask(ctx context.Context, r wire.Request) (json.RawMessage, error) {
	r.Params["task"] = json.RawMessage("{}")
	created, err := x.sendWithInput(ctx, r)
	task := gjson.GetBytes(created, "task")
	if err != nil || !task.Get("taskId").Exists() {
		return created, err
	}
	id := wire.Params{"taskId": raw(task.Get("taskId"))}
	result, err := x.awaitTask(ctx, id, task)
	if err == nil {
		return result, nil
	}
	if ctx.Err() != nil {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), time.Second)
		defer cancel()
		_, _ = x.send(ctx, wire.Request{Method: "tasks/cancel", Params: id}) // the call is over either way
	}
	return nil, startedError{err}
}

func (x exchange) awaitTask(ctx context.Context, id wire.Params, task gjson.Result) (json.RawMessage, error) {
	for news := ""; task.Get("status").Str == "working"; {
		if now := task.Get("[statusMessage,lastUpdatedAt]").Raw; now != news {
			news = now
			x.request.progress(Progress{Message: task.Get("statusMessage").Str})
		}
		pause := time.Second
		if asked := task.Get("pollInterval"); asked.Exists() {
			pause = max(time.Duration(asked.Int())*time.Millisecond, 50*time.Millisecond)
		}
		if backoff.Sleep(ctx, min(pause, x.request.limit/2)) != nil {
			return nil, context.Cause(ctx)
		}
		status, err := x.send(ctx, wire.Request{Method: "tasks/get", Params: id})
		if err != nil {
			return nil, err
		}
		task = gjson.ParseBytes(status)
	}
	// This waits for the end, and carries the questions of a task that needs input.
	result, err := x.send(ctx, wire.Request{Method: "tasks/result", Params: id})
	if status := task.Get("status").Str; err != nil && (status == "failed" || status == "cancelled") {
		return nil, fmt.Errorf("the task %s (%s): %w", status, task.Get("statusMessage").Str, err)
	}
	return result, err
}
