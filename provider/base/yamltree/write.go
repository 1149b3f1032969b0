package yamltree

import (
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"strings"
	"unicode"

	"github.com/tidwall/gjson"
	"go.yaml.in/yaml/v3"

	"github.com/triptych/triptych/provider/base/privatefile"
	"github.com/triptych/triptych/provider/base/textfile"
)

// Update replaces a file's text by what change makes of it, unless that fails.
// A new file starts with a comment that gives command.
func Update(path, command string, change func(text string) (string, error)) error {
	text, err := textfile.Read(path, MaxBytes)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if strings.TrimSpace(text) == "" {
		text = "# Run these with: " + strings.Join(strings.Fields(command), " ") + "\n"
	}
	if text, err = change(text); err != nil {
		return InFile(path, err)
	}
	mode := fs.FileMode(0o644) // it is meant for a repository
	if info, err := os.Stat(path); err == nil {
		mode = info.Mode().Perm()
	}
	if err := privatefile.Write(path, []byte(text)); err != nil {
		return err
	}
	return os.Chmod(path, mode)
}

// Encode returns the document as text.
func (f *Document) Encode() (string, error) {
	var out strings.Builder
	encoder := yaml.NewEncoder(&out)
	encoder.SetIndent(2)
	if err := errors.Join(encoder.Encode(&f.tree), encoder.Close()); err != nil {
		return "", err
	}
	if out.Len() > MaxBytes {
		return "", errors.New("it would grow past 16 MiB; expect less than the whole result, or use another file")
	}
	return out.String(), nil
}

// Add appends an item to a list, which may have been empty or a single value.
func Add(list, item *yaml.Node) {
	items := list.Content
	if list.Kind == yaml.MappingNode {
		items = []*yaml.Node{new(*list)}
	}
	list.Kind, list.Tag, list.Value, list.Style, list.Content = yaml.SequenceNode, "!!seq", "", 0, append(items, item)
}

// Put adds a key to a mapping.
func Put(mapping *yaml.Node, key string, value *yaml.Node) {
	mapping.Content = append(mapping.Content, Text(key), value)
}

// Literal is a number, true, false or null.
func Literal(text string) *yaml.Node { return &yaml.Node{Kind: yaml.ScalarNode, Value: text} }

// Text quotes what could be read back as anything but this text.
func Text(text string) *yaml.Node {
	node := &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!str", Value: strings.ToValidUTF8(text, "\ufffd")}
	odd := strings.ContainsFunc(text, func(r rune) bool { return r != '\n' && !unicode.IsPrint(r) })
	if odd || text == "<<" || json.Valid([]byte(text)) || strings.TrimLeft(text, " \n") != text || strings.HasSuffix(text, "\n\n") {
		node.Style = yaml.DoubleQuotedStyle
	}
	return node
}

// Value is JSON as YAML.
func Value(value gjson.Result) *yaml.Node {
	switch {
	case value.IsObject():
		node := &yaml.Node{Kind: yaml.MappingNode}
		for key, member := range value.ForEach {
			Put(node, key.Str, Value(member))
		}
		return node
	case value.IsArray():
		node := &yaml.Node{Kind: yaml.SequenceNode}
		for _, item := range value.Array() {
			node.Content = append(node.Content, Value(item))
		}
		return node
	case value.Type == gjson.String:
		return Text(value.Str)
	}
	return Literal(value.Raw)
}
