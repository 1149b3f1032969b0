package stories

import (
	"fmt"
	"testing"

	"github.com/triptych/triptych/mcpconn/mcptest"
	"github.com/triptych/triptych/provider/providertest"
	"github.com/triptych/triptych/ui/stories/internal/storytest"
)

// BenchmarkAHugeResult compares the peak memory of a stored turn with a 30 MB result to one with a tiny result.
func BenchmarkAHugeResult(b *testing.B) {
	const size = 30_000_000
	web := mcptest.New(b)
	for transport, server := range map[string]string{"stdio": mcptest.Command(b), "http": web.URL, "sse": web.SSEURL} {
		peak := func(b *testing.B, size int) float64 {
			call := providertest.Call{Name: "flood", Arguments: fmt.Sprintf(`{"size":%d}`, size)}
			model := providertest.New(b, providertest.Calls(call), providertest.Text("ok"))
			process := storytest.New(b).Spawn(append(model.Flags(), "ask", "--yes", "--timeout", "300", "--mcp", server, "go")...)
			mib := process.PeakMiB()
			if got := len(model.Requests()[1].Last()); got < min(size, 90_000)/2 {
				b.Fatalf("the model got %d bytes", got)
			}
			return mib * (1 << 20)
		}
		b.Run(transport, func(b *testing.B) {
			most := 0.0
			for b.Loop() {
				most = max(most, peak(b, size)-peak(b, 100))
			}
			b.ReportMetric(most/size, "times-its-size")
		})
	}
}
