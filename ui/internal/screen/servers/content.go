package servers

import (
	"mime"
	"slices"
	"strconv"
	"strings"

	"github.com/triptych/triptych/mcpconn"
	"github.com/triptych/triptych/provider"
	"github.com/triptych/triptych/provider/base/imagefile"
	"github.com/triptych/triptych/ui/internal/widget/dialog"
	"github.com/triptych/triptych/ui/internal/widget/keys"
	"github.com/triptych/triptych/ui/internal/widget/shell"
)

// contentTabs returns a tab for text, and one for each content that can only be saved.
// One such content with nothing beside it needs no tab for text.
func (p *Pane) contentTabs(name, file, text string, contents []mcpconn.Content) []dialog.Tab {
	tabs := []dialog.Tab{{Name: name, Text: text, Format: dialog.Auto}}
	for _, content := range contents {
		if len(content.Data) > 0 {
			name := dialog.FileName(file)
			if len(tabs) > 1 {
				name += "-" + strconv.Itoa(len(tabs))
			}
			name += extension(content.MIME)
			text := content.String() + "\n\n" + p.s.Keys.Label(keys.ViewerSave) + " saves it as a file."
			tabs = append(tabs, dialog.Tab{Name: name, Text: text, Data: content.Data, File: name})
		}
	}
	if len(contents) == 1 && len(tabs) == 2 {
		return tabs[1:]
	}
	return tabs
}

func extension(mimeType string) string {
	if media, _, err := mime.ParseMediaType(mimeType); err == nil {
		_, subtype, _ := strings.Cut(media, "/")
		known := map[string]string{"jpeg": "jpg", "mpeg": "mp3", "svg+xml": "svg", "x-wav": "wav", "gzip": "gz", "plain": "txt"}
		if extension, ok := known[subtype]; ok {
			return "." + extension
		}
		if subtype != "" && len(subtype) <= 4 {
			return "." + dialog.FileName(subtype)
		}
	}
	return ".bin"
}

func joinContents(contents []mcpconn.Content) string {
	texts := make([]string, len(contents))
	for i, content := range contents {
		texts[i] = content.String()
	}
	return strings.Join(texts, "\n\n")
}

// attach puts text, and the images among contents that models take, in the next message.
func (p *Pane) attach(attachment shell.Attachment, text string, contents []mcpconn.Content) {
	attachment.Text = text
	for _, content := range contents {
		if len(content.Data) > 0 && slices.Contains(imagefile.MIMETypes, content.MIME) {
			attachment.Images = append(attachment.Images, provider.Image{MIME: content.MIME, Data: content.Data})
		}
	}
	p.s.Chat.Attach(attachment)
}
