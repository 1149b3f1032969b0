// Package backoff says how long to wait before trying again. It is no API.
package backoff

import (
	"context"
	"math/rand/v2"
	"net/http"
	"strconv"
	"time"
)

const (
	first   = 500 * time.Millisecond
	longest = 30 * time.Second
)

// Delay returns the wait before a retry, counted from 1. That is the wait which
// the server asked for, if any, and otherwise half a second, doubling.
func Delay(retry int, asked time.Duration) time.Duration {
	if asked > 0 {
		return asked
	}
	return Doubling(first, retry)
}

// Doubling returns the wait before a retry, counted from 1, where the first waits
// for start. It stops growing at 30 s. Up to a quarter is added at random, so that
// clients which failed together do not retry in step.
func Doubling(start time.Duration, retry int) time.Duration {
	delay := min(start<<min(max(retry-1, 0), 20), longest)
	return delay + rand.N(delay/4+1)
}

// RetryAfter returns the wait that a response's header asks for, or 0.
func RetryAfter(header http.Header) time.Duration {
	if wait := Parse(header.Get("Retry-After-Ms"), time.Millisecond); wait > 0 {
		return wait
	}
	value := header.Get("Retry-After")
	if date, err := http.ParseTime(value); err == nil {
		return max(time.Until(date), 0)
	}
	return Parse(value, time.Second)
}

// Parse reads a positive number of units, up to a year. It returns 0 for anything else.
func Parse(text string, unit time.Duration) time.Duration {
	const year = 365 * 24 * time.Hour
	if n, err := strconv.ParseFloat(text, 64); err == nil && n > 0 {
		return time.Duration(min(n*float64(unit), float64(year)))
	}
	return 0
}

// Sleep waits, unless ctx ends first.
func Sleep(ctx context.Context, wait time.Duration) error {
	select {
	case <-time.After(wait):
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}
