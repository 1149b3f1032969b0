package mcpconn

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/mark3labs/mcp-go/mcp"
	"github.com/tidwall/gjson"

	"github.com/triptych/triptych/mcpconn/internal/wire"
)

const (
	// startLimit allows for a launcher that first downloads the server.
	startLimit   = 2 * time.Minute
	maxProbe     = 3 * time.Second
	maxColdStart = 10 * time.Second
)

// session is one link to the server, and the work that lives as long as it.
type session struct {
	conn      *Conn
	link      *wire.Link
	hello     *wire.Hello
	transport Transport

	ctx    context.Context
	cancel context.CancelFunc
	work   sync.WaitGroup

	staleTools, staleResources, stalePrompts, staleFilter dirtyFlag
	checking, sawJunk                                     atomic.Bool
	toolsListed                                           broadcast
	expiries                                              sync.Map // when a list goes stale, by its member in the result
}

// A dirtyFlag is marked any number of times, and cleared by one receive.
type dirtyFlag chan struct{}

func (f dirtyFlag) mark() {
	select {
	case f <- struct{}{}:
	default:
	}
}

func (s *session) close() {
	s.link.Close()
	s.cancel()
	s.work.Wait()
}

// open makes one attempt to get a ready session.
func (c *Conn) open(ctx context.Context) (*session, error) {
	if c.server.Problem != nil {
		return nil, c.server.Problem
	}
	if err := wire.CheckProtocol(c.server.Protocol); err != nil {
		return nil, err
	}
	limit := max(startLimit, c.options.Timeout)
	starting, cancel := context.WithTimeoutCause(ctx, limit, fmt.Errorf("no answer to the handshake in %s", limit))
	defer cancel()

	c.mu.Lock()
	protocol, first := cmp.Or(c.server.Protocol, c.protocol), c.status.Transport
	c.mu.Unlock()
	s, err := c.dial(ctx, starting, first, protocol)
	if other := otherTransport(first, err); other != "" {
		var otherErr error
		if s, otherErr = c.dial(ctx, starting, other, c.server.Protocol); otherErr == nil || needsLogin(otherErr) {
			err = otherErr
		}
	}
	if err == nil {
		if err = s.begin(starting); err != nil {
			s.close()
		}
	}
	if err != nil {
		c.mu.Lock()
		c.protocol = ""
		c.mu.Unlock()
		return nil, err
	}
	return s, nil
}

// otherTransport returns the HTTP transport worth trying after this one failed so.
func otherTransport(tried Transport, err error) Transport {
	refusals := []int{http.StatusBadRequest, http.StatusNotFound, http.StatusMethodNotAllowed, http.StatusNotAcceptable, http.StatusNotImplemented}
	switch {
	case !slices.Contains(refusals, wire.StatusOf(err)) && !errors.Is(err, wire.ErrNotMCP):
		return ""
	case tried == TransportSSE:
		return TransportHTTP
	}
	return TransportSSE
}

// dial returns a session that has shaken hands, within starting, and lives within ctx.
func (c *Conn) dial(ctx, starting context.Context, transport Transport, protocol string) (*session, error) {
	s := &session{
		conn: c, transport: transport,
		staleTools: make(dirtyFlag, 1), staleResources: make(dirtyFlag, 1), stalePrompts: make(dirtyFlag, 1), staleFilter: make(dirtyFlag, 1),
	}
	peer := wire.Peer{Observe: s.observe, Notify: s.notified, Answer: c.answer, Extra: c.server.ExtraParams}
	s.ctx, s.cancel = context.WithCancel(ctx)
	c.updateIf(ctx, func(status *Status) { status.Warnings, status.Failed = c.standingWarnings, nil })
	var err error
	if s.link, err = c.link(starting, transport, peer); err != nil {
		s.cancel()
		return nil, err
	}
	greeting, probe := starting, min(maxProbe, c.options.Timeout/2)
	if transport == TransportSSE && protocol == "" { // it is up, so a long silence is the probe's doing
		var cancel context.CancelFunc
		greeting, cancel = context.WithTimeout(starting, 2*probe)
		defer cancel()
	}
	s.hello, err = s.link.Handshake(greeting, wire.Offer{
		Client:       mcp.Implementation{Name: "triptych", Version: c.options.Version},
		Capabilities: c.capabilities(),
		Extensions:   []string{tasksExtension},
		Protocol:     protocol,
		Exact:        c.server.Protocol != "",
		Probe:        probe,
		ColdStart:    min(maxColdStart, c.options.Timeout/2),
	})
	if err == nil {
		return s, nil
	}
	s.close()
	// Older SDKs end the process, or the session, on a method that they do not know.
	exit, exited := errors.AsType[*wire.ExitError](err)
	if protocol == "" && starting.Err() == nil && (exited && !exit.Unread || transport == TransportSSE && !needsLogin(err)) {
		c.note("trying again without the discovery probe, after: " + firstLine(err.Error()))
		return c.dial(ctx, starting, transport, mcp.LATEST_LEGACY_PROTOCOL_VERSION)
	}
	return nil, err
}

