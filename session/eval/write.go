package eval

import (
	"cmp"
	"encoding/json"
	"fmt"
	"reflect"
	"slices"

	"github.com/tidwall/gjson"
	"go.yaml.in/yaml/v3"

	"github.com/triptych/triptych/provider"
	"github.com/triptych/triptych/provider/base/jsontext"
	"github.com/triptych/triptych/provider/base/suggest"
	"github.com/triptych/triptych/provider/base/yamltree"
	"github.com/triptych/triptych/provider/redact"
	"github.com/triptych/triptych/session"
)

// These are the shapes in which a file has a case and a variant.
type (
	savedCall struct {
		Tool      string          `json:"tool"`
		Arguments json.RawMessage `json:"arguments,omitempty"`
		Text      *string         `json:"text,omitempty"`
		IsError   bool            `json:"is_error,omitempty"`
	}
	savedExpect struct {
		Calls []savedCall `json:"calls,omitempty"`
		Expect
	}
	savedCase struct {
		Name       string           `json:"name"`
		Messages   session.Messages `json:"messages,omitempty"`
		Prompt     string           `json:"prompt,omitempty"`
		FirstReply bool             `json:"first_reply,omitempty"`
		Results    []savedCall      `json:"results,omitzero"`
		Expect     savedExpect      `json:"expect"`
		Pass       float64          `json:"pass"`
	}
)

// Append adds a case and variants to a file, keeping its comments and leaving out secrets.
// A name that is taken gets a number. A new file starts with a comment that gives command.
func Append(path, command string, c Case, variants []Variant, secrets *redact.Secrets) error {
	return yamltree.Update(path, command, func(text string) (string, error) { return appended(text, c, variants, secrets) })
}

func appended(text string, c Case, variants []Variant, secrets *redact.Secrets) (string, error) {
	r, err := parse(text)
	if err == nil && r.Root == nil {
		r, err = parse(text + "\ncases:\n")
	}
	if err != nil {
		return "", err
	}
	for _, v := range variants {
		if v, isNew := r.suite.admit(v); isNew {
			add(r, "variants", v, secrets)
		}
	}
	c.Name = suggest.Free(c.Name, " ", func(name string) bool {
		return slices.ContainsFunc(r.suite.Cases, func(other Case) bool { return other.Name == name })
	})
	add(r, "cases", c.saved(), secrets)
	if text, err = r.Encode(); cmp.Or(r.err, err) != nil {
		return "", cmp.Or(r.err, err)
	}
	if _, err := parse(text); err != nil {
		return "", fmt.Errorf("adding this case would make the file unreadable: %w", err)
	}
	return text, nil
}

// admit adds a variant under a free name, unless the suite has one that does the same.
func (s *Suite) admit(v Variant) (_ Variant, isNew bool) {
	for _, other := range s.Variants {
		if other.Name = v.Name; reflect.DeepEqual(other, v) {
			return v, false
		}
	}
	v.Name = suggest.Free(v.Name, " ", func(name string) bool {
		return slices.ContainsFunc(s.Variants, func(other Variant) bool { return other.Name == name })
	})
	s.Variants = append(s.Variants, v)
	return v, true
}

func add[T Variant | savedCase](r *reader, key string, item T, secrets *redact.Secrets) {
	data, err := jsontext.Marshal(item)
	r.note(err)
	if r.top[key] == nil {
		r.top[key] = &yaml.Node{}
		yamltree.Put(r.Root, key, r.top[key])
	}
	yamltree.Add(r.top[key], yamltree.Value(gjson.ParseBytes(secrets.Bytes(data))))
}

func (c Case) saved() savedCase {
	saved := savedCase{Name: c.Name, FirstReply: c.FirstReply, Expect: savedExpect{Expect: c.Expect}, Pass: c.Pass}
	if conversation, err := (session.Agent{}).Open(session.ConversationOptions{Entries: c.History}); err == nil {
		saved.Messages = conversation.Messages()
	}
	if last := len(saved.Messages) - 1; last >= 0 && saved.Messages[last].Role == provider.RoleUser && saved.Messages[last].Images == nil {
		saved.Prompt, saved.Messages = saved.Messages[last].Content, saved.Messages[:last]
	}
	for _, call := range c.Expect.Calls {
		saved.Expect.Calls = append(saved.Expect.Calls, savedCall{Tool: call.Tool, Arguments: json.RawMessage(call.Arguments)})
	}
	if c.Results != nil {
		saved.Results = []savedCall{}
	}
	for _, result := range c.Results {
		saved.Results = append(saved.Results, savedCall{result.Tool, json.RawMessage(result.Arguments), &result.Text, result.IsError})
	}
	return saved
}
