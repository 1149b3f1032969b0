package mcpconn

import (
	"context"
	"errors"
	"strconv"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"
)

const testLimit = 30 * time.Second

func TestProgressRenewsTheLimitOnlyUpToTheCeiling(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		began := time.Now()
		ctx, c := startClock(t.Context(), testLimit)
		defer c.stop()
		resume := c.pause()
		time.Sleep(time.Hour)
		for resume(); ctx.Err() == nil; c.renew(0) {
			time.Sleep(100 * time.Millisecond)
		}
		if took := time.Since(began).Round(time.Second); took != time.Hour+30*time.Minute || !strings.Contains(context.Cause(ctx).Error(), "30m0s, the most that a call may take") {
			t.Errorf("ended after %s with %v", took, context.Cause(ctx))
		}
	})
}

func TestATimerThatFiresLateGivesTheWholeLimitAgain(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ctx, c := startClock(t.Context(), testLimit)
		defer c.stop()
		c.timer.Reset(8 * time.Hour) // as when the process is stopped for that long
		time.Sleep(8*time.Hour + testLimit - time.Second)
		if ctx.Err() != nil {
			t.Fatal("it timed out on waking")
		}
		if time.Sleep(2 * time.Second); !errors.Is(context.Cause(ctx), ErrTimeout) {
			t.Errorf("it never timed out: %v", context.Cause(ctx))
		}
	})
}

// queued makes calls through a connection's queue, and counts those that time out.
func queued(t *testing.T, calls int, serve func(ctx context.Context, n int, progress func())) (timedOut, peak int) {
	c := &Conn{slots: make(chan struct{}, defaultMaxCalls)}
	var mu sync.Mutex
	var all sync.WaitGroup
	for n := range calls {
		all.Go(func() {
			ctx, r, end := c.requests.begin(t.Context(), testLimit, Call{})
			defer end()
			if err := c.enqueue(ctx, r); err != nil {
				t.Error(err)
			}
			inFlight := len(c.slots)
			serve(ctx, n, func() { c.requests.progress([]byte(`{"progressToken":` + strconv.FormatInt(r.token, 10) + `}`)) })
			c.dequeue(r, ctx.Err() == nil)
			mu.Lock()
			defer mu.Unlock()
			if peak = max(peak, inFlight); ctx.Err() != nil {
				timedOut++
			}
		})
		synctest.Wait()
	}
	all.Wait()
	return timedOut, peak
}

func TestAServerThatWorksOnOneCallAtATimeFailsNone(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		worker := make(chan struct{}, 1)
		timedOut, peak := queued(t, 50, func(_ context.Context, n int, progress func()) {
			worker <- struct{}{}
			defer func() { <-worker }()
			for range 10 * min(n%7, 1) {
				time.Sleep(testLimit - time.Second)
				progress()
			}
			time.Sleep(testLimit - time.Second)
		})
		if timedOut != 0 || peak != defaultMaxCalls {
			t.Errorf("%d timed out, with %d in flight", timedOut, peak)
		}
	})
}

func TestACallThatHangsAmongManyThatAreAnsweredStillTimesOut(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		began := time.Now()
		var hung time.Duration
		timedOut, _ := queued(t, 311, func(ctx context.Context, n int, _ func()) {
			if n > 0 {
				time.Sleep(10 * time.Second)
				return
			}
			<-ctx.Done()
			hung = time.Since(began)
		})
		if took := time.Since(began); timedOut != 1 || hung > 2*testLimit || took > 100*time.Second {
			t.Errorf("%d timed out, the hung one after %s, and all took %s", timedOut, hung, took)
		}
	})
}
