package mcpconn_test

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"os/signal"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"github.com/triptych/triptych/mcpconn"
)

// script is a server written against the protocol's text, with no library, so
// that it can speak any one revision and do what no library would.
type script struct {
	Revision  string // 2025-11-25 if empty
	Probe     string // what an old revision does on the probe: "ignore", "exit", "drop", "lock", or answer with an error
	Tools     string // the list's JSON, in place of the usual
	ToolsFile string // holds that JSON
	Cursor    string // "repeat" or "pages"
	Slow      bool   // starts after the probe has been given up
	Noisy     bool
	Complains bool   // answers a notification with an error that has no id
	Stubborn  bool   // starts a child, and outlasts its input and SIGTERM
	Journal   string // a file that gets a line for each call
}

const scriptFlag = "-script"

func (s script) modern() bool { return s.Revision == "2026-07-28" }

// scripted is one connection of a script.
type scripted struct {
	script
	answers sync.Map // by the id of our request, a chan gjson.Result
	polls   atomic.Int64
	child   int
}

func (s *scripted) handle(ctx context.Context, line []byte, send func(string)) {
	m := gjson.ParseBytes(line)
	id, method, params := m.Get("id").Raw, m.Get("method").Str, m.Get("params")
	reply := func(result string) {
		if s.modern() && !strings.Contains(result[:min(len(result), 20)], "resultType") {
			result = strings.Replace(`{"resultType":"complete",`+result[1:], ",}", "}", 1)
		}
		send(`{"jsonrpc":"2.0","id":` + id + `,"result":` + result + `}`)
	}
	refuse := func(code int, message string) {
		send(fmt.Sprintf(`{"jsonrpc":"2.0","id":%s,"error":{"code":%d,"message":%q}}`, id, code, message))
	}
	const hello = `"capabilities":{"tools":{},"resources":{"subscribe":true},"tasks":{"requests":{"tools":{"call":{}}}}},"serverInfo":{"name":"scripted","version":"1"}`
	switch {
	case method == "":
		if waiting, ok := s.answers.LoadAndDelete(m.Get("id").Str); ok {
			waiting.(chan gjson.Result) <- m
		}
	case id == "":
	case method == "server/discover" && s.modern():
		reply(`{"supportedVersions":["2026-07-28"],` + hello + `}`)
	case method == "server/discover" && s.Probe == "ignore":
	case method == "server/discover" && s.Probe == "exit":
		os.Exit(1)
	case method == "server/discover" && s.Probe == "drop":
		panic(http.ErrAbortHandler)
	case method == "initialize" && !s.modern():
		reply(fmt.Sprintf(`{"protocolVersion":%q,%s}`, s.Revision, hello))
	case s.modern() && params.Get(`_meta.io\.modelcontextprotocol/protocolVersion`).Str != s.Revision:
		refuse(-32602, "no protocol version in _meta")
	case method == "tools/list":
		reply(s.list(params.Get("cursor")))
	case method == "tools/call":
		s.call(ctx, id, params, send, reply)
	case method == "resources/subscribe" && !s.modern():
		send(`{"jsonrpc":"2.0","method":"notifications/resources/updated","params":` + params.Raw + `}`)
		reply("{}")
	case method == "subscriptions/listen" && s.modern():
		send(`{"jsonrpc":"2.0","method":"notifications/resources/updated","params":{"uri":` + params.Get("notifications.resourceSubscriptions.0").Raw + `}}`)
		<-ctx.Done()
	case method == "tasks/get" && params.Get("taskId").Str == "endless":
		reply(`{"taskId":"endless","status":"working","pollInterval":1}`)
	case method == "tasks/get":
		status := []string{"working", "input_required"}[min(s.polls.Add(1)-1, 1)]
		reply(fmt.Sprintf(`{"taskId":"t","status":%q,"statusMessage":"half way","pollInterval":1}`, status))
	case method == "tasks/result":
		reply(text(s.ask(ctx, send, "elicitation/create", `{"message":"Which?","requestedSchema":{}}`)))
	case method == "ping" || method == "tasks/cancel":
		reply("{}")
	default:
		refuse(-32601, "Method not found")
	}
}

func (s *scripted) list(cursor gjson.Result) string {
	tools := `[{"name":"echo","inputSchema":{"type":"object"}},{"name":"task","inputSchema":{"type":"object"},"execution":{"taskSupport":"required"}}]`
	if data, err := os.ReadFile(s.ToolsFile); err == nil {
		tools = string(data)
	} else if s.Tools != "" {
		tools = s.Tools
	}
	switch s.Cursor {
	case "repeat":
		return `{"tools":` + tools + `,"nextCursor":"again"}`
	case "pages":
		if at := cursor.Int(); at+1 < gjson.Get(tools, "#").Int() {
			return fmt.Sprintf(`{"tools":[%s],"nextCursor":"%d"}`, gjson.Parse(tools).Array()[at].Raw, at+1)
		}
		return fmt.Sprintf(`{"tools":[%s]}`, gjson.Parse(tools).Array()[cursor.Int()].Raw)
	}
	return `{"tools":` + tools + `}`
}

