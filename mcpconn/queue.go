package mcpconn

import "context"

// defaultMaxCalls is how many calls a server is sent at once, unless [Options.MaxCalls] says otherwise.
const defaultMaxCalls = 32

// enqueue waits, with the clock stopped, until the server may be sent another call.
func (c *Conn) enqueue(ctx context.Context, r *request) error {
	if c.server.InProcess != nil { // Nothing lines up there, and a tool may itself make calls.
		return nil
	}
	select {
	case c.slots <- struct{}{}:
	default:
		defer r.pause()()
		select {
		case c.slots <- struct{}{}:
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.hasSlot, r.ahead = true, cap(c.slots)-1
	return nil
}

// dequeue frees a call's slot, if it has one. An answered call shows that the server is working.
func (c *Conn) dequeue(r *request, answered bool) {
	r.mu.Lock()
	had := r.hasSlot
	r.hasSlot, r.ahead = false, 0
	r.mu.Unlock()
	if !had {
		return
	}
	if answered {
		for _, other := range c.requests.all() {
			other.waitBehind(1)
		}
	}
	<-c.slots
}

// waitBehind restarts a call's clock when the server answers another call or reports progress on one. It is told
// how many calls that finished. A server that works on one call at a time may not have begun this one. Only so
// many can be ahead of it, so a call that hangs still times out.
func (r *request) waitBehind(finished int) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.ahead > 0 {
		r.ahead -= finished
		r.restart()
	}
}
