package look

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/colorprofile"
	"github.com/charmbracelet/x/ansi"

	"github.com/triptych/triptych/themes"
	"github.com/triptych/triptych/ui/internal/app/termtext"
)

func FuzzLinesFit(f *testing.F) {
	f.Add("plain\ttext\n中文 👩‍💻", uint8(5))
	f.Add("a\x1b]0;never ends\nnext\x9b", uint8(5))
	f.Add("⚠️ 🇩🇪 e\u0301 ─│ 한글", uint8(3))
	f.Fuzz(func(t *testing.T, text string, cells uint8) {
		text, width := termtext.OneLine(text, 1000), int(cells)
		if got := Fit(text, width); Width(got) != width {
			t.Errorf("Fit(%q, %d) takes %d cells", text, width, Width(got))
		}
		if got, want := Width(text), ansi.StringWidthWc(text); got != want {
			t.Errorf("%q takes %d cells, but the renderer counts %d", text, got, want)
		}
		squeeze := func(s string) string { return strings.ReplaceAll(s, " ", "") }
		if got := strings.Join(Wrap(text, width), ""); squeeze(got) != squeeze(text) {
			t.Errorf("wrapping %q at %d left %q", text, width, got)
		}
	})
}

func TestWrapCarriesStyles(t *testing.T) {
	bold := New(themes.Default(true), Options{}).Bold
	want := []string{"a " + bold.Paint("bb"), bold.Paint("cc") + " d", "中文", "字"}
	if got := Wrap("a "+bold.Paint("bb cc")+" d\n中文字", 4); !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestPaintingIsWhatLipglossRenders(t *testing.T) {
	l := New(themes.Default(true), Options{})
	for _, style := range []Style{l.Text, l.Dim, l.Title, l.Selected, l.AddedWord} {
		if got, want := style.Paint("two words"), style.Lipgloss().Render("two words"); got != want {
			t.Errorf("painted %q, but lipgloss renders %q", got, want)
		}
	}
}

func TestTableKeepsEveryCellAtAnyWidth(t *testing.T) {
	l := New(themes.Default(true), Options{})
	header, rows := []string{"name", "state"}, [][]string{{"pump ⚠️", "running well-ish today"}, {"中文"}}
	want := []string{"name   │ state        ", "───────┼──────────────", "pump ⚠ │ running      ", "       │ well-ish     ", "       │ today        ", "中文   │              "}
	if got := strings.Split(Strip(strings.Join(l.Table(header, rows, 22), "\n")), "\n"); !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
	for width := 2; width < 40; width++ {
		all := strings.Join(l.Table(header, rows, width), "\n")
		if Widest(all) > width || strings.Count(all, "n") < 4 || !strings.Contains(all, "y") || !strings.Contains(all, "文") {
			t.Errorf("at %d:\n%s", width, all)
		}
	}
}

func TestCutHalvesNoWideCharacter(t *testing.T) {
	if got := Cut("中文字", 1, 5); got != " 文 " {
		t.Errorf("got %q", got)
	}
}

func TestFormats(t *testing.T) {
	got := []string{Duration(41 * time.Millisecond), Duration(1390 * time.Millisecond), Duration(125 * time.Second), Count(999), Count(1949), Count(999_600), Bytes(32_000)}
	if want := []string{"41 ms", "1.3 s", "2m 05s", "999", "1.9k", "1M", "32 kB"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestStylesKeepToWhatTheTerminalHas(t *testing.T) {
	for _, theme := range themes.Builtin() {
		for profile, banned := range map[colorprofile.Profile][]string{
			colorprofile.ANSI256: {"8;2;"},
			colorprofile.ANSI:    {"8;2;", "8;5;"},
			colorprofile.ASCII:   {"[3", "[9", "[48"},
		} {
			l := New(theme, Options{})
			l.Observe(tea.ColorProfileMsg{Profile: profile})
			all := fmt.Sprint(l.Dim, l.Reasoning, l.Accent, l.Border, l.Selected, l.User, l.Success, l.Warning, l.Error, l.AddedWord, l.RemovedWord, l.Code)
			for _, sequence := range banned {
				if strings.Contains(all, sequence) {
					t.Errorf("%s under %s uses %q", theme.Name, profile, sequence)
				}
			}
			if l.Reasoning.Paint("x") == "x" || l.Selected.Paint("x") == "x" {
				t.Errorf("%s under %s does not set reasoning or the selection apart", theme.Name, profile)
			}
			if !l.AddedWord.Lipgloss().GetReverse() || !l.RemovedWord.Lipgloss().GetReverse() || l.Added.Lipgloss().GetReverse() {
				t.Errorf("%s under %s does not set a changed word apart from its line", theme.Name, profile)
			}
		}
	}
}

func TestColoursKeepTheirHueAmong256(t *testing.T) {
	for _, theme := range themes.Builtin() {
		l := New(theme, Options{})
		l.Observe(tea.ColorProfileMsg{Profile: colorprofile.ANSI256})
		if r, g, b, _ := l.convert(theme.Colors.Error).RGBA(); r <= g || r <= b {
			t.Errorf("%s: an error is not red", theme.Name)
		}
		if r, g, b, _ := l.convert(theme.Colors.Success).RGBA(); g < r || g <= b {
			t.Errorf("%s: success is not green", theme.Name)
		}
	}
}

func TestASCIIGlyphs(t *testing.T) {
	l := New(themes.Default(true), Options{ASCII: true})
	if all := fmt.Sprint(l.Glyph) + l.Frame("a · b… → “c”"); strings.ContainsFunc(all, func(r rune) bool { return r > '~' }) {
		t.Errorf("not ASCII: %s", all)
	}
}

func TestMarksAtTheStartOfARowDiffer(t *testing.T) {
	for _, g := range []Glyphs{unicodeGlyphs(), asciiGlyphs()} {
		seen := map[string]bool{}
		for _, mark := range []string{g.Pointer, g.Open, g.Closed, g.Dot, g.Off, g.Done, g.Failed, g.Refused, g.Stopped, g.Waiting, g.Unknown, g.Warning, g.Quote, g.Bar} {
			if seen[mark] {
				t.Errorf("%q has two meanings", mark)
			}
			seen[mark] = true
		}
	}
}

func TestComposedEmojiAreTakenApartCellForCell(t *testing.T) {
	l := New(themes.Default(true), Options{})
	for text, want := range map[string]string{
		"a👩\u200d💻|": "a👩💻|", "⚠\ufe0f|": "⚠|", "👍🏽|": "👍  |", "🏠|": "🏠|",
		"می\u200dخ\x1b[1m|": "می\u200dخ\x1b[1m|",
	} {
		if got := l.Frame(text); got != want || Width(got) != Width(text) {
			t.Errorf("%q of %d cells is drawn as %q of %d, want %q", text, Width(text), got, Width(got), want)
		}
	}
}
