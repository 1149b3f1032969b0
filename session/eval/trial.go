package eval

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/triptych/triptych/mcpconn"
	"github.com/triptych/triptych/mcpconn/builtin/manifest"
	"github.com/triptych/triptych/provider"
	"github.com/triptych/triptych/provider/base/jsontext"
	"github.com/triptych/triptych/session"
	"github.com/triptych/triptych/session/eval/match"
)

// A Trial is one run of a case.
type Trial struct {
	// Entries are what the run added to the case's history.
	Entries []session.Entry `json:"entries"`
	// Error says that the endpoint or a server failed, so that the run says nothing of the model.
	Error string `json:"error,omitempty"`
}

// A Call is a tool call that a model asked for, whether or not it ran.
type Call struct {
	Tool      mcpconn.Tool // only its names are set
	Arguments string
}

// Calls returns the trial's calls in order.
func (t Trial) Calls() (calls []Call) {
	for _, e := range t.Entries {
		if e.Kind == session.KindResult || e.Kind == session.KindRemote {
			calls = append(calls, callOf(e))
		}
	}
	return calls
}

func callOf(e session.Entry) Call {
	return Call{mcpconn.Tool{Server: e.Tool.Server, Name: e.Tool.Name, Alias: e.Tool.Called}, e.Tool.Arguments}
}

// Answer is the text of the last reply.
func (t Trial) Answer() string {
	for _, e := range slices.Backward(t.Entries) {
		if e.Kind == session.KindReply {
			return e.Message.Content
		}
	}
	return ""
}

// Results returns what the trial's calls gave, to stand in for them in another run.
func (t Trial) Results() []Recorded {
	results := []Recorded{}
	for _, e := range t.Entries {
		answered := e.Status == session.StatusDone || e.Status == session.StatusFailed && !e.Started.IsZero()
		if e.Kind != session.KindResult || !answered || isLoopTool(e.Tool.Name) {
			continue
		}
		result := Recorded{Pattern: Pattern{e.Tool.Name, e.Tool.Arguments}, Text: e.Message.Content}
		if e.Status == session.StatusFailed {
			result.Text, result.IsError = e.Error, true
		}
		results = append(results, result)
	}
	// A call gets the first result that it matches, so one with fewer arguments must not hide another.
	slices.SortStableFunc(results, func(a, b Recorded) int { return argumentCount(b.Arguments) - argumentCount(a.Arguments) })
	return results
}

// Totals are what runs have used.
type Totals struct {
	Runs, Calls int
	Usage       provider.Usage
	Took        time.Duration

	refused int // runs that failed before they used a token, which would drag the means down
}

// Add counts a trial in.
func (s *Totals) Add(t Trial) {
	s.Runs++
	if t.Error != "" && !slices.ContainsFunc(t.Entries, func(e session.Entry) bool { return e.Model != nil && e.Model.Usage != provider.Usage{} }) {
		s.refused++
		return
	}
	s.Calls += len(t.Calls())
	var until time.Time // Calls that run together count once.
	for _, e := range t.Entries {
		if e.Model != nil && e.Kind != session.KindNote { // A note has what was spent beside the run.
			s.Usage = s.Usage.Add(e.Model.Usage)
		}
		if !e.Started.IsZero() && e.Ended.After(until) {
			s.Took += min(e.Ended.Sub(e.Started), e.Ended.Sub(until))
			until = e.Ended
		}
	}
}

// Tokens is the mean of a run, in and out.
func (s Totals) Tokens() int { return (s.Usage.Input + s.Usage.Output) / max(s.Runs-s.refused, 1) }

// Time is the mean of a run.
func (s Totals) Time() time.Duration { return s.Took / time.Duration(max(s.Runs-s.refused, 1)) }

// isLoopTool reports whether a tool is the loop's own, which touches nothing outside the conversation.
func isLoopTool(name string) bool {
	return name == manifest.ToolSearch.Name || name == manifest.ReadResult.Name
}

// Interceptor makes the edits in each request, to the tools of hub.
func (e Edits) Interceptor(hub *mcpconn.Hub) session.Interceptor {
	return session.Interceptor{Model: func(ctx context.Context, request provider.Request, next session.ModelFunc) (provider.Reply, error) {
		if len(e) == 0 || hub == nil {
			return next(ctx, request)
		}
		request.Tools = slices.Clone(request.Tools)
		for _, tool := range hub.Tools() {
			if at := slices.IndexFunc(request.Tools, func(t provider.Tool) bool { return t.Name == tool.Alias }); at >= 0 {
				tool.Description, tool.InputSchema = request.Tools[at].Description, request.Tools[at].Parameters
				tool = e.Apply(tool)
				request.Tools[at].Description, request.Tools[at].Parameters = tool.Description, tool.InputSchema
			}
		}
		return next(ctx, request)
	}}
}

