package serve

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/triptych/triptych/mcpconn"
)

func TestEveryRouteButTwoNeedsAKey(t *testing.T) {
	s := newSite(t, Options{})
	for _, route := range s.routes() {
		line := regexp.MustCompile(`{\w+}`).ReplaceAllString(route.pattern, "1")
		if line == "GET /health" || line == "GET /openapi.json" {
			continue
		}
		for _, key := range []string{"", "wrong", keyA[:len(keyA)-1]} {
			s.as(key, line, "{}").fails(http.StatusUnauthorized, "Authorization: Bearer")
		}
	}
	s.as("", "GET /health", "").gives("status", "ok")
}

func TestBadKeysStopTheStart(t *testing.T) {
	for says, keys := range map[string][]Key{
		"needs a key":  nil,
		"is empty":     {{Name: "a"}},
		"cannot name":  {{Name: "../a", Secret: "x"}},
		"same value":   {{Name: "a", Secret: "x"}, {Name: "b", Secret: "x"}},
		"same name":    {{Name: "a", Secret: "x"}, {Name: "A", Secret: "y"}},
		" is negative": {{Secret: "x", RateLimit: -1}},
	} {
		if _, err := New(Options{Keys: keys}); err == nil || !strings.Contains(err.Error(), says) {
			t.Errorf("got %v, want %s", err, says)
		}
	}
}

func TestOneKeyNeverSeesAnothers(t *testing.T) {
	s := newSite(t, Options{})
	s.fill()
	s.as(keyB, "GET memory/default/search?query=nights", "").gives("results.#", "0")
	s.as(keyB, "GET knowledge", "").gives("#", "0")
	s.as(keyB, "GET knowledge/kb/search?query=casing", "").fails(404, "no knowledge base")
	s.as(keyB, "POST data/flows/query", `{"query":"SELECT * FROM flows"}`).fails(404, "no data set")
	s.as(keyB, "DELETE data/flows", "").fails(404, "no data set")
	s.as(keyB, "GET data/..%2F..%2Fa%2Fdata%2Fflows/search?query=oslo", "").fails(400, "cannot name")
	s.as(keyB, "POST tools/execute", `{"tool_name":"data.search","arguments":{"query":"oslo"},"resource_ids":["flows"]}`).gives("isError", "true")
	if tools := s.as(keyB, "GET tools/list", "").body; strings.Contains(tools, "flows") {
		t.Errorf("the tools tell of another key's data: %s", tools)
	}
	s.do("GET data/flows/search?query=oslo", "").gives("results.0.row.flow", "2")
}

// Stored data is found by these names, so they can never change.
func TestAKeysFolder(t *testing.T) {
	s := newSite(t, Options{Keys: []Key{{Name: "Sales", Secret: keyA}, {Secret: "abc"}}})
	if named, unnamed := filepath.Base(s.tenants[0].dir), filepath.Base(s.tenants[1].dir); named != "sales" || unnamed != "key.ba7816bf8f01cfea" {
		t.Errorf("got %s and %s", named, unnamed)
	}
}

func TestClientIDIsTheUser(t *testing.T) {
	s := newSite(t, Options{})
	s.do("POST memory/m/items", `{"content":"Likes tea","client_id":"ada"}`).gives("content", "Likes tea")
	s.do("GET memory/m/search?query=tea&client_id=ada", "").gives("results.#", "1")
	s.do("GET memory/m/search?query=tea", "").gives("results.#", "0")
	s.do("GET memory/other/search?query=tea&client_id=ada", "").gives("results.#", "0")
}

func TestExecute(t *testing.T) {
	s := newSite(t, Options{})
	s.fill()
	s.do("POST memory/m/items", `{"content":"Likes tea","client_id":"ada"}`)
	s.do("POST knowledge/more/documents", `{"name":"b.md","content":"A steel casing."}`)
	s.do("GET tools/list", "").gives("#.name", `["memory.add","memory.search","knowledge.search","knowledge.query","data.query","data.search"]`)
	for body, want := range map[string]string{
		`"memory_search","arguments":"{\"query\":\"nights\"}"`:                                    "1",
		`"memory.search","arguments":{"query":"tea"},"client_id":"ada","resource_ids":["kb","m"]`: "1",
		`"memory.search","arguments":{"query":"tea"},"client_id":"bob","resource_ids":["m"]`:      "0",
		`"knowledge.search","arguments":{"query":"casing"}`:                                       "2",
		`"knowledge.search","arguments":{"query":"casing"},"resource_ids":["m","kb"]`:             "1",
		`"knowledge.search","arguments":{"query":"casing"},"resource_ids":{"knowledge":["more"]}`: "1",
	} {
		s.do("POST tools/execute", `{"tool_name":`+body+`}`).gives("content.0.text.@fromstr.results.#", want)
	}
	for _, name := range []string{"bash", "readfile", "webfetch"} {
		s.do("POST tools/execute", `{"tool_name":"`+name+`"}`).fails(404, "no tool")
	}
}

