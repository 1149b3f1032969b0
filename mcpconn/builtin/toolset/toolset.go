// Package toolset puts the three toolsets together, on this machine or on a
// backend, and offers them as MCP servers. It is no API: see the package builtin.
package toolset

import (
	"cmp"
	"context"
	"errors"
	"path/filepath"
	"slices"
	"time"

	"github.com/mark3labs/mcp-go/mcp"
	"github.com/mark3labs/mcp-go/server"

	"github.com/triptych/triptych/mcpconn"
	"github.com/triptych/triptych/mcpconn/builtin/backend"
	"github.com/triptych/triptych/mcpconn/builtin/data"
	"github.com/triptych/triptych/mcpconn/builtin/internal/dbdir"
	"github.com/triptych/triptych/mcpconn/builtin/internal/tool"
	"github.com/triptych/triptych/mcpconn/builtin/knowledge"
	"github.com/triptych/triptych/mcpconn/builtin/manifest"
	"github.com/triptych/triptych/mcpconn/builtin/memory"
	"github.com/triptych/triptych/mcpconn/builtin/search"
)

const (
	// describeTimeout is how long a list of tools waits to learn the tables' columns.
	describeTimeout = 3 * time.Second
	// answerTimeout allows for knowledge.query, which waits for a model.
	answerTimeout = 5 * time.Minute
)

// Stores are the toolsets in one folder.
type Stores struct {
	Memory    *memory.Store
	Knowledge *knowledge.Store
	Data      *data.Store
}

// Options are the stores' settings. The zero value works.
type Options struct {
	Engine search.Engine
	Warn   func(text string)
	Quota  int64 // the bytes that they may hold together; 0 is no limit
}

// Open returns the stores under dir. It touches no file until one is used.
func Open(dir string, options Options) *Stores {
	var quota *dbdir.Quota
	if options.Quota > 0 {
		quota = &dbdir.Quota{Dir: dir, Bytes: options.Quota}
	}
	place := func(folder string) dbdir.Place {
		return dbdir.Place{Dir: filepath.Join(dir, folder), Warn: options.Warn, Quota: quota}
	}
	return &Stores{
		memory.NewStore(place("memory"), options.Engine),
		knowledge.NewStore(place("knowledge"), options.Engine),
		data.NewStore(place("data"), options.Engine),
	}
}

// Close closes the stores' files.
func (s *Stores) Close() error {
	return errors.Join(s.Memory.Close(), s.Knowledge.Close(), s.Data.Close())
}

// Services are the toolsets, wherever they run.
type Services struct {
	Memory    memory.Service
	Knowledge knowledge.Service
	Data      data.Service
	Location  string // the backend's address, if they run there
	Model     knowledge.Model
	Timeout   time.Duration // of a tool call; 0 means the default
}

// Services returns the stores as services.
func (s *Stores) Services() Services {
	return Services{Memory: s.Memory, Knowledge: s.Knowledge, Data: s.Data}
}

// Remote returns the toolsets of a backend. Their tools are defined here, so a
// model sees the same ones, and a backend that is down only fails their calls.
func Remote(client *backend.Client) Services {
	return Services{Memory: client.Memory(), Knowledge: client.Knowledge(), Data: client.Data(), Location: client.Address()}
}

// CheckNames catches a mistyped base or set at the start, where that takes no request.
func (s Services) CheckNames(ctx context.Context, bases, sets []string) (err error) {
	if local, ok := s.Knowledge.(*knowledge.Store); ok && len(bases) > 0 {
		err = local.Check(ctx, bases)
	}
	if local, ok := s.Data.(*data.Store); ok && len(sets) > 0 {
		err = errors.Join(err, local.Check(ctx, sets))
	}
	return err
}

// MemoryServer offers memory.add and memory.search for one user.
func (s Services) MemoryServer(user string) mcpconn.Server {
	return s.server("memory", memory.Tools(s.Memory, memory.Scope{Name: memory.Default, User: user}), nil)
}

// KnowledgeServer offers knowledge.search and knowledge.query over the bases.
func (s Services) KnowledgeServer(bases []string) mcpconn.Server {
	limit := cmp.Or(s.Timeout, mcpconn.DefaultTimeout)
	tools := knowledge.Tools(s.Knowledge, bases, s.Model)
	// The server's own limit allows for a model, so the search keeps to the usual one by itself.
	find := tools[0].Handler
	tools[0].Handler = func(ctx context.Context, request mcp.CallToolRequest) (*mcp.CallToolResult, error) {
		ctx, cancel := context.WithTimeout(ctx, limit)
		defer cancel()
		return find(ctx, request)
	}
	served := s.server("knowledge", tools, nil)
	served.Timeout = max(answerTimeout, limit)
	return served
}

// DataServer offers data.query and data.search over the sets.
func (s Services) DataServer(sets []string) mcpconn.Server {
	return s.server("data", data.Tools(s.Data, sets), sets)
}

// Tools returns all six tools.
func (s Services) Tools(scope memory.Scope, bases, sets []string) []server.ServerTool {
	return slices.Concat(memory.Tools(s.Memory, scope), knowledge.Tools(s.Knowledge, bases, s.Model), data.Tools(s.Data, sets))
}

// Whole returns all six tools as one server.
func (s Services) Whole(scope memory.Scope, bases, sets []string) *server.MCPServer {
	return s.server("triptych", s.Tools(scope, bases, sets), sets).InProcess
}

// DescribeColumns puts the sets' columns into the description of data.query, if that is among tools.
func (s Services) DescribeColumns(ctx context.Context, tools []mcp.Tool, sets []string) {
	at := slices.IndexFunc(tools, func(t mcp.Tool) bool { return t.Name == manifest.DataQuery.Name })
	if at < 0 || len(sets) == 0 {
		return
	}
	ctx, cancel := context.WithTimeout(ctx, describeTimeout)
	defer cancel()
	if described, err := s.Data.List(ctx, sets...); err == nil { // Else the first call tells why.
		tools[at].Description = data.Describe(described)
	}
}

func (s Services) server(name string, tools []server.ServerTool, sets []string) mcpconn.Server {
	// The columns are looked up when the tools are listed, which happens behind the screen.
	hooks := &server.Hooks{}
	hooks.AddAfterListTools(func(ctx context.Context, _ any, _ *mcp.ListToolsRequest, result *mcp.ListToolsResult) {
		s.DescribeColumns(ctx, result.Tools, sets)
	})
	return mcpconn.Server{
		Name: name, Builtin: true, Location: s.Location,
		InProcess:     tool.Server(name, tools, server.WithHooks(hooks)),
		NeedsApproval: tool.NeedsApproval(nil),
	}
}

// EmbedAll repeats a service's Embed until nothing remains. progress may be nil.
func EmbedAll(ctx context.Context, step func(context.Context, string) (search.Backlog, error), name string, progress func(done, total int)) (all search.Backlog, err error) {
	for {
		backlog, err := step(ctx, name)
		all = search.Backlog{Model: backlog.Model, Embedded: all.Embedded + backlog.Embedded, Remaining: backlog.Remaining}
		if err != nil || all.Remaining == 0 {
			return all, err
		}
		if progress != nil {
			progress(all.Embedded, all.Embedded+all.Remaining)
		}
	}
}
