// Package tool holds what the built-in MCP servers share.
package tool

import (
	"context"
	"encoding/json"
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/mark3labs/mcp-go/mcp"
	"github.com/mark3labs/mcp-go/server"

	"github.com/triptych/triptych/mcpconn/builtin/manifest"
	"github.com/triptych/triptych/provider/base/jsontext"
)

// A Spec describes a tool to a model.
type Spec struct {
	manifest.Tool
	Description       string
	Schema            string
	Writes, OpenWorld bool
}

// New makes a tool of run. A string is the result's text, any other value is
// sent as JSON, and an error is the tool's own failure.
func New[Out any](spec Spec, run func(context.Context, *Arguments) (Out, error)) server.ServerTool {
	definition := mcp.NewToolWithRawSchema(spec.Name, spec.Description, json.RawMessage(spec.Schema))
	definition.Annotations = mcp.ToolAnnotation{
		ReadOnlyHint:    new(!spec.Writes),
		DestructiveHint: new(spec.Writes && spec.OpenWorld),
		OpenWorldHint:   new(spec.OpenWorld),
	}
	return server.ServerTool{Tool: definition, Handler: func(ctx context.Context, request mcp.CallToolRequest) (*mcp.CallToolResult, error) {
		out, err := run(ctx, &Arguments{values: request.GetArguments(), meta: request.Params.Meta})
		if err != nil {
			return mcp.NewToolResultError(err.Error()), nil //nolint:nilerr // The model is to read it.
		}
		if text, ok := any(out).(string); ok {
			return mcp.NewToolResultText(text), nil
		}
		text, err := jsontext.Marshal(out)
		return mcp.NewToolResultText(string(text)), err
	}}
}

// Server returns an MCP server that offers tools.
func Server(name string, tools []server.ServerTool, options ...server.ServerOption) *server.MCPServer {
	s := server.NewMCPServer(name, "1", append(options, server.WithToolCapabilities(false), server.WithRecovery())...)
	s.AddTools(tools...)
	return s
}

// NeedsApproval returns a server's approval rule, which follows the manifest.
// NamesSecret may be nil if none of the server's tools reads files.
func NeedsApproval(namesSecret func(arguments json.RawMessage) bool) func(string, json.RawMessage) bool {
	return func(name string, arguments json.RawMessage) bool {
		declared, _ := manifest.Find(name)
		if declared.Approval == manifest.ForSecrets && namesSecret != nil {
			return namesSecret(arguments)
		}
		return declared.Approval != manifest.NeverNeeded
	}
}

// Arguments reads a call's arguments, accepting the mistakes that small models make, such as "3" for 3. Check Err
// after reading them all.
type Arguments struct {
	values map[string]any
	meta   *mcp.Meta
	Err    error
}

func (a *Arguments) fail(format string, args ...any) {
	if a.Err == nil {
		a.Err = fmt.Errorf(format, args...)
	}
}

// String returns a required argument.
func (a *Arguments) String(name string) string {
	switch value := a.values[name].(type) {
	case string:
		return value
	case float64:
		return strconv.FormatFloat(value, 'f', -1, 64)
	case nil:
		a.fail("the argument %q is required", name)
	default:
		a.fail("the argument %q must be a string", name)
	}
	return ""
}

// Optional returns an argument that may be left out, or "".
func (a *Arguments) Optional(name string) string {
	if a.values[name] == nil {
		return ""
	}
	return a.String(name)
}

// Int returns an optional whole number, or 0.
func (a *Arguments) Int(name string) int {
	if a.values[name] == nil {
		return 0
	}
	n, err := strconv.ParseFloat(fmt.Sprint(a.values[name]), 64)
	if err != nil || n != math.Trunc(n) {
		a.fail("the argument %q must be a whole number", name)
		return 0
	}
	return int(max(min(n, math.MaxInt32), math.MinInt32))
}

// Strings returns an optional list, which may also be one string with commas.
func (a *Arguments) Strings(name string) (list []string) {
	switch value := a.values[name].(type) {
	case nil:
	case string:
		if json.Unmarshal([]byte(value), &list) != nil {
			list = strings.Split(value, ",")
		}
	case []any:
		for _, item := range value {
			list = append(list, fmt.Sprint(item))
		}
	default:
		a.fail("the argument %q must be a list of strings", name)
	}
	return list
}
