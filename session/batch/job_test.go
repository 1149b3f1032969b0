package batch_test

import (
	"context"
	"errors"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/triptych/triptych/session/batch"
	"github.com/triptych/triptych/session/batch/rowtrace"
)

func column(t *testing.T, job batch.Job, name string) string {
	t.Helper()
	return gjson.Get(read(t, job.Output), "..#."+name).Raw
}

func refused(t *testing.T, pipeline *batch.Pipeline, job batch.Job, reason error) error {
	t.Helper()
	_, err := pipeline.RunFile(t.Context(), job)
	if _, ok := errors.AsType[*batch.ConfigError](err); !ok || reason != nil && !errors.Is(err, reason) {
		t.Errorf("got %v, want a ConfigError for %v", err, reason)
	}
	return err
}

func TestAnInterruptedJobGoesOn(t *testing.T) {
	f, job := newFlow(t), questionJob(t, 5)
	pipeline := parse(t, f.block()+extractor())
	ctx, cancel := context.WithCancel(t.Context())
	f.intercept(func(_ http.ResponseWriter, r *http.Request, question string) bool {
		if question == "q3" {
			cancel()
			<-r.Context().Done()
		}
		return false
	})
	if _, err := pipeline.RunFile(ctx, job); !errors.Is(err, context.Canceled) {
		t.Fatal(err)
	}
	equal(t, f.heard("input_value"), "[q1 q2 q3]")

	f.intercept(nil)
	progress := runFile(t, pipeline, job)
	equal(t, f.heard("input_value"), "[q3 q4 q5]")
	equal(t, []int{progress.Total, progress.Done, progress.Reused, progress.Written}, "[5 5 2 5]")
	equal(t, column(t, job, "x_text"), `["re: q1","re: q2","re: q3","re: q4","re: q5"]`)
}

// A kill can leave the journal cut at any byte.
func TestAJournalCutAnywhereLosesOnlyItsEnd(t *testing.T) {
	f, job := newFlow(t), questionJob(t, 3)
	pipeline := parse(t, f.block())
	runFile(t, pipeline, job)
	path := filepath.Join(job.Output+".resume", "journal")
	want, journal := read(t, job.Output), read(t, path)
	for size := 0; size < len(journal); size += 53 {
		f.heard("")
		write(t, path, journal[:size])
		if err := os.Remove(job.Output); err != nil {
			t.Fatal(err)
		}
		runFile(t, pipeline, job)
		equal(t, read(t, job.Output), want)
		if kept := min(max(strings.Count(journal[:size], "\n")-2, 0), 3); len(f.heard("")) != 3-kept {
			t.Errorf("with %d rows kept, another number than the rest was paid for", kept)
		}
	}
}

func TestOnlyFailedRowsAreRetried(t *testing.T) {
	f, job := newFlow(t), questionJob(t, 4)
	pipeline := parse(t, f.block())
	f.refuse(400, "q2")
	equal(t, runFile(t, pipeline, job).Failed, "1")
	equal(t, column(t, job, "a_error"), `["HTTP 400 Bad Request: boom"]`)
	f.heard("")
	f.intercept(nil)
	equal(t, runFile(t, pipeline, job).Failed, "0")
	equal(t, f.heard("input_value"), "[q2]")
	equal(t, column(t, job, "a_error")+column(t, job, "q"), `[]["q1","q2","q3","q4"]`)
	runFile(t, pipeline, job)
	equal(t, f.heard(""), "[]")
}

func TestARetryPaysOnlyForTheBlockThatFailed(t *testing.T) {
	first, second, job := newFlow(t), newFlow(t), questionJob(t, 1)
	pipeline := parse(t, first.block()+strings.Replace(second.block("output_cols: b"), "name: a", "name: b", 1))
	second.refuse(400)
	runFile(t, pipeline, job)
	second.intercept(nil)
	runFile(t, pipeline, job)
	equal(t, []int{len(first.heard("")), len(second.heard(""))}, "[1 2]")
}

func TestLimitThenTheRest(t *testing.T) {
	f, job := newFlow(t), questionJob(t, 4)
	job.Limit = 2
	runFile(t, parse(t, f.block()), job)
	equal(t, column(t, job, "q"), `["q1","q2"]`)
	job.Limit = 0
	runFile(t, parse(t, f.block()), job)
	job.Limit = 1 // takes nothing away
	runFile(t, parse(t, f.block()), job)
	equal(t, f.heard("input_value"), "[q1 q2 q3 q4]")
	equal(t, column(t, job, "q"), `["q1","q2","q3","q4"]`)
}

