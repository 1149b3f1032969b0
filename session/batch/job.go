package batch

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"slices"
	"sync"

	"github.com/triptych/triptych/provider"
	"github.com/triptych/triptych/session/batch/internal/journal"
	"github.com/triptych/triptych/session/batch/internal/rowfile"
)

// A Job says what [Pipeline.RunFile] reads and writes. Extensions tell the
// formats: .jsonl, .json, .csv, .tsv or .parquet.
type Job struct {
	Input, Output string

	Limit  int  // run only this many of the first rows, if above 0
	DryRun bool // make the checks, but no request and no file

	// After a change to the pipeline or the input, one of these must be set.
	Restart bool // forget the earlier run
	Update  bool // keep the results whose block and cells are as they were

	SkipBadRows bool // leave out input rows that cannot be read, rather than refuse the file
	RawFormulas bool // in CSV, do not escape what a spreadsheet would run as a formula

	// These settle what a CSV file leaves ambiguous. Their zero values detect it.
	Encoding    string // such as "shift_jis"
	Delimiter   string // one character, or "tab"
	HeaderRow   int    // the line with the column names, from 1
	NoHeader    bool   // the columns are column_1, column_2…
	KeepAllRows bool   // rows of units, totals and footnotes are data too

	// OnProgress is called when the checks are done and at every change after
	// that, one call at a time. The run waits for it.
	OnProgress func(Progress)
}

// Progress is how far a job has come, in rows of the input.
type Progress struct {
	Total  int // that are to be run
	Done   int // failed and reused ones included
	Failed int
	Reused int            // that an earlier run had finished
	Usage  provider.Usage // of this run, as far as the endpoints report it

	// Written is how many rows the output has, once it is written.
	Written int
}

// RunFile takes the input's rows through the blocks and writes them, in order,
// when the last is done or ctx ends. Rows that fail are kept and counted, and
// are no error.
//
// Each result is saved as it arrives, in the folder OUTPUT.resume, so the same
// job run again pays only for rows that are unfinished or failed. What is found
// wrong before the first request is a [*ConfigError], which may wrap
// [ErrNotOurs], [ErrChanged] or [ErrBusy].
func (p *Pipeline) RunFile(ctx context.Context, job Job) (_ Progress, err error) {
	r := &fileRun{Pipeline: p, job: job}
	defer func() { err = errors.Join(err, r.close()) }()
	if err := r.prepare(ctx); err != nil {
		if _, located := errors.AsType[*ConfigError](err); !located && ctx.Err() == nil {
			err = &ConfigError{Err: err}
		}
		return Progress{}, err
	}
	r.update(func(progress *Progress) { progress.Total = r.total() })
	if job.DryRun {
		return r.progress, nil
	}

	f := &flow{Pipeline: p, record: r.record, spend: func(usage provider.Usage) {
		r.update(func(progress *Progress) { progress.Usage = progress.Usage.Add(usage) })
	}}
	err = f.run(ctx, r.unfinished(ctx), r.finish)
	// An interrupted run writes the rows that it has, but not over another job's whole output.
	if err == nil || (ctx.Err() != nil && r.progress.Done > 0 && !r.output.outdated) {
		err = errors.Join(err, r.write())
	}
	return r.progress, err
}

// A fileRun is one call of RunFile.
type fileRun struct {
	*Pipeline
	job    Job
	input  *input
	output *output

	mu       sync.Mutex
	progress Progress
}

// prepare makes every check.
func (r *fileRun) prepare(ctx context.Context) (err error) {
	if r.job.Limit < 0 || (r.job.Restart && r.job.Update) {
		return errors.New("a job cannot have a negative limit, or both restart and update")
	}
	if r.job.Output != "" || !r.job.DryRun {
		if r.output, err = planOutput(r.job); err != nil {
			return err
		}
	}
	if r.input, err = openInput(r.job); err != nil {
		return err
	}
	if err := r.input.survey(ctx, r.logf); err != nil {
		return err
	}
	if r.input.rows > 0 || len(r.input.schema.Columns) > 0 {
		if err := r.checkColumns(r.input.schema.Names()); err != nil {
			return err
		}
	}
	if r.output == nil {
		return nil
	}
	return r.output.claim(r.job, journal.Origin{Pipeline: r.meaning(), Input: r.input.hash}, r.logf)
}

// meaning stands for all that decides a pipeline's output.
func (p *Pipeline) meaning() string {
	var parts []any
	for _, b := range p.blocks {
		parts = append(parts, b.meaning)
		for _, c := range slices.Concat(b.reads, b.adds) {
			parts = append(parts, c.Name)
		}
	}
	return fingerprint(parts...)
}

func (r *fileRun) close() (err error) {
	if r.input != nil {
		err = r.input.reader.Close()
	}
	if r.output != nil {
		err = errors.Join(err, r.output.release())
	}
	return err
}

func (r *fileRun) total() int {
	if r.job.Limit > 0 {
		return min(r.job.Limit, r.input.rows)
	}
	return r.input.rows
}

func (r *fileRun) update(change func(*Progress)) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if change(&r.progress); r.job.OnProgress != nil {
		r.job.OnProgress(r.progress)
	}
}

func (r *fileRun) record(row int, step journal.Step) error {
	if err := r.output.journal.Add(row, step); err != nil {
		return fmt.Errorf("stopped, since results cannot be saved: %w", err)
	}
	return nil
}

// unfinished yields the rows that no earlier run has got right.
func (r *fileRun) unfinished(ctx context.Context) iter.Seq2[*item, error] {
	return func(yield func(*item, error) bool) {
		more := true
		err := r.each(func(number int, row rowfile.Row, steps map[string]journal.Step) (bool, error) {
			if number > r.total() || ctx.Err() != nil {
				return false, ctx.Err()
			}
			if len(steps) > 0 {
				branches, finished := r.replay(row, steps)
				failures := failuresOf(branches)
				if finished && len(failures) == 0 {
					r.update(func(progress *Progress) { progress.Done, progress.Reused = progress.Done+1, progress.Reused+1 })
					return true, nil
				}
				for _, failed := range failures {
					if !r.job.Update {
						delete(steps, failed.blamed)
					}
				}
			}
			more = yield(newItem(number, row, steps), nil)
			return more, nil
		})
		if err != nil && more {
			yield(nil, err)
		}
	}
}

// each visits the input's rows, with their recorded steps, for as long as visit asks for more.
func (r *fileRun) each(visit func(number int, row rowfile.Row, steps map[string]journal.Step) (more bool, err error)) error {
	number := 0
	for row, err := range r.input.reader.Rows() {
		if rowfile.IsBadRow(err) {
			continue
		} else if err != nil {
			return err
		}
		number++
		steps, err := r.output.journal.Steps(number)
		if err != nil {
			return err
		}
		if more, err := visit(number, row, steps); !more || err != nil {
			return err
		}
	}
	return nil
}

func (r *fileRun) finish(it *item) bool {
	failures := rowErrors(it.number, failuresOf(it.branches))
	if len(failures) > 0 && !errors.Is(failures[0], errNotTried) {
		r.logf("%v", failures[0])
	}
	r.update(func(progress *Progress) {
		progress.Done++
		progress.Failed += min(len(failures), 1)
	})
	return true
}
