package mcpconn

import (
	"context"
	"sync"
	"time"
)

const (
	// ceilingFactor is how many times its limit a request may last by reporting progress.
	ceilingFactor = 60
	// A timer that fires later than sleptAfter shows that the machine slept, or the process was stopped.
	sleptAfter = time.Second
	maxGrace   = 250 * time.Millisecond
)

// A clock keeps one request's time limit.
type clock struct {
	limit  time.Duration
	cancel context.CancelCauseFunc

	mu       sync.Mutex
	timer    *time.Timer
	due      time.Time
	ceiling  time.Time
	inGrace  bool
	pauses   int
	pausedAt time.Time
}

// startClock returns a context that ends with a *timeoutError at the limit. The caller stops the clock.
func startClock(ctx context.Context, limit time.Duration) (context.Context, *clock) {
	c := &clock{limit: limit, due: time.Now().Add(limit)}
	c.ceiling = time.Now().Add(c.longest())
	ctx, c.cancel = context.WithCancelCause(ctx)
	c.mu.Lock()
	defer c.mu.Unlock()
	c.timer = time.AfterFunc(limit, c.fire)
	return ctx, c
}

// longest is the ceiling as a duration. It does not overflow for a limit that means "never".
func (c *clock) longest() time.Duration {
	const year = 365 * 24 * time.Hour
	return max(min(c.limit, year)*ceilingFactor, c.limit)
}

func (c *clock) stop() {
	c.pause()
	c.cancel(nil)
}

// renew gives the request its whole limit again, counted from after a wait, up to the ceiling.
func (c *clock) renew(wait time.Duration) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.extend(wait)
}

// restart counts both the limit and the ceiling from now.
func (c *clock) restart() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.ceiling, c.pausedAt = time.Now().Add(c.longest()), time.Now()
	c.extend(0)
}

// pause stops the clock until resume, which gives it the whole limit again.
func (c *clock) pause() (resume func()) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.pauses++; c.pauses == 1 {
		c.pausedAt = time.Now()
		c.timer.Stop()
	}
	return func() {
		c.mu.Lock()
		defer c.mu.Unlock()
		if c.pauses--; c.pauses == 0 {
			c.ceiling, c.due = c.ceiling.Add(time.Since(c.pausedAt)), time.Time{}
			c.extend(0)
		}
	}
}

func (c *clock) extend(wait time.Duration) {
	due := time.Now().Add(wait).Add(c.limit)
	if due.After(c.ceiling) {
		due = c.ceiling
	}
	if c.pauses == 0 && due.After(c.due) {
		c.due, c.inGrace = due, false
		c.timer.Reset(time.Until(due))
	}
}

// fire does not time a request out the first time that the timer fires. After a sleep the timer and the reader
// wake together, and an answer that waits in the pipe must win.
func (c *clock) fire() {
	c.mu.Lock()
	defer c.mu.Unlock()
	switch late := time.Since(c.due); {
	case c.pauses > 0 || late < 0: // It was paused or renewed as it fired.
	case late > sleptAfter:
		c.ceiling = c.ceiling.Add(late + c.limit)
		c.extend(0)
	case !c.inGrace:
		grace := min(c.limit/4, maxGrace)
		c.due, c.inGrace = time.Now().Add(grace), true
		c.timer.Reset(grace)
	case c.due.After(c.ceiling):
		c.cancel(&timeoutError{limit: c.longest(), atCeiling: true})
	default:
		c.cancel(&timeoutError{limit: c.limit})
	}
}
