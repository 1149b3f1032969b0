package composer

import (
	"slices"

	"github.com/triptych/triptych/session"
	"github.com/triptych/triptych/session/attached"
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
		prompt.Text += attached.File{Name: attachment.Label, Text: attachment.Text}.String()
	}
	return prompt, err
}
