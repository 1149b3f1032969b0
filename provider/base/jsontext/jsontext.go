// Package jsontext writes JSON for people to read. It is no API.
package jsontext

import (
	"bytes"
	"encoding/json"
	"strings"
)

// Indent lays JSON out on many lines, changing neither the order of keys nor
// the spelling of values. For what is no JSON it returns text and false.
func Indent(text string) (indented string, ok bool) {
	if indentedSize(text) > 8*len(text)+1<<20 {
		return text, json.Valid([]byte(text)) // Nested so deep that it would be mostly spaces.
	}
	var out bytes.Buffer
	if json.Indent(&out, []byte(strings.TrimSpace(text)), "", "  ") != nil {
		return text, false
	}
	return out.String(), true
}

// indentedSize returns about how many bytes of spaces indenting would add.
func indentedSize(text string) (size int) {
	depth, inString := 0, false
	for i := 0; i < len(text); i++ {
		switch c := text[i]; {
		case c == '"':
			inString = !inString
		case inString:
			if c == '\\' {
				i++
			}
		case c == '{' || c == '[':
			depth++
			size += 4 * depth
		case c == '}' || c == ']':
			depth--
		case c == ',':
			size += 2 * depth
		}
	}
	return size
}
