package session

import (
	"context"
	"encoding/base64"
	"encoding/json"
	"fmt"

	"github.com/triptych/triptych/mcpconn"
	"github.com/triptych/triptych/mcpconn/builtin/manifest"
	"github.com/triptych/triptych/provider/base/jsontext"
	"github.com/triptych/triptych/provider/base/runes"
)

func readTool() mcpconn.Tool {
	return ownTool(manifest.ReadResult.Name, "Read more of a tool result that was cut short, from a byte offset, or see an earlier image again.",
		`{"type":"object","properties":{"id":{"type":"string"},"offset":{"type":"integer"},"image":{"type":"integer"}},"required":["id"]}`)
}

func (t *turn) readResult(ctx context.Context, trace *ToolCall) (*mcpconn.Result, error) {
	var args struct {
		ID     string `json:"id"`
		Offset int    `json:"offset"`
		Image  int    `json:"image"`
	}
	if err := json.Unmarshal([]byte(trace.Arguments), &args); err != nil {
		return nil, fmt.Errorf("give id as text, and offset or image as a number: %w", err)
	}
	e, err := t.conv.lookUp(args.ID)
	if err != nil || e.Kind != KindResult && e.Kind != KindPrompt {
		return nil, fmt.Errorf("no result has the id %q; take it from the note in the result", args.ID)
	}
	if e, err = t.conv.load(ctx, e); err != nil {
		return nil, err
	}
	// Some models fill in every argument.
	if args.Image != 0 && len(e.Message.Images) > 0 && args.Offset == 0 {
		return imageResult(e, args.Image)
	}
	return pageResult(e, args.Offset, resultLimit(t.limits(ctx).Window, t.sharing))
}

func imageResult(e Entry, number int) (*mcpconn.Result, error) {
	if number < 1 || number > len(e.Message.Images) {
		return nil, fmt.Errorf("the image must be from 1 to %d", len(e.Message.Images))
	}
	image := e.Message.Images[number-1]
	return mcpconn.ParseResult(fmt.Appendf(nil, `{"content":[{"type":"image","mimeType":%s,"data":"%s"}]}`,
		jsontext.Quote(image.MIME), base64.StdEncoding.EncodeToString(image.Data)))
}

func pageResult(e Entry, offset, limit int) (*mcpconn.Result, error) {
	text := e.Message.Content
	if e.Error != "" {
		text = e.Error
	}
	if e.Tool != nil {
		if whole, err := mcpconn.ParseResult(e.Tool.Result); err == nil {
			text = whole.ModelText()
		}
	}
	if offset < 0 || offset >= len(text) {
		return nil, fmt.Errorf("the offset must be from 0 to %d", len(text)-1)
	}
	start := runes.Start(text, offset)
	end := runes.Start(text, min(len(text), start+limit-noteBytes))
	if end == len(text) {
		return textResult(text[start:])
	}
	return textResult(fmt.Sprintf("%s\n\n[%d of %d bytes. %s]", text[start:end], end, len(text), readMoreHint(e.ID, end)))
}
