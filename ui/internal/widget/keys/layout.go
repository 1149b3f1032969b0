package keys

import (
	"slices"
	"unicode"

	tea "charm.land/bubbletea/v2"
)

// layouts gives the letters of common keyboards, each under the Latin one that shares its key.
var layouts = [][2]string{
	{"qwertyuiop[]asdfghjklzxcvbnmso", "йцукенгшщзхъфывапролдячсмитьіў"}, // Russian, Ukrainian, Belarusian
	{"wertyuiopasdfghjklzxcvbnm", "ςερτυθιοπασδφγηξκλζχψωβνμ"},           // Greek
	{"ertyuiopasdfghjklzxcvbnm", "קראטוןםפשדגכעיחלךזסבהנמצ"},             // Hebrew
	{"qwertyuiopasdfghjklzxcvnm", "ضصثقفغعهخحشسيبلاتنمئءؤرىة"},           // Arabic
	{"qwertyuiopasdfghjklzxcvbnm", "ㅂㅈㄷㄱㅅㅛㅕㅑㅐㅔㅁㄴㅇㄹㅎㅗㅓㅏㅣㅋㅌㅊㅍㅠㅜㅡ"},         // Korean
}

// Keystroke spells a key press with its modifiers, and a shortcut in a non-Latin layout by
// the Latin letter on its key. Some terminals name that letter; for the rest it is looked up.
func Keystroke(key tea.KeyPressMsg) string {
	if key.Code > unicode.MaxASCII && key.BaseCode == 0 && key.Mod&(tea.ModCtrl|tea.ModAlt|tea.ModSuper) != 0 {
		for _, layout := range layouts {
			if i := slices.Index([]rune(layout[1]), unicode.ToLower(key.Code)); i >= 0 {
				key.BaseCode = rune(layout[0][i])
			}
		}
	}
	return key.Keystroke()
}
