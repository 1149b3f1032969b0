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
	// OnTask is given the task's id if the server makes a task of the call. It may block.
	OnTask func(id string)
	// Task, if set, is such an id. The call then waits for that task's result, and starts nothing.
	Task string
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
	answer, err := c.perform(ctx, call, func(ctx context.Context, x exchange) (json.RawMessage, error) {
		answer, err := x.callTool(ctx, call.Tool, arguments)
		if !mayHaveStarted(err) && x.hello.Modern() && wire.CodeOf(err) == mcp.HEADER_MISMATCH {
			x.relistTools(ctx) // The tool now mirrors other arguments in headers, and it has not run.
			return x.callTool(ctx, call.Tool, arguments)
		}
		return answer, err
	})
	if err != nil {
		return nil, err
	}
	result, err := viewResult(answer)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", c.server.Name, err)
	}
	if fault := c.outputs.check(c.tool(call.Tool), result); fault != "" {
		result.Warnings = append(result.Warnings, fault)
	}
	return result, nil
}

// tool returns a tool's definition, or the zero Tool if it is not listed.
func (c *Conn) tool(name string) Tool {
	tools := c.Status().Tools
	if i := slices.IndexFunc(tools, func(t Tool) bool { return t.Name == name }); i >= 0 {
		return tools[i]
	}
	return Tool{}
}

func (x exchange) callTool(ctx context.Context, name string, arguments json.RawMessage) (json.RawMessage, error) {
	tool := x.conn.tool(name)
	r := wire.Request{
		Method: "tools/call", Tool: x.headerTool(tool),
		Params: wire.Params{"name": wire.JSON(name), "arguments": arguments},
		Meta:   wire.Params{"progressToken": wire.JSON(x.request.token)},
	}
	if !x.hello.Modern() && gjson.GetBytes(tool.Raw, "execution.taskSupport").Str == "required" {
		return x.runLegacyTask(ctx, r)
	}
	return x.sendWithInput(ctx, r)
}

// Request sends any request and returns its raw result, with the same time limit, questions to the user and
// reconnection as a call. The params are a JSON object, or empty.
func (c *Conn) Request(ctx context.Context, method string, params json.RawMessage) (json.RawMessage, error) {
	r := wire.Request{Method: method}
	if len(params) > 0 {
		if err := json.Unmarshal(params, &r.Params); err != nil {
			return nil, fmt.Errorf("the params are not a JSON object: %w", err)
		}
	}
	return c.perform(ctx, Call{}, func(ctx context.Context, x exchange) (json.RawMessage, error) { return x.sendWithInput(ctx, r) })
}

// exchange is a request on the session that carries it.
type exchange struct {
	*session
	request *request
}

// perform runs work as one request with one time limit. A tool call first waits in the queue, and any task is
// followed to its end.
func (c *Conn) perform(ctx context.Context, call Call, work func(context.Context, exchange) (json.RawMessage, error)) (json.RawMessage, error) {
	ctx, r, end := c.requests.begin(ctx, c.options.Timeout, call)
	defer end()
	if call.Task != "" {
		return c.followTask(ctx, r, call.Task, gjson.Result{})
	}
	if call.Tool != "" {
		if err := c.enqueue(ctx, r); err != nil {
			return nil, c.failure(err)
		}
	}
	result, err := c.withSession(ctx, r, work)
	c.dequeue(r, ctx.Err() == nil)
	id := r.task.Get("taskId").Str
	if err != nil || id == "" {
		return result, err
	}
	if call.OnTask != nil {
		resume := r.pause()
		call.OnTask(id)
		resume()
	}
	return c.followTask(ctx, r, id, r.task)
}

// withSession runs work on the live session, and retries only if the server cannot have acted: it had forgotten
// the session, was unreachable, or wanted a sign-in.
func (c *Conn) withSession(ctx context.Context, r *request, work func(context.Context, exchange) (json.RawMessage, error)) (json.RawMessage, error) {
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
		switch {
		case mayHaveStarted(err) || ctx.Err() != nil:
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
			err = errors.Join(err, c.account.RememberMissingScope(ctx, missingScope(err)))
		}
		return nil, c.classify(err, s)
	}
}

// startedError is a failure after the server has taken the work on.
type startedError struct{ error }

func (e startedError) Unwrap() error { return e.error }

func mayHaveStarted(err error) bool {
	_, started := errors.AsType[startedError](err)
	return started || wire.IsCutOff(err)
}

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
		if err != nil || !x.hello.Modern() {
			return result, err
		}
		switch kind := gjson.GetBytes(result, "resultType"); {
		case kind.Str == "task" && r.Method == "tools/call":
			if x.request.task = gjson.ParseBytes(result); x.request.task.Get("taskId").Str == "" {
				return nil, errors.New("it made a task of the call, but gave no taskId")
			}
			return result, nil
		case kind.Str != "input_required":
			return result, checkComplete(kind)
		}

		r.Params = wire.Params{}
		maps.Copy(r.Params, own)
		if state := raw(gjson.GetBytes(result, "requestState")); state != nil {
			r.Params["requestState"] = state
		}
		responses := wire.Params{}
		for key, asked := range gjson.GetBytes(result, "inputRequests").ForEach {
			if responses[key.Str], err = x.conn.answerWithin(ctx, asked); err != nil {
				return nil, startedError{err}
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

// checkComplete refuses a resultType that we cannot act on, which would otherwise pass for an empty success.
func checkComplete(resultType gjson.Result) error {
	if resultType.Type == gjson.Null || resultType.Str == "complete" {
		return nil
	}
	return fmt.Errorf("it answered with the resultType %.100s, which triptych does not accept for this request", resultType.Raw)
}
