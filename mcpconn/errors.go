package mcpconn

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"net/http"
	"os"
	"os/exec"
	"strings"
	"time"

	"github.com/triptych/triptych/mcpconn/internal/wire"
)

// ErrTimeout is matched by the error of a request that ran out of time.
var ErrTimeout = errors.New("timed out")

type timeoutError struct {
	limit     time.Duration
	atCeiling bool
}

func (e *timeoutError) Error() string {
	if e.atCeiling {
		return fmt.Sprintf("timed out after %s, the most that a call may take even with progress; raise --timeout to wait longer", e.limit)
	}
	return fmt.Sprintf("timed out after %s with no answer or progress; raise --timeout to wait longer", e.limit)
}

func (e *timeoutError) Unwrap() error { return ErrTimeout }

// userError is an error in the user's terms, with no secret in it.
type userError struct {
	text  string
	cause error
}

func (e *userError) Error() string { return e.text }
func (e *userError) Unwrap() error { return e.cause }

// failure is explain with the server's name before it.
func (c *Conn) failure(err error) error {
	return fmt.Errorf("%s: %w", c.server.Name, c.explain(err))
}

// explain says what happened and, where we can tell, what to try.
func (c *Conn) explain(err error) error {
	if _, done := errors.AsType[*userError](err); done || errors.Is(err, context.Canceled) {
		return err
	}
	text := err.Error()
	if c.server.URL != "" {
		text = c.explainRemote(err)
	} else if c.server.Command != "" && c.server.Problem == nil {
		text = c.explainStart(err)
	}
	return &userError{c.options.Secrets.String(text), err}
}

func (c *Conn) explainStart(err error) string {
	command := c.server.Command
	if c.server.Dir != "" && errors.Is(err, fs.ErrNotExist) {
		if _, err := os.Stat(c.server.Dir); err != nil {
			return fmt.Sprintf("its working folder %s does not exist", c.server.Dir)
		}
	}
	switch {
	case errors.Is(err, exec.ErrNotFound):
		return fmt.Sprintf("%q was not found as a file or in PATH; install it or give its full path", command)
	case errors.Is(err, fs.ErrNotExist) && isFile(command):
		return fmt.Sprintf("cannot run %s: the interpreter in its first line was not found", command)
	case errors.Is(err, fs.ErrNotExist):
		return fmt.Sprintf("cannot run %s: no such file", command)
	case errors.Is(err, fs.ErrPermission):
		return fmt.Sprintf("cannot run %s: permission denied; make it executable, or put its interpreter before it", command)
	}
	return err.Error()
}

func (c *Conn) explainRemote(err error) string {
	text := err.Error()
	if _, ok := errors.AsType[*tls.CertificateVerificationError](err); ok {
		return text + "; name its authority with --mcp-ca-bundle, or skip the check with --mcp-insecure"
	}
	if _, ok := errors.AsType[*net.DNSError](err); ok {
		return text + "; check the host's name"
	}
	switch status := wire.StatusOf(err); {
	case wire.Unreachable(err):
		return text + "; is the server running at that address?"
	case errors.Is(err, http.ErrSchemeMismatch):
		return text + "; try http:// in place of https://"
	case needsLogin(err):
		return text + "; " + c.explainRefusal(err)
	case status == http.StatusNotFound || status == http.StatusMethodNotAllowed:
		return text + "; check the URL's path, which usually ends in /mcp or /sse"
	}
	return text
}

func firstLine(text string) string {
	line, _, _ := strings.Cut(text, "\n")
	return line
}
