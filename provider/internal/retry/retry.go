// Package retry says how long to wait for a server, and before asking it again. It is no API.
package retry

import (
	"context"
	"math/rand/v2"
	"net/http"
	"strconv"
	"time"

	"github.com/triptych/triptych/provider/base/lazyregexp"
)

const (
	DefaultCount = 4
	DefaultIdle  = 5 * time.Minute
	LongestWait  = 2 * time.Minute // a longer one is for the user to decide on

	firstBackoff = 500 * time.Millisecond
	maxBackoff   = 30 * time.Second
)

// After returns the wait that a response's header asks for, or 0.
func After(header http.Header) time.Duration {
	if wait := number(header.Get("Retry-After-Ms"), time.Millisecond); wait > 0 {
		return wait
	}
	value := header.Get("Retry-After")
	if date, err := http.ParseTime(value); err == nil {
		return max(time.Until(date), 0)
	}
	return number(value, time.Second)
}

func number(text string, unit time.Duration) time.Duration {
	const year = 365 * 24 * time.Hour
	if n, err := strconv.ParseFloat(text, 64); err == nil && n > 0 {
		return time.Duration(min(n*float64(unit), float64(year)))
	}
	return 0
}

var worded = lazyregexp.New(`(?i)(?:retry|try again) (?:in|after) (?:((?:[\d.]+(?:ms|h|m|s))+)\b|([\d.]+) second)`)

// InWords returns the wait that an error's message asks for, or 0. Gemini sends
// no header, and a failure in the middle of a stream can have none.
func InWords(message string) time.Duration {
	match := worded().FindStringSubmatch(message)
	if match == nil {
		return 0
	}
	wait, _ := time.ParseDuration(match[1]) // zero where it is given in seconds
	return max(wait, number(match[2], time.Second))
}

// Delay returns the wait before a retry, counted from 1: the one asked for, if any.
func Delay(retry int, asked time.Duration) time.Duration {
	if asked > 0 {
		return asked
	}
	delay := min(firstBackoff<<min(retry-1, 10), maxBackoff)
	return delay + rand.N(delay/4) //nolint:gosec // jitter keeps parallel rows from retrying in step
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
