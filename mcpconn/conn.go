package mcpconn

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"sync"
	"time"

	"github.com/triptych/triptych/mcpconn/internal/oauth"
	"github.com/triptych/triptych/mcpconn/internal/watch"
	"github.com/triptych/triptych/mcpconn/internal/wire"
	"github.com/triptych/triptych/provider/base/backoff"
	"github.com/triptych/triptych/provider/redact"
)

const (
	firstBackoff = 200 * time.Millisecond
	maxAttempts  = 8
	// steadyAfter is how long a connection must last for its loss to count as a first.
	steadyAfter = 10 * time.Second
)

var (
	errRestart     = errors.New("the server was restarted")
	errSwitchedOff = errors.New("the server is switched off")
)

// Conn is a connection to one server, which mends itself. It is safe for
// concurrent use.
type Conn struct {
	server   Server
	options  Options
	frames   *frameLog
	onChange func()
	requests openRequests
	outputs  outputSchemas
	slots    chan struct{} // holds a value for each call in flight
	cookies  http.CookieJar

	account   *oauth.Account // nil unless it can be signed in to
	signingIn chan struct{}  // holds a value during a sign-in

	ctx    context.Context
	cancel context.CancelCauseFunc
	done   sync.WaitGroup
	wake   dirtyFlag // cuts a pause between attempts short

	mu               sync.Mutex
	status           Status
	session          *session // nil unless ready
	enabled          bool
	settled          bool                    // the first attempt since a start or restart is over
	interrupt        context.CancelCauseFunc // ends the attempt or session in hand
	protocol         string                  // the old revision that the server is known to speak
	standingWarnings []string                // warnings that outlive a session
	changed          broadcast
}

// Connect reaches a server and lists what it offers, signing in if it must and
// can. The context bounds the connecting alone; Close ends the connection.
func Connect(ctx context.Context, server Server, options Options) (*Conn, error) {
	if server.Name == "" {
		server.Name = defaultName(server)
	}
	if err := server.validate(); err != nil {
		return nil, err
	}
	server.Disabled = false
	c := newConn(server, options.withDefaults(), new(frameLog), func() {})
	c.start(nil)
	status, err := c.await(ctx, func() bool { return c.settled })
	if err == nil && status.State == StateNeedsLogin && c.canLogin() {
		err = c.Login(ctx)
	} else if err == nil && status.State != StateReady {
		err = status.Err
	}
	if err != nil {
		_ = c.Close()
		return nil, fmt.Errorf("%s: %w", server.Name, err)
	}
	return c, nil
}

func (o Options) withDefaults() Options {
	if o.Timeout <= 0 {
		o.Timeout = DefaultTimeout
	}
	if o.MaxCalls <= 0 {
		o.MaxCalls = defaultMaxCalls
	}
	if o.Secrets == nil {
		o.Secrets = new(redact.Secrets)
	}
	if o.Version == "" {
		o.Version = "devel"
	}
	return o
}

func newConn(server Server, options Options, frames *frameLog, onChange func()) *Conn {
	if server.Timeout > 0 {
		options.Timeout = server.Timeout
	}
	options.Secrets.Add(server.credentials()...)
	c := &Conn{
		server: server, options: options, frames: frames, onChange: onChange,
		slots: make(chan struct{}, options.MaxCalls), cookies: newCookieJar(server.Headers),
		wake: make(dirtyFlag, 1), enabled: !server.Disabled, settled: server.Disabled, interrupt: func(error) {},
		standingWarnings: slices.Clip(server.Warnings),
		status: Status{
			Name: server.Name, State: StateConnecting, Transport: server.transport(), Warnings: slices.Clip(server.Warnings),
			Endpoint: options.Secrets.String(server.Endpoint()), Builtin: server.Builtin, Location: server.Location,
			Watch: server.Watch, Pinned: server.Protocol,
		},
	}
	if server.Disabled {
		c.status.State = StateOff
	}
	c.ctx, c.cancel = context.WithCancelCause(context.Background())
	c.account, c.signingIn = c.newAccount(), make(chan struct{}, 1)
	return c
}

// start connects in the background, once the connection that it replaces, if any, has ended.
func (c *Conn) start(replaced *Conn) {
	c.done.Go(func() {
		if replaced != nil {
			_ = replaced.Close() // Its process may hold a port or a lock.
		}
		if len(c.server.Watch) > 0 {
			c.watchSource() // first, so that no change after the start is missed
		}
		c.supervise()
	})
}

func (c *Conn) watchSource() {
	warn := func(err error) {
		warning := "watching: " + err.Error()
		c.note(warning)
		c.update(func(s *Status) {
			c.standingWarnings, s.Warnings = slices.Concat(c.server.Warnings, []string{warning}), append(slices.Clip(s.Warnings), warning)
		})
	}
	watcher, err := watch.New(c.server.Watch)
	if err != nil {
		warn(err)
		return
	}
	c.done.Go(func() {
		watcher.Run(c.ctx, func(path string) {
			if c.Status().State != StateOff {
				c.note("restarting: " + path + " changed")
				c.restart(true)
			}
		}, warn)
	})
}

