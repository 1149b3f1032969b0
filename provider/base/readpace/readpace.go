// Package readpace lets the chunks of a long, fast stream gather between reads. Waking for
// each of hundreds a second costs several times more than decoding them. It is no API.
package readpace

import (
	"context"
	"crypto/tls"
	"net"
	"net/http/httptrace"
	"syscall"
	"time"

	"github.com/triptych/triptych/provider/base/backoff"
)

const (
	paceAfter = 250 * time.Millisecond // a shorter reply is never held up
	paceRest  = 45 * time.Millisecond
	// A read that took between these had emptied the buffers, of a fast stream.
	shortestWait, longestWait = 100 * time.Microsecond, 10 * time.Millisecond
	// At so many bytes a second the reads are full anyway, and a rest would hold the sender up.
	floodRate = 400_000
	restBytes = 32 << 10 // more than arrives during a rest, short of a flood
)

type allowed struct{}

// Allow asks for the streams that are read under ctx to be paced. That suits a caller that draws in frames anyway.
func Allow(ctx context.Context) context.Context { return context.WithValue(ctx, allowed{}, true) }

// A Pacer paces the reads of one response. A nil one never rests.
type Pacer struct{ socket syscall.RawConn }

// New returns the context for a request and the pacer for its response, if ctx allows pacing.
func New(ctx context.Context) (context.Context, *Pacer) {
	if ctx.Value(allowed{}) == nil {
		return ctx, nil
	}
	p := new(Pacer)
	return httptrace.WithClientTrace(ctx, &httptrace.ClientTrace{GotConn: func(got httptrace.GotConnInfo) {
		p.socket = ownSocket(got.Conn)
	}}), p
}

// ownSocket returns nil for HTTP/2, whose socket carries other responses too.
func ownSocket(conn net.Conn) (socket syscall.RawConn) {
	if secure, ok := conn.(*tls.Conn); ok && secure.ConnectionState().NegotiatedProtocol != "h2" {
		conn = secure.NetConn()
	}
	if plain, ok := conn.(syscall.Conn); ok {
		socket, _ = plain.SyscallConn() // It fails only once the connection is closed.
	}
	return socket
}

// Rest waits after a read, if the stream is worth it. Size counts the stream's bytes so far.
func (p *Pacer) Rest(ctx context.Context, size int, streamAge, readTook time.Duration) {
	if p == nil || !shouldRest(size, streamAge, readTook) {
		return
	}
	if p.socket != nil { // Go's poller would wake for each chunk, although nothing reads it.
		setLowWater(p.socket, restBytes)
		defer setLowWater(p.socket, 1)
	}
	_ = backoff.Sleep(ctx, paceRest) // The next read meets the end of ctx.
}

func shouldRest(size int, streamAge, readTook time.Duration) bool {
	return streamAge > paceAfter && readTook > shortestWait && readTook < longestWait &&
		float64(size) < floodRate*streamAge.Seconds()
}
