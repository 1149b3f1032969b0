// Package builtin gives an agent memory, knowledge and data: toolsets that keep
// their contents in a folder on this machine, or on a backend that runs
// `triptych serve`. Each is an [mcpconn.Server], whose calls need no approval.
//
//	toolsets := builtin.Local(dir, builtin.Options{})
//	defer toolsets.Close()
//	err := hub.Add(toolsets.Memory("ada"))
//
// The package native below this one has readfile, webfetch and bash.
package builtin

import (
	"context"
	"net/http"

	"github.com/triptych/triptych/mcpconn"
	"github.com/triptych/triptych/mcpconn/builtin/backend"
	"github.com/triptych/triptych/mcpconn/builtin/data"
	"github.com/triptych/triptych/mcpconn/builtin/errkind"
	"github.com/triptych/triptych/mcpconn/builtin/knowledge"
	"github.com/triptych/triptych/mcpconn/builtin/search"
	"github.com/triptych/triptych/mcpconn/builtin/toolset"
)

// The kinds of failure, for [errors.Is].
var (
	ErrInvalid     error = errkind.Invalid     // a bad name, address or file
	ErrTooLarge    error = errkind.TooLarge    // past a size limit
	ErrDenied      error = errkind.Denied      // the backend's key is missing or wrong
	ErrUnavailable error = errkind.Unavailable // the backend cannot be reached, or is busy
	ErrEmbedding   error = errkind.Upstream    // what was added is stored, but found by its words only so far
)

// An Embedder turns texts into vectors, one for each, in order. A
// provider.Client for an embedding model is one.
type Embedder interface {
	// Name identifies the model. Vectors of different models are never compared.
	Name() string
	Embed(ctx context.Context, texts []string) ([][]float32, error)
}

// Options configure toolsets. The zero value works.
type Options struct {
	// Embedder makes local searches go by meaning as well as by words. A backend has its own.
	Embedder Embedder
	// Answer makes the model call of knowledge.query, unless a backend has a model for it.
	Answer func(ctx context.Context, instructions, prompt string) (string, error)
	// HTTPClient reaches a backend. If nil, it is one that follows no redirect to another origin.
	HTTPClient *http.Client
}

// Toolsets are the memory, knowledge bases and data sets in one place. They are
// safe for concurrent use, by several processes too.
type Toolsets struct {
	services toolset.Services
	stores   *toolset.Stores // nil on a backend
}

// Local returns the toolsets kept in dir, which is made at the first write.
// The command line keeps its own in $XDG_DATA_HOME/triptych.
func Local(dir string, options Options) *Toolsets {
	var engine search.Engine
	if options.Embedder != nil {
		engine = search.Engine{Embedder: options.Embedder, Model: options.Embedder.Name()}
	}
	stores := toolset.Open(dir, toolset.Options{Engine: engine})
	t := &Toolsets{stores.Services(), stores}
	t.services.Model = options.Answer
	return t
}

// Backend returns the toolsets that key has on the server at url. It makes no
// request. A backend that is down fails each call; nothing is kept here instead.
func Backend(url, key string, options Options) (*Toolsets, error) {
	client, err := backend.New(url, key, options.HTTPClient)
	if err != nil {
		return nil, err
	}
	t := &Toolsets{services: toolset.Remote(client)}
	t.services.Model = options.Answer
	return t, nil
}

// Memory returns the server "memory", with memory.add and memory.search for one
// user, or for whichever user a conversation was opened for.
func (t *Toolsets) Memory(user string) mcpconn.Server { return t.services.MemoryServer(user) }

// Knowledge returns the server "knowledge", with knowledge.search and knowledge.query over the named bases.
func (t *Toolsets) Knowledge(base string, more ...string) mcpconn.Server {
	return t.services.KnowledgeServer(append([]string{base}, more...))
}

// Data returns the server "data", with data.query and data.search over the named sets.
func (t *Toolsets) Data(set string, more ...string) mcpconn.Server {
	return t.services.DataServer(append([]string{set}, more...))
}

// AddDocuments brings a knowledge base up to date with files and folders, as
// `triptych knowledge add` does. It returns what it left out, by name, and why:
// whole files, and the damaged pages of a PDF.
func (t *Toolsets) AddDocuments(ctx context.Context, base string, paths ...string) (skipped map[string]string, err error) {
	report, err := knowledge.AddFiles(ctx, t.services.Knowledge, base, paths, nil)
	skipped = map[string]string{}
	for _, skip := range append(report.Skipped, report.Partial...) {
		skipped[skip.Name] = skip.Reason
	}
	if err == nil && report.Kept() > 0 {
		_, err = toolset.EmbedAll(ctx, t.services.Knowledge.Embed, base, nil)
	}
	return skipped, err
}

// AddTable adds the rows of a CSV, TSV, JSON or JSON Lines file to a data set,
// as `triptych data add` does, and returns how many there were.
func (t *Toolsets) AddTable(ctx context.Context, set, path string) (rows int, err error) {
	file, opened, err := data.OpenFile(path)
	if err != nil {
		return 0, err
	}
	defer opened.Close()
	imported, err := t.services.Data.Import(ctx, set, file)
	if err != nil {
		return 0, err
	}
	_, err = toolset.EmbedAll(ctx, t.services.Data.Embed, set, nil)
	return imported.Inserted, err
}

// Close closes the files of local toolsets. Close their servers first.
func (t *Toolsets) Close() error {
	if t.stores == nil {
		return nil
	}
	return t.stores.Close()
}
