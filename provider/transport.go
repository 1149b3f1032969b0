package provider

import (
	"bytes"
	"context"
	"encoding/base64"
	"io"
	"net/http"
	"net/url"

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

// send makes one request through the SDK and returns the response whatever its
// status. A nil body makes it a GET.
//
// The SDK's constructor would add OPENAI_API_KEY and other headers from the
// environment to any address, so the client is built without it. Its retries are
// silent and its stream reader loses events, so neither is used.
func (c *Client) send(ctx context.Context, address *url.URL, header http.Header, body []byte) (*http.Response, error) {
	sdk := openai.Client{Options: []option.RequestOption{
		option.WithBaseURL(address.Scheme + "://" + address.Host),
		option.WithHTTPClient(c.http),
		option.WithMaxRetries(0),
		option.WithMiddleware(func(req *http.Request, next option.MiddlewareNext) (*http.Response, error) {
			req.Header = header // the SDK's own name the user's system
			response, err := next(req)
			if err == nil && response.StatusCode >= http.StatusBadRequest {
				defer response.Body.Close()
				data, _ := io.ReadAll(io.LimitReader(response.Body, maxErrorBody)) // the status is the news
				response.Body = io.NopCloser(bytes.NewReader(data))
			}
			return response, err
		}),
	}}
	var (
		response *http.Response
		err      error
	)
	if reference := address.RequestURI()[1:]; body == nil {
		err = sdk.Get(ctx, reference, nil, &response)
	} else {
		err = sdk.Post(ctx, reference, body, &response)
	}
	if err != nil && (response == nil || response.StatusCode < http.StatusBadRequest) {
		return nil, networkError(err, address.Host)
	}
	return response, nil
}

// route returns the address of a route under the base URL.
func (c *Client) route(path string) *url.URL {
	address := *c.base
	address.Path += "/" + path
	return &address
}

// fetch makes a request whose answer is one JSON document.
func (c *Client) fetch(ctx context.Context, address *url.URL, header http.Header, body []byte) (string, error) {
	if body != nil {
		header.Set("Content-Type", "application/json")
	}
	response, err := c.send(ctx, address, header, body)
	if err != nil {
		return "", err
	}
	defer response.Body.Close()
	data, err := io.ReadAll(io.LimitReader(response.Body, maxDocument+1))
	switch {
	case err != nil:
		return "", networkError(err, address.Host)
	case len(data) > maxDocument:
		return "", &Error{Kind: ErrServer, Message: "the endpoint's answer is larger than 64 MiB"}
	case response.StatusCode >= http.StatusMultipleChoices:
		return "", responseError(response.StatusCode, response.Header, string(c.secrets.Bytes(data)))
	}
	return string(data), nil
}
