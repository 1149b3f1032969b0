package wire

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/mark3labs/mcp-go/client"
	"github.com/mark3labs/mcp-go/client/transport"
	"github.com/mark3labs/mcp-go/mcp"
	"github.com/tidwall/gjson"
)

// Offer is what we tell a server about ourselves.
type Offer struct {
	Client       mcp.Implementation
	Capabilities mcp.ClientCapabilities
	// Extensions are declared in each request of the stateless revision.
	Extensions []string
	// Protocol is the revision to ask for. Without it the newest is probed for.
	Protocol string
	// Exact refuses any other revision than Protocol.
	Exact bool
	// Probe is how long a server that has started may be silent on the probe; 0 is for ever.
	Probe time.Duration
	// ColdStart is how long a probe with no HTTP status yet counts as waiting for the server to start.
	ColdStart time.Duration
}

// CheckProtocol says what is wrong with a revision to pin, if anything is.
func CheckProtocol(revision string) error {
	if revision == "" || mcp.IsValidProtocolVersion(revision) {
		return nil
	}
	return fmt.Errorf("%q is not a protocol revision; the known ones are %s", revision, strings.Join(slices.Sorted(slices.Values(mcp.ValidProtocolVersions)), ", "))
}

// Hello is what a server told about itself.
type Hello struct {
	Protocol, Name, Version, Instructions string
	Capabilities                          json.RawMessage

	meta Params // goes with every modern request
}

// Modern reports whether the stateless revision is spoken.
func (h *Hello) Modern() bool { return mcp.IsModernProtocol(h.Protocol) }

// Can reports whether the server declared a capability, such as "resources.subscribe".
func (h *Hello) Can(path string) bool {
	found := gjson.GetBytes(h.Capabilities, path)
	return found.IsObject() || found.Bool()
}

// Handshake agrees on a revision. It comes before any Do.
func (l *Link) Handshake(ctx context.Context, offer Offer) (*Hello, error) {
	n := &negotiation{Interface: l.transport, link: l}
	protocol, err := n.run(ctx, offer)
	if err != nil && offer.Protocol == "" && l.Err() == nil && ctx.Err() == nil {
		switch _, refused := errors.AsType[*RPCError](n.failure); {
		case !n.triedLegacy: // it knows the probe, but only older revisions
			offer.Protocol = mcp.LATEST_LEGACY_PROTOCOL_VERSION
			protocol, err = n.run(ctx, offer)
		case n.probeTimedOut && refused: // it is modern only, and was slow to start
			offer.Probe = 0
			protocol, err = n.run(ctx, offer)
		}
	}
	if err != nil {
		if err = n.explain(ctx, err); offer.Exact && (CodeOf(err) != 0 || n.failure == nil && ctx.Err() == nil) {
			err = fmt.Errorf("it does not take the pinned revision %s: %w", offer.Protocol, err)
		}
		return nil, err
	}

	if offer.Exact && protocol != offer.Protocol {
		return nil, fmt.Errorf("revision %s is pinned, but it answered with %s", offer.Protocol, protocol)
	}

	result := gjson.ParseBytes(n.result)
	info := result.Get("serverInfo")
	if !info.Exists() {
		info = result.Get("_meta." + gjson.Escape(mcp.MetaKeyServerInfo))
	}
	hello := &Hello{
		Protocol: protocol, Name: info.Get("name").String(), Version: info.Get("version").String(),
		Instructions: result.Get("instructions").Str, Capabilities: json.RawMessage(result.Get("capabilities").Raw),
	}
	if hello.Modern() {
		extensions := map[string]any{}
		maps.Copy(extensions, offer.Capabilities.Extensions)
		for _, name := range offer.Extensions {
			extensions[name] = struct{}{}
		}
		offer.Capabilities.Extensions = extensions
		hello.meta = Params{
			mcp.MetaKeyProtocolVersion:    JSON(protocol),
			mcp.MetaKeyClientInfo:         JSON(offer.Client),
			mcp.MetaKeyClientCapabilities: JSON(offer.Capabilities),
		}
		if hello.Can("logging") {
			hello.meta[mcp.MetaKeyLogLevel] = JSON(mcp.LoggingLevelDebug)
		}
	}
	l.hello.Store(hello)
	return hello, nil
}

