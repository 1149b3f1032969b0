package mcpconn_test

import (
	"net/http"
	"testing"

	"github.com/triptych/triptych/mcpconn"
	"github.com/triptych/triptych/mcpconn/mcptest"
	"github.com/triptych/triptych/provider/base/pipetest"
)

// hubInMemory reaches a server with no socket, so that time limits pass at once under synctest.
func hubInMemory(t *testing.T, options mcpconn.Options, far http.Handler, path string) *mcpconn.Hub {
	options.HTTPClient = pipetest.Client(t, far)
	return mcptest.Hub(t, options, mcpconn.Server{Name: "test", URL: pipetest.URL + path})
}

// waitsForAProcess marks a test in which a real time limit must pass, since a child has no fake clock.
func waitsForAProcess(t *testing.T) {
	if testing.Short() {
		t.Skip("it waits out a time limit on a real process")
	}
}
