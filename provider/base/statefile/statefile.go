// Package statefile keeps the small, private, versioned JSON files that the program
// writes for itself. A file that does not parse, or that a newer release wrote, is
// reported and never overwritten. It is no API.
package statefile

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"strings"

	"github.com/triptych/triptych/provider/base/privatefile"
	"github.com/triptych/triptych/provider/base/textfile"
)

// Version is the format that this release writes, and the newest that it reads.
const Version = 1

const maxBytes = 16 << 20

// File holds one value, which several processes may update at once.
type File[T any] struct{ Path string }

type envelope[T any] struct {
	Version int `json:"version"`
	Data    T   `json:"data"`
}

// Read returns the zero T if there is no file.
func (f File[T]) Read() (T, error) {
	stored, err := Load[envelope[T]](f.Path, "fix or remove the file")
	return stored.Data, err
}

// Update reads the file, changes the value and writes it back, under a lock.
func (f File[T]) Update(change func(*T)) error {
	return privatefile.WithLock(f.Path, func() error {
		data, err := f.Read()
		if err != nil {
			return err
		}
		change(&data)
		return Save(f.Path, envelope[T]{Version, data})
	})
}

// Load reads a file whose layout is T itself, with a "version" member. It returns
// the zero T if there is no file. The error for a damaged file ends with advice.
func Load[T any](path, advice string) (T, error) {
	var none, stored T
	text, err := textfile.Read(path, maxBytes)
	if errors.Is(err, fs.ErrNotExist) {
		return none, nil
	}
	if err != nil {
		return none, err
	}
	var head struct{ Version int }
	if json.Unmarshal([]byte(text), &head) == nil && head.Version > Version {
		return none, fmt.Errorf("%s was written by a newer triptych; upgrade this one", path)
	}
	if err := json.Unmarshal([]byte(text), &stored); err != nil {
		line := 1
		if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
			line += strings.Count(text[:syntax.Offset], "\n")
		}
		return none, fmt.Errorf("%s:%d: %w; %s", path, line, err, advice)
	}
	return stored, nil
}

// Save replaces a file that Load reads. The caller holds the folder's lock.
func Save[T any](path string, document T) error {
	encoded, err := json.MarshalIndent(document, "", "  ")
	if err != nil {
		return err
	}
	return privatefile.Write(path, append(encoded, '\n'))
}
