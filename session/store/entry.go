package store

import (
	"context"
	"database/sql"
	"errors"

	// Decoding is most of the cost of opening a chat, and encoding/json takes twice as long.
	"github.com/segmentio/encoding/json"

	"github.com/triptych/triptych/provider"
	"github.com/triptych/triptych/provider/base/jsontext"
	"github.com/triptych/triptych/session"
)

// An entryBody is the JSON in an entry's row.
type entryBody struct {
	session.Entry
	// Chunked says that the chunks hold the whole entry. A light entry without them did not fit the disk.
	Chunked bool `json:"chunked,omitempty"`
	// Writer names the process that is working on an unfinished entry.
	Writer string `json:"writer,omitempty"`
}

// An entryRow is a row of the table of entries.
type entryRow struct {
	entryBody
	key, chat int64
}

const entryColumns = "key, chat, id, parent, body"

// scanEntry puts a note in place of an entry that cannot be read, so that the
// rest of its chat still opens. The stored text stays as it is.
func scanEntry(scan func(...any) error) (row entryRow, err error) {
	var id, parent string
	var body []byte
	if err := scan(&row.key, &row.chat, &id, &parent, &body); err != nil {
		return entryRow{}, err
	}
	if err := json.Unmarshal(body, &row.entryBody); err != nil {
		row.entryBody = entryBody{Entry: session.Entry{Kind: session.KindNote, Status: session.StatusDone, Message: provider.Message{
			Role: provider.RoleSystem, Content: "What was stored here cannot be read: " + withoutGoTypes(err).Error(),
		}}}
	}
	row.ID, row.Parent = id, parent
	return row, nil
}

func findEntry(ctx context.Context, tx querier, condition string, args ...any) (entryRow, error) {
	return scanEntry(tx.QueryRowContext(ctx, "SELECT "+entryColumns+" FROM entries WHERE "+condition, args...).Scan)
}

// putEntry adds an entry, or replaces the one with its ID.
func putEntry(ctx context.Context, tx querier, chat int64, entry session.Entry, writer string, known recent) (added bool, err error) {
	body := entryBody{Entry: entry.Light(), Writer: writer}
	// An entry that comes light has nothing more to keep.
	body.Chunked = body.WholeSize != nil && (entry.WholeSize == nil || !entry.WholeSize.Shortened)
	if err := addCost(ctx, tx, chat, entry); err != nil {
		return false, err
	}
	key, added, err := putRow(ctx, tx, chat, body)
	if err == nil && !added {
		_, err = tx.ExecContext(ctx, "DELETE FROM chunks WHERE entry = ?", key)
	}
	if err == nil && body.Chunked {
		err = writePayload(ctx, tx, chat, key, entry, known)
	}
	if err == nil {
		err = indexSoon(ctx, tx, key, entry, added)
	}
	return added, err
}

func putRow(ctx context.Context, tx querier, chat int64, body entryBody) (key int64, added bool, err error) {
	data, err := jsontext.Marshal(body)
	if err != nil {
		return 0, false, err
	}
	err = tx.QueryRowContext(ctx, "UPDATE entries SET body = ? WHERE chat = ? AND id = ? RETURNING key", string(data), chat, body.ID).Scan(&key)
	if added = errors.Is(err, sql.ErrNoRows); added {
		err = tx.QueryRowContext(ctx, "INSERT INTO entries (chat, id, parent, body) VALUES (?, ?, ?, ?) RETURNING key",
			chat, body.ID, body.Parent, string(data)).Scan(&key)
	}
	return key, added, err
}
