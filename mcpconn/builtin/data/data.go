// Package data is the toolset that queries a user's tables. It is no API: see
// the package builtin.
package data

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"strings"

	"github.com/mark3labs/mcp-go/server"

	"github.com/triptych/triptych/mcpconn/builtin/internal/tool"
	"github.com/triptych/triptych/mcpconn/builtin/manifest"
	"github.com/triptych/triptych/mcpconn/builtin/search"
	"github.com/triptych/triptych/provider/base/table"
)

// A Set is a named table.
type Set struct {
	Name    string   `json:"name"`
	Rows    int      `json:"rows"`
	Columns []Column `json:"columns"`
}

// A Column is one column of a set.
type Column struct {
	Name string     `json:"name"`
	Type table.Type `json:"type"`
	Unit string     `json:"unit,omitempty"`
}

// A File is a table to import. Its rows take the place of those that came from
// the same origin or the same bytes, so that adding a file again doubles nothing.
type File struct {
	Name    string // for messages; its extension hints at the format
	Origin  string // where it is on the sender's machine, if anywhere
	Content *io.SectionReader
	Options table.Options
	Replace bool // drop all of the set's rows and columns first
	// Progress, if set, is told how much of the work is done, from 0 to 1.
	Progress func(fraction float64)
}

// Imported says what an import did.
type Imported struct {
	Inserted int      `json:"inserted"`
	Replaced int      `json:"replaced,omitempty"` // rows that the new ones took the place of
	Notes    []string `json:"notes,omitempty"`
}

// A Table is the result of a query.
type Table struct {
	Columns   []string            `json:"columns"`
	Rows      [][]json.RawMessage `json:"rows"`
	Truncated bool                `json:"truncated,omitempty"`
	Note      string              `json:"note,omitempty"`
}

// A Hit is a row that a search found.
type Hit struct {
	Set   string          `json:"data"`
	Row   json.RawMessage `json:"row"` // an object, in the order of the columns
	Score float64         `json:"score"`
}

// A Service keeps data sets, here or on a backend. A write that fails changes nothing.
type Service interface {
	Import(ctx context.Context, set string, file File) (Imported, error)
	// Embed does a step of [search.Engine.Embed].
	Embed(ctx context.Context, set string) (search.Backlog, error)
	// Query runs one read-only statement, in which each of the sets is a table. A limit of 0 means the default.
	Query(ctx context.Context, sets []string, query string, limit int) (Table, error)
	Search(ctx context.Context, sets []string, query search.Query) (search.Results[Hit], error)
	// List describes the named sets, or all if none is named.
	List(ctx context.Context, sets ...string) ([]Set, error)
	Remove(ctx context.Context, set string) error
}

// Tools returns data.query and data.search over the given sets.
func Tools(service Service, sets []string) []server.ServerTool {
	named := make([]Set, len(sets))
	for i, name := range sets {
		named[i].Name = name
	}
	return []server.ServerTool{
		tool.New(tool.Spec{
			Tool:        manifest.DataQuery,
			Description: Describe(named),
			Schema:      `{"type":"object","properties":{"query":{"type":"string","description":"One SELECT statement"}},"required":["query"]}`,
		}, func(ctx context.Context, args *tool.Arguments) (Table, error) {
			query, limit := args.String("query"), args.Int("limit")
			if args.Err != nil {
				return Table{}, args.Err
			}
			return service.Query(ctx, sets, query, limit)
		}),
		search.Tool(manifest.DataSearch, "Find rows of the user's tables by what they say. To count, sum or filter, use SQL instead.",
			func(ctx context.Context, query search.Query) (search.Results[Hit], error) {
				return service.Search(ctx, sets, query)
			}),
	}
}

// Describe tells a model what it can query.
func Describe(sets []Set) string {
	return "Run one read-only SQLite statement on the user's tables.\n" + schemaOf(sets)
}

func schemaOf(sets []Set) string {
	lines := make([]string, len(sets))
	for i, set := range sets {
		lines[i] = "Table " + quote(set.Name)
		if len(set.Columns) == 0 {
			continue
		}
		columns := make([]string, len(set.Columns))
		for j, c := range set.Columns {
			columns[j] = quote(c.Name) + " " + c.meaning()
		}
		lines[i] += fmt.Sprintf(" (rows: %d): %s", set.Rows, strings.Join(columns, ", "))
	}
	return strings.Join(lines, "\n")
}

func (c Column) meaning() string {
	switch {
	case c.Type == table.Boolean:
		return "boolean (1 or 0)"
	case c.Type == table.Date:
		return "date (ISO 8601 text)"
	case c.Unit != "":
		return fmt.Sprintf("%s (in %s)", c.Type, c.Unit)
	}
	return string(c.Type)
}

func quote(name string) string { return `"` + strings.ReplaceAll(name, `"`, `""`) + `"` }
