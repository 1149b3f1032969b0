package mcpconn_test

import (
	"encoding/json"
	"fmt"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/mark3labs/mcp-go/client"
	"github.com/mark3labs/mcp-go/mcp"

	"github.com/triptych/triptych/mcpconn"
	"github.com/triptych/triptych/mcpconn/mcptest"
)

// BenchmarkCallAgainstBareClient takes turns between a hub and a bare mcp-go
// client, each on its own copy of one stdio server, so that load hits both alike.
func BenchmarkCallAgainstBareClient(b *testing.B) {
	for _, revision := range revisions[3:] {
		for name, c := range map[string][2]string{
			"100B": {"big", `{"size":100}`}, "100kB": {"big", `{"size":100000}`}, "1MB": {"big", `{"size":1000000}`},
			"structured": {"result", `{"content":[],"structuredContent":{"pump":"P2","flow":41.5}}`},
		} {
			b.Run(revision+"/"+name, func(b *testing.B) {
				const tools = `[{"name":"big"},{"name":"result","outputSchema":{"type":"object","properties":{"pump":{"type":"string"},"flow":{"type":"number"}}}}]`
				entry := script{Revision: revision, Tools: tools}.over(b, mcpconn.TransportStdio)
				entry.Env = map[string]string{"API_KEY": "a-secret-to-redact"}
				hub := mcptest.Hub(b, mcpconn.Options{}, entry)
				bare, err := client.NewStdioMCPClient(entry.Command, nil, entry.Args...)
				if err != nil {
					b.Fatal(err)
				}
				defer bare.Close()
				if _, err := bare.Initialize(b.Context(), mcp.InitializeRequest{}); err != nil {
					b.Fatal(err)
				}
				tool, arguments := c[0], json.RawMessage(c[1])
				var ours, theirs []time.Duration
				for b.Loop() {
					start := time.Now()
					_, ourErr := hub.Call(b.Context(), mcpconn.Call{Server: "test", Tool: tool, Arguments: arguments, OnFrame: func(mcpconn.Frame) {}})
					middle := time.Now()
					_, theirErr := bare.CallTool(b.Context(), mcp.CallToolRequest{Params: mcp.CallToolParams{Name: tool, Arguments: arguments}})
					if ourErr != nil || theirErr != nil {
						b.Fatal(ourErr, theirErr)
					}
					ours, theirs = append(ours, middle.Sub(start)), append(theirs, time.Since(middle))
				}
				b.ReportMetric(median(ours), "ns/op")
				b.ReportMetric(median(ours)/median(theirs), "x-bare")
			})
		}
	}
}

func median(times []time.Duration) float64 {
	slices.Sort(times)
	return float64(times[len(times)/2])
}

// twentyServers returns entries that have so many tools in all, half of them under shared names.
func twentyServers(b *testing.B, tools int) (entries []mcpconn.Server) {
	for server := range 20 {
		var list []string
		for i := range tools / 20 {
			list = append(list, fmt.Sprintf(`{"name":"tool-%d-%d","description":"Reads a data point of the plant.","inputSchema":`+
				`{"type":"object","properties":{"point":{"type":"string","description":"Its name."},"hours":{"type":"number"}},"required":["point"]}}`, i, server*(i%2)))
		}
		file := writeFile(b, filepath.Join(b.TempDir(), "tools.json"), "["+strings.Join(list, ",")+"]")
		entry := script{ToolsFile: file}.over(b, mcpconn.TransportStdio)
		entry.Name = fmt.Sprint("server", server)
		entries = append(entries, entry)
	}
	return entries
}

func BenchmarkManyTools(b *testing.B) {
	for _, tools := range []int{1000, 10_000} {
		entries := twentyServers(b, tools)
		b.Run(fmt.Sprint("connect/", tools), func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				hub := mcptest.Hub(b, mcpconn.Options{}, entries...)
				if len(hub.Tools()) != tools {
					b.Fatal(len(hub.Tools()))
				}
				b.StopTimer()
				_ = hub.Close()
				b.StartTimer()
			}
		})
		hub := mcptest.Hub(b, mcpconn.Options{}, entries...)
		b.Run(fmt.Sprint("frame/", tools), func(b *testing.B) {
			for b.Loop() {
				_, _ = hub.Servers(), hub.Tools()
			}
		})
		b.Run(fmt.Sprint("resolve/", tools), func(b *testing.B) {
			for b.Loop() {
				if _, err := hub.Resolve("tool-1-19"); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}

// BenchmarkNotificationFlood shows that the time grows with the flood and the memory kept does not.
func BenchmarkNotificationFlood(b *testing.B) {
	for _, count := range []int{10_000, 100_000} {
		b.Run(fmt.Sprint(count), func(b *testing.B) {
			hub := mcptest.Hub(b, mcpconn.Options{}, script{}.over(b, mcpconn.TransportStdio))
			for b.Loop() {
				mustCall(b, hub, "logs", fmt.Sprintf(`{"times":%d}`, count))
			}
			b.ReportMetric(float64(count*b.N)/b.Elapsed().Seconds(), "notifications/s")
			var memory runtime.MemStats
			runtime.GC()
			runtime.ReadMemStats(&memory)
			b.ReportMetric(float64(memory.HeapAlloc)/1e6, "heap-MB")
		})
	}
}
