package serve

import (
	"cmp"
	"encoding/json"
	"errors"
	"io"
	"os"
	"strings"

	"github.com/triptych/triptych/mcpconn/builtin/backend"
	"github.com/triptych/triptych/mcpconn/builtin/data"
	"github.com/triptych/triptych/mcpconn/builtin/errkind"
	"github.com/triptych/triptych/mcpconn/builtin/knowledge"
	"github.com/triptych/triptych/mcpconn/builtin/memory"
	"github.com/triptych/triptych/mcpconn/builtin/search"
	"github.com/triptych/triptych/provider/base/table"
)

func addItem(c *call) (memory.Item, error) {
	var draft memory.Draft
	var user client
	if err := c.decode(&draft, &user); err != nil {
		return memory.Item{}, err
	}
	return c.Memory.Add(c.ctx, c.scope(c.id(), user), draft)
}

func listItems(c *call) ([]memory.Item, error) {
	return c.Memory.List(c.ctx, c.scope(c.id(), client{}))
}

func clearItems(c *call) error { return c.Memory.Clear(c.ctx, c.scope(c.id(), client{})) }

func removeItem(c *call) error {
	id, err := c.member("item")
	if err != nil {
		return err
	}
	return c.Memory.Remove(c.ctx, c.scope(c.id(), client{}), id)
}

func searchItems(c *call) (found search.Results[memory.Item], err error) {
	query, err := c.searchQuery()
	if err != nil {
		return found, err
	}
	return c.Memory.Search(c.ctx, c.scope(c.id(), client{}), query)
}

func listBases(c *call) ([]knowledge.Base, error) { return c.Knowledge.List(c.ctx) }

func removeBase(c *call) error { return c.Knowledge.Remove(c.ctx, c.id()) }

func addDocument(c *call) (knowledge.Document, error) {
	var draft knowledge.Draft
	if err := c.decode(&draft); err != nil {
		return knowledge.Document{}, err
	}
	return c.Knowledge.Add(c.ctx, c.id(), draft)
}

func listDocuments(c *call) ([]knowledge.Document, error) {
	return c.Knowledge.Documents(c.ctx, c.id())
}

func removeDocument(c *call) error {
	id, err := c.member("document")
	if err != nil {
		return err
	}
	return c.Knowledge.RemoveDocument(c.ctx, c.id(), id)
}

func embedBase(c *call) (search.Backlog, error) { return c.Knowledge.Embed(c.ctx, c.id()) }

func (h *Handler) askBases(c *call) (knowledge.Answer, error) {
	var body struct {
		Question string `json:"question"`
		TopK     int    `json:"top_k"`
	}
	if err := c.decode(&body); err != nil {
		return knowledge.Answer{}, err
	}
	return knowledge.Ask(c.ctx, c.Knowledge, h.Answer, c.ids(), search.Query{Text: body.Question, TopK: body.TopK})
}

func searchBases(c *call) (found search.Results[knowledge.Passage], err error) {
	query, err := c.searchQuery()
	if err != nil {
		return found, err
	}
	return c.Knowledge.Search(c.ctx, c.ids(), query)
}

func listSets(c *call) ([]data.Set, error) { return c.Data.List(c.ctx, c.r.URL.Query()["name"]...) }

func removeSet(c *call) error { return c.Data.Remove(c.ctx, c.id()) }

func addRecords(c *call) (data.Imported, error) {
	var body struct {
		Data json.RawMessage `json:"data"`
	}
	if err := c.decode(&body); err != nil {
		return data.Imported{}, err
	}
	records := string(body.Data)
	switch {
	case strings.Trim(records, "[] \t\r\n") == "" && strings.Count(records, "[") == 1:
		return data.Imported{}, nil
	case !strings.HasPrefix(records, "{") && !strings.HasPrefix(records, "["):
		return data.Imported{}, errkind.Invalid.Errorf("data must be an object or an array of objects")
	}
	return c.Data.Insert(c.ctx, c.id(), records)
}

// importFile keeps the upload on disk, since a table is read twice and may be larger than memory.
func importFile(c *call) (none data.Imported, err error) {
	on := func(name string) bool { return c.param(name) == "true" }
	file := data.File{Name: cmp.Or(c.param("name"), "the file"), Origin: c.param("origin"), Replace: on("replace"), Options: table.Options{
		Encoding: c.param("encoding"), Delimiter: c.param("delimiter"), NoHeader: on("no_header"), KeepAllRows: on("keep_all_rows"),
		Decimal: c.param("decimal"), DateOrder: c.param("date_order"), Text: c.r.URL.Query()["text"],
	}}
	if file.Options.HeaderRow, err = c.number("header_row"); err != nil {
		return none, err
	}
	room, err := c.Data.Reserve(c.id())
	if err != nil {
		return none, c.refuseBody(err)
	}
	defer room.Release()
	if stated := c.r.ContentLength; stated <= backend.MaxUploadBytes { // copyBody refuses a larger one.
		if err := room.Grow(stated); err != nil {
			return none, c.refuseBody(err)
		}
	}
	if err := os.MkdirAll(c.dir, 0o700); err != nil {
		return none, err
	}
	spool, err := os.CreateTemp(c.dir, "upload-*")
	if err != nil {
		return none, err
	}
	// Where an open file can be unlinked, even a kill leaves nothing behind.
	if os.Remove(spool.Name()) != nil {
		defer os.Remove(spool.Name())
	}
	defer spool.Close()
	upload := &reservingWriter{Writer: spool, reserve: room.Grow}
	if err := c.copyBody(upload, backend.MaxUploadBytes); errors.Is(err, errkind.Full) {
		return none, c.refuseBody(err)
	} else if err != nil {
		return none, err
	}
	file.Content = io.NewSectionReader(spool, 0, upload.size)
	return c.Data.Import(c.ctx, c.id(), file)
}

// A reservingWriter asks for room before each write, since an upload need not state its length.
type reservingWriter struct {
	io.Writer
	reserve func(size int64) error
	size    int64
}

func (w *reservingWriter) Write(data []byte) (int, error) {
	w.size += int64(len(data))
	if err := w.reserve(w.size); err != nil {
		return 0, err
	}
	return w.Writer.Write(data)
}

func embedSet(c *call) (search.Backlog, error) { return c.Data.Embed(c.ctx, c.id()) }

func querySets(c *call) (data.Table, error) {
	var body struct {
		Query string `json:"query"`
		Limit int    `json:"limit"`
	}
	if err := c.decode(&body); err != nil {
		return data.Table{}, err
	}
	return c.Data.Query(c.ctx, c.ids(), body.Query, body.Limit)
}

func searchSets(c *call) (found search.Results[data.Hit], err error) {
	query, err := c.searchQuery()
	if err != nil {
		return found, err
	}
	return c.Data.Search(c.ctx, c.ids(), query)
}