func (c *Conn) link(ctx context.Context, transport Transport, peer wire.Peer) (*wire.Link, error) {
	switch transport {
	case TransportInProcess:
		return wire.InProcess(c.server.InProcess, peer)
	case TransportStdio:
		return wire.Stdio(c.command(), peer)
	}
	if err := checkURL(c.server.URL); err != nil {
		return nil, err
	}
	remote := wire.Remote{URL: c.server.URL, Client: c.httpClient(), Headers: c.server.Headers, Secrets: c.options.Secrets}
	if remote.Client.Jar == nil {
		remote.Client.Jar = c.cookies
	}
	if socket, path, ok := cutSocket(c.server.URL); ok {
		remote.URL = "http://localhost" + path
		remote.Client.Transport = &http.Transport{DisableKeepAlives: true, DialContext: func(ctx context.Context, _, _ string) (net.Conn, error) {
			return new(net.Dialer).DialContext(ctx, "unix", socket)
		}}
	}
	if c.account != nil {
		remote.Tokens = c.account
	}
	if transport == TransportSSE {
		return wire.SSE(ctx, remote, peer)
	}
	return wire.Streamable(remote, peer)
}

func (c *Conn) command() *exec.Cmd {
	name := c.server.Command
	// A PATH in the entry is there to find the command by.
	if filepath.Base(name) == name {
		for _, dir := range filepath.SplitList(c.server.Env["PATH"]) {
			if found, err := exec.LookPath(filepath.Join(dir, name)); err == nil && filepath.IsAbs(found) {
				name = found
				break
			}
		}
	}
	cmd := exec.Command(name, c.server.Args...) //nolint:noctx // the link ends it, with its children
	cmd.Dir = c.server.Dir
	cmd.Env = append([]string{}, c.options.Environ...)
	if c.options.Environ == nil {
		cmd.Env = os.Environ()
	}
	for _, name := range slices.Sorted(maps.Keys(c.server.Env)) {
		cmd.Env = append(cmd.Env, name+"="+c.server.Env[name])
	}
	return cmd
}

func (s *session) observe(e wire.Event) {
	c := s.conn
	c.record(Frame{Kind: FrameKind(e.Kind), Method: e.Method, ID: e.ID, Status: e.Status}, e.Data)
	if e.Kind == wire.Junk && s.transport == TransportStdio && s.sawJunk.CompareAndSwap(false, true) {
		first := c.options.Secrets.Bytes(e.Data[:min(len(e.Data), 8<<10)])
		warning := fmt.Sprintf("it writes something other than JSON-RPC to stdout (%.80q); a server should log to stderr", first)
		c.updateIf(s.ctx, func(status *Status) { status.Warnings = append(slices.Clip(status.Warnings), warning) })
	}
}

// notified runs on the link's reading goroutine.
func (s *session) notified(method string, params []byte) {
	switch method {
	case "notifications/progress":
		s.conn.requests.progress(params)
	case "notifications/message":
		log := gjson.ParseBytes(params)
		text := log.Get("level").Str
		if logger := log.Get("logger").Str; logger != "" {
			text += " " + logger
		}
		s.conn.record(Frame{Kind: FrameLog, Method: method}, []byte(text+": "+log.Get("data").String()))
	case "notifications/tools/list_changed":
		s.staleTools.mark()
	case "notifications/resources/list_changed":
		s.staleResources.mark()
	case "notifications/prompts/list_changed":
		s.stalePrompts.mark()
	case "notifications/resources/updated":
		s.conn.resourceUpdated(gjson.GetBytes(params, "uri").Str)
	}
}

// do makes a request of our own, under the usual time limit.
func (s *session) do(ctx context.Context, method string, params wire.Params) ([]byte, error) {
	ctx, limit := startClock(ctx, s.conn.options.Timeout)
	defer limit.stop()
	return s.link.Do(ctx, wire.Request{Method: method, Params: params})
}

// checkAlive pings the server after a request has timed out. A process that ignores the ping too has hung, so its
// session is ended and it is restarted.
func (s *session) checkAlive() {
	if s.transport != TransportStdio || !s.checking.CompareAndSwap(false, true) {
		return
	}
	go func() {
		defer s.checking.Store(false)
		method, before := "ping", s.link.Received()
		if s.hello.Modern() {
			method = string(mcp.MethodServerDiscover)
		}
		if _, err := s.do(s.ctx, method, nil); errors.Is(err, ErrTimeout) && s.link.Received() == before {
			s.link.Fail(errors.New("it stopped answering, even to a ping"))
		}
	}()
}
