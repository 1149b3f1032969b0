package serve

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"log"
	"net"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/triptych/triptych/mcpconn/builtin/errkind"
	"github.com/triptych/triptych/provider/base/textfile"
)

// DefaultAddress is where a server listens unless it is told another.
const DefaultAddress = "127.0.0.1:8321"

const (
	// shortestOpenKey applies once other machines can try keys.
	shortestOpenKey = 16
	maxPEMBytes     = 1 << 20
	// stopGrace is how long the requests under way have to finish when the server stops.
	stopGrace = 10 * time.Second
)

// Listen stays on loopback unless the address names another host, and then wants keys that cannot be guessed.
// A mistake in the address or the keys is an [errkind.Invalid].
func (h *Handler) Listen(address string) (net.Listener, error) {
	host, port, err := net.SplitHostPort(address)
	if err != nil {
		return nil, errkind.Invalid.Errorf("--listen %q is not HOST:PORT; write it like %s", address, DefaultAddress)
	}
	at, err := net.ResolveTCPAddr("tcp", net.JoinHostPort(cmp.Or(host, "127.0.0.1"), port))
	if err != nil {
		return nil, errkind.Invalid.Errorf("--listen %s: %w", address, err)
	}
	if !at.IP.IsLoopback() && slices.ContainsFunc(h.Keys, func(key Key) bool { return len(key.Secret) < shortestOpenKey }) {
		return nil, errkind.Invalid.Errorf("other machines can reach %s, so every key needs at least %d characters; `openssl rand -hex 24` makes one", address, shortestOpenKey)
	}
	listener, err := net.ListenTCP("tcp", at)
	if err != nil {
		return nil, fmt.Errorf("%w; --listen picks another address", err)
	}
	return listener, nil
}

// IsLoopback reports whether only this machine can reach listener.
func IsLoopback(listener net.Listener) bool {
	at, ok := listener.Addr().(*net.TCPAddr)
	return ok && at.IP.IsLoopback()
}

// LoadCertificates reads a certificate and its key for [Handler.Serve]. With neither file there is none.
func LoadCertificates(certFile, keyFile string) ([]tls.Certificate, error) {
	if certFile == "" && keyFile == "" {
		return nil, nil
	}
	if certFile == "" || keyFile == "" {
		return nil, errors.New("--tls-cert and --tls-key go together; give both")
	}
	cert, certErr := textfile.Read(certFile, maxPEMBytes)
	key, keyErr := textfile.Read(keyFile, maxPEMBytes)
	certificate, err := tls.X509KeyPair([]byte(cert), []byte(key))
	if err := cmp.Or(certErr, keyErr, err); err != nil {
		return nil, fmt.Errorf("cannot use --tls-cert %s with --tls-key %s: %w", certFile, keyFile, err)
	}
	return []tls.Certificate{certificate}, nil
}

// Serve answers on listener until ctx ends, over TLS if there is a certificate.
func (h *Handler) Serve(ctx context.Context, listener net.Listener, certificates []tls.Certificate) error {
	server := &http.Server{
		Handler:           h,
		ReadHeaderTimeout: 10 * time.Second,
		ReadTimeout:       stallTimeout,
		IdleTimeout:       2 * time.Minute,
		MaxHeaderBytes:    128 << 10,
		ErrorLog:          log.New(lineWriter(h.Log), "", 0),
		TLSConfig:         &tls.Config{Certificates: certificates, MinVersion: tls.VersionTLS12},
	}
	failed := make(chan error, 1)
	go func() {
		if len(certificates) > 0 {
			failed <- server.ServeTLS(listener, "", "")
		} else {
			failed <- server.Serve(listener)
		}
	}()
	select {
	case err := <-failed:
		return err
	case <-ctx.Done():
	}
	h.Log("stopping, once the requests under way have finished")
	grace, cancel := context.WithTimeout(context.WithoutCancel(ctx), stopGrace)
	defer cancel()
	if server.Shutdown(grace) != nil {
		return server.Close()
	}
	return nil
}

type lineWriter func(line string)

func (w lineWriter) Write(line []byte) (int, error) {
	w(strings.TrimSpace(string(line)))
	return len(line), nil
}
