package mcpconn

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/triptych/triptych/provider/base/suggest"
)

var errHubClosed = errors.New("the hub is closed")

// Hub holds any number of servers and gives their tools one set of names. It is
// safe for concurrent use. Of its methods that take no context, only Close blocks.
type Hub struct {
	options Options
	frames  frameLog
	changed broadcast
	closing sync.WaitGroup

	mu     sync.Mutex
	conns  []*Conn
	closed bool
	stale  bool
	latest snapshot
}

// snapshot is the hub's servers at one time, with the aliases assigned.
type snapshot struct {
	servers []Status
	tools   []Tool
	sources []source
}

// source identifies what a server adds to the hub's tools.
type source struct {
	first   *Tool
	offered bool
}

// NewHub returns a hub with no servers.
func NewHub(options Options) *Hub { return &Hub{options: options.withDefaults()} }

// Add takes a server, and connects to it in the background.
func (h *Hub) Add(server Server) error {
	if err := server.validate(); err != nil {
		return err
	}
	defer h.invalidate()
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.closed {
		return errHubClosed
	}
	if h.index(server.Name) >= 0 {
		return fmt.Errorf("there is already a server called %q; give this one a name with NAME=ENDPOINT", server.Name)
	}
	c := newConn(server, h.options, &h.frames, h.invalidate)
	h.conns = append(h.conns, c)
	c.start(nil)
	return nil
}

// Reconfigure connects to a server anew with changed settings, switching it on if it was off.
// It keeps its name, its place and its frames. Change must not call the hub.
func (h *Hub) Reconfigure(name string, change func(*Server)) error {
	defer h.invalidate()
	h.mu.Lock()
	defer h.mu.Unlock()
	i := h.index(name)
	if i < 0 {
		return h.unknownServer(name)
	}
	if h.closed {
		return errHubClosed
	}
	old := h.conns[i]
	server := old.server
	change(&server)
	server.Name, server.Disabled = name, false
	if err := server.validate(); err != nil {
		return err
	}
	c := newConn(server, h.options, &h.frames, h.invalidate)
	c.status.Tools = old.Status().Tools // A call waits for the server, as it does at a restart.
	h.conns = slices.Clone(h.conns)
	h.conns[i] = c
	c.start(old)
	return nil
}

// Remove takes a server out, and ends it in the background.
func (h *Hub) Remove(name string) {
	defer h.invalidate()
	h.mu.Lock()
	defer h.mu.Unlock()
	if i := h.index(name); i >= 0 && !h.closed {
		c := h.conns[i]
		h.conns = slices.Delete(slices.Clone(h.conns), i, i+1)
		h.frames.forget(name)
		h.closing.Go(func() { _ = c.Close() })
	}
}

// Restart connects to a server anew, switching it on if it was off.
func (h *Hub) Restart(name string) {
	if c, err := h.conn(name); err == nil {
		c.note("restarting")
		c.restart(true)
	}
}

// SetEnabled switches a server on or off.
func (h *Hub) SetEnabled(name string, enabled bool) {
	if c, err := h.conn(name); err == nil && enabled == (c.Status().State == StateOff) {
		c.restart(enabled)
	}
}

// Close ends every server, and returns when their processes have ended.
func (h *Hub) Close() error {
	h.mu.Lock()
	if !h.closed {
		h.closed = true
		for _, c := range h.conns {
			h.closing.Go(func() { _ = c.Close() })
		}
	}
	h.mu.Unlock()
	h.closing.Wait()
	return nil
}

// Wait returns when no server is on its first attempt, or else when ctx ends,
// with the names of those that still are.
func (h *Hub) Wait(ctx context.Context) (late []string) {
	for _, c := range h.all() {
		if _, err := c.await(ctx, func() bool { return c.settled }); err != nil {
			late = append(late, c.server.Name)
		}
	}
	h.mu.Lock()
	h.stale = true // the last to settle may not have told us yet
	h.mu.Unlock()
	return late
}

// Changed returns a channel that is closed at the next change of Servers.
func (h *Hub) Changed() <-chan struct{} { return h.changed.wait() }

// Servers returns every server's status, in the order added. Do not change it.
func (h *Hub) Servers() []Status { return h.snapshot().servers }

// Tools returns the tools that can be called, in a stable order. It is the same
// slice until they change. Do not change it.
func (h *Hub) Tools() []Tool { return h.snapshot().tools }

// Resolve finds a tool by its alias, its own name or "server/tool". A name that
// differs only in case, "-", "_" or "." will do where just one tool matches.
func (h *Hub) Resolve(name string) (Tool, error) {
	v := h.snapshot()
	found, err := resolve(v.tools, name)
	if !errors.Is(err, ErrUnknownTool) {
		return found, err
	}
	for _, s := range v.servers {
		switch t, missing := resolve(s.Tools, name); {
		case missing != nil:
		case t.Problem != "":
			return Tool{}, fmt.Errorf("tool %q of %s is malformed: %s", t.Name, s.Name, t.Problem)
		case s.State == StateFailed:
			if c, err := h.conn(s.Name); err == nil {
				c.wake.mark() // As a call would, so that it is back for the next one.
			}
			return Tool{}, &UnavailableError{Err: fmt.Errorf("tool %q is unavailable: %s: %w", t.Name, s.Name, s.Err)}
		case s.Err != nil:
			return Tool{}, fmt.Errorf("tool %q is unavailable: %s: %w", t.Name, s.Name, s.Err)
		default:
			return Tool{}, fmt.Errorf("tool %q is unavailable: %s is %s", t.Name, s.Name, s.State)
		}
	}
	return Tool{}, err
}