func TestChangesAreNoticed(t *testing.T) {
	f, job := newFlow(t), questionJob(t, 2)
	runFile(t, parse(t, f.block()), job)
	f.heard("")
	runFile(t, parse(t, "# pace and keys are no change\n"+f.block("async_mode: true", "agent_api_key: new-key-0123")), job)
	mentions(t, refused(t, parse(t, f.block()+extractor()), job, batch.ErrChanged), "the pipeline has changed", "--update", "--restart")
	write(t, job.Input, `{"q":"q1"}`+"\n"+`{"q":"other"}`)
	mentions(t, refused(t, parse(t, f.block()), job, batch.ErrChanged), "in.jsonl has changed")
	equal(t, f.heard(""), "[]")

	job.Update = true
	runFile(t, parse(t, f.block()+extractor()), job)
	equal(t, f.heard("input_value"), "[other]")
	equal(t, column(t, job, "x_text"), `["re: q1","re: other"]`)
	job.Update, job.Restart = false, true
	runFile(t, parse(t, f.block()), job)
	equal(t, f.heard("input_value"), "[q1 other]")
}

func TestOnlyOurOwnFileIsReplaced(t *testing.T) {
	f, job := newFlow(t), questionJob(t, 1)
	pipeline := parse(t, f.block())
	job.Restart = true
	write(t, job.Output, "mine")
	_ = refused(t, pipeline, job, batch.ErrNotOurs)
	_ = refused(t, pipeline, batch.Job{Input: job.Input, Output: job.Input}, batch.ErrNotOurs)
	equal(t, []any{read(t, job.Output), f.heard("")}, "[mine []]")

	write(t, job.Output, "")
	runFile(t, pipeline, job)
	write(t, job.Output, "edited")
	_ = refused(t, pipeline, job, batch.ErrNotOurs)
	equal(t, read(t, job.Output), "edited")
}

func TestTwoRunsDoNotShareAnOutput(t *testing.T) {
	f, job := newFlow(t), questionJob(t, 1)
	pipeline := parse(t, f.block())
	f.intercept(func(http.ResponseWriter, *http.Request, string) bool {
		_ = refused(t, pipeline, job, batch.ErrBusy)
		return false
	})
	equal(t, runFile(t, pipeline, job).Written, "1")
}

func TestChecksComeBeforeAnyRequestOrFile(t *testing.T) {
	f := newFlow(t)
	for _, c := range []struct{ name, content, output, want string }{
		{"in.csv", "id,text\n1,a\n", "o.csv", `line 6: block a: input_cols: there is no column "q" (there are: id, text)`},
		{"in.jsonl", `{"q":"a"}` + "\n" + `{"q":"b","agent_response":1}`, "o.csv", `already have a column "agent_response"`},
		{"in.jsonl", `{"q":"a"}`, "o.xlsx", "end the name in .jsonl"},
		{"in.parquet", "q\na\n", "o.csv", "is not a Parquet file"},
	} {
		job := newJob(t, c.name, c.content, c.output)
		mentions(t, refused(t, parse(t, f.block()), job, nil), c.want)
		left, _ := os.ReadDir(filepath.Dir(job.Input))
		equal(t, len(left), "1")
	}
	job := questionJob(t, 3)
	job.DryRun = true
	equal(t, runFile(t, parse(t, f.block()), job).Total, "3")
	left, _ := os.ReadDir(filepath.Dir(job.Input))
	equal(t, []any{len(left), f.heard("")}, "[1 []]")
}

func TestUnreadableRows(t *testing.T) {
	f := newFlow(t)
	job := newJob(t, "in.jsonl", "{\"q\":\"a\"}\n{\"q\":\n{\"q\":\"c\"}\n", "out.jsonl")
	mentions(t, refused(t, parse(t, f.block()), job, nil), "in.jsonl", "2", "--skip-bad-rows")
	job.SkipBadRows = true
	runFile(t, parse(t, f.block()), job)
	equal(t, column(t, job, "q"), `["a","c"]`)
}

func TestReadTrace(t *testing.T) {
	const trace = `{"messages":[{"role":"user","content":"hi"},{"role":"assistant","content":"ho"}],"iterations":1}`
	job := newJob(t, "out.jsonl", `{"q":"x","trace":`+trace+"}\n"+`{"trace":null,"op_error":"boom"}`+"\n"+
		`{"raw":`+strings.TrimSpace(read(t, "../../provider/langflow/testdata/reply.json"))+"}\n"+
		`{"raw":`+read(t, "../../provider/langgraph/testdata/state.json")+"}", "")
	for row, want := range map[int]string{1: "user assistant", 3: "user assistant tool assistant", 4: "user assistant tool assistant"} {
		messages, err := rowtrace.Read(job.Input, row, "")
		var roles []string
		for _, message := range messages {
			roles = append(roles, string(message.Role))
		}
		equal(t, []any{strings.Join(roles, " "), err}, "["+want+" <nil>]")
	}
	for row, want := range map[int]string{0: "count from 1", 2: "op_error: boom", 5: "it has 4"} {
		_, err := rowtrace.Read(job.Input, row, "")
		mentions(t, err, want)
	}
	_, err := rowtrace.Read(job.Input, 1, "trac")
	mentions(t, err, `did you mean "trace"`)
}
