package batch_test

import (
	"bytes"
	"io"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/triptych/triptych/mcpconn/mcptest"
	"github.com/triptych/triptych/provider/providertest"
)

// behindGateway returns the address of a gateway that answers the server's first tool calls with a status.
func behindGateway(t *testing.T, server *mcptest.Server, status int, calls int32) string {
	target, _ := url.Parse(server.URL)
	proxy := httputil.NewSingleHostReverseProxy(&url.URL{Scheme: target.Scheme, Host: target.Host})
	var seen atomic.Int32
	gateway := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		if bytes.Contains(body, []byte("tools/call")) && seen.Add(1) <= calls {
			w.Header().Set("Retry-After", "0.001")
			w.WriteHeader(status)
			return
		}
		r.Body = io.NopCloser(bytes.NewReader(body))
		proxy.ServeHTTP(w, r)
	}))
	t.Cleanup(gateway.Close)
	return gateway.URL + target.Path
}

func TestAServerThatIsAwayIsNoToolResult(t *testing.T) {
	for _, c := range []struct {
		status, calls int
		key           string
		failsOnce     bool
	}{
		{503, 3, "", false}, {429, 10, "", false},
		{503, 11, "", true}, {502, 1, "", true}, {502, 1, "max_iterations: 1", true},
	} {
		server := mcptest.New(t)
		model := providertest.New(t, providertest.Func(func(request providertest.Request) providertest.Reply {
			if len(request.Messages) == 1 {
				return calling("echo")
			}
			if !strings.Contains(request.Last(), "ran echo") {
				t.Errorf("%+v: the model was told %s", c, request.Last())
			}
			return providertest.Text("done")
		}))
		pipeline := parse(t, mcpBlock(behindGateway(t, server, c.status, int32(c.calls)), model.URL, c.key))
		job := questionJob(t, 1)
		if c.failsOnce {
			if got := runFile(t, pipeline, job); got.Failed != 1 || !strings.Contains(read(t, job.Output), `"op_error":"the tool echo gave no result`) {
				t.Errorf("%+v: %+v, with %s", c, got, read(t, job.Output))
			}
		}
		if got := runFile(t, pipeline, job); got.Failed != 0 || len(server.Calls()) != 1 {
			t.Errorf("%+v: %+v after %d calls", c, got, len(server.Calls()))
		}
	}
}
