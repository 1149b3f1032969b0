package batch

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"

	"github.com/triptych/triptych/provider/base/table"
	"github.com/triptych/triptych/session/batch/internal/journal"
	"github.com/triptych/triptych/session/batch/internal/rowfile"
)

// maxBadRows is how many unreadable rows are named.
const maxBadRows = 10

// input is a job's input file. It is read anew for each pass, so that memory
// does not grow with it.
type input struct {
	job    Job
	reader rowfile.Reader
	opened fs.FileInfo

	// What survey finds.
	rows   int
	schema rowfile.Schema
	hash   string
}

func (job Job) tableOptions() table.Options {
	return table.Options{
		Encoding: job.Encoding, Delimiter: job.Delimiter,
		HeaderRow: job.HeaderRow, NoHeader: job.NoHeader, KeepAllRows: job.KeepAllRows,
	}
}

func openInput(job Job) (*input, error) {
	info, err := os.Stat(job.Input)
	if err != nil {
		return nil, fmt.Errorf("the input: %w", err)
	}
	if !info.Mode().IsRegular() {
		return nil, fmt.Errorf("the input %s must be a file, since it is read more than once", job.Input)
	}
	reader, err := rowfile.Open(job.Input, job.tableOptions())
	if err != nil {
		return nil, err
	}
	return &input{job: job, reader: reader, opened: info}, nil
}

// survey reads the whole file, to count its rows and to find its columns and its faults.
func (in *input) survey(ctx context.Context, logf func(string, ...any)) error {
	in.schema.Columns = in.reader.Columns()
	var bad []error
	badRows := 0
	for row, err := range in.reader.Rows() {
		switch {
		case ctx.Err() != nil:
			return ctx.Err()
		case rowfile.IsBadRow(err):
			if badRows++; badRows <= maxBadRows {
				bad = append(bad, err)
			}
		case err != nil:
			return err
		case in.rows == journal.MaxRows:
			return fmt.Errorf("%s has more than the limit of 100 million rows; split it", in.job.Input)
		default:
			in.rows++
			in.schema.Add(row)
		}
	}
	if badRows > len(bad) {
		bad = append(bad, fmt.Errorf("%s: %d more rows cannot be read", in.job.Input, badRows-len(bad)))
	}
	if badRows > 0 && !in.job.SkipBadRows {
		return errors.Join(append(bad, errors.New("nothing was run: fix the input, or leave such rows out with --skip-bad-rows"))...)
	}
	for _, err := range bad {
		logf("warning: left out: %v", err)
	}
	for _, note := range in.reader.Notes() {
		logf("%s: %s", in.job.Input, note)
	}
	content, err := hashFile(in.job.Input)
	in.hash = fingerprint(content, in.job.Encoding, in.job.Delimiter, in.job.HeaderRow, in.job.NoHeader, in.job.KeepAllRows)
	return err
}

func (in *input) checkUnchanged() error {
	now, err := os.Stat(in.job.Input)
	// A file that was replaced or removed is still open here as it was.
	if err == nil && os.SameFile(now, in.opened) && (now.Size() != in.opened.Size() || !now.ModTime().Equal(in.opened.ModTime())) {
		return fmt.Errorf("%s changed during the run", in.job.Input)
	}
	return nil
}

func hashFile(path string) (string, error) {
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer file.Close()
	hash := sha256.New()
	_, err = io.Copy(hash, file)
	return hex.EncodeToString(hash.Sum(nil)), err
}
