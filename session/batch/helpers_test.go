package batch_test

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/triptych/triptych/session/batch"
)

func environment(pairs ...string) batch.Options {
	return batch.Options{LookupEnv: func(name string) (string, bool) {
		for pair := range slices.Chunk(pairs, 2) {
			if pair[0] == name {
				return pair[1], true
			}
		}
		return "", false
	}}
}

// block writes one block. Its name is on line 3, and its keys start on line 4.
func block(kind, name string, keys ...string) string {
	return fmt.Sprintf("- block_type: %s\n  block_config:\n    block_name: %s\n    %s\n", kind, name, strings.Join(keys, "\n    "))
}

func extractor(keys ...string) string {
	return block("AgentResponseExtractorBlock", "x", append([]string{"agent_framework: langflow", "input_cols: [agent_response]"}, keys...)...)
}

func parse(t testing.TB, text string) *batch.Pipeline {
	t.Helper()
	pipeline, err := batch.Parse(text, environment())
	if err != nil {
		t.Fatal(err)
	}
	return pipeline
}

// run returns the rows that come out, and the errors that come with them.
func run(t testing.TB, pipeline *batch.Pipeline, rows ...string) (out []gjson.Result, errs []error) {
	t.Helper()
	var in []json.RawMessage
	for _, row := range rows {
		in = append(in, json.RawMessage(row))
	}
	for row, err := range pipeline.Run(t.Context(), slices.Values(in)) {
		if row == nil {
			t.Fatal(err)
		}
		out, errs = append(out, gjson.ParseBytes(row)), append(errs, err)
	}
	return out, errs
}

func questions(n int) []string {
	rows := make([]string, n)
	for i := range rows {
		rows[i] = fmt.Sprintf(`{"q":"q%d"}`, i+1)
	}
	return rows
}

func flowReply(text string) string {
	quoted, _ := json.Marshal(text)
	return fmt.Sprintf(`{"session_id":"s","outputs":[{"outputs":[{"results":{"message":{"text":%s}}}]}]}`, quoted)
}

// A flow is a Langflow server that answers "re: QUESTION".
type flow struct {
	url string

	mu           sync.Mutex
	bodies       []gjson.Result
	busy, widest int
	// before may block, or answer in the flow's place and return true.
	before func(w http.ResponseWriter, r *http.Request, question string) bool
}

func newFlow(t testing.TB) *flow {
	f := new(flow)
	web := httptest.NewServer(f)
	t.Cleanup(web.Close)
	f.url = web.URL + "/api/v1/run/f"
	return f
}

func (f *flow) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body)
	question := gjson.GetBytes(body, "input_value").Str
	f.mu.Lock()
	f.bodies, f.busy = append(f.bodies, gjson.ParseBytes(body)), f.busy+1
	f.widest = max(f.widest, f.busy)
	before := f.before
	f.mu.Unlock()
	answered := before != nil && before(w, r, question)
	f.mu.Lock()
	f.busy--
	f.mu.Unlock()
	if !answered {
		_, _ = io.WriteString(w, flowReply("re: "+question))
	}
}

func (f *flow) intercept(before func(w http.ResponseWriter, r *http.Request, question string) bool) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.before = before
}

// refuse answers these questions, or with none given all, with a status.
func (f *flow) refuse(status int, questions ...string) {
	f.intercept(func(w http.ResponseWriter, _ *http.Request, question string) bool {
		if len(questions) > 0 && !slices.Contains(questions, question) {
			return false
		}
		w.Header().Set("Retry-After", "0.001")
		http.Error(w, `{"detail":"boom"}`, status)
		return true
	})
}

// heard returns one field of each request since the last call.
func (f *flow) heard(field string) (values []string) {
	f.mu.Lock()
	defer f.mu.Unlock()
	for _, body := range f.bodies {
		values = append(values, body.Get(field).String())
	}
	f.bodies = nil
	return values
}

func (f *flow) block(keys ...string) string {
	return block("AgentBlock", "a", append([]string{"agent_framework: langflow", "agent_url: " + f.url, "input_cols: [q]"}, keys...)...)
}

// newJob writes an input file, and names an output beside it.
func newJob(t testing.TB, input, content, output string) batch.Job {
	t.Helper()
	dir := t.TempDir()
	job := batch.Job{Input: filepath.Join(dir, input), Output: filepath.Join(dir, output)}
	write(t, job.Input, content)
	return job
}

func questionJob(t testing.TB, rows int) batch.Job {
	t.Helper()
	return newJob(t, "in.jsonl", strings.Join(questions(rows), "\n"), "out.jsonl")
}

func write(t testing.TB, path, content string) {
	t.Helper()
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
}

func read(t testing.TB, path string) string {
	t.Helper()
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

func runFile(t testing.TB, pipeline *batch.Pipeline, job batch.Job) batch.Progress {
	t.Helper()
	progress, err := pipeline.RunFile(t.Context(), job)
	if err != nil {
		t.Fatal(err)
	}
	return progress
}

func equal[T any](t testing.TB, got T, want string) {
	t.Helper()
	if text := fmt.Sprint(got); text != want {
		t.Errorf("got  %s\nwant %s", text, want)
	}
}

func mentions(t testing.TB, err error, texts ...string) {
	t.Helper()
	for _, text := range texts {
		if err == nil || !strings.Contains(err.Error(), text) {
			t.Errorf("the error is %v\nwant one with %q", err, text)
		}
	}
}
