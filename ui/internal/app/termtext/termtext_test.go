package termtext

import (
	"strings"
	"testing"
	"unicode"
	"unicode/utf8"
)

var cleaned = map[string]string{
	"plain\ttext\n中文 👩‍💻":                "plain\ttext\n中文 👩‍💻",
	"a\x1b[2J\x1b[31mb":                  "ab",
	"a\x1b]0;title\ab":                   "ab",
	"a\x1b]52;c;aGk=\x1b\\b":             "ab",
	"a\x1bPq#0\x1b\\b":                   "ab",
	"a\x1b]0;never ends\nnext":           "a]0;never ends\nnext",
	"a\u009b31mb\x9b":                    "a31mb\ufffd",
	"a\r\nb\rc\x00\x07\x08\x7f":          "a\nb\nc",
	"a\u202egpj.exe\u2066":               "agpj.exe",
	"\x1b\x1b[0m[31m":                    "[31m",
	"\xc2\x1b[m\x9b is not put together": "\ufffd\ufffd is not put together",
}

func TestClean(t *testing.T) {
	for text, want := range cleaned {
		if got := Clean(text); got != want {
			t.Errorf("Clean(%q) = %q, want %q", text, got, want)
		}
	}
}

func FuzzClean(f *testing.F) {
	for text := range cleaned {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		got := Clean(text)
		acts := func(r rune) bool { return unicode.IsControl(r) && r != '\n' && r != '\t' || reorders(r) }
		if !utf8.ValidString(got) || strings.ContainsFunc(got, acts) || Clean(got) != got {
			t.Errorf("Clean(%q) = %q", text, got)
		}
	})
}
