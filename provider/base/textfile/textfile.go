// Package textfile reads text files as people save them. It is no API.
package textfile

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"strings"

	"github.com/dustin/go-humanize"
)

// Read returns a file's text, refusing one of more than limit bytes.
func Read(path string, limit int64) (string, error) { return ReadAs(path, path, limit) }

// ReadAs is Read for a file whose path would tell the user nothing. Errors call it name.
func ReadAs(path, name string, limit int64) (string, error) {
	file, err := os.Open(path)
	if err != nil {
		return "", &fs.PathError{Op: "open", Path: name, Err: errors.Unwrap(err)}
	}
	defer file.Close()
	if info, err := file.Stat(); err == nil && info.Mode().IsRegular() && info.Size() > limit {
		return "", tooLarge(name, limit)
	}
	return ReadFrom(file, name, limit)
}

// ReadFrom is Read for an open stream, which errors call name.
func ReadFrom(r io.Reader, name string, limit int64) (string, error) {
	data, err := io.ReadAll(io.LimitReader(r, limit+1))
	if err != nil {
		return "", err
	}
	if int64(len(data)) > limit {
		return "", tooLarge(name, limit)
	}
	text, err := Decode(data)
	if err != nil {
		return "", fmt.Errorf("%s: %w", name, err)
	}
	return text, nil
}

func tooLarge(name string, limit int64) error {
	return fmt.Errorf("%s is larger than the limit of %s", name, strings.Replace(humanize.IBytes(uint64(limit)), ".0 ", " ", 1))
}
