package wire

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"sync"
	"time"

	"github.com/triptych/triptych/provider/base/proc"
)

const (
	stderrTail = 12       // lines shown with an exit
	stderrLine = 16 << 10 // a longer line is split
	exitGrace  = 700 * time.Millisecond
	drainGrace = 200 * time.Millisecond
)

// Stdio starts cmd and speaks to it over its standard streams.
func Stdio(cmd *exec.Cmd, peer Peer) (*Link, error) {
	c := &child{link: newLink(peer), exited: make(chan struct{}), drained: make(chan struct{})}
	if err := c.start(cmd); err != nil {
		return nil, err
	}
	c.link.release, c.link.isStarting = c.stop, func() bool { return hasUnread(c.unread) }
	go c.readStderr()
	go c.wait(cmd)
	return c.link, c.link.startPipe(c.readLine, &outbox{link: c.link, to: c.stdin})
}

// child is a server's process.
type child struct {
	link                  *Link
	group                 *proc.Group
	stdin, stdout, stderr *os.File
	unread                *os.File // the child's end of stdin, which shows whether it has begun to read
	lines                 *bufio.Reader

	exited, drained chan struct{}
	// These are set before exited closes.
	state      string
	leftUnread bool

	mu   sync.Mutex
	tail []string
}

// start makes the pipes itself, since Wait would close exec's before the last
// words in them are read.
func (c *child) start(cmd *exec.Cmd) error {
	inR, inW, inErr := os.Pipe()
	outR, outW, outErr := os.Pipe()
	errR, errW, errErr := os.Pipe()
	defer closeAll(outW, errW)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = inR, outW, errW
	c.stdin, c.stdout, c.stderr, c.unread = inW, outR, errR, inR
	c.lines = bufio.NewReaderSize(outR, 32<<10)

	err := errors.Join(inErr, outErr, errErr)
	if err == nil {
		c.group, err = proc.Start(cmd)
	}
	if err != nil {
		closeAll(inR, inW, outR, errR)
	}
	return err
}

func closeAll(files ...*os.File) {
	for _, f := range files {
		_ = f.Close()
	}
}

func (c *child) wait(cmd *exec.Cmd) {
	_ = cmd.Wait() // the state says it better
	if code := cmd.ProcessState.ExitCode(); code >= 0 {
		c.state = fmt.Sprintf("exited %d", code)
	} else {
		c.state = "ended by " + cmd.ProcessState.String()
	}
	c.leftUnread = hasUnread(c.unread)
	close(c.exited)
	closeAll(c.unread) // Writes now fail, where they would have blocked.
	// A grandchild may hold the pipes open, and no end of file would come.
	select {
	case <-c.link.Done():
	case <-time.After(drainGrace):
		c.group.Kill()
		_ = c.stdout.SetReadDeadline(time.Now().Add(time.Second))
	}
}

func (c *child) readLine() ([]byte, error) {
	line, err := c.lines.ReadSlice('\n')
	if errors.Is(err, bufio.ErrBufferFull) {
		var pieces [][]byte // one growing slice would allocate five times the line
		for size := len(line); errors.Is(err, bufio.ErrBufferFull); size += len(line) {
			if size > MaxMessage {
				return nil, errTooLarge
			}
			pieces = append(pieces, bytes.Clone(line))
			line, err = c.lines.ReadSlice('\n')
		}
		line = slices.Concat(append(pieces, line)...)
	}
	if len(line) > 0 {
		return line, nil
	}
	return nil, c.exitError()
}

func (c *child) exitError() error {
	exit := &ExitError{State: "closed its output"}
	if within(time.Second, c.exited) {
		exit.State, exit.Unread = c.state, c.leftUnread
		within(drainGrace, c.drained)
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	exit.Stderr = slices.Clone(c.tail)
	return exit
}

func (c *child) readStderr() {
	defer close(c.drained)
	lines := bufio.NewReaderSize(c.stderr, stderrLine)
	for {
		line, err := lines.ReadSlice('\n')
		if line = bytes.TrimRight(line, " \t\r\n"); len(line) > 0 {
			c.link.peer.Observe(Event{Kind: Stderr, Data: line})
			c.mu.Lock()
			if len(c.tail) == stderrTail {
				c.tail = slices.Delete(c.tail, 0, 1)
			}
			c.tail = append(c.tail, excerpt(string(line), 1000))
			c.mu.Unlock()
		}
		if err != nil && !errors.Is(err, bufio.ErrBufferFull) {
			return
		}
	}
}

// stop follows the closing of the input, on which a good server exits.
func (c *child) stop() {
	if within(exitGrace, c.exited) {
		c.group.Stop(drainGrace)
	} else {
		c.group.Stop(exitGrace)
	}
	<-c.exited
	within(drainGrace, c.drained)
	closeAll(c.stdin, c.stdout, c.stderr)
}

// within reports whether done closes in time.
func within(limit time.Duration, done <-chan struct{}) bool {
	select {
	case <-done:
		return true
	case <-time.After(limit):
		return false
	}
}
