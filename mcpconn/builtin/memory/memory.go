// Package memory is the toolset that remembers things about a user across
// chats. It is no API: see the package builtin.
package memory

import (
	"context"
	"time"

	"github.com/mark3labs/mcp-go/server"

	"github.com/triptych/triptych/mcpconn"
	"github.com/triptych/triptych/mcpconn/builtin/internal/tool"
	"github.com/triptych/triptych/mcpconn/builtin/manifest"
	"github.com/triptych/triptych/mcpconn/builtin/search"
)

// Default names the memory that chats use.
const Default = "default"

// A Scope is one user's part of one memory.
type Scope struct{ Name, User string }

// A Draft is something to remember.
type Draft struct {
	Content    string   `json:"content"`
	Tags       []string `json:"tags"`
	Importance *float64 `json:"importance,omitempty"`
}

// An Item is something remembered.
type Item struct {
	ID int64 `json:"id"`
	Draft
	CreatedAt time.Time `json:"created"`
	Duplicate bool      `json:"duplicate,omitempty"` // Add found it there already
	Score     float64   `json:"score,omitempty"`     // in a search's results
}

// A Service keeps memories, here or on a backend. One that nobody has written to is empty.
type Service interface {
	// Add remembers something. If the user has that very text already, it gains the tags.
	Add(ctx context.Context, scope Scope, draft Draft) (Item, error)
	Search(ctx context.Context, scope Scope, query search.Query) (search.Results[Item], error)
	// List returns the items, newest first.
	List(ctx context.Context, scope Scope) ([]Item, error)
	Remove(ctx context.Context, scope Scope, id int64) error
	Clear(ctx context.Context, scope Scope) error
}

// Tools returns memory.add and memory.search.
func Tools(service Service, scope Scope) []server.ServerTool {
	return []server.ServerTool{
		tool.New(tool.Spec{
			Tool:        manifest.MemoryAdd,
			Description: "Remember one lasting fact or preference of the user's for later chats.",
			Schema: `{"type":"object","properties":{"content":{"type":"string","description":"One sentence that stands alone"},` +
				`"tags":{"type":"array","items":{"type":"string"}}},"required":["content"]}`,
			Writes: true,
		}, func(ctx context.Context, args *tool.Arguments) (Item, error) {
			draft := Draft{Content: args.String("content"), Tags: args.Strings("tags")}
			if args.Err != nil {
				return Item{}, args.Err
			}
			return service.Add(ctx, scope.of(ctx), draft)
		}),
		search.Tool(manifest.MemorySearch, "Search what was remembered about the user in earlier chats.",
			func(ctx context.Context, query search.Query) (search.Results[Item], error) {
				return service.Search(ctx, scope.of(ctx), query)
			}),
	}
}

// of gives the scope to the user whom a call is for, if its conversation names one.
func (s Scope) of(ctx context.Context) Scope {
	if user := mcpconn.UserOf(ctx); user != "" {
		s.User = user
	}
	return s
}
