// Package knowledge is the toolset that searches a user's documents and cites
// them. It is no API: see the package builtin.
package knowledge

import (
	"context"
	"strings"

	"github.com/mark3labs/mcp-go/server"

	"github.com/triptych/triptych/mcpconn/builtin/internal/tool"
	"github.com/triptych/triptych/mcpconn/builtin/manifest"
	"github.com/triptych/triptych/mcpconn/builtin/search"
)

// maxDocumentBytes limits the text of one document.
const maxDocumentBytes = 16 << 20

// A Base is a named set of documents.
type Base struct {
	Name      string `json:"name"`
	Documents int    `json:"documents"`
	Passages  int    `json:"passages"`
}

// A Draft is a document to add. It replaces one of the same name.
type Draft struct {
	Name    string `json:"name"`
	Content string `json:"content"`
	Format  Format `json:"format,omitempty"` // by default, from the name's extension
	// Origin and Digest are the sender's own: where the file is, and a hash that tells when it changes.
	Origin string `json:"origin,omitempty"`
	Digest string `json:"digest,omitempty"`
}

// A Document is one that was added.
type Document struct {
	ID       int64  `json:"id"`
	Name     string `json:"name"`
	Passages int    `json:"passages"`
	Origin   string `json:"origin,omitempty"`
	Digest   string `json:"digest,omitempty"`
}

// A Passage is a piece of a document, with its place.
type Passage struct {
	Base    string  `json:"knowledge"`
	Source  string  `json:"source"` // the document's name
	Heading string  `json:"heading,omitempty"`
	Page    int     `json:"page,omitempty"`
	Line    int     `json:"line,omitempty"`
	EndLine int     `json:"end_line,omitempty"`
	Content string  `json:"content"`
	Score   float64 `json:"score"`
}

// A Service keeps knowledge bases, here or on a backend.
type Service interface {
	Add(ctx context.Context, base string, draft Draft) (Document, error)
	// Embed does a step of [search.Engine.Embed].
	Embed(ctx context.Context, base string) (search.Backlog, error)
	Search(ctx context.Context, bases []string, query search.Query) (search.Results[Passage], error)
	List(ctx context.Context) ([]Base, error)
	Documents(ctx context.Context, base string) ([]Document, error)
	RemoveDocument(ctx context.Context, base string, id int64) error
	Remove(ctx context.Context, base string) error
}

// Tools returns knowledge.search and knowledge.query over the given bases.
func Tools(service Service, bases []string, model Model) []server.ServerTool {
	documents := "the user's documents"
	if len(bases) > 0 {
		documents += " (" + strings.Join(bases, ", ") + ")"
	}
	return []server.ServerTool{
		search.Tool(manifest.KnowledgeSearch, "Search "+documents+". Gives passages with their sources.",
			func(ctx context.Context, query search.Query) (search.Results[Passage], error) {
				return service.Search(ctx, bases, query)
			}),
		tool.New(tool.Spec{
			Tool:        manifest.KnowledgeQuery,
			Description: "Answer a question from " + documents + ", citing the sources.",
			Schema:      `{"type":"object","properties":{"question":{"type":"string"}},"required":["question"]}`,
		}, func(ctx context.Context, args *tool.Arguments) (Answer, error) {
			question := args.String("question")
			if args.Err != nil {
				return Answer{}, args.Err
			}
			return Ask(ctx, service, model, bases, search.Query{Text: question})
		}),
	}
}
