// Package backend is the client of `triptych serve`. It is no API: see the package builtin.
package backend

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/triptych/triptych/mcpconn/builtin/errkind"
	"github.com/triptych/triptych/provider/base/backoff"
	"github.com/triptych/triptych/provider/base/httpclient"
)

// Prefix starts the path of every route but /mcp and /health.
const Prefix = "/api/v1"

const (
	maxReplyBytes = 256 << 20
	// A call waits out a rate limit for this long in all before it fails.
	maxRateWait = 20 * time.Second
	// quickTimeout limits a request that waits for no model and no import.
	quickTimeout = 2 * time.Minute
)

// A Client talks to one backend with one key.
type Client struct {
	address, key string
	http         *http.Client
}

// New returns a client for the backend at address. It makes no request. client may be nil.
func New(address, key string, client *http.Client) (*Client, error) {
	parsed, err := url.Parse(strings.TrimSpace(address))
	switch {
	case err != nil || parsed.Host == "" || parsed.Scheme != "http" && parsed.Scheme != "https":
		return nil, errkind.Invalid.Errorf("the backend's address must be a URL such as http://127.0.0.1:8321")
	case parsed.User != nil || parsed.RawQuery != "":
		return nil, errkind.Invalid.Errorf("the backend's address takes no user or query; its key goes in TRIPTYCH_API_KEY")
	case strings.TrimSpace(key) == "":
		return nil, errkind.Denied.Errorf("the backend needs a key; set TRIPTYCH_API_KEY")
	}
	client = cmp.Or(client, httpclient.Default())
	parsed.Fragment = ""
	return &Client{strings.TrimSuffix(strings.TrimRight(parsed.String(), "/"), Prefix), strings.TrimSpace(key), client}, nil
}

// Address is the backend's URL.
func (c *Client) Address() string { return c.address }

// A request is one call of a route.
type request struct {
	method, path string
	query        url.Values
	body         any                       // sent as JSON
	upload       func() (io.Reader, int64) // or else this, from its start at each try
	slow         bool                      // it has no time limit of its own
}

// path joins a toolset, the names of some of its members, and the rest of a route.
func path(toolset string, names []string, rest string) string {
	escaped := make([]string, len(names))
	for i, name := range names {
		// A name that would change the route is sent as one that the backend refuses.
		if strings.Trim(name, ".") == "" || strings.Contains(name, ",") {
			name = strconv.Quote(name)
		}
		escaped[i] = url.PathEscape(name)
	}
	return "/" + toolset + "/" + strings.Join(escaped, ",") + rest
}

// call makes a request and decodes its reply.
func call[T any](ctx context.Context, c *Client, r request) (reply T, err error) {
	if !r.slow {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, quickTimeout)
		defer cancel()
	}
	if r.body != nil {
		body, err := json.Marshal(r.body)
		if err != nil {
			return reply, err
		}
		r.upload = func() (io.Reader, int64) { return bytes.NewReader(body), int64(len(body)) }
	}
	for waited := time.Duration(0); ; {
		response, body, err := c.send(ctx, r)
		if err != nil {
			return reply, c.unreachable(ctx, err)
		}
		wait := max(backoff.RetryAfter(response.Header), time.Second)
		switch waited += wait; {
		case len(body) > maxReplyBytes:
			return reply, errkind.Unavailable.Errorf("the reply from %s is larger than the limit of %d MiB", c.address, maxReplyBytes>>20)
		case response.StatusCode == http.StatusTooManyRequests && waited <= maxRateWait:
		case response.StatusCode >= http.StatusMultipleChoices:
			return reply, c.refusal(response, body)
		case json.Unmarshal(body, &reply) != nil:
			return reply, errkind.Unavailable.Errorf("the reply from %s is not a triptych backend's; check the address", c.address)
		default:
			return reply, nil
		}
		if err := backoff.Sleep(ctx, wait); err != nil {
			return reply, err
		}
	}
}

func (c *Client) send(ctx context.Context, r request) (*http.Response, []byte, error) {
	var content io.Reader
	var length int64
	if r.upload != nil {
		content, length = r.upload()
	}
	request, err := http.NewRequestWithContext(ctx, r.method, c.address+Prefix+r.path, content)
	if err != nil {
		return nil, nil, err
	}
	request.URL.RawQuery, request.ContentLength = r.query.Encode(), length
	request.Header.Set("Authorization", "Bearer "+c.key)
	if r.body != nil {
		request.Header.Set("Content-Type", "application/json")
	}
	response, err := c.http.Do(request)
	if err != nil {
		return nil, nil, err
	}
	defer response.Body.Close()
	body, err := io.ReadAll(io.LimitReader(response.Body, maxReplyBytes+1))
	return response, body, err
}

func (c *Client) unreachable(ctx context.Context, err error) error {
	if errors.Is(ctx.Err(), context.Canceled) {
		return ctx.Err()
	}
	if ctx.Err() != nil {
		return errkind.Unavailable.Errorf("the request to the backend at %s timed out", c.address)
	}
	return errkind.Unavailable.Errorf("the backend at %s cannot be reached: %w; check that `triptych serve` runs there", c.address, httpclient.WithoutURL(err))
}

func (c *Client) refusal(response *http.Response, body []byte) error {
	var said struct{ Message string }
	_ = json.Unmarshal(body, &said) // A proxy's page has no message.
	message := strings.ReplaceAll(said.Message, c.key, "[key]")
	kind := errkind.Kind(response.StatusCode)
	switch {
	case message == "" && kind != errkind.TooLarge:
		return errkind.Unavailable.Errorf("%s answered HTTP %s; check that it is a triptych backend and is up", c.address, response.Status)
	case kind == errkind.Denied:
		message = "it does not know the key; check TRIPTYCH_API_KEY"
	case kind == http.StatusTooManyRequests:
		kind = errkind.Unavailable
	}
	return kind.Errorf("%s", strings.TrimSpace(fmt.Sprintf("%s (HTTP %d from the backend at %s)", message, response.StatusCode, c.address)))
}

// ModelEndpoint returns what a client of OpenAI's chat format needs to use the
// backend's model: a base URL, and an HTTP client that sends its calls to /llm/create.
func (c *Client) ModelEndpoint() (baseURL string, client *http.Client) {
	routed := *c.http
	routed.Transport = modelRoute{cmp.Or(c.http.Transport, http.DefaultTransport)}
	return c.address + Prefix, &routed
}

type modelRoute struct{ next http.RoundTripper }

func (m modelRoute) RoundTrip(request *http.Request) (*http.Response, error) {
	if base, ok := strings.CutSuffix(request.URL.Path, "/chat/completions"); ok {
		request = request.Clone(request.Context())
		request.URL.Path, request.URL.RawPath = base+"/llm/create", ""
	}
	return m.next.RoundTrip(request)
}
