package markdown

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/alecthomas/chroma/v2/lexers"
	"github.com/google/go-cmp/cmp"

	"github.com/triptych/triptych/themes"
	"github.com/triptych/triptych/ui/internal/app/termtext"
	"github.com/triptych/triptych/ui/internal/widget/look"
)

var darkLook = look.New(themes.Default(true), look.Options{})

func draw(r *Renderer, d *Document, width int) (lines []string) {
	for i := range d.Len() {
		for _, row := range r.Rows(d, i, width) {
			lines = append(lines, row.Text)
		}
	}
	return lines
}

func plain(source string, width int) string {
	lines := draw(NewRenderer(darkLook), Parse(Markdown, source), width)
	for i, line := range lines {
		lines[i] = strings.TrimRight(look.Strip(line), " ")
	}
	return strings.Join(lines, "\n")
}

var layouts = []struct{ name, source, want string }{
	{"emphasis", "a **b** *c* `d` ~~e~~", "a b c d e"},
	{"heading", "# Title\ntext", "Title\n\ntext"},
	{"underlined heading", "Title\n===\ntext", "Title\n\ntext"},
	{"wrapping", "one two three four five six seven eight", "one two three four five six\nseven eight"},
	{"generics are no HTML", "a Vec<String> and <b>x</b>", "a Vec<String> and <b>x</b>"},
	{"one tilde", "~5 to ~10 ms", "~5 to ~10 ms"},
	{"snake case", "dp_set and my_long_name", "dp_set and my_long_name"},
	{"escapes", `\*a\* C:\dir &amp; &lt;`, `*a* C:\dir & <`},
	{"an entity makes no control", "a&#27;]0;x&#7;b", "a]0;xb"},
	{"a link shows its address", "[docs](https://e.test/a)", "docs https://e.test/a"},
	{"list", "- one\n  - two\n- three", "• one\n  • two\n• three"},
	{"a list's rows hang", "1. one two three four five six seven\n2. b", "1. one two three four five six\n   seven\n2. b"},
	{"tasks", "- [x] a\n- [ ] b", "• [✓] a\n• [ ] b"},
	{"quotation", "> a\n>\n> b", "▌ a\n▌\n▌ b"},
	{"fence", "```go\nif a {\n\tb()\n}\n```\nend", "╭─ go\n│ if a {\n│     b()\n│ }\n\nend"},
	{"fence in a list", "1. run\n   ```\n   ls\n   ```", "1. run\n   ╭─\n   │ ls"},
	{"fence in a fence", "````md\n```\nx\n```\n````", "╭─ md\n│ ```\n│ x\n│ ```"},
	{"table", "| a | n |\n|---|--:|\n| 中文 | 1 |", "a    │  n\n─────┼───\n中文 │  1"},
	{"extra cells are kept", "a|b\n-|-\n1|2|3", "a  │ b\n───┼──────\n1  │ 2 | 3"},
	{"a path's underscores", "pumps/__init__.py, __all__\n_a/_b_.py _c_ __d e__", "pumps/__init__.py, __all__\n_a/_b_.py c d e"},
	{"a name in bold", "**__init__.py** `__x__`", "__init__.py __x__"},
	{"globs and products", "a/*.py b/*.go\n**/*.c, d/**/e\n2*3*4 **src/**", "a/*.py b/*.go\n**/*.c, d/**/e\n2*3*4 src/"},
	{"CJK emphasis", "**注意：**泵是**“坏”**的\n*「あ」*と~~（古）~~い", "注意：泵是“坏”的\n「あ」と（古）い"},
	{"mathematics", "$E = mc^2$, $x_i \\le \\alpha$, $n$\n\\(\\frac{a+b}{2}\\) $O(n \\log n)$", "E = mc², xᵢ ≤ α, n\n(a+b)/2 O(n log n)"},
	{"displayed mathematics", "$$\n\\sqrt{x^{10}} = 90^\\circ\n$$\nso", "√(x¹⁰) = 90°\nso"},
	{"harder mathematics is kept", "$\\hat{a}_b + \\hat{c}_d$", "$\\hat{a}_b + \\hat{c}_d$"},
	{"prices", "$5 and $10, $5-$10\n$5 or 6$ \\[1\\] $$", "$5 and $10, $5-$10\n$5 or 6$ [1] $$"},
	{"a shell's variables", "$HOME/$USER ${a}${b} $(a)$(b)", "$HOME/$USER ${a}${b} $(a)$(b)"},
	{"code wraps between words", "```\n  total = compute(first_argument, b)\n```", "╭─\n│   total = compute(\n│ first_argument, b)"},
	{"so does code in prose", "请先运行这个函数然后`check_pump_flow`\n`internal/widget/markdown/document.go`", "请先运行这个函数然后\ncheck_pump_flow\ninternal/widget/markdown/\ndocument.go"},
	{"a header wraps", "|the first column's name|b|c|\n|-|-|:-:|\n|1|2|3456|", "the first column's │ b  │  c\nname               │    │\n───────────────────┼────┼─────\n1                  │ 2  │ 3456"},
	{"windows line ends", "a\r\n\r\n- b\r\n", "a\n\n• b"},
}

