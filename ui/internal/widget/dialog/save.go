package dialog

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strings"

	"github.com/triptych/triptych/provider/base/privatefile"
	"github.com/triptych/triptych/provider/base/userpath"
	"github.com/triptych/triptych/ui/internal/app/termtext"
	"github.com/triptych/triptych/ui/internal/widget/look"
	"github.com/triptych/triptych/ui/internal/widget/shell"
)

// Save asks where to write data, offering name, and asks again before it replaces a file.
func Save(s *shell.Shell, name string, data []byte) {
	var exists bool
	OpenInput(s, InputSpec{
		Title: "Save " + look.Bytes(len(data)),
		Note:  "File name, from the working folder:",
		Text:  name,
		Check: func(_ context.Context, path string) error {
			err := writeFile(path, data, os.O_EXCL)
			if exists = errors.Is(err, fs.ErrExist); exists {
				return nil
			}
			return err
		},
		Submit: func(path string) {
			if exists {
				replace(s, path, data)
			} else {
				s.Say("Saved " + path)
			}
		},
	})
}

func replace(s *shell.Shell, path string, data []byte) {
	OpenConfirm(s, ConfirmSpec{
		Title: "Replace the file?",
		Text:  path + " exists already.",
		No:    func() { Save(s, path, data) },
		Yes: func() {
			s.Go(func(context.Context) func() {
				if err := writeFile(path, data, os.O_TRUNC); err != nil {
					return func() { s.Warn(err); Save(s, path, data) }
				}
				return func() { s.Say("Saved " + path) }
			})
		},
	})
}

func writeFile(path string, data []byte, flag int) error {
	if path = strings.TrimSpace(path); path == "" {
		return errors.New("type a file name")
	}
	path = userpath.ExpandHome(path)
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|flag, 0o600)
	if err != nil {
		return fmt.Errorf("%w; try another name or folder", err)
	}
	defer privatefile.NoteWritten(path)
	_, err = file.Write(data)
	return errors.Join(err, file.Close())
}

// FileName makes a short, plain file name with no extension from any text, such as a server's.
func FileName(text string) string {
	name := strings.Join(strings.FieldsFunc(strings.ToLower(termtext.OneLine(text, 60)), notInWord), "-")
	return cmp.Or(name, "untitled")
}
