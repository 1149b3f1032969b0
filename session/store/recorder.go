package store

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/triptych/triptych/session"
)

// Recorder returns what saves a conversation into chat, which is from [NewChat]
// or [Store.Load]. What it fails to save, on a full disk for instance, it saves
// with the next entry. Two conversations on one chat each make their own branch.
func (s *Store) Recorder(chat Chat) session.Recorder {
	r := &recorder{store: s, chat: chat, place: make(map[string]int, len(chat.Entries))}
	r.chat.Entries = slices.Clone(chat.Entries)
	for i, entry := range chat.Entries {
		r.place[entry.ID] = i
	}
	return r
}

// A recorder keeps the whole chat, whose text it shares with the conversation,
// so that it can write it anew if the file was replaced or the chat deleted.
type recorder struct {
	store *Store

	mu      sync.Mutex
	chat    Chat
	place   map[string]int // of each entry in chat.Entries
	unsaved []int          // places, in order
	moved   bool           // the leaf is unsaved
}

func (r *recorder) Record(entry session.Entry) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	at, known := r.place[entry.ID]
	if known {
		r.chat.Entries[at] = entry
	} else {
		at = len(r.chat.Entries)
		r.place[entry.ID] = at
		r.chat.Entries = append(r.chat.Entries, entry)
		r.chat.Leaf, r.moved = entry.ID, true
	}
	if i, waiting := slices.BinarySearch(r.unsaved, at); !waiting {
		r.unsaved = slices.Insert(r.unsaved, i, at)
	}
	return r.save()
}

func (r *recorder) MoveLeaf(id string) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	if _, known := r.place[id]; !known {
		return nil // before the first entry, where the next one will start a branch
	}
	r.chat.Leaf, r.moved = id, true
	return r.save()
}

func (r *recorder) save() error {
	// A turn that is being cancelled must still be saved, so no caller's context applies.
	ctx := context.Background()
	err := r.store.write(ctx, func(tx *sql.Tx) error { return r.saveIn(ctx, tx) })
	if err != nil {
		return err
	}
	r.unsaved, r.moved = r.unsaved[:0], false
	return nil
}

func (r *recorder) saveIn(ctx context.Context, tx *sql.Tx) error {
	places := r.unsaved
	row, err := scanChat(tx.QueryRowContext(ctx, "SELECT "+chatColumns+" FROM chats c WHERE id = ?", r.chat.ID).Scan)
	if errors.Is(err, sql.ErrNoRows) {
		places = make([]int, len(r.chat.Entries))
		for i := range places {
			places[i] = i
		}
		info := r.chat.Info
		info.Title = r.store.options.Secrets.String(info.Title)
		row, err = insertChat(ctx, tx, info)
	}
	if err != nil {
		return err
	}
	if row.User != r.chat.User {
		return fmt.Errorf("chat %s belongs to another user", r.chat.ID)
	}

	title := row.Title
	for _, at := range places {
		entry := redacted(r.chat.Entries[at], r.store.options.Secrets)
		added, err := putEntry(ctx, tx, row.key, entry)
		if err != nil {
			return err
		}
		row.count(entry, added)
	}
	if r.moved || row.leaf == "" {
		row.leaf = r.chat.Leaf
	}
	if row.Title != title {
		if err := index(ctx, tx, -row.key, row.Title); err != nil {
			return err
		}
	}
	return updateChat(ctx, tx, &row)
}
