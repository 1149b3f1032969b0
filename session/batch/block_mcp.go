package batch

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"strings"
	"sync"
	"time"

	"golang.org/x/net/http/httpguts"

	"github.com/triptych/triptych/mcpconn"
	"github.com/triptych/triptych/provider"
	"github.com/triptych/triptych/provider/base/backoff"
	"github.com/triptych/triptych/provider/base/jsontext"
	"github.com/triptych/triptych/provider/redact"
	"github.com/triptych/triptych/session"
	"github.com/triptych/triptych/session/internal/pace"
)

const (
	defaultIterations = 10
	maxIterations     = 100_000
	// minCalls is how many tool calls a narrow block may have in flight, since one row can make several.
	minCalls = 32
	// reconnectEvery keeps rows from each restarting a server that is down.
	reconnectEvery = 250 * time.Millisecond
)

// mcpAgent is an MCPAgentBlock: the agent loop on each row.
type mcpAgent struct {
	agent  session.Agent
	server mcpconn.Server
	column string

	mu      sync.Mutex
	started time.Time // the last attempt to connect; zero until a row needs the server
}

func readMCPAgentBlock(s *section, b *block, opts Options) {
	s.require("mcp_server_url", "model", "input_cols", "output_cols")
	server := mcpconn.Server{Name: "mcp", URL: s.url("mcp_server_url"), Headers: readHeaders(s.child("mcp_headers"))}
	name, base, key := strings.TrimSpace(s.text("model")), s.url("api_base"), s.secret("api_key")
	template := session.Agent{
		SystemPrompt:  s.text("system_prompt"),
		MaxIterations: s.integer("max_iterations", defaultIterations, 1, maxIterations),
		Rules:         session.Rules{AllowAll: true, Deny: opts.Deny},
		Secrets:       opts.Secrets,
	}
	b.width = s.integer("max_concurrency", defaultConcurrency, 1, maxConcurrency)
	b.reads, b.adds = []column{s.oneColumn("input_cols")}, []column{s.oneColumn("output_cols")}
	if !s.valid("model", "api_base", "api_key") {
		return
	}
	model, err := newModel(name, base, key, opts)
	if err != nil {
		s.fail("model", "%v", err)
		return
	}

	b.meaning = fingerprint(b.name, server.URL, name, base, template.SystemPrompt, template.MaxIterations)
	b.connect = func(pacer *pace.Pacer) agent {
		a := &mcpAgent{agent: template, server: server, column: b.reads[0].Name}
		options := opts.MCP
		options.Secrets = opts.Secrets
		options.MaxCalls = cmp.Or(options.MaxCalls, max(b.width, minCalls))
		a.agent.Model, a.agent.Hub = pace.Model{Provider: model, Pacer: pacer}, mcpconn.NewHub(options)
		return a
	}
}

func readHeaders(s *section) map[string]string {
	headers := map[string]string{}
	for _, e := range s.entries {
		if isNull(e.value) {
			continue
		}
		value := strings.TrimSpace(s.text(e.key))
		// Hiding a value such as "production" would damage the traces.
		if redact.Sensitive(e.key) || strings.Contains(e.value.Value, "${") || strings.ContainsAny(value, "0123456789") && len(value) >= 16 {
			s.doc.secrets.Add(value)
		}
		if !httpguts.ValidHeaderFieldName(e.key) || !httpguts.ValidHeaderFieldValue(value) {
			s.fail(e.key, "HTTP forbids a character in this header's name or value")
		}
		headers[e.key] = value
	}
	return headers
}

func (a *mcpAgent) close() { _ = a.agent.Hub.Close() } // the rows are done, whatever the server makes of the farewell

// trace is the cell of an MCPAgentBlock.
type trace struct {
	Messages             session.Messages `json:"messages"`
	Iterations           int              `json:"iterations"`
	MaxIterationsReached bool             `json:"max_iterations_reached"`
}

func (a *mcpAgent) call(ctx context.Context, req request) (json.RawMessage, error) {
	question, err := textIn(req.row, a.column)
	if err != nil {
		return nil, err
	}
	if err := a.awaitServer(ctx); err != nil {
		return nil, err
	}
	guard, agent := &outageGuard{mcpAgent: a}, a.agent
	agent.Interceptors = []session.Interceptor{guard.interceptor()}
	conversation, err := agent.Open(session.ConversationOptions{})
	if err != nil {
		return nil, err
	}
	result, err := conversation.Send(ctx, session.Prompt{Text: question}, nil)
	req.spend(result.Usage)
	err = cmp.Or(guard.verdict(conversation.Path()), err)
	if ctx.Err() == nil {
		warnOfTrouble(req, conversation.Path(), result)
	}
	// A failed row keeps its trace if a tool may have been run.
	if err != nil && result.Iterations == 0 {
		return nil, err
	}
	cell, encodeErr := jsontext.Marshal(trace{result.Messages, result.Iterations, result.MaxIterationsReached})
	return cell, cmp.Or(err, encodeErr)
}

func warnOfTrouble(req request, path []session.Entry, result session.Result) {
	for _, entry := range path {
		switch {
		case entry.Kind == session.KindNote:
			req.warn("%s", entry.Message.Content)
		case entry.Tool != nil && (entry.Status == session.StatusFailed || entry.Status == session.StatusUnknown):
			cause, _, _ := strings.Cut(cmp.Or(entry.Error, entry.Message.Content), "\n")
			req.warn("tool %s failed: %.300s", entry.Tool.Name, cause)
		}
	}
	if result.MaxIterationsReached {
		req.warn("stopped at max_iterations (%d) with no final answer", result.Iterations)
	}
}

// awaitServer fails a row rather than let the model answer it without tools.
func (a *mcpAgent) awaitServer(ctx context.Context) error {
	for attempt := 0; ; attempt++ {
		err := a.reach(ctx)
		if err == nil || attempt == defaultRetries || !pace.Retryable(err) {
			return err
		}
		if err := backoff.Sleep(ctx, pace.Delay(attempt, err)); err != nil {
			return err
		}
	}
}

// reach connects if need be, and waits for the outcome.
func (a *mcpAgent) reach(ctx context.Context) error {
	hub := a.agent.Hub
	a.mu.Lock()
	var err error
	if a.started.IsZero() {
		if err = hub.Add(a.server); err == nil {
			a.started = time.Now()
		}
	} else if hub.Servers()[0].State == mcpconn.StateFailed && time.Since(a.started) > reconnectEvery {
		a.started = time.Now()
		hub.Restart(a.server.Name)
	}
	a.mu.Unlock()
	if err != nil {
		return err
	}

	for {
		changed := hub.Changed()
		switch status := hub.Servers()[0]; {
		case status.State == mcpconn.StateReady:
			return nil
		case status.State != mcpconn.StateConnecting || status.Err != nil:
			return serverError(status)
		}
		select {
		case <-changed:
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

func serverError(status mcpconn.Status) error {
	cause, _, _ := strings.Cut(cmp.Or(status.Err, errors.New("it is reconnecting")).Error(), "\n")
	failure := &provider.Error{Kind: provider.ErrUnreachable, Message: "the MCP server " + status.Endpoint + ": " + cause}
	if errors.Is(status.Err, mcpconn.ErrUnauthorized) {
		failure.Kind, failure.Hint = provider.ErrAuth, "check mcp_headers"
	}
	return failure
}
