// Package pipetest serves HTTP in memory, for tests of time limits. The clock of
// testing/synctest never moves while a goroutine reads a real socket. It is no API.
package pipetest

import (
	"context"
	"net"
	"net/http"
	"testing"
)

// URL is an address for a [Client], which dials none.
const URL = "http://pipe.invalid"

// Client returns a client whose every request reaches handler, until the test ends.
func Client(tb testing.TB, handler http.Handler) *http.Client {
	l := listener{make(chan net.Conn), tb.Context().Done()}
	server := &http.Server{Handler: handler}
	go func() { _ = server.Serve(l) }()
	tb.Cleanup(func() { _ = server.Close() })
	return &http.Client{Transport: &http.Transport{DialContext: l.dial}}
}

type listener struct {
	dialled chan net.Conn
	ended   <-chan struct{}
}

func (l listener) dial(context.Context, string, string) (net.Conn, error) {
	near, far := net.Pipe()
	select {
	case l.dialled <- far:
		return near, nil
	case <-l.ended:
		return nil, net.ErrClosed
	}
}

func (l listener) Accept() (net.Conn, error) {
	select {
	case conn := <-l.dialled:
		return conn, nil
	case <-l.ended:
		return nil, net.ErrClosed
	}
}

func (listener) Close() error { return nil }

func (listener) Addr() net.Addr { return &net.UnixAddr{Net: "pipe"} }
