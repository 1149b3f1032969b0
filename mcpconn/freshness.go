package mcpconn

import (
	"context"
	"sync"
	"time"

	"github.com/tidwall/gjson"

	"github.com/triptych/triptych/provider/base/backoff"
)

const (
	// zeroTTL is how long a list counts as fresh if its server says that it never is.
	zeroTTL = time.Second
	// refreshWait is how long Refresh waits before the old list has to do.
	refreshWait = 2 * time.Second
)

// Refresh lists again what has outlived the ttlMs that its server gave it, and waits briefly
// for the tools. Call it before offering them to a model. With nothing stale it sends nothing.
func (h *Hub) Refresh(ctx context.Context) {
	var waiting sync.WaitGroup
	for _, c := range h.all() {
		s := c.liveSession()
		if s == nil {
			continue
		}
		if s.takeExpired("resources") || s.takeExpired("resourceTemplates") {
			s.staleResources.mark()
		}
		if s.takeExpired("prompts") {
			s.stalePrompts.mark()
		}
		if s.takeExpired("tools") {
			waiting.Go(func() {
				ctx, cancel := context.WithTimeout(ctx, refreshWait)
				defer cancel()
				s.relistTools(ctx)
			})
		}
	}
	waiting.Wait()
}

// relistTools returns once the tools have been listed again, or ctx or the session has ended.
func (s *session) relistTools(ctx context.Context) {
	listed := s.toolsListed.wait()
	s.staleTools.mark()
	select {
	case <-listed:
	case <-ctx.Done():
	case <-s.ctx.Done():
	}
}

// setExpiry notes when a list goes stale, by its pages' shortest ttlMs. A list with no ttlMs never goes stale if
// its server announces changes.
func (s *session) setExpiry(member string, ttlMs gjson.Result) {
	ttl := backoff.Parse(ttlMs.Raw, time.Millisecond)
	capability := map[string]string{"tools": "tools", "prompts": "prompts", "resources": "resources", "resourceTemplates": "resources"}[member]
	if !s.hello.Modern() || s.transport == TransportInProcess || ttl == 0 && s.hello.Can(capability+".listChanged") {
		return
	}
	if ttl == 0 {
		ttl = zeroTTL
	}
	s.expiries.Store(member, time.Now().Round(0).Add(ttl)) // The wall clock goes on while the machine sleeps.
}

// takeExpired reports to one caller that a list has gone stale.
func (s *session) takeExpired(member string) bool {
	expiry, ok := s.expiries.Load(member)
	return ok && time.Now().After(expiry.(time.Time)) && s.expiries.CompareAndDelete(member, expiry)
}