// NeedsApproval reports whether a call must be approved before it runs.
func (h *Hub) NeedsApproval(tool Tool, arguments json.RawMessage) bool {
	c, err := h.conn(tool.Server)
	return err != nil || c.server.NeedsApproval == nil || c.server.NeedsApproval(tool.Name, arguments)
}

// Frames returns the kept frames whose Seq is above after, oldest first. A few
// thousand are kept for each server.
func (h *Hub) Frames(after uint64) []Frame { return h.frames.after(after) }

// FramesChanged returns a channel that is closed at the next frame.
func (h *Hub) FramesChanged() <-chan struct{} { return h.frames.changed.wait() }

// Call is [Conn.Call] on the server that the call names.
func (h *Hub) Call(ctx context.Context, call Call) (*Result, error) {
	c, err := h.conn(call.Server)
	if err != nil {
		return nil, err
	}
	return c.Call(ctx, call)
}

// ReadResource is [Conn.ReadResource] on the named server.
func (h *Hub) ReadResource(ctx context.Context, server, uri string) ([]Content, error) {
	c, err := h.conn(server)
	if err != nil {
		return nil, err
	}
	return c.ReadResource(ctx, uri)
}

// GetPrompt is [Conn.GetPrompt] on the named server.
func (h *Hub) GetPrompt(ctx context.Context, server, name string, arguments map[string]string) ([]PromptMessage, error) {
	c, err := h.conn(server)
	if err != nil {
		return nil, err
	}
	return c.GetPrompt(ctx, name, arguments)
}

// Request is [Conn.Request] on the named server.
func (h *Hub) Request(ctx context.Context, server, method string, params json.RawMessage) (json.RawMessage, error) {
	c, err := h.conn(server)
	if err != nil {
		return nil, err
	}
	return c.Request(ctx, method, params)
}

// Complete is [Conn.Complete] on the named server.
func (h *Hub) Complete(ctx context.Context, server string, completion Completion) ([]string, error) {
	c, err := h.conn(server)
	if err != nil {
		return nil, err
	}
	return c.Complete(ctx, completion)
}

// Subscribe is [Conn.Subscribe] on the named server.
func (h *Hub) Subscribe(ctx context.Context, server, uri string, on bool) error {
	c, err := h.conn(server)
	if err != nil {
		return err
	}
	return c.Subscribe(ctx, uri, on)
}

// Login is [Conn.Login] on the named server.
func (h *Hub) Login(ctx context.Context, server string) error {
	c, err := h.conn(server)
	if err != nil {
		return err
	}
	return c.Login(ctx)
}

// Logout is [Conn.Logout] on the named server.
func (h *Hub) Logout(ctx context.Context, server string) (bool, error) {
	c, err := h.conn(server)
	if err != nil {
		return false, err
	}
	return c.Logout(ctx)
}

// all returns the connections. The slice is replaced, never changed in place.
func (h *Hub) all() []*Conn {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.conns
}

func (h *Hub) index(name string) int {
	return slices.IndexFunc(h.conns, func(c *Conn) bool { return c.server.Name == name })
}

func (h *Hub) conn(name string) (*Conn, error) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if i := h.index(name); i >= 0 {
		return h.conns[i], nil
	}
	return nil, h.unknownServer(name)
}

func (h *Hub) unknownServer(name string) error {
	var names []string
	for _, c := range h.conns {
		names = append(names, c.server.Name)
	}
	return fmt.Errorf("no server is called %q%s", name, suggest.Hint(name, names))
}

func (h *Hub) invalidate() {
	h.mu.Lock()
	h.stale = true
	h.mu.Unlock()
	h.changed.signal()
}

// snapshot returns the servers as they are now, naming the tools again only if they have changed.
func (h *Hub) snapshot() snapshot {
	h.mu.Lock()
	defer h.mu.Unlock()
	if !h.stale {
		return h.latest
	}
	next := snapshot{servers: make([]Status, len(h.conns)), sources: make([]source, len(h.conns))}
	for i, c := range h.conns {
		s := c.Status()
		next.servers[i] = s
		if len(s.Tools) > 0 {
			// A call to a server that is being mended waits for it.
			next.sources[i] = source{&s.Tools[0], s.State == StateReady || s.State == StateConnecting}
		}
	}
	if slices.Equal(next.sources, h.latest.sources) {
		next.tools = h.latest.tools
		for i := range next.servers {
			next.servers[i].Tools = h.latest.servers[i].Tools
		}
	} else {
		next.nameTools()
	}
	h.latest, h.stale = next, false
	return next
}

// nameTools also counts the tools of disconnected servers, so that the others keep their names meanwhile.
func (v *snapshot) nameTools() {
	var valid []*Tool
	for i := range v.servers {
		tools := slices.Clone(v.servers[i].Tools)
		v.servers[i].Tools = tools
		for j := range tools {
			if tools[j].Problem == "" {
				valid = append(valid, &tools[j])
			}
		}
	}
	assignAliases(valid)
	v.tools = make([]Tool, 0, len(valid))
	for i, s := range v.servers {
		for _, t := range s.Tools {
			if t.Problem == "" && v.sources[i].offered {
				v.tools = append(v.tools, t)
			}
		}
	}
	v.tools = slices.Clip(v.tools)
}
