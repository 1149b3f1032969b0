package eval

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"runtime"
	"testing"
	"time"

	"github.com/triptych/triptych/provider"
)

// BenchmarkRuns reports the share of the speed that the concurrency allows 1,000 runs,
// and their peak of live memory as a multiple of that of 100 runs.
func BenchmarkRuns(b *testing.B) {
	const delay, concurrency = 100 * time.Millisecond, 8
	// This endpoint keeps no requests, which would count as our memory.
	endpoint := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body)
		time.Sleep(delay)
		w.Header().Set("Content-Type", "text/event-stream")
		fmt.Fprint(w, `data: {"choices":[{"delta":{"content":"yes"},"finish_reason":"stop"}]}`+"\n\ndata: [DONE]\n\n")
	}))
	defer endpoint.Close()
	model, err := provider.New(provider.Config{BaseURL: endpoint.URL, Model: "m"})
	if err != nil {
		b.Fatal(err)
	}
	measure := func(runs int) (speed, peak float64) {
		cells := suiteOf(b, fmt.Sprintf("runs: %d\ncases: {prompt: p, expect: {contains: 'yes'}}", runs)).Cells([]Model{{Name: "m", Provider: model}})
		began := time.Now()
		err := Runner{Concurrency: concurrency}.Run(b.Context(), cells, func(c *Cell, trial Trial) {
			if c.Count(c.Runs+1, trial, c.Case.Expect); c.Runs%(runs/10) == 0 {
				var memory runtime.MemStats
				runtime.GC()
				runtime.ReadMemStats(&memory)
				peak = max(peak, float64(memory.HeapAlloc+memory.StackInuse))
			}
		})
		if err != nil || cells[0].Passed != runs {
			b.Fatalf("%+v, %v", cells[0].Tally, err)
		}
		return float64(runs) / concurrency * delay.Seconds() / time.Since(began).Seconds(), peak
	}
	for b.Loop() {
		_, few := measure(100)
		speed, many := measure(1000)
		b.ReportMetric(100*speed, "%-of-ideal")
		b.ReportMetric(many/few, "memory-1000/100")
	}
}
