package mcpconn

import (
	"bytes"
	"cmp"
	"encoding/base64"
	"encoding/json"
	"errors"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"
	"github.com/tidwall/gjson"

	"github.com/triptych/triptych/provider/base/jsontext"
)

// Result is what a tool returned.
type Result struct {
	// Raw is the result as the server sent it.
	Raw        json.RawMessage
	IsError    bool
	Content    []Content
	Structured json.RawMessage
	// Warnings say how the result departs from the tool's output schema.
	Warnings []string
}

// Content is one part of a result, a resource or a message.
type Content struct {
	// Type is "text", "image", "audio", "resource_link", "resource", or one that
	// we do not know, whose JSON is then the Text.
	Type string
	// Text is also a textual resource's contents, and a link's description.
	Text            string
	MIME, URI, Name string
	// Data holds the decoded bytes of an image, a sound or a binary resource.
	Data []byte
}

// ParseResult reads the raw result of a tool call.
func ParseResult(result json.RawMessage) (*Result, error) { return viewResult(bytes.Clone(result)) }

// viewResult is ParseResult without a copy. The Result's texts share the bytes, which must never change again.
func viewResult(result json.RawMessage) (*Result, error) {
	parsed := jsontext.View(result)
	if !parsed.IsObject() || !gjson.ValidBytes(result) {
		return nil, errors.New("the result is not a JSON object")
	}
	r := &Result{Raw: result}
	for key, value := range parsed.ForEach {
		switch key.Str {
		case "isError":
			r.IsError = value.Bool()
		case "content":
			r.Content = mapItems(value.Array(), parseContent)
		case "structuredContent", "toolResult": // the latter is from before 2024-11-05
			r.Structured = raw(value)
		}
	}
	return r, nil
}

func parseContent(part gjson.Result) Content {
	if part.Type == gjson.String {
		return Content{Type: "text", Text: part.Str}
	}
	c := Content{Type: part.Get("type").Str}
	switch c.Type {
	case "text":
		c.Text = part.Get("text").String()
	case "image", "audio":
		c.MIME, c.Data = part.Get("mimeType").Str, decode(part.Get("data").Str)
	case "resource_link":
		c.URI, c.Name, c.MIME, c.Text = part.Get("uri").Str, part.Get("name").Str, part.Get("mimeType").Str, part.Get("description").Str
	case "resource":
		return parseResource(part.Get("resource"))
	default:
		c.Text = part.Raw
	}
	return c
}

func parseResource(resource gjson.Result) Content {
	c := Content{Type: "resource", URI: resource.Get("uri").Str, MIME: resource.Get("mimeType").Str, Text: resource.Get("text").Str}
	if blob := resource.Get("blob"); blob.Type == gjson.String {
		c.Data = decode(blob.Str)
	}
	return c
}

// decode reads base64 in the forms that servers send, as far as it is sound.
func decode(text string) []byte {
	if _, rest, ok := strings.Cut(text, ";base64,"); ok {
		text = rest
	}
	encoding := base64.RawStdEncoding
	if strings.ContainsAny(text, "-_") {
		encoding = base64.RawURLEncoding
	}
	data, _ := encoding.DecodeString(strings.TrimRight(text, "=\r\n"))
	return data
}

// String returns the content's text, or a line that describes what has none.
func (c Content) String() string {
	describe := func(facts ...string) string {
		return "[" + strings.Join(slices.DeleteFunc(facts, func(fact string) bool { return fact == "" }), ", ") + "]"
	}
	switch {
	case c.Type == "resource_link":
		return describe("link "+c.URI, c.Name, c.MIME, strings.Join(strings.Fields(c.Text), " "))
	case c.Type == "image" || c.Type == "audio" || c.Data != nil:
		return describe(strings.TrimSpace(c.Type+" "+c.URI), c.MIME, humanize.Bytes(uint64(len(c.Data))))
	case c.Type == "resource" && c.Text == "":
		return describe("resource "+c.URI, c.MIME, "empty")
	}
	return c.Text
}

// Text returns the result for a reader, and is never empty. Structured content
// stands in where there is no text.
func (r *Result) Text() string {
	var parts []string
	hasText := false
	for _, c := range r.Content {
		if text := c.String(); strings.TrimSpace(text) != "" {
			parts, hasText = append(parts, text), hasText || c.Type == "text"
		}
	}
	if !hasText && r.Structured != nil {
		parts = append(parts, string(r.Structured))
	}
	if r.IsError {
		return cmp.Or(strings.Join(parts, "\n"), "[the tool failed and gave no reason]")
	}
	return cmp.Or(strings.Join(parts, "\n"), "[the tool succeeded and returned nothing]")
}
