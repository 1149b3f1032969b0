package localtest

import (
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
)

// Serve acts as llama-server with this process's arguments and environment, and
// never returns. A model is a file that starts with "GGUF". Its answer is
// "pid N runs FILE'S CONTENT", and it dies if the request has "crash" in it.
// With "be busy" it answers 503, and with "be silent" nothing.
func Serve() {
	fmt.Fprintln(os.Stderr, "0.00.001 E", serve())
	os.Exit(1)
}

func serve() error {
	option := func(name string) string { return os.Args[slices.Index(os.Args, name)+1] }
	model, err := os.ReadFile(option("-m"))
	if err != nil || !strings.HasPrefix(string(model), "GGUF") {
		return errors.Join(errors.New("gguf_init_from_file: invalid magic characters"), err)
	}
	key := os.Getenv("LLAMA_API_KEY")
	if option("--host") != "127.0.0.1" || len(key) < 20 {
		return errors.New("the test's server must be on loopback, behind a long key")
	}
	var loaded atomic.Bool
	answer := strconv.Quote(fmt.Sprintf("pid %d runs %.20s", os.Getpid(), model))
	return http.ListenAndServe(net.JoinHostPort(option("--host"), option("--port")), http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { //nolint:gosec // a test's server
		switch {
		case r.URL.Path == "/health":
			if !loaded.Swap(true) {
				http.Error(w, "Loading model", http.StatusServiceUnavailable)
			}
		case r.Header.Get("Authorization") != "Bearer "+key:
			http.Error(w, "Invalid API Key", http.StatusUnauthorized)
		case r.URL.Path == "/props":
			fmt.Fprintf(w, `{"default_generation_settings":{"n_ctx":%s},"chat_template_caps":{"supports_tools":true}}`, option("-c"))
		case r.URL.Path == "/v1/embeddings" && slices.Contains(os.Args, "--embeddings"):
			fmt.Fprint(w, `{"data":[{"embedding":[1,2]}]}`)
		case r.URL.Path == "/v1/chat/completions":
			switch body, _ := io.ReadAll(r.Body); {
			case strings.Contains(string(body), "crash"):
				fmt.Fprintln(os.Stderr, "ggml: failed to allocate a buffer")
				os.Exit(3)
			case strings.Contains(string(body), "be busy"):
				http.Error(w, "no slot is free", http.StatusServiceUnavailable)
			case strings.Contains(string(body), "be silent"):
				<-r.Context().Done()
			default:
				fmt.Fprintf(w, `{"choices":[{"message":{"content":%s}}]}`, answer)
			}
		default:
			http.NotFound(w, r)
		}
	}))
}
