package composer

import (
	"fmt"
	"io"
	"net/http"
	"os"
	"slices"
	"strings"

	"github.com/triptych/triptych/provider"
	"github.com/triptych/triptych/provider/base/imagefile"
	"github.com/triptych/triptych/provider/base/textfile"
	"github.com/triptych/triptych/provider/base/userpath"
	"github.com/triptych/triptych/ui/internal/widget/look"
	"github.com/triptych/triptych/ui/internal/widget/shell"
)

const (
	maxTextBytes   = 4 << 20
	maxImageBytes  = 20 << 20
	maxAttachments = 50
	maxPathBytes   = 4096
)

var errTooManyFiles = fmt.Errorf("a message can attach at most %d files", maxAttachments)

// Mentioned is ReadMentions for a draft. A long paste, which the user may not have read, attaches nothing.
func (d Draft) Mentioned() ([]shell.Attachment, error) {
	text := d.Text
	for _, paste := range d.unseen {
		text = strings.ReplaceAll(text, paste, " ")
	}
	return ReadMentions(text)
}

// ReadMentions reads the files that text names as @path or @"a path". A word
// that names no file, such as @alice or @scope/package, is only text, and so is
// anything in a code fence. A file that cannot be attached is an error.
func ReadMentions(text string) ([]shell.Attachment, error) {
	var attachments []shell.Attachment
	seen := map[string]bool{}
	for _, word := range mentions(text) {
		path, found := existing(word)
		if !found || seen[path] {
			continue
		}
		if seen[path] = true; len(seen) > maxAttachments {
			return nil, errTooManyFiles
		}
		attachment, err := readAttachment(path)
		if err != nil {
			return nil, fmt.Errorf("@%s cannot be attached: %w", path, err)
		}
		attachments = append(attachments, attachment)
	}
	return attachments, nil
}

func mentions(text string) (words []string) {
	fenced := false
	for line := range strings.Lines(text) {
		if strings.HasPrefix(strings.TrimSpace(line), "```") {
			fenced = !fenced
		}
		for i := 0; i < len(line) && !fenced; i++ {
			if line[i] != '@' || i > 0 && !strings.ContainsRune(" \t(", rune(line[i-1])) {
				continue
			}
			rest, ends := line[i+1:min(len(line), i+maxPathBytes)], " \t\r\n"
			if quoted, ok := strings.CutPrefix(rest, `"`); ok {
				rest, ends = quoted, `"`
			}
			if end := strings.IndexAny(rest, ends); end >= 0 {
				rest = rest[:end]
			}
			words, i = append(words, rest), i+len(rest)
		}
	}
	return words
}

// existing returns the file that word names, with or without the punctuation of a sentence after it.
func existing(word string) (path string, found bool) {
	for _, path := range []string{word, strings.TrimRight(word, ".,;:!?)'\"")} {
		if info, err := os.Stat(userpath.ExpandHome(path)); err == nil && !info.IsDir() {
			return path, true
		}
	}
	return "", false
}

func readAttachment(path string) (shell.Attachment, error) {
	attachment := shell.Attachment{Label: path}
	data, err := readRegular(userpath.ExpandHome(path))
	if err != nil {
		return attachment, err
	}
	mime := http.DetectContentType(data)
	if slices.Contains(imagefile.MIMETypes, mime) {
		attachment.Images = []provider.Image{{MIME: mime, Data: data}}
		return attachment, nil
	}
	text, err := textfile.Decode(data)
	switch {
	case mime == "application/pdf":
		return attachment, fmt.Errorf("it is a PDF; `triptych knowledge add NAME %s` makes it searchable", path)
	case err != nil || strings.ContainsRune(text, 0):
		return attachment, fmt.Errorf("it is neither UTF-8 text nor a PNG, JPEG, GIF or WebP image, but %s", mime)
	case len(text) > maxTextBytes:
		return attachment, tooLarge(int64(len(text)), maxTextBytes)
	case text == "":
		text = "(an empty file)"
	}
	attachment.Text = text
	return attachment, nil
}

// readRegular looks before it opens, since opening a pipe would block.
func readRegular(path string) ([]byte, error) {
	info, err := os.Stat(path)
	switch {
	case err != nil:
		return nil, err
	case !info.Mode().IsRegular():
		return nil, fmt.Errorf("it is not a regular file (%s)", info.Mode().Type())
	case info.Size() > maxImageBytes:
		return nil, tooLarge(info.Size(), maxImageBytes)
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return io.ReadAll(io.LimitReader(file, maxImageBytes))
}

func tooLarge(size int64, limit int) error {
	return fmt.Errorf("it is %s, over the limit of %d MiB; `triptych knowledge add` takes larger documents", look.Bytes(int(size)), limit>>20)
}
