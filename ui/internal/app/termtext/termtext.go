// Package termtext makes outside text safe to put on a terminal. It is no API.
package termtext

import (
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/triptych/triptych/provider/base/runes"
)

const (
	esc = 0x1b
	// maxSequence bounds the search for a sequence's end, which keeps Clean linear.
	maxSequence = 2048
)

// Clean makes foreign text safe to draw: no control sequence or character
// survives but newline and tab, nor any mark that reorders text. A carriage
// return ends a line, and invalid UTF-8 becomes U+FFFD.
//
// No sequence reaches past a newline, so lines may be cleaned one at a time.
func Clean(text string) string {
	var b strings.Builder
	kept := 0 // text[kept:i] is clean, and not yet in b
	for i := 0; i < len(text); {
		c := text[i]
		if c >= ' ' && c < 0x7f || c == '\n' || c == '\t' {
			i++
			continue
		}
		size, instead := 1, ""
		switch {
		case c == esc:
			size = SequenceLen(text[i:])
		case c == '\r' && !strings.HasPrefix(text[i+1:], "\n"):
			instead = "\n"
		case c >= utf8.RuneSelf:
			var r rune
			switch r, size = utf8.DecodeRuneInString(text[i:]); {
			case r == utf8.RuneError && size == 1:
				instead = string(utf8.RuneError)
			case r == '\u2028' || r == '\u2029':
				instead = " "
			case r >= 0xa0 && !reorders(r):
				i += size
				continue
			}
		}
		b.WriteString(text[kept:i])
		b.WriteString(instead)
		i += size
		kept = i
	}
	if kept == 0 {
		return text
	}
	b.WriteString(text[kept:])
	return b.String()
}

func reorders(r rune) bool {
	return r >= '\u202a' && r <= '\u202e' || r >= '\u2066' && r <= '\u2069'
}

// SequenceLen is the length of the escape sequence that s starts with. One that
// is unfinished counts as its ESC alone, so that it cannot swallow text.
func SequenceLen(s string) int {
	if len(s) < 3 {
		return 1
	}
	s = s[:min(len(s), maxSequence)]
	switch s[1] {
	case '[':
		i := 2
		for i < len(s) && s[i] >= ' ' && s[i] <= '?' {
			i++
		}
		if i < len(s) && s[i] >= '@' && s[i] <= '~' {
			return i + 1
		}
	case ']', 'P', 'X', '^', '_':
		for i := 2; i < len(s); i++ {
			switch {
			case s[i] == '\a':
				return i + 1
			case strings.HasPrefix(s[i:], "\x1b\\"):
				return i + 2
			case s[i] < ' ':
				return 1
			}
		}
	case '(', ')':
		if s[2] >= '0' && s[2] <= '~' {
			return 3
		}
	}
	return 1
}

// OneLine cleans the first maxBytes of text and puts them on one line, with
// each run of white space as one space. It ends in "..." if there was more.
func OneLine(text string, maxBytes int) string {
	text = strings.TrimSpace(text)
	var more string
	if end := max(maxBytes, 0); len(text) > end {
		text, more = runes.Head(text, end), "..."
	}
	return strings.Join(strings.Fields(Clean(text)), " ") + more
}

// Printable spells out line breaks and control characters, behind which text could hide.
func Printable(text string) string {
	if strings.ContainsFunc(text, func(r rune) bool { return !strconv.IsPrint(r) }) {
		quoted := strconv.Quote(text)
		return quoted[1 : len(quoted)-1]
	}
	return text
}
