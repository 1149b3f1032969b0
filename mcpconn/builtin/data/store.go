package data

import (
	"context"
	"database/sql"
	"encoding/json"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/triptych/triptych/mcpconn/builtin/internal/dbdir"
	"github.com/triptych/triptych/mcpconn/builtin/search"
	"github.com/triptych/triptych/provider/base/jsontext"
	"github.com/triptych/triptych/provider/base/sqlitedb"
)

// The user's names stay out of the schema: the nth column is stored as cN, and
// a query sees a view that names it.
const format1 = search.Schema + `
CREATE TABLE columns (position INTEGER PRIMARY KEY, name TEXT NOT NULL, type TEXT NOT NULL, unit TEXT NOT NULL);
CREATE TABLE files (origin TEXT NOT NULL, digest TEXT NOT NULL, first INTEGER NOT NULL, last INTEGER NOT NULL);
CREATE TABLE records (id INTEGER PRIMARY KEY AUTOINCREMENT);`

// Store is the [Service] on this machine.
type Store struct {
	dbdir.Folder
	engine    search.Engine
	queryTime time.Duration
}

// NewStore returns the data sets in a place.
func NewStore(place dbdir.Place, engine search.Engine) *Store {
	return &Store{dbdir.Folder{
		Place: place, Noun: "data set", Hint: "make it with `triptych data add %s FILE`", Migrations: []string{format1},
	}, engine, maxQueryTime}
}

func stored(position int) string { return "c" + strconv.Itoa(position) }

func columnsOf(ctx context.Context, db sqlitedb.Querier) ([]Column, error) {
	return sqlitedb.Select(ctx, db, func(c *Column) []any { return []any{&c.Name, &c.Type, &c.Unit} },
		"SELECT name, type, unit FROM columns ORDER BY position")
}

// List implements [Service].
func (s *Store) List(ctx context.Context, names ...string) (sets []Set, err error) {
	if len(names) == 0 {
		if names, err = s.Names(ctx); len(names) == 0 {
			return []Set{}, err
		}
	}
	dbs, release, err := s.OpenAll(ctx, names)
	if err != nil {
		return nil, err
	}
	defer release()
	for _, db := range dbs {
		set := Set{Name: db.Name}
		if set.Columns, err = columnsOf(ctx, db); err != nil {
			return nil, err
		}
		if err := db.QueryRowContext(ctx, "SELECT count(*) FROM records").Scan(&set.Rows); err != nil {
			return nil, err
		}
		sets = append(sets, set)
	}
	return sets, nil
}

// Remove implements [Service].
func (s *Store) Remove(ctx context.Context, set string) error {
	return s.Folder.Remove(ctx, set, func(tx *sql.Tx) error { return empty(ctx, tx) })
}

// empty keeps the counter of ids, which an embedding under way relies on.
func empty(ctx context.Context, tx *sql.Tx) error {
	var last int64
	if err := tx.QueryRowContext(ctx, "SELECT coalesce(max(seq), 0) FROM sqlite_sequence").Scan(&last); err != nil {
		return err
	}
	_, err := tx.ExecContext(ctx, search.Clear+`DELETE FROM columns; DELETE FROM files; DROP TABLE records;
		CREATE TABLE records (id INTEGER PRIMARY KEY AUTOINCREMENT); INSERT INTO sqlite_sequence VALUES ('records', ?1)`, last)
	return err
}

// corpus presents a row to an embedding model as "name: value; name: value".
func corpus(db *dbdir.DB, columns []Column) search.Corpus {
	const mostColumns = 100 // more would not fit the model anyway
	parts := []string{"NULL"}
	for i, c := range columns[:min(len(columns), mostColumns)] {
		parts = append(parts, "'"+strings.ReplaceAll(c.Name, "'", "''")+": ' || "+stored(i))
	}
	return search.Corpus{DB: db, Table: "records", Text: "concat_ws('; ', " + strings.Join(parts, ", ") + ")"}
}

// Embed implements [Service].
func (s *Store) Embed(ctx context.Context, set string) (search.Backlog, error) {
	db, err := s.Open(ctx, set)
	if err != nil {
		return search.Backlog{}, err
	}
	defer db.Release()
	columns, err := columnsOf(ctx, db)
	if err != nil {
		return search.Backlog{}, err
	}
	return s.engine.Embed(ctx, corpus(db, columns))
}

// Search implements [Service].
func (s *Store) Search(ctx context.Context, sets []string, query search.Query) (search.Results[Hit], error) {
	dbs, release, err := s.OpenAll(ctx, sets)
	if err != nil {
		return search.Results[Hit]{}, err
	}
	defer release()
	corpora, columns := make([]search.Corpus, len(dbs)), make([][]Column, len(dbs))
	for i, db := range dbs {
		if columns[i], err = columnsOf(ctx, db); err != nil {
			return search.Results[Hit]{}, err
		}
		corpora[i] = corpus(db, columns[i])
	}
	return search.Find(ctx, s.engine, corpora, query, func(corpus int, ids string) ([]search.Keyed[Hit], error) {
		return loadHits(ctx, dbs[corpus], columns[corpus], ids)
	}, func(h *Hit) *float64 { return &h.Score })
}

func loadHits(ctx context.Context, db *dbdir.DB, columns []Column, ids string) (hits []search.Keyed[Hit], err error) {
	selected := "id"
	for i := range columns {
		selected += ", " + stored(i)
	}
	rows, err := sqlitedb.Select(ctx, db, func(k *search.Keyed[[]cell]) []any {
		k.Item = make([]cell, len(columns))
		return append([]any{&k.ID}, pointersTo(k.Item)...)
	}, fmt.Sprintf("SELECT %s FROM records WHERE id IN %s", selected, ids))
	for _, row := range rows {
		members := make([]string, len(columns))
		for i, c := range columns {
			members[i] = string(jsontext.Quote(c.Name)) + ":" + string(row.Item[i])
		}
		hits = append(hits, search.Keyed[Hit]{ID: row.ID, Item: Hit{Set: db.Name, Row: json.RawMessage("{" + strings.Join(members, ",") + "}")}})
	}
	return hits, err
}
