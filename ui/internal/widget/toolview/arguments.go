package toolview

import (
	"fmt"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/triptych/triptych/ui/internal/widget/look"
)

// Deeper values than this show as JSON, since they would be mostly indentation.
const maxDepth = 6

// Arguments lays out all of a call's arguments as "name: value", with text as text
// and an edit as a diff. Current returns what a file holds now, and may be nil.
func Arguments(arguments string, current func(path string) (text string, found bool)) *Text {
	object := gjson.Parse(arguments)
	if !object.IsObject() || !gjson.Valid(arguments) {
		return Exact(arguments)
	}
	t, s := &Text{exact: true}, shapeOf(object)
	for _, m := range s.others {
		t.addMember(m, 0)
	}
	for i, c := range s.changes() {
		if len(s.edits) > 1 && c.patch == "" {
			t.add(block{kind: noteLine}, fmt.Sprintf("edit %d of %d", i+1, len(s.edits)))
		}
		for _, m := range c.options {
			t.addMember(m, 0)
		}
		t.addChange(c)
	}
	if s.content.Exists() {
		t.addContent(s, current)
	}
	return t
}

// Exact shows a text that the user is to judge, and hides none of its characters.
func Exact(text string) *Text {
	t := &Text{exact: true}
	t.add(block{kind: plainLines}, strings.TrimRight(text, "\n"))
	return t
}

// Diff shows how one text differs from another, as exactly.
func Diff(before, after string) *Text {
	t := &Text{exact: true}
	t.addChange(change{before: before, after: after})
	return t
}

func (t *Text) addContent(s shape, current func(path string) (string, bool)) {
	size := look.Plural(countLines(s.content.Str), "line")
	if current != nil {
		if before, found := current(s.path); found {
			t.add(block{kind: fieldLine, label: s.contentName}, size+", compared with the file as it is now")
			t.addChange(change{before: before, after: s.content.Str})
			return
		}
	}
	if countLines(s.content.Str) <= 1 {
		t.addMember(member{s.contentName, s.content}, 0)
		return
	}
	t.add(block{kind: fieldLine, label: s.contentName}, size)
	t.add(block{kind: codeLines, path: s.path, indent: 2}, strings.TrimSuffix(s.content.Str, "\n"))
}

func (t *Text) addMember(m member, depth int) {
	field := block{kind: fieldLine, label: m.name, indent: 2 * depth}
	if m.name == "" {
		field.label = `""`
	}
	switch value := m.value; {
	case m.isText() && strings.Contains(strings.TrimSuffix(value.Str, "\n"), "\n"):
		t.add(field, "")
		t.add(block{kind: plainLines, indent: 2*depth + 2}, strings.TrimSuffix(value.Str, "\n"))
	case m.isText() && !needsQuotes(value.Str):
		t.add(field, value.Str)
	case value.Type != gjson.JSON || depth >= maxDepth || isFlat(value):
		field.kind = jsonLines
		t.add(field, strings.Join(strings.FieldsFunc(value.Raw, func(r rune) bool { return r == '\n' || r == '\r' }), ""))
	default:
		t.add(field, "")
		number := 0
		for name, item := range value.ForEach {
			if number++; value.IsArray() {
				name.Str = fmt.Sprint(number)
			}
			t.addMember(member{name.Str, item}, depth+1)
		}
	}
}

// needsQuotes reports whether a text, shown bare, would be misread: as a number, as nothing, or without its spaces.
func needsQuotes(text string) bool {
	const longestLiteral = 40
	return text == "" || strings.TrimSpace(text) != text || len(text) < longestLiteral && gjson.Valid(text)
}

// isFlat reports whether a list or an object is short and plain enough for one line.
func isFlat(value gjson.Result) bool {
	const longest = 60
	return len(value.Raw) <= longest && !strings.ContainsAny(value.Raw[1:], "{[") && (value.IsArray() || len(value.Raw) <= len("{ }"))
}
