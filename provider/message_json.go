package provider

import (
	"cmp"
	"encoding/base64"
	"errors"
	"fmt"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/triptych/triptych/provider/base/jsontext"
)

// chatMessage is the JSON form of a [Message]. The SDK's types have no reasoning, and no image from a tool.
type chatMessage struct {
	Role       Role       `json:"role"`
	Content    any        `json:"content"` // a string or []chatPart
	Reasoning  string     `json:"reasoning_content,omitempty"`
	ToolCalls  []chatCall `json:"tool_calls,omitempty"`
	ToolCallID string     `json:"tool_call_id,omitempty"`
}

type chatPart struct {
	Type     string     `json:"type"`
	Text     string     `json:"text,omitempty"`
	ImageURL *chatImage `json:"image_url,omitempty"`

	Thinking  []chatPart `json:"thinking,omitempty"`
	Signature string     `json:"signature,omitempty"`
}

type chatImage struct {
	URL string `json:"url"`
}

type chatCall struct {
	ID       string       `json:"id"`
	Type     string       `json:"type"`
	Function chatFunction `json:"function"`
}

type chatFunction struct {
	Name      string `json:"name"`
	Arguments string `json:"arguments"`
}

// MarshalJSON writes m in OpenAI's chat format.
func (m Message) MarshalJSON() ([]byte, error) {
	out := chatMessage{Role: m.Role, Content: m.Content, Reasoning: m.Reasoning, ToolCallID: m.ToolCallID}
	if len(m.Images) > 0 {
		var parts []chatPart
		if m.Content != "" {
			parts = append(parts, chatPart{Type: "text", Text: m.Content})
		}
		for _, image := range m.Images {
			parts = append(parts, chatPart{Type: "image_url", ImageURL: &chatImage{image.dataURL()}})
		}
		out.Content = parts
	}
	for _, call := range m.ToolCalls {
		out.ToolCalls = append(out.ToolCalls, chatCall{ID: call.ID, Type: "function", Function: chatFunction{call.Name, call.Arguments}})
	}
	return jsontext.Marshal(out)
}

// UnmarshalJSON reads a message in OpenAI's chat format. Images must be inline,
// as data URLs.
func (m *Message) UnmarshalJSON(data []byte) error {
	in := gjson.ParseBytes(data)
	if !in.IsObject() {
		return errors.New("a message must be a JSON object with a role and content")
	}
	*m = Message{
		Role:       Role(in.Get("role").Str),
		Reasoning:  cmp.Or(in.Get("reasoning_content").Str, in.Get("reasoning").Str),
		ToolCallID: in.Get("tool_call_id").String(),
	}
	switch m.Role {
	case RoleSystem, RoleUser, RoleAssistant, RoleTool:
	case "developer":
		m.Role = RoleSystem
	default:
		return fmt.Errorf("a message's role must be system, user, assistant or tool, not %.40q", m.Role)
	}
	for _, call := range in.Get("tool_calls").Array() {
		m.ToolCalls = append(m.ToolCalls, ToolCall{
			ID:        call.Get("id").String(),
			Name:      call.Get("function.name").Str,
			Arguments: cmp.Or(call.Get("function.arguments").String(), "{}"),
		})
	}
	content := in.Get("content")
	if !content.IsArray() {
		m.Content = content.String()
		return nil
	}
	return m.readParts(content.Array())
}

func (m *Message) readParts(parts []gjson.Result) error {
	var texts []string
	for _, part := range parts {
		switch kind := part.Get("type").Str; {
		case part.Type == gjson.String:
			texts = append(texts, part.Str)
		case part.Get("text").Exists():
			texts = append(texts, part.Get("text").Str)
		case kind == "refusal":
			texts = append(texts, part.Get("refusal").Str)
		case kind == "thinking":
			m.Reasoning += thinkingText(part)
		case kind == "image_url":
			image, err := parseDataURL(cmp.Or(part.Get("image_url.url").Str, part.Get("image_url").Str))
			if err != nil {
				return err
			}
			m.Images = append(m.Images, image)
		default:
			return fmt.Errorf("a message's content can hold text and image_url parts, not %.40q", kind)
		}
	}
	m.Content = strings.Join(texts, "\n")
	return nil
}

// thinkingText reads a "thinking" content part, whose text may be in parts itself.
func thinkingText(part gjson.Result) string {
	var text strings.Builder
	for _, piece := range part.Get("thinking").Array() {
		text.WriteString(cmp.Or(piece.Str, piece.Get("text").Str))
	}
	return text.String()
}

func (i Image) dataURL() string {
	return "data:" + i.MIME + ";base64," + base64.StdEncoding.EncodeToString(i.Data)
}

func parseDataURL(url string) (Image, error) {
	rest, isData := strings.CutPrefix(url, "data:")
	mime, encoded, isBase64 := strings.Cut(rest, ";base64,")
	if !isData || !isBase64 {
		return Image{}, errors.New("an image must be inline, as data:TYPE;base64,DATA")
	}
	data, err := base64.StdEncoding.DecodeString(encoded)
	if err != nil {
		return Image{}, fmt.Errorf("an image's data: %w", err)
	}
	return Image{MIME: mime, Data: data}, nil
}
