// Package langflow runs a flow on a Langflow server, as a [provider.Provider]
// for a chat or once for its raw reply.
//
// The server keeps the history, under a session id, so only the newest message
// is sent. The flow has its own tools and settings: those of a request are not sent.
package langflow

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"path"
	"slices"
	"time"

	"github.com/tidwall/gjson"

	"github.com/triptych/triptych/provider"
	"github.com/triptych/triptych/provider/internal/hosted"
	"github.com/triptych/triptych/provider/redact"
)

// defaultIdle is long, since a flow sends nothing while a component works, and hanging up ends its run.
const defaultIdle = 30 * time.Minute

// Config says how to reach a flow.
type Config struct {
	URL    string // the flow's, as http://HOST/api/v1/run/FLOW
	APIKey string

	// Params are further fields for the body of each run, such as "tweaks".
	Params map[string]json.RawMessage

	// MaxRetries is as in [provider.Config], for [Client.Chat]. A run is sent
	// again only if the server turned it away before it could start.
	MaxRetries int
	// IdleTimeout is how long a run of [Client.Chat] may stay silent; 0 means 30 minutes.
	IdleTimeout time.Duration

	HTTPClient *http.Client    // nil: one that follows no redirect to another origin
	Secrets    *redact.Secrets // more values to keep out of events and errors
}

// A Client runs one flow. It is safe for concurrent use. Failures of the server
// or the flow are of type [*provider.Error].
type Client struct {
	endpoint *hosted.Endpoint
	chat     *hosted.Endpoint
	params   map[string]json.RawMessage
}

const urlForm = "a flow's URL is http://HOST:7860/api/v1/run/FLOW, with its id or endpoint name"

// New checks config. It makes no request.
func New(config Config) (*Client, error) {
	endpoint, err := hosted.NewEndpoint(config.URL, config.APIKey, config.HTTPClient, config.Secrets)
	if err != nil {
		return nil, fmt.Errorf("%w; %s", err, urlForm)
	}
	endpoint.NotFound = urlForm
	// Langflow's own snippets end in ?stream=false.
	query := endpoint.URL.Query()
	query.Del("stream")
	endpoint.URL.RawQuery = query.Encode()
	chat := endpoint.ForChat(config.MaxRetries, cmp.Or(config.IdleTimeout, defaultIdle))
	return &Client{endpoint: endpoint, chat: chat, params: config.Params}, nil
}

// Name returns the flow's id or endpoint name.
func (c *Client) Name() string { return path.Join("langflow", path.Base("/"+c.endpoint.URL.Path)) }

// Run sends the last user's message among messages, each a JSON object, and
// returns the server's reply as it came. It does not retry.
func (c *Client) Run(ctx context.Context, sessionID string, messages []json.RawMessage) (json.RawMessage, error) {
	for _, raw := range slices.Backward(messages) {
		message := gjson.ParseBytes(raw)
		if text := hosted.Text(message.Get("content")); hosted.Role(message) == provider.RoleUser && text != "" {
			return c.endpoint.Post(ctx, c.endpoint.URL, c.body(text, sessionID, nil), nil)
		}
	}
	return nil, hosted.ErrNoPrompt
}

func (c *Client) body(text, sessionID string, params map[string]json.RawMessage) map[string]any {
	body := map[string]any{"output_type": "chat", "input_type": "chat", "input_value": text, "session_id": sessionID}
	for _, more := range []map[string]json.RawMessage{c.params, params} {
		for name, value := range more {
			body[name] = value
		}
	}
	return body
}
