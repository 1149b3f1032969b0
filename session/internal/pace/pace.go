// Package pace keeps many rows' requests within what an endpoint allows, and retries them.
package pace

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/triptych/triptych/provider"
	"github.com/triptych/triptych/provider/base/backoff"
)

// LongestPause is the most that Retry-After may ask for.
const LongestPause = 10 * time.Minute

// A Pacer keeps its requests within what their endpoint allows. A 429
// pauses them all and halves how many may be in flight; each round of successes
// lets one more in again.
type Pacer struct {
	widest int
	slowed func(width int, pause time.Duration)

	mu        sync.Mutex
	width     int
	inFlight  int
	successes int // since the width last changed
	// era counts the slowdowns. A request from an earlier era says nothing of the present pace.
	era      int
	resumeAt time.Time
	changed  chan struct{} // closed when there may be room
}

// New returns a Pacer for up to width requests at a time. It calls slowed whenever it narrows.
func New(width int, slowed func(width int, pause time.Duration)) *Pacer {
	return &Pacer{widest: width, width: width, slowed: slowed, changed: make(chan struct{})}
}

// Retries is how often a request is repeated at most.
type Retries struct {
	AfterFailure   int
	AfterRateLimit int
}

// Retry makes attempts until one succeeds, fails for good or is the last.
func (p *Pacer) Retry(ctx context.Context, limit Retries, attempt func() error) error {
	for made := 0; ; made++ {
		era, err := p.enter(ctx)
		if err != nil {
			return err
		}
		err = attempt()
		limited, wait := errors.Is(err, provider.ErrRateLimit), Delay(made, err)
		p.leave(era, err, wait)
		switch {
		case ctx.Err() != nil && err != nil:
			return ctx.Err()
		case !Retryable(err), limited && made >= limit.AfterRateLimit, !limited && made >= limit.AfterFailure:
			return err
		}
		if err := backoff.Sleep(ctx, wait); err != nil {
			return err
		}
	}
}

// Retryable reports whether a later attempt may go better.
func Retryable(err error) bool {
	return errors.Is(err, provider.ErrRateLimit) || errors.Is(err, provider.ErrServer) ||
		errors.Is(err, provider.ErrUnreachable) || errors.Is(err, provider.ErrCut)
}

// Delay is the wait after an attempt, counted from 0.
func Delay(attempt int, err error) time.Duration {
	var asked time.Duration
	if failure, ok := errors.AsType[*provider.Error](err); ok {
		asked = min(failure.RetryAfter, LongestPause)
	}
	return backoff.Delay(attempt+1, asked)
}

func (p *Pacer) enter(ctx context.Context) (era int, err error) {
	for ctx.Err() == nil {
		p.mu.Lock()
		pause, changed, era := time.Until(p.resumeAt), p.changed, p.era
		admitted := pause <= 0 && p.inFlight < p.width
		if admitted {
			p.inFlight++
		}
		p.mu.Unlock()

		switch {
		case admitted:
			return era, nil
		case pause > 0:
			_ = backoff.Sleep(ctx, pause) // the loop's condition sees a cancellation
		default:
			select {
			case <-changed:
			case <-ctx.Done():
			}
		}
	}
	return 0, ctx.Err()
}

func (p *Pacer) leave(era int, err error, pause time.Duration) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.inFlight--
	close(p.changed)
	p.changed = make(chan struct{})

	switch {
	case errors.Is(err, provider.ErrRateLimit):
		if until := time.Now().Add(pause); until.After(p.resumeAt) {
			p.resumeAt = until
		}
		if era == p.era {
			p.era, p.width, p.successes = era+1, max(p.width/2, 1), 0
			p.slowed(p.width, pause)
		}
	case err == nil && era == p.era && p.width < p.widest:
		const rounds = 4 // at each width, since every 429 costs a pause
		if p.successes++; p.successes >= rounds*p.width {
			p.width, p.successes = p.width+1, 0
		}
	}
}

// Model retries single model calls, so that no tool is run a second time.
// It tells no context window, so the model is offered the server's tools as they are.
type Model struct {
	provider.Provider
	Pacer *Pacer
}

// modelRetries is generous after a 429, which says nothing against the row.
var modelRetries = Retries{AfterFailure: 3, AfterRateLimit: 10}

// Chat implements [provider.Provider].
func (m Model) Chat(ctx context.Context, req provider.Request, observe func(provider.Event)) (reply provider.Reply, err error) {
	err = m.Pacer.Retry(ctx, modelRetries, func() (err error) {
		// A row's trace has no use for the stream or the wire.
		reply, err = m.Provider.Chat(ctx, req, func(event provider.Event) {
			if _, ok := event.(provider.Notice); ok && observe != nil {
				observe(event)
			}
		})
		return err
	})
	return reply, err
}
