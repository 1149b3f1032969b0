package store

import (
	"bytes"
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"hash/crc32"
	"slices"

	"github.com/klauspost/compress/zstd"

	"github.com/triptych/triptych/provider"
	"github.com/triptych/triptych/provider/base/jsontext"
	"github.com/triptych/triptych/session"
	"github.com/triptych/triptych/session/internal/delta"
)

// A whole entry is four sections. These count the sections up to and including each.
// The last two quote messages rather than repeat them, so that a text or an image is kept once.
const (
	throughMessage = 1 + iota // the message, as JSON
	throughFields             // payloadFields, as JSON
	throughResult             // a tool's raw result
	throughRequest            // what is new in a model call's request
)

type payloadFields struct {
	// Entry lacks the three other sections.
	Entry   session.Entry `json:"entry"`
	Result  quotes        `json:"result,omitzero"`
	Request quotes        `json:"request,omitzero"`
	// Frames quote the start of the raw result, by each frame's place.
	Frames map[int]quotes `json:"frames,omitempty"`
}

// Quotes put back into a section what it shares with the messages of some entries.
type quotes struct {
	// Entries are those whose messages, one after the other, are the source. None means the entry's own.
	Entries []string `json:"entries,omitempty"`
	Runs    [][3]int `json:"runs,omitempty"`
	Sum     uint32   `json:"sum,omitempty"` // CRC-32 of the whole section
}

// worthQuoting is the least bytes for which reading other entries pays.
const worthQuoting = 1024

func quote(source, section []byte, entries []string) (quotes, []byte) {
	rest, runs := delta.Runs(source, section)
	if len(runs) == 0 {
		return quotes{}, section
	}
	return quotes{entries, runs, crc32.ChecksumIEEE(section)}, []byte(rest)
}

// restore reports false if the source is no longer what was quoted.
func (q quotes) restore(source, rest []byte) (section []byte, ok bool) {
	if len(q.Runs) == 0 {
		return rest, true
	}
	section, err := delta.Join(source, string(rest), q.Runs)
	return section, err == nil && crc32.ChecksumIEEE(section) == q.Sum
}

func writePayload(ctx context.Context, tx querier, chat, key int64, entry session.Entry, known recent) (err error) {
	var message, result, request []byte
	if entry.Message.Role != "" {
		if message, err = entry.Message.MarshalJSON(); err != nil {
			return err
		}
		entry.Message = provider.Message{}
	}
	fields := payloadFields{Entry: entry}
	if entry.Tool != nil {
		fields.Entry.Tool = new(*entry.Tool)
		result, fields.Entry.Tool.Result = entry.Tool.Result, nil
		fields.quoteInFrames(result)
		// Searching a result that is far longer than its message costs more than it saves.
		if len(message) >= worthQuoting && len(result) < 4*len(message) {
			fields.Result, result = quote(message, result, nil)
		}
	}
	if entry.Model != nil && entry.Model.Wire != nil {
		fields.Entry.Model = new(*entry.Model)
		fields.Entry.Model.Wire = new(*entry.Model.Wire)
		request, fields.Entry.Model.Wire.Middle = []byte(entry.Model.Wire.Middle), ""
		source, ids, err := recentMessages(ctx, tx, chat, entry.Parent, len(request), known)
		if err != nil {
			return err
		}
		fields.Request, request = quote(source, request, ids)
	}
	encoded, err := jsontext.Marshal(fields)
	if err != nil {
		return err
	}
	level := zstd.SpeedFastest
	if len(result) >= worthQuoting { // It may be the message again, escaped in another way, which the fastest level misses.
		level = zstd.SpeedDefault
	}
	return writeSections(ctx, tx, key, level, message, encoded, result, request)
}

// quoteInFrames takes the result out of the frame that brought it.
func (f *payloadFields) quoteInFrames(result []byte) {
	frames := slices.Clone(f.Entry.Tool.Frames)
	f.Entry.Tool.Frames, f.Frames = frames, map[int]quotes{}
	for i, frame := range frames {
		if len(frame.Data) < worthQuoting {
			continue
		}
		if q, rest := quote(result[:min(len(result), len(frame.Data))], []byte(frame.Data), nil); len(q.Runs) > 0 {
			f.Frames[i], frames[i].Data = q, string(rest)
		}
	}
}

