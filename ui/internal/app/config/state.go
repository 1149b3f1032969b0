package config

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"

	"github.com/triptych/triptych/provider/base/privatefile"
	"github.com/triptych/triptych/provider/base/textfile"
)

const (
	stateVersion  = 1
	maxStateBytes = 16 << 20
)

// State is a small private JSON file that the program keeps for itself and that
// several processes may update at once. One that doesn't parse, or that a newer
// release wrote, is never overwritten.
type State[T any] struct{ Path string }

type stateFile[T any] struct {
	Version int `json:"version"`
	Data    T   `json:"data"`
}

// Read returns the zero T if there is no file.
func (s State[T]) Read() (T, error) {
	var stored stateFile[T]
	text, err := textfile.Read(s.Path, maxStateBytes)
	if errors.Is(err, fs.ErrNotExist) {
		return stored.Data, nil
	}
	if err != nil {
		return stored.Data, err
	}
	err = json.Unmarshal([]byte(text), &stored)
	var none T
	if stored.Version > stateVersion {
		return none, fmt.Errorf("%s was written by a newer triptych; upgrade this one", s.Path)
	}
	if err != nil {
		line := 1
		if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
			line += bytes.Count([]byte(text)[:syntax.Offset], []byte("\n"))
		}
		return none, fmt.Errorf("%s:%d: %w; mend or remove the file", s.Path, line, err)
	}
	return stored.Data, nil
}

// Update reads the file, changes the value and writes it back, under a lock.
func (s State[T]) Update(change func(*T)) error {
	return privatefile.WithLock(s.Path, func() error {
		data, err := s.Read()
		if err != nil {
			return err
		}
		change(&data)
		encoded, err := json.MarshalIndent(stateFile[T]{stateVersion, data}, "", "  ")
		if err != nil {
			return err
		}
		return privatefile.Write(s.Path, append(encoded, '\n'))
	})
}
