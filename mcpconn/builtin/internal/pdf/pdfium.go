package pdf

import (
	"io"
	"os"
	"path/filepath"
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

func startCached(dir string) (pdfium.Pool, error) {
	if cache, err := wazero.NewCompilationCacheWithDir(dir); err == nil {
		if pool, err := start(wazero.NewRuntimeConfig().WithCompilationCache(cache)); err == nil {
			return pool, nil
		}
		_ = os.RemoveAll(dir) // The cache is damaged or its disk is full. The next run makes it again.
	}
	return start(wazero.NewRuntimeConfig())
}

func start(runtime wazero.RuntimeConfig) (pdfium.Pool, error) {
	const pageBytes = 64 << 10
	return webassembly.Init(webassembly.Config{
		MaxTotal: maxInstances,
		RuntimeConfig: runtime.WithCoreFeatures(api.CoreFeaturesV2 | experimental.CoreFeaturesExceptionHandling).
			WithMemoryLimitPages(maxMemory / pageBytes).WithCloseOnContextDone(true),
		FSConfig: wazero.NewFSConfig(), // The default mounts the whole disk.
		Stdout:   io.Discard,
		Stderr:   io.Discard,
	})
}
