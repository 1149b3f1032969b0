package memory

import (
	"cmp"
	"context"
	"database/sql"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"

	"golang.org/x/text/unicode/norm"

	"github.com/triptych/triptych/mcpconn/builtin/errkind"
	"github.com/triptych/triptych/mcpconn/builtin/internal/dbdir"
	"github.com/triptych/triptych/mcpconn/builtin/search"
	"github.com/triptych/triptych/provider/base/sqlitedb"
)

const (
	maxContentBytes = 64 << 10
	maxTags         = 64
	maxLabelBytes   = 256 // of a tag or a user
)

const format1 = search.Schema + `
CREATE TABLE items (
	id INTEGER PRIMARY KEY AUTOINCREMENT,
	user TEXT NOT NULL,
	content TEXT NOT NULL,
	tags TEXT NOT NULL, -- a JSON array
	importance REAL,
	created_at INTEGER NOT NULL,
	UNIQUE (user, content)
);`

// Store is the [Service] on this machine.
type Store struct {
	dbdir.Folder
	engine search.Engine
}

// NewStore returns the memories in a place.
func NewStore(place dbdir.Place, engine search.Engine) *Store {
	return &Store{dbdir.Folder{Place: place, Noun: "memory", Migrations: []string{format1}}, engine}
}

// Add implements [Service]. The item is embedded at the next search, so it never waits for a model.
func (s *Store) Add(ctx context.Context, scope Scope, draft Draft) (item Item, err error) {
	draft.Content = norm.NFC.String(strings.TrimSpace(draft.Content))
	switch {
	case draft.Content == "":
		return item, errkind.Invalid.Errorf("content is empty; say what to remember")
	case len(draft.Content) > maxContentBytes:
		return item, errkind.TooLarge.Errorf("content is longer than %d KiB; a document belongs in a knowledge base", maxContentBytes>>10)
	case len(scope.User) > maxLabelBytes:
		return item, errkind.Invalid.Errorf("the user's id is longer than %d bytes", maxLabelBytes)
	}
	db, err := s.Create(ctx, scope.Name)
	if err != nil {
		return item, err
	}
	defer db.Release()
	err = db.Write(ctx, func(tx *sql.Tx) error {
		item = Item{Draft: Draft{Content: draft.Content}, CreatedAt: time.Now().UTC().Truncate(time.Second)}
		same, err := selectItems(ctx, tx, "user = ? AND content = ?", scope.User, draft.Content)
		if err != nil {
			return err
		}
		if len(same) > 0 {
			item = same[0]
			item.Duplicate = true
		}
		item.Importance = cmp.Or(draft.Importance, item.Importance)
		if item.Tags, err = cleanTags(append(item.Tags, draft.Tags...)); err != nil {
			return err
		}
		return save(ctx, tx, scope.User, &item)
	})
	return item, err
}

func cleanTags(tags []string) ([]string, error) {
	clean := []string{}
	for _, tag := range tags {
		if tag = strings.TrimSpace(tag); tag != "" && !slices.Contains(clean, tag) {
			clean = append(clean, tag)
		}
		if len(clean) > maxTags || len(tag) > maxLabelBytes {
			return nil, errkind.TooLarge.Errorf("an item may have %d tags of up to %d bytes", maxTags, maxLabelBytes)
		}
	}
	return clean, nil
}

func save(ctx context.Context, tx *sql.Tx, user string, item *Item) error {
	tags, err := json.Marshal(item.Tags)
	if err != nil {
		return err
	}
	err = tx.QueryRowContext(ctx, `INSERT INTO items VALUES (nullif(?, 0), ?, ?, ?, ?, ?)
		ON CONFLICT DO UPDATE SET tags = excluded.tags, importance = excluded.importance RETURNING id`,
		item.ID, user, item.Content, string(tags), item.Importance, item.CreatedAt.Unix()).Scan(&item.ID)
	if err != nil {
		return err
	}
	_, err = tx.ExecContext(ctx, "INSERT OR REPLACE INTO words (rowid, text) VALUES (?, ?)",
		item.ID, sqlitedb.IndexText(item.Content+"\n"+strings.Join(item.Tags, "\n")))
	return err
}

