package provider

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"time"

	"github.com/triptych/triptych/provider/internal/errtext"
	"github.com/triptych/triptych/provider/internal/livebody"
)

const (
	maxResponse = 256 << 20
	headSize    = 4 << 10
	usageGrace  = 2 * time.Second // how long usage may trail the finish reason
)

// A stream is the body of a chat's response, whose failures are of type [*Error].
type stream struct {
	livebody.Reader
	client *Client
	head   []byte // the start of the body, to explain one that is no stream
}

// open posts body and returns the response once it has started well.
func (c *Client) open(ctx context.Context, f format, body []byte, observe func(Event)) (*stream, error) {
	address, header := c.route(f.route), c.header(f.header)
	header.Set("Content-Type", "application/json")
	header.Set("Accept", "text/event-stream, application/json")
	observe(Sent{http.MethodPost, c.secrets.URL(address.String()), c.secrets.Header(header), c.secrets.Bytes(body)})

	s := &stream{client: c, Reader: livebody.Reader{
		Idle:      c.idle,
		OnLines:   func(status int, lines []byte) { observe(Received{status, c.secrets.Bytes(lines)}) },
		OnSilence: func(since time.Time) { observe(Silence{since}) },
	}}
	err := s.Open(ctx, func(ctx context.Context) (*http.Response, error) { return c.post(ctx, f.route, header, body) })
	switch {
	case errors.Is(err, livebody.ErrSilent):
		return nil, s.silent()
	case err != nil:
		return nil, err
	case s.Status >= http.StatusMultipleChoices:
		defer s.Close()
		data, _ := io.ReadAll(io.LimitReader(s, maxErrorBody)) // the status is the news
		return nil, responseError(s.Status, s.Header, string(c.secrets.Bytes(data)))
	}
	return s, nil
}

func (s *stream) Read(p []byte) (int, error) {
	n, err := s.Reader.Read(p)
	s.head = append(s.head, p[:min(n, headSize-len(s.head))]...)
	switch {
	case s.Size > maxResponse:
		err = &Error{Kind: ErrCut, Message: "the reply is larger than 256 MiB"}
	case errors.Is(err, livebody.ErrSilent):
		err = s.silent()
	case err != nil && !errors.Is(err, io.EOF):
		err = &Error{Kind: ErrCut, Message: "the connection broke before the reply was complete: " + err.Error(), retryable: true, cause: err}
	}
	return n, err
}

// expectEnd stops a server that never closes its stream from holding up a finished reply.
func (s *stream) expectEnd() { s.Idle = min(s.Idle, usageGrace) }

func (s *stream) silent() *Error {
	return &Error{
		Kind:    ErrCut,
		Message: fmt.Sprintf("%s sent nothing for %s", s.client.base.Host, s.Idle),
		Hint:    "try again, or raise --idle-timeout if the model is that slow",
	}
}

// unrecognised explains a response that held nothing of the expected format.
func (s *stream) unrecognised() *Error {
	text := bytes.TrimSpace(s.client.secrets.Bytes(s.head))
	if len(text) == 0 || text[0] == ':' {
		return &Error{Kind: ErrCut, Message: "the endpoint closed the stream without a reply", retryable: true}
	}
	return &Error{Kind: ErrNotFound, Message: "the endpoint's answer is not a model's reply: " + errtext.Summarise(string(text))}
}
