package mcpconn

import (
	"errors"
	"net/http"

	"github.com/triptych/triptych/mcpconn/internal/wire"
)

// Kinds of failure to connect or call, for [errors.Is].
var (
	ErrUnauthorized = errors.New("the server refused the credentials")
	ErrUnreachable  = errors.New("the server cannot be reached")
)

func (e *userError) Is(target error) bool {
	status := wire.StatusOf(e.cause)
	return target == ErrUnreachable && wire.Unreachable(e.cause) ||
		target == ErrUnauthorized && (needsLogin(e.cause) || status == http.StatusUnauthorized || status == http.StatusForbidden)
}
