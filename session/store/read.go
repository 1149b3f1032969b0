package store

import (
	"context"
	"database/sql"
	"fmt"
	"time"

	"github.com/triptych/triptych/provider/base/sqlitedb"
	"github.com/triptych/triptych/session"
)

// chatRow is a row of the table of chats.
type chatRow struct {
	Info
	key  int64
	leaf string
}

// A file of format 1 that cannot be migrated lacks the last columns. Their names then resolve to the outer query's defaults.
const chatColumns = `c.key, c.id, c.user, c.title, c.model, c.turns, c.leaf, c.created, c.updated,
	(SELECT (SELECT folder FROM chats WHERE key = c.key) FROM (SELECT '' AS folder)),
	(SELECT (SELECT cost FROM chats WHERE key = c.key) FROM (SELECT NULL AS cost)),
	(SELECT (SELECT estimated FROM chats WHERE key = c.key) FROM (SELECT 0 AS estimated))`

// scanChat reads chatColumns, and the columns after them into more.
func scanChat(scan func(...any) error, more ...any) (chatRow, error) {
	var (
		c                chatRow
		created, updated int64
		cost             sql.NullFloat64
	)
	err := scan(append([]any{&c.key, &c.ID, &c.User, &c.Title, &c.Model, &c.Turns, &c.leaf, &created, &updated, &c.Folder, &cost, &c.CostEstimated}, more...)...)
	c.Created, c.Updated = time.UnixMicro(created), time.UnixMicro(updated)
	c.Cost.Dollars, c.Cost.Known = cost.Float64, cost.Valid
	return c, err
}

// find returns the user's chat that has this ID, or alone has one that starts so.
func find(ctx context.Context, tx querier, user, id string) (chatRow, error) {
	var found []chatRow
	err := sqlitedb.EachRow(ctx, tx, func(rows *sql.Rows) error {
		row, err := scanChat(rows.Scan)
		found = append(found, row)
		return err
	}, "SELECT "+chatColumns+" FROM chats c WHERE id >= ?1 AND id < ?1 || char(0x10ffff) AND +user = ?2 ORDER BY id LIMIT 2", id, user)
	switch {
	case err != nil:
		return chatRow{}, err
	case len(found) == 0 || len(id) < minPrefix && found[0].ID != id:
		return chatRow{}, fmt.Errorf("%w: %q", ErrNotFound, id)
	case len(found) > 1 && found[0].ID != id:
		return chatRow{}, fmt.Errorf("%w: %q is the start of both %s and %s", ErrNotFound, id, found[0].ID, found[1].ID)
	}
	return found[0], nil
}

// minPrefix is the shortest ID prefix, so that a typo is unlikely to match a chat.
const minPrefix = 4

// List returns the user's chats, the last used first. A limit of 0 is none.
func (s *Store) List(ctx context.Context, user string, limit int) ([]Info, error) {
	if limit <= 0 {
		limit = -1
	}
	chats := []Info{}
	err := s.read(ctx, func(tx querier) error {
		return sqlitedb.EachRow(ctx, tx, func(rows *sql.Rows) error {
			row, err := scanChat(rows.Scan)
			chats = append(chats, row.Info)
			return err
		}, "SELECT "+chatColumns+" FROM chats c WHERE user = ? ORDER BY updated DESC, key DESC LIMIT ?", user, limit)
	})
	if err != nil {
		return nil, err
	}
	return chats, nil
}

// Load returns a whole chat. Here and wherever a method takes an ID, its first
// four or more characters will do if no other chat's starts with them.
func (s *Store) Load(ctx context.Context, user, id string) (Chat, error) {
	return s.load(ctx, user, id, true, allEntries)
}

// Outline returns a chat with light entries, at a cost that does not depend on their size.
func (s *Store) Outline(ctx context.Context, user, id string) (Chat, error) {
	return s.load(ctx, user, id, false, allEntries)
}

func allEntries(row chatRow) (condition string, args []any) { return "chat = ?", []any{row.key} }

// Tail returns a chat with only the last n entries of its current branch, light, at
// a cost that does not depend on the chat's length. It is for showing, not for
// going on with.
func (s *Store) Tail(ctx context.Context, user, id string, n int) (Chat, error) {
	return s.load(ctx, user, id, false, func(row chatRow) (string, []any) {
		return `key IN (WITH RECURSIVE path (key, parent) AS (
				SELECT key, parent FROM entries WHERE chat = ?1 AND id = ?2
				UNION ALL
				SELECT e.key, e.parent FROM path JOIN entries e ON e.chat = ?1 AND e.id = path.parent
				LIMIT ?3)
			SELECT key FROM path)`, []any{row.key, row.leaf, max(n, 0)}
	})
}

func (s *Store) load(ctx context.Context, user, id string, whole bool, which func(chatRow) (condition string, args []any)) (Chat, error) {
	var chat Chat
	err := s.read(ctx, func(tx querier) error {
		row, err := find(ctx, tx, user, id)
		if err != nil {
			return err
		}
		condition, args := which(row)
		var count int
		if err := tx.QueryRowContext(ctx, "SELECT count(*) FROM entries WHERE "+condition, args...).Scan(&count); err != nil {
			return err
		}
		chat = Chat{Info: row.Info, Leaf: row.leaf, Entries: make([]session.Entry, 0, count)}
		if whole {
			if chat.Attachments, err = readAttachments(ctx, tx, user, row.ID, ""); err != nil {
				return err
			}
		}
		return sqlitedb.EachRow(ctx, tx, func(rows *sql.Rows) error {
			stored, err := scanEntry(rows.Scan)
			if err == nil && whole {
				stored.Entry, err = stored.whole(ctx, tx)
			}
			chat.Entries = append(chat.Entries, s.writer.markLive(stored, !whole))
			return err
		}, "SELECT "+entryColumns+" FROM entries WHERE "+condition+" ORDER BY key", args...)
	})
	if err != nil {
		return Chat{}, err
	}
	if chat.ID == "" {
		return Chat{}, fmt.Errorf("%w: %q", ErrNotFound, id)
	}
	return chat, nil
}
