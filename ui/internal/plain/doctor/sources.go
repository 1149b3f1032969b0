package doctor

import (
	"cmp"
	"context"
	"errors"
	"os/exec"
	"strings"
	"sync"

	"github.com/triptych/triptych/provider"
)

// checkSources asks all that the picker would. None of them need work for the model in use to.
func (d *doctor) checkSources(ctx context.Context) {
	sources := d.Catalog.Sources()
	lists, failures := make([][]provider.ModelInfo, len(sources)), make([]error, len(sources))
	var asking sync.WaitGroup
	for i, source := range sources {
		asking.Go(func() { lists[i], failures[i] = d.Catalog.Models(ctx, source) })
	}
	asking.Wait()
	var silent []string
	for i, source := range sources {
		switch err := failures[i]; {
		case err == nil:
			d.ok("%s has %s", source.Title, someOf(modelNames(lists[i])))
		case source.Guess && !errors.Is(err, provider.ErrAuth):
			silent = append(silent, source.Title)
		default:
			d.note("%s: %v", source.Title, err)
		}
	}
	if len(silent) > 0 {
		d.note("not running here: %s", strings.Join(silent, ", "))
	}
	if program, err := exec.LookPath(cmp.Or(d.Settings.LlamaServer, "llama-server")); err != nil {
		d.note("llama-server is not installed; only --model local/NAME needs it")
	} else {
		d.ok("%s can run local/ models", program)
	}
}
