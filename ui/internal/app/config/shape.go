package config

import (
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"
	"unicode"

	"github.com/triptych/triptych/provider/base/suggest"
)

// checkTable holds a table of config.toml against the type that it decodes
// into. Its errors never quote a value, which may be a key.
func (f *file) checkTable(path []string, table map[string]any, into reflect.Type) error {
	var members map[string]reflect.Type
	if into.Kind() == reflect.Struct {
		members = membersOf(into)
	}
	for _, name := range slices.Sorted(maps.Keys(table)) {
		key := append(slices.Clone(path), name)
		var want reflect.Type
		if into.Kind() == reflect.Map {
			want = into.Elem()
		} else if want = members[name]; want == nil || name == "profile" && len(path) > 0 {
			return f.unknownSetting(key, into)
		}
		if err := f.checkValue(key, table[name], want); err != nil {
			return err
		}
	}
	return nil
}

func (f *file) checkValue(key []string, value any, want reflect.Type) error {
	name, kind := key[len(key)-1], want.Kind()
	switch value := value.(type) {
	case map[string]any:
		if kind == reflect.Map || kind == reflect.Struct {
			return f.checkTable(key, value, want)
		}
		if name == "profile" {
			return fmt.Errorf("%s: a profile's table is [profiles.NAME]", f.at(key...))
		}
	case []any:
		if kind == reflect.Slice && !slices.ContainsFunc(value, func(item any) bool { return !fits(item, want.Elem()) }) {
			for _, item := range value {
				if err := f.checkValue(key, item, want.Elem()); err != nil {
					return err
				}
			}
			return nil
		}
	case string:
		if (name == "api_key" || name == "key") && strings.HasPrefix(value, "${") {
			return fmt.Errorf("%s is sent as it is written; to take it from a variable, set %s_env = \"NAME\" under %s",
				f.place(key...), name, map[string]string{"api_key": "[providers.NAME]", "key": "[[serve.keys]]"}[name])
		}
		if isPath(name) && strings.ContainsFunc(value, unicode.IsControl) {
			return fmt.Errorf("%s has a backslash that was read as an escape; put a path between single quotes", f.place(key...))
		}
	}
	switch {
	case fits(value, want):
		return nil
	case kind == reflect.Struct && len(key) == 2 && membersOf(want)[name] != nil:
		return fmt.Errorf("%s needs a table with a name, such as [%s.work]", f.place(key...), key[0])
	}
	return fmt.Errorf("%s must be %s", f.place(key...), describeType(want))
}

func isPath(name string) bool {
	return slices.Contains([]string{"hooks", "skills", "mcp", "mcp_config", "mcp_ca_bundle", "llama_server", "ca_bundle", "tls_cert", "tls_key"}, name)
}

// fits reports whether a value is of the right kind, whatever it holds.
func fits(value any, want reflect.Type) bool {
	switch kind := want.Kind(); kind {
	case reflect.Interface:
		return true
	case reflect.Pointer:
		return fits(value, want.Elem())
	case reflect.Int, reflect.Float64:
		_, whole := value.(int64)
		return whole || reflect.TypeOf(value).Kind() == kind
	case reflect.Struct:
		_, table := value.(map[string]any)
		return table
	case reflect.Slice:
		return false // checkValue has let a fitting list through
	default:
		return reflect.TypeOf(value).Kind() == kind
	}
}

func (f *file) unknownSetting(key []string, in reflect.Type) error {
	name, table := key[len(key)-1], strings.Join(key[:len(key)-1], ".")
	switch {
	case slices.ContainsFunc(fields(), func(row field) bool { return row.key == name && !row.inFile }):
		return fmt.Errorf("%s is only a flag; give --%s on the command line", f.place(key...), name)
	case table != "" && membersOf(reflect.TypeFor[file]())[name] != nil:
		return fmt.Errorf("%s: %q is under [%s]; move it above the first table", f.at(key...), name, table)
	case table == "" && membersOf(reflect.TypeFor[Serve]())[name] != nil:
		return fmt.Errorf("%s belongs under [serve]", f.place(key...))
	case name == "mcp_servers" || name == "mcpServers":
		return fmt.Errorf("%s: servers are listed in mcp.json, beside this file; `triptych mcp add` writes it", f.at(key...))
	}
	return fmt.Errorf("%s: unknown setting %q%s", f.at(key...), name, suggest.Hint(name, slices.Sorted(maps.Keys(membersOf(in)))))
}

// membersOf returns the types of a struct's fields, by their keys in the file.
func membersOf(t reflect.Type) map[string]reflect.Type {
	members := map[string]reflect.Type{}
	for _, member := range reflect.VisibleFields(t) {
		if key := member.Tag.Get("toml"); key != "" && key != "-" {
			members[key] = member.Type
		}
	}
	return members
}

func describeType(t reflect.Type) string {
	switch t.Kind() {
	case reflect.Pointer:
		return describeType(t.Elem())
	case reflect.String:
		return "text in quotes"
	case reflect.Bool:
		return "true or false, without quotes"
	case reflect.Int:
		return "a whole number, without quotes"
	case reflect.Float64:
		return "a number, without quotes"
	case reflect.Slice:
		if t.Elem().Kind() == reflect.Struct {
			return "tables whose headers have double brackets"
		}
		return "a list in square brackets, each item " + describeType(t.Elem())
	default:
		return "a table"
	}
}
