// Package journal keeps what a batch run has paid for, so that no run pays for
// it again. It is no API.
//
// A journal is a file of JSON lines that only grows. Each step is written as
// soon as it ends, in whatever order. A row's steps are chained by their
// offsets, so memory holds one number a row.
package journal

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"sync"
	"time"

	"github.com/triptych/triptych/provider/base/jsontext"
)

const (
	version = 1
	// syncEvery bounds what a power cut loses. A kill loses nothing.
	syncEvery = 2 * time.Second
	// MaxRows is the most rows that a journal keeps.
	MaxRows = 100_000_000
)

// ErrForeign reports a file that is no journal of this version. It is left as it is.
var ErrForeign = errors.New("was not written by this version of triptych batch")

// A Step is one block's outcome on one row.
type Step struct {
	Key   string          `json:"key"` // stands for the block and what it was given
	Value json.RawMessage `json:"value,omitempty"`
	Error string          `json:"error,omitempty"`
}

// Origin is the fingerprints of what the steps come from.
type Origin struct {
	Pipeline string `json:"pipeline"`
	Input    string `json:"input"`
}

// line is any line of the file.
type line struct {
	Version int     `json:"triptych_batch,omitempty"`
	Origin  *Origin `json:"origin,omitempty"`
	Output  string  `json:"output,omitempty"`

	Row      int   `json:"row,omitempty"`      // from 1
	Previous int64 `json:"previous,omitempty"` // the offset of the row's step before
	Size     int   `json:"size,omitempty"`     // of that step's line
	Step     *Step `json:"step,omitempty"`
}

type span struct {
	offset int64
	size   int
}

// A Journal is safe for concurrent use, but only one process may have it open.
type Journal struct {
	file *os.File

	mu      sync.Mutex
	end     int64
	last    []span // each row's newest step
	origin  Origin
	outputs map[string]bool
	paid    bool
	synced  time.Time
	syncing sync.WaitGroup
}

// Open opens or creates a journal, and drops a last line that a crash cut short.
func Open(path string) (*Journal, error) {
	file, err := os.OpenFile(path, os.O_RDWR|os.O_CREATE, 0o600)
	if err != nil {
		return nil, err
	}
	j := &Journal{file: file, outputs: map[string]bool{}, synced: time.Now()}
	if err := j.replay(); err != nil {
		return nil, errors.Join(fmt.Errorf("%s %w", path, err), file.Close())
	}
	return j, nil
}

func header() []byte { return fmt.Appendf(nil, "{\"triptych_batch\":%d}\n", version) }

func (j *Journal) replay() error {
	reader := bufio.NewReaderSize(j.file, 64<<10)
	first, _ := reader.Peek(len(header()))
	if !bytes.HasPrefix(header(), first) {
		return ErrForeign
	}
	for {
		data, err := reader.ReadBytes('\n')
		if errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return fmt.Errorf("cannot be read: %w", err)
		}
		var l line
		if json.Unmarshal(data, &l) != nil {
			l = line{} // damaged: its step is paid for again
		}
		j.apply(l, len(data))
	}
	if err := j.file.Truncate(j.end); err != nil {
		return fmt.Errorf("cannot be written: %w", err)
	}
	if j.end == 0 {
		return j.append(line{Version: version})
	}
	return nil
}

func (j *Journal) apply(l line, size int) {
	switch {
	case l.Origin != nil:
		j.origin = *l.Origin
	case l.Output != "":
		j.outputs[l.Output] = true
	case l.Step != nil && l.Row > 0 && l.Row <= MaxRows:
		if missing := l.Row - len(j.last); missing > 0 {
			j.last = append(j.last, make([]span, missing)...)
		}
		j.last[l.Row-1] = span{j.end, size}
		j.paid = j.paid || l.Step.Error == ""
	}
	j.end += int64(size)
}

func (j *Journal) append(l line) error {
	var data bytes.Buffer
	if err := jsontext.NewEncoder(&data).Encode(l); err != nil {
		return err
	}
	if _, err := j.file.WriteAt(data.Bytes(), j.end); err != nil {
		return err
	}
	j.apply(l, data.Len())
	return nil
}

// Add records a step of a row, counted from 1.
func (j *Journal) Add(row int, step Step) error {
	j.mu.Lock()
	defer j.mu.Unlock()
	previous := j.newest(row)
	if time.Since(j.synced) > syncEvery {
		j.synced = time.Now()
		j.syncing.Go(func() { _ = j.file.Sync() }) // Close reports a failing disk
	}
	return j.append(line{Row: row, Previous: previous.offset, Size: previous.size, Step: &step})
}

func (j *Journal) newest(row int) span {
	if row > len(j.last) {
		return span{}
	}
	return j.last[row-1]
}

// Rows returns the number of the last row that has a step.
func (j *Journal) Rows() int {
	j.mu.Lock()
	defer j.mu.Unlock()
	return len(j.last)
}

// Steps returns a row's newest step for each key.
func (j *Journal) Steps(row int) (map[string]Step, error) {
	j.mu.Lock()
	at := j.newest(row)
	j.mu.Unlock()
	steps := map[string]Step{}
	for at.size > 0 {
		data := make([]byte, at.size)
		if _, err := j.file.ReadAt(data, at.offset); err != nil {
			return nil, err
		}
		var l line
		if json.Unmarshal(data, &l) != nil || l.Step == nil || l.Row != row {
			break
		}
		if _, newer := steps[l.Step.Key]; !newer {
			steps[l.Step.Key] = *l.Step
		}
		if l.Previous < 0 || l.Previous > at.offset || int64(l.Size) > at.offset-l.Previous {
			break
		}
		at = span{l.Previous, l.Size}
	}
	return steps, nil
}

// Origin returns what the steps come from, and whether any of them succeeded.
func (j *Journal) Origin() (origin Origin, paid bool) {
	j.mu.Lock()
	defer j.mu.Unlock()
	return j.origin, j.paid
}

// SetOrigin records what the steps come from.
func (j *Journal) SetOrigin(origin Origin) error {
	j.mu.Lock()
	defer j.mu.Unlock()
	if origin == j.origin {
		return nil
	}
	return j.append(line{Origin: &origin})
}

// Wrote reports whether AddOutput was given this hash, or with "" any hash.
func (j *Journal) Wrote(hash string) bool {
	j.mu.Lock()
	defer j.mu.Unlock()
	return j.outputs[hash] || (hash == "" && len(j.outputs) > 0)
}

// AddOutput records, durably, the hash of a file that is about to become the output.
func (j *Journal) AddOutput(hash string) error {
	j.mu.Lock()
	defer j.mu.Unlock()
	if err := j.append(line{Output: hash}); err != nil {
		return err
	}
	return j.file.Sync()
}

// Reset forgets every step, but not which outputs were ours.
func (j *Journal) Reset() error {
	j.mu.Lock()
	defer j.mu.Unlock()
	j.end, j.last, j.origin, j.paid = int64(len(header())), nil, Origin{}, false
	if err := j.file.Truncate(j.end); err != nil {
		return err
	}
	for hash := range maps.Clone(j.outputs) {
		if err := j.append(line{Output: hash}); err != nil {
			return err
		}
	}
	return nil
}

// Close makes the journal durable and closes it.
func (j *Journal) Close() error {
	j.syncing.Wait()
	return errors.Join(j.file.Sync(), j.file.Close())
}
