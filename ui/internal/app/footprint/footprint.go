// Package footprint gives back the memory that only starting, or one large piece
// of work, needed. It is no API.
package footprint

import (
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"sync/atomic"
	"time"

	"github.com/triptych/triptych/ui/internal/app/footprint/ballast"
)

const (
	startUp = ballast.Held + 200*time.Millisecond
	quiet   = time.Second
	// worthReturning is far more than ordinary turns leave, so that they cost no extra collection.
	worthReturning = 48 << 20
)

// A Tidier returns garbage to the system once starting is over, and after a burst
// such as a huge result. An idle Go program would hold on to it for minutes.
type Tidier struct {
	started, idle *time.Timer
}

// NewTidier is for a program that is starting.
func NewTidier() *Tidier {
	return &Tidier{time.AfterFunc(startUp, shrink), time.AfterFunc(quiet, new(heap).returnGrowth)}
}

// Busy puts off the tidying until the program has been quiet for a while.
func (t *Tidier) Busy() { t.idle.Reset(quiet) }

// Stop ends the tidying.
func (t *Tidier) Stop() {
	t.started.Stop()
	t.idle.Stop()
}

// shrink returns start-up's garbage. On Linux it also unmaps the pages of the
// program's file that the libraries' init functions touched, which the kernel
// then reclaims before any that are in use.
func shrink() {
	debug.FreeOSMemory()
	unmapProgram()
}

type heap struct {
	tidied atomic.Uint64 // its size after the last tidying
}

// returnGrowth goes by the heap's size, since what of it is alive is known only after a collection.
func (h *heap) returnGrowth() {
	if heapSize() > h.tidied.Load()+worthReturning {
		runtime.GC() // a sync.Pool keeps its buffers through one collection
		debug.FreeOSMemory()
		h.tidied.Store(heapSize())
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
