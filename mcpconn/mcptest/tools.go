package mcptest

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/mark3labs/mcp-go/mcp"
	"github.com/mark3labs/mcp-go/server"
)

// pixel is a PNG of one pixel.
const pixel = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNkYPhfDwAChwGA60e6kgAAAABJRU5ErkJggg=="

func serveStdio() {
	s := newMCP()
	s.AddTool(tool("crash", "Exits at once.", ""), func(context.Context, mcp.CallToolRequest) (*mcp.CallToolResult, error) {
		fmt.Fprintln(os.Stderr, "crashing as asked")
		os.Exit(3)
		return nil, nil
	})
	if err := server.ServeStdio(s, server.WithWorkerPoolSize(32)); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
	os.Exit(0)
}

func newMCP(options ...server.ServerOption) *server.MCPServer {
	s := server.NewMCPServer("mcptest", "1.0", append(options,
		server.WithInstructions("A server for tests."),
		server.WithToolCapabilities(true), server.WithResourceCapabilities(true, true), server.WithPromptCapabilities(true),
		server.WithLogging(), server.WithCompletions(), server.WithPromptCompletionProvider(names{}))...)

	simple := func(t mcp.Tool, answer func(mcp.CallToolRequest) *mcp.CallToolResult) {
		s.AddTool(t, func(_ context.Context, request mcp.CallToolRequest) (*mcp.CallToolResult, error) {
			return answer(request), nil
		})
	}
	simple(tool("echo", "Repeats a message.", fields("message", "string")), ran)
	simple(tool("dp-set", "Writes a data point.", fields("point", "string", "value", "number")), ran)
	simple(tool("fail", "Always fails.", ""), func(mcp.CallToolRequest) *mcp.CallToolResult {
		return mcp.NewToolResultError("valve is stuck")
	})
	simple(tool("flood", "Returns much text.", fields("size", "integer")), func(r mcp.CallToolRequest) *mcp.CallToolResult {
		return mcp.NewToolResultText("HEAD " + strings.Repeat("lorem ipsum 1\n", r.GetInt("size", 0)/14) + " TAIL")
	})
	simple(tool("structured", "Reads a temperature.", ""), func(mcp.CallToolRequest) *mcp.CallToolResult {
		return &mcp.CallToolResult{Content: []mcp.Content{}, StructuredContent: map[string]float64{"celsius": 21.5}}
	})
	simple(tool("image", "Returns a picture.", ""), func(mcp.CallToolRequest) *mcp.CallToolResult {
		return &mcp.CallToolResult{Content: []mcp.Content{mcp.NewImageContent(pixel, "image/png")}}
	})
	simple(tool("getenv", "Reads a variable.", fields("name", "string")), func(r mcp.CallToolRequest) *mcp.CallToolResult {
		return mcp.NewToolResultText("value=" + cmp.Or(os.Getenv(r.GetString("name", "")), "unset"))
	})
	simple(tool("elicit", "Asks the user's name.", ""), elicit)
	simple(tool("sample", "Asks a model.", fields("prompt", "string")), sample)
	s.AddTool(tool("nap", "Sleeps.", `{"type":"object","properties":{"seconds":{"type":"number"},"steps":{"type":"integer"}},"required":["seconds"]}`), nap)

	read := func(_ context.Context, r mcp.ReadResourceRequest) ([]mcp.ResourceContents, error) {
		return []mcp.ResourceContents{mcp.TextResourceContents{URI: r.Params.URI, MIMEType: "text/plain", Text: "contents of " + r.Params.URI}}, nil
	}
	s.AddResource(mcp.NewResource("test://manual", "manual", mcp.WithResourceDescription("The manual.")), read)
	s.AddResourceTemplate(mcp.NewResourceTemplate("test://points/{point}", "point"), read)
	s.AddPrompt(mcp.NewPrompt("greet", mcp.WithPromptDescription("Greets someone."), mcp.WithArgument("name", mcp.RequiredArgument())),
		func(_ context.Context, r mcp.GetPromptRequest) (*mcp.GetPromptResult, error) {
			text := mcp.NewTextContent("Say hello to " + r.Params.Arguments["name"] + ".")
			return mcp.NewGetPromptResult("", []mcp.PromptMessage{mcp.NewPromptMessage(mcp.RoleUser, text)}), nil
		})
	return s
}

