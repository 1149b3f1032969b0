package knowledge

import (
	"cmp"
	"context"
	"database/sql"
	"path"
	"strings"

	"github.com/triptych/triptych/mcpconn/builtin/errkind"
	"github.com/triptych/triptych/mcpconn/builtin/internal/dbdir"
	"github.com/triptych/triptych/mcpconn/builtin/search"
	"github.com/triptych/triptych/provider/base/sqlitedb"
)

const maxNameBytes = 4096

const format1 = search.Schema + `
CREATE TABLE documents (id INTEGER PRIMARY KEY AUTOINCREMENT, name TEXT NOT NULL UNIQUE, origin TEXT NOT NULL, digest TEXT NOT NULL);
CREATE TABLE passages (
	id INTEGER PRIMARY KEY AUTOINCREMENT,
	document INTEGER NOT NULL REFERENCES documents,
	heading TEXT NOT NULL,
	page INTEGER NOT NULL,
	line INTEGER NOT NULL,
	end_line INTEGER NOT NULL,
	content TEXT NOT NULL
);
CREATE INDEX passages_by_document ON passages (document);`

// Store is the [Service] on this machine.
type Store struct {
	dbdir.Folder
	engine search.Engine
}

// NewStore returns the knowledge bases in a place.
func NewStore(place dbdir.Place, engine search.Engine) *Store {
	return &Store{dbdir.Folder{
		Place: place, Noun: "knowledge base", Hint: "make it with `triptych knowledge add %s PATH`", Migrations: []string{format1},
	}, engine}
}

// Add implements [Service].
func (s *Store) Add(ctx context.Context, base string, draft Draft) (Document, error) {
	switch {
	case strings.TrimSpace(draft.Name) == "":
		return Document{}, errkind.Invalid.Errorf("the document has no name; give one, such as notes.md")
	case max(len(draft.Name), len(draft.Origin), len(draft.Digest)) > maxNameBytes:
		return Document{}, errkind.TooLarge.Errorf("the document's name, origin or digest is longer than %d bytes", maxNameBytes)
	case len(draft.Content) > maxDocumentBytes:
		return Document{}, errkind.TooLarge.Errorf("its text is longer than %d MiB; split it", maxDocumentBytes>>20)
	}
	passages, err := split(draft.Content, cmp.Or(draft.Format, formatOf(draft.Name)))
	if err != nil {
		return Document{}, err
	}
	if len(passages) == 0 {
		return Document{}, errkind.Invalid.Errorf("its content has no text")
	}
	db, err := s.Create(ctx, base)
	if err != nil {
		return Document{}, err
	}
	defer db.Release()
	document := Document{Name: draft.Name, Passages: len(passages), Origin: draft.Origin, Digest: draft.Digest}
	err = db.Write(ctx, func(tx *sql.Tx) error {
		err := tx.QueryRowContext(ctx, `INSERT INTO documents VALUES ((SELECT id FROM documents WHERE name = ?1), ?1, ?2, ?3)
			ON CONFLICT DO UPDATE SET origin = ?2, digest = ?3 RETURNING id`, draft.Name, draft.Origin, draft.Digest).Scan(&document.ID)
		if err != nil {
			return err
		}
		return setPassages(ctx, tx, document, passages)
	})
	return document, err
}

// setPassages makes passages the document's own. Those that it had already
// only move, and so keep their vectors.
func setPassages(ctx context.Context, tx *sql.Tx, document Document, passages []Passage) error {
	type text struct{ heading, content string }
	type stored struct {
		text
		id int64
	}
	before, err := sqlitedb.Select(ctx, tx, func(s *stored) []any { return []any{&s.id, &s.heading, &s.content} },
		"SELECT id, heading, content FROM passages WHERE document = ?", document.ID)
	if err != nil {
		return err
	}
	unclaimed := map[text][]int64{}
	for _, s := range before {
		unclaimed[s.text] = append(unclaimed[s.text], s.id)
	}
	insert, err := tx.PrepareContext(ctx, "INSERT INTO passages VALUES (NULL, ?, ?, ?, ?, ?, ?)")
	if err != nil {
		return err
	}
	defer insert.Close()
	index, err := tx.PrepareContext(ctx, "INSERT INTO words (rowid, text) VALUES (last_insert_rowid(), ?)")
	if err != nil {
		return err
	}
	defer index.Close()
	title := strings.TrimSuffix(path.Base(document.Name), path.Ext(document.Name))
	for _, p := range passages {
		key := text{p.Heading, p.Content}
		if ids := unclaimed[key]; len(ids) > 0 {
			unclaimed[key] = ids[1:]
			_, err = tx.ExecContext(ctx, "UPDATE passages SET page = ?, line = ?, end_line = ? WHERE id = ?", p.Page, p.Line, p.EndLine, ids[0])
		} else if _, err = insert.ExecContext(ctx, document.ID, p.Heading, p.Page, p.Line, p.EndLine, p.Content); err == nil {
			_, err = index.ExecContext(ctx, sqlitedb.IndexText(title+"\n"+p.Heading+"\n"+p.Content))
		}
		if err != nil {
			return err
		}
	}
	for _, ids := range unclaimed {
		for _, id := range ids {
			_, err := tx.ExecContext(ctx, "DELETE FROM words WHERE rowid = ?1; DELETE FROM vectors WHERE item = ?1; DELETE FROM passages WHERE id = ?1", id)
			if err != nil {
				return err
			}
		}
	}
	return nil
}

