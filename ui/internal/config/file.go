package config

import (
	"errors"
	"fmt"
	"io/fs"
	"reflect"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"
	"github.com/pelletier/go-toml/v2/unstable"

	"github.com/triptych/triptych/mcpconn/textfile"
	"github.com/triptych/triptych/provider/suggest"
)

const maxFileBytes = 1 << 20

// file is config.toml.
type file struct {
	Settings
	Profiles  map[string]Settings `toml:"profiles"`
	Providers map[string]Provider `toml:"providers"`
	Serve     Serve               `toml:"serve"`
	Keys      map[string]any      `toml:"keys"` // nested, since an action's name has a dot

	path, text string
	tree       map[string]any // tells a key that is set from a zero value
	bindings   map[string][]string
}

func readFile(path string) (*file, error) {
	text, err := textfile.Read(path, maxFileBytes)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	return parseFile(path, text)
}

func parseFile(path, text string) (*file, error) {
	f := &file{Settings: defaults(), path: path, text: text, bindings: map[string][]string{}}
	if text == "" {
		return f, nil
	}
	if err := toml.Unmarshal([]byte(text), &f.tree); err != nil {
		return nil, f.explain(err, false)
	}
	if err := toml.NewDecoder(strings.NewReader(text)).DisallowUnknownFields().Decode(f); err != nil {
		return nil, f.explain(err, true)
	}
	return f, f.collectBindings(nil, f.Keys)
}

// explain words a decoding error. It never quotes the file, which may hold a key.
func (f *file) explain(err error, wellFormed bool) error {
	if missing, ok := errors.AsType[*toml.StrictMissingError](err); ok {
		first := missing.Errors[0]
		line, _ := first.Position()
		key := first.Key()
		name, known := key[len(key)-1], keysOf(typeAt(key[:len(key)-1]))
		if len(key) > 1 && !slices.Contains(known, name) && slices.Contains(keysOf(typeAt(nil)), name) {
			return fmt.Errorf("%s:%d: %q is under [%s]; move it above the first table", f.path, line, name, strings.Join(key[:len(key)-1], "."))
		}
		return fmt.Errorf("%s:%d: unknown setting %q%s", f.path, line, name, suggest.Hint(name, known))
	}
	decode, ok := errors.AsType[*toml.DecodeError](err)
	if !ok {
		return fmt.Errorf("%s: %s", f.path, strings.TrimPrefix(err.Error(), "toml: "))
	}
	line, _ := decode.Position()
	if wellFormed {
		if key := f.keyOnLine(line); key != nil && typeAt(key) != nil {
			return fmt.Errorf("%s:%d: %s must be %s", f.path, line, key[len(key)-1], describeType(typeAt(key)))
		}
	}
	cause := strings.TrimPrefix(decode.Error(), "toml: ")
	if lines := strings.Split(f.text, "\n"); line <= len(lines) && strings.ContainsAny(lines[line-1], "\u00a0“”‘’") {
		cause = "a no-break space or a curly quote, as copied from a web page; type a plain one"
	}
	return fmt.Errorf("%s:%d: %s", f.path, line, cause)
}

func (f *file) profileKeys(name string) map[string]bool {
	profiles, _ := f.tree["profiles"].(map[string]any)
	profile, _ := profiles[name].(map[string]any)
	set := map[string]bool{}
	for key := range profile {
		set[key] = true
	}
	return set
}

func (f *file) collectBindings(path []string, table map[string]any) error {
	for name, value := range table {
		path := append(slices.Clone(path), name)
		if nested, ok := value.(map[string]any); ok {
			if err := f.collectBindings(path, nested); err != nil {
				return err
			}
			continue
		}
		list, ok := value.([]any)
		if !ok {
			list = []any{value}
		}
		keys := []string{}
		for _, item := range list {
			key, ok := item.(string)
			if !ok {
				return fmt.Errorf(`%s must be a key or a list of keys, such as "ctrl+g"`, f.place(append([]string{"keys"}, path...)...))
			}
			keys = append(keys, key)
		}
		f.bindings[strings.Join(path, ".")] = keys
	}
	return nil
}

// An assignment is one `key = value` in the text.
type assignment struct {
	key        []string // with its table's
	line       int
	start, end int // byte offsets
}

func (f *file) assignments() []assignment {
	var (
		parser unstable.Parser
		table  []string
		all    []assignment
	)
	parser.Reset([]byte(f.text))
	for parser.NextExpression() {
		node := parser.Expression()
		var key []string
		for parts := node.Key(); parts.Next(); {
			key = append(key, string(parts.Node().Data))
		}
		if node.Kind != unstable.KeyValue {
			table = key
			continue
		}
		start := int(node.Raw.Offset)
		all = append(all, assignment{slices.Concat(table, key), parser.Shape(node.Raw).Start.Line, start, start + int(node.Raw.Length)})
	}
	return all
}

func (f *file) keyOnLine(line int) (key []string) {
	for _, a := range f.assignments() {
		if a.line <= line {
			key = a.key
		}
	}
	return key
}

// place returns "FILE:LINE: key".
func (f *file) place(key ...string) string {
	for _, a := range f.assignments() {
		if slices.Equal(a.key, key) {
			return fmt.Sprintf("%s:%d: %s", f.path, a.line, key[len(key)-1])
		}
	}
	return f.path + ": " + strings.Join(key, ".")
}

// typeAt returns the type that a dotted key decodes into, or nil.
func typeAt(key []string) reflect.Type {
	t := reflect.TypeFor[file]()
	for _, name := range key {
		if t.Kind() == reflect.Slice {
			t = t.Elem()
		}
		if t.Kind() == reflect.Map {
			t = t.Elem()
			continue
		}
		if t.Kind() != reflect.Struct {
			return nil
		}
		members := reflect.VisibleFields(t)
		i := slices.IndexFunc(members, func(m reflect.StructField) bool { return m.Tag.Get("toml") == name })
		if i < 0 {
			return nil
		}
		t = members[i].Type
	}
	return t
}

func keysOf(t reflect.Type) (keys []string) {
	if t != nil && t.Kind() == reflect.Slice {
		t = t.Elem()
	}
	if t == nil || t.Kind() != reflect.Struct {
		return nil
	}
	for _, member := range reflect.VisibleFields(t) {
		if key := member.Tag.Get("toml"); key != "" && key != "-" {
			keys = append(keys, key)
		}
	}
	return keys
}

func describeType(t reflect.Type) string {
	switch t.Kind() {
	case reflect.Pointer:
		return describeType(t.Elem())
	case reflect.String:
		return "text in quotes"
	case reflect.Bool:
		return "true or false, without quotes"
	case reflect.Int, reflect.Int64:
		return "a whole number, without quotes"
	case reflect.Float64:
		return "a number, without quotes"
	case reflect.Slice:
		return "a list in square brackets, each item " + describeType(t.Elem())
	default:
		return "a table"
	}
}