func TestBadRequestsSayWhy(t *testing.T) {
	s := newSite(t, Options{})
	s.fill()
	for _, c := range []struct {
		line, body string
		status     int
		says       string
	}{
		{"POST memory/m/items", `{"content":`, 400, "not valid JSON"},
		{"POST memory/m/items", `[]`, 400, "JSON object"},
		{"POST memory/m/items", `{}`, 400, "content is empty"},
		{"POST memory/m/items", `{"content":"x","tags":"a"}`, 400, "tags has a JSON string where an array belongs"},
		{"POST memory/m/items", strings.Repeat(" ", maxBodyBytes+1), 413, "32 MiB"},
		{"GET memory/m/search", "", 400, "query is empty"},
		{"GET memory/m/search?query=x&top_k=many", "", 400, "top_k"},
		{"DELETE memory/default/items/7", "", 404, "no memory 7"},
		{"POST knowledge/kb/documents", `{"content":"x"}`, 400, "no name"},
		{"POST knowledge/kb/query", `{"question":"casing"}`, 501, "no model"},
		{"POST data/flows/records", `{"data":7}`, 400, "an object or an array"},
		{"POST data/flows/records", `{"data":[{"flow":1},7]}`, 400, "must be an object"},
		{"POST data/flows/files?name=f.csv", "a,d\nx,01/02/2024\n", 400, "--date-order"},
		{"POST data/flows/query", `{"query":"DROP TABLE flows"}`, 400, "read-only"},
		{"POST tools/execute", `{}`, 400, "tool_name"},
		{"POST tools/execute", `{"tool_name":"data.query","arguments":[]}`, 400, "arguments"},
		{"POST llm/create", `{}`, 400, "messages"},
		{"POST llm/create", `{"messages":[{"role":"robot"}]}`, 400, "role"},
		{"POST llm/create", `{"messages":[{"role":"user","content":"hi"}]}`, 501, "no model"},
		{"GET nowhere", "", 404, "no route"},
	} {
		s.do(c.line, c.body).fails(c.status, c.says)
	}
	s.do("POST data/flows/query", `{"query":"SELECT site FROM flows","limit":1}`).gives("rows", `[["Malmö"]]`).gives("truncated", "true")
	s.do("GET data", "").gives("0.rows", "2")
}

func TestEachKeyHasItsOwnRateLimit(t *testing.T) {
	s := newSite(t, Options{Keys: []Key{{Secret: keyA, RateLimit: 1}, {Secret: keyB, RateLimit: 1}}})
	s.do("GET data", "").gives("#", "0")
	refused := s.do("GET data", "")
	refused.fails(http.StatusTooManyRequests, "a minute")
	if !regexp.MustCompile(`^[1-9]\d?$`).MatchString(refused.Header.Get("Retry-After")) {
		t.Errorf("Retry-After is %q", refused.Header.Get("Retry-After"))
	}
	s.as(keyB, "GET data", "").gives("#", "0")
}

func TestTheLogHasNoSecrets(t *testing.T) {
	s := newSite(t, Options{})
	s.fill()
	s.do("GET memory/default/search?query=nights&key="+keyA, "")
	s.as("mistyped-"+keyB, "GET "+keyB, "")
	s.mu.Lock()
	defer s.mu.Unlock()
	if log := strings.Join(s.log, "\n"); !strings.Contains(log, " a POST /api/v1/data/flows/records 200 ") || strings.Contains(log, "secret") || strings.Contains(log, "nights") {
		t.Error(log)
	}
}

func TestAStuckLogHoldsNothingUp(t *testing.T) {
	release, lines := make(chan struct{}), make(chan string, 10_000)
	log, _ := Unblocked(func(line string) {
		<-release
		lines <- line
	})
	for i := range cap(lines) {
		log(fmt.Sprint(i))
	}
	close(release)
	for line := range lines {
		if strings.Contains(line, "dropped") {
			return
		}
	}
}

