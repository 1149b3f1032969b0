package mcpconn_test

import (
	"context"
	"errors"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"github.com/triptych/triptych/mcpconn"
	"github.com/triptych/triptych/mcpconn/mcptest"
)

func taskHub(t *testing.T, far *mcptest.TaskServer, options mcpconn.Options) *mcpconn.Hub {
	return mcptest.Hub(t, options, mcpconn.Server{Name: "test", URL: far.URL})
}

func TestATaskShowsItsStatusAsksOnceAndOutlastsAnOutage(t *testing.T) {
	t.Parallel()
	far, asked := mcptest.NewTaskServer(t), 0
	far.Set(mcptest.TaskWorking, mcptest.TaskWorking, mcptest.TaskOutage, mcptest.TaskAsking, mcptest.TaskAsking, mcptest.TaskDone)
	hub := taskHub(t, far, mcpconn.Options{Elicit: func(ctx context.Context, e mcpconn.Elicitation) (mcpconn.ElicitAnswer, error) {
		asked++
		return acceptForm(ctx, e)
	}})
	var news []string
	result, err := hub.Call(t.Context(), mcpconn.Call{
		Server: "test", Tool: "build",
		OnTask: func(id string) { news = append(news, id) }, OnProgress: func(p mcpconn.Progress) { news = append(news, p.Message) },
	})
	if err != nil {
		t.Fatal(err)
	}
	if want := []string{"job-1", "task working", "compiling 3 of 7", "task waiting for input"}; !slices.Equal(news, want) || result.Text() != "built 7 targets" {
		t.Errorf("%q after %q", result.Text(), news)
	}
	if updates := far.Received("tasks/update"); asked != 1 || len(updates) != 1 {
		t.Fatalf("asked %d times, and sent %q", asked, updates)
	}
	wantText(t, far.Received("tasks/update")[0], `"inputResponses":{"q":{"action":"accept"`)
}

func TestStoppingCancelsATaskButQuittingLeavesItToBeFetched(t *testing.T) {
	t.Parallel()
	far := mcptest.NewTaskServer(t)
	hub := taskHub(t, far, mcpconn.Options{})
	program, quit := context.WithCancel(t.Context())
	defer quit()
	run := func(end func(stop func())) error {
		ctx, stop := context.WithCancel(mcpconn.LeaveTasksRunning(program))
		defer stop()
		_, err := hub.Call(ctx, mcpconn.Call{Server: "test", Tool: "build", OnProgress: func(mcpconn.Progress) { end(stop) }})
		return err
	}
	if err := run(func(stop func()) { stop() }); !errors.Is(err, context.Canceled) || errors.Is(err, mcpconn.ErrMayHaveRun) || len(far.Received("tasks/cancel")) != 1 {
		t.Fatalf("stopped with %v, and sent %q", err, far.Received("tasks/cancel"))
	}
	if err := run(func(func()) { quit() }); !errors.Is(err, mcpconn.ErrMayHaveRun) || len(far.Received("tasks/cancel")) != 1 {
		t.Fatalf("quit with %v, and sent %q", err, far.Received("tasks/cancel"))
	}
	far.Set(mcptest.TaskDone)
	result, err := taskHub(t, far, mcpconn.Options{}).Call(t.Context(), mcpconn.Call{Server: "test", Tool: "build", Task: "job-1"})
	if err != nil || result.Text() != "built 7 targets" || len(far.Received("tools/call")) != 2 {
		t.Errorf("%+v, %v, after the calls %q", result, err, far.Received("tools/call"))
	}
}

func TestTasksThatEndBadly(t *testing.T) {
	t.Parallel()
	far := mcptest.NewTaskServer(t)
	hub := taskHub(t, far, mcpconn.Options{})
	for state, want := range map[string]string{
		`"status":"failed","error":{"code":-32603,"message":"disk full"}`: "failed: disk full (error -32603)",
		`"status":"cancelled","statusMessage":"by an operator"`:           "cancelled: by an operator",
		`"status":"completed"`: "no result",
		`"status":"paused"`:    `"paused"`,
		mcptest.TaskForgotten:  "Task not found",
		`"status":"input_required","inputRequests":{"q":{"method":"sampling/createMessage","params":{}}}`: "declined",
	} {
		far.Set(state)
		_, err := call(t, hub, "build", "")
		wantError(t, err, want)
	}
}

func TestATaskThatAnswersItsPollsOutlastsTheTimeLimit(t *testing.T) {
	t.Parallel()
	far := mcptest.NewTaskServer(t)
	far.Set(append(slices.Repeat([]string{mcptest.TaskWorking}, 28), mcptest.TaskDone)...)
	synctest.Test(t, func(t *testing.T) {
		wantText(t, mustCall(t, hubInMemory(t, mcpconn.Options{Timeout: time.Second}, far, "/mcp"), "build", ""), "built")
	})
}