func TestLayout(t *testing.T) {
	for _, c := range layouts {
		if got := plain(c.source, 30); got != c.want {
			t.Errorf("%s:\n%s\nwant:\n%s", c.name, got, c.want)
		}
	}
}

func TestATableTooWideLosesNoCell(t *testing.T) {
	got := plain("|alpha one|beta two|gamma three|delta four|\n|-|-|-|-|\n|first cell|second|third|fourth|", 30)
	for _, want := range []string{"alpha one: first cell", "delta four: fourth"} {
		if !strings.Contains(got, want) {
			t.Errorf("no %q in\n%s", want, got)
		}
	}
}

func TestCodeIsHighlighted(t *testing.T) {
	code := darkLook.Code
	for _, c := range []struct{ language, source, want string }{
		{"go", "func main() {}", code.Keyword.Paint("func")},
		{"go", "/* one\ntwo */", code.Comment.Paint("two */")},
		{"javascript", "const n = 12;", code.Number.Paint("12")},
		{"python", "s = '''a\nif b\n'''", code.String.Paint("if b")},
		{"JSON", `{"a": "b"}`, code.String.Paint(`"b"`)},
		{"haskell", "import Data.List", code.Keyword.Paint("import")},
	} {
		got := strings.Join(draw(NewRenderer(darkLook), Parse(Markdown, "```"+c.language+"\n"+c.source+"\n```"), 60), "\n")
		if !strings.Contains(got, c.want) {
			t.Errorf("%s: no %q in %q", c.language, c.want, got)
		}
	}
}

func TestAPathNamesTheLanguage(t *testing.T) {
	r, keyword := NewRenderer(darkLook), darkLook.Code.Keyword
	for path, want := range map[string]string{"a/b.py": keyword.Paint("if"), `C:\A.GO`: keyword.Paint("if"), "notes": "if", "": "if"} {
		if got := r.Highlight(path, "if\x1b[2J"); len(got) != 1 || got[0] != want {
			t.Errorf("%q: got %q, want %q", path, got, want)
		}
	}
	lines := r.Highlight("a.go", strings.Repeat("if\n", maxHighlighted))
	if len(lines) != maxHighlighted+1 || lines[0] != keyword.Paint("if") || lines[maxHighlighted-1] != "if" {
		t.Errorf("a long source has %d lines, from %q to %q", len(lines), lines[0], lines[len(lines)-2])
	}
}

func TestReasoningIsMarkdownInOneColour(t *testing.T) {
	tone, _, _ := strings.Cut(darkLook.Reasoning.Paint("x"), "x")
	lines := draw(NewRenderer(darkLook), Parse(Reasoning, sample(1)), 60)
	if text := look.Strip(strings.Join(lines, "\n")); strings.Contains(text, "**") || strings.ContainsAny(text, "#`") || !strings.Contains(text, "keeps each") {
		t.Errorf("marks are left in\n%s", text)
	}
	for _, line := range lines {
		rest := strings.NewReplacer(look.Reset+tone, "", "\x1b[3m", "").Replace(strings.TrimSuffix(line, look.Reset))
		if rest, dim := strings.CutPrefix(rest, tone); line != "" && (!dim || strings.Contains(rest, "\x1b")) {
			t.Errorf("not all dim: %q", line)
		}
	}
}

func FuzzNoLexerLosesText(f *testing.F) {
	r, names := NewRenderer(darkLook), lexers.Names(false)
	for i := 0; i < len(names); i += 16 {
		f.Add(uint8(i), "a = {b: [1, 'c\n  <d> \"é\" $(e) /* f\n}) @# `")
	}
	f.Fuzz(func(t *testing.T, language uint8, source string) {
		name, source := names[int(language)%len(names)], strings.ReplaceAll(termtext.Clean(source), "\t", " ")
		if got := look.Strip(strings.Join(r.highlight(name, source), "\n")); got != source {
			t.Errorf("%s made %q of %q", name, got, source)
		}
	})
}

