//go:build interop

package stories

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"net/http/httptest"
	"os"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/mark3labs/mcp-go/mcp"
	"github.com/mark3labs/mcp-go/server"
	"go.yaml.in/yaml/v3"

	"github.com/triptych/triptych/session"
	"github.com/triptych/triptych/ui/stories/internal/storytest"
)

// An office is the tools and tasks of testdata/office.yaml.
type office struct {
	Tools map[string]struct {
		Does  string
		Takes map[string]string
	}
	Tasks []officeTask
}

type officeTask struct {
	Ask, Tool, Result, Fact string
	With                    map[string]any
}

// isCall compares values with their types, and text in any case.
func (task officeTask) isCall(call mcp.CallToolRequest) bool {
	for name, want := range task.With {
		got := call.GetArguments()[name]
		if !strings.EqualFold(fmt.Sprintf("%#v", got), fmt.Sprintf("%#v", want)) {
			return false
		}
	}
	return call.Params.Name == task.Tool
}

// serve offers every tool, of which only the task's own call succeeds.
func (o office) serve(t *testing.T, task officeTask) (url string, called *atomic.Bool) {
	called = new(atomic.Bool)
	tools := server.NewMCPServer("office", "1")
	for name, tool := range o.Tools {
		properties, required := map[string]map[string]string{}, []string{}
		for _, parameter := range slices.Sorted(maps.Keys(tool.Takes)) {
			key, optional := strings.CutSuffix(parameter, "?")
			if properties[key] = map[string]string{"type": tool.Takes[parameter]}; !optional {
				required = append(required, key)
			}
		}
		schema, err := json.Marshal(map[string]any{"type": "object", "properties": properties, "required": required})
		if err != nil {
			t.Fatal(err)
		}
		tools.AddTool(mcp.NewToolWithRawSchema(name, tool.Does, schema), func(_ context.Context, call mcp.CallToolRequest) (*mcp.CallToolResult, error) {
			if !task.isCall(call) {
				return mcp.NewToolResultError("nothing was found"), nil
			}
			called.Store(true)
			return mcp.NewToolResultText(task.Result), nil
		})
	}
	listener := httptest.NewServer(server.NewStreamableHTTPServer(tools))
	t.Cleanup(listener.Close)
	return listener.URL, called
}

// TestRealTasksAmongSixtyTools gives the counts in docs/performance.md.
func TestRealTasksAmongSixtyTools(t *testing.T) {
	var o office
	text, err := os.ReadFile("testdata/office.yaml")
	if err == nil {
		err = yaml.Unmarshal(text, &o)
	}
	if err != nil {
		t.Fatal(err)
	}
	calls, answers := 0, 0
	for _, task := range o.Tasks {
		url, called := o.serve(t, task)
		ask := storytest.New(t).Spawn("ask", "--json", "--yes", task.Ask, "--mcp", "office="+url, "--tools", "office/*",
			"--model-provider", "ollama", "--api-base", peerVariable(t, "OLLAMA_URL")+"/v1", "--model", "granite", "--context-window", "4096",
			"--reasoning-effort", "off", "--temperature", "0", "--max-tokens", "100", "--max-iterations", "4")
		waitWhile(ask.Running)
		var turn struct {
			Messages session.Messages
			Error    string
		}
		if ask.Wait().JSON(&turn); turn.Error != "" {
			t.Fatalf("%s: %s", task.Ask, turn.Error)
		}
		last := turn.Messages[len(turn.Messages)-1]
		right := called.Load() && last.ToolCallID == "" && strings.Contains(strings.ToLower(last.Content), strings.ToLower(task.Fact))
		if called.Load() {
			calls++
		}
		if right {
			answers++
		}
		t.Logf("right call %v, right answer %v\n%s", called.Load(), right, turn.Messages[1:])
	}
	t.Logf("Of %d tasks among %d tools, %d had the right call and %d also the right answer.", len(o.Tasks), len(o.Tools), calls, answers)
	if answers < len(o.Tasks)/2 {
		t.Error("under half of the tasks were right")
	}
}
