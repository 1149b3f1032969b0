// Package look turns a theme into lipgloss styles and glyphs, and
// measures, cuts and wraps all text on its way to the screen.
//
// It is no API: it may change in any release.
package look

import (
	"cmp"
	"image/color"
	"math"

	tea "charm.land/bubbletea/v2"
	"charm.land/lipgloss/v2"
	"github.com/charmbracelet/colorprofile"
	"github.com/charmbracelet/x/ansi"

	"github.com/triptych/triptych/themes"
)

// Options are what the user or the terminal rules out.
type Options struct {
	ASCII   bool // draw with ASCII characters only
	NoColor bool // bold, faint and reverse remain
}

// A Look is a theme made ready for one terminal. It belongs to the screen's goroutine.
type Look struct {
	// Version changes whenever anything drawn before would now be drawn differently.
	Version int

	Text, Bold, Dim, Reasoning, Accent, Title Style
	Border, BorderFocus, Selected, User, Key  Style
	Success, Warning, Error                   Style
	Added, Removed                            Style // a diff's lines
	AddedWord, RemovedWord                    Style // the changed words within them
	Match, CurrentMatch                       Style
	Code                                      CodeStyles
	Glyph                                     Glyphs

	// Background and Foreground are for the fields of [tea.View]; nil leaves the terminal's own.
	Background, Foreground color.Color

	// AccentColor and InlineColor are for glamour, which makes its own sequences; nil is no colour.
	AccentColor, InlineColor color.Color

	theme   themes.Theme
	options Options
	profile colorprofile.Profile
	cache   map[string]string
}

// CodeStyles paint source text.
type CodeStyles struct {
	Keyword, String, Number, Comment, Function, Type, Operator Style
}

// New compiles a theme, for true colour until [Look.Observe] learns otherwise.
func New(theme themes.Theme, options Options) *Look {
	l := &Look{options: options, profile: colorprofile.TrueColor, Glyph: unicodeGlyphs()}
	if options.ASCII {
		l.Glyph = asciiGlyphs()
	}
	l.Set(theme)
	return l
}

// Theme returns the theme in use.
func (l *Look) Theme() themes.Theme { return l.theme }

// Options returns what l was made with.
func (l *Look) Options() Options { return l.options }

// Cached returns what draw made for a name under this theme, so that lipgloss and bubbles need not run at every frame.
func (l *Look) Cached(name string, draw func() string) string {
	const mostKept = 256
	drawn, known := l.cache[name]
	if !known {
		if drawn = draw(); l.cache == nil || len(l.cache) > mostKept {
			l.cache = map[string]string{}
		}
		l.cache[name] = drawn
	}
	return drawn
}

// Observe learns from Bubble Tea's messages how many colours the terminal has
// and how it measures emoji. It reports whether the look changed.
func (l *Look) Observe(msg tea.Msg) bool {
	switch msg := msg.(type) {
	case tea.ColorProfileMsg:
		if msg.Profile != l.profile {
			l.profile = msg.Profile
			l.Set(l.theme)
			return true
		}
	case tea.ModeReportMsg:
		// On these answers the renderer starts to measure by grapheme, so we must too.
		supported := msg.Value == ansi.ModeReset || msg.Value == ansi.ModeSet || msg.Value == ansi.ModePermanentlySet
		if msg.Mode == ansi.ModeUnicodeCore && supported && !byGrapheme.Swap(true) {
			l.Version++
			return true
		}
	}
	return false
}

