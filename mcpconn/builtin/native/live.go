package native

import (
	"strings"
	"sync"
	"time"
)

const (
	liveEvery = 150 * time.Millisecond
	liveBytes = 1 << 10 // about as much as shows under a running call
)

// A liveOutput reports the end of a command's output a few times a second. Each
// report stands alone, so a reader that skips some still has the latest lines.
type liveOutput struct {
	report func(size int64, tail string)

	mu    sync.Mutex
	tail  []byte
	size  int64
	timer *time.Timer // set while a report is due
}

func (o *liveOutput) Write(p []byte) (int, error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.size, o.tail = o.size+int64(len(p)), append(o.tail, p[max(len(p)-liveBytes, 0):]...)
	o.tail = o.tail[:copy(o.tail, o.tail[max(len(o.tail)-liveBytes, 0):])]
	if o.timer == nil {
		o.timer = time.AfterFunc(liveEvery, o.flush)
	}
	return len(p), nil
}

func (o *liveOutput) flush() {
	o.mu.Lock()
	defer o.mu.Unlock()
	tail := string(o.tail)
	if _, rest, found := strings.Cut(tail, "\n"); found && rest != "" && o.size > liveBytes {
		tail = rest // The first line has lost its start.
	}
	o.timer = nil
	o.report(o.size, strings.ToValidUTF8(tail, ""))
}

func (o *liveOutput) stop() {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.timer != nil {
		o.timer.Stop()
	}
}
