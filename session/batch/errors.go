package batch

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
)

// The reasons for which [Pipeline.RunFile] leaves an output alone.
var (
	ErrNotOurs = errors.New("batch replaces only a file that it wrote")
	ErrChanged = errors.New("has changed since the earlier run")
	ErrBusy    = errors.New("another run is writing it")
)

// A ConfigError is a fault in the pipeline, the input or the job. It is found
// before any request is made.
type ConfigError struct {
	// These say where in the pipeline the fault is, as far as it is in one place.
	File       string
	Line       int
	Block, Key string

	Err error
}

func (e *ConfigError) Error() string {
	var parts []string
	switch {
	case e.File != "" && e.Line > 0:
		parts = append(parts, e.File+":"+strconv.Itoa(e.Line))
	case e.File != "":
		parts = append(parts, e.File)
	case e.Line > 0:
		parts = append(parts, "line "+strconv.Itoa(e.Line))
	}
	if e.Block != "" {
		parts = append(parts, "block "+e.Block)
	}
	if e.Key != "" {
		parts = append(parts, e.Key)
	}
	return strings.Join(append(parts, e.Err.Error()), ": ")
}

func (e *ConfigError) Unwrap() error { return e.Err }

// A RowError is a block's failure on one row. The row is kept, with the reason
// in the column BLOCK_error.
type RowError struct {
	Row   int // in the input, from 1
	Block string
	Err   error
}

func (e *RowError) Error() string { return fmt.Sprintf("row %d: %s: %v", e.Row, e.Block, e.Err) }

func (e *RowError) Unwrap() error { return e.Err }
