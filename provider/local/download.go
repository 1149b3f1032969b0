package local

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"
)

const (
	reportPeriod = 100 * time.Millisecond
	maxStall     = time.Minute
)

// A meter counts downloaded bytes and reports them now and then.
type meter struct {
	report      func(Progress)
	done, total int64
	reported    time.Time
	stall       *time.Timer // put off by each write
}

func (m *meter) Write(p []byte) (int, error) {
	m.done += int64(len(p))
	m.stall.Reset(maxStall)
	if time.Since(m.reported) >= reportPeriod || m.done == m.total {
		m.reported = time.Now()
		m.report(Progress{Stage: Downloading, Done: m.done, Total: m.total})
	}
	return len(p), nil
}

// download fetches one file, going on from where an earlier try stopped. The
// file gets its name only once it is whole and its checksum is right.
func (m *Model) download(ctx context.Context, file hubFile, target string, progress *meter) error {
	if err := os.MkdirAll(filepath.Dir(target), 0o700); err != nil {
		return err
	}
	lock := flock.New(filepath.Join(filepath.Dir(target), ".lock"))
	if _, err := lock.TryLockContext(ctx, reportPeriod); err != nil {
		return err
	}
	defer lock.Close()
	if _, err := os.Stat(target); err == nil { // an earlier try, or another process, got it
		progress.done += file.Size
		return nil
	}

	partial := target + ".part"
	out, err := os.OpenFile(partial, os.O_RDWR|os.O_CREATE, 0o600)
	if err != nil {
		return err
	}
	defer out.Close()
	if err := m.fill(ctx, file, out, progress); err != nil {
		return fmt.Errorf("%w; the next try resumes from there", err)
	}
	sum := sha256.New()
	size, err := io.Copy(sum, io.NewSectionReader(out, 0, file.Size+1))
	if err = errors.Join(err, out.Close()); err != nil {
		return err
	}
	if size != file.Size || file.LFS.SHA256 != "" && file.LFS.SHA256 != hex.EncodeToString(sum.Sum(nil)) {
		return errors.Join(errors.New("its size or checksum is wrong, so it was thrown away; try again"), os.Remove(partial))
	}
	return os.Rename(partial, target)
}

// fill appends what out still lacks.
func (m *Model) fill(ctx context.Context, file hubFile, out *os.File, progress *meter) error {
	have, err := out.Seek(0, io.SeekEnd)
	if err != nil || have >= file.Size {
		progress.done += file.Size
		return err
	}
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	progress.stall = time.AfterFunc(maxStall, func() { cancel(errors.New("nothing came for a minute")) })
	defer progress.stall.Stop()

	route := url.URL{Path: "/" + m.repo.String() + "/resolve/main/" + file.Path}
	response, err := m.get(ctx, route.EscapedPath(), have)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusPartialContent { // the server starts over
		if have, err = out.Seek(0, io.SeekStart); err != nil {
			return err
		}
	}
	progress.done += have
	if _, err = io.CopyN(io.MultiWriter(out, progress), response.Body, file.Size-have); errors.Is(err, io.EOF) {
		return io.ErrUnexpectedEOF
	}
	return err
}
