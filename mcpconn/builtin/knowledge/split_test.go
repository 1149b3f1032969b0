package knowledge

import (
	"fmt"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/text/unicode/norm"
)

func TestSplit(t *testing.T) {
	long := strings.Repeat("word ", enoughBytes/5) + "end."
	for _, c := range []struct {
		format  Format
		content string
		want    []string
	}{
		{Markdown, "Intro\r\n\r\n# Pumps\r\n## Priming\r\nBleed.\r\n\r\nFill.\r\n# Fans\r\nOil.", []string{
			"|0|1-1|Intro", "Pumps > Priming|0|5-7|Bleed.\n\nFill.", "Fans|0|9-9|Oil."}},
		{Markdown, "Title\n=====\n```sh\n# no heading\n```\n# Empty", []string{"Title|0|3-5|```sh\n# no heading\n```", "Empty|0|6-6|Empty"}},
		{Markdown, "---\ntitle: x\n---\nBody", []string{"|0|2-4|title: x\n---\nBody"}},
		{Text, "# a comment\n" + long + "\n\nNext", []string{"|0|1-2|# a comment\n" + long, "|0|4-4|Next"}},
		{HTML, "<nav>Home</nav><h1>Pumps</h1><p>Bleed &amp; fill.<script>x()</script>", []string{"Pumps|0|0-0|Bleed & fill."}},
		{Pages, "one\f\fthree\f", []string{"|1|0-0|one", "|3|0-0|three"}},
	} {
		passages, err := split(c.content, c.format)
		var got []string
		for _, p := range passages {
			got = append(got, fmt.Sprintf("%s|%d|%d-%d|%s", p.Heading, p.Page, p.Line, p.EndLine, p.Content))
		}
		if diff := cmp.Diff(c.want, got); diff != "" || err != nil {
			t.Errorf("%q: %v\n%s", c.content, err, diff)
		}
	}
}

// FuzzSplit holds that passages are whole text of a bounded size, and that plain text loses no letter.
func FuzzSplit(f *testing.F) {
	for _, seed := range []string{"# A\ntext\n\nB\n---\n~~~\nc", strings.Repeat("水", 900), strings.Repeat("A sentence. ", 300), "<h1>x</h1><pre>y</pre>", "a\fb"} {
		f.Add(seed)
	}
	letters := func(text string) string {
		return strings.Map(func(r rune) rune {
			if r < 'a' || r > 'z' {
				return -1
			}
			return r
		}, norm.NFD.String(text))
	}
	f.Fuzz(func(t *testing.T, content string) {
		for _, format := range []Format{Markdown, HTML, Pages, Text} {
			passages, _ := split(content, format) // HTML may be refused for its depth.
			var all strings.Builder
			for _, p := range passages {
				if len(p.Content) > maxPassageBytes || strings.TrimSpace(p.Content) == "" || !utf8.ValidString(p.Heading+p.Content) || p.Line > p.EndLine {
					t.Fatalf("%s: %+v", format, p)
				}
				all.WriteString(p.Content)
			}
			if format == Text && letters(all.String()) != letters(strings.ToValidUTF8(content, " ")) {
				t.Fatalf("the passages hold %q", all.String())
			}
		}
	})
}
