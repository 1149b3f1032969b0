package serve

import (
	"fmt"
	"sync/atomic"
	"time"
)

// Unblocked returns a log that never holds up a request: if write falls far
// behind, as when nobody reads a pipe, lines are dropped and counted. flush
// waits a moment for those that are left.
func Unblocked(write func(line string)) (log func(line string), flush func()) {
	type entry struct {
		line    string
		reached chan struct{}
	}
	queue := make(chan entry, 4096)
	var dropped atomic.Int64
	go func() {
		for e := range queue {
			if n := dropped.Swap(0); n > 0 {
				write(fmt.Sprintf("%d lines were dropped, since the log was not read fast enough", n))
			}
			if e.reached != nil {
				close(e.reached)
			} else {
				write(e.line)
			}
		}
	}()
	offer := func(e entry) {
		select {
		case queue <- e:
		default:
			dropped.Add(1)
		}
	}
	return func(line string) { offer(entry{line: line}) }, func() {
		reached := make(chan struct{})
		offer(entry{reached: reached})
		select {
		case <-reached:
		case <-time.After(time.Second):
		}
	}
}
