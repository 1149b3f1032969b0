package batch

import (
	"bufio"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/gofrs/flock"

	"github.com/triptych/triptych/session/batch/internal/journal"
	"github.com/triptych/triptych/session/batch/internal/rowfile"
)

// output is a job's output file, and the folder beside it from which the job resumes.
type output struct {
	name   string // as the user gave it
	path   string // with links followed
	format rowfile.Format

	lock    *flock.Flock
	journal *journal.Journal // nil in a dry run of a new job
	// outdated says that the file is there and comes from another pipeline or input.
	outdated bool
}

func planOutput(job Job) (*output, error) {
	format, err := rowfile.FormatOf(job.Output)
	if err != nil {
		return nil, err
	}
	o := &output{name: job.Output, path: job.Output, format: format}
	if target, err := filepath.EvalSymlinks(o.path); err == nil {
		o.path = target
	}
	existing, outErr := os.Stat(o.path)
	if in, err := os.Stat(job.Input); err == nil && outErr == nil && os.SameFile(in, existing) {
		return nil, fmt.Errorf("%s is the input, and %w; name another output", o.name, ErrNotOurs)
	}
	return o, nil
}

func (o *output) inFolder(name string) string { return filepath.Join(o.path+".resume", name) }

// claim checks that the output is this job's to write, and opens the journal.
func (o *output) claim(job Job, origin journal.Origin, logf func(string, ...any)) error {
	_, err := os.Stat(o.inFolder("journal"))
	if errors.Is(err, fs.ErrNotExist) {
		// A refusal and a dry run leave nothing behind.
		if _, err := o.checkOurs(); err != nil || job.DryRun {
			return err
		}
	}
	if err := o.open(); err != nil {
		return err
	}
	exists, err := o.checkOurs()
	if err != nil {
		return err
	}

	earlier, paid := o.journal.Origin()
	changed := changes(earlier, origin, job)
	removed := !exists && o.journal.Wrote("")
	o.outdated = exists && (changed != "" || job.Restart)
	switch {
	case job.Restart:
	case changed == "" || job.Update:
		if job.DryRun {
			return nil
		}
		return o.journal.SetOrigin(origin)
	case paid && !removed:
		return fmt.Errorf("%s %w into %s; --update keeps the results that still apply, --restart runs every row again, or name another output",
			changed, ErrChanged, o.name)
	default:
		logf("%s %v into %s, so every row is run", changed, ErrChanged, o.name)
	}
	if job.DryRun {
		return nil
	}
	if err := o.journal.Reset(); err != nil {
		return err
	}
	return o.journal.SetOrigin(origin)
}

// changes names what differs from the earlier run, if there was one.
func changes(earlier, now journal.Origin, job Job) string {
	var names []string
	if earlier.Pipeline != "" && earlier.Pipeline != now.Pipeline {
		names = append(names, "the pipeline")
	}
	if earlier.Input != "" && earlier.Input != now.Input {
		names = append(names, "the input "+job.Input)
	}
	if len(names) == 2 {
		return "the pipeline, like " + names[1] + ","
	}
	return strings.Join(names, "")
}

func (o *output) open() (err error) {
	if err := os.MkdirAll(filepath.Dir(o.path), 0o777); err != nil { //nolint:gosec // the user's own folder, under their umask
		return fmt.Errorf("the output: %w", err)
	}
	if err := os.Mkdir(o.inFolder(""), 0o700); err != nil && !errors.Is(err, fs.ErrExist) {
		return fmt.Errorf("the output: %w", err)
	}
	o.lock = flock.New(o.inFolder("lock"))
	if locked, err := o.lock.TryLock(); err != nil {
		return fmt.Errorf("the output: %w", err)
	} else if !locked {
		return fmt.Errorf("%s: %w; wait for that one, or name another output", o.name, ErrBusy)
	}
	o.journal, err = journal.Open(o.inFolder("journal"))
	return err
}

// checkOurs refuses an output that holds anything but what this job has written.
func (o *output) checkOurs() (exists bool, err error) {
	info, err := os.Stat(o.path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return false, nil
	case err != nil:
		return false, fmt.Errorf("the output: %w", err)
	case info.Mode().IsRegular() && info.Size() == 0:
		return false, nil
	case !info.Mode().IsRegular() || o.journal == nil || !o.journal.Wrote(""):
		return true, fmt.Errorf("%s exists, and %w; remove it or name another output", o.name, ErrNotOurs)
	}
	hash, err := hashFile(o.path)
	if err == nil && !o.journal.Wrote(hash) {
		err = fmt.Errorf("%s was changed by something else, and %w; move it away or name another output", o.name, ErrNotOurs)
	}
	return true, err
}

// replace has write fill a draft, which then becomes the output in one step.
func (o *output) replace(write func(io.Writer) error) error {
	draft, err := os.OpenFile(o.inFolder("draft"), os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o666) //nolint:gosec // as any file of the user's
	if err != nil {
		return err
	}
	defer os.Remove(draft.Name())
	hash := sha256.New()
	buffered := bufio.NewWriterSize(io.MultiWriter(draft, hash), 64<<10)
	if err := errors.Join(write(buffered), buffered.Flush(), draft.Sync(), draft.Close()); err != nil {
		return err
	}
	if _, err := o.checkOurs(); err != nil {
		return err
	}
	if info, err := os.Stat(o.path); err == nil {
		_ = os.Chmod(draft.Name(), info.Mode().Perm()) // not every file system has modes
	}
	if err := o.journal.AddOutput(hex.EncodeToString(hash.Sum(nil))); err != nil {
		return err
	}
	return os.Rename(draft.Name(), o.path)
}

func (o *output) release() (err error) {
	if o.journal != nil {
		err = o.journal.Close()
	}
	if o.lock != nil {
		err = errors.Join(err, o.lock.Close())
	}
	return err
}