func tool(name, description, schema string) mcp.Tool {
	return mcp.NewToolWithRawSchema(name, description, json.RawMessage(cmp.Or(schema, `{"type":"object","properties":{}}`)))
}

// fields makes the schema of required arguments from their names and types in turn.
func fields(pairs ...string) string {
	var properties, required []string
	for pair := range slices.Chunk(pairs, 2) {
		properties = append(properties, fmt.Sprintf(`%q:{"type":%q}`, pair[0], pair[1]))
		required = append(required, fmt.Sprintf("%q", pair[0]))
	}
	return fmt.Sprintf(`{"type":"object","properties":{%s},"required":[%s]}`, strings.Join(properties, ","), strings.Join(required, ","))
}

func arguments(request mcp.CallToolRequest) json.RawMessage {
	return slices.Clone(request.Params.RawArguments)
}

func ran(r mcp.CallToolRequest) *mcp.CallToolResult {
	return mcp.NewToolResultText(fmt.Sprintf("ran %s with %s", r.Params.Name, arguments(r)))
}

func nap(ctx context.Context, r mcp.CallToolRequest) (*mcp.CallToolResult, error) {
	steps := max(r.GetInt("steps", 1), 1)
	for step := 1; step <= steps; step++ {
		select {
		case <-time.After(time.Duration(r.GetFloat("seconds", 0) / float64(steps) * float64(time.Second))):
		case <-ctx.Done():
			return nil, ctx.Err()
		}
		if step < steps && r.Params.Meta != nil {
			progress := map[string]any{"progressToken": r.Params.Meta.ProgressToken, "progress": step, "total": steps, "message": "napping"}
			if err := server.ServerFromContext(ctx).SendNotificationToClient(ctx, "notifications/progress", progress); err != nil {
				return nil, err
			}
		}
	}
	return ran(r), nil
}

func elicit(r mcp.CallToolRequest) *mcp.CallToolResult {
	if answer := server.ElicitationResponse(r.Params.InputResponses, "who"); answer != nil {
		content, _ := json.Marshal(answer.Content) // it came as JSON
		return mcp.NewToolResultText(fmt.Sprintf("%s %s", answer.Action, content))
	}
	form := mcp.ElicitationParams{Message: "What is your name?", RequestedSchema: json.RawMessage(fields("name", "string"))}
	return server.NewInputRequestBuilder("").Elicit("who", form).ToolResult()
}

func sample(r mcp.CallToolRequest) *mcp.CallToolResult {
	if answer := server.SamplingResponse(r.Params.InputResponses, "reply"); answer != nil {
		return mcp.NewToolResultText("the model said " + mcp.GetTextFromContent(answer.Content))
	}
	message := mcp.SamplingMessage{Role: mcp.RoleUser, Content: mcp.NewTextContent(r.GetString("prompt", ""))}
	return server.NewInputRequestBuilder("").Sample("reply", mcp.CreateMessageParams{Messages: []mcp.SamplingMessage{message}, MaxTokens: 100}).ToolResult()
}

type names struct{}

func (names) CompletePromptArgument(_ context.Context, _ string, argument mcp.CompleteArgument, _ mcp.CompleteContext) (*mcp.Completion, error) {
	isOther := func(name string) bool { return !strings.HasPrefix(name, argument.Value) }
	return &mcp.Completion{Values: slices.DeleteFunc([]string{"Ada", "Alan"}, isOther)}, nil
}
