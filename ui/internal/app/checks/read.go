package checks

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/triptych/triptych/provider/base/jsontext"
	"github.com/triptych/triptych/provider/base/suggest"
	"github.com/triptych/triptych/provider/base/syntaxerr"
	"github.com/triptych/triptych/provider/base/textfile"
)

const maxFileBytes = 16 << 20

// Read returns all of a file's checks, or an error with its line and cause.
func Read(path string) ([]Check, error) {
	text, err := textfile.Read(path, maxFileBytes)
	if err != nil {
		return nil, err
	}
	f, err := parse(text)
	if err != nil {
		return nil, inFile(path, err)
	}
	if len(f.checks) == 0 {
		return nil, fmt.Errorf("%s has no checks; save one from the Trace pane, or list them under \"checks:\"", path)
	}
	for i := range f.checks {
		f.checks[i].File = path
	}
	return f.checks, nil
}

// A file is kept as YAML's tree too, so that adding to it keeps its comments.
type file struct {
	document yaml.Node
	list     *yaml.Node // nil in an empty file
	checks   []Check
	budget   int // bytes that aliases may still expand to
}

func parse(text string) (*file, error) {
	f := &file{budget: 4 * maxFileBytes}
	decoder := yaml.NewDecoder(strings.NewReader(text))
	if err := decoder.Decode(&f.document); errors.Is(err, io.EOF) {
		return f, nil
	} else if err != nil {
		return nil, syntaxFault(text, err)
	}
	var second yaml.Node
	if err := decoder.Decode(&second); err != nil && !errors.Is(err, io.EOF) {
		return nil, syntaxFault(text, err)
	} else if err == nil && !isNull(second.Content[0]) {
		return nil, at(&second, `there is more after a "---" line; keep all checks in one list`)
	}

	f.list = f.document.Content[0]
	if f.list.Kind == yaml.MappingNode {
		fields, err := fieldsOf(f.list, "checks")
		if err != nil {
			return nil, err
		}
		if f.list = fields["checks"]; f.list == nil {
			return nil, at(&f.document, `it has no "checks:"`)
		}
	}
	if f.list.Kind != yaml.SequenceNode && !isNull(f.list) {
		return nil, at(f.list, `expected a list of checks, each starting with "- "`)
	}
	for _, node := range f.list.Content {
		check, err := f.check(node)
		if err != nil {
			return nil, err
		}
		f.checks = append(f.checks, check)
	}
	return f, nil
}

// A fault is a mistake on a line of a check file.
type fault struct {
	line  int
	cause string
}

func (f *fault) Error() string { return fmt.Sprintf("line %d: %s", f.line, f.cause) }

func at(node *yaml.Node, format string, args ...any) error {
	return &fault{node.Line, fmt.Sprintf(format, args...)}
}

func syntaxFault(text string, err error) error {
	line, cause := syntaxerr.YAML(text, err)
	return &fault{max(line, 1), cause}
}

// inFile words an error as FILE:LINE: CAUSE, which an editor can jump to.
func inFile(path string, err error) error {
	if f, ok := errors.AsType[*fault](err); ok {
		return fmt.Errorf("%s:%d: %s", path, f.line, f.cause)
	}
	return fmt.Errorf("%s: %w", path, err)
}

func isNull(node *yaml.Node) bool { return node == nil || node.ShortTag() == "!!null" }

func target(node *yaml.Node) *yaml.Node {
	if node.Kind == yaml.AliasNode {
		return node.Alias
	}
	return node
}

// fieldsOf returns a mapping's values by key, refusing a key that is not known.
func fieldsOf(node *yaml.Node, known ...string) (map[string]*yaml.Node, error) {
	if node = target(node); node.Kind != yaml.MappingNode {
		return nil, at(node, "expected keys such as %s", strings.Join(known, ", "))
	}
	fields := map[string]*yaml.Node{}
	for pair := range slices.Chunk(node.Content, 2) {
		key := pair[0].Value
		if !slices.Contains(known, key) {
			hint := suggest.Hint(key, known)
			if hint == "" {
				hint = "; the keys here are " + strings.Join(known, ", ")
			}
			return nil, at(pair[0], "unknown key %.60q%s", key, hint)
		}
		if fields[key] != nil {
			return nil, at(pair[0], "%q is given twice", key)
		}
		fields[key] = target(pair[1])
	}
	return fields, nil
}

