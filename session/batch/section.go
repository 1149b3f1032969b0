package batch

import (
	"encoding/json"
	"fmt"
	"math"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/triptych/triptych/provider/base/suggest"
	"github.com/triptych/triptych/session/batch/internal/rowfile"
)

// A section is one mapping of a pipeline. Its getters report what is wrong to
// the document and return a default, so that reading goes on. The keys that
// they were asked for are the known ones.
type section struct {
	doc    *document
	block  string
	prefix string // of its keys in errors, if it is the value of another key
	line   int
	absent bool // it is null or no mapping

	entries []entry
	asked   []string
	failed  []string // keys with a problem already, so that each gets only one
}

type entry struct {
	key   string
	line  int
	value *yaml.Node
}

func (d *document) section(node *yaml.Node, block string) *section {
	node = d.resolve(node)
	s := &section{doc: d, block: block, line: node.Line, absent: node.Kind != yaml.MappingNode}
	if s.absent {
		d.fail(node.Line, block, "", "a block is a mapping with the keys block_type and block_config")
	} else {
		s.collect(node)
	}
	return s
}

// collect reads a mapping's entries, then those that it merges in with "<<".
func (s *section) collect(mapping *yaml.Node) {
	var merged []*yaml.Node
	inherited := len(s.entries)
	for pair := range slices.Chunk(mapping.Content, 2) {
		key, value := pair[0], s.doc.resolve(pair[1])
		switch at := slices.IndexFunc(s.entries, func(e entry) bool { return e.key == key.Value }); {
		case key.ShortTag() == "!!merge" && value.Kind == yaml.SequenceNode:
			merged = append(merged, value.Content...)
		case key.ShortTag() == "!!merge":
			merged = append(merged, value)
		case at < 0:
			s.entries = append(s.entries, entry{key.Value, key.Line, value})
		case at >= inherited:
			s.doc.fail(key.Line, s.block, s.prefix+key.Value, "given twice, first on line %d", s.entries[at].line)
		}
	}
	for _, node := range merged {
		if node = s.doc.resolve(node); node.Kind == yaml.MappingNode {
			s.collect(node)
		}
	}
}

func (s *section) find(key string) *entry {
	if at := slices.IndexFunc(s.entries, func(e entry) bool { return e.key == key }); at >= 0 {
		return &s.entries[at]
	}
	return nil
}

func (s *section) keys() []string {
	keys := make([]string, len(s.entries))
	for i, e := range s.entries {
		keys[i] = e.key
	}
	return keys
}

func (s *section) lineOf(key string) int {
	if e := s.find(key); e != nil {
		return e.line
	}
	return s.line
}

func (s *section) fail(key, format string, args ...any) {
	if !slices.Contains(s.failed, key) {
		s.failed = append(s.failed, key)
		s.doc.fail(s.lineOf(key), s.block, s.prefix+key, format, args...)
	}
}

// valid reports whether none of the keys has had a problem so far.
func (s *section) valid(keys ...string) bool {
	return !slices.ContainsFunc(keys, func(key string) bool { return slices.Contains(s.failed, key) })
}

// get returns a key's value, or nil if it is absent or null.
func (s *section) get(key string) *yaml.Node {
	if !slices.Contains(s.asked, key) {
		s.asked = append(s.asked, key)
	}
	if e := s.find(key); e != nil && !isNull(e.value) {
		return e.value
	}
	return nil
}

func (s *section) require(keys ...string) {
	for _, key := range keys {
		switch node := s.get(key); {
		case s.absent:
		case node == nil:
			s.fail(key, "this key is required")
		case node.Kind == yaml.ScalarNode && strings.TrimSpace(s.scalar(key, node)) == "":
			s.fail(key, "this key is required, and is empty")
		}
	}
}

// refuseUnread reports the keys that nothing asked for.
func (s *section) refuseUnread() {
	for _, key := range s.keys() {
		if slices.Contains(s.asked, key) {
			continue
		}
		hint := suggest.Hint(key, s.asked)
		if hint == "" {
			hint = "; the keys are " + strings.Join(s.asked, ", ")
		}
		s.fail(key, "unknown key%s", hint)
	}
}

// child returns the mapping under a key.
func (s *section) child(key string) *section {
	child := &section{doc: s.doc, block: s.block, line: s.lineOf(key), absent: true}
	if key != "block_config" {
		child.prefix = s.prefix + key + "."
	}
	if node := s.get(key); node != nil && node.Kind != yaml.MappingNode {
		s.fail(key, "must be a mapping of names to values")
	} else if node != nil {
		child.absent = false
		child.collect(node)
	}
	return child
}

