package servers

import (
	"context"
	"fmt"
	"testing"

	"github.com/triptych/triptych/mcpconn"
)

// BenchmarkPane compares 1,000 tools on 20 servers, all unfolded, with the 50 that fill a pane.
// Each step is a key and the frame after it.
func BenchmarkPane(b *testing.B) {
	type input struct {
		Point string `json:"point" jsonschema:"the data point to read"`
	}
	for _, count := range []int{1, 20} {
		var servers []mcpconn.Server
		for s := range count {
			var tools []mcpconn.FuncTool
			for t := range 50 {
				tools = append(tools, mcpconn.Func(fmt.Sprintf("read_sensor_%d_%d", s, t), "Reads the latest value of a data point, with its unit and its age.",
					func(context.Context, input) (string, error) { return "", nil }))
			}
			servers = append(servers, mcpconn.FuncServer(fmt.Sprint("plant", s), tools...))
		}
		screen := newBench(b, Options{}, servers...)
		for _, s := range screen.pane.servers {
			screen.pane.fold(row{server: s}, true)
		}
		measure := func(name string, keys ...string) {
			b.Run(fmt.Sprintf("%s/tools=%d", name, 50*count), func(b *testing.B) {
				for i := 0; b.Loop(); i++ {
					if len(keys) > 0 {
						screen.Press(keys[i%len(keys)])
					}
					screen.pane.Lines(70, 46)
				}
			})
		}
		measure("idle")
		measure("move", "down", "up")
		screen.Press("home", "down")
		measure("switch", "space")
		screen.Press("/").Type("unit sens")
		measure("search", "o", "backspace")
	}
}
