package ui

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"runtime"
	"testing"

	"github.com/triptych/triptych/provider"
	"github.com/triptych/triptych/session"
	"github.com/triptych/triptych/ui/internal/widget/look"
)

// callThenAnswer is a model that, unlike providertest's, keeps no requests.
func callThenAnswer(w http.ResponseWriter, request *http.Request) {
	body, _ := io.ReadAll(request.Body)
	delta := `{"content":"It **worked**."},"finish_reason":"stop"`
	if bytes.Contains(body, []byte(`"tools"`)) && bytes.LastIndex(body, []byte(`"user"`)) > bytes.LastIndex(body, []byte(`"tool_call_id"`)) {
		delta = `{"reasoning_content":"A tool will do.","tool_calls":[{"index":0,"id":"c","type":"function",` +
			`"function":{"name":"echo","arguments":"{\"message\":\"x\"}"}}]},"finish_reason":"tool_calls"`
	}
	w.Header().Set("Content-Type", "text/event-stream")
	fmt.Fprintf(w, "data: {\"choices\":[{\"index\":0,\"delta\":%s}]}\n\ndata: [DONE]\n\n", delta)
}

type resources struct{ goroutines, files, heap float64 }

// held is what stays in use once the history is gone.
func (r *rig) held() resources {
	r.runner.OpenChat("")
	r.start(r.s.Flush())
	r.runTurn("one more, to wait for the new chat")
	runtime.GC()
	runtime.GC() // the second frees what pools held
	var memory runtime.MemStats
	runtime.ReadMemStats(&memory)
	files, _ := os.ReadDir("/dev/fd")
	return resources{float64(runtime.NumGoroutine()), float64(len(files)), float64(memory.HeapAlloc)}
}

// BenchmarkSoak runs tool-using turns through the screen and a stdio server. It
// reports what is held after 1,000 more of them, as a ratio to what was held
// after the first 1,000, which fill the bounded buffers.
func BenchmarkSoak(b *testing.B) {
	endpoint := httptest.NewServer(http.HandlerFunc(callThenAnswer))
	b.Cleanup(endpoint.Close)
	model, err := provider.New(provider.Config{Model: "m", BaseURL: endpoint.URL})
	if err != nil {
		b.Fatal(err)
	}
	r := newRig(b, model, look.Options{})
	soak := func() resources {
		for range 1000 {
			r.runTurn("go")
		}
		if last := r.runner.Last(session.KindResult); last == "" {
			b.Fatal("no tool was called")
		}
		return r.held()
	}
	before := soak()
	var after resources
	for b.Loop() {
		after = soak()
	}
	b.ReportMetric(after.goroutines/before.goroutines, "goroutines-ratio")
	b.ReportMetric(after.files/before.files, "files-ratio")
	b.ReportMetric(after.heap/before.heap, "heap-ratio")
}
