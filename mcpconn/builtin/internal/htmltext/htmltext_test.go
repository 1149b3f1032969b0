package htmltext

import (
	"net/url"
	"strings"
	"testing"
)

func TestConvert(t *testing.T) {
	address, _ := url.Parse("https://ada:secret@example.com/a/b")
	for page, want := range map[string]string{
		"<title>Pumps</title><style>p{}</style><h2>Care</h2><p>A <b>bold</b> step":                    "Pumps\n\n## Care\n\nA bold step",
		"<p>a &lt; b &amp;&amp; c_d * 2, written &amp;lt;":                                            "a < b && c_d * 2, written &lt;",
		"<pre>if a &lt; b {\n  go()\n}</pre>":                                                         "```\nif a < b {\n  go()\n}\n```",
		"<table><tr><th>Pump</th> <th>Flow</th> </tr>\n<tr><td>P1<td>5</table>After":                  "Pump | Flow\nP1 | 5\n\nAfter",
		"<a href=c>One</a> <a href=#top>two</a> <a href='javascript:x()'>three</a>":                   "[One](https://example.com/a/c) two three",
		"<p hidden>no<p><img alt=Logo src='data:image/png;base64,AAAA'>yes<svg><text>no</text></svg>": "Logo yes",
	} {
		if got, err := Convert(page, address); got != want {
			t.Errorf("%s: got %q, %v", page, got, err)
		}
	}
	if got, err := Convert("<nav>Home</nav><a href=/c>One</a>", nil); got != "One" {
		t.Errorf("for searching: got %q, %v", got, err)
	}
}

func TestDeepNestingDoesNotMultiplyThePage(t *testing.T) {
	page := strings.Repeat("<blockquote><ul><li>", 150) + strings.Repeat("<p>line", 1000)
	if got, err := Convert(page, nil); len(got) > 8*len(page) || strings.Count(got, "line") != 1000 {
		t.Errorf("%d bytes became %d, %v", len(page), len(got), err)
	}
}
