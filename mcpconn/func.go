package mcpconn

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/google/jsonschema-go/jsonschema"
	"github.com/mark3labs/mcp-go/mcp"
	"github.com/mark3labs/mcp-go/server"
	"github.com/tidwall/gjson"

	"github.com/triptych/triptych/mcpconn/internal/wire"
)

// FuncTool is a Go function as a tool.
type FuncTool struct {
	tool server.ServerTool
	err  error
}

// Func makes a tool of fn. The schema comes from In, a struct: a field is
// required unless its json tag has omitempty or omitzero, and its jsonschema tag
// describes it. Arguments are checked against the schema first. A string is
// returned as it is and any other Out as JSON; an error is the tool's failure.
func Func[In, Out any](name, description string, fn func(context.Context, In) (Out, error)) FuncTool {
	schema, err := jsonschema.For[In](nil)
	var resolved *jsonschema.Resolved
	if err == nil {
		resolved, err = schema.Resolve(nil)
	}
	if err == nil && schemaProblem(gjson.ParseBytes(wire.JSON(schema))) != "" {
		err = errors.New("its arguments must be a struct or a map")
	}
	if err != nil {
		return FuncTool{err: fmt.Errorf("tool %s: %w", name, err)}
	}
	handler := func(ctx context.Context, request mcp.CallToolRequest) (*mcp.CallToolResult, error) {
		var in In
		if err := errors.Join(resolved.Validate(request.Params.Arguments), request.BindArguments(&in)); err != nil {
			return mcp.NewToolResultError("bad arguments: " + firstLine(err.Error())), nil
		}
		out, err := fn(ctx, in)
		if err != nil {
			return mcp.NewToolResultError(err.Error()), nil
		}
		if text, ok := any(out).(string); ok {
			return mcp.NewToolResultText(text), nil
		}
		data, err := json.Marshal(out)
		if err != nil {
			return nil, err
		}
		return mcp.NewToolResultStructured(json.RawMessage(data), string(data)), nil
	}
	return FuncTool{tool: server.ServerTool{Tool: mcp.NewToolWithRawSchema(name, description, wire.JSON(schema)), Handler: handler}}
}

// FuncServer makes an in-process server of Go functions. Being the program's
// own, they need no approval unless the server's NeedsApproval is changed.
func FuncServer(name string, tools ...FuncTool) Server {
	s := Server{
		Name:          name,
		InProcess:     server.NewMCPServer(name, "1", server.WithToolCapabilities(false)),
		NeedsApproval: func(string, json.RawMessage) bool { return false },
	}
	for _, t := range tools {
		if t.err != nil {
			s.Problem = errors.Join(s.Problem, t.err)
			continue
		}
		s.InProcess.AddTools(t.tool)
	}
	return s
}
