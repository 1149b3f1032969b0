package stories

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/triptych/triptych/provider/providertest"
	"github.com/triptych/triptych/ui/stories/internal/storytest"
)

// BenchmarkBatchThroughput compares a whole run, start-up and output included,
// with the least time that the model's delay and the concurrency allow. Each
// row makes two model calls and a tool call.
func BenchmarkBatchThroughput(b *testing.B) {
	const delay, rounds = 200 * time.Millisecond, 25
	storytest.Binary(b)
	for _, width := range []int{10, 50} {
		b.Run(fmt.Sprint("concurrency=", width), func(b *testing.B) {
			model := providertest.New(b, providertest.Func(func(r providertest.Request) providertest.Reply {
				if len(r.Results()) > 0 {
					return providertest.Text().Pause(delay).Text("done")
				}
				return providertest.Text().Pause(delay).Calls(providertest.Call{Name: "echo", Arguments: `{"message":"hi"}`})
			}))
			home := batchHome(b, model, rounds*width)
			home.Write("p.yaml", strings.Replace(home.Read("p.yaml"), "max_concurrency: 4", fmt.Sprint("max_concurrency: ", width), 1))
			for b.Loop() {
				home.Run(batchArgs("--restart")...).Succeeds()
			}
			b.ReportMetric(100*float64(2*delay*rounds)*float64(b.N)/float64(b.Elapsed()), "%-of-ideal")
		})
	}
}

// BenchmarkBatchMemory compares the peak resident memory at two numbers of rows.
func BenchmarkBatchMemory(b *testing.B) {
	for b.Loop() {
		small, large := batchPeakMiB(b, 10_000), batchPeakMiB(b, 100_000)
		b.ReportMetric(small, "MiB-at-10k")
		b.ReportMetric(large, "MiB-at-100k")
		b.ReportMetric(large/small, "ratio")
	}
}

func batchPeakMiB(b *testing.B, rows int) float64 {
	model := providertest.New(b, providertest.Text().Pause(time.Millisecond).Text(strings.Repeat("answer ", 150)))
	return peakMiBOf(batchHome(b, model, rows).Spawn(batchArgs()...))
}

// peakMiBOf waits for a run to succeed.
func peakMiBOf(run *storytest.Process) float64 {
	peak := run.PeakMiB()
	run.Wait().Succeeds()
	return peak
}
