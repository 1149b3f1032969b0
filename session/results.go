package session

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/triptych/triptych/mcpconn"
	"github.com/triptych/triptych/mcpconn/builtin/manifest"
	"github.com/triptych/triptych/provider"
	"github.com/triptych/triptych/provider/base/jsontext"
	"github.com/triptych/triptych/provider/base/runes"
)

// How much of a result a model receives.
const (
	minResultBytes     = 1000
	defaultResultBytes = 100_000 // with no window known
	maxResultBytes     = 400_000
	maxErrorBytes      = 3000
)

// resultRoom is the bytes that the results of one reply share: about half of the window.
func resultRoom(window int) int {
	if window <= 0 {
		return 2 * defaultResultBytes
	}
	return 2 * max(min(window/4*3, maxResultBytes), minResultBytes)
}

// resultLimit is one result's even share of the room for results, and at most half of that room. A request may
// clip a result further.
func resultLimit(window, sharing int) int {
	return max(resultRoom(window)/max(sharing, 2), minResultBytes)
}

// fitResults replaces the results that are too long for their reply's room by clipped copies.
func fitResults(entries []*Entry, room int) (clipped bool) {
	for i := 0; i < len(entries); i++ {
		results := leadingResults(entries[i:])
		limit := fairShare(results, room)
		for n, e := range results {
			if len(e.Message.Content) > limit {
				results[n], clipped = e.clippedTo(limit), true
			}
		}
		i += len(results)
	}
	return clipped
}

// fairShare returns the length at which to clip results. What a short one leaves goes to the longer ones.
func fairShare(results []*Entry, room int) int {
	lengths := make([]int, len(results))
	for i, e := range results {
		lengths[i] = len(e.Message.Content)
	}
	slices.Sort(lengths)
	limit := room / 2
	for i, length := range lengths {
		if share := room / (len(lengths) - i); length > share {
			limit = min(limit, share)
			break
		}
		room -= length
	}
	return max(limit, noteBytes)
}

// clippedTo returns a copy of a result whose text is about limit bytes. A failure stays JSON.
func (e Entry) clippedTo(limit int) *Entry {
	if e.Error == "" {
		e.Message.Content, _ = clipResult(e.Message.Content, limit, e.ID)
		return &e
	}
	// JSON's escapes make the text longer by a share that is known only for the whole.
	reason, _ := clipResult(e.Error, max(limit*len(e.Error)/len(e.Message.Content), noteBytes), e.ID)
	e.Message.Content = failureJSON(reason)
	return &e
}

// needsReader reports whether an entry shows that read_result has something to give.
func needsReader(e *Entry) bool {
	return e.Kind == KindResult && (e.Tool.Clipped || e.Tool.Name == manifest.ReadResult.Name && e.Status == StatusDone)
}

// deliver puts a server's result into the entry: whole in the trace, and fitted for the model.
func (t *turn) deliver(ctx context.Context, e *Entry, result *mcpconn.Result, sharing int) {
	e.Tool.Result, e.Tool.Warnings = t.agent.Secrets.Bytes(result.Raw), result.Warnings
	text := t.agent.Secrets.String(result.ModelText())
	if result.IsError {
		e.fail(StatusFailed, clipError(text))
		return
	}
	e.Status, e.Message.Role, e.Message.Content = StatusDone, provider.RoleTool, text
	if e.Kind == KindManual {
		return
	}
	if len(text) > minResultBytes && e.Tool.Name != manifest.ReadResult.Name {
		e.Message.Content, e.Tool.Clipped = clipResult(text, resultLimit(t.limits(ctx).Window, sharing), e.ID)
	}
	if e.Tool.ArgumentsEdited {
		e.Message.Content += "\n\n[The user changed the arguments to " + clipError(e.Tool.Arguments) + "]"
	}
	for _, content := range result.Content {
		if len(e.Message.Images) < maxResultImages {
			addImage(&e.Message, provider.Image{MIME: content.MIME, Data: content.Data})
		}
	}
}

func failureJSON(reason string) string {
	return `{"success":false,"error":` + string(jsontext.Quote(reason)) + "}"
}

// headAndTail returns text's two ends, of limit bytes together.
func headAndTail(text string, limit int) (head, tail string) {
	return runes.Head(text, limit*2/3), text[runes.Start(text, len(text)-limit/3):]
}

func clip(text string, limit int) string {
	if len(text) <= limit {
		return text
	}
	head, tail := headAndTail(text, limit)
	return head + "\n[…]\n" + tail
}

func clipError(text string) string { return clip(text, maxErrorBytes) }

// noteBytes is the room that a clipped result leaves for the note on how to read on.
const noteBytes = 200

func clipResult(text string, limit int, id string) (fitted string, clipped bool) {
	if len(text) <= limit {
		return text, false
	}
	head, tail := headAndTail(text, limit-noteBytes)
	return head + "\n\n[The middle of this result is left out to save room. " + readMoreHint(id, len(head)) + "]\n\n" + tail, true
}

func readMoreHint(id string, offset int) string {
	return fmt.Sprintf(`To read more, call %s with {"id":%q,"offset":%d}`, manifest.ReadResult.Name, id, offset)
}

// ownFingerprint marks the two tools that the loop answers itself, since they work on its history.
const ownFingerprint = "session"

func ownTool(name, description, schema string) mcpconn.Tool {
	return mcpconn.Tool{
		Server: "builtin", Name: name, Alias: name, Description: description,
		InputSchema: json.RawMessage(schema), Builtin: true, Fingerprint: ownFingerprint,
	}
}

func isOwnTool(tool mcpconn.Tool) bool { return tool.Fingerprint == ownFingerprint }

func textResult(lines ...string) (*mcpconn.Result, error) {
	return mcpconn.ParseResult(fmt.Appendf(nil, `{"content":[{"type":"text","text":%s}]}`, jsontext.Quote(strings.Join(lines, "\n"))))
}
