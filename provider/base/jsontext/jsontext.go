// Package jsontext writes JSON for people to read. It is no API.
package jsontext

import (
	"bytes"
	"encoding/json"
	"io"
	"strings"
)

// Marshal is json.Marshal without the escaping of <, > and &.
func Marshal[T any](value T) ([]byte, error) {
	var out bytes.Buffer
	if err := NewEncoder(&out).Encode(value); err != nil {
		return nil, err
	}
	return out.Bytes()[:out.Len()-len("\n")], nil
}

// Quote returns text as a JSON string, with <, > and & as they are.
func Quote(text string) []byte {
	quoted, _ := Marshal(text) // A string always encodes.
	return quoted
}

// NewEncoder returns an encoder that writes as Marshal does, one value a line.
func NewEncoder(w io.Writer) *json.Encoder {
	encoder := json.NewEncoder(w)
	encoder.SetEscapeHTML(false)
	return encoder
}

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