// Set changes the theme in place.
func (l *Look) Set(theme themes.Theme) {
	l.theme, l.cache = theme, nil
	l.Version++
	c, code := theme.Colors, theme.Code
	switch {
	case l.options.NoColor || l.profile < colorprofile.ANSI:
		c, code = themes.Colors{}, themes.Code{}
	case l.profile == colorprofile.ANSI:
		c, code = sixteen(theme)
	}
	l.Background, l.Foreground = c.Background, c.Text

	l.AccentColor, l.InlineColor = l.convert(c.Accent), l.convert(code.Inline)

	plain := lipgloss.NewStyle()
	bold, faint, reverse := plain.Bold(true), plain.Faint(true), plain.Reverse(true)
	// A role with no colour is told apart by an attribute.
	fg := func(c color.Color, otherwise lipgloss.Style) Style {
		if c == nil {
			return NewStyle(otherwise)
		}
		return NewStyle(plain.Foreground(l.convert(c)))
	}
	tint := func(base lipgloss.Style, c color.Color) Style {
		if c != nil {
			base = base.Foreground(l.convert(c))
		}
		return NewStyle(base)
	}
	l.Bold = NewStyle(bold)
	l.Dim, l.Reasoning = fg(c.Dim, faint), fg(c.Reasoning, faint)
	l.Accent, l.Title, l.Key = fg(c.Accent, bold), tint(bold, c.Accent), fg(c.Accent, bold)
	l.Border, l.BorderFocus = fg(c.Border, faint), fg(c.Accent, bold)
	l.User = tint(bold, c.User)
	l.Success, l.Warning, l.Error = fg(c.Success, plain), fg(c.Warning, bold), fg(c.Error, bold)
	l.Added, l.Removed = fg(c.Success, bold), fg(c.Error, faint)
	// Reversing a text colour keeps its contrast with the background, whatever the theme or terminal.
	l.AddedWord, l.RemovedWord = tint(reverse.Bold(true), c.Success), tint(reverse.Bold(true), c.Error)
	l.Match, l.CurrentMatch = tint(bold.Underline(true), c.Warning), tint(reverse.Bold(true), c.Warning)
	l.Selected = NewStyle(reverse)
	if c.Selection != nil {
		// The terminal's own text would vanish on this if its background is not what the theme expects.
		text := lipgloss.LightDark(theme.Dark)(lipgloss.Color("#000000"), lipgloss.Color("#eeeeee"))
		l.Selected = tint(plain.Background(l.convert(c.Selection)), cmp.Or(c.Text, text))
	}
	l.Code = CodeStyles{
		Keyword: fg(code.Keyword, bold), String: fg(code.String, plain), Number: fg(code.Number, plain),
		Comment: fg(code.Comment, faint), Function: fg(code.Function, plain), Type: fg(code.Type, plain),
		Operator: fg(code.Operator, plain),
	}
}

func (l *Look) convert(c color.Color) color.Color {
	if c == nil {
		return nil
	}
	if exact, ok := c.(color.RGBA); ok && l.profile == colorprofile.ANSI256 {
		return nearestOf256(exact)
	}
	return l.profile.Convert(c)
}

// nearestOf256 stands in for the library's conversion, which turns some deep colours grey.
// The first sixteen are left out, since each terminal has its own.
func nearestOf256(c color.RGBA) color.Color {
	var nearest color.Color
	least := math.MaxInt
	for i := 16; i < 256; i++ {
		r, g, b, _ := ansi.IndexedColor(i).RGBA()
		dr, dg, db := int(r>>8)-int(c.R), int(g>>8)-int(c.G), int(b>>8)-int(c.B)
		if distance := 3*dr*dr + 4*dg*dg + 2*db*db; distance < least { // weighted as the eye is
			nearest, least = ansi.IndexedColor(i), distance
		}
	}
	return nearest
}

// sixteen picks colours by what a role means. The nearest of sixteen would turn
// pastels white, and greys into the background.
func sixteen(t themes.Theme) (themes.Colors, themes.Code) {
	accent, warm := color.Color(ansi.Cyan), color.Color(ansi.Yellow)
	red := color.Color(ansi.BrightRed)
	var grey color.Color // faint
	if !t.Dark {         // where some terminals draw faint as black
		accent, warm, red, grey = ansi.Blue, ansi.Magenta, ansi.Red, ansi.BrightBlack
	}
	pick := func(own, otherwise color.Color) color.Color {
		if _, basic := own.(ansi.BasicColor); basic {
			return own
		}
		return otherwise
	}
	c, code := t.Colors, t.Code
	colors := themes.Colors{
		Dim: pick(c.Dim, grey), Reasoning: pick(c.Reasoning, grey), Border: pick(c.Border, grey), Selection: pick(c.Selection, nil),
		Accent: pick(c.Accent, accent), User: pick(c.User, ansi.Magenta),
		Success: pick(c.Success, ansi.Green), Warning: pick(c.Warning, warm), Error: pick(c.Error, red),
	}
	return colors, themes.Code{
		Keyword: pick(code.Keyword, ansi.Magenta), String: pick(code.String, ansi.Green), Number: pick(code.Number, warm),
		Comment: pick(code.Comment, grey), Function: pick(code.Function, accent), Type: pick(code.Type, warm),
		Operator: pick(code.Operator, nil), Inline: pick(code.Inline, accent),
	}
}