func text(said string) string {
	quoted, _ := json.Marshal(said)
	return `{"content":[{"type":"text","text":` + string(quoted) + `}]}`
}

// ask makes a request of the client and returns the JSON of its result or error.
func (s *scripted) ask(ctx context.Context, send func(string), method, params string) string {
	answer := make(chan gjson.Result, 1)
	s.answers.Store(method, answer)
	send(fmt.Sprintf(`{"jsonrpc":"2.0","id":%q,"method":%[1]q,"params":%s}`, method, params))
	select {
	case m := <-answer:
		return m.Get("result").Raw + m.Get("error").Raw
	case <-ctx.Done():
		return ""
	}
}

func (s *scripted) call(ctx context.Context, id string, params gjson.Result, send, reply func(string)) {
	name, arguments := params.Get("name").Str, params.Get("arguments")
	if journal, err := os.OpenFile(s.Journal, os.O_APPEND|os.O_CREATE|os.O_WRONLY, 0o600); err == nil {
		fmt.Fprintln(journal, name)
		journal.Close()
	}
	progress := func(n int64) {
		send(fmt.Sprintf(`{"jsonrpc":"2.0","method":"notifications/progress","params":{"progressToken":%s,"progress":%d}}`, params.Get("_meta.progressToken").Raw, n))
	}
	switch name {
	case "echo":
		reply(text(arguments.Raw))
	case "params":
		reply(text(params.Raw))
	case "result":
		reply(arguments.Raw)
	case "say": // any bytes, with ID for the request's id
		send(strings.ReplaceAll(arguments.Get("line").Str, "ID", id))
	case "ask":
		method, asked := arguments.Get("method").Str, arguments.Get("params").Raw
		if answer := params.Get("inputResponses.q"); !s.modern() {
			reply(text(s.ask(ctx, send, method, asked)))
		} else if answer.Exists() && params.Get("requestState").Str == "kept" {
			reply(text(answer.Raw))
		} else {
			reply(fmt.Sprintf(`{"resultType":"input_required","requestState":"kept","inputRequests":{"q":{"method":%q,"params":%s}}}`, method, asked))
		}
	case "task":
		if params.Get("task").Exists() {
			reply(fmt.Sprintf(`{"task":{"taskId":%s,"status":"working","pollInterval":1}}`, arguments.Get("id").Raw))
		}
	case "progress":
		for n := range arguments.Get("times").Int() {
			time.Sleep(time.Duration(arguments.Get("pause").Int()) * time.Millisecond)
			progress(n + 1)
		}
		reply(text("done"))
	case "logs":
		const line = `{"jsonrpc":"2.0","method":"notifications/message","params":{"level":"info","data":"pump 2 reads 41.5 l/s"}}`
		send(strings.Repeat(line+"\n", int(arguments.Get("times").Int())-1) + line)
		reply(text("done"))
	case "hang":
		progress(1)
		<-ctx.Done()
	case "big":
		reply(`{"content":[{"type":"text","text":"` + strings.Repeat("x", int(arguments.Get("size").Int())) + `"}]}`)
	case "pids":
		reply(text(fmt.Sprint(os.Getpid(), s.child)))
	case "crash":
		fmt.Fprintln(os.Stderr, "RuntimeError: out of cheese")
		os.Exit(3)
	case "drop":
		progress(1)
		panic(http.ErrAbortHandler)
	}
}

func serveScriptedIfAsked() {
	if len(os.Args) != 3 || os.Args[1] != scriptFlag {
		return
	}
	if os.Args[2] == "idle" {
		time.Sleep(10 * time.Minute)
		os.Exit(0)
	}
	s := new(scripted)
	if err := json.Unmarshal([]byte(os.Args[2]), &s.script); err != nil {
		panic(err)
	}
	if s.Stubborn {
		signal.Ignore(syscall.SIGTERM)
		child := exec.Command(os.Args[0], scriptFlag, "idle")
		child.Stdout = os.Stdout
		if err := child.Start(); err != nil {
			panic(err)
		}
		s.child = child.Process.Pid
	}
	if s.Slow {
		time.Sleep(1500 * time.Millisecond)
	}
	if s.Noisy {
		fmt.Print("Listening on stdio\n{\"level\":\"info\",\"error\":\"none\"}\nno line break: ")
		fmt.Fprint(os.Stderr, strings.Repeat("debug: warming up\n", 20_000))
	}
	var writing sync.Mutex
	send := func(line string) {
		writing.Lock()
		defer writing.Unlock()
		os.Stdout.WriteString(line + "\n")
	}
	for lines := bufio.NewReader(os.Stdin); ; {
		line, err := lines.ReadBytes('\n')
		if err != nil && !s.Stubborn {
			os.Exit(0)
		}
		if err != nil || bytes.Contains(line, []byte(`"name":"deaf"`)) {
			time.Sleep(10 * time.Minute)
		}
		if s.Complains && bytes.Contains(line, []byte("notifications/")) {
			send(`{"jsonrpc":"2.0","id":null,"error":{"code":-32601,"message":"no such notification"}}`)
		}
		go s.handle(context.Background(), line, send)
	}
}

