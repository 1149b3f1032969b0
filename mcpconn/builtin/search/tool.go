package search

import (
	"context"

	"github.com/mark3labs/mcp-go/server"

	"github.com/triptych/triptych/mcpconn/builtin/internal/tool"
	"github.com/triptych/triptych/mcpconn/builtin/manifest"
)

// Tool offers a search to a model, with the arguments query and top_k.
func Tool[T any](declared manifest.Tool, description string, find func(context.Context, Query) (Results[T], error)) server.ServerTool {
	return tool.New(tool.Spec{
		Tool:        declared,
		Description: description,
		Schema: `{"type":"object","properties":{"query":{"type":"string"},` +
			`"top_k":{"type":"integer","description":"How many results; 5 by default"}},"required":["query"]}`,
	}, func(ctx context.Context, args *tool.Arguments) (Results[T], error) {
		query := Query{Text: args.String("query"), TopK: args.Int("top_k")}
		if args.Err != nil {
			return Results[T]{}, args.Err
		}
		return find(ctx, query)
	})
}
