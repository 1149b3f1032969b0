package batch

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/triptych/triptych/provider"
	"github.com/triptych/triptych/provider/base/jsontext"
	"github.com/triptych/triptych/session/batch/internal/journal"
	"github.com/triptych/triptych/session/batch/internal/rowfile"
	"github.com/triptych/triptych/session/internal/pace"
)

const (
	defaultConcurrency = 10
	maxConcurrency     = 10_000
)

// A column is one that a block reads or adds, and the key that names it.
type column struct {
	rowfile.Column
	key  string
	line int
}

// A block is one checked step of a pipeline. It either calls an agent, which is
// paid for and recorded, or derives its cells from the row, which is free.
type block struct {
	name        string
	reads, adds []column
	errorColumn column
	width       int // rows at a time

	// meaning stands for the keys that decide the cells. It leaves out keys,
	// headers and pace, which may change between runs of one job.
	meaning string

	connect func(*pace.Pacer) agent     // for one run
	derive  func(rowfile.Row) []outcome // one outcome for each row that it makes
}

// An agent gives a block's one cell for a row.
type agent interface {
	// call may return what it had so far with an error.
	call(context.Context, request) (json.RawMessage, error)
	close()
}

// A request is one row on its way to an agent.
type request struct {
	row   rowfile.Row
	warn  func(format string, args ...any)
	spend func(provider.Usage)
}

// An outcome is a value for each column that a block adds, or fewer and an error.
type outcome struct {
	values []json.RawMessage
	err    error
}

func outcomeOf(step journal.Step) outcome {
	result := outcome{values: []json.RawMessage{step.Value}}
	if step.Error != "" {
		result.err = errors.New(step.Error)
	}
	return result
}

// A branch is one row of the output in the making. An input row starts as one,
// and becomes several where a list is expanded.
type branch struct {
	row      rowfile.Row
	path     string            // which item it is of each list that was expanded
	sources  map[string]string // the step that gave each paid column
	unfilled []string          // the columns of blocks that failed or were skipped
	failures []failure
}

// lacks reports whether an earlier block left a column unfilled.
func (b branch) lacks(c column) bool {
	return slices.Contains(b.unfilled, c.Name) ||
		b.row.Get(c.Name) == nil && slices.ContainsFunc(b.unfilled, func(name string) bool { return strings.EqualFold(name, c.Name) })
}

type failure struct {
	block *block
	err   error
	// blamed is the step whose reply could not be used, though it came without an error.
	blamed string
}

// fetcher gives a paid step's outcome. Its error ends the run.
type fetcher func(key string, row rowfile.Row) (outcome, error)

// advance takes a branch through the block.
func (b *block) advance(from branch, fetch fetcher) ([]branch, error) {
	if slices.ContainsFunc(b.reads, from.lacks) {
		return []branch{b.extend(from, outcome{})}, nil
	}
	if b.derive == nil {
		key := b.stepKey(from)
		result, err := fetch(key, from.row)
		next := b.extend(from, result)
		next.sources = map[string]string{b.adds[0].Name: key}
		maps.Copy(next.sources, from.sources)
		return []branch{next}, err
	}
	var branches []branch
	for i, result := range b.derive(from.row) {
		next := b.extend(from, result)
		next.path = fmt.Sprintf("%s/%d", from.path, i)
		branches = append(branches, next)
	}
	return branches, nil
}

func (b *block) extend(from branch, result outcome) branch {
	cells := make([]rowfile.Cell, len(b.adds), len(b.adds)+1)
	for i, added := range b.adds {
		cells[i] = rowfile.Cell{Column: added.Name, Value: rowfile.Null()}
		if i < len(result.values) && result.values[i] != nil {
			cells[i].Value = result.values[i]
		}
		if result.err != nil || result.values == nil {
			from.unfilled = append(slices.Clip(from.unfilled), added.Name)
		}
	}
	if result.err != nil {
		cells = append(cells, rowfile.Cell{Column: b.errorColumn.Name, Value: jsontext.Quote(result.err.Error())})
		failed := failure{block: b, err: result.err}
		if b.derive != nil {
			failed.blamed = from.sources[b.reads[0].Name]
		}
		from.failures = append(slices.Clip(from.failures), failed)
	}
	from.row = from.row.With(cells...)
	return from
}

// stepKey stands for the block and what it is given, so that a recorded step is
// used again only where it would be asked the same.
func (b *block) stepKey(from branch) string {
	given := []any{b.meaning, from.path}
	for _, read := range b.reads {
		given = append(given, string(from.row.Find(read.Name)))
	}
	return fingerprint(given...)
}

func fingerprint(parts ...any) string {
	hash := sha256.New()
	for _, part := range parts {
		fmt.Fprintf(hash, "%#v\n", part)
	}
	return hex.EncodeToString(hash.Sum(nil)[:12])
}

// errUnfinished reports a row that lacks a step.
var errUnfinished = errors.New("the row is unfinished")

// replay takes a row through all the blocks on recorded steps alone.
func (p *Pipeline) replay(row rowfile.Row, steps map[string]journal.Step) (branches []branch, finished bool) {
	branches = []branch{{row: row}}
	for _, b := range p.blocks {
		var next []branch
		for _, from := range branches {
			made, err := b.advance(from, func(key string, _ rowfile.Row) (outcome, error) {
				if step, ok := steps[key]; ok {
					return outcomeOf(step), nil
				}
				return outcome{}, errUnfinished
			})
			if err != nil {
				return nil, false
			}
			next = append(next, made...)
		}
		branches = next
	}
	return branches, true
}

func failuresOf(branches []branch) []failure {
	var failures []failure
	for _, each := range branches {
		failures = append(failures, each.failures...)
	}
	return failures
}
