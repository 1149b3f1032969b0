// Package syntaxerr explains a parser's error to the person who typed the file. It is no API.
package syntaxerr

import (
	"cmp"
	"errors"
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/triptych/triptych/provider/base/lazyregexp"
)

const (
	invisible   = "\u00a0\u202f\u200b\ufeff"
	curlyQuotes = "“”„‘’"
	pasted      = "a no-break space or a curly quote, as copied from a web page; type a plain one"
)

var (
	quoted        = lazyregexp.New(`"(\\.|[^"\\])*"|'[^']*'`)
	yamlStructure = lazyregexp.New(`^[ -]*([\w"]+:)?[ ]*[` + invisible + `]`)
)

// LooksPasted reports whether text has a curly quote or a space that is none.
func LooksPasted(text string) bool { return strings.ContainsAny(text, invisible+curlyQuotes) }

// BadEncoding finds what is wrong with the way that a file was saved, whatever
// its syntax. The cause is "" if nothing is.
func BadEncoding(text string) (line int, cause string) {
	if inner := strings.TrimSpace(text); strings.Contains(inner, "\r") && !strings.Contains(inner, "\n") {
		return 1, "its lines end in a bare CR; save it with LF or CRLF"
	}
	if strings.HasPrefix(strings.TrimSpace(text), "```") {
		return 1 + strings.Count(text[:strings.Index(text, "`")], "\n"), "a Markdown fence was pasted with the text; delete the ``` lines"
	}
	for content := range strings.Lines(text) {
		if line++; !utf8.ValidString(content) {
			return line, "the text is not UTF-8; save the file as UTF-8"
		}
	}
	return 0, ""
}

// lineOf returns a line without its end, counting from 1.
func lineOf(text string, number int) string {
	for line := range strings.Lines(text) {
		if number--; number == 0 {
			return strings.TrimSpace(line)
		}
	}
	return ""
}

// PastedOn returns a cause if a line has, outside its strings, what a web page
// or a word processor puts in place of a space or a quote.
func PastedOn(text string, number int) string {
	for line := range strings.Lines(text) {
		if number--; number == 0 && LooksPasted(quoted().ReplaceAllString(line, "")) {
			return pasted
		}
	}
	return ""
}

// positioned is what the TOML decoder's errors are.
type positioned interface {
	error
	Position() (line, column int)
}

// TOML words a TOML parser's error for the person who typed the file. It
// never quotes the file, which may hold a key.
func TOML(text string, err error) (int, string) {
	if line, cause := BadEncoding(text); cause != "" {
		return line, cause
	}
	line := 1
	if decode, ok := errors.AsType[positioned](err); ok {
		line, _ = decode.Position()
	}
	cause, typed := strings.TrimPrefix(err.Error(), "toml: "), lineOf(text, line)
	_, value, _ := strings.Cut(typed, "=")
	value = strings.TrimSpace(value)
	switch {
	case strings.HasPrefix(typed, "//") || strings.HasPrefix(typed, ";"):
		cause = "a comment starts with #"
	case strings.Contains(cause, "expected '='"):
		cause = "a setting is written name = value"
	case strings.Contains(cause, "escape"):
		cause = `a backslash between double quotes starts an escape; put a path between single quotes`
	case strings.Contains(cause, "cannot have new lines"):
		cause = `a quote is not closed on its line; text of several lines goes between """ and """`
	case value != "" && strings.Trim(value, "0123456789,.") == "" && !strings.Contains(cause, "already"):
		cause = "a number is written like 1200 or 0.5"
	case strings.Contains(cause, "at start of value") || strings.Contains(cause, "expected keyword"):
		cause = "text needs quotes around it, and a switch is true or false"
	}
	return line, cmp.Or(PastedOn(text, line), cause)
}

// YAML words a YAML parser's error for the person who typed the file. The line is 0 if it is not known.
func YAML(text string, err error) (line int, cause string) {
	if line, cause = BadEncoding(text); cause != "" {
		return line, cause
	}
	cause = strings.TrimPrefix(err.Error(), "yaml: ")
	if _, scanErr := fmt.Sscanf(cause, "line %d:", &line); scanErr == nil {
		_, cause, _ = strings.Cut(cause, ": ")
	}
	// The parser's line is often that of the enclosing list.
	number := 0
	for content := range strings.Lines(text) {
		if number++; number >= line-1 && yamlStructure().MatchString(content) {
			return number, pasted
		}
	}
	switch {
	case strings.Contains(text, "\n\t") && (strings.Contains(cause, "tab") || strings.Contains(cause, "any token")):
		cause += "; YAML is indented with spaces, not tabs"
	case strings.Contains(cause, "expected ','") && strings.Contains(text, "${"):
		cause += "; inside { } or [ ], a value with ${NAME} needs quotes"
	case strings.Contains(cause, "mapping values are not allowed"):
		cause += `; check the indentation, and put quotes around text that has ": " in it`
	}
	return line, "not valid YAML: " + cause
}
