//go:build linux

package stories

import (
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/triptych/triptych/provider/providertest"
	"github.com/triptych/triptych/ui/stories/internal/storytest"
)

const (
	eventStream = "text/event-stream"
	plainJSON   = "application/json"
	lastChunk   = "data: {\"choices\":[{\"delta\":{\"content\":\"The end.\"},\"finish_reason\":\"stop\"}]}\n\ndata: [DONE]\n\n"
)

func chunkOf(size int) string {
	return padded("data: {\"choices\":[{\"delta\":{\"content\":\"…\"}}]}\n\n", size, "word ")
}

// pouringModel returns the flags for an endpoint whose one route gives body.
func pouringModel(t *testing.T, route string, status int, contentType string, body func() io.Reader) []string {
	url := website(t, func(w http.ResponseWriter, r *http.Request) {
		if !strings.HasSuffix(r.URL.Path, route) {
			http.NotFound(w, r)
			return
		}
		w.Header().Set("Content-Type", contentType)
		w.WriteHeader(status)
		pour(w, contentType, body())
	})
	return []string{"--api-base", url + "/v1", "--model", "m", "--max-retries", "0"}
}

func askPoured(t *testing.T, home *storytest.Home, status int, contentType string, body io.Reader) *storytest.Result {
	t.Helper()
	return home.Run(append(pouringModel(t, "/chat/completions", status, contentType, func() io.Reader { return body }), "ask", "hi")...)
}

func askRemote(t *testing.T, home *storytest.Home, thread, stream io.Reader) *storytest.Result {
	t.Helper()
	url := website(t, func(w http.ResponseWriter, r *http.Request) {
		switch {
		case r.URL.Path == "/threads":
			pour(w, plainJSON, thread)
		case strings.HasSuffix(r.URL.Path, "/stream"):
			pour(w, eventStream, stream)
		default:
			http.NotFound(w, r)
		}
	})
	return home.Run("ask", "hi", "--model-provider", "langgraph", "--api-base", url, "--model", "helper")
}

