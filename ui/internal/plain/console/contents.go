package console

import (
	"errors"
	"fmt"
	"io/fs"
	"mime"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/triptych/triptych/mcpconn"
)

// SaveContents writes what is no text to new files. The server has no say in their names.
func (c *Console) SaveContents(dir, stem string, contents []mcpconn.Content) error {
	contents = slices.DeleteFunc(slices.Clone(contents), func(content mcpconn.Content) bool { return content.Data == nil })
	if dir == "" || len(contents) == 0 {
		if len(contents) > 0 && IsTerminal(os.Stdout) {
			c.Notify("--save FOLDER keeps what a terminal cannot show")
		}
		return nil
	}
	if err := os.MkdirAll(dir, 0o750); err != nil {
		return err
	}
	for n := 1; len(contents) > 0; n++ {
		path := filepath.Join(dir, fmt.Sprintf("%s-%d%s", stem, n, extensionOf(contents[0].MIME)))
		file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
		if errors.Is(err, fs.ErrExist) {
			continue
		}
		if err != nil {
			return err
		}
		_, err = file.Write(contents[0].Data)
		if err := errors.Join(err, file.Close()); err != nil {
			return err
		}
		c.Notify("saved %s", path)
		contents = contents[1:]
	}
	return nil
}

func extensionOf(mimeType string) string {
	extensions, _ := mime.ExtensionsByType(mimeType)
	_, subtype, _ := strings.Cut(mimeType, "/")
	switch {
	case mimeType == "audio/mpeg":
		return ".mp3"
	case slices.Contains(extensions, "."+subtype) || slices.Contains([]string{"wav", "ogg", "flac"}, subtype):
		return "." + subtype
	case len(extensions) > 0 && subtype != "octet-stream":
		return extensions[0]
	}
	return ".bin"
}
