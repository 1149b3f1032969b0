package checks

import (
	"encoding/json"
	"fmt"
	"strconv"

	"github.com/tidwall/gjson"
	"go.yaml.in/yaml/v3"

	"github.com/triptych/triptych/provider/base/yamltree"
)

// Append adds a check to a file, keeping its comments. A new file starts with a
// comment that gives command. A file that does not parse is left as it is.
func Append(path string, check Check, command string) error {
	return yamltree.Update(path, command, func(text string) (string, error) { return appended(text, check) })
}

func appended(text string, check Check) (string, error) {
	f, err := parse(text)
	if err == nil && f.list == nil {
		f, err = parse(text + "\nchecks:\n")
	}
	if err != nil {
		return "", err
	}
	yamltree.Add(f.list, check.node())
	if text, err = f.Encode(); err != nil {
		return "", err
	}
	if _, err := parse(text); err != nil {
		return "", fmt.Errorf("adding this check would make the file unreadable: %w", err)
	}
	return text, nil
}

func (c Check) node() *yaml.Node {
	expect := &yaml.Node{Kind: yaml.MappingNode}
	yamltree.Put(expect, "success", yamltree.Literal(strconv.FormatBool(!c.Expect.Failure)))
	if len(c.Expect.Contains) > 0 {
		list := &yaml.Node{Kind: yaml.SequenceNode}
		for _, text := range c.Expect.Contains {
			list.Content = append(list.Content, yamltree.Text(text))
		}
		yamltree.Put(expect, "contains", list)
	}
	if equals := c.Expect.Equals; equals != nil {
		if value := gjson.Parse(*equals); value.Type == gjson.JSON && json.Valid([]byte(*equals)) {
			yamltree.Put(expect, "equals", yamltree.Value(value))
		} else {
			yamltree.Put(expect, "equals", yamltree.Text(*equals))
		}
	}
	if c.Expect.MatchesSchema {
		yamltree.Put(expect, "matches_schema", yamltree.Literal("true"))
	}

	node := &yaml.Node{Kind: yaml.MappingNode}
	yamltree.Put(node, "name", yamltree.Text(c.Name))
	if c.Server != "" {
		yamltree.Put(node, "server", yamltree.Text(c.Server))
	}
	yamltree.Put(node, "tool", yamltree.Text(c.Tool))
	yamltree.Put(node, "arguments", yamltree.Value(gjson.ParseBytes(c.Arguments)))
	yamltree.Put(node, "expect", expect)
	return node
}