// Close ends the connection, and returns when the server's processes have ended.
func (c *Conn) Close() error {
	c.cancel(wire.ErrClosed) // A call in hand must not take this for its caller's own stop.
	c.update(func(s *Status) { s.State, s.Err, c.session, c.settled = StateOff, nil, nil, true })
	c.done.Wait()
	return nil
}

// Status returns the server's state and what it offers.
func (c *Conn) Status() Status {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.status
}

// update changes the status under the lock, and tells whoever waits.
func (c *Conn) update(change func(*Status)) {
	c.mu.Lock()
	change(&c.status)
	c.mu.Unlock()
	c.onChange()
	c.changed.signal()
}

// updateIf is update for the work of an attempt, which is void once ctx has ended.
func (c *Conn) updateIf(ctx context.Context, change func(*Status)) {
	c.update(func(s *Status) {
		if ctx.Err() == nil {
			change(s)
		}
	})
}

// await waits until holds, which is called under the lock.
func (c *Conn) await(ctx context.Context, holds func() bool) (Status, error) {
	for {
		changed := c.changed.wait()
		c.mu.Lock()
		ok, status := holds(), c.status
		c.mu.Unlock()
		if ok {
			return status, nil
		}
		select {
		case <-changed:
		case <-ctx.Done():
			return status, context.Cause(ctx)
		}
	}
}

// restart drops the connection and, if enabled, makes a new one.
func (c *Conn) restart(enabled bool) {
	c.updateIf(c.ctx, func(s *Status) {
		c.interrupt(errRestart)
		c.enabled, c.settled, c.session, c.protocol = enabled, !enabled, nil, ""
		s.State, s.Err = StateOff, nil
		if enabled {
			s.State = StateConnecting
		}
	})
}

// supervise keeps the server connected until Close.
func (c *Conn) supervise() {
	for c.ctx.Err() == nil {
		ctx, interrupt := context.WithCancelCause(c.ctx)
		c.mu.Lock()
		c.interrupt = interrupt
		enabled := c.enabled
		c.mu.Unlock()
		if enabled {
			c.keepConnected(ctx)
		}
		<-ctx.Done()
		interrupt(nil)
	}
}

// keepConnected connects, and again after every loss, until ctx ends.
func (c *Conn) keepConnected(ctx context.Context) {
	wasReady := false
	for failures := 0; ctx.Err() == nil; failures++ {
		s, err := c.open(ctx)
		if err == nil {
			wasReady = true
			began := time.Now()
			err = c.runSession(ctx, s)
			if time.Since(began) > steadyAfter {
				failures = 0
			}
		}
		if ctx.Err() != nil {
			return
		}
		// What never started will not start by itself, but an address may come up.
		retry := failures < maxAttempts && !needsLogin(err) && (wasReady || wire.Unreachable(err) || wire.StatusOf(err) >= 500)
		if s == nil || !retry {
			c.setFailed(ctx, err)
		}
		var again <-chan time.Time
		if retry {
			again = time.After(backoff.Doubling(firstBackoff, failures+1))
		}
		select {
		case <-again:
		case <-c.wake:
		case <-ctx.Done():
		}
	}
}

func (c *Conn) setFailed(ctx context.Context, err error) {
	state := StateFailed
	if needsLogin(err) && c.account != nil && !c.server.OAuth.ClientCredentials {
		state = StateNeedsLogin
	}
	err = c.explain(err)
	c.note("failed: " + firstLine(err.Error()))
	c.updateIf(ctx, func(s *Status) { s.State, s.Err, c.session, c.settled = state, err, nil, true })
}

// runSession runs a session until it is lost, and returns why.
func (c *Conn) runSession(ctx context.Context, s *session) error {
	defer s.close()
	select {
	case <-ctx.Done():
		s.link.Fail(context.Cause(ctx))
	case <-s.link.Done():
		err := c.explain(s.link.Err())
		c.note("lost: " + firstLine(err.Error()))
		c.updateIf(ctx, func(status *Status) { status.State, status.Err, c.session = StateConnecting, err, nil })
	}
	return s.link.Err()
}

// liveSession returns the session, or nil if there is none just now.
func (c *Conn) liveSession() *session {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.session
}

// ready returns the live session. It waits for a connection attempt in progress, and tries a failed server once
// more.
func (c *Conn) ready(ctx context.Context) (*session, error) {
	var s *session
	live := func() bool {
		s = c.session
		return s != nil && s.link.Err() == nil
	}
	c.mu.Lock()
	ok, state := live(), c.status.State
	c.mu.Unlock()
	if ok {
		return s, nil
	}
	if state == StateFailed || state == StateNeedsLogin {
		c.updateIf(c.ctx, func(status *Status) {
			if status.State == state {
				status.State = StateConnecting
			}
		})
	}
	c.wake.mark()
	status, err := c.await(ctx, func() bool {
		return live() || c.status.State != StateConnecting && c.status.State != StateReady
	})
	switch {
	case err != nil:
		return nil, err
	case status.State == StateReady:
		return s, nil
	case status.State == StateOff:
		return nil, errSwitchedOff
	}
	return nil, status.Err
}
