package themes

import (
	"image/color"
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"unicode/utf16"

	"github.com/charmbracelet/x/ansi"
)

func loadOne(t *testing.T, file, text string) (Theme, error) {
	t.Helper()
	dir := t.TempDir()
	if err := os.WriteFile(filepath.Join(dir, file), []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	all, err := Load(dir)
	if len(all) < len(Builtin()) {
		t.Errorf("only %d themes are left", len(all))
	}
	return all[len(all)-1], err
}

func utf16File(text string) string {
	data := []byte{0xff, 0xfe}
	for _, unit := range utf16.Encode([]rune(text)) {
		data = append(data, byte(unit), byte(unit>>8))
	}
	return string(data)
}

func TestFilesAsPeopleSaveThem(t *testing.T) {
	const usual = "[colors]\naccent = \"#ff8800\"\n"
	for name, text := range map[string]string{
		"usual":            usual,
		"byte order mark":  "\ufeff" + usual,
		"windows":          strings.ReplaceAll(usual, "\n", "\r\n"),
		"UTF-16":           utf16File(usual),
		"no last newline":  strings.TrimSpace(usual),
		"comments":         "# mine\n\n[ colors ] # all\n\taccent='#FF8800' # orange\n",
		"dotted key":       `colors.accent = "#f80"`,
		"inline table":     `colors = { accent = "ff8800" }`,
		"a stray space in": "[colors]\naccent = \" #ff8800 \"",
	} {
		theme, err := loadOne(t, "My Theme.TOML", text)
		if err != nil || theme.Name != "My Theme" || theme.Colors.Accent != (color.RGBA{0xff, 0x88, 0, 0xff}) || theme.Code != Default(true).Code {
			t.Errorf("%s: %+v, %v", name, theme, err)
		}
	}
}

func TestWhatIsLeftOutComesFromTheBase(t *testing.T) {
	light, _ := loadOne(t, "a.toml", "dark = false\n[colors]\nuser = 208\nerror = \"Bright Red\"\ndim = \"default\"")
	if c := light.Colors; light.Code != Default(false).Code || c.User != ansi.IndexedColor(208) || c.Error != ansi.BrightRed || c.Dim != nil {
		t.Errorf("got %+v", light)
	}
	if based, _ := loadOne(t, "a.toml", `base = "paper"`); based.Colors != builtin("paper").Colors || based.Dark {
		t.Errorf("got %+v", based)
	}
}

var mistakes = map[string]string{
	"[colors]\naccent = #ff8800":           `a.toml:2: `,
	"[colors]\n\nacent = \"red\"":          `a.toml:3: colors.acent: a theme has no such setting`,
	"accent = \"red\"":                     `a.toml:1: accent: accent belongs under [colors]`,
	"[colors]\naccent = \"cyna\"":          `a.toml:2: colors.accent: "cyna" is no colour`,
	"[colors]\naccent = 256":               `"256" is no colour`,
	"base = \"papre\"":                     `a.toml:1: base: no theme is named "papre"`,
	"dark = \"yes\"":                       `neither true nor false`,
	"[code]\ntype = 1\ntype = 2":           `a.toml:3: `,
	strings.Repeat("#\n", maxFileSize/2+1): `a.toml`,
}

func TestMistakesAreNamed(t *testing.T) {
	for text, want := range mistakes {
		if _, err := loadOne(t, "a.toml", text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.40q: got %v, want %s", text, err, want)
		}
	}
}

func FuzzParse(f *testing.F) {
	for text := range mistakes {
		f.Add([]byte(text[:min(len(text), 100)]))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		if _, err := parse("a", data); err != nil && !strings.ContainsAny(err.Error()[:1], "123456789") {
			t.Errorf("the error names no line: %v", err)
		}
	})
}

// contrast is the ratio that WCAG defines.
func contrast(a, b color.Color) float64 {
	luminance := func(c color.Color) float64 {
		linear := func(channel uint32) float64 {
			v := float64(channel) / 0xffff
			if v <= 0.04045 {
				return v / 12.92
			}
			return math.Pow((v+0.055)/1.055, 2.4)
		}
		r, g, b, _ := c.RGBA()
		return 0.2126*linear(r) + 0.7152*linear(g) + 0.0722*linear(b) + 0.05
	}
	return max(luminance(a)/luminance(b), luminance(b)/luminance(a))
}

func TestBuiltinThemesAreReadable(t *testing.T) {
	for _, theme := range Builtin() {
		background, least := theme.Colors.Background, 4.5
		if background == nil {
			background = map[bool]Color{true: color.Gray{0x1e}, false: color.White}[theme.Dark]
		}
		if strings.HasPrefix(theme.Name, "high-contrast") {
			least = 7
		}
		backgrounds := []Color{background}
		if theme.Name == Neutral().Name { // The most that a colour can have on both is 4.08.
			backgrounds, least = append(backgrounds, color.White), 4
		}
		for role, c := range theme.roles() {
			_, exact := (*c).(color.RGBA)
			isText := role != "colors.background" && role != "colors.border" && role != "colors.selection"
			for _, background := range backgrounds {
				if exact && isText && contrast(*c, background) < least {
					t.Errorf("%s: %s has a contrast of %.1f, under %.1f", theme.Name, role, contrast(*c, background), least)
				}
			}
		}
	}
}
