package store

import (
	"context"
	"database/sql"
	"encoding/json"
	"time"
)

// An Attachment is JSON that belongs to a chat, but not to its history.
type Attachment struct {
	ID, Kind string
	Body     json.RawMessage
}

// Attach adds an attachment to a stored chat, or replaces the one with its ID.
func (s *Store) Attach(ctx context.Context, user, chat string, a Attachment) error {
	body := string(s.options.Secrets.Bytes(a.Body))
	return s.write(ctx, func(tx querier) error {
		row, err := find(ctx, tx, user, chat)
		if err != nil {
			return err
		}
		_, err = tx.ExecContext(ctx, `INSERT INTO attachments (chat, id, kind, created, body) VALUES (?, ?, ?, ?, ?)
			ON CONFLICT (chat, id) DO UPDATE SET body = excluded.body`, row.key, a.ID, a.Kind, time.Now().UnixMicro(), body)
		return err
	})
}

// Attachments returns the bodies of a chat's attachments of one kind, oldest first.
func (s *Store) Attachments(ctx context.Context, user, chat, kind string) (bodies []json.RawMessage, err error) {
	err = s.read(ctx, func(tx querier) error {
		bodies = nil
		return eachRow(ctx, tx, func(rows *sql.Rows) error {
			var body []byte
			err := rows.Scan(&body)
			bodies = append(bodies, body)
			return err
		}, "SELECT body FROM attachments WHERE chat = (SELECT key FROM chats WHERE user = ? AND id = ?) AND kind = ? ORDER BY key", user, chat, kind)
	})
	return bodies, err
}
