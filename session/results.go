package session

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/triptych/triptych/mcpconn"
	"github.com/triptych/triptych/mcpconn/builtin/manifest"
	"github.com/triptych/triptych/provider"
)

// How much of a result a model receives.
const (
	minResultBytes     = 1000
	defaultResultBytes = 100_000 // with no window known
	maxResultBytes     = 400_000
	maxErrorBytes      = 3000
	maxImageBytes      = 5 << 20
	maxImages          = 8
)

// resultLimit gives one result about a quarter of the window, and several together about half.
func resultLimit(window, sharing int) int {
	limit := defaultResultBytes
	if window > 0 {
		limit = min(window/4*3, maxResultBytes)
	}
	return max(limit*2/max(sharing, 2), minResultBytes)
}

// deliver puts a server's result into the entry: whole in the trace, and fitted for the model.
func (t *turn) deliver(ctx context.Context, e *Entry, result *mcpconn.Result, sharing int) {
	e.Tool.Result, e.Tool.Warnings = t.agent.Secrets.Bytes(result.Raw), result.Warnings
	text := t.agent.Secrets.String(result.Text())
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
		isImage := slices.Contains([]string{"image/png", "image/jpeg", "image/gif", "image/webp"}, content.MIME)
		if isImage && len(content.Data) > 0 && len(content.Data) <= maxImageBytes && len(e.Message.Images) < maxImages {
			e.Message.Images = append(e.Message.Images, provider.Image{MIME: content.MIME, Data: content.Data})
		}
	}
}

func failureJSON(reason string) string {
	return string(marshal(struct {
		Success bool   `json:"success"`
		Error   string `json:"error"`
	}{Error: reason}))
}

// marshal is for values that always encode. It leaves <, > and & readable.
func marshal[T any](value T) []byte {
	var out bytes.Buffer
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(value)
	return bytes.TrimSpace(out.Bytes())
}

// headAndTail returns text's two ends, of limit bytes together.
func headAndTail(text string, limit int) (head, tail string) {
	return text[:runeStart(text, limit*2/3)], text[runeStart(text, len(text)-limit/3):]
}

func runeStart(text string, at int) int {
	for at > 0 && at < len(text) && !utf8.RuneStart(text[at]) {
		at--
	}
	return at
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

func readTool() mcpconn.Tool {
	return ownTool(manifest.ReadResult.Name, "Read more of a tool result that was cut short, from a byte offset.",
		`{"type":"object","properties":{"id":{"type":"string"},"offset":{"type":"integer"}},"required":["id","offset"]}`)
}

func (t *turn) readResult(ctx context.Context, trace *ToolCall) (*mcpconn.Result, error) {
	var args struct {
		ID     string `json:"id"`
		Offset int    `json:"offset"`
	}
	if err := json.Unmarshal([]byte(trace.Arguments), &args); err != nil {
		return nil, fmt.Errorf("give id as text and offset as a number: %w", err)
	}
	e, found := t.conv.Entry(args.ID)
	if !found || e.Kind != KindResult {
		return nil, fmt.Errorf("no result has the id %q; take it from the note in the result", args.ID)
	}
	text := e.Message.Content
	if whole, err := mcpconn.ParseResult(e.Tool.Result); err == nil {
		text = whole.Text()
	}
	if args.Offset < 0 || args.Offset >= len(text) {
		return nil, fmt.Errorf("the offset must be from 0 to %d", len(text)-1)
	}
	start := runeStart(text, args.Offset)
	end := runeStart(text, min(len(text), start+resultLimit(t.limits(ctx).Window, 1)-noteBytes))
	if end == len(text) {
		return textResult(text[start:])
	}
	return textResult(fmt.Sprintf("%s\n\n[%d of %d bytes. %s]", text[start:end], end, len(text), readMoreHint(e.ID, end)))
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
	return mcpconn.ParseResult(fmt.Appendf(nil, `{"content":[{"type":"text","text":%s}]}`, marshal(strings.Join(lines, "\n"))))
}
