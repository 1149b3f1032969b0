package provider

import (
	"context"
	"time"
)

const (
	paceAfter = 250 * time.Millisecond // a shorter reply is never held up
	paceRest  = 45 * time.Millisecond
	// A read that took between these had emptied the buffers, of a fast stream.
	shortestWait, longestWait = 100 * time.Microsecond, 10 * time.Millisecond
	// At so many bytes a second the reads are full anyway, and a rest would hold the sender up.
	floodRate = 400_000
)

// pace lets the chunks of a fast stream gather between reads. Waking for each
// of hundreds a second costs several times more than decoding them.
func pace(ctx context.Context, size int, streamAge, readTook time.Duration) {
	if !shouldRest(size, streamAge, readTook) {
		return
	}
	select {
	case <-time.After(paceRest):
	case <-ctx.Done():
	}
}

func shouldRest(size int, streamAge, readTook time.Duration) bool {
	return streamAge > paceAfter && readTook > shortestWait && readTook < longestWait &&
		float64(size) < floodRate*streamAge.Seconds()
}
