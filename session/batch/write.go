package batch

import (
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/triptych/triptych/session/batch/internal/journal"
	"github.com/triptych/triptych/session/batch/internal/rowfile"
)

// finished visits the rows of the output. Past the limit those are what earlier runs left.
func (r *fileRun) finished(visit func(branch) error) error {
	return r.each(func(number int, row rowfile.Row, steps map[string]journal.Step) (bool, error) {
		if number > r.total() && len(steps) == 0 {
			return number < r.output.journal.Rows(), nil
		}
		branches, _ := r.replay(row, steps)
		for _, each := range branches {
			if err := visit(each); err != nil {
				return false, err
			}
		}
		return true, nil
	})
}

// columns returns the output's, with an error column only for a block that has failed.
func (r *fileRun) columns() ([]rowfile.Column, error) {
	failing := map[*block]bool{}
	err := r.finished(func(each branch) error {
		for _, failed := range each.failures {
			failing[failed.block] = true
		}
		return nil
	})
	columns := slices.Clone(r.input.schema.Columns)
	for _, b := range r.blocks {
		for _, added := range b.adds {
			columns = append(columns, added.Column)
		}
		if failing[b] {
			columns = append(columns, b.errorColumn.Column)
		}
	}
	return columns, err
}

func (r *fileRun) write() (err error) {
	var columns []rowfile.Column
	if r.output.format.HasHeader() {
		if columns, err = r.columns(); err != nil {
			return err
		}
	}
	written := 0
	err = r.output.replace(func(file io.Writer) error {
		writer, err := rowfile.NewWriter(file, r.output.format, columns, r.job.RawFormulas)
		if err != nil {
			return err
		}
		err = r.finished(func(each branch) error {
			written++
			return writer.Write(each.row)
		})
		return errors.Join(err, writer.Close(), r.input.checkUnchanged())
	})
	if err != nil {
		return fmt.Errorf("%s was not written, but its results are saved for the next run: %w", r.job.Output, err)
	}
	r.update(func(progress *Progress) { progress.Written = written })
	return nil
}
