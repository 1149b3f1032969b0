package store

import (
	"context"
	"database/sql"
	"errors"
	"os"
	"time"

	"github.com/triptych/triptych/provider/base/sqlitedb"
)

// migrations lead from an empty file to the current format. Append; never edit.
var migrations = []string{format1, format2}

// The search index holds no text of its own. Its rowid is an entry's key, or
// minus a chat's key for that chat's title. Times are in Unix microseconds.
const format1 = `
CREATE TABLE chats (
	key     INTEGER PRIMARY KEY AUTOINCREMENT,
	id      TEXT NOT NULL UNIQUE,
	user    TEXT NOT NULL,
	title   TEXT NOT NULL DEFAULT '',
	model   TEXT NOT NULL DEFAULT '',
	turns   INTEGER NOT NULL DEFAULT 0,
	leaf    TEXT NOT NULL DEFAULT '',
	created INTEGER NOT NULL,
	updated INTEGER NOT NULL
);
CREATE INDEX chats_by_recency ON chats (user, updated);
CREATE TABLE entries (
	key    INTEGER PRIMARY KEY,
	chat   INTEGER NOT NULL REFERENCES chats ON DELETE CASCADE,
	id     TEXT NOT NULL,
	parent TEXT NOT NULL,
	body   TEXT NOT NULL,
	UNIQUE (chat, id)
);
CREATE INDEX entries_in_order ON entries (chat);
CREATE VIRTUAL TABLE search USING fts5(text, content='', contentless_delete=1, ` + sqlitedb.Tokenize + `);
`

// In format 2 an entry's body is its light form, and the chunks hold the rest as
// payload.go lays it out. An entry that is whole in its body has no chunks.
//
// A chat's cost is in US dollars, or null if unknown. Its settings are a JSON object.
// Attachments are JSON that belongs to a chat, or to one of its entries, but not to its history.
// The search index takes entries in batches, as index.go says, and merges its parts less eagerly.
const format2 = `
CREATE TABLE chunks (
	entry INTEGER NOT NULL REFERENCES entries ON DELETE CASCADE,
	n     INTEGER NOT NULL,
	data  BLOB NOT NULL,
	UNIQUE (entry, n)
);
CREATE TABLE unindexed (entry INTEGER PRIMARY KEY REFERENCES entries ON DELETE CASCADE);
ALTER TABLE chats ADD folder TEXT NOT NULL DEFAULT '';
ALTER TABLE chats ADD cost REAL;
ALTER TABLE chats ADD estimated INTEGER NOT NULL DEFAULT 0;
ALTER TABLE chats ADD settings TEXT NOT NULL DEFAULT '{}';
CREATE TABLE attachments (
	key     INTEGER PRIMARY KEY,
	chat    INTEGER NOT NULL REFERENCES chats ON DELETE CASCADE,
	id      TEXT NOT NULL,
	kind    TEXT NOT NULL,
	entry   TEXT NOT NULL DEFAULT '',
	created INTEGER NOT NULL,
	body    TEXT NOT NULL,
	UNIQUE (chat, id)
);
INSERT INTO search (search, rank) VALUES ('automerge', 16), ('crisismerge', 32), ('deletemerge', 0);
`

func (s *Store) schema() sqlitedb.Schema {
	return sqlitedb.Schema{
		Migrations: migrations, Convert: map[int]func(context.Context, *sql.Tx) error{2: s.splitEntries},
		LockWait: 50 * time.Millisecond, OnDamage: s.options.OnDamage,
	}
}

// splitEntries moves the bulk of each entry into chunks, one entry at a time.
// The search index stays as it is, and so does an entry that cannot be read.
func (s *Store) splitEntries(ctx context.Context, tx *sql.Tx) error {
	const noticeable = 20 << 20
	if file, err := os.Stat(s.path); err == nil && file.Size() > noticeable && s.options.OnMigrate != nil {
		s.options.OnMigrate()
	}
	for last := int64(0); ; {
		row, err := findEntry(ctx, tx, "key > ? ORDER BY key LIMIT 1", last)
		if errors.Is(err, sql.ErrNoRows) {
			return nil
		}
		if err != nil {
			return err
		}
		last = row.key
		if light := row.Light(); light.WholeSize != nil {
			if _, _, err := putRow(ctx, tx, row.chat, entryBody{Entry: light, Chunked: true}); err != nil {
				return err
			}
			if err := writePayload(ctx, tx, row.chat, row.key, row.Entry, nil); err != nil {
				return err
			}
		}
	}
}
