package wire

import (
	"bytes"
	"errors"
	"io"
	"net"
	"os"
	"sync"
	"time"

	"github.com/mark3labs/mcp-go/client/transport"
)

// startPipe runs mcp-go's line transport on a source and a sink of messages.
// The source's error ends the link.
func (l *Link) startPipe(next func() ([]byte, error), out io.WriteCloser) error {
	t := transport.NewIO(&inbox{link: l, next: next}, out, nil)
	transport.WithCommandLogger(quietLogger())(t)
	return l.start(t)
}

// inbox turns a source of messages into the lines that the transport reads,
// tapping them on the way.
type inbox struct {
	link *Link
	next func() ([]byte, error)
	held net.Buffers // not copied, since next is not called until they are read
}

func (in *inbox) Read(p []byte) (int, error) {
	for len(in.held) == 0 {
		data, err := in.next()
		if err != nil {
			in.link.Fail(err)
			return 0, io.EOF
		}
		in.link.receive(data, "", in.hold)
	}
	n, _ := in.held.Read(p) // its end is not the end of the source
	return n, nil
}

func (in *inbox) hold(message []byte) {
	in.held = append(in.held, oneLine(message), []byte("\n"))
}

// oneLine joins the lines of valid JSON, where a break can only be white space.
func oneLine(message []byte) []byte {
	if bytes.IndexByte(message, '\n') < 0 && bytes.IndexByte(message, '\r') < 0 {
		return message
	}
	return bytes.ReplaceAll(bytes.ReplaceAll(message, []byte("\r"), nil), []byte("\n"), nil)
}

// maxBacklog bounds what is kept for a server that has stopped reading.
const maxBacklog = 2 * MaxMessage

var errBacklog = errors.New("it has stopped reading its input")

// outbox writes to a process without ever blocking the sender, so that a server
// that stops reading cannot hold a call past its time limit.
type outbox struct {
	link *Link
	to   *os.File

	mu      sync.Mutex
	queue   [][]byte
	backlog int
	writing bool
	closed  bool
}

func (o *outbox) Write(message []byte) (int, error) {
	o.link.sent(message)
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.closed || o.link.Err() != nil { // its sender may have been told that it never went
		return 0, io.ErrClosedPipe
	}
	if o.backlog > maxBacklog {
		o.link.Fail(errBacklog)
		return 0, errBacklog
	}
	rest := message
	if !o.writing {
		if rest = o.writeNow(message); len(rest) == 0 {
			return len(message), nil
		}
	}
	o.queue = append(o.queue, bytes.Clone(rest))
	o.backlog += len(rest)
	if !o.writing {
		o.writing = true
		go o.drain()
	}
	return len(message), nil
}

// writeNow spares most messages the hop to another goroutine. It returns what the
// pipe would not take at once: all of it, where pipes have no deadlines.
func (o *outbox) writeNow(message []byte) (rest []byte) {
	if o.to.SetWriteDeadline(time.Now().Add(5*time.Millisecond)) != nil {
		return message
	}
	n, _ := o.to.Write(message) // the rest is tried again
	_ = o.to.SetWriteDeadline(time.Time{})
	return message[n:]
}

func (o *outbox) drain() {
	for {
		o.mu.Lock()
		batch, closed := o.queue, o.closed
		o.queue, o.backlog, o.writing = nil, 0, len(batch) > 0
		o.mu.Unlock()
		if len(batch) == 0 {
			if closed {
				_ = o.to.Close()
			}
			return
		}
		for _, message := range batch {
			_, _ = o.to.Write(message) // a broken pipe means an exit, which is reported with its cause
		}
	}
}

// Close closes the process's input once what is queued has gone out.
func (o *outbox) Close() error {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.closed = true
	if o.writing {
		return nil
	}
	return o.to.Close()
}
