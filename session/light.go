package session

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/triptych/triptych/provider/base/runes"
)

// How many bytes of each text a light entry keeps.
const (
	lightProseBytes     = 4096 // of a prompt, an answer, a summary, a note or an error
	lightArgumentsBytes = 1024
	lightPreviewBytes   = 256 // of a result, of reasoning, and of a call as its reply has it
)

// Size says how large the parts of a whole entry are. Texts are in bytes.
type Size struct {
	Content    int `json:"content,omitempty"`
	Reasoning  int `json:"reasoning,omitempty"`
	Result     int `json:"result,omitempty"` // of [ToolCall.Result]
	Images     int `json:"images,omitempty"` // how many
	ImageBytes int `json:"image_bytes,omitempty"`
	// Shortened says that the entry lacks more than its images, frames, raw result and HTTP exchange.
	Shortened bool `json:"shortened,omitempty"`
}

// Size returns the sizes of the whole entry, even if e is light.
func (e Entry) Size() Size {
	if e.WholeSize != nil {
		return *e.WholeSize
	}
	m := e.Message
	size := Size{Content: len(m.Content), Reasoning: len(m.Reasoning), Images: len(m.Images)}
	for _, image := range m.Images {
		size.ImageBytes += len(image.Data)
	}
	if e.Tool != nil {
		size.Result = len(e.Tool.Result)
	}
	return size
}

// Light returns a "light" entry: a small copy of e with just enough for a row and a short preview. It has the
// start of each long text, and no images, frames, raw result or HTTP exchange. If that leaves anything out,
// WholeSize is set and [Conversation.Load] gives the rest.
func (e Entry) Light() Entry {
	light, cut := e.withoutTrace(), false
	shorten := func(text *string, limit int) {
		if len(*text) > limit {
			*text, cut = strings.Clone(runes.Head(*text, limit)), true
		}
	}
	m := &light.Message
	if light.Tool != nil {
		shorten(&m.Content, lightPreviewBytes)
		shorten(&light.Tool.Arguments, lightArgumentsBytes)
		shorten(&light.Tool.MendedFrom, lightPreviewBytes)
		shorten(&light.Tool.HookedFrom, lightPreviewBytes)
	}
	shorten(&m.Content, lightProseBytes)
	shorten(&m.Reasoning, lightPreviewBytes)
	shorten(&light.Error, lightProseBytes)
	m.ToolCalls = slices.Clone(m.ToolCalls)
	for i := range m.ToolCalls {
		shorten(&m.ToolCalls[i].Arguments, lightPreviewBytes)
	}
	if light.Model != nil && light.Model.Replay != nil {
		light.Model.Replay, cut = nil, true
	}
	if cut || len(m.Images) > 0 {
		size := e.Size()
		size.Shortened = size.Shortened || cut
		m.Images, light.WholeSize = nil, &size
	}
	return light
}

// withoutTrace returns e without the bulk that no request needs.
func (e Entry) withoutTrace() Entry {
	e = e.clone()
	if e.Tool != nil && len(e.Tool.Frames)+len(e.Tool.Result) > 0 {
		e.WholeSize = new(e.Size())
		e.Tool.Frames, e.Tool.Result = nil, nil
	}
	if e.Model != nil && e.Model.Wire != nil {
		e.WholeSize = new(e.Size())
		e.Model.Wire = nil
	}
	return e
}

// Outline returns the current branch as light entries, oldest first. It never waits.
func (c *Conversation) Outline() []Entry {
	path := values(c.heldPath())
	for i, e := range path {
		path[i] = e.Light()
	}
	return path
}

// Peek finds a light entry on any branch. It never waits.
func (c *Conversation) Peek(id string) (Entry, bool) {
	e, err := c.lookUp(id)
	return e.Light(), err == nil
}

// Load returns a whole entry of any branch. It may wait for an [Archive].
// If that fails, it returns what there is of the entry with the error.
func (c *Conversation) Load(ctx context.Context, id string) (Entry, error) {
	e, err := c.lookUp(id)
	if err != nil {
		return e, err
	}
	return c.load(ctx, e)
}

func (c *Conversation) load(ctx context.Context, held Entry) (Entry, error) {
	if held.WholeSize == nil {
		return held, nil
	}
	if c.journal.archive == nil {
		return held.salvaged(), nil
	}
	e, err := c.journal.archive.Load(ctx, held.ID)
	if err != nil {
		return held.salvaged(), fmt.Errorf("part of this chat cannot be read back: %w", err)
	}
	return markInterrupted(e).salvaged(), nil
}

// loadAll makes the entries whole, in place, as far as they can be read.
func (c *Conversation) loadAll(entries []*Entry) []*Entry {
	for i, e := range entries {
		if e.WholeSize != nil {
			whole, _ := c.load(context.Background(), *e) // What is missing says so in its text.
			entries[i] = &whole
		}
	}
	return entries
}

// salvaged returns a light entry in place of a whole one that was lost. A note marks where its text was cut.
func (e Entry) salvaged() Entry {
	if size := e.Size(); len(e.Message.Content) < size.Content || len(e.Message.Images) < size.Images {
		e.Message.Content += "\n\n[The rest of this was not saved, or cannot be read.]"
	}
	e.WholeSize = nil
	return e
}
