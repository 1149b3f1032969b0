// Package attached writes named texts, such as files, into a prompt, and finds them again. It is no API.
package attached

import (
	"strconv"
	"strings"
)

const opening, closing = `<attachment name="`, "\n</attachment>"

// A File is a named text in a prompt.
type File struct{ Name, Text string }

// String returns the file as a model reads it. A blank line parts it from what comes before.
func (f File) String() string {
	return opening + strconv.Quote(f.Name)[1:] + ">\n" + f.Text + closing
}

// Typed returns what comes before the first file. The start of a prompt is enough for it.
func Typed(prompt string) string {
	typed, _, _ := strings.Cut(prompt, "\n\n"+opening)
	return typed
}

// Split parts what the user typed from the files after it. Text that only resembles them counts as typed.
func Split(prompt string) (typed string, files []File) {
	if !strings.HasPrefix(prompt, opening) {
		typed = Typed(prompt)
	}
	if typed == prompt || !strings.HasSuffix(prompt, closing) {
		return prompt, nil
	}
	for file := range strings.SplitSeq(strings.TrimLeft(prompt[len(typed):], "\n")[len(opening):], closing+"\n\n"+opening) {
		quoted, text, found := strings.Cut(file, "\">\n")
		name, err := strconv.Unquote(`"` + quoted + `"`)
		if !found || err != nil {
			return prompt, nil
		}
		files = append(files, File{name, strings.TrimSuffix(text, closing)})
	}
	return typed, files
}
