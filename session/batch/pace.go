package batch

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/triptych/triptych/provider"
	"github.com/triptych/triptych/provider/base/backoff"
)

// longestPause is the most that Retry-After may ask for.
const longestPause = 10 * time.Minute

// A pacer keeps one block's requests within what their endpoint allows. A 429
// pauses them all and halves how many may be in flight; each round of successes
// lets one more in again.
type pacer struct {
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

func newPacer(width int, slowed func(width int, pause time.Duration)) *pacer {
	return &pacer{widest: width, width: width, slowed: slowed, changed: make(chan struct{})}
}

// retries is how often a request is repeated at most.
type retries struct {
	afterFailure   int
	afterRateLimit int
}

// retry makes attempts until one succeeds, fails for good or is the last.
func (p *pacer) retry(ctx context.Context, limit retries, attempt func() error) error {
	for made := 0; ; made++ {
		era, err := p.enter(ctx)
		if err != nil {
			return err
		}
		err = attempt()
		limited, wait := errors.Is(err, provider.ErrRateLimit), delay(made, err)
		p.leave(era, err, wait)
		switch {
		case ctx.Err() != nil && err != nil:
			return ctx.Err()
		case !passing(err), limited && made >= limit.afterRateLimit, !limited && made >= limit.afterFailure:
			return err
		}
		if err := backoff.Sleep(ctx, wait); err != nil {
			return err
		}
	}
}

// passing reports whether a later attempt may go better.
func passing(err error) bool {
	return errors.Is(err, provider.ErrRateLimit) || errors.Is(err, provider.ErrServer) ||
		errors.Is(err, provider.ErrUnreachable) || errors.Is(err, provider.ErrCut)
}

// delay is the wait after an attempt, counted from 0.
func delay(attempt int, err error) time.Duration {
	var asked time.Duration
	if failure, ok := errors.AsType[*provider.Error](err); ok {
		asked = min(failure.RetryAfter, longestPause)
	}
	return backoff.Delay(attempt+1, asked)
}

func (p *pacer) enter(ctx context.Context) (era int, err error) {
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

func (p *pacer) leave(era int, err error, pause time.Duration) {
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

// giveUpAfter is how many rows may fail for a wrong address or key before the
// rest are spared their own retries.
const giveUpAfter = 20

// A breaker notices a block that has never worked in this run.
type breaker struct {
	mu      sync.Mutex
	worked  bool
	refused int
	reason  error
}

// note takes a row's outcome, and reports whether it is the one that trips the breaker.
func (b *breaker) note(err error) (tripped bool) {
	b.mu.Lock()
	defer b.mu.Unlock()
	for _, kind := range []error{provider.ErrUnreachable, provider.ErrAuth, provider.ErrNotFound, provider.ErrQuota} {
		if errors.Is(err, kind) {
			b.refused, b.reason = b.refused+1, err
			return !b.worked && b.refused == giveUpAfter
		}
	}
	b.worked = b.worked || err == nil
	return false
}

// tripped returns why no further row should be tried, or nil.
func (b *breaker) tripped() error {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.worked || b.refused < giveUpAfter {
		return nil
	}
	return b.reason
}