// negotiation is the transport as mcp-go's client sees it while it negotiates. It
// keeps the raw result and the real failure, which the client would lose, and
// hides the transport's abilities that would force an old revision.
type negotiation struct {
	transport.Interface
	link  *Link
	offer Offer

	result        json.RawMessage
	failure       error
	triedLegacy   bool
	probeTimedOut bool
}

func (n *negotiation) run(ctx context.Context, offer Offer) (protocol string, err error) {
	n.offer = offer
	c := client.NewClient(n, client.WithProtocolVersion(offer.Protocol), client.WithDiscoverTimeout(-1)) // limitProbe keeps the time
	var request mcp.InitializeRequest
	request.Params.ClientInfo, request.Params.Capabilities = offer.Client, offer.Capabilities
	if _, err := c.Initialize(ctx, request); err != nil {
		return "", err
	}
	return c.ProtocolVersion(), nil
}

func (n *negotiation) explain(ctx context.Context, err error) error {
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	if n.failure != nil {
		return n.failure
	}
	if unsupported, ok := errors.AsType[mcp.UnsupportedProtocolVersionError](err); ok {
		return fmt.Errorf("it speaks protocol revision %q, which triptych does not know", unsupported.Version)
	}
	if failure, ok := errors.AsType[*exchangeError](err); ok {
		return failure.err
	}
	return err
}

func (n *negotiation) SetProtocolVersion(version string) {
	if connection, ok := n.Interface.(transport.HTTPConnection); ok {
		connection.SetProtocolVersion(version)
	}
}

func (n *negotiation) SendRequest(ctx context.Context, request transport.JSONRPCRequest) (*transport.JSONRPCResponse, error) {
	isProbe := request.Method == string(mcp.MethodServerDiscover)
	if !isProbe && n.offer.Exact && mcp.IsModernProtocol(n.offer.Protocol) {
		return nil, errors.New("it supports only the older initialize handshake")
	}
	if isProbe && n.offer.Probe > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithCancel(ctx)
		defer cancel()
		go n.link.limitProbe(ctx, cancel, n.offer)
	}
	n.triedLegacy = n.triedLegacy || !isProbe
	request.ID = mcp.NewRequestId(n.link.lastID.Add(1))
	if extra := n.link.peer.Extra; len(extra) > 0 {
		params := maps.Clone(extra)
		if err := json.Unmarshal(JSON(request.Params), &params); err != nil {
			return nil, err
		}
		request.Params = params
	}

	response, err := n.link.send(ctx, request)
	if err == nil && response.Error != nil {
		err = rpcError(response.Error)
	}
	// A gateway may want a sign-in for the probe alone. If not, a later failure must not hide its challenge.
	if status := StatusOf(n.failure); err == nil || status != http.StatusForbidden && status != http.StatusUnauthorized {
		n.failure = err
	}
	n.probeTimedOut = n.probeTimedOut || isProbe && ctx.Err() != nil
	if refusal, ok := errors.AsType[*RPCError](err); ok {
		var data any
		_ = json.Unmarshal(refusal.Data, &data) // most errors have none
		return transport.NewJSONRPCErrorResponse(request.ID, refusal.Code, refusal.Message, data), nil
	}
	if err != nil {
		return nil, err
	}
	// The client needs the versions alone, and would choke on an odd capability.
	n.result = response.Result
	versions := gjson.GetBytes(n.result, `{protocolVersion,supportedVersions,"capabilities":!{}}`)
	return transport.NewJSONRPCResultResponse(request.ID, json.RawMessage(versions.Raw)), nil
}

// limitProbe gives the probe up once the server has taken it and stayed silent. To give it up
// while the server still starts would queue an initialize behind it, which a newer server refuses.
func (l *Link) limitProbe(ctx context.Context, giveUp func(), offer Offer) {
	const step = 50 * time.Millisecond
	defer giveUp()
	for began := time.Now(); !within(step, ctx.Done()) && l.isStarting(); {
		if l.streams && time.Since(began) > offer.ColdStart {
			return
		}
	}
	within(offer.Probe-step, ctx.Done())
}

// StatusOf returns the HTTP status that err is about, or 0.
func StatusOf(err error) int {
	if failure, ok := errors.AsType[*HTTPError](err); ok {
		return failure.Status
	}
	return 0
}
