// Package providertest is a scripted model on loopback, for tests. It is no API.
//
// It speaks Chat Completions, Responses and Messages, and refuses a request
// that the real endpoints would refuse:
//
//	model := providertest.New(t,
//		providertest.Calls(providertest.Call{Name: "add", Arguments: `{"a":1,"b":2}`}),
//		providertest.Text("It is 3."))
//	agent := session.Agent{Model: model.Client()}
package providertest

import (
	"encoding/json"
	"hash/fnv"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"
	"unicode"

	"github.com/triptych/triptych/provider"
)

// The model and the key that [Server.Client] and [Server.Flags] use. The server
// takes any.
const (
	Model = "test-model"
	Key   = "sk-test-0123456789"
)

// A Server answers the nth valid request with the nth reply; the last one
// repeats. An invalid request gets a 400 and fails the test.
type Server struct {
	URL string // the base URL, which ends in /v1

	t        testing.TB
	replies  []Reply
	mu       sync.Mutex
	requests []Request
	models   []provider.ModelInfo
	calls    int // made so far, to number their ids
}

// A Request is one that the server accepted.
type Request struct {
	API    provider.API
	Path   string
	Header http.Header
	Body   []byte

	// What the body asks for, in any format.
	Model    string
	Messages []provider.Message
	Tools    []provider.Tool
}

// Last returns the text of the last message.
func (r Request) Last() string { return r.Messages[len(r.Messages)-1].Content }

// Results returns the text of each tool result, in order.
func (r Request) Results() (results []string) {
	for _, m := range r.Messages {
		if m.Role == provider.RoleTool {
			results = append(results, m.Content)
		}
	}
	return results
}

// ToolNames returns the names of the tools on offer.
func (r Request) ToolNames() (names []string) {
	for _, tool := range r.Tools {
		names = append(names, tool.Name)
	}
	return names
}

// New starts a server that stops when the test ends. With no replies it says "ok".
func New(t testing.TB, replies ...Reply) *Server {
	t.Helper()
	s, stop := Start(replies...)
	s.t = t
	t.Cleanup(stop)
	return s
}

// Start is New for an Example, which has no test to fail or to end with.
func Start(replies ...Reply) (_ *Server, stop func()) {
	if len(replies) == 0 {
		replies = []Reply{Text("ok")}
	}
	s := &Server{replies: replies, models: []provider.ModelInfo{{ID: Model}}}
	server := httptest.NewServer(http.HandlerFunc(s.serve))
	s.URL = server.URL + "/v1"
	return s, func() {
		server.CloseClientConnections()
		server.Close()
	}
}

// Client returns a client for the server that speaks Chat Completions.
func (s *Server) Client() *provider.Client { return s.ClientFor(provider.APIChat) }

// ClientFor returns a client for the server that speaks the given format.
func (s *Server) ClientFor(api provider.API) *provider.Client {
	client, err := provider.New(provider.Config{Model: Model, BaseURL: s.URL, APIKey: Key, API: api})
	if err != nil {
		panic(err) // only an unknown format, which is a mistake in the test
	}
	return client
}

// Flags returns the command-line flags that point triptych at the server.
func (s *Server) Flags() []string {
	return []string{"--model", Model, "--api-base", s.URL, "--api-key", Key}
}

// SetModels replaces the server's model list, which at first has only [Model].
func (s *Server) SetModels(models ...provider.ModelInfo) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.models = models
}

// Requests returns the chat requests accepted so far.
func (s *Server) Requests() []Request {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.requests)
}

type object = map[string]any

func (s *Server) serve(w http.ResponseWriter, r *http.Request) {
	body, err := io.ReadAll(r.Body)
	if err != nil {
		return // the client has gone
	}
	request := Request{Path: r.URL.Path, Header: r.Header, Body: body}
	switch path := r.URL.Path; {
	case strings.HasSuffix(path, "/chat/completions"):
		request.API = provider.APIChat
	case strings.HasSuffix(path, "/responses"):
		request.API = provider.APIResponses
	case strings.HasSuffix(path, "/messages"):
		request.API = provider.APIMessages
	case strings.HasSuffix(path, "/v1/models"):
		s.serveModels(w)
		return
	case strings.HasSuffix(path, "/embeddings"):
		serveEmbeddings(w, body)
		return
	default:
		Fail(http.StatusNotFound, "no such route").write(w, r, request)
		return
	}
	if err := request.parse(); err != nil {
		if s.t != nil {
			s.t.Errorf("providertest: invalid %s request: %v\n%.4000s", request.API, err, body)
		}
		Fail(http.StatusBadRequest, err.Error()).write(w, r, request)
		return
	}
	s.next(request).write(w, r, request)
}

// next records a request and returns its reply, with an id for each call.
func (s *Server) next(request Request) Reply {
	s.mu.Lock()
	reply := s.replies[min(len(s.requests), len(s.replies)-1)]
	s.requests = append(s.requests, request)
	s.mu.Unlock()
	for reply.choose != nil {
		reply = reply.choose(request)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	return reply.numbered(&s.calls)
}

func (s *Server) serveModels(w http.ResponseWriter) {
	s.mu.Lock()
	defer s.mu.Unlock()
	list := []object{}
	for _, model := range s.models {
		abilities := object{}
		for name, support := range map[string]provider.Support{"vision": model.Vision, "function_calling": model.Tools} {
			if support != provider.SupportUnknown {
				abilities[name] = support == provider.Supported
			}
		}
		list = append(list, object{"id": model.ID, "object": "model", "context_length": model.Window, "capabilities": abilities})
	}
	writeJSON(w, object{"object": "list", "data": list})
}

// serveEmbeddings counts words into buckets, so texts that share words are near.
func serveEmbeddings(w http.ResponseWriter, body []byte) {
	var request struct{ Input []string }
	if err := json.Unmarshal(body, &request); err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	data := []object{}
	for i, text := range request.Input {
		vector := make([]float32, 64)
		for _, word := range strings.FieldsFunc(strings.ToLower(text), func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) }) {
			hash := fnv.New32a()
			hash.Write([]byte(word))
			vector[int(hash.Sum32()%64)]++
		}
		data = append(data, object{"object": "embedding", "index": i, "embedding": vector})
	}
	writeJSON(w, object{"object": "list", "data": data})
}

func writeJSON(w http.ResponseWriter, value any) {
	w.Header().Set("Content-Type", "application/json")
	_ = json.NewEncoder(w).Encode(value) // it fails only if the client has gone
}
