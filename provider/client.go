package provider

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"sync"
	"sync/atomic"
	"time"

	"github.com/triptych/triptych/provider/base/backoff"
	"github.com/triptych/triptych/provider/base/httpclient"
	"github.com/triptych/triptych/provider/internal/retry"
	"github.com/triptych/triptych/provider/lesson"
	"github.com/triptych/triptych/provider/profiles"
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
	store     LessonStore
	window    int
	catalog   func(provider, model string) ModelInfo

	mu      sync.Mutex
	lessons lesson.Set // nil until recalled; replaced, never changed in place

	description description
	history     sentHistory
	largest     atomic.Int64 // the size of the largest request that was answered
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
		http:      cmp.Or(config.HTTPClient, httpclient.Default()),
		secrets:   cmp.Or(config.Secrets, new(redact.Secrets)),
		retries:   cmp.Or(config.MaxRetries, retry.DefaultCount),
		idle:      cmp.Or(config.IdleTimeout, retry.DefaultIdle),
		store:     config.Lessons,
		window:    config.Window,
		catalog:   config.Catalog,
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
	plan := c.plan(c.recall())
	return Endpoint{
		Provider: plan.provider,
		URL:      c.secrets.URL(c.base.String()),
		API:      plan.format.api,
		KeyVar:   c.keyVar,
		HasKey:   c.key != "",
	}
}

// Chat implements [Provider]. It retries temporary failures, as long as no part of the answer has arrived. When
// the endpoint refuses an optional part of the request, Chat asks again another way, says so in a [Notice] and
// remembers. Failures are of type [*Error], except for ctx's own.
func (c *Client) Chat(ctx context.Context, req Request, observe func(Event)) (Reply, error) {
	if observe == nil {
		observe = func(Event) {}
	}
	nothing := Reply{Message: Message{Role: RoleAssistant}}
	if c.model == "" {
		return nothing, &Error{Kind: ErrNotFound, Message: "no model is named", Hint: "give --model"}
	}
	if err := c.learnAbilities(ctx, req, observe); err != nil {
		return nothing, err
	}
	trial := trial{known: c.recall()}
	for retries := 0; ; {
		plan := c.plan(trial.lessons())
		reply, err := c.attempt(ctx, plan, req, observe, func() { trial.announce(observe) })
		reply.Usage = c.priced(reply.Usage)
		var failure *Error
		switch {
		case err == nil:
			c.remember(trial.lessons()...)
			c.noteAnswer(ctx, plan, req, reply, observe)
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
		if reply.Message.Reasoning == "" && c.tryCure(ctx, &trial, plan, plan.readRefusal(failure, req), observe) {
			continue
		}
		if !failure.retryable || retries >= c.retries {
			return reply, cmp.Or(ctx.Err(), error(failure))
		}
		retries++
		if err := wait(ctx, retries, failure, observe); err != nil {
			return nothing, err
		}
	}
}

// tryCure reports whether a refused request is worth retrying with a change. If not, it notes whether the
// request's size may have caused the refusal.
func (c *Client) tryCure(ctx context.Context, t *trial, p *plan, r refusal, observe func(Event)) bool {
	cures := p.cures(r)
	if t.next(r.Error, cures) {
		return true
	}
	if p.blamesSchema(r) && t.guesses < maxGuesses {
		if refused, found := c.findRefusedTool(ctx, t.lessons(), p.sentTools, observe); found {
			t.take(leaveOut(refused, r.Error))
			return true
		}
	}
	r.maybeOverflow = r.isCurable() && r.Kind != ErrNotFound && r.Kind != ErrAuth && r.isInvalidRequest() &&
		len(cures) == 0 && r.mayConcern("messages", "input", "prompt") && int64(p.size) > c.largest.Load()
	return false
}

// noteAnswer learns from a request that was answered, and tells the user about anything that the endpoint silently
// ignored.
func (c *Client) noteAnswer(ctx context.Context, p *plan, req Request, reply Reply, observe func(Event)) {
	c.largest.Store(max(c.largest.Load(), int64(p.size)))
	c.description.answered()
	if req.ThinkingBudget > 0 && req.Effort != "none" && !p.sentBudget && !c.recall().Has(lesson.NoBudget) {
		c.remember(lesson.NoBudget)
		observe(Notice{c.model + " takes no thinking budget here, so none is sent; use --reasoning-effort"})
	}
	if p.Describe == profiles.DescribeOllama {
		c.noticeCutPrompt(ctx, req, reply, observe)
	}
}

// wait announces a retry and sleeps until it is due.
func wait(ctx context.Context, attempt int, failure *Error, observe func(Event)) error {
	delay, cause := backoff.Delay(attempt, failure.RetryAfter), *failure
	cause.Hint = "" // advice is for when the retries are over
	observe(Retry{Attempt: attempt, Wait: delay, Err: &cause})
	return backoff.Sleep(ctx, delay)
}