func TestANewThemeRepaints(t *testing.T) {
	l := look.New(themes.Default(true), look.Options{})
	r, d := NewRenderer(l), Parse(Markdown, sample(1))
	draw(r, d, 60)
	l.Set(themes.Default(false))
	if diff := cmp.Diff(draw(NewRenderer(l), Parse(Markdown, sample(1)), 60), draw(r, d, 60)); diff != "" {
		t.Error(diff)
	}
}

func TestCodeBlocksAreTheirSource(t *testing.T) {
	long := strings.Repeat("x, ", maxBlock)
	got := Parse(Markdown, "- a\n  ```sh\n  if a\n  \tb\n\n  ```\n\n```\n"+long+"\n```").CodeBlocks()
	if want := []Code{{"sh", "if a\n\tb\n"}, {"", long}}; !slices.Equal(got, want) {
		t.Errorf("got %.80q", got)
	}
}

// ours matches the only sequences that a row may hold: styles and web links.
var ours = regexp.MustCompile("\x1b\\[[0-9;:]*m|\x1b\\]8;[ -~]*;(https?://[!-~]*)?(\a|\x1b\\\\)")

func checkStreaming(t *testing.T, format Format, source string, chunk, width int) {
	r, streamed := NewRenderer(darkLook), New(format)
	for piece := range slices.Chunk([]byte(source), chunk) {
		streamed.Append(string(piece))
		for i := max(streamed.Len()-3, 0); i < streamed.Len(); i++ {
			r.Rows(streamed, i, width)
		}
	}
	streamed.Close()
	whole := draw(r, Parse(format, source), width)
	if got := draw(r, streamed, width); !slices.Equal(got, whole) {
		t.Fatalf("in chunks of %d (-whole +streamed):\n%s", chunk, cmp.Diff(whole, got))
	}
	for _, line := range whole {
		if text := ours.ReplaceAllString(line, ""); text != termtext.Clean(text) || strings.ContainsAny(text, "\n\t") {
			t.Fatalf("a control character got through: %q", line)
		}
	}
}

func TestChunkingNeverShows(t *testing.T) {
	for _, chunk := range []int{1, 2, 7, 64} {
		checkStreaming(t, Markdown, sample(2), chunk, 50)
		checkStreaming(t, Reasoning, sample(2), chunk, 50)
	}
	for _, format := range []Format{Markdown, Plain, JSON, Reasoning} {
		checkStreaming(t, format, strings.Repeat("一段 endless **text**. ", 600), 1001, 50)
	}
}

func FuzzStreamedEqualsWhole(f *testing.F) {
	for i, c := range layouts {
		f.Add(c.source, uint8(i), uint8(30))
	}
	f.Add(sample(1), uint8(3), uint8(0))
	f.Fuzz(func(t *testing.T, source string, chunk, width uint8) {
		checkStreaming(t, Markdown, source, int(chunk%16)+1+len(source)/200, int(width))
	})
}

// sample is Markdown of every kind of block, about 500 bytes a section.
func sample(sections int) string {
	var b strings.Builder
	for n := range sections {
		fmt.Fprintf(&b, "## Part %d\n\nThe server **keeps each** request in a `buffer` until the *client* reads it, "+
			"and then drops the frame before the next one is sent to the window.\n\n"+
			"- a small cache holds the index\n  - and the layout\n- every retry reads the socket\n\n> 引用 ⚠️ quoted\n\n"+
			"| Name | Count |\n|---|---:|\n| parser | %d |\n| cursor value | 7 |\n\n"+
			"```javascript\n// step %d\nfunction step(input) {\n  return check(input.length * 3, \"quick\");\n}\n```\n\n", n, n*37, n)
	}
	return b.String()
}

// BenchmarkStreamedReasoning draws the last blocks after each piece, as plain text and as dim Markdown.
func BenchmarkStreamedReasoning(b *testing.B) {
	const prose = "I need the flow first, and then the history of the pump, which may explain it.\n"
	for kind, unit := range map[string]string{"prose": prose, "marked": prose + "- **Step:** call `flow` for it.\n"} {
		for name, format := range map[string]Format{"plain": Plain, "dim": Reasoning} {
			b.Run(kind+"/"+name, func(b *testing.B) {
				r, text := NewRenderer(darkLook), []byte(strings.Repeat(unit, 120_000/len(unit)))
				for b.Loop() {
					d := New(format)
					for piece := range slices.Chunk(text, 256) {
						d.Append(string(piece))
						for i := max(d.Len()-8, 0); i < d.Len(); i++ {
							r.Rows(d, i, 90)
						}
					}
				}
			})
		}
	}
}
