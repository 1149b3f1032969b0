// Package tomlkeys says where each key of a TOML file stands, which the decoder does not. It is no API.
package tomlkeys

import (
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2/unstable"
)

// An Assignment is one `key = value`, or a table's header.
type Assignment struct {
	Key        []string // with its table's
	Line       int
	Start, End int    // byte offsets; 0 for a header
	Value      string // a scalar's text, or "[...]" for an array
	IsTable    bool   // It is a header or an inline table, whose members follow.
}

// List returns the assignments of text, which the decoder has accepted, in order.
func List(text string) (all []Assignment) {
	line, counted := 1, 0
	var add func(table []string, node *unstable.Node) (key []string)
	add = func(table []string, node *unstable.Node) []string {
		key := slices.Clone(table)
		for parts := node.Key(); parts.Next(); {
			key = append(key, string(parts.Node().Data))
			if offset := int(parts.Node().Raw.Offset); offset > counted {
				line, counted = line+strings.Count(text[counted:offset], "\n"), offset
			}
		}
		if node.Kind != unstable.KeyValue {
			all = append(all, Assignment{Key: key, Line: line, IsTable: true})
			return key
		}
		value, start := node.Value(), int(node.Raw.Offset)
		found := Assignment{key, line, start, start + int(node.Raw.Length), string(value.Data), value.Kind == unstable.InlineTable}
		if value.Kind == unstable.Array {
			found.Value = "[...]"
		}
		all = append(all, found)
		for member := value.Children(); found.IsTable && member.Next(); {
			add(key, member.Node())
		}
		return key
	}
	var parser unstable.Parser
	var table []string
	for parser.Reset([]byte(text)); parser.NextExpression(); {
		if node := parser.Expression(); node.Kind == unstable.KeyValue {
			add(table, node)
		} else {
			table = add(nil, node)
		}
	}
	return all
}
