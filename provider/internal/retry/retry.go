// Package retry holds what every provider's retries share, beside the back-off itself. It is no API.
package retry

import (
	"time"

	"github.com/triptych/triptych/provider/base/backoff"
	"github.com/triptych/triptych/provider/base/lazyregexp"
)

const (
	DefaultCount = 4
	DefaultIdle  = 5 * time.Minute
	LongestWait  = 2 * time.Minute // a longer one is for the user to decide on
)

var worded = lazyregexp.New(`(?i)(?:retry|try again) (?:in|after) (?:((?:[\d.]+(?:ms|h|m|s))+)\b|([\d.]+) second)`)

// InWords returns the wait that an error's message asks for, or 0. Gemini sends
// no header, and a failure in the middle of a stream can have none.
func InWords(message string) time.Duration {
	match := worded().FindStringSubmatch(message)
	if match == nil {
		return 0
	}
	wait, _ := time.ParseDuration(match[1]) // zero where it is given in seconds
	return max(wait, backoff.Parse(match[2], time.Second))
}