func modelLimits() []limit {
	const (
		thread    = `{"thread_id":"t","metadata":{"note":"…"}}`
		lastState = "event: values\ndata: {\"messages\":[{\"type\":\"human\",\"id\":\"0\",\"content\":\"hi\"},{\"type\":\"ai\",\"id\":\"1\",\"content\":\"The end.\"}]}\n\n"
	)
	token := padded("data: {\"id\":\"…\",\"choices\":[{\"delta\":{\"content\":\"word \"}}]}\n\n", 256, "x")
	idle := padded("event: custom\ndata: \"…\"\n\n", 64*kib, "x")
	calls := func(t *testing.T, home *storytest.Home, n int) *storytest.Result {
		many := make([]providertest.Call, n)
		for i := range many {
			many[i] = providertest.Call{Name: "readfile", Arguments: `{"filename":"a"}`}
		}
		home.Write("a", "text")
		return home.Run(askWith(providertest.New(t, providertest.Calls(many...), providertest.Text("The end.")), "--no-save", "go")...)
	}
	listed := func(t *testing.T, home *storytest.Home, body func() io.Reader) *storytest.Result {
		return home.Run(append(pouringModel(t, "/models", 200, plainJSON, body), "doctor")...)
	}
	embedded := func(t *testing.T, home *storytest.Home, tail func() io.Reader) *storytest.Result {
		url := website(t, func(w http.ResponseWriter, r *http.Request) {
			request, _ := io.ReadAll(r.Body)
			var vectors []string
			for i := range gjson.GetBytes(request, "input.#").Int() {
				vectors = append(vectors, fmt.Sprintf(`{"index":%d,"embedding":[1,2]}`, i))
			}
			pour(w, plainJSON, io.MultiReader(strings.NewReader(`{"data":[`+strings.Join(vectors, ",")+"]"), tail()))
		})
		return home.Run("knowledge", "add", "kb", home.Write("a.txt", "text"), "--api-base", url, "--model", "m", "--embedding-model", "e", "--max-retries", "0")
	}
	fromHub := func(t *testing.T, home *storytest.Home, list, file io.Reader, flags ...string) *storytest.Result {
		home.Configure(`llama_server = "/bin/false"`)
		home.Env["HF_ENDPOINT"] = website(t, func(w http.ResponseWriter, r *http.Request) {
			if strings.HasPrefix(r.URL.Path, "/api/") {
				pour(w, plainJSON, list)
			} else {
				pour(w, "application/octet-stream", file)
			}
		})
		return home.Run(append(flags, "ask", "--model", "local/some/model", "hi")...)
	}
	const files = `[{"type":"file","path":"m-Q4_K_M.gguf","size":8}…]`
	return []limit{
		limitOf("A reply's text", "64 MiB",
			under(func(t *testing.T, home *storytest.Home) {
				askPoured(t, home, 200, eventStream, repeated("", chunkOf(kib), 66*kib, lastChunk)).Succeeds().Prints("The end.")
			}).within(4096),
			over(func(t *testing.T, home *storytest.Home) {
				askPoured(t, home, 200, eventStream, endless("", chunkOf(kib))).Exits(1).Says("64 MiB")
				home.Run("sessions", "list").Prints("hi")
			}).within(4096)),
		limitOf("A reply as it is sent", "256 MiB",
			under(func(t *testing.T, home *storytest.Home) {
				askPoured(t, home, 200, eventStream, repeated("", token, 255*mib/len(token), lastChunk)).Succeeds().Prints("The end.")
			}).within(2048),
			over(func(t *testing.T, home *storytest.Home) {
				askPoured(t, home, 200, eventStream, endless("", token)).Exits(1).Says("256 MiB")
				askPoured(t, home, 200, plainJSON, endless(`{"choices":[{"message":{"content":"`, "word ")).Exits(1).Says("MiB")
			}).within(2048)),
		limitOf("One event of a reply", "64 MiB",
			under(func(t *testing.T, home *storytest.Home) {
				askPoured(t, home, 200, eventStream, strings.NewReader(chunkOf(64*mib-kib)+lastChunk)).Succeeds().Prints("The end.")
			}).within(2048),
			over(func(t *testing.T, home *storytest.Home) {
				askPoured(t, home, 200, eventStream, endless("data: ", "x")).Exits(1).Says("64 MiB")
			}).within(1024),
			over(func(t *testing.T, home *storytest.Home) {
				askPoured(t, home, 200, eventStream, endless("", "data: "+strings.Repeat("x", 100)+"\n")).Exits(1).Says("MiB")
			}).within(1024)),
		limitOf("Tool calls in a reply", "1,024",
			under(func(t *testing.T, home *storytest.Home) { calls(t, home, 1024).Succeeds().Prints("The end.") }).within(512),
			over(func(t *testing.T, home *storytest.Home) { calls(t, home, 1025).Exits(1).Says("1024").Omits("[tool]") })),
		limitOf("An error's body", "1 MiB",
			under(func(t *testing.T, home *storytest.Home) {
				body := padded(`{"trace":"…","error":{"message":"the cause"}}`, mib, "x")
				askPoured(t, home, 400, plainJSON, strings.NewReader(body)).Exits(1).Says("400", "the cause")
			}),
			over(func(t *testing.T, home *storytest.Home) {
				if said := askPoured(t, home, 400, "text/plain", endless("the cause", " x")).Exits(1).Says("400", "the cause").Stderr; len(said) > 2000 {
					t.Errorf("it said %d bytes", len(said))
				}
			})),
		limitOf("A list of models", "64 MiB",
			under(func(t *testing.T, home *storytest.Home) {
				listed(t, home, func() io.Reader { return repeated(`{"data":[{"id":"m"}]`, " ", 64*mib-kib, "}") }).Succeeds()
			}).within(1024),
			over(func(t *testing.T, home *storytest.Home) {
				listed(t, home, func() io.Reader { return endless(`{"data":[`, `{"id":"m"},`) }).Prints("64 MiB")
			}).within(1024)),
		limitOf("A batch of embeddings", "64 MiB",
			under(func(t *testing.T, home *storytest.Home) {
				embedded(t, home, func() io.Reader { return repeated("", " ", 64*mib-kib, "}") }).Succeeds().Says("embedded 1 passage")
			}).within(1024),
			over(func(t *testing.T, home *storytest.Home) {
				embedded(t, home, func() io.Reader { return endless("", " ") }).Prints("1 added").Says("64 MiB", "Everything is stored")
			}).within(1024)),
		limitOf("A remote agent's reply", "32 MiB",
			under(func(t *testing.T, home *storytest.Home) {
				askRemote(t, home, strings.NewReader(padded(thread, 32*mib, "x")), strings.NewReader(lastState)).Succeeds().Prints("The end.")
			}).within(1024),
			over(func(t *testing.T, home *storytest.Home) {
				askRemote(t, home, endless(`{"note":"`, "x"), nil).Exits(1).Says("32 MiB")
			}).within(1024)),
		limitOf("A remote agent's stream", "512 MiB",
			under(func(t *testing.T, home *storytest.Home) {
				askRemote(t, home, strings.NewReader(thread), repeated("", idle, 511*16, lastState)).Succeeds().Prints("The end.")
			}).within(1024),
			over(func(t *testing.T, home *storytest.Home) {
				askRemote(t, home, strings.NewReader(thread), endless("", idle)).Exits(1).Says("512 MiB")
			}).within(1024)),
		limitOf("A Hugging Face file list", "16 MiB",
			under(func(t *testing.T, home *storytest.Home) {
				fromHub(t, home, strings.NewReader(padded(files, 16*mib, " ")), nil).Exits(2).Says("m-Q4_K_M.gguf", "--yes")
			}).within(256),
			over(func(t *testing.T, home *storytest.Home) {
				fromHub(t, home, endless("[", " "), nil).Exits(1).Says("16 MiB")
			})),
		limitOf("A model to download", "the size that you agreed to",
			under(func(t *testing.T, home *storytest.Home) {
				fromHub(t, home, strings.NewReader(padded(files, 99, " ")), strings.NewReader("GGUF1234"), "--yes").Says("downloaded 8 B of 8 B")
			}),
			over(func(t *testing.T, home *storytest.Home) {
				fromHub(t, home, strings.NewReader(padded(files, 99, " ")), endless("GGUF", "x"), "--yes").Says("downloaded 8 B of 8 B")
			})),
	}
}