// recentMessages returns about size bytes of the long messages that lead up to an entry, oldest first.
func recentMessages(ctx context.Context, tx querier, chat int64, id string, size int, known recent) (source []byte, ids []string, err error) {
	const furthest = 200
	var messages [][]byte
	for walked := 0; id != "" && size >= worthQuoting && walked < furthest; walked++ {
		row, err := findEntry(ctx, tx, "chat = ? AND id = ?", chat, id)
		if errors.Is(err, sql.ErrNoRows) {
			break
		}
		if err != nil {
			return nil, nil, err
		}
		id = row.Parent
		sent := row.Kind == session.KindPrompt || row.Kind == session.KindReply || row.Kind == session.KindResult
		if whole := row.Size(); !sent || !row.Chunked || mayChange(row.Entry) || !whole.Shortened && whole.Images == 0 {
			size -= min(len(row.Message.Content), size)
			continue
		}
		message, err := known.message(ctx, tx, row)
		if errors.Is(err, errBadPayload) {
			continue
		}
		if err != nil {
			return nil, nil, err
		}
		messages, ids, size = append(messages, message), append(ids, row.ID), size-len(message)
	}
	slices.Reverse(messages)
	slices.Reverse(ids)
	return bytes.Join(messages, nil), ids, nil
}

func (r entryRow) whole(ctx context.Context, tx querier) (session.Entry, error) {
	return r.read(ctx, tx, throughRequest)
}

// read returns the entry with its sections up to throughFields, or with all. One whose chunks are damaged stays
// light, so that the rest of its chat still opens.
func (r entryRow) read(ctx context.Context, tx querier, through int) (session.Entry, error) {
	if !r.Chunked {
		return r.Entry, nil
	}
	sections, err := readSections(ctx, tx, r.key, through)
	if errors.Is(err, errBadPayload) {
		return r.Entry, nil
	}
	if err != nil {
		return r.Entry, err
	}
	var fields payloadFields
	message := sections[throughMessage-1]
	if json.Unmarshal(sections[throughFields-1], &fields) != nil || message != nil && fields.Entry.Message.UnmarshalJSON(message) != nil {
		return r.Entry, nil //nolint:nilerr // As above.
	}
	entry := fields.Entry
	if through == throughFields {
		return entry, nil
	}
	if result, ok := fields.Result.restore(message, sections[throughResult-1]); ok && entry.Tool != nil {
		entry.Tool.Result = result
		for i, frame := range entry.Tool.Frames {
			if q, quoted := fields.Frames[i]; quoted {
				data, _ := q.restore(result, []byte(frame.Data)) // The result has just passed the same check.
				entry.Tool.Frames[i].Data = string(data)
			}
		}
	}
	if entry.Model != nil && entry.Model.Wire != nil {
		source, err := quotedMessages(ctx, tx, r.chat, fields.Request.Entries)
		if err != nil && !errors.Is(err, errBadPayload) && !errors.Is(err, sql.ErrNoRows) {
			return r.Entry, err
		}
		request, ok := fields.Request.restore(source, sections[throughRequest-1])
		if entry.Model.Wire.Middle = string(request); !ok {
			entry.Model.Wire = nil // A wrong request would be worse than none.
		}
	}
	return entry, nil
}

func quotedMessages(ctx context.Context, tx querier, chat int64, ids []string) (source []byte, err error) {
	for _, id := range ids {
		var key int64
		if err := tx.QueryRowContext(ctx, "SELECT key FROM entries WHERE chat = ? AND id = ?", chat, id).Scan(&key); err != nil {
			return nil, err
		}
		sections, err := readSections(ctx, tx, key, throughMessage)
		if err != nil {
			return nil, err
		}
		source = append(source, sections[0]...)
	}
	return source, nil
}
