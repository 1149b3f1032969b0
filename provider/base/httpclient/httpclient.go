// Package httpclient builds the HTTP clients that carry credentials. It is no
// API.
package httpclient

import (
	"cmp"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"os"
	"strings"
	"time"
)

const (
	maxBundle    = 16 << 20
	maxRedirects = 10
)

// ErrRedirect reports a redirect that was not followed.
var ErrRedirect = errors.New("redirect refused")

// Default returns a client that follows redirects only within one origin, so that a key
// stays with the server it is for. It has no overall time limit, since replies stream.
func Default() *http.Client { return newClient(nil, false) }

// New is [Default] for a client that trusts the certificates in caFile, if given,
// besides the system's. Insecure turns verification off.
func New(caFile string, insecure bool) (_ *http.Client, err error) {
	var roots *x509.CertPool
	if caFile != "" {
		if roots, err = loadBundle(caFile); err != nil {
			return nil, err
		}
	}
	return newClient(roots, insecure), nil
}

func newClient(roots *x509.CertPool, insecure bool) *http.Client {
	return &http.Client{
		CheckRedirect: checkRedirect,
		Transport: &http.Transport{
			Proxy:               http.ProxyFromEnvironment,
			DialContext:         (&net.Dialer{Timeout: 15 * time.Second}).DialContext,
			TLSClientConfig:     &tls.Config{MinVersion: tls.VersionTLS12, RootCAs: roots, InsecureSkipVerify: insecure}, //nolint:gosec // only when the user asks
			TLSHandshakeTimeout: 15 * time.Second,
			ForceAttemptHTTP2:   true,
			MaxIdleConnsPerHost: 64,
			IdleConnTimeout:     90 * time.Second,
		},
	}
}

// WithoutURL returns the cause of a request's error. The rest is the URL, which may hold a secret.
func WithoutURL(err error) error {
	if failure, ok := errors.AsType[*url.Error](err); ok {
		return failure.Err
	}
	return err
}

func loadBundle(path string) (*x509.CertPool, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, fmt.Errorf("CA bundle: %w", err)
	}
	defer file.Close()
	data, err := io.ReadAll(io.LimitReader(file, maxBundle+1))
	if err != nil {
		return nil, fmt.Errorf("CA bundle: %w", err)
	}
	if len(data) > maxBundle {
		return nil, fmt.Errorf("CA bundle %s is larger than 16 MiB", path)
	}
	pool, err := x509.SystemCertPool()
	if err != nil {
		pool = x509.NewCertPool()
	}
	if pool.AppendCertsFromPEM([]byte(strings.TrimPrefix(string(data), "\ufeff"))) {
		return pool, nil
	}
	certificate, err := x509.ParseCertificate(data) // Windows exports DER
	if err != nil {
		return nil, fmt.Errorf("CA bundle %s holds no certificate; it should have a -----BEGIN CERTIFICATE----- block", path)
	}
	pool.AddCert(certificate)
	return pool, nil
}

func checkRedirect(next *http.Request, earlier []*http.Request) error {
	if len(earlier) >= maxRedirects {
		return fmt.Errorf("%w: more than %d in a row", ErrRedirect, maxRedirects)
	}
	if !SameOrigin(next.URL, earlier[0].URL) {
		return fmt.Errorf("%w: it leads to %s://%s, and credentials are never sent to another address; use the new address if you trust it",
			ErrRedirect, next.URL.Scheme, next.URL.Host)
	}
	return nil
}

// SameOrigin reports whether a and b have the same scheme, host and port.
func SameOrigin(a, b *url.URL) bool {
	return a.Scheme == b.Scheme && strings.EqualFold(a.Hostname(), b.Hostname()) && port(a) == port(b)
}

// ShareOrigin is [SameOrigin] for addresses as text. One that is empty or malformed shares none.
func ShareOrigin(a, b string) bool {
	first, firstErr := url.Parse(a)
	second, secondErr := url.Parse(b)
	return a != "" && firstErr == nil && secondErr == nil && SameOrigin(first, second)
}

func port(u *url.URL) string {
	if u.Scheme == "https" {
		return cmp.Or(u.Port(), "443")
	}
	return cmp.Or(u.Port(), "80")
}

// IsLoopback reports whether host, a name or address with no port, means this machine.
func IsLoopback(host string) bool {
	ip := net.ParseIP(host)
	return strings.EqualFold(host, "localhost") || ip.IsLoopback() || ip.IsUnspecified()
}
