package batch

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/triptych/triptych/provider/base/suggest"
	"github.com/triptych/triptych/provider/base/syntaxerr"
	"github.com/triptych/triptych/provider/redact"
	"github.com/triptych/triptych/provider/remote"
)

const (
	maxProblems = 20
	// maxValues bounds what YAML's aliases can multiply a small file into.
	maxValues = 100_000
)

// A document is a pipeline's YAML while it is read. It collects every problem,
// so that one run names them all.
type document struct {
	file    string
	literal bool // fill no ${NAME}
	lookup  func(string) (string, bool)
	secrets *redact.Secrets

	// writers holds the framework of each column that an AgentBlock fills, by its name in lower case.
	writers map[string]remote.Framework

	problems []*ConfigError
	values   int
}

func (d *document) fail(line int, block, key, format string, args ...any) {
	text := d.secrets.String(fmt.Sprintf(format, args...))
	d.problems = append(d.problems, &ConfigError{File: d.file, Line: line, Block: block, Key: key, Err: errors.New(text)})
}

func (d *document) err() error {
	if d.values > maxValues {
		return &ConfigError{File: d.file, Err: errors.New("the pipeline has more than 100,000 values, counting its aliases")}
	}
	slices.SortStableFunc(d.problems, func(a, b *ConfigError) int { return cmp.Compare(a.Line, b.Line) })
	var all []error
	for _, problem := range d.problems[:min(len(d.problems), maxProblems)] {
		all = append(all, problem)
	}
	return errors.Join(all...)
}

// decode returns the one YAML document in text.
func (d *document) decode(text string) (*yaml.Node, error) {
	root := &yaml.Node{}
	for decoder := yaml.NewDecoder(strings.NewReader(text)); ; {
		var next yaml.Node
		switch err := decoder.Decode(&next); {
		case errors.Is(err, io.EOF):
			return root, nil
		case err != nil:
			line, cause := syntaxerr.YAML(text, err)
			return nil, &ConfigError{File: d.file, Line: line, Err: errors.New(cause)}
		case isNull(next.Content[0]):
		case root.Kind != 0:
			return nil, &ConfigError{File: d.file, Line: next.Line, Err: errors.New("a second YAML document starts here; put all the blocks in one list")}
		default:
			root = next.Content[0]
		}
	}
}

// blockList returns the blocks, which are the top level or under its key "blocks".
func (d *document) blockList(root *yaml.Node) []*yaml.Node {
	list, hint := root, ""
	if root.Kind == yaml.MappingNode {
		top := &section{doc: d}
		top.collect(root)
		if at := top.find("blocks"); at != nil {
			list = at.value
		} else if top.find("block_type") != nil {
			hint = `; start each block with "- "`
		} else if near := suggest.Nearest("blocks", top.keys()); near != "" {
			hint = fmt.Sprintf(`; did you mean "blocks" for %q?`, near)
		}
	}
	switch {
	case list.Kind != yaml.SequenceNode || len(list.Content) == 0:
		d.fail(list.Line, "", "", "a pipeline is a list of one or more blocks, at the top level or under \"blocks:\"%s", hint)
	case len(list.Content) > maxBlocks:
		d.fail(list.Line, "", "", "a pipeline can have at most %d blocks", maxBlocks)
	default:
		return list.Content
	}
	return nil
}

// resolve follows an alias, and counts the value against the limit.
func (d *document) resolve(node *yaml.Node) *yaml.Node {
	if d.values++; d.values > maxValues {
		return &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!null"}
	}
	if node.Kind == yaml.AliasNode {
		return node.Alias
	}
	return node
}

func isNull(node *yaml.Node) bool { return node.Kind == yaml.ScalarNode && node.ShortTag() == "!!null" }

// expand fills ${NAME} and ${NAME:-default}; $${ stands for ${ itself. What a
// variable holds is never read as YAML. It returns the names that are not set.
func (d *document) expand(text string) (filled string, unset []string) {
	if d.literal {
		return text, nil
	}
	var out strings.Builder
	for {
		before, rest, found := strings.Cut(text, "${")
		inside, after, closed := strings.Cut(rest, "}")
		if !found || !closed {
			return out.String() + text, unset
		}
		name, fallback, hasFallback := strings.Cut(inside, ":-")
		if escaped := strings.HasSuffix(before, "$"); escaped || !isVariable(name) {
			out.WriteString(strings.TrimSuffix(before, "$") + "${")
			text = rest
			continue
		}
		value, set := d.lookup(name)
		if value == "" && hasFallback {
			value = fallback
		} else if !set {
			unset = append(unset, name)
		}
		if redact.Sensitive(name) {
			d.secrets.Add(value)
		}
		out.WriteString(before + value)
		text = after
	}
}

func isVariable(name string) bool {
	const letters = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ_"
	return name != "" && strings.Contains(letters, name[:1]) && strings.Trim(name, letters+"0123456789") == ""
}
