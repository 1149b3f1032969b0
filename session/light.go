package session

import (
	"context"
	"slices"
	"strings"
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
	Lines      int `json:"lines,omitempty"` // of the content
	Reasoning  int `json:"reasoning,omitempty"`
	Arguments  int `json:"arguments,omitempty"` // of [ToolCall.Arguments]
	Result     int `json:"result,omitempty"`    // of [ToolCall.Result]
	Images     int `json:"images,omitempty"`    // how many
	ImageBytes int `json:"image_bytes,omitempty"`
}

// Size returns the sizes of the whole entry, even if e is light.
func (e Entry) Size() Size {
	if e.WholeSize != nil {
		return *e.WholeSize
	}
	m := e.Message
	size := Size{Content: len(m.Content), Reasoning: len(m.Reasoning), Images: len(m.Images)}
	if m.Content != "" {
		size.Lines = 1 + strings.Count(strings.TrimSuffix(m.Content, "\n"), "\n")
	}
	for _, image := range m.Images {
		size.ImageBytes += len(image.Data)
	}
	if e.Tool != nil {
		size.Arguments, size.Result = len(e.Tool.Arguments), len(e.Tool.Result)
	}
	return size
}

// Light returns as much of e as a row and a short preview need. It has the
// start of each long text, and no images, frames, raw result or HTTP exchange.
// If that leaves anything out, WholeSize is set and [Conversation.Load] gives the rest.
func (e Entry) Light() Entry {
	light, cut := e.withoutTrace(), false
	shorten := func(text *string, limit int) {
		if len(*text) > limit {
			*text, cut = strings.Clone((*text)[:runeStart(*text, limit)]), true
		}
	}
	m := &light.Message
	if light.Tool != nil {
		shorten(&m.Content, lightPreviewBytes)
		shorten(&light.Tool.Arguments, lightArgumentsBytes)
	}
	shorten(&m.Content, lightProseBytes)
	shorten(&m.Reasoning, lightPreviewBytes)
	shorten(&light.Error, lightProseBytes)
	m.ToolCalls = slices.Clone(m.ToolCalls)
	for i := range m.ToolCalls {
		shorten(&m.ToolCalls[i].Arguments, lightPreviewBytes)
	}
	if len(m.Images) > 0 {
		m.Images, cut = nil, true
	}
	if light.Model != nil && light.Model.Replay != nil {
		light.Model.Replay, cut = nil, true
	}
	if cut && light.WholeSize == nil {
		light.WholeSize = new(e.Size())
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
	path := c.Path()
	for i, e := range path {
		path[i] = e.Light()
	}
	return path
}

// Peek finds a light entry on any branch. It never waits.
func (c *Conversation) Peek(id string) (Entry, bool) {
	e, found := c.Entry(id)
	return e.Light(), found
}

// Load returns a whole entry of any branch. It may wait for a disk.
func (c *Conversation) Load(_ context.Context, id string) (Entry, error) { return c.lookUp(id) }
