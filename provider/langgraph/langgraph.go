// Package langgraph runs an assistant on a LangGraph server, as a
// [provider.Provider] for a chat or once for its final state.
//
// The graph must keep its conversation under the state's key "messages". It has
// its own tools and settings: those of a request are not sent.
package langgraph

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"sync"
	"time"

	"github.com/tidwall/gjson"

	"github.com/triptych/triptych/provider"
	"github.com/triptych/triptych/provider/internal/hosted"
	"github.com/triptych/triptych/provider/redact"
)

// Config says how to reach an assistant.
type Config struct {
	URL       string // the server's, such as http://127.0.0.1:2024
	Assistant string // an assistant's id or a graph's name; "agent" if empty
	APIKey    string

	// Params are further fields for the body of each run, such as "config" or "context".
	Params map[string]json.RawMessage

	// These are as in [provider.Config], for [Client.Chat]. A run is sent again
	// only if the server turned it away before it could start.
	MaxRetries  int
	IdleTimeout time.Duration

	HTTPClient *http.Client    // nil: one that follows no redirect to another origin
	Secrets    *redact.Secrets // more values to keep out of events and errors
}

// A Client runs one assistant. It is safe for concurrent use. Failures of the
// server or the graph are of type [*provider.Error].
type Client struct {
	endpoint  *hosted.Endpoint
	chat      *hosted.Endpoint
	assistant string
	params    map[string]json.RawMessage
	threads   sync.Map // a line of a chat to its thread's id
}

const urlForm = "the URL is the server's own, such as http://127.0.0.1:2024"

// New checks config. It makes no request.
func New(config Config) (*Client, error) {
	endpoint, err := hosted.NewEndpoint(config.URL, config.APIKey, config.HTTPClient, config.Secrets)
	if err != nil {
		return nil, fmt.Errorf("%w; %s", err, urlForm)
	}
	endpoint.NotFound = "check the assistant's name, and that " + urlForm
	return &Client{endpoint: endpoint, chat: endpoint.ForChat(config.MaxRetries, config.IdleTimeout), assistant: cmp.Or(config.Assistant, "agent"), params: config.Params}, nil
}

// Name returns the assistant's name.
func (c *Client) Name() string { return "langgraph/" + c.assistant }

// Run sends messages, each a JSON object, to a new thread that is labelled with
// sessionID, and returns the graph's final state as it came. It does not retry.
func (c *Client) Run(ctx context.Context, sessionID string, messages []json.RawMessage) (json.RawMessage, error) {
	if len(messages) == 0 {
		return nil, hosted.ErrNoPrompt
	}
	thread, err := openThread(ctx, c.endpoint, newThread{Metadata: label{sessionID}}, nil)
	if err != nil {
		return nil, err
	}
	body := c.body(map[string]any{"input": input[json.RawMessage]{messages}}, nil)
	state, err := c.endpoint.Post(ctx, c.endpoint.URL.JoinPath("threads", thread.id, "runs", "wait"), body, nil)
	if err != nil {
		return nil, err
	}
	if failure := gjson.GetBytes(state, "__error__"); failure.Type != gjson.Null {
		return nil, runFailed(failure)
	}
	return state, nil
}

type input[Message any] struct {
	Messages []Message `json:"messages"`
}

// body completes the fields of a run.
func (c *Client) body(fields map[string]any, params map[string]json.RawMessage) map[string]any {
	fields["assistant_id"], fields["on_disconnect"] = c.assistant, "cancel"
	for _, more := range []map[string]json.RawMessage{c.params, params} {
		for name, value := range more {
			fields[name] = value
		}
	}
	return fields
}

type newThread struct {
	ID       string `json:"thread_id,omitempty"`
	IfExists string `json:"if_exists,omitempty"`
	Metadata label  `json:"metadata"`
}

type label struct {
	SessionID string `json:"session_id"`
}

type thread struct {
	id    string
	empty bool // it has heard nothing yet
}

func openThread(ctx context.Context, server *hosted.Endpoint, request newThread, observe func(provider.Event)) (thread, error) {
	reply, err := server.Post(ctx, server.URL.JoinPath("threads"), request, observe)
	if err != nil {
		return thread{}, err
	}
	id := gjson.GetBytes(reply, "thread_id").Str
	if id == "" || strings.ContainsAny(id, "/%") || id == ".." {
		return thread{}, server.Unexpected(reply)
	}
	return thread{id: id, empty: !gjson.GetBytes(reply, "values.messages.0").Exists()}, nil
}

// runFailed reads a graph's exception, which comes under status 200.
func runFailed(failure gjson.Result) error {
	kind, message := failure.Get("error").Str, failure.Get("message").Str
	if kind == "" || message == "" {
		return hosted.Failed(cmp.Or(message, kind, failure.String()))
	}
	return hosted.Failed(kind + ": " + message)
}
