package config

import (
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"reflect"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"github.com/triptych/triptych/provider/base/syntaxerr"
	"github.com/triptych/triptych/provider/base/textfile"
	"github.com/triptych/triptych/provider/base/tomlkeys"
	"github.com/triptych/triptych/provider/base/userpath"
)

const maxFileBytes = 1 << 20

// file is config.toml.
type file struct {
	Settings
	Profiles  map[string]Settings `toml:"profiles"`
	Providers map[string]Provider `toml:"providers"`
	Prices    map[string]Price    `toml:"prices"`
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
		line, cause := syntaxerr.TOML(text, err)
		return nil, fmt.Errorf("%s:%d: %s", path, line, cause)
	}
	// The decoder would take a name in any case, and its errors name Go's types.
	if err := f.checkTable(nil, f.tree, reflect.TypeFor[file]()); err != nil {
		return nil, err
	}
	if err := toml.Unmarshal([]byte(text), f); err != nil {
		line, _ := syntaxerr.TOML(text, err)
		return nil, fmt.Errorf("%s:%d: %s", path, line, strings.TrimPrefix(err.Error(), "toml: "))
	}
	if err := f.checkPrices(); err != nil {
		return nil, err
	}
	f.normalize()
	return f, f.collectBindings(nil, f.Keys)
}

// normalize gives values the meaning that they have in a flag, where a shell
// expands ~ and a list is split at commas. A relative path starts at the file.
func (f *file) normalize() {
	folder := filepath.Dir(f.path)
	f.Settings.normalize(folder)
	for name, profile := range f.Profiles {
		profile.normalize(folder)
		f.Profiles[name] = profile
	}
	f.Serve.TLSCert, f.Serve.TLSKey = userpath.Within(folder, f.Serve.TLSCert), userpath.Within(folder, f.Serve.TLSKey)
}

func (s *Settings) normalize(folder string) {
	s.MCPConfig, s.MCPCABundle = userpath.Within(folder, s.MCPConfig), userpath.Within(folder, s.MCPCABundle)
	within := func(path *string) {
		if *path != "none" {
			*path = userpath.Within(folder, *path)
		}
	}
	within(&s.Hooks)
	for i := range s.Skills {
		within(&s.Skills[i])
	}
	if s.LlamaServer != filepath.Base(s.LlamaServer) { // a bare name is looked for in PATH
		s.LlamaServer = userpath.Within(folder, s.LlamaServer)
	}
	for _, f := range fields() {
		if list, ok := f.in(s).Addr().Interface().(*[]string); ok && *list != nil && !f.whole {
			*list = SplitList(strings.Join(*list, ","))
		}
	}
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

// at returns "FILE:LINE" for a dotted key, or for the inline table that holds it.
func (f *file) at(key ...string) string {
	all := tomlkeys.List(f.text)
	for ; len(key) > 0; key = key[:len(key)-1] {
		for _, a := range all {
			if len(a.Key) >= len(key) && slices.Equal(a.Key[:len(key)], key) {
				return fmt.Sprintf("%s:%d", f.path, a.Line)
			}
		}
	}
	return f.path
}

// place returns "FILE:LINE: key".
func (f *file) place(key ...string) string { return f.at(key...) + ": " + key[len(key)-1] }
