// Package livebody reads a response as it arrives. It shows what it reads, and ends a long silence. It is no API.
package livebody

import (
	"context"
	"errors"
	"net/http"
	"time"

	"github.com/triptych/triptych/provider/base/readpace"
)

const (
	readSize     = 16 << 10
	silenceShown = 30 * time.Second      // The user hears of a silence this long.
	drainGrace   = 50 * time.Millisecond // The body's end may trail its last event by this much.
)

// ErrSilent reports a server that sent nothing for [Reader.Idle].
var ErrSilent = errors.New("silent for too long")

// A Reader is a response being read. A goroutine does the blocking reads, so
// that the caller's is free to report a silence and to end one.
type Reader struct {
	Idle time.Duration // It may be changed between reads.
	// OnLines gets the body in whole lines, so that no piece ends in half a secret. An empty body gives one empty piece.
	OnLines func(status int, lines []byte)
	// OnSilence may be nil.
	OnSilence func(since time.Time)

	Status int
	Header http.Header
	Size   int // of what has arrived

	cancel context.CancelFunc
	pieces chan piece
	timer  *time.Timer
	unread []byte
	err    error
	lines  joiner
}

// A piece is the response's start, some of its body, or its end.
type piece struct {
	status int
	header http.Header
	data   []byte
	err    error
}

// Open makes the request and waits for the response's header. If that succeeds, the caller closes r.
func (r *Reader) Open(ctx context.Context, request func(context.Context) (*http.Response, error)) error {
	ctx, r.cancel = context.WithCancel(ctx)
	r.pieces, r.timer = make(chan piece), time.NewTimer(r.Idle)
	go r.pump(ctx, request)
	if r.receive(); r.err != nil {
		r.Close()
	}
	return r.err
}

func (r *Reader) pump(ctx context.Context, request func(context.Context) (*http.Response, error)) {
	defer close(r.pieces)
	ctx, pacer := readpace.New(ctx)
	response, err := request(ctx)
	if err != nil {
		r.pieces <- piece{err: err}
		return
	}
	defer response.Body.Close()
	r.pieces <- piece{status: response.StatusCode, header: response.Header}

	// The reader is done with one buffer by the time it takes the other.
	buffer, other := make([]byte, readSize), make([]byte, readSize)
	for began, size := time.Now(), 0; err == nil; {
		var n int
		asked := time.Now()
		n, err = response.Body.Read(buffer)
		took := time.Since(asked)
		size += n
		r.pieces <- piece{data: buffer[:n], err: err}
		if buffer, other = other, buffer; err == nil {
			pacer.Rest(ctx, size, asked.Sub(began), took)
		}
	}
}

// receive waits for the next piece, or for the idle time to pass.
func (r *Reader) receive() {
	// The last part of the wait gets a timer of its own. After the machine has slept,
	// the first timer fires at once, before what arrived meanwhile has been read.
	grace := min(r.Idle/2, time.Second)
	for waited := time.Duration(0); waited < r.Idle; {
		step := r.Idle - waited
		if step > grace {
			step -= grace
		}
		if waited == 0 {
			step = min(step, silenceShown)
		}
		r.timer.Reset(step)
		select {
		case p := <-r.pieces:
			r.take(p)
			return
		case <-r.timer.C:
			if waited += step; waited == silenceShown && waited < r.Idle && r.OnSilence != nil {
				r.OnSilence(time.Now().Add(-waited))
			}
		}
	}
	r.err = ErrSilent
}

func (r *Reader) take(p piece) {
	if p.status != 0 {
		r.Status, r.Header = p.status, p.header
	}
	r.unread, r.err = p.data, p.err
	r.Size += len(p.data)
	if whole := r.lines.take(p.data); len(whole) > 0 {
		r.OnLines(r.Status, whole)
	}
}

func (r *Reader) Read(p []byte) (int, error) {
	for len(r.unread) == 0 {
		if r.err != nil {
			return 0, r.err
		}
		r.receive()
	}
	n := copy(p, r.unread)
	r.unread = r.unread[n:]
	return n, nil
}

// Drain reads to the end of the body if that is near, so the connection can be used again.
func (r *Reader) Drain() {
	r.Idle = drainGrace
	for range 3 {
		if r.err == nil {
			r.receive()
		}
	}
}

// Close ends the request, and shows a last line that was left unfinished.
func (r *Reader) Close() {
	r.cancel()
	r.timer.Stop()
	for range r.pieces { //nolint:revive // The pump ends once its last piece is taken.
	}
	if len(r.lines.rest) > 0 || r.Size == 0 && r.Status != 0 {
		r.OnLines(r.Status, r.lines.rest)
	}
}
