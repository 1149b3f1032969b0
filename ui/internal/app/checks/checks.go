// Package checks keeps tool calls in a YAML file with what to expect of them,
// and judges their results. It is no API.
package checks

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/triptych/triptych/mcpconn"
	"github.com/triptych/triptych/provider/redact"
	"github.com/triptych/triptych/session/eval/match"
)

// A Check is one call and what to expect of it.
type Check struct {
	Name         string
	Server, Tool string
	Arguments    json.RawMessage
	Expect       Expect
	File         string
	Line         int
}

// Expect holds a check's conditions. The zero value expects success.
type Expect struct {
	Failure  bool // the tool must report an error instead
	Contains []string
	// Equals is the whole result. Where both are JSON, spacing and the order of keys are free.
	Equals        *string
	MatchesSchema bool
}

// Run makes the call and returns what is wrong with its outcome, if anything.
// StandIns are the servers that may take the place of one that the hub lacks.
func (c Check) Run(ctx context.Context, hub *mcpconn.Hub, standIns []string) (problems []string) {
	tool, err := c.resolve(hub, standIns)
	if err != nil {
		return []string{err.Error()}
	}
	// A JSON-RPC error is the server's answer and may be expected; a time-out or a crash is not.
	var answered atomic.Bool
	result, err := hub.Call(ctx, mcpconn.Call{Server: tool.Server, Tool: tool.Name, Arguments: c.Arguments, OnFrame: func(frame mcpconn.Frame) {
		if match.IsError(frame) {
			answered.Store(true)
		}
	}})
	if err != nil && answered.Load() {
		result = &mcpconn.Result{IsError: true, Content: []mcpconn.Content{{Type: "text", Text: err.Error()}}}
	} else if err != nil {
		return []string{"the call got no answer: " + err.Error()}
	}
	return c.Expect.judge(tool, result)
}

// resolve allows for a server that has another name where the checks run, but
// never sends a call that was meant for one server to just any with such a tool.
func (c Check) resolve(hub *mcpconn.Hub, standIns []string) (mcpconn.Tool, error) {
	if c.Server == "" {
		return exactly(hub, c.Tool)
	}
	if slices.ContainsFunc(hub.Servers(), func(s mcpconn.Status) bool { return s.Name == c.Server }) {
		return exactly(hub, c.Server+"/"+c.Tool)
	}
	if len(standIns) == 1 {
		return exactly(hub, standIns[0]+"/"+c.Tool)
	}
	return mcpconn.Tool{}, fmt.Errorf("no server is called %q; give it with --mcp %s=ENDPOINT", c.Server, c.Server)
}

// exactly refuses a name that is only near enough for a model: a renamed tool breaks a server's clients.
func exactly(hub *mcpconn.Hub, name string) (mcpconn.Tool, error) {
	tool, err := hub.Resolve(name)
	if err == nil && name != tool.Name && name != tool.FullName() {
		return mcpconn.Tool{}, fmt.Errorf("no tool is called %q; did you mean %q?", name, tool.Name)
	}
	return tool, err
}

func (e Expect) judge(tool mcpconn.Tool, result *mcpconn.Result) (problems []string) {
	text := result.Text()
	if result.IsError && !e.Failure {
		return []string{"expected success, but the tool failed:\n" + excerpt(text)}
	}
	if e.Failure && !result.IsError {
		return []string{"expected a failure, but the tool succeeded:\n" + excerpt(text)}
	}
	for _, want := range e.Contains {
		if !strings.Contains(text, want) && !bytes.Contains(result.Structured, []byte(want)) {
			problems = append(problems, fmt.Sprintf("the result does not contain %q:\n%s", want, excerpt(text)))
		}
	}
	if e.Equals != nil && !match.Same(*e.Equals, text) && (len(result.Structured) == 0 || !match.Same(*e.Equals, string(result.Structured))) {
		problems = append(problems, "the result differs:\n"+Diff("expected", "got", *e.Equals, text))
	}
	switch {
	case !e.MatchesSchema:
	case len(tool.OutputSchema) == 0:
		problems = append(problems, "the tool declares no output schema")
	case len(result.Warnings) > 0:
		problems = append(problems, "the result does not match the output schema:\n"+strings.Join(result.Warnings, "\n"))
	}
	return problems
}

func excerpt(text string) string {
	const limit = 2000
	if len(text) <= limit {
		return text
	}
	return fmt.Sprintf("%s… (%d bytes in all)", strings.ToValidUTF8(text[:limit], ""), len(text))
}

// An Outcome is how a check went. Its JSON is an item of `mcp check --json`.
type Outcome struct {
	Name     string        `json:"name"`
	File     string        `json:"file"`
	Line     int           `json:"line"`
	Passed   bool          `json:"passed"`
	Problems []string      `json:"problems"`
	Took     time.Duration `json:"-"`
}

// Try is [Check.Run], timed and with secrets hidden.
func (c Check) Try(ctx context.Context, hub *mcpconn.Hub, standIns []string, secrets *redact.Secrets) Outcome {
	began, problems := time.Now(), []string{}
	for _, problem := range c.Run(ctx, hub, standIns) {
		problems = append(problems, secrets.String(problem))
	}
	return Outcome{c.Name, c.File, c.Line, len(problems) == 0, problems, time.Since(began)}
}
