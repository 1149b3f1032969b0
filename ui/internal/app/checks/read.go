package checks

import (
	"errors"
	"fmt"

	"go.yaml.in/yaml/v3"

	"github.com/triptych/triptych/provider/base/textfile"
	"github.com/triptych/triptych/provider/base/yamltree"
)

// Read returns all of a file's checks, or an error with its line and cause.
func Read(path string) ([]Check, error) {
	text, err := textfile.Read(path, yamltree.MaxBytes)
	if err != nil {
		return nil, err
	}
	f, err := parse(text)
	if err != nil {
		return nil, yamltree.InFile(path, err)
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
	*yamltree.Document
	list   *yaml.Node // nil in an empty file
	checks []Check
}

func parse(text string) (*file, error) {
	document, err := yamltree.Parse(text, "checks")
	if err != nil {
		return nil, err
	}
	f := &file{Document: document, list: document.Root}
	if f.list == nil {
		return f, nil
	}
	if f.list.Kind == yaml.MappingNode {
		fields, err := yamltree.Fields(f.list, "checks")
		if err != nil {
			return nil, err
		}
		if f.list = fields["checks"]; f.list == nil {
			return nil, yamltree.At(f.Root, `it has no "checks:"`)
		}
	}
	if f.list.Kind != yaml.SequenceNode && !yamltree.IsNull(f.list) {
		return nil, yamltree.At(f.list, `expected a list of checks, each starting with "- "`)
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

func (f *file) check(node *yaml.Node) (Check, error) {
	fields, err := yamltree.Fields(node, "name", "server", "tool", "arguments", "expect")
	if err != nil {
		return Check{}, err
	}
	c := Check{Line: node.Line}
	if err := errors.Join(yamltree.ReadText(fields["name"], &c.Name), yamltree.ReadText(fields["server"], &c.Server), yamltree.ReadText(fields["tool"], &c.Tool)); err != nil {
		return Check{}, err
	}
	if c.Tool == "" {
		return Check{}, yamltree.At(node, `this check names no "tool"`)
	}
	if c.Name == "" {
		c.Name = c.Tool
	}
	if c.Arguments, err = f.Object(fields["arguments"], "arguments"); err != nil {
		return Check{}, err
	}
	if !yamltree.IsNull(fields["expect"]) {
		c.Expect, err = f.expect(fields["expect"])
	}
	return c, err
}

func (f *file) expect(node *yaml.Node) (Expect, error) {
	fields, err := yamltree.Fields(node, "success", "contains", "equals", "matches_schema")
	if err != nil {
		return Expect{}, err
	}
	var e Expect
	success := true
	if err := errors.Join(yamltree.ReadFlag(fields["success"], &success), yamltree.ReadFlag(fields["matches_schema"], &e.MatchesSchema)); err != nil {
		return Expect{}, err
	}
	e.Failure = !success

	if e.Contains, err = yamltree.Texts(fields["contains"], "contains"); err != nil {
		return Expect{}, err
	}
	if equals := fields["equals"]; equals != nil && equals.Kind == yaml.ScalarNode {
		e.Equals = &equals.Value
	} else if equals != nil {
		value, err := f.JSON(equals)
		return Expect{e.Failure, e.Contains, new(string(value)), e.MatchesSchema}, err
	}
	return e, nil
}
