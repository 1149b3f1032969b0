package dialog

import (
	"strings"

	"github.com/triptych/triptych/provider/base/jsontext"
	"github.com/triptych/triptych/ui/internal/app/termtext"
	"github.com/triptych/triptych/ui/internal/widget/look"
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
			if indented, ok := jsontext.Indent(text); ok {
				return indented, JSON
			}
		}
		f = Text
	}
	return strings.TrimSuffix(termtext.Clean(text), "\n"), f
}

// paint colours plain, which is the row of text that starts at start.
func (f Format) paint(l *look.Look, plain, text string, start int) string {
	switch f {
	case JSON:
		if inJSONString(text, start) {
			painted := l.JSON(`"` + plain)
			return strings.Replace(painted, `"`, "", 1)
		}
		return l.JSON(plain)
	case Diff:
		line := text[segmentStart(text, start):]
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
