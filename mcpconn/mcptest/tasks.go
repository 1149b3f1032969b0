package mcptest

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"sync"
	"testing"

	"github.com/tidwall/gjson"
)

// States of the task of a [TaskServer], as members of its JSON.
const (
	TaskWorking = `"status":"working","statusMessage":"compiling 3 of 7"`
	TaskAsking  = `"status":"input_required","inputRequests":{"q":{"method":"elicitation/create","params":{"message":"Which target?","requestedSchema":{"type":"object","properties":{"target":{"type":"string"}}}}}}`
	TaskDone    = `"status":"completed","result":{"content":[{"type":"text","text":"built 7 targets"}]}`
	// TaskForgotten makes the server deny the task, and TaskOutage answer with 503.
	TaskForgotten, TaskOutage = "forgotten", "outage"
)

// A TaskServer has one tool, build, which it runs as a task of revision 2026-07-28.
// It is written by hand, since mcp-go lacks that extension. The test sets the task's state.
type TaskServer struct {
	URL string

	mu     sync.Mutex
	states []string
	params map[string][]string
}

// NewTaskServer starts a server whose task is [TaskWorking].
func NewTaskServer(tb testing.TB) *TaskServer {
	s := &TaskServer{states: []string{TaskWorking}, params: map[string][]string{}}
	web := httptest.NewServer(s)
	tb.Cleanup(web.Close)
	s.URL = web.URL + "/mcp"
	return s
}

// Set gives the states that the next polls find. The last one stays.
func (s *TaskServer) Set(states ...string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.states = states
}

// Received returns the params of each request of a method.
func (s *TaskServer) Received(method string) []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.params[method])
}

func (s *TaskServer) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body)
	message := gjson.ParseBytes(body)
	method, params := message.Get("method").Str, message.Get("params")
	s.mu.Lock()
	defer s.mu.Unlock()
	s.params[method] = append(s.params[method], params.Raw)
	state := s.states[0]
	if method == "tasks/get" && len(s.states) > 1 {
		s.states = s.states[1:]
	}
	answer := func(member, format string, args ...any) {
		fmt.Fprintf(w, `{"jsonrpc":"2.0","id":%s,%q:{%s}}`, message.Get("id").Raw, member, fmt.Sprintf(format, args...))
	}
	const task = `"taskId":"job-1","pollIntervalMs":50,"ttlMs":null`
	switch {
	case method == "server/discover":
		answer("result", `"resultType":"complete","supportedVersions":["2026-07-28"],"capabilities":{"tools":{},"extensions":{"io.modelcontextprotocol/tasks":{}}}`)
	case method == "tools/list":
		answer("result", `"resultType":"complete","ttlMs":600000,"tools":[{"name":"build","description":"Builds.","inputSchema":{"type":"object"}}]`)
	case !params.Get(`_meta.io\.modelcontextprotocol/clientCapabilities.extensions.io\.modelcontextprotocol/tasks`).Exists():
		answer("error", `"code":-32021,"message":"Missing required client capability"`)
	case method == "tools/call":
		answer("result", `"resultType":"task","status":"working",%s`, task)
	case r.Header.Get("Mcp-Name") != "job-1" || params.Get("taskId").Str != "job-1" || state == TaskForgotten:
		answer("error", `"code":-32602,"message":"Task not found"`)
	case state == TaskOutage:
		w.WriteHeader(http.StatusServiceUnavailable)
	case method == "tasks/get":
		answer("result", `"resultType":"complete",%s,%s`, task, state)
	default:
		answer("result", `"resultType":"complete"`)
	}
}
