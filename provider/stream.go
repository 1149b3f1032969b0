package provider

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"time"

	"github.com/triptych/triptych/provider/base/readpace"
	"github.com/triptych/triptych/provider/internal/errtext"
	"github.com/triptych/triptych/provider/internal/lines"
	"github.com/triptych/triptych/provider/internal/retry"
)

const (
	maxResponse  = 256 << 20
	readSize     = 16 << 10
	headSize     = 4 << 10
	silenceShown = 30 * time.Second      // the user hears of a silence this long
	usageGrace   = 2 * time.Second       // how long usage may trail the finish reason
	drainGrace   = 50 * time.Millisecond // how long the body's end may trail its last event
)

// A stream is the body of a response being read. A goroutine does the blocking
// reads, so that the caller's is free to report a silence and to end one.
type stream struct {
	client  *Client
	observe func(Event)
	cancel  context.CancelFunc
	pieces  chan piece
	timer   *time.Timer
	idle    time.Duration

	status int
	header http.Header
	unread []byte
	err    error
	size   int
	head   []byte // the start of the body, to explain one that is no stream
	lines  lines.Joiner
}

// A piece is the response's start, some of its body, or its end.
type piece struct {
	status int
	header http.Header
	data   []byte
	err    error
}

// open posts body and returns the response once it has started well.
func (c *Client) open(ctx context.Context, f format, body []byte, observe func(Event)) (*stream, error) {
	address, header := c.route(f.route), c.header(f.header)
	header.Set("Content-Type", "application/json")
	header.Set("Accept", "text/event-stream, application/json")
	observe(Sent{http.MethodPost, c.secrets.URL(address.String()), c.secrets.Header(header), c.secrets.Bytes(body)})

	ctx, cancel := context.WithCancel(ctx)
	s := &stream{client: c, observe: observe, cancel: cancel, pieces: make(chan piece), timer: time.NewTimer(c.idle), idle: c.idle}
	go s.pump(ctx, f.route, header, body)
	if s.receive(); s.err != nil {
		s.close()
		return nil, s.err
	}
	if s.status >= http.StatusMultipleChoices {
		defer s.close()
		data, _ := io.ReadAll(io.LimitReader(s, maxErrorBody)) // the status is the news
		return nil, responseError(s.status, s.header, string(c.secrets.Bytes(data)))
	}
	return s, nil
}

func (s *stream) pump(ctx context.Context, route string, header http.Header, body []byte) {
	defer close(s.pieces)
	response, err := s.client.post(ctx, route, header, body)
	if err != nil {
		s.pieces <- piece{err: err}
		return
	}
	defer response.Body.Close()
	s.pieces <- piece{status: response.StatusCode, header: response.Header}

	// The reader is done with one buffer by the time it takes the other.
	buffer, other := make([]byte, readSize), make([]byte, readSize)
	for began, size := time.Now(), 0; err == nil; {
		var n int
		asked := time.Now()
		if n, err = response.Body.Read(buffer); err != nil && !errors.Is(err, io.EOF) {
			err = &Error{Kind: ErrCut, Message: "the connection broke before the reply was complete: " + err.Error(), retryable: true, cause: err}
		}
		took := time.Since(asked)
		size += n
		s.pieces <- piece{data: buffer[:n], err: err}
		if buffer, other = other, buffer; err == nil {
			readpace.Rest(ctx, size, asked.Sub(began), took)
		}
	}
}

// receive waits for the next piece, or for the idle time to pass.
func (s *stream) receive() {
	grace := retry.WakeGrace(s.idle)
	for waited := time.Duration(0); waited < s.idle; {
		step := s.idle - waited
		if step > grace {
			step -= grace
		}
		if waited == 0 {
			step = min(step, silenceShown)
		}
		s.timer.Reset(step)
		select {
		case p := <-s.pieces:
			s.take(p)
			return
		case <-s.timer.C:
			if waited += step; waited == silenceShown && waited < s.idle {
				s.observe(Silence{Since: time.Now().Add(-waited)})
			}
		}
	}
	s.err = &Error{
		Kind:    ErrCut,
		Message: fmt.Sprintf("%s sent nothing for %s", s.client.base.Host, s.idle),
		Hint:    "try again, or raise --idle-timeout if the model is that slow",
	}
}

func (s *stream) take(p piece) {
	if p.status != 0 {
		s.status, s.header = p.status, p.header
	}
	s.unread, s.err = p.data, p.err
	if s.size += len(p.data); s.size > maxResponse {
		s.err = &Error{Kind: ErrCut, Message: "the reply is larger than 256 MiB"}
	}
	s.head = append(s.head, p.data[:min(len(p.data), headSize-len(s.head))]...)

	if whole := s.lines.Take(p.data); len(whole) > 0 {
		s.observe(Received{s.status, s.client.secrets.Bytes(whole)})
	}
}

func (s *stream) Read(p []byte) (int, error) {
	for len(s.unread) == 0 {
		if s.err != nil {
			return 0, s.err
		}
		s.receive()
	}
	n := copy(p, s.unread)
	s.unread = s.unread[n:]
	return n, nil
}

// expectEnd stops a server that never closes its stream from holding up a finished reply.
func (s *stream) expectEnd() { s.idle = min(s.idle, usageGrace) }

// drain reads to the end of the body if that is near, so the connection can be used again.
func (s *stream) drain() {
	s.idle = drainGrace
	for range 3 {
		if s.err == nil {
			s.receive()
		}
	}
}

func (s *stream) close() {
	s.cancel()
	s.timer.Stop()
	for range s.pieces { //nolint:revive // the pump ends once its last piece is taken
	}
	if len(s.lines.Rest()) > 0 || s.size == 0 && s.status != 0 {
		s.observe(Received{s.status, s.client.secrets.Bytes(s.lines.Rest())})
	}
}

// unrecognised explains a response that held nothing of the expected format.
func (s *stream) unrecognised() *Error {
	text := bytes.TrimSpace(s.client.secrets.Bytes(s.head))
	if len(text) == 0 || text[0] == ':' {
		return &Error{Kind: ErrCut, Message: "the endpoint closed the stream without a reply", retryable: true}
	}
	return &Error{Kind: ErrNotFound, Message: "the endpoint's answer is no model's reply: " + errtext.Summarise(string(text))}
}
