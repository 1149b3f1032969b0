package mcpconn_test

import (
	"runtime"
	"slices"
	"testing"

	"github.com/triptych/triptych/mcpconn"
	"github.com/triptych/triptych/mcpconn/mcptest"
)

func TestAReconfiguredServerKeepsItsPlaceAndItsFrames(t *testing.T) {
	t.Parallel()
	other := mcptest.New(t).InProcess()
	other.Name = "other"
	hub := mcptest.Hub(t, mcpconn.Options{}, mcptest.Stdio(t), other)
	first := hub.Frames(0)[0]
	for _, revision := range []string{"2024-11-05", "2025-06-18"} { // The second overtakes the first.
		if err := hub.Reconfigure("test", func(s *mcpconn.Server) { s.Protocol = revision }); err != nil {
			t.Fatal(err)
		}
	}
	if _, err := hub.Resolve("test/echo"); err != nil {
		t.Errorf("its tools went away meanwhile: %v", err)
	}
	mustCall(t, hub, "echo", "")
	if s := hub.Servers()[0]; s.Name != "test" || s.Protocol != "2025-06-18" || s.Pinned != s.Protocol || hub.Frames(0)[0] != first {
		t.Errorf("%s speaks %q, pinned to %q\n%s", s.Name, s.Protocol, s.Pinned, lastFrames(hub))
	}

	wantError(t, hub.Reconfigure("tset", func(*mcpconn.Server) {}), `"tset"`, "test")
	wantError(t, hub.Reconfigure("test", func(s *mcpconn.Server) { s.Command = "" }), "needs a command")
	mustCall(t, hub, "echo", "")
}

func TestAServerThatFailsBeforeItReadsIsStartedOnce(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("a pipe does not tell there whether it was read")
	}
	t.Parallel()
	hub := mcptest.Hub(t, mcpconn.Options{}, mcpconn.Server{Name: "test", Command: "sh", Args: []string{"-c", "sleep 0.5; echo SyntaxError >&2; exit 1"}})
	wantError(t, hub.Servers()[0].Err, "exited 1: SyntaxError")
	if said := slices.DeleteFunc(hub.Frames(0), func(f mcpconn.Frame) bool { return f.Kind != mcpconn.FrameStderr }); len(said) != 1 {
		t.Errorf("it was started %d times\n%s", len(said), lastFrames(hub))
	}
}
