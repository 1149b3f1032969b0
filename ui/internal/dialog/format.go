package dialog

import (
	"bytes"
	"encoding/json"
	"strings"

	"github.com/triptych/triptych/ui/internal/look"
)

// A Format says how text is laid out and coloured.
type Format int

// The formats.
const (
	Text Format = iota
	JSON        // indented and coloured; what does not parse is shown as it is
	Diff        // a unified diff
	Auto        // JSON if it is an object or an array, else Text
	// Arguments is JSON that also starts a line after each \n in a string, so that a script can be read.
	Arguments
)

func (f Format) extension() string {
	switch f {
	case JSON:
		return ".json"
	case Diff:
		return ".diff"
	default:
		return ".txt"
	}
}

// prepare returns text as it is shown, and the format that it turned out to have.
func (f Format) prepare(text string) (string, Format) {
	if f == Arguments {
		if text, f = JSON.prepare(text); f == JSON {
			text = strings.NewReplacer(`\\`, `\\`, `\n`, `\n`+"\n    ").Replace(text)
		}
		return text, f
	}
	if f == JSON || f == Auto {
		first := strings.TrimLeft(text, " \t\r\n")
		if f == JSON || strings.HasPrefix(first, "{") || strings.HasPrefix(first, "[") {
			if indented, ok := Indent(text); ok {
				return indented, JSON
			}
		}
		f = Text
	}
	return strings.TrimSuffix(look.Clean(text), "\n"), f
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

// paint draws one row of text.
func (f Format) paint(l *look.Look, text string, r row) string {
	plain := printable(text[r.start:r.end])
	switch f {
	case JSON:
		if inJSONString(text, r.start) {
			painted := l.JSON(`"` + plain)
			return strings.Replace(painted, `"`, "", 1)
		}
		return l.JSON(plain)
	case Diff:
		line := text[segmentStart(text, r.start):]
		switch {
		case strings.HasPrefix(line, "+"):
			return l.Added.Paint(plain)
		case strings.HasPrefix(line, "-"):
			return l.Removed.Paint(plain)
		case strings.HasPrefix(line, "@@"):
			return l.Accent.Paint(plain)
		}
	}
	return l.Text.Paint(plain)
}

func continuesString(text string, lineStart int) bool {
	return strings.HasSuffix(text[:lineStart], `\n`+"\n")
}

// inJSONString guesses whether a wrapped row starts inside a string. Only colour depends on it.
func inJSONString(text string, at int) bool {
	if at == 0 || text[at-1] == '\n' {
		return continuesString(text, at)
	}
	start := segmentStart(text, at)
	before := text[start:at]
	quotes := strings.Count(before, `"`) - strings.Count(before, `\"`)
	if start > 0 && text[start-1] != '\n' || continuesString(text, start) {
		quotes++ // Only a string makes an indented line this long.
	}
	return quotes%2 == 1
}
