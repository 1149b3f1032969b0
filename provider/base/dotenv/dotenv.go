// Package dotenv reads .env files as people write them. It is no API.
package dotenv

import (
	"fmt"
	"strings"

	"github.com/joho/godotenv"

	"github.com/triptych/triptych/provider/base/lazyregexp"
)

var (
	// godotenv takes the comment in "NAME= # optional" for the value, and of two comments cuts only the last.
	trailingComment = lazyregexp.New(`(?m)^([ \t]*(?:export[ \t]+)?[\w.]+[ \t]*=[^"'\n]*?)[ \t]+#.*$`)
	// Other readers of .env allow a hyphen in a name, and one that we refused would stop every run in that folder.
	hyphenatedName = lazyregexp.New(`(?m)^[ \t]*(?:export[ \t]+)?[\w.]+-[\w.-]*[ \t]*=`)
	windowsSet     = lazyregexp.New(`(?m)^[ \t]*(?i:set[ \t]+|\$env:)(\w+[ \t]*=)`)
)

const hyphenStandIn = ".hyphen."

// Parse reads the variables of a .env file. Its error names the file and the
// line, and never quotes them.
func Parse(path, text string) (map[string]string, error) {
	text = strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(text) + "\n"
	text = windowsSet().ReplaceAllString(text, "$1")
	text = hyphenatedName().ReplaceAllStringFunc(text, func(name string) string { return strings.ReplaceAll(name, "-", hyphenStandIn) })
	text = trailingComment().ReplaceAllString(text, "$1")
	parsed, err := godotenv.Unmarshal(text)
	if err != nil {
		return nil, fmt.Errorf("%s:%d: not a line like NAME=value, or its quote is never closed", path, firstBadLine(text))
	}
	values := make(map[string]string, len(parsed))
	for name, value := range parsed {
		values[strings.ReplaceAll(name, hyphenStandIn, "-")] = strings.ReplaceAll(value, hyphenStandIn, "-")
	}
	return values, nil
}

// firstBadLine finds the line that the parser's own error leaves out.
func firstBadLine(text string) int {
	const longestValue = 200 // lines; a PEM key has about 50
	lines := strings.SplitAfter(text, "\n")
	start := 0
	for end := 1; end <= len(lines) && end-start <= longestValue; end++ {
		if _, err := godotenv.Unmarshal(strings.Join(lines[start:end], "")); err == nil {
			start = end
		}
	}
	return start + 1
}
