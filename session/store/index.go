package store

import (
	"context"
	"database/sql"
	"strings"

	"github.com/triptych/triptych/provider/base/sqlitedb"
	"github.com/triptych/triptych/session"
)

// The index writes a new part at every commit and must later merge them, so it takes a turn's
// entries in batches. Until then they are listed in the table unindexed, where a kill cannot lose them.
const (
	indexBatch = 32       // entries
	indexAlone = 64 << 10 // bytes of text that are a batch by themselves
	maxIndexed = 1 << 20  // bytes of each part of an entry that a search sees
)

// searchable returns the text of an entry that a search looks through.
func searchable(entry session.Entry) string {
	parts := []string{entry.Message.Content, entry.Message.Reasoning}
	if entry.Tool != nil {
		parts = []string{entry.Tool.Name, entry.Tool.Arguments, entry.Message.Content}
	}
	var text strings.Builder
	for _, part := range parts {
		if part != "" && text.Len() > 0 {
			text.WriteByte('\n')
		}
		text.WriteString(part[:min(len(part), maxIndexed)])
	}
	return text.String()
}

func index(ctx context.Context, tx querier, rowid int64, text string) error {
	_, err := tx.ExecContext(ctx, "INSERT OR REPLACE INTO search (rowid, text) VALUES (?, ?)", rowid, sqlitedb.IndexText(text))
	return err
}

// indexSoon puts an entry into the next batch.
func indexSoon(ctx context.Context, tx querier, key int64, entry session.Entry, added bool) (err error) {
	switch text := searchable(entry); {
	case text == "" && added:
	case len(text) >= indexAlone && !entry.Status.Active():
		if _, err = tx.ExecContext(ctx, "DELETE FROM unindexed WHERE entry = ?", key); err == nil {
			err = index(ctx, tx, key, text)
		}
	default:
		_, err = tx.ExecContext(ctx, "INSERT OR IGNORE INTO unindexed (entry) VALUES (?)", key)
	}
	return err
}

// indexWaiting indexes the entries that wait, if there are at least so many.
func indexWaiting(ctx context.Context, tx querier, least int, known recent) error {
	if waiting, err := countUnindexed(ctx, tx); err != nil || waiting < least {
		return err
	}
	err := sqlitedb.EachRow(ctx, tx, func(rows *sql.Rows) error {
		row, err := scanEntry(rows.Scan)
		if err != nil {
			return err
		}
		text, err := known.searchable(ctx, tx, row)
		if err != nil {
			return err
		}
		return index(ctx, tx, row.key, text)
	}, "SELECT "+entryColumns+" FROM entries WHERE key IN unindexed ORDER BY key")
	if err == nil {
		_, err = tx.ExecContext(ctx, "DELETE FROM unindexed")
	}
	return err
}

func countUnindexed(ctx context.Context, tx querier) (count int, err error) {
	err = tx.QueryRowContext(ctx, "SELECT count(*) FROM unindexed").Scan(&count)
	return count, err
}

// catchUpIndex takes in the entries of a turn that is running or was killed. If the
// file cannot be written, a search is still worth making among all the others.
func (s *Store) catchUpIndex(ctx context.Context) {
	waiting := 0
	_ = s.read(ctx, func(tx querier) (err error) {
		waiting, err = countUnindexed(ctx, tx)
		return err
	})
	if waiting > 0 {
		_ = s.tryWrite(ctx, ctx, func(tx querier) error { return indexWaiting(ctx, tx, 1, nil) })
	}
}

// endsTurn reports whether no more entries need follow this one.
func endsTurn(entry session.Entry) bool {
	return entry.Kind == session.KindReply && !entry.Status.Active() && len(entry.Message.ToolCalls) == 0
}