func corpus(db *dbdir.DB) search.Corpus {
	return search.Corpus{DB: db, Table: "passages", Text: "concat_ws(char(10), nullif(heading, ''), content)"}
}

// Embed implements [Service].
func (s *Store) Embed(ctx context.Context, base string) (search.Backlog, error) {
	db, err := s.Open(ctx, base)
	if err != nil {
		return search.Backlog{}, err
	}
	defer db.Release()
	return s.engine.Embed(ctx, corpus(db))
}

// Search implements [Service].
func (s *Store) Search(ctx context.Context, bases []string, query search.Query) (search.Results[Passage], error) {
	dbs, release, err := s.OpenAll(ctx, bases)
	if err != nil {
		return search.Results[Passage]{}, err
	}
	defer release()
	corpora := make([]search.Corpus, len(dbs))
	for i, db := range dbs {
		corpora[i] = corpus(db)
	}
	return search.Find(ctx, s.engine, corpora, query, func(corpus int, ids string) ([]search.Keyed[Passage], error) {
		return sqlitedb.Select(ctx, dbs[corpus], func(k *search.Keyed[Passage]) []any {
			p := &k.Item
			p.Base = dbs[corpus].Name
			return []any{&k.ID, &p.Source, &p.Heading, &p.Page, &p.Line, &p.EndLine, &p.Content}
		}, "SELECT p.id, name, heading, page, line, end_line, content FROM passages p JOIN documents d ON d.id = document WHERE p.id IN "+ids)
	}, func(p *Passage) *float64 { return &p.Score })
}

// List implements [Service].
func (s *Store) List(ctx context.Context) ([]Base, error) {
	names, err := s.Names(ctx)
	bases := make([]Base, len(names))
	for i, name := range names {
		documents, err := s.Documents(ctx, name)
		if err != nil {
			return nil, err
		}
		bases[i] = Base{Name: name, Documents: len(documents)}
		for _, d := range documents {
			bases[i].Passages += d.Passages
		}
	}
	return bases, err
}

// Documents implements [Service].
func (s *Store) Documents(ctx context.Context, base string) ([]Document, error) {
	db, err := s.Open(ctx, base)
	if err != nil {
		return nil, err
	}
	defer db.Release()
	return sqlitedb.Select(ctx, db, func(d *Document) []any { return []any{&d.ID, &d.Name, &d.Origin, &d.Digest, &d.Passages} },
		"SELECT id, name, origin, digest, (SELECT count(*) FROM passages WHERE document = d.id) FROM documents d ORDER BY name")
}

// RemoveDocument implements [Service].
func (s *Store) RemoveDocument(ctx context.Context, base string, id int64) error {
	db, err := s.Open(ctx, base)
	if err != nil {
		return err
	}
	defer db.Release()
	return db.Update(ctx, func(tx *sql.Tx) error {
		if err := setPassages(ctx, tx, Document{ID: id}, nil); err != nil {
			return err
		}
		result, err := tx.ExecContext(ctx, "DELETE FROM documents WHERE id = ?", id)
		if err != nil {
			return err
		}
		if removed, err := result.RowsAffected(); err != nil || removed > 0 {
			return err
		}
		return errkind.NotFound.Errorf("the knowledge base %q has no document %d", base, id)
	})
}

// Remove implements [Service].
func (s *Store) Remove(ctx context.Context, base string) error {
	return s.Folder.Remove(ctx, base, func(tx *sql.Tx) error {
		_, err := tx.ExecContext(ctx, search.Clear+"DELETE FROM passages; DELETE FROM documents")
		return err
	})
}
