package mcpconn

import (
	"cmp"
	"maps"
	"slices"
	"sort"
	"strings"
	"sync"
	"time"
)

// FrameKind says what a [Frame] holds.
type FrameKind string

// The kinds of frame.
const (
	FrameSent     FrameKind = "sent"
	FrameReceived FrameKind = "received"
	FrameJunk     FrameKind = "junk"   // output that is no JSON-RPC message
	FrameStderr   FrameKind = "stderr" // a line of the server's standard error
	FrameHTTP     FrameKind = "http"   // an exchange: a line that sums it up, then the headers
	FrameLog      FrameKind = "log"    // a log message of the server's, or a note of ours, as text
)

// Frame is one thing that passed between us and a server.
type Frame struct {
	Seq    uint64    `json:"seq"`
	Time   time.Time `json:"time"`
	Server string    `json:"server"`
	Kind   FrameKind `json:"kind"`
	// Method is that of the message, or of the request that it answers.
	Method string `json:"method,omitempty"`
	ID     string `json:"id,omitempty"`
	Status int    `json:"status,omitempty"`
	// Data is redacted, and cut at 64 KiB. Size is its length before.
	Data string `json:"data"`
	Size int    `json:"size"`
}

const (
	maxFrameData = 64 << 10
	ringFrames   = 2000
	ringBytes    = 2 << 20
)

// frameLog keeps each server's latest frames. Requests and answers have a ring of their own, as has each other
// kind of frame, so that no flood pushes out the rest.
type frameLog struct {
	mu      sync.Mutex
	seq     uint64
	rings   map[ringKey]*ring
	changed broadcast
}

type ringKey struct {
	server  string
	chatter FrameKind
}

type ring struct {
	frames []Frame
	bytes  int
}

func (l *frameLog) add(f Frame) Frame {
	key := ringKey{server: f.Server}
	if f.ID == "" && f.Kind != FrameSent && f.Kind != FrameHTTP {
		key.chatter = f.Kind
	}
	l.mu.Lock()
	l.seq++
	f.Seq, f.Time = l.seq, time.Now()
	r := l.rings[key]
	if r == nil {
		if l.rings == nil {
			l.rings = map[ringKey]*ring{}
		}
		r = new(ring)
		l.rings[key] = r
	}
	r.frames, r.bytes = append(r.frames, f), r.bytes+len(f.Data)
	for len(r.frames) > ringFrames || r.bytes > ringBytes {
		r.bytes -= len(r.frames[0].Data)
		r.frames[0] = Frame{}
		r.frames = r.frames[1:]
	}
	l.mu.Unlock()
	l.changed.signal()
	return f
}

func (l *frameLog) after(seq uint64) []Frame {
	var frames []Frame
	l.mu.Lock()
	for _, r := range l.rings {
		from := sort.Search(len(r.frames), func(i int) bool { return r.frames[i].Seq > seq })
		frames = append(frames, r.frames[from:]...)
	}
	l.mu.Unlock()
	slices.SortFunc(frames, func(a, b Frame) int { return cmp.Compare(a.Seq, b.Seq) })
	return frames
}

func (l *frameLog) forget(server string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	maps.DeleteFunc(l.rings, func(key ringKey, _ *ring) bool { return key.server == server })
}

// record logs a frame and shows it to whoever watches.
func (c *Conn) record(f Frame, data []byte) {
	f.Server, f.Size = c.server.Name, len(data)
	// Redact a little past the cut, so that it cannot split a secret.
	data = c.options.Secrets.Bytes(data[:min(len(data), maxFrameData+8<<10)])
	f.Data = strings.ToValidUTF8(string(data[:min(len(data), maxFrameData)]), "\uFFFD")
	owners := c.requests.ownersOf(&f)
	f = c.frames.add(f)
	if c.options.OnFrame != nil {
		c.options.OnFrame(f)
	}
	for _, r := range owners {
		r.frame(f)
	}
}

func (c *Conn) note(text string) { c.record(Frame{Kind: FrameLog}, []byte(text)) }

// broadcast tells any number of waiters of the next change.
type broadcast struct {
	mu   sync.Mutex
	next chan struct{}
}

func (b *broadcast) wait() <-chan struct{} {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.next == nil {
		b.next = make(chan struct{})
	}
	return b.next
}

func (b *broadcast) signal() {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.next != nil {
		close(b.next)
		b.next = nil
	}
}
