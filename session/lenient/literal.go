// Package lenient reads tool calls as small models really write them: printed
// as text, or with arguments that just miss their schema. It is no API.
package lenient

import (
	"encoding/json"
	"strings"

	"github.com/triptych/triptych/provider/base/jsontext"
)

// maxDepth bounds the nesting that is read or mended.
const maxDepth = 64

// A reader moves forward through a text. After a failure it stands where it gave up.
type reader struct {
	text string
	pos  int
}

func (r *reader) rest() string { return r.text[r.pos:] }

func (r *reader) skipSpace() {
	r.pos = len(r.text) - len(strings.TrimLeft(r.rest(), " \t\r\n"))
}

// peek reports whether the token comes next, after any space.
func (r *reader) peek(token string) bool {
	r.skipSpace()
	return strings.HasPrefix(r.rest(), token)
}

// take passes the first of the tokens that comes next, if one does.
func (r *reader) take(tokens ...string) bool {
	for _, token := range tokens {
		if r.peek(token) {
			r.pos += len(token)
			return true
		}
	}
	return false
}

// until returns the text before the next end, and passes both.
func (r *reader) until(end string) (string, bool) {
	before, after, found := strings.Cut(r.rest(), end)
	r.pos = len(r.text) - len(after)
	return before, found
}

// word reads a name, a number or a keyword.
func (r *reader) word() string {
	r.skipSpace()
	start := r.pos
	r.pos = len(r.text) - len(strings.TrimLeft(r.rest(), "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-+./"))
	return r.text[start:r.pos]
}

// list reads items with commas between them, up to end. A last comma may stray.
func (r *reader) list(end string, item func() bool) bool {
	for !r.take(end) {
		if !item() || !r.take(",") && !r.peek(end) {
			return false
		}
	}
	return true
}

// parseLiteral returns a whole text as JSON, if it is one value.
func parseLiteral(text string) (string, bool) {
	if json.Valid([]byte(text)) {
		return text, true
	}
	r := reader{text: text}
	value, ok := r.literal(0)
	return value, ok && strings.Trim(r.rest(), "} \t\r\n") == "" // Models lose count of the closing braces.
}

// literal reads a value as JSON, Python or Gemma spells it, and returns it as JSON.
// It never supplies a missing end.
func (r *reader) literal(depth int) (string, bool) {
	switch {
	case depth > maxDepth:
		return "", false
	case r.take("{"):
		return r.members(":", "}", depth)
	case r.take("["):
		var items []string
		ok := r.list("]", func() bool {
			item, ok := r.literal(depth + 1)
			items = append(items, item)
			return ok
		})
		return "[" + strings.Join(items, ",") + "]", ok
	case r.atString():
		return r.quoted()
	}
	switch word := r.word(); word {
	case "True", "False":
		return strings.ToLower(word), true
	case "None":
		return "null", true
	default:
		return word, json.Valid([]byte(word))
	}
}

// members reads pairs up to end, as a JSON object.
func (r *reader) members(assign, end string, depth int) (string, bool) {
	var pairs []string
	ok := r.list(end, func() bool {
		key, ok := r.key()
		if !ok || !r.take(assign) {
			return false
		}
		value, ok := r.literal(depth + 1)
		pairs = append(pairs, key+":"+value)
		return ok
	})
	return object(pairs), ok
}

func (r *reader) key() (string, bool) {
	if r.atString() {
		return r.quoted()
	}
	word := r.word()
	return quote(word), word != ""
}

func (r *reader) atString() bool {
	return r.peek(`"`) || r.peek("'") || r.peek(`<|"|>`) || r.peek("<escape>")
}

func (r *reader) quoted() (string, bool) {
	for _, mark := range [...]string{`<|"|>`, "<escape>"} { // Gemma's strings have no escapes.
		if r.take(mark) {
			text, closed := r.until(mark)
			return quote(text), closed
		}
	}
	mark, out := r.text[r.pos], []byte{'"'}
	for r.pos++; r.pos < len(r.text); r.pos++ {
		switch c := r.text[r.pos]; {
		case c == mark:
			r.pos++
			out = append(out, '"')
			return string(out), json.Valid(out) // An unknown escape, as in C:\new\dir, has no one reading.
		case c == '\\' && r.pos+1 < len(r.text):
			if r.pos++; r.text[r.pos] != '\'' {
				out = append(out, c)
			}
			out = append(out, r.text[r.pos])
		case c == '"' || c < ' ':
			escaped := quote(string(c))
			out = append(out, escaped[1:len(escaped)-1]...)
		default:
			out = append(out, c)
		}
	}
	return "", false
}

func object(pairs []string) string { return "{" + strings.Join(pairs, ",") + "}" }

// quote writes text as a JSON string, leaving < and & for the user to read in an approval.
func quote(text string) string { return string(jsontext.Quote(text)) }
