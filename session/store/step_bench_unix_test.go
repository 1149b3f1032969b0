//go:build unix

package store

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/mark3labs/mcp-go/client"
	"github.com/mark3labs/mcp-go/mcp"
	"github.com/mark3labs/mcp-go/server"
	"github.com/openai/openai-go/v3"
	"github.com/openai/openai-go/v3/option"

	"github.com/triptych/triptych/mcpconn"
	"github.com/triptych/triptych/provider"
	"github.com/triptych/triptych/session"
)

// A turn reads 20 results of 10 kB, which nearly fill a window of 64,000 tokens.
const (
	turnSteps       = 20
	farEndsVariable = "TRIPTYCH_BENCH_FAR_ENDS"
)

func init() {
	if os.Getenv(farEndsVariable) != "" {
		serveFarEnds()
		os.Exit(0)
	}
}

// serveFarEnds is a model and an MCP server in a process of their own, so that their work is not counted.
func serveFarEnds() {
	dice := rand.NewZipf(rand.New(rand.NewPCG(1, 2)), 1.1, 2, 50_000)
	tools := server.NewMCPServer("docs", "1")
	tools.AddTool(mcp.NewTool("doc"), func(context.Context, mcp.CallToolRequest) (*mcp.CallToolResult, error) {
		return mcp.NewToolResultText(prose(dice, 3000)[:10_000]), nil
	})
	routes := http.NewServeMux()
	routes.Handle("/mcp", server.NewStreamableHTTPServer(tools))
	routes.HandleFunc("/chat/completions", func(w http.ResponseWriter, r *http.Request) {
		choice := `"delta":{"role":"assistant","content":"Done."},"finish_reason":"stop"`
		if n := bytes.Count(must(io.ReadAll(r.Body)), []byte(`"tool_call_id"`)); n < turnSteps {
			choice = fmt.Sprintf(`"delta":{"role":"assistant","tool_calls":[{"index":0,"id":"c%d","type":"function",`+
				`"function":{"name":"doc","arguments":"{}"}}]},"finish_reason":"tool_calls"`, n)
		}
		w.Header().Set("Content-Type", "text/event-stream")
		fmt.Fprintf(w, "data: {\"id\":\"1\",\"choices\":[{\"index\":0,%s}]}\n\ndata: [DONE]\n\n", choice)
	})
	fmt.Println(httptest.NewServer(routes).URL)
	_, _ = io.Copy(io.Discard, os.Stdin)
}

func startFarEnds(b *testing.B) (url string) {
	cmd := exec.Command(os.Args[0])
	cmd.Env = append(os.Environ(), farEndsVariable+"=1")
	stdin, stdout := must(cmd.StdinPipe()), must(cmd.StdoutPipe())
	check(b, cmd.Start())
	b.Cleanup(func() {
		stdin.Close()
		check(b, cmd.Wait())
	})
	return strings.TrimSpace(must(bufio.NewReader(stdout).ReadString('\n')))
}

// bareLoop returns a turn as the two libraries' own examples would write it.
func bareLoop(b *testing.B, url string) func() {
	ctx, model := b.Context(), openai.NewClient(option.WithBaseURL(url), option.WithAPIKey("none"))
	tools := must(client.NewStreamableHttpClient(url + "/mcp"))
	b.Cleanup(func() { tools.Close() })
	must(tools.Initialize(ctx, mcp.InitializeRequest{}))
	return func() {
		request := openai.ChatCompletionNewParams{
			Model: "m", Messages: []openai.ChatCompletionMessageParamUnion{openai.UserMessage("Read.")},
			Tools: []openai.ChatCompletionToolUnionParam{openai.ChatCompletionFunctionTool(openai.FunctionDefinitionParam{Name: "doc"})},
		}
		for {
			var reply openai.ChatCompletionAccumulator
			stream := model.Chat.Completions.NewStreaming(ctx, request)
			for stream.Next() {
				reply.AddChunk(stream.Current())
			}
			check(b, stream.Err())
			message := reply.Choices[0].Message
			if len(message.ToolCalls) == 0 {
				return
			}
			call := message.ToolCalls[0]
			result := must(tools.CallTool(ctx, mcp.CallToolRequest{Params: mcp.CallToolParams{Name: call.Function.Name, Arguments: json.RawMessage(call.Function.Arguments)}}))
			request.Messages = append(request.Messages, message.ToParam(), openai.ToolMessage(mcp.GetTextFromContent(result.Content[0]), call.ID))
		}
	}
}

func storedLoop(b *testing.B, url string) func() {
	s, hub := newStore(b), mcpconn.NewHub(mcpconn.Options{})
	b.Cleanup(func() { hub.Close() })
	check(b, hub.Add(mcpconn.Server{Name: "docs", URL: url + "/mcp"}))
	agent := session.Agent{
		Model: must(provider.New(provider.Config{Model: "m", BaseURL: url})), Hub: hub,
		Rules: session.Rules{AllowAll: true}, MaxIterations: turnSteps + 1,
	}
	return func() { must(converse(s, NewChat(""), agent).Chat(b.Context(), "Read.")) }
}

func processorTime(work func()) time.Duration {
	used := func() time.Duration {
		var usage syscall.Rusage
		_ = syscall.Getrusage(syscall.RUSAGE_SELF, &usage)
		return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
	}
	before := used()
	work()
	return used() - before
}

// BenchmarkAStep compares the processor time of our loop, with the store on, to a bare one's.
func BenchmarkAStep(b *testing.B) {
	url := startFarEnds(b)
	bare, stored := bareLoop(b, url), storedLoop(b, url)
	bare()
	stored()
	var bareTime, storedTime time.Duration
	for b.Loop() {
		bareTime += processorTime(bare)
		storedTime += processorTime(stored)
	}
	b.ReportMetric(bareTime.Seconds()*1000/float64(b.N*turnSteps), "bare-ms/step")
	b.ReportMetric(storedTime.Seconds()*1000/float64(b.N*turnSteps), "stored-ms/step")
	b.ReportMetric(float64(storedTime)/float64(bareTime), "times-bare")
}
