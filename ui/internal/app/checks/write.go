package checks

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strconv"
	"strings"
	"unicode"

	"github.com/tidwall/gjson"
	"go.yaml.in/yaml/v3"

	"github.com/triptych/triptych/provider/base/privatefile"
	"github.com/triptych/triptych/provider/base/textfile"
)

// Append adds a check to a file, keeping its comments. A new file starts with a
// comment that gives command. A file that does not parse is left as it is.
func Append(path string, check Check, command string) error {
	text, err := textfile.Read(path, maxFileBytes)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if strings.TrimSpace(text) == "" {
		text = "# Run these with: " + strings.Join(strings.Fields(command), " ") + "\n"
	}
	if text, err = appended(text, check); err != nil {
		return inFile(path, err)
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

func appended(text string, check Check) (string, error) {
	f, err := parse(text)
	if err == nil && f.list == nil {
		f, err = parse(text + "\nchecks:\n")
	}
	if err != nil {
		return "", err
	}
	f.list.Kind, f.list.Tag, f.list.Value, f.list.Style = yaml.SequenceNode, "!!seq", "", 0
	f.list.Content = append(f.list.Content, check.node())

	var out bytes.Buffer
	encoder := yaml.NewEncoder(&out)
	encoder.SetIndent(2)
	if err := errors.Join(encoder.Encode(&f.document), encoder.Close()); err != nil {
		return "", err
	}
	if out.Len() > maxFileBytes {
		return "", errors.New("it would grow past 16 MiB; expect less than the whole result, or use another file")
	}
	if _, err := parse(out.String()); err != nil {
		return "", fmt.Errorf("it could not be read again with this check in it: %w", err)
	}
	return out.String(), nil
}

func (c Check) node() *yaml.Node {
	expect := &yaml.Node{Kind: yaml.MappingNode}
	put(expect, "success", literal(strconv.FormatBool(!c.Expect.Failure)))
	if len(c.Expect.Contains) > 0 {
		list := &yaml.Node{Kind: yaml.SequenceNode}
		for _, text := range c.Expect.Contains {
			list.Content = append(list.Content, textNode(text))
		}
		put(expect, "contains", list)
	}
	if equals := c.Expect.Equals; equals != nil {
		if value := gjson.Parse(*equals); value.Type == gjson.JSON && json.Valid([]byte(*equals)) {
			put(expect, "equals", valueNode(value))
		} else {
			put(expect, "equals", textNode(*equals))
		}
	}
	if c.Expect.MatchesSchema {
		put(expect, "matches_schema", literal("true"))
	}

	node := &yaml.Node{Kind: yaml.MappingNode}
	put(node, "name", textNode(c.Name))
	if c.Server != "" {
		put(node, "server", textNode(c.Server))
	}
	put(node, "tool", textNode(c.Tool))
	put(node, "arguments", valueNode(gjson.ParseBytes(c.Arguments)))
	put(node, "expect", expect)
	return node
}

func put(mapping *yaml.Node, key string, value *yaml.Node) {
	mapping.Content = append(mapping.Content, textNode(key), value)
}

func literal(text string) *yaml.Node { return &yaml.Node{Kind: yaml.ScalarNode, Value: text} }

// textNode quotes what could be read back as anything but this text.
func textNode(text string) *yaml.Node {
	node := &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!str", Value: strings.ToValidUTF8(text, "\ufffd")}
	odd := strings.ContainsFunc(text, func(r rune) bool { return r != '\n' && !unicode.IsPrint(r) })
	if odd || text == "<<" || json.Valid([]byte(text)) || strings.TrimLeft(text, " \n") != text || strings.HasSuffix(text, "\n\n") {
		node.Style = yaml.DoubleQuotedStyle
	}
	return node
}

func valueNode(value gjson.Result) *yaml.Node {
	switch {
	case value.IsObject():
		node := &yaml.Node{Kind: yaml.MappingNode}
		for key, member := range value.ForEach {
			put(node, key.Str, valueNode(member))
		}
		return node
	case value.IsArray():
		node := &yaml.Node{Kind: yaml.SequenceNode}
		for _, item := range value.Array() {
			node.Content = append(node.Content, valueNode(item))
		}
		return node
	case value.Type == gjson.String:
		return textNode(value.Str)
	}
	return literal(value.Raw)
}
