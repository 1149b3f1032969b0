package mcpconn

import (
	"encoding/json"
	"reflect"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
)

// ModelText is [Result.Text] followed by the structured content, unless the text already holds that.
func (r *Result) ModelText() string {
	var texts []string
	for _, c := range r.Content {
		if c.Type == "text" && strings.TrimSpace(c.Text) != "" {
			texts = append(texts, c.Text)
		}
	}
	if len(texts) == 0 || r.Structured == nil || repeats(texts, gjson.ParseBytes(r.Structured)) {
		return r.Text()
	}
	return r.Text() + "\n" + string(r.Structured)
}

// repeats reports whether texts say all that the structured content does. SDKs wrap a plain
// return value in an object with one member, and give each item of a list a text of its own.
func repeats(texts []string, structured gjson.Result) bool {
	isSpelt := func(value gjson.Result) bool {
		return slices.ContainsFunc(texts, func(text string) bool { return spells(text, value) })
	}
	if isSpelt(structured) {
		return true
	}
	var members []gjson.Result
	for _, member := range structured.ForEach {
		if members = append(members, member); len(members) > 1 {
			return false
		}
	}
	return len(members) == 0 || isSpelt(members[0]) || members[0].IsArray() && slices.EqualFunc(texts, members[0].Array(), spells)
}

// spells reports whether text is the same JSON value, however it is formatted, perhaps after a heading or in a
// code fence.
func spells(text string, value gjson.Result) bool {
	switch {
	case value.Type == gjson.String:
		return text == value.Str
	case value.Type != gjson.JSON:
		return strings.EqualFold(strings.TrimSpace(text), value.Raw)
	}
	start, end := strings.IndexByte(text, value.Raw[0]), strings.LastIndexByte(text, value.Raw[len(value.Raw)-1])
	if start < 0 || end < start {
		return false
	}
	if text = text[start : end+1]; text == value.Raw {
		return true
	}
	var written, given any
	return json.Unmarshal([]byte(text), &written) == nil && json.Unmarshal([]byte(value.Raw), &given) == nil && reflect.DeepEqual(written, given)
}
