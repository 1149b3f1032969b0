package footprint

import (
	"runtime"
	"runtime/debug"
	"testing"
)

func TestGarbageOfABurstIsReturnedOnce(t *testing.T) {
	defer debug.SetGCPercent(debug.SetGCPercent(-1))
	collections := func() uint32 {
		var stats runtime.MemStats
		runtime.ReadMemStats(&stats)
		return stats.NumForcedGC
	}
	alive := make([]byte, 2*worthReturning)
	runtime.KeepAlive(make([]byte, 2*worthReturning))

	var h heap
	before := heapSize()
	h.returnGrowth()
	if after := heapSize(); after+worthReturning > before {
		t.Errorf("the heap went from %d to %d bytes", before, after)
	}
	forced := collections()
	h.returnGrowth()
	if collections() != forced {
		t.Error("a large heap that has not grown was collected again")
	}
	runtime.KeepAlive(alive)
}
