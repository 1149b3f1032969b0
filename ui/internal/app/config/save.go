package config

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"github.com/triptych/triptych/provider/base/privatefile"
	"github.com/triptych/triptych/provider/base/tomlkeys"
)

// Save sets top-level text settings in config.toml, and removes those given as
// "". It keeps the rest of the file, comments included, and refuses to touch
// one that doesn't parse.
func (d Dirs) Save(values map[string]string) error {
	return privatefile.WithLock(d.SettingsFile(), func() error {
		f, err := readFile(d.SettingsFile())
		if err != nil {
			return err
		}
		for _, key := range slices.Backward(slices.Sorted(maps.Keys(values))) {
			text, err := f.with(key, values[key])
			if err != nil {
				return err
			}
			if f, err = parseFile(f.path, text); err != nil {
				return fmt.Errorf("cannot save %s: %w", key, err)
			}
		}
		return privatefile.Write(f.path, []byte(f.text))
	})
}

func (f *file) with(key, value string) (string, error) {
	var line string
	if value != "" {
		encoded, err := toml.Marshal(map[string]string{key: value})
		if err != nil {
			return "", err
		}
		line = strings.TrimSpace(string(encoded))
	}
	for _, a := range tomlkeys.List(f.text) {
		if a.End > 0 && slices.Equal(a.Key, []string{key}) {
			return f.text[:a.Start] + line + f.text[a.End:], nil
		}
	}
	switch {
	case line == "":
		return f.text, nil
	case strings.Contains(f.text, "\r\n"):
		return line + "\r\n" + f.text, nil
	default:
		return line + "\n" + f.text, nil
	}
}
