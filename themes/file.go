package themes

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"github.com/triptych/triptych/provider/base/suggest"
	"github.com/triptych/triptych/provider/base/syntaxerr"
	"github.com/triptych/triptych/provider/base/textfile"
	"github.com/triptych/triptych/provider/base/tomlkeys"
)

const (
	extension   = ".toml"
	maxFileSize = 64 << 10
)

// Load returns the built-in themes and those in dir, each named after its file.
// A file takes the place of the built-in theme of its name. The error names
// every file that could not be used; the other themes are returned with it.
func Load(dir string) ([]Theme, error) {
	all := Builtin()
	entries, err := os.ReadDir(dir)
	if errors.Is(err, fs.ErrNotExist) {
		return all, nil
	}
	problems := []error{err}
	for _, entry := range entries {
		file := entry.Name()
		if entry.IsDir() || strings.HasPrefix(file, ".") || !strings.EqualFold(filepath.Ext(file), extension) {
			continue
		}
		t, err := loadFile(filepath.Join(dir, file))
		if err != nil {
			problems = append(problems, err)
		} else if i := slices.IndexFunc(all, func(o Theme) bool { return strings.EqualFold(o.Name, t.Name) }); i >= 0 {
			all[i] = t
		} else {
			all = append(all, t)
		}
	}
	return all, errors.Join(problems...)
}

func loadFile(path string) (Theme, error) {
	text, err := textfile.Read(path, maxFileSize)
	if err != nil {
		return Theme{}, err
	}
	t, err := parse(strings.TrimSuffix(filepath.Base(path), filepath.Ext(path)), []byte(text))
	if err != nil {
		return Theme{}, fmt.Errorf("%s:%w", path, err)
	}
	return t, nil
}

// parse reads a user's theme. What it leaves out comes from its base: the
// built-in theme that it names, else the default for its kind of background.
// Errors begin with their line's number.
func parse(name string, data []byte) (Theme, error) {
	settings, err := readSettings(data)
	if err != nil {
		return Theme{}, err
	}
	t := Default(!slices.ContainsFunc(settings, func(s setting) bool { return s.key == "dark" && s.value == "false" }))
	if i := slices.IndexFunc(settings, func(s setting) bool { return s.key == "base" }); i >= 0 {
		if t, err = Find(Builtin(), settings[i].value); err != nil {
			return Theme{}, fmt.Errorf("%d: base: %w", settings[i].line, err)
		}
	}
	t.Name, t.Description = name, ""
	return t, t.apply(settings)
}

// A setting is one value in a file, under its dotted key.
type setting struct {
	key, value string
	line       int
}

// readSettings flattens a TOML document, keeping each value's line for errors.
func readSettings(data []byte) ([]setting, error) {
	// The decoder finds what the bare parser lets through, such as a repeated key.
	if err := toml.Unmarshal(data, new(map[string]any)); err != nil {
		line, cause := syntaxerr.TOML(string(data), err)
		return nil, fmt.Errorf(`%d: %s (a line looks like accent = "#7aa2f7")`, line, cause)
	}
	var settings []setting
	for _, a := range tomlkeys.List(string(data)) {
		if !a.IsTable {
			settings = append(settings, setting{strings.Join(a.Key, "."), a.Value, a.Line})
		}
	}
	return settings, nil
}

func (t *Theme) apply(settings []setting) error {
	roles := t.roles()
	for _, s := range settings {
		var err error
		switch role := roles[s.key]; {
		case role != nil:
			*role, err = parseColor(s.value)
		case s.key == "description":
			t.Description = s.value
		case s.key == "dark":
			if t.Dark = s.value == "true"; !t.Dark && s.value != "false" {
				err = fmt.Errorf("%q is neither true nor false", s.value)
			}
		case s.key == "base": // parse has started from it
		case s.key == "name":
			err = errors.New("a theme is named after its file; remove this line")
		default:
			err = unknownSetting(s.key, slices.Sorted(maps.Keys(roles)))
		}
		if err != nil {
			return fmt.Errorf("%d: %s: %w", s.line, s.key, err)
		}
	}
	return nil
}

func unknownSetting(key string, roles []string) error {
	last := key[strings.LastIndexByte(key, '.')+1:]
	for _, role := range roles {
		if table, name, _ := strings.Cut(role, "."); name == last {
			return fmt.Errorf("%s belongs under [%s]", name, table)
		}
	}
	return fmt.Errorf("a theme has no such setting%s", suggest.Hint(key, append(roles, "description", "dark", "base")))
}

func (t *Theme) roles() map[string]*Color {
	c, code := &t.Colors, &t.Code
	return map[string]*Color{
		"colors.background": &c.Background, "colors.text": &c.Text, "colors.dim": &c.Dim,
		"colors.reasoning": &c.Reasoning, "colors.accent": &c.Accent, "colors.border": &c.Border,
		"colors.selection": &c.Selection, "colors.user": &c.User, "colors.success": &c.Success,
		"colors.warning": &c.Warning, "colors.error": &c.Error,
		"code.keyword": &code.Keyword, "code.string": &code.String, "code.number": &code.Number,
		"code.comment": &code.Comment, "code.function": &code.Function, "code.type": &code.Type,
		"code.operator": &code.Operator, "code.inline": &code.Inline,
	}
}
