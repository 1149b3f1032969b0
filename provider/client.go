package provider

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"sync"
	"time"

	"github.com/triptych/triptych/provider/base/backoff"
	"github.com/triptych/triptych/provider/base/httpclient"
	"github.com/triptych/triptych/provider/base/sse"
	"github.com/triptych/triptych/provider/internal/retry"
	"github.com/triptych/triptych/provider/redact"
)

// A Client is a [Provider] and a [Describer] for one model at one endpoint. It
// is safe for concurrent use.
type Client struct {
	target
	api       API // as configured; a lesson may change it
	apiChosen bool
	headers   map[string]string
	http      *http.Client
	secrets   *redact.Secrets
	retries   int
	idle      time.Duration
	batch     bool
	store     LessonStore
	window    int

	mu      sync.Mutex
	lessons lessons // nil until recalled; replaced, never changed in place

	description description
}

// New returns a client for the model that config names. It makes no request.
func New(config Config) (*Client, error) {
	target, err := config.resolve()
	if err != nil {
		return nil, err
	}
	c := &Client{
		target:    target,
		api:       cmp.Or(config.API, API(target.profile.API)),
		apiChosen: config.API != "",
		headers:   config.Headers,
		http:      config.HTTPClient,
		secrets:   cmp.Or(config.Secrets, new(redact.Secrets)),
		retries:   cmp.Or(config.MaxRetries, retry.DefaultCount),
		idle:      cmp.Or(config.IdleTimeout, retry.DefaultIdle),
		batch:     config.BatchReads,
		store:     config.Lessons,
		window:    config.Window,
	}
	if c.http == nil {
		if c.http, err = httpclient.New("", false); err != nil {
			return nil, err
		}
	}
	password, _ := c.base.User.Password()
	c.secrets.Add(c.key, password)
	for name, value := range c.headers {
		if redact.Sensitive(name) {
			c.secrets.Add(value)
		}
	}
	for name, values := range c.base.Query() {
		if redact.Sensitive(name) {
			c.secrets.Add(values...)
		}
	}
	return c, nil
}

// Name returns the model's name as the endpoint knows it.
func (c *Client) Name() string { return c.model }

// Endpoint returns where the client's requests go.
func (c *Client) Endpoint() Endpoint {
	return Endpoint{
		Provider: c.profile.Name,
		URL:      c.secrets.URL(c.base.String()),
		API:      c.plan(c.recall()).format.api,
		KeyVar:   c.keyVar,
		HasKey:   c.key != "",
	}
}

// Chat implements [Provider]. It retries failures that waiting may cure, as
// long as no part of the answer has arrived. When the endpoint refuses an
// optional part of the request, Chat says so in a [Notice], asks again without
// it and remembers. Failures are of type [*Error], except for ctx's own.
func (c *Client) Chat(ctx context.Context, req Request, observe func(Event)) (Reply, error) {
	if observe == nil {
		observe = func(Event) {}
	}
	if c.model == "" {
		return Reply{Message: Message{Role: RoleAssistant}}, &Error{Kind: ErrNotFound, Message: "no model is named", Hint: "give --model"}
	}
	known := c.recall()
	if hasImages(req.Messages) && !known.has(lessonNoImages) {
		if info, _ := c.Describe(ctx); info.Vision == Unsupported { // if it fails, try the images
			observe(Notice{c.model + " cannot see images, so it gets a description of each"})
			known = known.with(lessonNoImages)
			c.remember(known)
		}
	}
	for retries := 0; ; {
		plan := c.plan(known)
		reply, err := c.attempt(ctx, plan, req, observe)
		var failure *Error
		switch {
		case err == nil:
			c.remember(known) // only now is it sure that the lessons were the cure
			c.noticeCutPrompt(ctx, req, reply, observe)
			return reply, nil
		case ctx.Err() != nil:
			return reply, ctx.Err()
		case !errors.As(err, &failure):
			return reply, err
		}
		c.explain(failure)
		if reply.Message.Content != "" {
			return reply, failure
		}
		if lesson, notice := plan.learn(failure, req); lesson != "" && !known.has(lesson) && reply.Message.Reasoning == "" {
			known = known.with(lesson)
			observe(Notice{notice})
			continue
		}
		if !failure.retryable || retries >= c.retries {
			return reply, failure
		}
		retries++
		if err := wait(ctx, retries, failure, observe); err != nil {
			return Reply{Message: Message{Role: RoleAssistant}}, err
		}
	}
}

// wait announces a retry and sleeps until it is due.
func wait(ctx context.Context, attempt int, failure *Error, observe func(Event)) error {
	delay, cause := backoff.Delay(attempt, failure.RetryAfter), *failure
	cause.Hint = "" // advice is for when the retries are over
	observe(Retry{Attempt: attempt, Wait: delay, Err: &cause})
	return backoff.Sleep(ctx, delay)
}

// attempt makes one request and reads its reply.
func (c *Client) attempt(ctx context.Context, plan *plan, req Request, observe func(Event)) (Reply, error) {
	out := &assembly{observe: observe}
	body, err := plan.format.encode(plan, plan.prepare(req))
	if err != nil {
		return out.partial(), fmt.Errorf("building the request: %w", err)
	}
	response, err := c.open(ctx, plan.format, body, observe)
	if err != nil {
		return out.partial(), err
	}
	defer response.close()

	decoder := plan.format.decoder(plan, out)
	if err := readEvents(response, decoder, out); err != nil {
		return out.partial(), err
	}
	response.drain()
	reply := out.complete(req.Messages, plan.ownNames)
	if reply.Finish == FinishStop || reply.Finish == FinishToolCalls {
		if data := decoder.replay(); data != nil {
			reply.Message.Replay = &Replay{Origin: plan.origin, Data: data}
		}
	}
	return reply, nil
}

func readEvents(response *stream, decoder decoder, out *assembly) error {
	events := sse.NewReader(response)
	for {
		event, err := events.Next()
		switch {
		case err != nil && out.finish != "":
			return nil // all that could be missing is the usage
		case errors.Is(err, io.EOF) && !out.recognised:
			return response.unrecognised()
		case errors.Is(err, io.EOF):
			return &Error{Kind: ErrCut, Message: "the stream ended before the reply was complete", retryable: true}
		case errors.Is(err, sse.ErrTooLarge):
			return &Error{Kind: ErrCut, Message: err.Error()}
		case err != nil:
			return err
		}
		done, err := decoder.event(event.Name, string(event.Data))
		if out.reportCalls(); done || err != nil {
			return err
		}
		if out.size() > maxText {
			return &Error{Kind: ErrCut, Message: "the reply has more than 64 MiB of text"}
		}
		if out.finish != "" {
			response.expectEnd()
		}
	}
}
