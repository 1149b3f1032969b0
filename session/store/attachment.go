package store

import (
	"context"
	"database/sql"
	"encoding/json"
	"fmt"
	"time"

	"github.com/triptych/triptych/provider/base/jsontext"
	"github.com/triptych/triptych/provider/base/sqlitedb"
	"github.com/triptych/triptych/provider/redact"
	"github.com/triptych/triptych/session"
)

// The kinds of attachment.
const (
	AttachedExperiment = "experiment"
	// AttachedExpense is a [session.ModelCall] that sums up an experiment's calls. It adds to the chat's cost.
	AttachedExpense = "expense"
	// AttachedEdits change what the chat's model sees. Like its other settings, no export has them and no import sets them.
	AttachedEdits = "tool_edits"
)

// An Attachment is JSON that belongs to a chat, but not to its history.
type Attachment struct {
	ID   string          `json:"id"`
	Kind string          `json:"kind"`
	Body json.RawMessage `json:"body"`
}

func (a Attachment) exported() bool { return a.Kind == AttachedExperiment || a.Kind == AttachedExpense }

func (a Attachment) redacted(secrets *redact.Secrets) Attachment {
	if a.Body = secrets.Bytes(a.Body); !json.Valid(a.Body) { // The secret was a number.
		a.Body = json.RawMessage(jsontext.Quote(string(a.Body)))
	}
	return a
}

func checkAttachments(attachments []Attachment) error {
	for i, a := range attachments {
		if !validID(a.ID) || len(a.Body) == 0 {
			return fmt.Errorf(`attachment %d needs a "body", and an "id" of 1 to %d letters, digits, - and _`, i+1, maxIDLength)
		}
	}
	return nil
}

// Attach adds an attachment to a stored chat, or replaces the one with its ID.
func (s *Store) Attach(ctx context.Context, user, chat string, a Attachment) error {
	a = a.redacted(s.options.Secrets)
	return s.write(ctx, func(tx querier) error {
		row, err := find(ctx, tx, user, chat)
		if err != nil {
			return err
		}
		return putAttachment(ctx, tx, row.key, a)
	})
}

func putAttachment(ctx context.Context, tx querier, chat int64, a Attachment) error {
	if spent := new(session.ModelCall); a.Kind == AttachedExpense && json.Unmarshal(a.Body, spent) == nil {
		if err := addCost(ctx, tx, chat, session.Entry{Model: spent}); err != nil {
			return err
		}
	}
	_, err := tx.ExecContext(ctx, `INSERT INTO attachments (chat, id, kind, created, body) VALUES (?, ?, ?, ?, ?)
		ON CONFLICT (chat, id) DO UPDATE SET body = excluded.body`, chat, a.ID, a.Kind, time.Now().UnixMicro(), string(a.Body))
	return err
}

// Attachments returns a chat's attachments of one kind, oldest first. For "" it returns those that an export has.
func (s *Store) Attachments(ctx context.Context, user, chat, kind string) (found []Attachment, err error) {
	err = s.read(ctx, func(tx querier) error {
		found, err = readAttachments(ctx, tx, user, chat, kind)
		return err
	})
	return found, err
}

func readAttachments(ctx context.Context, tx querier, user, chat, kind string) (found []Attachment, err error) {
	var exists bool // A file of format 1 that cannot be migrated lacks the table.
	if err := tx.QueryRowContext(ctx, "SELECT EXISTS (SELECT 1 FROM sqlite_schema WHERE name = 'attachments')").Scan(&exists); err != nil || !exists {
		return nil, err
	}
	err = sqlitedb.EachRow(ctx, tx, func(rows *sql.Rows) error {
		var a Attachment
		err := rows.Scan(&a.ID, &a.Kind, (*[]byte)(&a.Body))
		if kind != "" || a.exported() {
			found = append(found, a)
		}
		return err
	}, "SELECT id, kind, body FROM attachments WHERE chat = (SELECT key FROM chats WHERE user = ? AND id = ?) AND ?3 IN (kind, '') ORDER BY key", user, chat, kind)
	return found, err
}
