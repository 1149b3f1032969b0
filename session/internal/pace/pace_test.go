package pace

import (
	"fmt"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/triptych/triptych/provider"
)

func TestARateLimitPausesEveryRowAndHalvesThePace(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var widths []int
		pace := New(8, func(width int, _ time.Duration) { widths = append(widths, width) })
		start := time.Now()
		var started atomic.Int32
		var rows sync.WaitGroup
		for range 200 {
			rows.Go(func() {
				err := pace.Retry(t.Context(), Retries{0, 1}, func() error {
					started.Add(1)
					if time.Sleep(time.Second); time.Since(start) == time.Second {
						return &provider.Error{Kind: provider.ErrRateLimit, RetryAfter: time.Minute}
					}
					return nil
				})
				if err != nil {
					t.Error(err)
				}
			})
		}
		time.Sleep(time.Minute)
		paused := started.Load()
		time.Sleep(1500 * time.Millisecond)
		resumed := started.Load()
		rows.Wait()
		if got := fmt.Sprint(paused, resumed, widths, pace.width); got != "8 12 [4] 8" {
			t.Errorf("started by the pause, started after it, slowdowns and final width: %s", got)
		}
	})
}
