package batch

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"iter"
	"slices"

	"github.com/triptych/triptych/provider"
	"github.com/triptych/triptych/session/batch/internal/journal"
	"github.com/triptych/triptych/session/batch/internal/rowfile"
)

// Run takes rows, each a JSON object, through the blocks and yields them in
// order with the new columns. It reads rows ahead, on another goroutine.
//
// A row that failed is yielded with a [*RowError], and the run goes on. Any
// other error comes with no row, and is the last.
func (p *Pipeline) Run(ctx context.Context, rows iter.Seq[json.RawMessage]) iter.Seq2[json.RawMessage, error] {
	return func(yield func(json.RawMessage, error) bool) {
		f := &flow{
			Pipeline: p, ordered: true,
			record: func(int, journal.Step) error { return nil },
			spend:  func(provider.Usage) {},
		}
		// The rows before a bad one are finished, not abandoned.
		var badInput error
		stopped := false
		err := f.run(ctx, p.items(rows, &badInput), func(it *item) bool {
			stopped = slices.ContainsFunc(it.branches, func(each branch) bool {
				return !yield(each.row.AppendJSON(nil), errors.Join(rowErrors(it.number, each.failures)...))
			})
			return !stopped
		})
		if err = errors.Join(err, badInput); err != nil && !stopped {
			yield(nil, err)
		}
	}
}

// items numbers the rows, and ends at the first that cannot be used.
func (p *Pipeline) items(rows iter.Seq[json.RawMessage], problem *error) iter.Seq2[*item, error] {
	return func(yield func(*item, error) bool) {
		number := 0
		for object := range rows {
			number++
			row, err := rowfile.ParseRow(object)
			if err == nil {
				err = p.checkVacant(row)
			}
			if err != nil {
				*problem = fmt.Errorf("row %d: %w", number, err)
				return
			}
			if !yield(newItem(number, row, nil), nil) {
				return
			}
		}
	}
}

func (p *Pipeline) checkVacant(row rowfile.Row) error {
	for _, b := range p.blocks {
		for _, added := range append(slices.Clip(b.adds), b.errorColumn) {
			if row.Get(added.Name) != nil {
				return p.columnTaken(b, added)
			}
		}
	}
	return nil
}

func rowErrors(number int, failures []failure) []error {
	var errs []error
	for _, failed := range failures {
		errs = append(errs, &RowError{Row: number, Block: failed.block.name, Err: failed.err})
	}
	return errs
}
