// Package dotenv reads .env files as people write them. It is no API.
package dotenv

import (
	"fmt"
	"strings"

	"github.com/joho/godotenv"

	"github.com/triptych/triptych/provider/base/lazyregexp"
)

// assignment matches a variable: its name, then a whole quoted value or else the rest of the line.
// A quoted value may span lines, and nothing inside it is taken for another variable.
var assignment = lazyregexp.New(`(?m)^[ \t]*(?:export[ \t]+|(?i:set[ \t]+|\$env:))?([\w.-]+)[ \t]*[=:]` +
	`(?:[ \t]*("(?s:|.*?[^\\])"|'(?s:|.*?[^\\])')|(.*?)(?:[ \t]+#.*)?$)`)

// Parse reads the variables of a .env file. Its error names the file and the
// line, and never quotes them.
//
// godotenv reads the values. It is first spared what it gets wrong: Windows' "set"
// and "$env:", a hyphen in a name, and a comment after an empty value or another comment.
func Parse(path, text string) (map[string]string, error) {
	text = strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(text) + "\n"
	hyphenated := map[string]string{} // by the name that stands in for each
	text = assignment().ReplaceAllStringFunc(text, func(match string) string {
		parts := assignment().FindStringSubmatch(match)
		name := parts[1]
		if strings.Contains(name, "-") {
			name = fmt.Sprintf(".%x", name)
			hyphenated[name] = parts[1]
		}
		return name + "=" + parts[2] + parts[3]
	})
	values, err := godotenv.Unmarshal(text)
	if err != nil {
		return nil, fmt.Errorf("%s:%d: not a line like NAME=value, or its quote is never closed", path, firstBadLine(text))
	}
	for standIn, name := range hyphenated {
		values[name] = values[standIn]
		delete(values, standIn)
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
