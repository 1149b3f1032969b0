// Package yamltree reads YAML that people type, with a line for each fault, and
// adds to such a file without losing its comments. It is no API.
package yamltree

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
	"go.yaml.in/yaml/v3"

	"github.com/triptych/triptych/provider/base/suggest"
	"github.com/triptych/triptych/provider/base/syntaxerr"
)

// MaxBytes is the size of the largest file.
const MaxBytes = 16 << 20

// A Document is one file's tree.
type Document struct {
	Root *yaml.Node // nil in an empty file

	tree   yaml.Node
	budget int // bytes that aliases may still expand to
}

// Parse reads text, in which items is the word for what the file lists.
func Parse(text, items string) (*Document, error) {
	f := &Document{budget: 4 * MaxBytes}
	decoder := yaml.NewDecoder(strings.NewReader(unescape(text)))
	if err := decoder.Decode(&f.tree); errors.Is(err, io.EOF) {
		return f, nil
	} else if err != nil {
		return nil, syntaxFault(text, err)
	}
	var second yaml.Node
	if err := decoder.Decode(&second); err != nil && !errors.Is(err, io.EOF) {
		return nil, syntaxFault(text, err)
	} else if err == nil && !IsNull(second.Content[0]) {
		return nil, At(&second, `there is more after a "---" line; keep all %s in one list`, items)
	}
	f.Root = f.tree.Content[0]
	return f, nil
}

// unescape writes out the escapes of JSON that YAML refuses: a slash, and the pair for an emoji.
func unescape(text string) string {
	if !strings.Contains(text, `\`) || !json.Valid([]byte(text)) {
		return text
	}
	return regexp.MustCompile(`\\\\|\\/|\\u[dD][89abAB]..\\u[dD][c-fC-F]..`).ReplaceAllStringFunc(text, func(escape string) string {
		if escape == `\\` {
			return escape
		}
		return gjson.Parse(`"` + escape + `"`).Str
	})
}

// A fault is a mistake on a line of a file.
type fault struct {
	line  int
	cause string
}

func (f *fault) Error() string { return fmt.Sprintf("line %d: %s", f.line, f.cause) }

// At returns a fault on the line of node.
func At(node *yaml.Node, format string, args ...any) error {
	return &fault{node.Line, fmt.Sprintf(format, args...)}
}

func syntaxFault(text string, err error) error {
	line, cause := syntaxerr.YAML(text, err)
	return &fault{max(line, 1), cause}
}

// InFile words an error as FILE:LINE: CAUSE, which an editor can jump to.
func InFile(path string, err error) error {
	if f, ok := errors.AsType[*fault](err); ok {
		return fmt.Errorf("%s:%d: %s", path, f.line, f.cause)
	}
	return fmt.Errorf("%s: %w", path, err)
}

// IsNull reports whether a value is absent or empty.
func IsNull(node *yaml.Node) bool { return node == nil || node.ShortTag() == "!!null" }

func resolved(node *yaml.Node) *yaml.Node {
	if node.Kind == yaml.AliasNode {
		return node.Alias
	}
	return node
}

// Fields returns a mapping's values by key, refusing a key that is not known.
func Fields(node *yaml.Node, known ...string) (map[string]*yaml.Node, error) {
	if node = resolved(node); node.Kind != yaml.MappingNode {
		return nil, At(node, "expected keys such as %s", strings.Join(known, ", "))
	}
	fields := map[string]*yaml.Node{}
	for pair := range slices.Chunk(node.Content, 2) {
		key := pair[0].Value
		if !slices.Contains(known, key) {
			hint := suggest.Hint(key, known)
			if hint == "" {
				hint = "; the keys here are " + strings.Join(known, ", ")
			}
			return nil, At(pair[0], "unknown key %.60q%s", key, hint)
		}
		if fields[key] != nil {
			return nil, At(pair[0], "%q is given twice", key)
		}
		fields[key] = resolved(pair[1])
	}
	return fields, nil
}

// Items returns the items of a list, or else the one value, since people leave out the brackets.
func Items(node *yaml.Node) []*yaml.Node {
	switch {
	case IsNull(node):
		return nil
	case node.Kind != yaml.SequenceNode:
		return []*yaml.Node{node}
	}
	items := make([]*yaml.Node, len(node.Content))
	for i, item := range node.Content {
		items[i] = resolved(item)
	}
	return items
}

// Texts reads the text, or the list of texts, that is the value of key. None may be empty.
func Texts(node *yaml.Node, key string) (texts []string, err error) {
	items := Items(node)
	if node != nil && len(items) == 0 {
		items = []*yaml.Node{node}
	}
	for _, item := range items {
		if item.Kind != yaml.ScalarNode || item.Value == "" {
			return nil, At(item, `%q takes text or a list of texts; put quotes around text with ":", "#" or "{"`, key)
		}
		texts = append(texts, item.Value)
	}
	return texts, nil
}

// Object reads the keys and values under key, which may be JSON that was pasted as text. An absent one is {}.
func (f *Document) Object(node *yaml.Node, key string) (json.RawMessage, error) {
	switch {
	case IsNull(node):
		return json.RawMessage("{}"), nil
	case node.Kind == yaml.MappingNode:
		return f.JSON(node)
	case strings.HasPrefix(node.Value, "{") && json.Valid([]byte(node.Value)):
		return json.RawMessage(node.Value), nil
	}
	return nil, At(node, `%q takes keys and values, such as {point: P2.FLOW}`, key)
}

// ReadText leaves into as it is for an absent value.
func ReadText(node *yaml.Node, into *string) error {
	if IsNull(node) {
		return nil
	}
	if node.Kind != yaml.ScalarNode {
		return At(node, "expected text")
	}
	*into = node.Value
	return nil
}

// ReadFlag leaves into as it is for an absent value.
func ReadFlag(node *yaml.Node, into *bool) error {
	if !IsNull(node) && node.Decode(into) != nil {
		return At(node, "expected true or false")
	}
	return nil
}
