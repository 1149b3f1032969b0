package yamltree

import (
	"bytes"
	"encoding/json"
	"fmt"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/triptych/triptych/provider/base/jsontext"
)

// JSON converts a value, keeping the order of keys and the digits of numbers.
func (f *Document) JSON(node *yaml.Node) (json.RawMessage, error) {
	var out bytes.Buffer
	err := f.writeJSON(&out, node, 0)
	return out.Bytes(), err
}

func (f *Document) writeJSON(out *bytes.Buffer, node *yaml.Node, depth int) error {
	const maxDepth, nodeCost = 500, 8
	if f.budget -= nodeCost + len(resolved(node).Value); f.budget < 0 || depth > maxDepth {
		return At(node, "the value is nested too deeply, or its aliases make it too large")
	}
	node = resolved(node)
	if node.Kind == yaml.ScalarNode {
		return writeScalar(out, node)
	}
	brackets := "[]"
	if node.Kind == yaml.MappingNode {
		brackets = "{}"
	}
	out.WriteByte(brackets[0])
	for i, child := range node.Content {
		isValue := node.Kind == yaml.MappingNode && i%2 == 1
		if isValue {
			out.WriteByte(':')
		} else if i > 0 {
			out.WriteByte(',')
		}
		if node.Kind != yaml.MappingNode || isValue {
			if err := f.writeJSON(out, child, depth+1); err != nil {
				return err
			}
		} else if node.Style == yaml.FlowStyle && child.Style == 0 && strings.Contains(child.Value, ":") && node.Content[i+1].Value == "" && IsNull(node.Content[i+1]) {
			return At(child, "%.60q is read as one key with no value; put a space after the colon", child.Value)
		} else if key := resolved(child); key.Kind == yaml.ScalarNode && key.ShortTag() != "!!merge" {
			f.budget -= len(key.Value)
			out.Write(jsontext.Quote(key.Value))
		} else {
			return At(child, "a key must be plain text")
		}
	}
	out.WriteByte(brackets[1])
	return nil
}

// writeScalar takes for a number only what JSON would, so 007 and dates stay text.
func writeScalar(out *bytes.Buffer, node *yaml.Node) error {
	switch {
	case node.Style == 0 && node.Value != "" && json.Valid([]byte(node.Value)):
		out.WriteString(node.Value)
	case IsNull(node):
		out.WriteString("null")
	case node.ShortTag() == "!!bool":
		var flag bool
		if err := ReadFlag(node, &flag); err != nil {
			return err
		}
		fmt.Fprint(out, flag)
	default:
		out.Write(jsontext.Quote(node.Value))
	}
	return nil
}
