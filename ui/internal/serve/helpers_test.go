package serve

import (
	"cmp"
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"

	"github.com/tidwall/gjson"
)

const keyA, keyB = "secret-of-team-a", "secret-of-team-b"

// A site is a handler on loopback.
type site struct {
	*Handler
	t   *testing.T
	url string

	mu  sync.Mutex
	log []string
}

func newSite(t *testing.T, options Options) *site {
	s := &site{t: t}
	options.Dir = cmp.Or(options.Dir, t.TempDir())
	if options.Keys == nil {
		options.Keys = []Key{{Name: "a", Secret: keyA}, {Secret: keyB}}
	}
	options.Log = func(line string) {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.log = append(s.log, line)
	}
	var err error
	if s.Handler, err = New(options); err != nil {
		t.Fatal(err)
	}
	server := httptest.NewServer(s)
	t.Cleanup(func() {
		server.Close()
		_ = s.Close()
	})
	s.url = server.URL
	return s
}

type answer struct {
	*http.Response
	t             *testing.T
	request, body string
}

// as sends "METHOD path" with a key. A path without its first slash is under /api/v1.
func (s *site) as(key, line, body string) answer {
	s.t.Helper()
	method, path, _ := strings.Cut(line, " ")
	if path[0] != '/' {
		path = "/api/v1/" + path
	}
	request, err := http.NewRequestWithContext(s.t.Context(), method, s.url+path, strings.NewReader(body))
	if err != nil {
		s.t.Fatal(err)
	}
	request.Header.Set("Content-Type", "application/json")
	if key != "" {
		request.Header.Set("Authorization", "Bearer "+key)
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		s.t.Fatal(err)
	}
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	if err != nil {
		s.t.Fatal(err)
	}
	return answer{response, s.t, line, string(text)}
}

func (s *site) do(line, body string) answer {
	s.t.Helper()
	return s.as(keyA, line, body)
}

// gives checks for a 200 with the value at a gjson path.
func (a answer) gives(path, want string) answer {
	a.t.Helper()
	if got := gjson.Get(a.body, path).String(); a.StatusCode != http.StatusOK || got != want {
		a.t.Errorf("%s: %s is %q, want %q\n%d %s", a.request, path, got, want, a.StatusCode, a.body)
	}
	return a
}

func (a answer) fails(status int, says string) {
	a.t.Helper()
	var said failure
	if json.Unmarshal([]byte(a.body), &said) != nil || a.StatusCode != status || !strings.Contains(said.Message, says) {
		a.t.Errorf("%s: got %d %.300s, want %d with %q", a.request, a.StatusCode, a.body, status, says)
	}
}

func (s *site) fill() {
	s.t.Helper()
	s.do("POST memory/default/items", `{"content":"Works nights","tags":["shift"],"importance":0.9}`).gives("id", "1")
	s.do("POST knowledge/kb/documents", `{"name":"pumps.md","content":"# Pumps\nBleed the casing."}`).gives("id", "1")
	s.do("POST data/flows/records", `{"data":[{"site":"Malmö","flow":1.5},{"site":"Oslo","flow":2}]}`).gives("inserted", "2")
}
