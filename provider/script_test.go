package provider_test

import (
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/triptych/triptych/provider"
	"github.com/triptych/triptych/provider/providertest"
)

// events is a stream with each text as the data of one event.
func events(data ...string) providertest.Reply {
	return providertest.Raw(http.StatusOK, "data: "+strings.Join(data, "\n\ndata: ")+"\n\n")
}

func delta(members string) string { return `{"choices":[{"index":0,"delta":{` + members + `}}]}` }

func fragment(members string) string { return delta(`"tool_calls":[{` + members + `}]`) }

func ending(reason string) string {
	return `{"choices":[{"index":0,"delta":{},"finish_reason":"` + reason + `"}]}`
}

func quoted(text string) string {
	data, _ := json.Marshal(text)
	return string(data)
}

func refusal(status int, message string) providertest.Reply {
	return providertest.Raw(status, `{"error":{"message":`+quoted(message)+`}}`)
}

// at returns a scripted server, and a client that takes it for the named provider or, with "", an unknown one.
func at(t *testing.T, name string, api provider.API, replies ...providertest.Reply) (*provider.Client, *providertest.Server) {
	t.Helper()
	server := providertest.New(t, replies...)
	return newClient(t, provider.Config{Provider: name, BaseURL: server.URL, APIKey: providertest.Key, API: api}), server
}

// sent returns the JSON at a path of the nth request, or "" if there is none.
func sent(server *providertest.Server, n int, path string) string {
	return gjson.GetBytes(server.Requests()[n].Body, path).Raw
}

func failure(t *testing.T, err error) *provider.Error {
	t.Helper()
	e, ok := errors.AsType[*provider.Error](err)
	if !ok {
		t.Fatalf("the error is %v, and no *provider.Error", err)
	}
	return e
}

// cases runs test on each of a table's rows, in parallel.
func cases[Row any](t *testing.T, table map[string]Row, test func(*testing.T, Row)) {
	t.Helper()
	t.Parallel()
	for name, row := range table {
		t.Run(name, func(t *testing.T) { t.Parallel(); test(t, row) })
	}
}

// A site answers each route with a fixed body, checks nothing, and keeps what it was sent.
type site struct {
	*httptest.Server
	mu      sync.Mutex
	bodies  []string
	headers []http.Header
}

func newSite(t *testing.T, routes map[string]string) *site {
	t.Helper()
	s := new(site)
	s.Server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		s.mu.Lock()
		s.bodies, s.headers = append(s.bodies, string(body)), append(s.headers, r.Header)
		s.mu.Unlock()
		answer, found := routes[r.URL.RequestURI()]
		if !found {
			http.NotFound(w, r)
		}
		_, _ = io.WriteString(w, answer)
	}))
	t.Cleanup(s.Close)
	return s
}

func (s *site) last() (body gjson.Result, header http.Header) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return gjson.Parse(s.bodies[len(s.bodies)-1]), s.headers[len(s.headers)-1]
}

func stream(data ...string) string { return "data: " + strings.Join(data, "\n\ndata: ") + "\n\n" }

// A notebook is a provider.LessonStore.
type notebook struct{ pages sync.Map }

func (n *notebook) Recall(key string) []string {
	page, _ := n.pages.Load(key)
	lessons, _ := page.([]string)
	return lessons
}

func (n *notebook) Remember(key string, lessons []string) { n.pages.Store(key, lessons) }

// serve runs a handler of the test's own, and returns its address.
func serve(t *testing.T, handler http.HandlerFunc) string {
	t.Helper()
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return server.URL
}