func selectItems(ctx context.Context, db sqlitedb.Querier, where string, args ...any) ([]Item, error) {
	type row struct {
		Item
		tags    []byte
		created int64
	}
	rows, err := sqlitedb.Select(ctx, db, func(r *row) []any { return []any{&r.ID, &r.Content, &r.tags, &r.Importance, &r.created} },
		"SELECT id, content, tags, importance, created_at FROM items WHERE "+where+" ORDER BY id DESC", args...)
	items := make([]Item, len(rows))
	for i, r := range rows {
		if err := json.Unmarshal(r.tags, &r.Tags); err != nil {
			return nil, fmt.Errorf("the tags of item %d: %w", r.ID, err)
		}
		r.CreatedAt = time.Unix(r.created, 0).UTC()
		items[i] = r.Item
	}
	return items, err
}

// Search implements [Service].
func (s *Store) Search(ctx context.Context, scope Scope, query search.Query) (search.Results[Item], error) {
	db, err := s.Find(ctx, scope.Name)
	if err != nil {
		return search.Results[Item]{}, err
	}
	var corpora []search.Corpus
	if db != nil {
		defer db.Release()
		corpora = append(corpora, search.Corpus{DB: db, Table: "items", Text: "content", Owner: &scope.User})
	}
	found, err := search.Find(ctx, s.engine, corpora, query, func(_ int, ids string) (keyed []search.Keyed[Item], err error) {
		items, err := selectItems(ctx, db, "id IN "+ids)
		for _, item := range items {
			keyed = append(keyed, search.Keyed[Item]{ID: item.ID, Item: item})
		}
		return keyed, err
	}, func(item *Item) *float64 { return &item.Score })
	importance := func(i Item) float64 { return *cmp.Or(i.Importance, new(0.5)) }
	slices.SortStableFunc(found.Results, func(a, b Item) int {
		return cmp.Or(cmp.Compare(b.Score, a.Score), cmp.Compare(importance(b), importance(a)))
	})
	return found, err
}

// List implements [Service].
func (s *Store) List(ctx context.Context, scope Scope) ([]Item, error) {
	db, err := s.Find(ctx, scope.Name)
	if db == nil {
		return []Item{}, err
	}
	defer db.Release()
	return selectItems(ctx, db, "user = ?", scope.User)
}

// Remove implements [Service].
func (s *Store) Remove(ctx context.Context, scope Scope, id int64) error {
	removed, err := s.forget(ctx, scope.Name, "user = ?1 AND id = ?2", scope.User, id)
	if err == nil && removed == 0 {
		return errkind.NotFound.Errorf("this user has no memory %d; `triptych memory list` shows the ids", id)
	}
	return err
}

// Clear implements [Service].
func (s *Store) Clear(ctx context.Context, scope Scope) error {
	_, err := s.forget(ctx, scope.Name, "user = ?1", scope.User)
	return err
}

func (s *Store) forget(ctx context.Context, name, where string, args ...any) (removed int64, err error) {
	db, err := s.Find(ctx, name)
	if db == nil {
		return 0, err
	}
	defer db.Release()
	err = db.Update(ctx, func(tx *sql.Tx) error {
		// What a user asks to have forgotten is overwritten, in the index too.
		ids := "(SELECT id FROM items WHERE " + where + ")"
		result, err := tx.ExecContext(ctx, "DELETE FROM words WHERE rowid IN "+ids+"; INSERT INTO words (words) VALUES ('optimize'); "+
			"DELETE FROM vectors WHERE item IN "+ids+"; DELETE FROM items WHERE "+where, args...)
		if err == nil {
			removed, err = result.RowsAffected()
		}
		return err
	})
	return removed, err
}