// remote is a script behind both HTTP transports.
type remote struct {
	*httptest.Server
	scripted
	session atomic.Int64 // the only one that it knows
	forgot  int          // the status for any other
	hungUp  chan string  // the methods of requests whose connection the client closed
	headers atomic.Pointer[http.Header]
	streams sync.Map
	opened  atomic.Int64
}

func (s script) handler() *remote {
	return &remote{scripted: scripted{script: s.withDefaults()}, forgot: http.StatusNotFound, hungUp: make(chan string, 100)}
}

func newRemote(t testing.TB, s script) *remote {
	r := s.handler()
	r.Server = httptest.NewServer(r)
	t.Cleanup(func() { _ = r.Config.Close(); r.Close() })
	return r
}

func (r *remote) ServeHTTP(w http.ResponseWriter, req *http.Request) {
	body, _ := io.ReadAll(req.Body)
	method, session := gjson.GetBytes(body, "method").Str, fmt.Sprint(r.session.Load())
	r.headers.Store(&req.Header)
	event := func(line string) {
		w.Header().Set("Content-Type", "text/event-stream")
		fmt.Fprintf(w, "data: %s\n\n", line)
		w.(http.Flusher).Flush()
	}
	switch route := req.Method + " " + req.URL.Path; {
	case route == "GET /sse" || route == "GET /old":
		stream := &eventStream{req.Context(), make(chan string)}
		key := fmt.Sprint(r.opened.Add(1))
		r.streams.Store(key, stream)
		w.Header().Set("Content-Type", "text/event-stream")
		fmt.Fprintf(w, "event: endpoint\ndata: /messages?%s\n\n", key)
		w.(http.Flusher).Flush()
		stream.run(event)
	case route == "POST /messages":
		stream, _ := r.streams.Load(req.URL.RawQuery)
		w.WriteHeader(http.StatusAccepted)
		go stream.(*eventStream).serve(&r.scripted, body)
	case method == "server/discover" && r.Probe == "lock":
		w.WriteHeader(http.StatusUnauthorized)
	case route != "POST /mcp":
		w.WriteHeader(http.StatusMethodNotAllowed)
	case !r.modern() && method != "initialize" && method != "server/discover" && req.Header.Get("Mcp-Session-Id") != session:
		http.Error(w, "no such session", r.forgot)
	case method == "" || strings.HasPrefix(method, "notifications/"):
		r.handle(req.Context(), body, nil)
		w.WriteHeader(http.StatusAccepted)
	default:
		if method == "initialize" {
			w.Header().Set("Mcp-Session-Id", session)
		}
		r.handle(req.Context(), body, event)
		if method == "server/discover" && r.Probe == "ignore" {
			<-req.Context().Done()
		}
		if req.Context().Err() != nil {
			r.hungUp <- method
		}
	}
}

// eventStream is a client's stream of HTTP+SSE. An empty line ends it.
type eventStream struct {
	ctx   context.Context
	lines chan string
}

func (e *eventStream) run(event func(string)) {
	for {
		select {
		case line := <-e.lines:
			if line == "" {
				return
			}
			event(line)
		case <-e.ctx.Done():
			return
		}
	}
}

func (e *eventStream) serve(s *scripted, body []byte) {
	send := func(line string) {
		select {
		case e.lines <- line:
		case <-e.ctx.Done():
		}
	}
	defer func() {
		if recover() != nil {
			send("")
		}
	}()
	s.handle(e.ctx, body, send)
}

func (s script) withDefaults() script {
	if s.Revision == "" {
		s.Revision = "2025-11-25"
	}
	return s
}

// over returns the entry that reaches the script by a transport.
func (s script) over(t testing.TB, transport mcpconn.Transport) mcpconn.Server {
	if transport != mcpconn.TransportStdio {
		return newRemote(t, s).entry(transport)
	}
	self, err := os.Executable()
	encoded, encodeErr := json.Marshal(s.withDefaults())
	if err != nil || encodeErr != nil {
		t.Fatal(err, encodeErr)
	}
	return mcpconn.Server{Name: "test", Command: self, Args: []string{scriptFlag, string(encoded)}}
}

func (r *remote) entry(transport mcpconn.Transport) mcpconn.Server {
	if transport == mcpconn.TransportSSE {
		return mcpconn.Server{Name: "test", URL: r.URL + "/sse"}
	}
	return mcpconn.Server{Name: "test", URL: r.URL + "/mcp"}
}

func overEach(t *testing.T, test func(*testing.T, mcpconn.Transport), except ...mcpconn.Transport) {
	t.Parallel()
	for _, transport := range []mcpconn.Transport{mcpconn.TransportStdio, mcpconn.TransportHTTP, mcpconn.TransportSSE} {
		if !slices.Contains(except, transport) {
			t.Run(string(transport), func(t *testing.T) {
				t.Parallel()
				test(t, transport)
			})
		}
	}
}
