// Package themes holds the screen's colours by role, as data: the built-in
// themes, and the user's own in the same TOML form.
//
// It is no API: it may change in any release.
package themes

import (
	"embed"
	"fmt"
	"slices"
	"strings"

	"github.com/triptych/triptych/provider/base/suggest"
)

// A Theme gives each role on the screen a colour.
type Theme struct {
	Name        string
	Description string
	Dark        bool // made for a dark background
	Colors      Colors
	Code        Code
}

// Colors are the roles of the interface.
type Colors struct {
	Background Color // set on the terminal itself while the screen is up
	Text       Color // likewise
	Dim        Color // hints and details
	Reasoning  Color
	Accent     Color // focus, headings, keys
	Border     Color
	Selection  Color // the background of a selected row
	User       Color
	Success    Color
	Warning    Color
	Error      Color
}

// Code are the roles of highlighted source and JSON.
type Code struct {
	Keyword  Color
	String   Color
	Number   Color
	Comment  Color
	Function Color
	Type     Color
	Operator Color
	Inline   Color // `code` in prose
}

//go:embed builtin/*.toml
var files embed.FS

// Builtin returns the themes that ship with the program, the two defaults first.
func Builtin() []Theme {
	names := builtinNames()
	all := make([]Theme, len(names))
	for i, name := range names {
		all[i] = builtin(name)
	}
	return all
}

// Default returns the theme for a dark or a light terminal.
func Default(dark bool) Theme {
	if dark {
		return builtin("dark")
	}
	return builtin("light")
}

// Neutral returns the theme for a terminal whose background is unknown.
func Neutral() Theme { return builtin("neutral") }

// Find returns the theme of that name, in any case. Its error lists the others.
func Find(all []Theme, name string) (Theme, error) {
	names := make([]string, len(all))
	for i, t := range all {
		if strings.EqualFold(t.Name, name) {
			return t, nil
		}
		names[i] = t.Name
	}
	return Theme{}, fmt.Errorf("no theme is named %q (there are %s)%s", name, strings.Join(names, ", "), suggest.Hint(name, names))
}

func builtinNames() []string {
	names := []string{"dark", "light"}
	entries, _ := files.ReadDir("builtin") // embedded, so it cannot fail
	for _, entry := range entries {
		if name := strings.TrimSuffix(entry.Name(), extension); !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	slices.Sort(names[2:])
	return names
}

func builtin(name string) Theme {
	t := Theme{Name: name}
	data, err := files.ReadFile("builtin/" + name + extension)
	if err == nil {
		var settings []setting
		if settings, err = readSettings(data); err == nil {
			err = t.apply(settings)
		}
	}
	if err != nil {
		panic(fmt.Sprintf("built-in theme %s: %v", name, err))
	}
	return t
}
