package toolview

import (
	"encoding/json"
	"strings"

	"github.com/triptych/triptych/ui/internal/app/termtext"
	"github.com/triptych/triptych/ui/internal/widget/look"
)

// A draft keeps this much of each end of the arguments, so its cost does not grow with them.
const draftBytes = 2 << 10

// A Draft is a call that the model is still writing. Its zero value is empty.
type Draft struct {
	Name string
	Size int // of the arguments so far

	head []byte // their start, as it came
	tail []byte // their end, as text

	inString bool
	escape   []byte // an escape sequence that is not whole yet
	half     string // the first half of a surrogate pair, if that was the last thing taken
}

// Append takes the next piece of the arguments, which may end anywhere.
func (d *Draft) Append(piece string) {
	d.Size += len(piece)
	d.head = append(d.head, piece[:min(len(piece), draftBytes-len(d.head))]...)
	for i := range len(piece) {
		d.take(piece[i])
	}
	if len(d.tail) > 2*draftBytes {
		d.tail = d.tail[:copy(d.tail, d.tail[len(d.tail)-draftBytes:])]
	}
}

// take turns JSON into lines of "name: value", with strings unquoted.
func (d *Draft) take(c byte) {
	if len(d.escape) > 0 || d.inString && c == '\\' {
		d.takeEscaped(c)
		return
	}
	switch d.half = ""; {
	case c == '"':
		d.inString = !d.inString
	case d.inString:
		d.tail = append(d.tail, c)
	case c == ':':
		d.tail = append(d.tail, ": "...)
	case c == ',':
		d.tail = append(d.tail, '\n')
	case !strings.ContainsRune("{}[] \t\r\n", rune(c)):
		d.tail = append(d.tail, c)
	}
}

func (d *Draft) takeEscaped(c byte) {
	d.escape = append(d.escape, c)
	if len(d.escape) < len(`\n`) || d.escape[1] == 'u' && len(d.escape) < len(`\u0000`) {
		return
	}
	escape, half := string(d.escape), d.half
	d.escape, d.half = d.escape[:0], ""
	if lower := strings.ToLower(escape); lower >= `\ud800` && lower < `\udc00` {
		d.half = escape
		return
	}
	var text string
	_ = json.Unmarshal([]byte(`"`+half+escape+`"`), &text) // A bad one shows as nothing, and the call fails when it ends.
	d.tail = append(d.tail, text...)
}

// Summary describes the call by the arguments that have come whole.
func (d *Draft) Summary() Summary {
	s := OfArguments(string(d.head))
	return Summary{Subject: s.Subject, subjectIsPath: s.subjectIsPath}
}

// Tail returns the last lines of the arguments, clean and wrapped.
func (d *Draft) Tail(width, height int) []string { return Tail(string(d.tail), width, height) }

// Tail returns the last rows of a growing text, clean and wrapped.
func Tail(text string, width, height int) []string {
	const bytesPerCell = 4
	text = strings.ToValidUTF8(text[max(len(text)-bytesPerCell*max(width*height, 0), 0):], "")
	if text = strings.TrimRight(termtext.Clean(text), "\n"); text == "" {
		return nil
	}
	rows := look.Wrap(text, width)
	return rows[max(len(rows)-height, 0):]
}
