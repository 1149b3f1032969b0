package api

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"log"
	"net"
	"net/http"
	"strings"
	"sync/atomic"
	"time"

	"github.com/triptych/triptych/mcpconn/textfile"
)

// stopGrace is how long the requests under way have to finish when the server stops.
const stopGrace = 10 * time.Second

const maxPEMBytes = 1 << 20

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

// Unblocked returns a log that never holds up a request: if write falls far
// behind, as when nobody reads a pipe, lines are dropped and counted. flush
// waits a moment for those that are left.
func Unblocked(write func(line string)) (log func(line string), flush func()) {
	type entry struct {
		line    string
		reached chan struct{}
	}
	queue := make(chan entry, 4096)
	var dropped atomic.Int64
	go func() {
		for e := range queue {
			if n := dropped.Swap(0); n > 0 {
				write(fmt.Sprintf("%d lines were dropped, since the log was not read fast enough", n))
			}
			if e.reached != nil {
				close(e.reached)
			} else {
				write(e.line)
			}
		}
	}()
	offer := func(e entry) {
		select {
		case queue <- e:
		default:
			dropped.Add(1)
		}
	}
	return func(line string) { offer(entry{line: line}) }, func() {
		reached := make(chan struct{})
		offer(entry{reached: reached})
		select {
		case <-reached:
		case <-time.After(time.Second):
		}
	}
}
