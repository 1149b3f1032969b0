package store

import (
	"context"
	"encoding/json"

	"github.com/triptych/triptych/session"
)

// ArchiveWith is [Store.Archive] that also keeps, with each save, the JSON object that
// settings returns. It must hold no secret. No export has it, and no import sets it.
func (s *Store) ArchiveWith(chat Chat, settings func() json.RawMessage) session.Archive {
	return &archive{store: s, info: chat.Info, stored: len(chat.Entries) > 0, unsaved: map[string]*unsavedEntry{}, recent: recent{}, settings: settings}
}

// Settings returns what [Store.ArchiveWith] last kept for a chat, or an empty object.
func (s *Store) Settings(ctx context.Context, user, id string) (json.RawMessage, error) {
	settings := []byte("{}")
	err := s.read(ctx, func(tx querier) error {
		row, err := find(ctx, tx, user, id)
		if err != nil {
			return err
		}
		return tx.QueryRowContext(ctx, "SELECT settings FROM chats WHERE key = ?", row.key).Scan(&settings)
	})
	return settings, err
}

// keepSettings leaves a chat the folder that it was first used in.
func (a *archive) keepSettings(ctx context.Context, tx querier, chat int64) error {
	if a.settings == nil {
		return nil
	}
	_, err := tx.ExecContext(ctx, "UPDATE chats SET settings = ?, folder = iif(folder = '', ?, folder) WHERE key = ?", string(a.settings()), a.info.Folder, chat)
	return err
}

// addCost brings a chat's total up to date with an entry, before that replaces its earlier form.
func addCost(ctx context.Context, tx querier, chat int64, entry session.Entry) error {
	if entry.Model == nil || !entry.Model.Usage.Cost.Known {
		return nil
	}
	_, err := tx.ExecContext(ctx, `UPDATE chats SET estimated = estimated OR ?4, cost = round(coalesce(cost, 0) + ?3 -
		coalesce((SELECT iif(json_valid(body), body ->> '$.model.usage.cost', NULL) FROM entries WHERE chat = ?1 AND id = ?2), 0), 10) WHERE key = ?1`,
		chat, entry.ID, entry.Model.Usage.Cost.Dollars, entry.Model.Usage.CostEstimated)
	return err
}
