package mcpconn

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
)

// OpenHub returns a hub once all its servers are ready, or the errors of those
// that are not. To go on without such servers, use [NewHub] and [Hub.Add].
func OpenHub(ctx context.Context, options Options, servers ...Server) (*Hub, error) {
	hub := NewHub(options)
	for _, server := range servers {
		if err := hub.Add(server); err != nil {
			return nil, errors.Join(err, hub.Close())
		}
	}
	hub.Wait(ctx)
	err := ctx.Err()
	for _, status := range hub.Servers() {
		if status.Err != nil {
			err = errors.Join(err, fmt.Errorf("%s: %w", status.Name, status.Err))
		}
	}
	if err != nil {
		return nil, errors.Join(err, hub.Close())
	}
	return hub, nil
}

// Tools returns the server's tools that can be called, with aliases that every provider takes.
func (c *Conn) Tools() []Tool {
	var tools []Tool
	for _, tool := range c.Status().Tools {
		if tool.Problem == "" {
			tools = append(tools, tool)
		}
	}
	named := make([]*Tool, len(tools))
	for i := range tools {
		named[i] = &tools[i]
	}
	assignAliases(named)
	return tools
}

// CallText is [Conn.Call] for callers who want only the text. Tool is a name or
// an alias, and arguments anything that marshals to a JSON object, or nil. The
// tool's own failure is a [*ToolError].
func (c *Conn) CallText(ctx context.Context, tool string, arguments any) (string, error) {
	call := Call{Tool: tool}
	for _, known := range c.Tools() {
		if known.Alias == tool {
			call.Tool = known.Name
		}
	}
	if arguments != nil {
		var err error
		if call.Arguments, err = json.Marshal(arguments); err != nil {
			return "", err
		}
	}
	result, err := c.Call(ctx, call)
	switch {
	case err != nil:
		return "", err
	case result.IsError:
		return "", &ToolError{Message: result.Text()}
	}
	return result.Text(), nil
}

// A ToolError is a tool's own report that it failed.
type ToolError struct{ Message string }

func (e *ToolError) Error() string { return e.Message }