// Apply returns the agent and the history with the variant's changes.
func (v Variant) Apply(agent session.Agent, history []session.Entry) (session.Agent, []session.Entry) {
	if v.SystemPrompt != nil {
		agent.SystemPrompt, history = *v.SystemPrompt, slices.Clone(history)
		for i, e := range history {
			if e.Kind == session.KindSystem { // It would replace the agent's.
				history[i].Message.Content = *v.SystemPrompt
			}
		}
	}
	if v.Offer != nil {
		agent.Tools, agent.Hidden = v.Offer, nil
	}
	if v.Effort != "" {
		agent.Effort = v.Effort
	}
	if v.Temperature != nil {
		agent.Temperature = v.Temperature
	}
	agent.Interceptors = append(slices.Clip(agent.Interceptors), v.Tools.Interceptor(agent.Hub))
	return agent, history
}

func (c Case) recorded(call Call) (Recorded, bool) {
	at := slices.IndexFunc(c.Results, func(r Recorded) bool {
		return r.matches(call) && (!c.Exact || match.Arguments(cmp.Or(call.Arguments, "{}"), cmp.Or(r.Arguments, "{}")))
	})
	if at < 0 {
		text := fmt.Sprintf("there is no recorded result for %s with these arguments", call.Tool.Name)
		return Recorded{Text: text, IsError: true}, false
	}
	return c.Results[at], true
}

// runsLive reports whether a call is to reach its server.
func (c Case) runsLive(call Call) bool {
	_, found := c.recorded(call)
	return !c.FirstReply && (c.Results == nil || c.Live && !found)
}

// standIn keeps from the servers, and so from approval, each call that is not to run.
func (c Case) standIn(agent session.Agent) session.Agent {
	approve := agent.Approve
	agent.Approve = func(ctx context.Context, asked session.Approval) (session.Decision, error) {
		switch {
		case !c.runsLive(Call{asked.Tool, string(asked.Arguments)}):
			return session.Decision{Allow: true, Source: session.SourceDefault, By: "the tool does not run"}, nil
		case approve == nil:
			return session.Decision{Source: session.SourceDefault, By: "nobody to ask", Reason: "this tool needs the user's approval"}, nil
		}
		return approve(ctx, asked)
	}
	if c.FirstReply {
		agent.MaxIterations = 1
	}
	agent.Interceptors = slices.Clone(agent.Interceptors)
	if c.FirstReply || c.Results != nil && !c.Live {
		for i := range agent.Interceptors {
			agent.Interceptors[i].Review = nil // A hook is a program, and such a run is to start none.
		}
	}
	agent.Interceptors = slices.Insert(agent.Interceptors, 0, session.Interceptor{
		BeforeStart: func(_ context.Context, e session.Entry) error {
			if c.FirstReply && e.Tool != nil {
				return errFirstReply
			}
			return nil
		},
		Tool: func(ctx context.Context, e session.Entry, next session.ToolFunc) (*mcpconn.Result, error) {
			if c.runsLive(callOf(e)) || isLoopTool(e.Tool.Name) && e.Tool.Server == manifest.NativeServer {
				return next(ctx)
			}
			result, _ := c.recorded(callOf(e))
			return mcpconn.ParseResult(fmt.Appendf(nil, `{"content":[{"type":"text","text":%s}],"isError":%t}`, jsontext.Quote(result.Text), result.IsError))
		},
	})
	return agent
}

var errFirstReply = errors.New("only the first reply is wanted")

// try runs the case once. It also returns the error that the trial has as text.
func (c Case) try(ctx context.Context, agent session.Agent, v Variant) (trial Trial, err error) {
	var unanswered sync.Map // of entries' IDs
	agent, history := v.Apply(c.Setup.Apply(c.standIn(agent), v), c.History)
	agent.Interceptors = append(agent.Interceptors, session.Interceptor{
		Tool: func(ctx context.Context, e session.Entry, next session.ToolFunc) (*mcpconn.Result, error) {
			result, err := next(ctx)
			if err != nil && !isLoopTool(e.Tool.Name) {
				unanswered.Store(e.ID, true)
			}
			return result, err
		},
	})
	conversation, err := agent.Open(session.ConversationOptions{Entries: history})
	if err == nil {
		_, err = conversation.Continue(ctx, nil)
		trial.Entries = slices.Clone(conversation.Entries()[len(history):])
	}
	stoppedAtCalls := errors.Is(err, errFirstReply)
	if stoppedAtCalls {
		err = nil
	}
	for i, e := range trial.Entries {
		if _, failed := unanswered.Load(e.ID); failed && err == nil && !slices.ContainsFunc(e.Tool.Frames, match.IsError) {
			err = fmt.Errorf("%s/%s: %s", e.Tool.Server, e.Tool.Name, e.Error)
		}
		if stoppedAtCalls && e.Tool != nil && e.Status == session.StatusStopped {
			trial.Entries[i].Error = "not run: " + errFirstReply.Error()
		}
	}
	if err != nil {
		trial.Error = agent.Secrets.String(err.Error())
	}
	return trial, err
}
