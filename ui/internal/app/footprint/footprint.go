// Package footprint gives memory back to the system after one large piece of work. It is no API.
package footprint

import (
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"sync/atomic"
	"time"
)

const (
	quiet = time.Second
	// worthReturning is far more than ordinary turns leave, so that they cost no extra collection.
	worthReturning = 48 << 20
)

// A Tidier returns garbage to the system after a burst such as a huge result.
// An idle Go program would hold on to it for minutes.
type Tidier struct{ idle *time.Timer }

// NewTidier returns a tidier that waits for the program to be quiet.
func NewTidier() *Tidier { return &Tidier{time.AfterFunc(quiet, new(heap).returnGrowth)} }

// Busy puts off the tidying until the program has been quiet for a while.
func (t *Tidier) Busy() { t.idle.Reset(quiet) }

// Stop ends the tidying.
func (t *Tidier) Stop() { t.idle.Stop() }

type heap struct {
	smallest atomic.Uint64 // its size after the last tidying, or less if it has shrunk since
}

// returnGrowth goes by the heap's size, since what of it is alive is known only after a collection.
func (h *heap) returnGrowth() {
	size := heapSize()
	if size > h.smallest.Load()+worthReturning {
		runtime.GC() // A sync.Pool keeps its buffers through one collection.
		debug.FreeOSMemory()
		h.smallest.Store(heapSize())
	} else if size < h.smallest.Load() {
		h.smallest.Store(size)
	}
}

// heapSize is what the heap holds of the system's memory, in use or not.
func heapSize() (size uint64) {
	samples := []metrics.Sample{
		{Name: "/memory/classes/heap/objects:bytes"}, {Name: "/memory/classes/heap/unused:bytes"}, {Name: "/memory/classes/heap/free:bytes"},
	}
	metrics.Read(samples)
	for _, sample := range samples {
		size += sample.Value.Uint64()
	}
	return size
}
