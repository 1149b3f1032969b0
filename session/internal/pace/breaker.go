package pace

import (
	"errors"
	"sync"

	"github.com/triptych/triptych/provider"
)

// GiveUpAfter is how many rows may fail for a wrong address or key before the
// rest are spared their own retries.
const GiveUpAfter = 20

// A Breaker notices an endpoint that has never worked in this run.
type Breaker struct {
	mu      sync.Mutex
	worked  bool
	refused int
	reason  error
}

// Note takes a row's outcome, and reports whether it is the one that trips the breaker.
func (b *Breaker) Note(err error) (tripped bool) {
	b.mu.Lock()
	defer b.mu.Unlock()
	for _, kind := range []error{provider.ErrUnreachable, provider.ErrAuth, provider.ErrNotFound, provider.ErrQuota} {
		if errors.Is(err, kind) {
			b.refused, b.reason = b.refused+1, err
			return !b.worked && b.refused == GiveUpAfter
		}
	}
	b.worked = b.worked || err == nil
	return false
}

// Tripped returns why no further row should be tried, or nil.
func (b *Breaker) Tripped() error {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.worked || b.refused < GiveUpAfter {
		return nil
	}
	return b.reason
}