func (f *file) check(node *yaml.Node) (Check, error) {
	fields, err := fieldsOf(node, "name", "server", "tool", "arguments", "expect")
	if err != nil {
		return Check{}, err
	}
	c := Check{Line: node.Line, Arguments: json.RawMessage("{}")}
	if err := errors.Join(readText(fields["name"], &c.Name), readText(fields["server"], &c.Server), readText(fields["tool"], &c.Tool)); err != nil {
		return Check{}, err
	}
	if c.Tool == "" {
		return Check{}, at(node, `this check names no "tool"`)
	}
	if c.Name == "" {
		c.Name = c.Tool
	}
	switch arguments := fields["arguments"]; {
	case isNull(arguments):
	case arguments.Kind == yaml.MappingNode:
		if c.Arguments, err = f.json(arguments); err != nil {
			return Check{}, err
		}
	case strings.HasPrefix(arguments.Value, "{") && json.Valid([]byte(arguments.Value)): // pasted from a command line
		c.Arguments = json.RawMessage(arguments.Value)
	default:
		return Check{}, at(arguments, `"arguments" takes keys and values, such as {point: P2.FLOW}`)
	}
	if !isNull(fields["expect"]) {
		c.Expect, err = f.expect(fields["expect"])
	}
	return c, err
}

func (f *file) expect(node *yaml.Node) (Expect, error) {
	fields, err := fieldsOf(node, "success", "contains", "equals", "matches_schema")
	if err != nil {
		return Expect{}, err
	}
	var e Expect
	success := true
	if err := errors.Join(readFlag(fields["success"], &success), readFlag(fields["matches_schema"], &e.MatchesSchema)); err != nil {
		return Expect{}, err
	}
	e.Failure = !success

	if contains := fields["contains"]; contains != nil {
		items := []*yaml.Node{contains}
		if contains.Kind == yaml.SequenceNode && len(contains.Content) > 0 {
			items = contains.Content
		}
		for _, item := range items {
			if item = target(item); item.Kind != yaml.ScalarNode || item.Value == "" {
				return Expect{}, at(item, `"contains" takes text or a list of texts; put quotes around text with ":", "#" or "{"`)
			}
			e.Contains = append(e.Contains, item.Value)
		}
	}
	if equals := fields["equals"]; equals != nil && equals.Kind == yaml.ScalarNode {
		e.Equals = &equals.Value
	} else if equals != nil {
		value, err := f.json(equals)
		return Expect{e.Failure, e.Contains, new(string(value)), e.MatchesSchema}, err
	}
	return e, nil
}

func readText(node *yaml.Node, into *string) error {
	if isNull(node) {
		return nil
	}
	if node.Kind != yaml.ScalarNode {
		return at(node, "expected text")
	}
	*into = node.Value
	return nil
}

func readFlag(node *yaml.Node, into *bool) error {
	if !isNull(node) && node.Decode(into) != nil {
		return at(node, "expected true or false")
	}
	return nil
}

// json converts a value, keeping the order of keys and the digits of numbers.
func (f *file) json(node *yaml.Node) (json.RawMessage, error) {
	var out bytes.Buffer
	err := f.writeJSON(&out, node, 0)
	return out.Bytes(), err
}

func (f *file) writeJSON(out *bytes.Buffer, node *yaml.Node, depth int) error {
	const maxDepth, nodeCost = 500, 8
	if f.budget -= nodeCost + len(target(node).Value); f.budget < 0 || depth > maxDepth {
		return at(node, "the value is nested too deeply, or its aliases make it too large")
	}
	node = target(node)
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
		} else if node.Style == yaml.FlowStyle && child.Style == 0 && strings.Contains(child.Value, ":") && node.Content[i+1].Value == "" && isNull(node.Content[i+1]) {
			return at(child, "%.60q is read as one key with no value; put a space after the colon", child.Value)
		} else if key := target(child); key.Kind == yaml.ScalarNode && key.ShortTag() != "!!merge" {
			f.budget -= len(key.Value)
			out.Write(jsontext.Quote(key.Value))
		} else {
			return at(child, "a key must be plain text")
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
	case isNull(node):
		out.WriteString("null")
	case node.ShortTag() == "!!bool":
		var flag bool
		if err := readFlag(node, &flag); err != nil {
			return err
		}
		fmt.Fprint(out, flag)
	default:
		out.Write(jsontext.Quote(node.Value))
	}
	return nil
}