func (s *section) scalar(key string, node *yaml.Node) string {
	if node.Kind != yaml.ScalarNode {
		s.fail(key, "must be one value, not a list or a mapping")
		return ""
	}
	text, unset := s.doc.expand(node.Value)
	if len(unset) > 0 {
		s.fail(key, "the environment variable %s is not set", strings.Join(unset, " and "))
	}
	return text
}

func (s *section) text(key string) string {
	if node := s.get(key); node != nil {
		return s.scalar(key, node)
	}
	return ""
}

func (s *section) secret(key string) string {
	text := strings.TrimSpace(s.text(key))
	s.doc.secrets.Add(text)
	return text
}

func (s *section) url(key string) string {
	text := strings.TrimSpace(s.text(key))
	if parsed, err := url.Parse(text); text != "" && (err != nil || parsed.Host == "" || (parsed.Scheme != "http" && parsed.Scheme != "https")) {
		s.fail(key, "%q is not a URL that starts with http:// or https://", s.doc.secrets.URL(text))
	}
	return text
}

// number returns a key's value if accepts does, and otherwise says that it must be wanted.
func (s *section) number(key string, byDefault float64, wanted string, accepts func(float64) bool) float64 {
	if s.get(key) == nil {
		return byDefault
	}
	text := strings.TrimSpace(s.text(key))
	value, err := strconv.ParseFloat(strings.ReplaceAll(text, "_", ""), 64)
	if err != nil || !accepts(value) {
		s.fail(key, "must be %s, not %q", wanted, text)
		return byDefault
	}
	return value
}

func (s *section) integer(key string, byDefault, least, most int) int {
	wanted := fmt.Sprintf("a whole number from %d to %d", least, most)
	return int(s.number(key, float64(byDefault), wanted, func(n float64) bool {
		return n == math.Trunc(n) && float64(least) <= n && n <= float64(most)
	}))
}

func (s *section) boolean(key string, byDefault bool) bool {
	if s.get(key) == nil {
		return byDefault
	}
	switch text := strings.TrimSpace(s.text(key)); strings.ToLower(text) {
	case "true", "yes", "on", "1":
		return true
	case "false", "no", "off", "0":
		return false
	default:
		s.fail(key, "must be true or false, not %q", text)
		return byDefault
	}
}

// names returns a key's one name, its list of them, or its mapping's keys.
func (s *section) names(key string) []string {
	var names []string
	switch node := s.get(key); {
	case node == nil:
	case node.Kind == yaml.MappingNode:
		names = s.child(key).keys()
	case node.Kind == yaml.SequenceNode:
		for _, item := range node.Content {
			if item = s.doc.resolve(item); isNull(item) {
				item = &yaml.Node{Kind: yaml.ScalarNode}
			}
			names = append(names, s.scalar(key, item))
		}
	default:
		names = []string{s.scalar(key, node)}
	}
	if slices.Contains(names, "") {
		s.fail(key, "a column's name cannot be empty")
	}
	return names
}

// oneColumn returns the column under a key that takes exactly one.
func (s *section) oneColumn(key string) column {
	names := s.names(key)
	if len(names) != 1 {
		s.fail(key, "must name exactly one column, not %d", len(names))
		return column{}
	}
	return s.column(key, names[0], rowfile.JSONType)
}

func (s *section) column(key, name string, kind rowfile.Type) column {
	return column{rowfile.Column{Name: name, Type: kind}, key, s.lineOf(key)}
}

// json returns any value under a key as JSON.
func (s *section) json(key string) json.RawMessage {
	data, err := json.Marshal(s.plain(key, s.get(key), 0))
	if err != nil {
		s.fail(key, "cannot be sent as JSON: %v", err)
	}
	return data
}

func (s *section) plain(key string, node *yaml.Node, depth int) any {
	const deepest = 100 // an alias can hold itself
	switch {
	case node == nil || isNull(node):
		return nil
	case depth > deepest:
		s.fail(key, "is nested more than %d deep", deepest)
		return nil
	case node.Kind == yaml.SequenceNode:
		list := make([]any, len(node.Content))
		for i, item := range node.Content {
			list[i] = s.plain(key, s.doc.resolve(item), depth+1)
		}
		return list
	case node.Kind == yaml.MappingNode:
		mapping, object := &section{doc: s.doc, block: s.block}, map[string]any{}
		mapping.collect(node)
		for _, e := range mapping.entries {
			object[e.key] = s.plain(key, e.value, depth+1)
		}
		return object
	}
	var value any
	if tag := node.ShortTag(); (tag == "!!int" || tag == "!!float" || tag == "!!bool") && node.Decode(&value) == nil {
		return value
	}
	return s.scalar(key, node)
}
