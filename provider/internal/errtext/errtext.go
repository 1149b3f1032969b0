// Package errtext makes a server's words fit for an error. It is no API.
package errtext

import (
	"html"
	"strings"

	"github.com/triptych/triptych/provider/base/lazyregexp"
)

// MaxRunes is how much of them is kept.
const MaxRunes = 1000

var pageStart = lazyregexp.New(`^<[!?a-zA-Z]`) // Some messages start with a code, such as <400>.

var markup = lazyregexp.New(`(?is)<(?:script|style)\b.*?(?:</(?:script|style)>|$)|<[^>]*>?`)

// Summarise makes one short, printable line of text or of a proxy's HTML page.
func Summarise(text string) string {
	if text = strings.TrimSpace(text); pageStart().MatchString(text) {
		text = html.UnescapeString(markup().ReplaceAllString(text, " "))
	}
	return OneLine(text)
}

// OneLine makes one short, printable line of text.
func OneLine(text string) string {
	words := strings.FieldsFunc(text, func(r rune) bool { return r <= ' ' || r >= 0x7f && r <= 0xa0 })
	if runes := []rune(strings.Join(words, " ")); len(runes) > MaxRunes {
		return string(runes[:MaxRunes]) + "…"
	}
	return strings.Join(words, " ")
}
