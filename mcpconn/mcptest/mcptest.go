// Package mcptest runs MCP servers for tests: on loopback HTTP, in process, or as
// a child process. It is no API.
//
// Each has these tools:
//
//	echo{message}          answers "ran echo with ARGUMENTS"
//	dp-set{point, value}   answers likewise
//	nap{seconds, steps?}   sleeps, reporting progress at each step
//	fail                   fails with "valve is stuck"
//	flood{size}            returns that many bytes, from "HEAD" to "TAIL"
//	structured             returns {"celsius":21.5} and no text
//	image                  returns a PNG and no text
//	getenv{name}           answers "value=VALUE", or "value=unset"
//	elicit                 asks the user's name, and answers "ACTION CONTENT"
//	sample{prompt}         asks for a model's reply, and answers with it
//	crash                  (a child process only) exits with code 3
//
// It also has the resource test://manual, the template test://points/{point} and
// the prompt greet{name}, whose argument completes to "Ada" and "Alan".
package mcptest

import (
	"context"
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"os"
	"slices"
	"sync"
	"testing"

	"github.com/kballard/go-shellquote"
	"github.com/mark3labs/mcp-go/mcp"
	"github.com/mark3labs/mcp-go/server"

	"github.com/triptych/triptych/mcpconn"
)

// name is what the servers are called unless the test renames them.
const name = "test"

// Server is an MCP server on loopback. It ends with the test.
type Server struct {
	// URL is the streamable HTTP endpoint, and SSEURL the HTTP+SSE one.
	URL, SSEURL string
	// MCP is the server itself, to add to or to notify through.
	MCP *server.MCPServer

	mu    sync.Mutex
	calls []Call
}

// Call is a tool call that a [Server] received.
type Call struct {
	Tool      string
	Arguments json.RawMessage
}

// New starts a server.
func New(tb testing.TB) *Server {
	tb.Helper()
	s := new(Server)
	s.MCP = newMCP(server.WithToolHandlerMiddleware(s.record))
	mux := http.NewServeMux()
	mux.Handle("/mcp", server.NewStreamableHTTPServer(s.MCP))
	mux.Handle("/", server.NewSSEServer(s.MCP))
	web := httptest.NewServer(mux)
	tb.Cleanup(func() {
		_ = web.Config.Close() // Close alone would wait for the open streams
		web.Close()
	})
	s.URL, s.SSEURL = web.URL+"/mcp", web.URL+"/sse"
	return s
}

// Server returns the entry, named "test", that reaches s over streamable HTTP.
func (s *Server) Server() mcpconn.Server { return mcpconn.Server{Name: name, URL: s.URL} }

// InProcess returns the entry, named "test", that reaches s with no network.
func (s *Server) InProcess() mcpconn.Server { return mcpconn.Server{Name: name, InProcess: s.MCP} }

// AddTool adds or replaces a tool, and tells connected clients. An empty schema
// takes any object. The handler's error is the tool's failure.
func (s *Server) AddTool(name, description, schema string, handle func(ctx context.Context, arguments json.RawMessage) (string, error)) {
	s.MCP.AddTool(tool(name, description, schema), func(ctx context.Context, request mcp.CallToolRequest) (*mcp.CallToolResult, error) {
		text, err := handle(ctx, arguments(request))
		if err != nil {
			return mcp.NewToolResultError(err.Error()), nil
		}
		return mcp.NewToolResultText(text), nil
	})
}

// Calls returns the tool calls begun so far.
func (s *Server) Calls() []Call {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.calls)
}

func (s *Server) record(next server.ToolHandlerFunc) server.ToolHandlerFunc {
	return func(ctx context.Context, request mcp.CallToolRequest) (*mcp.CallToolResult, error) {
		s.mu.Lock()
		s.calls = append(s.calls, Call{request.Params.Name, arguments(request)})
		s.mu.Unlock()
		return next(ctx, request)
	}
}

// serveFlag makes a test binary that imports this package serve instead of test.
const serveFlag = "-mcptest.stdio"

//nolint:gochecknoinits // so that no test package needs a TestMain for it
func init() {
	if len(os.Args) == 2 && os.Args[1] == serveFlag {
		serveStdio()
	}
}

// Stdio returns the entry, named "test", of a server that runs as a child
// process. That process is the test binary itself.
func Stdio(tb testing.TB) mcpconn.Server {
	tb.Helper()
	self, err := os.Executable()
	if err != nil {
		tb.Fatal(err)
	}
	return mcpconn.Server{Name: name, Command: self, Args: []string{serveFlag}}
}

// Command returns the command line of [Stdio], for --mcp.
func Command(tb testing.TB) string {
	tb.Helper()
	return shellquote.Join(Stdio(tb).Command, serveFlag)
}

// Hub returns a hub whose servers have all had their first attempt. It is
// closed with the test.
func Hub(tb testing.TB, options mcpconn.Options, servers ...mcpconn.Server) *mcpconn.Hub {
	tb.Helper()
	hub := mcpconn.NewHub(options)
	tb.Cleanup(func() { _ = hub.Close() })
	for _, s := range servers {
		if err := hub.Add(s); err != nil {
			tb.Fatal(err)
		}
	}
	hub.Wait(tb.Context())
	return hub
}
