package pdf

import (
	"context"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"sync"

	"github.com/klippa-app/go-pdfium"
	"github.com/klippa-app/go-pdfium/webassembly"
	"github.com/tetratelabs/wazero"
	"github.com/tetratelabs/wazero/api"
	"github.com/tetratelabs/wazero/experimental"
)

const (
	maxMemory    = 256 << 20 // of one instance, the file included
	maxInstances = 4
)

// loadPDFium compiles PDFium at the first PDF. That takes seconds, so the result
// is kept in the user's cache folder where that can be done.
var loadPDFium = sync.OnceValues(func() (pdfium.Pool, error) {
	dir, err := os.UserCacheDir()
	if err != nil {
		return start(wazero.NewRuntimeConfig())
	}
	return startCached(filepath.Join(dir, "triptych", "pdfium"))
})

// awaitPDFium stops waiting when ctx ends, since compiling cannot be interrupted.
func awaitPDFium(ctx context.Context) (pdfium.Pool, error) {
	loaded := make(chan struct{})
	go func() {
		defer close(loaded)
		_, _ = loadPDFium() // It keeps its result.
	}()
	select {
	case <-loaded:
		return loadPDFium()
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

func startCached(dir string) (pdfium.Pool, error) {
	if cache, err := wazero.NewCompilationCacheWithDir(dir); err == nil {
		if pool, err := start(wazero.NewRuntimeConfig().WithCompilationCache(cache)); err == nil {
			return pool, nil
		}
		_ = os.RemoveAll(dir) // The cache is damaged or its disk is full. The next run makes it again.
	}
	return start(wazero.NewRuntimeConfig())
}

func start(config wazero.RuntimeConfig) (pdfium.Pool, error) {
	const pageBytes = 64 << 10
	ctx := experimental.WithCompilationWorkers(context.Background(), min(runtime.GOMAXPROCS(0), 4))
	ctx = experimental.WithMemoryAllocator(ctx, experimental.MemoryAllocatorFunc(func(_, _ uint64) experimental.LinearMemory { return new(memory) }))
	return webassembly.Init(webassembly.Config{
		Context:  ctx,
		MaxTotal: maxInstances,
		RuntimeConfig: config.WithCoreFeatures(api.CoreFeaturesV2 | experimental.CoreFeaturesExceptionHandling).
			WithMemoryLimitPages(maxMemory / pageBytes).WithCloseOnContextDone(true),
		FSConfig: wazero.NewFSConfig(), // The default mounts the whole disk.
		Stdout:   io.Discard,
		Stderr:   io.Discard,
	})
}

// A memory is an instance's. It moves at most once, where growing by steps would leave copies of four times the cap.
type memory []byte

func (m *memory) Reallocate(size uint64) []byte {
	const usual = 32 << 20
	if size > uint64(cap(*m)) {
		room := maxMemory
		if size <= usual {
			room = usual
		}
		*m = append(make([]byte, 0, room), *m...)
	}
	*m = (*m)[:size]
	return *m
}

func (*memory) Free() {}