func TestMCP(t *testing.T) {
	s := newSite(t, Options{})
	s.fill()
	conn, err := mcpconn.Connect(t.Context(),
		mcpconn.Server{Name: "team", URL: s.url + "/mcp?client_id=ada", Headers: map[string]string{"Authorization": "Bearer " + keyA}}, mcpconn.Options{})
	if err != nil {
		t.Fatal(err)
	}
	defer conn.Close()
	if tools := conn.Status().Tools; len(tools) != 6 || !strings.Contains(tools[0].Description, `"flow" real`) {
		t.Errorf("got %+v", tools)
	}
	for _, c := range []struct{ tool, arguments, want string }{
		{"data.query", `{"query":"SELECT sum(flow) FROM flows"}`, "3.5"},
		{"memory.add", `{"content":"Likes tea"}`, "Likes tea"},
	} {
		result, err := conn.Call(t.Context(), mcpconn.Call{Tool: c.tool, Arguments: json.RawMessage(c.arguments)})
		if err != nil || !strings.Contains(result.Text(), c.want) {
			t.Errorf("%s: %+v, %v", c.tool, result, err)
		}
	}
	s.do("GET memory/default/items?client_id=ada", "").gives("#.content", `["Likes tea"]`)
	s.do("POST /mcp", `{"jsonrpc":"2.0","id":1,"method":"initialize","params":{"protocolVersion":"2025-03-26","capabilities":{},"clientInfo":{"name":"old","version":"1"}}}`).
		gives("result.protocolVersion", "2025-03-26")
	s.do("POST /mcp", `{"jsonrpc":"2.0","id":2,"method":"tools/list"}`).gives("result.tools.#", "6")
}

func TestAKeyStoresNoMoreThanItsQuota(t *testing.T) {
	options := Options{Keys: []Key{{Name: "a", Secret: keyA, Quota: "1 MB"}, {Secret: keyB, Quota: "none"}}}
	s := newSite(t, options)
	document := func(name string, kB int) string {
		return `{"name":"` + name + `","content":"` + strings.Repeat("pump seal ", kB*100) + `"}`
	}
	s.do("POST knowledge/kb/documents", document("first", 400)).gives("id", "1")
	s.do("POST knowledge/kb/documents", document("first", 900)).fails(507, "quota of 977 KiB")
	s.do("POST knowledge/other/documents", document("second", 400)).fails(507, "quota")
	s.do("POST data/d/files", "a,b\n"+strings.Repeat("pump seal,leaks\n", 30_000)).fails(507, "quota")
	s.as(keyB, "POST knowledge/kb/documents", document("first", 2000)).gives("id", "1")
	s.do("GET knowledge", "").gives("#.documents", "[1]")

	// A restart forgets nothing, and a removal makes room.
	dir := s.Dir
	if err := s.Close(); err != nil {
		t.Fatal(err)
	}
	options.Dir = dir
	s = newSite(t, options)
	s.do("POST knowledge/other/documents", document("second", 400)).fails(507, "quota")
	s.do("DELETE knowledge/kb/documents/1", "").gives("removed", "true")
	s.do("POST knowledge/other/documents", document("second", 400)).gives("id", "1")

	// Nor can it fill the disk with names, or go round by way of a tool.
	for n := range 20 {
		s.do("POST memory/m"+strings.Repeat("m", n)+"/items", `{"content":"x"}`)
	}
	s.do("POST tools/execute", `{"tool_name":"memory.add","arguments":{"content":"x"}}`).gives("isError", "true")

	for _, quota := range []string{"10", "lots", "-1 GB"} {
		if _, err := New(Options{Keys: []Key{{Secret: keyA, Quota: quota}}}); err == nil || !strings.Contains(err.Error(), "no quota") {
			t.Errorf("%s: %v", quota, err)
		}
	}
}

func TestAnUploadPastTheQuotaIsRefusedBeforeItIsRead(t *testing.T) {
	s := newSite(t, Options{Keys: []Key{{Secret: keyA, Quota: "1 MB"}}})
	upload := func(body io.Reader, length int64) int {
		request := httptest.NewRequest(http.MethodPost, "/api/v1/data/d/files", body)
		request.ContentLength, request.Header = length, http.Header{"Authorization": {"Bearer " + keyA}, "Expect": {"100-continue"}}
		answer := httptest.NewRecorder()
		s.ServeHTTP(answer, request)
		return answer.Code
	}
	for length, mostRead := range map[int64]int{5 << 20: 0, -1: 1_100_000} {
		body := strings.NewReader(strings.Repeat("a\n", 5<<19))
		if status := upload(body, length); status != 507 || 5<<20-body.Len() > mostRead {
			t.Errorf("with the length %d: %d after %d bytes", length, status, 5<<20-body.Len())
		}
	}

	// Uploads under way share the room, and give it back.
	body, sender := io.Pipe()
	done := make(chan int)
	go func() { done <- upload(body, 600_000) }()
	_, _ = io.WriteString(sender, "a\n") // It returns once the upload is being read.
	wide := "a\n" + strings.Repeat("\n", 600_000) + "1\n"
	s.do("POST data/e/files", wide).fails(507, "quota")
	sender.CloseWithError(io.ErrUnexpectedEOF)
	<-done
	s.do("POST data/e/files", wide).gives("inserted", "1")
}
