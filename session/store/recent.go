package store

import (
	"context"

	"github.com/triptych/triptych/session"
)

// recent holds, by ID, the words of entries that an archive has just saved for good.
// The index and the next request's quotes soon need them, and would unpack them again. It may be nil.
type recent map[string]session.Entry

func (r recent) add(entry session.Entry) {
	if len(r) > 2*indexBatch {
		clear(r)
	}
	text := len(entry.Message.Content) + len(entry.Message.Reasoning)
	words := session.Entry{Message: entry.Message}
	if entry.Tool != nil {
		words.Tool, text = &session.ToolCall{Name: entry.Tool.Name, Arguments: entry.Tool.Arguments}, text+len(entry.Tool.Arguments)
	}
	if !mayChange(entry) && entry.WholeSize == nil && len(entry.Message.Images) == 0 && text < indexAlone {
		r[entry.ID] = words
	}
}

func mayChange(entry session.Entry) bool {
	return entry.Status.Active() || entry.Status == session.StatusUnknown
}

// searchable is [searchable] for a stored entry.
func (r recent) searchable(ctx context.Context, tx querier, row entryRow) (text string, err error) {
	entry, ok := r[row.ID]
	if !ok {
		entry, err = row.read(ctx, tx, throughFields)
	}
	return searchable(entry), err
}

// message returns the first section of an entry that has chunks.
func (r recent) message(ctx context.Context, tx querier, row entryRow) ([]byte, error) {
	if entry, ok := r[row.ID]; ok {
		return entry.Message.MarshalJSON()
	}
	sections, err := readSections(ctx, tx, row.key, throughMessage)
	if err != nil {
		return nil, err
	}
	return sections[0], nil
}
