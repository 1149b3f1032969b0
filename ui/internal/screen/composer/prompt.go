package composer

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/triptych/triptych/session"
)

// Prompt turns the draft into a message, reading the files that it mentions.
func (d Draft) Prompt() (session.Prompt, error) {
	mentioned, err := d.Mentioned()
	prompt := session.Prompt{Text: d.Text}
	for _, attachment := range slices.Concat(d.Attachments, mentioned) {
		prompt.Images = append(prompt.Images, attachment.Images...)
		if attachment.Text == "" {
			continue
		}
		if prompt.Text != "" {
			prompt.Text += "\n\n"
		}
		if attachment.Spoken {
			prompt.Text += attachment.Text
			continue
		}
		prompt.Text += fmt.Sprintf("<attachment name=%q>\n%s\n</attachment>", attachment.Label, attachment.Text)
	}
	return prompt, err
}

// An Attached is a file in a prompt that has been sent.
type Attached struct {
	Name string
	Size int
}

// SplitPrompt parts what the user typed from the files that were sent after it.
func SplitPrompt(prompt string) (typed string, files []Attached) {
	const opening, closing = `<attachment name="`, "\n</attachment>"
	start := 0
	if !strings.HasSuffix(prompt, closing) {
		return prompt, nil
	}
	if !strings.HasPrefix(prompt, opening) {
		if start = strings.Index(prompt, "\n\n"+opening); start < 0 {
			return prompt, nil
		}
	}
	for file := range strings.SplitSeq(strings.TrimLeft(prompt[start:], "\n")[len(opening):], closing+"\n\n"+opening) {
		quoted, text, found := strings.Cut(file, "\">\n")
		name, err := strconv.Unquote(`"` + quoted + `"`)
		if !found || err != nil {
			return prompt, nil
		}
		files = append(files, Attached{name, len(strings.TrimSuffix(text, closing))})
	}
	return prompt[:start], files
}
