package backend

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strconv"

	"github.com/triptych/triptych/mcpconn/builtin/data"
	"github.com/triptych/triptych/mcpconn/builtin/errkind"
	"github.com/triptych/triptych/mcpconn/builtin/knowledge"
	"github.com/triptych/triptych/mcpconn/builtin/memory"
	"github.com/triptych/triptych/mcpconn/builtin/search"
)

// MaxUploadBytes limits a table that is sent to a backend.
const MaxUploadBytes = 2 << 30

// Memory returns the backend's memories.
func (c *Client) Memory() memory.Service { return memories{c} }

// Knowledge returns the backend's knowledge bases.
func (c *Client) Knowledge() knowledge.Service { return bases{c} }

// Data returns the backend's data sets.
func (c *Client) Data() data.Service { return sets{c} }

func searchValues(q search.Query) url.Values {
	values := url.Values{"query": {q.Text}}
	if q.TopK != 0 {
		values.Set("top_k", strconv.Itoa(q.TopK))
	}
	return values
}

func (c *Client) remove(ctx context.Context, path string, query url.Values) error {
	_, err := call[struct{}](ctx, c, request{method: http.MethodDelete, path: path, query: query, slow: true})
	return err
}

type memories struct{ *Client }

func memoryPath(scope memory.Scope, rest string) string {
	return path("memory", []string{scope.Name}, rest)
}

func userOf(scope memory.Scope) url.Values { return url.Values{"client_id": {scope.User}} }

func (m memories) Add(ctx context.Context, scope memory.Scope, draft memory.Draft) (memory.Item, error) {
	return call[memory.Item](ctx, m.Client, request{method: http.MethodPost, path: memoryPath(scope, "/items"), query: userOf(scope), body: draft})
}

func (m memories) Search(ctx context.Context, scope memory.Scope, q search.Query) (search.Results[memory.Item], error) {
	values := searchValues(q)
	values.Set("client_id", scope.User)
	return call[search.Results[memory.Item]](ctx, m.Client, request{method: http.MethodGet, path: memoryPath(scope, "/search"), query: values})
}

func (m memories) List(ctx context.Context, scope memory.Scope) ([]memory.Item, error) {
	return call[[]memory.Item](ctx, m.Client, request{method: http.MethodGet, path: memoryPath(scope, "/items"), query: userOf(scope)})
}

func (m memories) Remove(ctx context.Context, scope memory.Scope, id int64) error {
	return m.remove(ctx, memoryPath(scope, fmt.Sprint("/items/", id)), userOf(scope))
}

func (m memories) Clear(ctx context.Context, scope memory.Scope) error {
	return m.remove(ctx, memoryPath(scope, "/items"), userOf(scope))
}

type bases struct{ *Client }

func basePath(base, rest string) string { return path("knowledge", []string{base}, rest) }

func (b bases) Add(ctx context.Context, base string, draft knowledge.Draft) (knowledge.Document, error) {
	return call[knowledge.Document](ctx, b.Client, request{method: http.MethodPost, path: basePath(base, "/documents"), body: draft})
}

func (b bases) Embed(ctx context.Context, base string) (search.Backlog, error) {
	return call[search.Backlog](ctx, b.Client, request{method: http.MethodPost, path: basePath(base, "/embed"), slow: true})
}

func (b bases) Search(ctx context.Context, names []string, q search.Query) (search.Results[knowledge.Passage], error) {
	return call[search.Results[knowledge.Passage]](ctx, b.Client, request{method: http.MethodGet, path: path("knowledge", names, "/search"), query: searchValues(q)})
}

// Ask has the backend's own model answer.
func (b bases) Ask(ctx context.Context, names []string, q search.Query) (knowledge.Answer, error) {
	body := map[string]string{"question": q.Text}
	return call[knowledge.Answer](ctx, b.Client, request{method: http.MethodPost, path: path("knowledge", names, "/query"), body: body, slow: true})
}

func (b bases) List(ctx context.Context) ([]knowledge.Base, error) {
	return call[[]knowledge.Base](ctx, b.Client, request{method: http.MethodGet, path: "/knowledge"})
}

func (b bases) Documents(ctx context.Context, base string) ([]knowledge.Document, error) {
	return call[[]knowledge.Document](ctx, b.Client, request{method: http.MethodGet, path: basePath(base, "/documents")})
}

func (b bases) RemoveDocument(ctx context.Context, base string, id int64) error {
	return b.remove(ctx, basePath(base, fmt.Sprint("/documents/", id)), nil)
}

func (b bases) Remove(ctx context.Context, base string) error {
	return b.remove(ctx, basePath(base, ""), nil)
}

type sets struct{ *Client }

func setPath(set, rest string) string { return path("data", []string{set}, rest) }

func (s sets) Import(ctx context.Context, set string, file data.File) (data.Imported, error) {
	size, opts := file.Content.Size(), file.Options
	if size > MaxUploadBytes {
		return data.Imported{}, errkind.TooLarge.Errorf("%s is larger than the %d GiB that a backend takes; split it", file.Name, MaxUploadBytes>>30)
	}
	values := url.Values{
		"name": {file.Name}, "origin": {file.Origin}, "replace": {strconv.FormatBool(file.Replace)},
		"encoding": {opts.Encoding}, "delimiter": {opts.Delimiter}, "header_row": {strconv.Itoa(opts.HeaderRow)},
		"no_header": {strconv.FormatBool(opts.NoHeader)}, "keep_all_rows": {strconv.FormatBool(opts.KeepAllRows)},
		"decimal": {opts.Decimal}, "date_order": {opts.DateOrder}, "text": opts.Text,
	}
	return call[data.Imported](ctx, s.Client, request{method: http.MethodPost, path: setPath(set, "/files"), query: values, slow: true,
		upload: func() (io.Reader, int64) { return io.NewSectionReader(file.Content, 0, size), size }})
}

func (s sets) Embed(ctx context.Context, set string) (search.Backlog, error) {
	return call[search.Backlog](ctx, s.Client, request{method: http.MethodPost, path: setPath(set, "/embed"), slow: true})
}

func (s sets) Query(ctx context.Context, names []string, query string, limit int) (data.Table, error) {
	body := struct {
		Query string `json:"query"`
		Limit int    `json:"limit,omitempty"`
	}{query, limit}
	return call[data.Table](ctx, s.Client, request{method: http.MethodPost, path: path("data", names, "/query"), body: body})
}

func (s sets) Search(ctx context.Context, names []string, q search.Query) (search.Results[data.Hit], error) {
	return call[search.Results[data.Hit]](ctx, s.Client, request{method: http.MethodGet, path: path("data", names, "/search"), query: searchValues(q)})
}

func (s sets) List(ctx context.Context, names ...string) ([]data.Set, error) {
	return call[[]data.Set](ctx, s.Client, request{method: http.MethodGet, path: "/data", query: url.Values{"name": names}})
}

func (s sets) Remove(ctx context.Context, set string) error {
	return s.remove(ctx, setPath(set, ""), nil)
}
