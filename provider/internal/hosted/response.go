package hosted

import (
	"context"
	"errors"
	"net/http"
	"sync/atomic"
	"time"

	"github.com/triptych/triptych/provider"
	"github.com/triptych/triptych/provider/internal/lines"
	"github.com/triptych/triptych/provider/internal/retry"
)

var errSilent = errors.New("silent for too long")

// A response is a reply's body that shows what is read from it, and ends a long silence.
type response struct {
	*http.Response
	endpoint *Endpoint
	observe  func(provider.Event)
	hangUp   context.CancelFunc
	lines    lines.Joiner
	read     int
}

func (r *response) start(request *http.Request) error {
	ctx, hangUp := context.WithCancel(request.Context())
	r.hangUp = hangUp
	err := r.await(func() (err error) {
		r.Response, err = r.endpoint.client.Do(request.WithContext(ctx)) //nolint:bodyclose // Close does
		return err
	})
	if err != nil {
		hangUp()
	}
	return err
}

// await runs a step that waits for the server.
func (r *response) await(step func() error) error {
	if r.endpoint.idle == 0 {
		return step()
	}
	var (
		grace = retry.WakeGrace(r.endpoint.idle)
		done  = make(chan struct{})
		ended atomic.Bool // by the step or by the limit, whichever came first
	)
	limit := time.AfterFunc(r.endpoint.idle-grace, func() {
		select {
		case <-done:
		case <-time.After(grace):
			if !ended.Swap(true) {
				r.hangUp()
			}
		}
	})
	err := step()
	limit.Stop()
	if close(done); ended.Swap(true) {
		return errSilent
	}
	return err
}

func (r *response) Read(p []byte) (n int, err error) {
	err = r.await(func() (err error) {
		n, err = r.Body.Read(p)
		return err
	})
	if r.read += n; r.observe != nil {
		r.show(r.lines.Take(p[:n]))
	}
	return n, err
}

func (r *response) show(data []byte) {
	if len(data) > 0 {
		r.observe(provider.Received{Status: r.StatusCode, Data: r.endpoint.secrets.Bytes(data)})
	}
}

func (r *response) Close() {
	_ = r.Body.Close() // it was only read
	r.hangUp()
	r.show(r.lines.Rest())
}
