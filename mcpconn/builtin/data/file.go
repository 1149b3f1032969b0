package data

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"github.com/triptych/triptych/provider/base/table"
)

// OpenFile prepares the table at path for an import. Close it afterwards.
func OpenFile(path string) (File, io.Closer, error) {
	f, err := os.Open(path)
	if err != nil {
		return File{}, nil, fmt.Errorf("cannot read %s: %w", path, errors.Unwrap(err))
	}
	file := File{Name: path}
	if file.Content, err = table.SectionOf(f); err != nil {
		return File{}, nil, errors.Join(err, f.Close())
	}
	// What comes through a pipe is a new table each time, whatever the pipe is called.
	if real, err := filepath.EvalSymlinks(path); err == nil {
		if info, err := os.Stat(real); err == nil && info.Mode().IsRegular() {
			file.Origin, _ = filepath.Abs(real) // Without one, the file is known by its bytes.
		}
	}
	return file, f, nil
}
