package store

import (
	"context"
	"database/sql"

	"github.com/triptych/triptych/provider/base/sqlitedb"
	"github.com/triptych/triptych/session"
)

const excerptSize = 160

// A Query asks for whatever matches any of its words, in any of their forms and
// with or without accents. Punctuation in it is just text.
type Query struct {
	User string
	Text string
	// Limit is the most hits to return; 0 is no limit.
	Limit int
	// OnePerChat keeps only the best hit in each chat.
	OnePerChat bool
	// Unfinished lets the last word match the words that start with it.
	Unfinished bool
}

// A Hit is an entry or a title that matches a query.
type Hit struct {
	Chat    Info         `json:"chat"`
	EntryID string       `json:"entry_id,omitempty"` // empty for a title
	Kind    session.Kind `json:"kind,omitempty"`
	Excerpt string       `json:"excerpt"`
}

// Search looks through titles, messages, reasoning, and tools' names, arguments
// and results, on every branch. The best hit comes first.
func (s *Store) Search(ctx context.Context, query Query) ([]Hit, error) {
	hits := []Hit{}
	match := sqlitedb.Match(query.Text)
	if query.Unfinished {
		match = sqlitedb.MatchPrefix(query.Text)
	}
	if match == "" {
		return hits, nil
	}
	s.catchUpIndex(ctx)
	err := s.read(ctx, func(tx querier) error {
		seen := map[int64]bool{}
		return sqlitedb.EachRow(ctx, tx, func(rows *sql.Rows) error {
			var key int64
			row, err := scanChat(rows.Scan, &key)
			if err != nil || query.OnePerChat && seen[row.key] {
				return err
			}
			hit, err := describeHit(ctx, tx, row.Info, key, query.Text)
			if err != nil || hit.Excerpt == "" {
				return err
			}
			seen[row.key] = true
			if hits = append(hits, hit); len(hits) == query.Limit {
				return sqlitedb.ErrEnoughRows
			}
			return nil
		}, `SELECT `+chatColumns+`, search.rowid FROM search
			LEFT JOIN entries e ON e.key = search.rowid
			CROSS JOIN chats c ON c.key = coalesce(e.chat, -search.rowid)
			WHERE search MATCH ? AND c.user = ? ORDER BY rank`, match, query.User)
	})
	if err != nil {
		return nil, err
	}
	return hits, nil
}

// describeHit leaves the excerpt empty for a title that only repeats the first prompt.
func describeHit(ctx context.Context, tx querier, chat Info, key int64, query string) (Hit, error) {
	condition, arg := "key = ?", key
	if key < 0 {
		condition, arg = "chat = ? ORDER BY key LIMIT 1", -key
	}
	stored, err := findEntry(ctx, tx, condition, arg)
	if err != nil {
		return Hit{}, err
	}
	entry, err := stored.read(ctx, tx, throughFields)
	if err != nil {
		return Hit{}, err
	}
	switch {
	case key > 0:
		return Hit{chat, entry.ID, entry.Kind, sqlitedb.Excerpt(searchable(entry), query, excerptSize)}, nil
	case chat.Title == titleFrom(entry.Message.Content):
		return Hit{}, nil
	}
	return Hit{Chat: chat, Excerpt: chat.Title}, nil
}
