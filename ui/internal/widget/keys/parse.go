package keys

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"

	tea "charm.land/bubbletea/v2"

	"github.com/triptych/triptych/provider/base/suggest"
)

var namedKeys = sync.OnceValue(func() map[string]rune {
	names := map[string]rune{
		"enter": tea.KeyEnter, "return": tea.KeyEnter, "tab": tea.KeyTab, "space": tea.KeySpace,
		"esc": tea.KeyEscape, "escape": tea.KeyEscape, "backspace": tea.KeyBackspace,
		"delete": tea.KeyDelete, "del": tea.KeyDelete, "insert": tea.KeyInsert,
		"up": tea.KeyUp, "down": tea.KeyDown, "left": tea.KeyLeft, "right": tea.KeyRight,
		"home": tea.KeyHome, "end": tea.KeyEnd,
		"pgup": tea.KeyPgUp, "pageup": tea.KeyPgUp, "pgdown": tea.KeyPgDown, "pagedown": tea.KeyPgDown, "pgdn": tea.KeyPgDown,
	}
	for n := range 24 {
		names["f"+strconv.Itoa(n+1)] = tea.KeyF1 + rune(n)
	}
	return names
})

// Parse returns the key press that text names, such as "G", "ctrl+p" or "Shift-Tab".
func Parse(text string) (tea.KeyPressMsg, error) {
	mod, name := cutModifiers(strings.TrimSpace(text))
	code, size := utf8.DecodeRuneInString(name)
	if size != len(name) || code == utf8.RuneError || !unicode.IsPrint(code) {
		var known bool
		if code, known = namedKeys()[strings.ToLower(name)]; !known {
			hint := suggest.Hint(name, slices.Sorted(maps.Keys(namedKeys())))
			if hint == "" {
				hint = `; write one like "x", "ctrl+x", "alt+enter" or "f5"`
			}
			return tea.KeyPressMsg{}, fmt.Errorf("%q is no key%s", text, hint)
		}
	}
	key := tea.KeyPressMsg{Code: unicode.ToLower(code), Mod: mod}
	switch {
	case !unicode.IsPrint(code):
	case mod == 0:
		key.Text = string(code)
	case mod == tea.ModShift && code != tea.KeySpace:
		key.Text = string(unicode.ToUpper(code))
	}
	return key, nil
}

func cutModifiers(text string) (mod tea.KeyMod, rest string) {
	for {
		end := strings.IndexAny(text, "+-")
		if end <= 0 || end == len(text)-1 {
			return mod, text
		}
		switch strings.ToLower(text[:end]) {
		case "ctrl", "control":
			mod |= tea.ModCtrl
		case "alt", "option", "opt":
			mod |= tea.ModAlt
		case "shift":
			mod |= tea.ModShift
		case "super", "cmd":
			mod |= tea.ModSuper
		default:
			return mod, text
		}
		text = text[end+1:]
	}
}

// Press is Parse for a name that is known to be good, as in a test.
func Press(name string) tea.KeyPressMsg {
	key, err := Parse(name)
	if err != nil {
		panic(err)
	}
	return key
}

// Typed returns the text that key types, or "" for a key that types none.
func Typed(key tea.KeyPressMsg) string {
	if key.Mod&(tea.ModCtrl|tea.ModAlt|tea.ModSuper|tea.ModMeta) != 0 && key.Mod&(tea.ModCtrl|tea.ModAlt) != tea.ModCtrl|tea.ModAlt {
		return "" // ctrl+alt together is AltGr, which does type
	}
	return key.Text
}

// nameOf spells a key press as the table does.
func nameOf(key tea.KeyPressMsg) string {
	if Typed(key) == "" {
		return Keystroke(key)
	}
	return key.String()
}
