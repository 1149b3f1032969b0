package provider

import (
	"bytes"
	"context"
	"encoding/base64"
	"io"
	"net/http"
	"net/url"
	"strings"

	"github.com/openai/openai-go/v3"
	"github.com/openai/openai-go/v3/option"
)

const (
	maxErrorBody = 1 << 20
	maxDocument  = 64 << 20 // a model list or a batch of embeddings
)

// header returns the headers of a request. A format's own, if any, are added by own.
func (c *Client) header(own func(http.Header, string)) http.Header {
	header := http.Header{"User-Agent": {"triptych"}, "Accept": {"application/json"}}
	if own != nil {
		own(header, c.key)
	}
	if c.key != "" && (own == nil || c.profile.Name != "anthropic") {
		header.Set("Authorization", "Bearer "+c.key)
	}
	if c.key != "" && c.profile.Name == "azure" {
		header.Set("Api-Key", c.key)
	}
	if user := c.base.User; user != nil {
		password, _ := user.Password()
		header.Set("Authorization", "Basic "+base64.StdEncoding.EncodeToString([]byte(user.Username()+":"+password)))
	}
	for name, value := range c.headers {
		header.Set(name, value)
	}
	return header
}

// route returns the address of a route under the base URL.
func (c *Client) route(path string) *url.URL {
	address := *c.base
	address.Path += "/" + path
	return &address
}

// sdk returns the SDK's options for routes under base. Each response passes
// through inspect before the SDK sees it.
//
// The SDK's constructor would add OPENAI_API_KEY and other headers from the
// environment to any address, so its services are built without it. Its retries
// are silent, so they are off.
func (c *Client) sdk(base *url.URL, header http.Header, inspect func(*http.Response) error) []option.RequestOption {
	return []option.RequestOption{
		option.WithBaseURL(base.Scheme + "://" + base.Host + base.EscapedPath() + "/"),
		option.WithHTTPClient(c.http),
		option.WithMaxRetries(0),
		option.WithMiddleware(func(req *http.Request, next option.MiddlewareNext) (*http.Response, error) {
			req.Header = header.Clone() // The SDK's own headers would reveal the user's system.
			if req.Method == http.MethodPost && header.Get("Content-Type") == "" {
				req.Header.Set("Content-Type", "application/json")
			}
			req.URL.RawQuery = strings.Trim(base.RawQuery+"&"+req.URL.RawQuery, "&") // The SDK drops the base's query.
			response, err := next(req)
			if err == nil {
				err = inspect(response)
			}
			return response, err
		}),
	}
}

// post sends a chat request and returns the response, whatever its status. The
// SDK's stream reader loses events, so the body is left for ours.
func (c *Client) post(ctx context.Context, route string, header http.Header, body []byte) (response *http.Response, err error) {
	sdk := openai.Client{Options: c.sdk(c.base, header, func(response *http.Response) error {
		if response.StatusCode >= http.StatusBadRequest {
			_, _ = buffer(response, maxErrorBody) // The status is news enough.
		}
		return nil
	})}
	if err = sdk.Post(ctx, route, body, &response); err != nil && (response == nil || response.StatusCode < http.StatusBadRequest) {
		return nil, networkError(err, c.base.Host)
	}
	return response, nil
}

// buffer reads up to limit bytes of a body, and leaves them there to be read again.
func buffer(response *http.Response, limit int64) ([]byte, error) {
	defer response.Body.Close()
	data, err := io.ReadAll(io.LimitReader(response.Body, limit))
	response.Body = io.NopCloser(bytes.NewReader(data))
	return data, err
}

// fetch runs a request of the SDK's whose answer is one JSON document, and returns that as it came. It reads
// failures itself, since the SDK drops most servers' error messages. An answer that the SDK cannot decode is no
// error here: the caller has the document.
func (c *Client) fetch(base *url.URL, header http.Header, request func(...option.RequestOption) error) (document string, err error) {
	var answer *http.Response
	err = request(c.sdk(base, header, func(response *http.Response) error {
		data, err := buffer(response, maxDocument+1)
		if err == nil {
			answer, document = response, string(data)
			response.Header.Set("Content-Type", "application/json") // The SDK decodes nothing else, and small servers mislabel theirs.
		}
		return err
	})...)
	switch {
	case answer == nil:
		return "", networkError(err, base.Host)
	case len(document) > maxDocument:
		return "", &Error{Kind: ErrServer, Message: "the endpoint's answer is larger than 64 MiB"}
	case answer.StatusCode >= http.StatusMultipleChoices:
		return "", responseError(answer.StatusCode, answer.Header, c.secrets.String(document))
	}
	return document, nil
}

// fetchNative calls a route of the server's native API, outside the OpenAI-compatible one. A nil body makes it a
// GET.
func (c *Client) fetchNative(ctx context.Context, route string, header http.Header, body []byte) (string, error) {
	root := *c.base
	root.Path = strings.TrimSuffix(strings.TrimSuffix(root.Path, "/v1"), "/openai")
	return c.fetch(&root, header, func(options ...option.RequestOption) error {
		sdk := openai.Client{Options: options}
		if body == nil {
			return sdk.Get(ctx, route, nil, nil)
		}
		return sdk.Post(ctx, route, body, nil)
	})
}
