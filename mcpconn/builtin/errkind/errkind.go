// Package errkind sorts the toolsets' errors into the kinds that HTTP tells
// apart, so that they survive the trip through a backend. It is no API.
package errkind

import (
	"fmt"
	"net/http"
)

// A Kind is a class of failure. Its value is its HTTP status.
type Kind int

// The kinds of failure that callers act on.
const (
	Invalid     Kind = http.StatusBadRequest
	Denied      Kind = http.StatusUnauthorized
	NotFound    Kind = http.StatusNotFound
	TooLarge    Kind = http.StatusRequestEntityTooLarge
	NoModel     Kind = http.StatusNotImplemented
	Upstream    Kind = http.StatusBadGateway
	Unavailable Kind = http.StatusServiceUnavailable
	Full        Kind = http.StatusInsufficientStorage
)

func (k Kind) Error() string { return http.StatusText(int(k)) }

// Errorf returns an error with the given text that is also a k.
func (k Kind) Errorf(format string, args ...any) error {
	return &failure{k, fmt.Errorf(format, args...)}
}

type failure struct {
	kind Kind
	error
}

func (f *failure) Unwrap() []error { return []error{f.kind, f.error} }
