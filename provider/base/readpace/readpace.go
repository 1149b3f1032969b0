// Package readpace lets the chunks of a long, fast stream gather between reads. Waking for
// each of hundreds a second costs several times more than decoding them. It is no API.
package readpace

import (
	"context"
	"time"

	"github.com/triptych/triptych/provider/base/backoff"
)

const (
	paceAfter = 250 * time.Millisecond // a shorter reply is never held up
	paceRest  = 45 * time.Millisecond
	// A read that took between these had emptied the buffers, of a fast stream.
	shortestWait, longestWait = 100 * time.Microsecond, 10 * time.Millisecond
	// At so many bytes a second the reads are full anyway, and a rest would hold the sender up.
	floodRate = 400_000
)

type allowed struct{}

// Allow asks for the streams that are read under ctx to be paced. That suits a caller that draws in frames anyway.
func Allow(ctx context.Context) context.Context { return context.WithValue(ctx, allowed{}, true) }

// Rest waits after a read, if ctx allows it and the stream is worth it. Size counts the stream's bytes so far.
func Rest(ctx context.Context, size int, streamAge, readTook time.Duration) {
	if shouldRest(size, streamAge, readTook) && ctx.Value(allowed{}) != nil {
		_ = backoff.Sleep(ctx, paceRest) // The next read meets the end of ctx.
	}
}

func shouldRest(size int, streamAge, readTook time.Duration) bool {
	return streamAge > paceAfter && readTook > shortestWait && readTook < longestWait &&
		float64(size) < floodRate*streamAge.Seconds()
}
