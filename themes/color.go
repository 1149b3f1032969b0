package themes

import (
	"fmt"
	"image/color"
	"slices"
	"strconv"
	"strings"

	"github.com/charmbracelet/x/ansi"

	"github.com/triptych/triptych/provider/base/suggest"
)

// A Color is an [ansi.BasicColor], an [ansi.IndexedColor] or a [color.RGBA].
// Nil leaves the terminal's own colour.
type Color = color.Color

var colorNames = []string{
	"black", "red", "green", "yellow", "blue", "magenta", "cyan", "white",
	"bright-black", "bright-red", "bright-green", "bright-yellow", "bright-blue", "bright-magenta", "bright-cyan", "bright-white",
	"default",
}

func parseColor(text string) (Color, error) {
	name := strings.NewReplacer("_", "-", " ", "-").Replace(strings.ToLower(strings.TrimSpace(text)))
	if name == "" || name == "default" {
		return nil, nil
	}
	if i := slices.Index(colorNames, name); i >= 0 {
		return ansi.BasicColor(i), nil
	}
	if n, err := strconv.ParseUint(name, 10, 8); err == nil && len(name) <= 3 {
		if n < 16 {
			return ansi.BasicColor(n), nil
		}
		return ansi.IndexedColor(n), nil
	}
	digits, marked := strings.CutPrefix(name, "#")
	if marked && len(digits) == 3 {
		digits = string([]byte{digits[0], digits[0], digits[1], digits[1], digits[2], digits[2]})
	}
	if n, err := strconv.ParseUint(digits, 16, 24); err == nil && len(digits) == 6 {
		return color.RGBA{R: uint8(n >> 16), G: uint8(n >> 8), B: uint8(n), A: 0xff}, nil
	}
	return nil, fmt.Errorf(`%q is no colour: write "#rrggbb", a number from 0 to 255, or a name such as "cyan"%s`,
		text, suggest.Hint(name, colorNames))
}
