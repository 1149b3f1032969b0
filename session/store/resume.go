package store

import (
	"cmp"
	"context"
	"database/sql"
	"fmt"
	"slices"

	"github.com/segmentio/encoding/json"

	"github.com/triptych/triptych/provider/base/sqlitedb"
	"github.com/triptych/triptych/session"
)

// Resume returns a chat for going on at its leaf where nothing shows its past. It is [Store.Outline],
// but the replies and results that a summary has replaced have only what the loop asks of them.
func (s *Store) Resume(ctx context.Context, user, id string) (Chat, error) {
	var chat Chat
	err := s.read(ctx, func(tx querier) error {
		row, err := find(ctx, tx, user, id)
		if err != nil {
			return err
		}
		chat = Chat{Info: row.Info, Leaf: row.leaf}
		var entries []*session.Entry
		onPath, keepFrom, replaced := row.leaf, "", false
		err = sqlitedb.EachRow(ctx, tx, func(rows *sql.Rows) error {
			if replaced {
				if entry := scanReplaced(rows); entry != nil {
					entries = append(entries, entry)
					return nil
				}
			}
			stored, err := scanEntry(rows.Scan)
			entry := s.writer.markLive(stored, true)
			entries = append(entries, &entry)
			if entry.ID != onPath {
				return err
			}
			if onPath = entry.Parent; keepFrom == "" && entry.Kind == session.KindSummary && entry.Status == session.StatusDone {
				keepFrom = cmp.Or(entry.KeepFrom, entry.ID)
			}
			replaced = replaced || entry.ID == keepFrom
			return err
		}, "SELECT "+entryColumns+" FROM entries WHERE chat = ? ORDER BY key DESC", row.key)
		chat.Entries = make([]session.Entry, 0, len(entries))
		for _, entry := range slices.Backward(entries) {
			chat.Entries = append(chat.Entries, *entry)
		}
		return err
	})
	if err == nil && chat.ID == "" {
		err = fmt.Errorf("%w: %q", ErrNotFound, id)
	}
	return chat, err
}

// scanReplaced returns nil for any row but that of a finished reply or result.
func scanReplaced(rows *sql.Rows) *session.Entry {
	var (
		key, chat  int64
		id, parent string
		data       []byte
		body       struct {
			Kind      session.Kind      `json:"kind"`
			Status    session.Status    `json:"status"`
			WholeSize session.Size      `json:"whole_size"`
			Tool      *session.ToolCall `json:"tool"`
		}
	)
	if rows.Scan(&key, &chat, &id, &parent, &data) != nil || json.Unmarshal(data, &body) != nil ||
		body.Status != session.StatusDone || body.Kind != session.KindReply && body.Kind != session.KindResult {
		return nil
	}
	body.WholeSize.Shortened = true
	return &session.Entry{ID: id, Parent: parent, Kind: body.Kind, Status: body.Status, Tool: body.Tool, WholeSize: &body.WholeSize}
}
