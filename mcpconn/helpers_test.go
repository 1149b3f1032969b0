package mcpconn_test

import (
	"context"
	"fmt"
	"strings"
	"testing"
	"time"

	"go.uber.org/goleak"

	"github.com/triptych/triptych/mcpconn"
)

func TestMain(m *testing.M) {
	serveScriptedIfAsked()
	goleak.VerifyTestMain(m)
}

// patience is how long a test waits for what must happen, on the busiest machine.
const patience = time.Minute

func call(t testing.TB, hub *mcpconn.Hub, tool, arguments string) (*mcpconn.Result, error) {
	t.Helper()
	return hub.Call(t.Context(), mcpconn.Call{Server: hub.Servers()[0].Name, Tool: tool, Arguments: []byte(arguments)})
}

func mustCall(t testing.TB, hub *mcpconn.Hub, tool, arguments string) string {
	t.Helper()
	result, err := call(t, hub, tool, arguments)
	if err != nil {
		t.Fatalf("%s: %v", tool, err)
	}
	return result.Text()
}

// awaitStatus waits until the hub's first server is as wanted.
func awaitStatus(t testing.TB, hub *mcpconn.Hub, holds func(mcpconn.Status) bool) mcpconn.Status {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), patience)
	defer cancel()
	for {
		changed := hub.Changed()
		status := hub.Servers()[0]
		if holds(status) {
			return status
		}
		select {
		case <-changed:
		case <-ctx.Done():
			t.Fatalf("never as wanted: %s, %v, %v\n%s", status.State, status.Err, status.Warnings, lastFrames(hub))
		}
	}
}

func awaitFrame(t testing.TB, hub *mcpconn.Hub, kind mcpconn.FrameKind, text string) mcpconn.Frame {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), patience)
	defer cancel()
	for {
		changed := hub.FramesChanged()
		for _, f := range hub.Frames(0) {
			if f.Kind == kind && strings.Contains(f.Data, text) {
				return f
			}
		}
		select {
		case <-changed:
		case <-ctx.Done():
			t.Fatalf("no %s frame with %q\n%s", kind, text, lastFrames(hub))
		}
	}
}

func wantText(t testing.TB, got string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(got, part) {
			t.Errorf("no %q in %.500q", part, got)
		}
	}
}

func wantError(t testing.TB, err error, parts ...string) {
	t.Helper()
	if err == nil {
		t.Fatalf("no error, want one with %q", parts)
	}
	wantText(t, err.Error(), parts...)
}

func lastFrames(hub *mcpconn.Hub) string {
	var text strings.Builder
	frames := hub.Frames(0)
	for _, f := range frames[max(len(frames)-10, 0):] {
		fmt.Fprintf(&text, "%s %.250q\n", f.Kind, f.Data)
	}
	return text.String()
}
