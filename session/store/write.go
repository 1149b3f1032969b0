package store

import (
	"context"
	"fmt"
	"slices"
	"time"
	"unicode/utf8"
)

// Add stores a whole chat for its user, such as one from [Parse], or nothing
// if it is not a valid tree. It gets a new ID if its own is empty or taken.
func (s *Store) Add(ctx context.Context, chat Chat) (Info, error) {
	if err := chat.check(); err != nil {
		return Info{}, err
	}
	chat.describe()
	chat.Folder = ""
	chat = chat.Redacted(s.options.Secrets)
	var row chatRow
	err := s.write(ctx, func(tx querier) error {
		var taken bool
		err := tx.QueryRowContext(ctx, "SELECT EXISTS (SELECT 1 FROM chats WHERE id = ?)", chat.ID).Scan(&taken)
		if err != nil {
			return err
		}
		if taken || chat.ID == "" {
			chat.ID = newID()
		}
		if row, err = insertChat(ctx, tx, chat.Info); err != nil {
			return err
		}
		for _, entry := range chat.Entries {
			if _, err := putEntry(ctx, tx, row.key, entry, "", nil); err != nil {
				return err
			}
		}
		if err := indexWaiting(ctx, tx, 1, nil); err != nil {
			return err
		}
		for _, attachment := range slices.DeleteFunc(chat.Attachments, func(a Attachment) bool { return !a.exported() }) {
			if err := putAttachment(ctx, tx, row.key, attachment); err != nil {
				return err
			}
		}
		row.Turns, row.leaf = chat.Turns, chat.Leaf
		return updateChat(ctx, tx, &row)
	})
	return row.Info, err
}

// Rename gives a chat a title of up to 200 characters.
func (s *Store) Rename(ctx context.Context, user, id, title string) error {
	title = oneLine(s.options.Secrets.String(title))
	if n := utf8.RuneCountInString(title); n == 0 || n > maxTitleLength {
		return fmt.Errorf("a title has 1 to %d characters, and this one has %d", maxTitleLength, n)
	}
	return s.write(ctx, func(tx querier) error {
		row, err := find(ctx, tx, user, id)
		if err != nil {
			return err
		}
		if _, err := tx.ExecContext(ctx, "UPDATE chats SET title = ? WHERE key = ?", title, row.key); err != nil {
			return err
		}
		return index(ctx, tx, -row.key, title)
	})
}

// Delete removes chats with all their branches, or none if an ID is wrong. One that
// a conversation is still recording comes back with that conversation's next entry,
// as far as it is still in memory.
func (s *Store) Delete(ctx context.Context, user string, ids ...string) error {
	return s.write(ctx, func(tx querier) error {
		for _, id := range ids {
			row, err := find(ctx, tx, user, id)
			if err != nil {
				return err
			}
			for _, statement := range []string{
				"DELETE FROM search WHERE rowid IN (SELECT key FROM entries WHERE chat = ?1 UNION ALL SELECT -?1)",
				"DELETE FROM chats WHERE key = ?1",
			} {
				if _, err := tx.ExecContext(ctx, statement, row.key); err != nil {
					return err
				}
			}
		}
		// Until it is rebuilt, the index only marks their words as deleted.
		_, err := tx.ExecContext(ctx, "INSERT INTO search (search) VALUES ('optimize')")
		return err
	})
}

// insertChat adds the row of a chat that has no entries yet.
func insertChat(ctx context.Context, tx querier, info Info) (chatRow, error) {
	row := chatRow{Info: info}
	row.Turns = 0
	if row.Created.IsZero() {
		row.Created = time.Now()
	}
	err := tx.QueryRowContext(ctx, "INSERT INTO chats (id, user, title, created, updated) VALUES (?1, ?2, ?3, ?4, ?4) RETURNING key",
		row.ID, row.User, row.Title, row.Created.UnixMicro()).Scan(&row.key)
	if err != nil || row.Title == "" {
		return row, err
	}
	return row, index(ctx, tx, -row.key, row.Title)
}

func updateChat(ctx context.Context, tx querier, row *chatRow) error {
	row.Updated = time.Now()
	_, err := tx.ExecContext(ctx, "UPDATE chats SET title = ?, model = ?, turns = ?, leaf = ?, updated = ? WHERE key = ?",
		row.Title, row.Model, row.Turns, row.leaf, row.Updated.UnixMicro(), row.key)
	return err
}
