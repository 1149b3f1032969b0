package mcpconn_test

import (
	"os"
	"strings"
	"testing"
	"time"

	"github.com/triptych/triptych/mcpconn"
	"github.com/triptych/triptych/mcpconn/mcptest"
)

func TestNoChildOrGrandchildOutlivesItsServer(t *testing.T) {
	waitsForAProcess(t)
	t.Parallel()
	for name, end := range map[string]func(*testing.T, *mcpconn.Hub){
		"closed":  func(_ *testing.T, hub *mcpconn.Hub) { _ = hub.Close() },
		"removed": func(_ *testing.T, hub *mcpconn.Hub) { hub.Remove("test") },
		"crashed": func(t *testing.T, hub *mcpconn.Hub) { _, _ = call(t, hub, "crash", "") },
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			hub := mcptest.Hub(t, mcpconn.Options{}, script{Stubborn: true}.over(t, mcpconn.TransportStdio))
			pids := strings.Fields(mustCall(t, hub, "pids", ""))
			end(t, hub)
			for _, pid := range pids {
				for deadline := time.Now().Add(patience); ; time.Sleep(10 * time.Millisecond) {
					if stat, err := os.ReadFile("/proc/" + pid + "/stat"); err != nil || strings.Contains(string(stat), ") Z ") {
						break
					}
					if time.Now().After(deadline) {
						t.Fatalf("process %s lives on", pid)
					}
				}
			}
		})
	}
}
